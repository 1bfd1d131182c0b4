
// Says what a node is, in the side panel, and finds nodes.

const MAX_ROWS = 60;
let sourceLines;

/** A line for a list of nodes, which calls `onChoose` when clicked. */
function nodeRow(node, remark, onChoose) {
  const row = element("button", "row", tint(element("i", "swatch"), node.device), element("span", "", node.title), element("span", "soft", remark));
  row.title = remark;
  row.onclick = () => onChoose(node);
  return row;
}

function rowsOf(items, makeRow) {
  const more = items.length > MAX_ROWS ? [element("p", "soft", `and ${(items.length - MAX_ROWS).toLocaleString("en")} more`)] : [];
  return [...items.slice(0, MAX_ROWS).map(makeRow), ...more];
}

function showDetails(stage, node, onChoose) {
  const panel = $("details");
  panel.hidden = !node;
  if (!node) return;
  const close = element("button", "close", "×");
  close.title = "Close (Esc)";
  close.onclick = () => onChoose(undefined);
  panel.replaceChildren(close, element("h2", "", node.role === "function" ? node.title : node.opName || node.title));
  const section = (title, children) => children.length && panel.append(element("h3", "", title), ...children);
  const code = (text) => (text ? [element("pre", "", text)] : []);
  if (node.name) panel.append(element("p", "", node.name));
  if (node.children.length) panel.append(element("p", "soft", [node.note, counted(node.size, "node")].filter(Boolean).join(" · ")));
  if (node.isNew) panel.append(element("p", "plus", "Made by this pass"));
  section("Device", code(node.device?.name));
  section("Results", code(node.types));

  const crossing = stage.edges.filter((edge) => holds(node, edge.from) !== holds(node, edge.to));
  const neighbours = (end) => {
    const edges = crossing.filter((edge) => !holds(node, edge[end]));
    edges.sort((a, b) => a.kind - b.kind);
    return rowsOf(edges, (edge) => nodeRow(edge[end], edge.type ?? EDGE_KINDS[edge.kind], onChoose));
  };
  section("Inputs", neighbours("from"));
  section("Users", neighbours("to"));
  const attrs = node.attrs.flatMap(([key, value]) => [element("dt", "", stage.texts[key]), element("dd", "", stage.texts[value])]);
  section("Attributes", attrs.length ? [element("dl", "", ...attrs)] : []);

  const line = element("pre", "source");
  section("Source", node.position ? [element("p", "soft", node.position), line] : []);
  if (node.position.startsWith(`${INDEX.name}:`)) {
    sourceLines ??= unpack(0);
    sourceLines.then((lines) => (line.textContent = lines[lineOf(node) - 1] ?? ""));
  }
}

const lineOf = (node) => Number(node.position.split(":").at(-2));

/** The nodes that have every word of `query` in their kind, name, label, device or attributes. A number also finds a line. */
function search(stage, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return [];
  stage.lowered ??= stage.texts.map((text) => text.toLowerCase());
  const [best, rest] = [[], []];
  const textHits = words.map((word) => stage.lowered.map((text) => text.includes(word)));
  for (const node of stage.nodes.slice(1)) {
    node.words ??= [node.opName, node.title, node.name, node.note].join("\n").toLowerCase();
    const isInLabel = (word) => node.words.includes(word);
    const isElsewhere = (word, index) =>
      node.device?.name.toLowerCase().includes(word) || node.attrs.some(([key, value]) => textHits[index][key] || textHits[index][value]);
    if (/^\d+$/.test(query.trim()) && lineOf(node) === Number(query)) best.unshift(node);
    else if (words.every(isInLabel)) best.push(node);
    else if (words.every((word, index) => isInLabel(word) || isElsewhere(word, index))) rest.push(node);
  }
  return [...best, ...rest];
}

function showMatches(matches, current, onChoose) {
  const row = (node) => {
    const made = nodeRow(node, [node.name || node.note, lineOf(node) && `line ${lineOf(node)}`].filter(Boolean).join(" · "), onChoose);
    made.classList.toggle("current", node === current);
    return made;
  };
  const heading = matches.length ? `${counted(matches.length, "node")} · Enter goes to the next` : "Nothing at this stage";
  $("matches").replaceChildren(element("p", "soft", heading), ...rowsOf(matches, row));
}
