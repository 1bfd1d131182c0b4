// Unpacks what `mod.rs` wrote. Text from the input only ever enters the page as text nodes.

const ROLES = ["op", "constant", "argument", "function", "cluster", "replicate", "launch", "region", "scope", "part", "stack"];
const EDGE_KINDS = ["data", "control", "call"];
const CONTROL = EDGE_KINDS.indexOf("control");

const $ = (id) => document.getElementById(id);
const INDEX = JSON.parse($("index").textContent);

/** An HTML element with these children, of which strings become text. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Gives `target` the colour of `device`, if there is one. */
function tint(target, device) {
  if (device) target.style.cssText = `--h:${device.hue};--s:70%;--shade:${device.shade}`;
  return target;
}

const numerals = new Intl.NumberFormat("en");
const counted = (count, noun) => `${numerals.format(count)} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

async function unpack(blob) {
  const packed = atob($(`blob${blob}`).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

/** The nodes of a stage, each before those inside it, and its edges. `isNew` tells of an op's number if this step made it. */
async function loadStage(blob, isNew) {
  const data = await unpack(blob);
  const [parent, role, title, note, opName, name, places, device, attrs, types, number, contents] = data.nodes;
  const { texts } = data;
  const nodes = [];
  for (let id = 0; id < parent.length; id++) {
    const isMade = opName[id] !== 0 && isNew(number[id]);
    nodes.push({
      id,
      number: number[id],
      parent: id ? nodes[parent[id]] : undefined,
      role: ROLES[role[id]],
      title: texts[title[id]],
      note: texts[note[id]],
      opName: texts[opName[id]],
      name: texts[name[id]],
      /** Which of `texts` has its places in source files, one to a line. */
      places: places[id],
      device: device[id] ? data.devices[device[id] - 1] : undefined,
      attrs: data.dicts[attrs[id]],
      types: texts[types[id]],
      contents: texts[contents[id]],
      isNew: isMade,
      hasNew: isMade,
      children: [],
      /** Of a box: the edges that run between its children, or from one of them across its rim. */
      edges: undefined,
      size: 0,
      end: id + 1,
      key: "",
    });
    nodes[id].parent?.children.push(nodes[id]);
  }
  for (let id = nodes.length - 1; id > 0; id--) {
    const node = nodes[id];
    node.size ||= 1;
    node.parent.size += node.size;
    node.parent.end = Math.max(node.parent.end, node.end);
    node.parent.hasNew ||= node.hasNew;
    node.parent.edges ??= [];
  }
  nameBoxes(nodes);
  const [from, to, kind, type] = data.edges;
  const edges = from.map((_, id) => ({ from: nodes[from[id]], to: nodes[to[id]], kind: kind[id], type: data.types[type[id]] }));
  for (const edge of edges) noteInBoxes(edge);
  return { nodes, edges, texts, devices: data.devices };
}

/** Gives each box a key that it is likely to have at other stages too, so that it stays folded or open. */
function nameBoxes(nodes) {
  const seen = new Map();
  for (const node of nodes) {
    if (!node.parent || !isBox(node)) continue;
    // The numbers in a part's title move with each op that comes or goes.
    const key = `${node.parent.key}\n${node.title.replace(/^part .*/, "")}`;
    seen.set(key, (seen.get(key) ?? 0) + 1);
    node.key = `${key}\n${seen.get(key)}`;
  }
}

function noteInBoxes(edge) {
  if (holds(edge.from, edge.to) || holds(edge.to, edge.from)) return;
  let shared = edge.from.parent;
  for (; !holds(shared, edge.to); shared = shared.parent) shared.edges.push(edge);
  for (let box = edge.to.parent; box !== shared; box = box.parent) box.edges.push(edge);
  shared.edges.push(edge);
}

const holds = (box, node) => box.id <= node.id && node.id < box.end;
const isBox = (node) => node.children.length > 0;
const isConstants = (node) => node.role === "constant" || (node.role === "stack" && node.title === "constants");

/** The kinds of op that a box holds the most of, as pairs of a count and a kind. */
const contentsOf = (node) => [...node.contents.matchAll(/^(\d+) (.*)$/gm)].map(([, count, kind]) => [Number(count), kind]);
