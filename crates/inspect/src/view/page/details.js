
// Says what a node is, in the side panel, and what the colours mean.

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
  const more = items.length > MAX_ROWS ? [element("p", "soft", `and ${numerals.format(items.length - MAX_ROWS)} more`)] : [];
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
  if (isBox(node)) panel.append(element("p", "soft", [node.note, counted(node.size, "node")].filter(Boolean).join(" · ")));
  if (node.isNew) panel.append(element("p", "plus", "Made by this pass"));
  const kindRow = ([count, kind]) => element("p", "row", element("span", "", kind), element("span", "soft", numerals.format(count)));
  section("Holds", contentsOf(node).map(kindRow));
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

  const { text, line } = placeOf(stage, node);
  const source = element("pre", "source");
  section("Source", text ? [element("pre", "soft", stage.texts[node.places]), source] : []);
  if (text.startsWith(`${INDEX.name}:`)) {
    sourceLines ??= unpack(0);
    sourceLines.then((lines) => (source.textContent = lines[line - 1] ?? ""));
  }
}

/** The first of a node's places, as text, and its line. */
function placeOf(stage, node) {
  const [text] = stage.texts[node.places].split("\n", 1);
  return { text, line: Number(text.split(":").at(-2)) };
}

/** Lists the devices of a stage, each of which calls `onChoose` with its label when clicked. */
function showLegend(stage, onChoose) {
  const order = new Intl.Collator("en", { numeric: true });
  const entry = (device) => {
    const button = element("button", "", tint(element("i", "swatch"), device), device.label);
    button.title = device.name;
    button.onclick = () => onChoose(device.label);
    return element("li", "", button);
  };
  $("legend").replaceChildren(...stage.devices.toSorted((a, b) => order.compare(a.label, b.label)).map(entry));
  if (stage.nodes[0].hasNew) $("legend").append(element("li", "", element("i", "swatch new"), "made by this pass"));
}
