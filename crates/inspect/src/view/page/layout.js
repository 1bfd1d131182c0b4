
// Places what is open. Each open box is laid out by itself, and an edge crosses its rim at a port. Ports do not
// depend on what else is open, so folding or unfolding lays out only that box and those around it.

const BAR = 24;
const PADDING = 14;
/** A rim with no more values crossing it has a port for each. */
const MAX_EXACT_PORTS = 12;
/** Otherwise it has one for each box on the other side, or past this many, one in all. */
const MAX_PORTS = 24;
/** The control edges of a node that has more go straight. They would pull the graph out of shape. */
const MAX_FAN = 6;
const MAX_LONERS_IN_ROW = 4;

const ruler = document.createElement("canvas").getContext("2d");
const letterWidths = new Map();

/** Adds up the widths of letters, as measuring each text would take most of a layout's time. */
function textWidth(text, font) {
  const widths = letterWidths.get(font) ?? letterWidths.set(font, new Map()).get(font);
  let sum = 0;
  for (const letter of text) {
    if (!widths.has(letter)) {
      ruler.font = `${font} Inter, system-ui, sans-serif`;
      widths.set(letter, ruler.measureText(letter).width);
    }
    sum += widths.get(letter);
  }
  return Math.ceil(sum);
}

const clipped = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1)}…` : text);

/** A frame has a node's size and its place in the frame around it. `options` say whether `controls` and `constants` show. */
function newLayout(stage, options) {
  const layout = { stage, options, frames: [], ends: 0 };
  layout.root = frameOf(layout, stage.nodes[0]);
  layout.root.isOpen = true;
  return layout;
}

function frameOf(layout, node) {
  return (layout.frames[node.id] ??= new Frame(node, node.parent && frameOf(layout, node.parent), layout.ends++));
}

class Frame extends Thing {
  isOpen = false;
  isStale = true;
  title = "";
  note = "";
  summary = "";
  /** The rest is set once it has been open. */
  inner = [];
  edges = undefined;
  wires = [];
  ports = [];
  portOf = undefined;
  bands = [];

  constructor(node, outer, serial) {
    super();
    this.node = node;
    this.outer = outer;
    this.serial = serial;
  }
}

class Port extends Thing {
  constructor(side, box, serial) {
    super();
    this.side = side;
    this.box = box;
    this.serial = serial;
  }
}

/** All the edges of a box that join the same two ends. An end is a frame, or a port of that box or of one in it. */
class Wire extends Link {
  edges = [];

  constructor(box, start, end, kind) {
    super();
    const thingOf = (end) => (end.side && end.box !== box ? end.box : end);
    this.start = start;
    this.end = end;
    this.kind = kind;
    this.from = thingOf(start);
    this.to = thingOf(end);
    if (this.from !== start) this.fromOffset = start.x - start.box.width / 2;
    if (this.to !== end) this.toOffset = end.x - end.box.width / 2;
  }
}

/** Folds or unfolds a box. Nothing moves until `refresh`. */
function setOpen(layout, node, isOpen) {
  frameOf(layout, node).isOpen = isOpen;
  for (let frame = frameOf(layout, node); frame; frame = frame.outer) frame.isStale = true;
}

const isShown = (layout, node) => layout.options.constants || !isConstants(node);

/** The frame that shows `node`: its own, or that of a folded box around it. None if it is hidden. */
function standIn(layout, node) {
  let outermost = node;
  for (let box = node.parent; box; box = box.parent) if (!layout.frames[box.id]?.isOpen) outermost = box;
  return isShown(layout, outermost) ? frameOf(layout, outermost) : undefined;
}

/** Where `frame` is in the whole picture. */
function boundsOf(frame) {
  let [left, top] = [0, 0];
  for (let around = frame; around; around = around.outer) [left, top] = [left + around.x, top + around.y];
  return { left, top, width: frame.width, height: frame.height };
}

/** The frames that no folded box hides, outer ones first. */
function openFrames(layout) {
  const frames = [layout.root];
  for (const frame of frames) if (frame.isOpen) frames.push(...frame.inner);
  return frames;
}

function refresh(layout, frame = layout.root) {
  if (!frame.isStale) return;
  frame.isStale = false;
  label(frame);
  if (!frame.isOpen) return;
  frame.inner = frame.node.children.filter((node) => isShown(layout, node)).map((node) => frameOf(layout, node));
  for (const inner of frame.inner) refresh(layout, inner);
  connect(layout, frame);
  arrange(frame);
}

/** Sets the words of a frame, and the size that they need. */
function label(frame) {
  const { node, isOpen } = frame;
  const size = node.role === "stack" ? `× ${numerals.format(node.size)}` : isBox(node) && !isOpen ? counted(node.size, "node") : "";
  const kinds = isBox(node) && !isOpen && node.role !== "stack" ? contentsOf(node).slice(0, 3) : [];
  frame.title = clipped(node.title, 40);
  frame.note = [clipped(node.note, 36), size].filter(Boolean).join(" · ");
  frame.summary = clipped(kinds.map(([, kind]) => kind).join(", "), 34);
  const isConstant = node.role === "constant";
  const title = textWidth(frame.title, isConstant ? "10.5px" : isBox(node) ? "650 12px" : "500 12px") + (isBox(node) ? 14 : 0);
  const [note, summary] = [textWidth(frame.note, "10.5px"), textWidth(frame.summary, "10.5px")];
  frame.width = isOpen ? title + note + 26 : Math.max(title, note, summary) + (isConstant ? 14 : 20);
  frame.height = isConstant ? 18 : summary ? 57 : isBox(node) ? 44 : note ? 35 : 24;
}

/** The outermost of `node` and the boxes around it that is in `box`, or else beside it. */
function childToward(box, node) {
  while (node.parent !== box && (holds(box, node) || !holds(node.parent, box))) node = node.parent;
  return node;
}

function connect(layout, box) {
  // Edges end at the rim of a stack, which leaves its members free to form a grid.
  const isDrawn = (edge) => (layout.options.controls || edge.kind !== CONTROL) && isShown(layout, edge.from);
  box.edges ??= isInStack(box.node) ? [] : (box.node.edges ?? []).filter(isDrawn);
  box.portOf ??= makePorts(layout, box);
  const endOf = (edge, node) => {
    if (!holds(box.node, node)) return box.portOf.get(edge);
    const frame = frameOf(layout, childToward(box.node, node));
    return (frame.isOpen && frame.portOf.get(edge)) || frame;
  };
  const wires = new Map();
  for (const edge of box.edges) {
    const start = endOf(edge, edge.from);
    const end = endOf(edge, edge.to);
    const key = start.serial * 2 ** 24 + end.serial;
    const wire = wires.get(key) ?? wires.set(key, new Wire(box, start, end, edge.kind)).get(key);
    wire.kind = Math.min(wire.kind, edge.kind);
    wire.edges.push(edge);
  }
  box.wires = [...wires.values()];
}

const isInStack = (node) => Boolean(node) && (node.role === "stack" || isInStack(node.parent));

/** The port of each edge that crosses the rim of `box`. */
function makePorts(layout, box) {
  const portOf = new Map();
  for (const [side, far] of [["in", "from"], ["out", "to"]]) {
    const crossing = box.edges.filter((edge) => !holds(box.node, edge[far]));
    const keysBy = (nodeOf, most) => {
      const keys = crossing.map((edge) => nodeOf(edge).id * EDGE_KINDS.length + edge.kind);
      return new Set(keys).size <= most ? keys : undefined;
    };
    const keys =
      keysBy((edge) => edge.from, MAX_EXACT_PORTS) ?? keysBy((edge) => childToward(box.node, edge[far]), MAX_PORTS) ?? crossing.map((edge) => edge.kind);
    const ports = new Map();
    crossing.forEach((edge, index) => {
      if (!ports.has(keys[index])) ports.set(keys[index], new Port(side, box, layout.ends++));
      portOf.set(edge, ports.get(keys[index]));
    });
    box.ports.push(...ports.values());
  }
  return portOf;
}

/** Sizes an open box, and places the frames, ports and wires in it. */
function arrange(box) {
  const [controls, linked] = [new Map(), new Set()];
  for (const wire of box.wires) {
    wire.weight = wire.kind === 0 && !wire.from.side && !wire.to.side ? 4 : 1;
    wire.trunk = (wire.to.side ? wire.end : wire.start).serial * EDGE_KINDS.length + wire.kind;
    if (wire.kind === CONTROL) for (const end of [wire.from, wire.to]) controls.set(end, (controls.get(end) ?? 0) + 1);
  }
  for (const wire of box.wires) {
    wire.isLoose = wire.kind === CONTROL && Math.max(controls.get(wire.from), controls.get(wire.to)) > MAX_FAN;
    if (!wire.isLoose) linked.add(wire.from).add(wire.to);
  }
  const loners = box.inner.filter((frame) => !linked.has(frame));
  // A few go in the first row. Many would make it endless.
  const isGrid = loners.length > MAX_LONERS_IN_ROW || !linked.size;
  const rows = layOutInRows([...box.inner.filter((frame) => !isGrid || linked.has(frame)), ...box.ports], box.wires);
  const { bands, size } = stackRows(rows);
  if (isGrid) placeLoners(loners, size, rows.at(-1).length > 0);

  box.width = Math.max(box.width, size.width + 2 * PADDING);
  box.height = size.height + PADDING;
  const shift = (box.width - size.width) / 2;
  for (const row of isGrid ? [...rows, loners] : rows) for (const thing of row) thing.x += shift;
  for (const port of box.ports) port.y = port.side === "in" ? 0 : box.height;
  box.bands = bands;
}

/** Gives each row a band of height, and each thing its top left corner. */
function stackRows(rows) {
  const things = rows.flat();
  const left = things.reduce((least, thing) => Math.min(least, thing.x - thing.width / 2), Infinity);
  const size = { width: 0, height: BAR - PADDING / 2 };
  const bands = rows.map((row, number) => {
    // Wires that run far sideways need room to be told apart.
    let slant = 0;
    for (const thing of row) for (const { other, shift } of thing.above) slant = Math.max(slant, Math.abs(other.x + shift - thing.x));
    const isRim = number <= 1 || number === rows.length - 1;
    const top = number === 0 ? size.height : size.height + (number === rows.length - 1 ? 0 : isRim ? 20 : 26) + Math.round(Math.min(36, slant / 14));
    size.height = row.reduce((bottom, thing) => Math.max(bottom, top + thing.height), top);
    return { top, bottom: size.height };
  });
  for (const thing of things) {
    thing.x -= thing.width / 2 + left;
    thing.y = bands[thing.row].top;
    size.width = Math.max(size.width, thing.x + thing.width);
  }
  return { bands, size };
}

/** Sets the frames without wires below the rest, or beside it if wires leave at the bottom. Grows `size` to hold them. */
function placeLoners(loners, size, isBeside) {
  const area = loners.reduce((sum, { width, height }) => sum + (width + GAP) * (height + GAP), 0);
  const [left, limit] = isBeside ? [size.width + GAP, Math.sqrt(area)] : [0, Math.max(size.width, Math.sqrt(3 * area))];
  let [x, y, bottom] = [0, (isBeside ? BAR : size.height) + 18, 0];
  for (const frame of loners) {
    if (x > 0 && x + frame.width > limit) [x, y] = [0, bottom + GAP];
    Object.assign(frame, { x: left + x, y });
    bottom = Math.max(bottom, y + frame.height);
    [size.width, size.height] = [Math.max(size.width, frame.x + frame.width), Math.max(size.height, bottom)];
    x += frame.width + GAP;
  }
}

/** The x at which a wire leaves the bottom of its frame, and that at which it reaches the top of the other. */
function anchorsOf({ from, to, start, end, fromOffset, toOffset, isLoose, bends }) {
  const middle = (thing) => thing.x + thing.width / 2;
  const anchor = (thing, end, toward) => {
    if (end.side) return Math.round(thing === end ? end.x : thing.x + end.x);
    const reach = Math.max(0, thing.width / 2 - 9);
    return Math.round(middle(thing) + clamp((toward - middle(thing)) / (thing.isOpen ? 1 : 3), -reach, reach));
  };
  if (isLoose || to.row === from.row + 1) return [anchor(from, start, middle(to) + toOffset), anchor(to, end, middle(from) + fromOffset)];
  return [anchor(from, start, bends[from.row + 1].x), anchor(to, end, bends[to.row - 1].x)];
}
