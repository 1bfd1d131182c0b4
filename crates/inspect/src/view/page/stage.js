// Unpacks what `mod.rs` wrote. Text from the input only ever enters the page as text nodes.

const ROLES = ["op", "constant", "argument", "function", "cluster", "replicate", "launch", "region", "scope", "part", "stack"];
const EDGE_KINDS = ["data", "control", "call"];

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
  if (device) target.style.cssText = `--h:${device.hue};--s:70%`;
  return target;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

async function unpack(blob) {
  const packed = atob($(`blob${blob}`).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

/** The nodes of a stage, each before those inside it, and its edges. */
async function loadStage(blob) {
  const data = await unpack(blob);
  const [parent, role, title, note, opName, name, position, device, attrs, types, isNew] = data.nodes;
  const { texts } = data;
  const nodes = parent.map((_, id) => ({
    id,
    role: ROLES[role[id]],
    title: texts[title[id]],
    note: texts[note[id]],
    opName: texts[opName[id]],
    name: texts[name[id]],
    position: texts[position[id]],
    device: data.devices[device[id] - 1],
    attrs: data.dicts[attrs[id]],
    types: texts[types[id]],
    isNew: isNew[id] === 1,
    hasNew: isNew[id] === 1,
    children: [],
    size: 0,
    end: id + 1,
    depth: 0,
    key: "",
  }));
  for (const node of nodes.slice(1)) {
    node.parent = nodes[parent[node.id]];
    node.depth = node.parent.depth + 1;
    node.parent.children.push(node);
  }
  for (const node of nodes.slice(1).reverse()) {
    node.size ||= 1;
    node.parent.size += node.size;
    node.parent.end = Math.max(node.parent.end, node.end);
    node.parent.hasNew ||= node.hasNew;
  }
  nameBoxes(nodes);
  const [from, to, kind, type] = data.edges;
  const edges = from.map((_, id) => ({ from: nodes[from[id]], to: nodes[to[id]], kind: kind[id], type: data.types[type[id]] }));
  return { nodes, edges, texts, devices: data.devices };
}

/** Gives each box a key that it is likely to have at other stages too, so that it stays folded or open. */
function nameBoxes(nodes) {
  const seen = new Map();
  for (const node of nodes.slice(1).filter((node) => node.children.length)) {
    const key = `${node.parent.key}\n${node.title}`;
    seen.set(key, (seen.get(key) ?? 0) + 1);
    node.key = `${key}\n${seen.get(key)}`;
  }
}

const holds = (box, node) => box.id <= node.id && node.id < box.end;
