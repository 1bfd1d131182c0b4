
// Places the nodes in sight. Each open box is laid out by itself, inner ones first, so unfolding
// costs only the boxes that it changes. An edge crosses the rim of a box at a port.

const BAR = 24;
const PADDING = 14;
/** Layout time grows with the rows that edges cross. Past this many in a box, the longest edges go straight. */
const MAX_CROSSED_ROWS = 500;
/** The control edges of a node that has more go straight too. They would pull the graph out of shape. */
const MAX_FAN = 6;

const ruler = document.createElement("canvas").getContext("2d");
const layouts = new Map();

function textWidth(text, font) {
  ruler.font = `${font} Inter, system-ui, sans-serif`;
  return Math.ceil(ruler.measureText(text).width);
}

const clipped = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1)}…` : text);

const isConstants = (node) => node.role === "constant" || (node.role === "stack" && node.title === "constants");

/** Returns the frames by node, and the frame that stands for each node. A frame has a size, a place and frames inside. */
function layOut(stage, isOpen, options) {
  const frames = new Map();
  const standIns = [];
  for (const node of stage.nodes) {
    const outer = node.parent && frames.get(node.parent);
    if (node.parent && !outer?.isOpen) {
      standIns[node.id] = standIns[node.parent.id];
    } else if (options.constants || !isConstants(node)) {
      const frame = newFrame(node, outer, !node.parent || (node.children.length > 0 && isOpen(node)));
      frames.set(node, frame);
      standIns[node.id] = frame;
      outer?.inner.push(frame);
    }
  }
  for (const bundle of bundles(stage, standIns, options)) route(bundle);
  for (const frame of [...frames.values()].reverse()) if (frame.isOpen) arrange(frame);
  for (const frame of frames.values()) {
    frame.left = frame.x + (frame.outer?.left ?? 0);
    frame.top = frame.y + (frame.outer?.top ?? 0);
  }
  return { frames, standIns };
}

function newFrame(node, outer, isOpen) {
  const isBox = node.children.length > 0;
  const title = clipped(node.title, 40);
  const size = node.role === "stack" ? `× ${node.size.toLocaleString("en")}` : isBox && !isOpen ? counted(node.size, "node") : "";
  const note = [clipped(node.note, 36), size].filter(Boolean).join(" · ");
  const isConstant = node.role === "constant";
  const titleWidth = textWidth(title, isConstant ? "10.5px" : isBox ? "650 12px" : "500 12px") + (isBox ? 14 : 0);
  const noteWidth = textWidth(note, "10.5px");
  const width = isOpen ? titleWidth + noteWidth + 26 : Math.max(titleWidth, noteWidth) + (isConstant ? 14 : 20);
  const height = isConstant ? 18 : isBox ? 44 : note ? 35 : 24;
  const frame = { node, outer, isOpen, title, note, width, height, x: 0, y: 0, inner: [], wires: new Map(), ports: new Map() };
  // Edges end at the rim of a stack, which leaves its members free to form a grid.
  frame.stack = outer?.stack ?? (node.role === "stack" ? frame : undefined);
  return frame;
}

/** One bundle for all the edges between two frames. */
function bundles(stage, standIns, options) {
  const found = new Map();
  for (const edge of stage.edges) {
    const [from, to] = [standIns[edge.from.id], standIns[edge.to.id]];
    if (!from || !to || holds(from.node, to.node) || holds(to.node, from.node)) continue;
    if (EDGE_KINDS[edge.kind] === "control" && !options.controls) continue;
    const key = from.node.id * stage.nodes.length + to.node.id;
    const bundle = found.get(key) ?? found.set(key, { from, to, kind: edge.kind, count: 0 }).get(key);
    bundle.kind = Math.min(bundle.kind, edge.kind);
    bundle.count++;
  }
  return found.values();
}

/** Divides a bundle into one wire in each box that it passes. Bundles from one node share ports and wires. */
function route(bundle) {
  let [from, to] = [bundle.from.stack ?? bundle.from, bundle.to.stack ?? bundle.to];
  if (from === to) return;
  const source = `${from.node.id}.${bundle.kind}`;
  const port = (box, side) => {
    const key = side + source;
    return box.ports.get(key) ?? box.ports.set(key, { key, side, box }).get(key);
  };
  const wire = (box, from, to) => {
    const key = `${from.key ?? from.node.id}>${to.key ?? to.node.id}`;
    if (!box.wires.has(key)) box.wires.set(key, { from, to, kind: bundle.kind, bundles: [] });
    box.wires.get(key).bundles.push(bundle);
  };
  let box = from.outer;
  for (; !holds(box.node, to.node); box = box.outer) wire(box, from, (from = port(box, "out")));
  for (let inner = to.outer; inner !== box; inner = inner.outer) {
    const entry = port(inner, "in");
    wire(inner, entry, to);
    to = entry;
  }
  wire(box, from, to);
}

/** Sizes an open box, and places the frames, ports and wires in it. */
function arrange(box) {
  const things = [...box.inner, ...box.ports.values()];
  const numbers = new Map(things.map((thing, number) => [thing, number]));
  const number = (end) => numbers.get(end) ?? numbers.get(end.box);
  const wires = [...box.wires.values()];
  const problem = {
    sizes: things.map((thing) => thing.side ?? [thing.width, thing.height]),
    links: wires.map((wire) => [number(wire.from), number(wire.to), wire.kind]),
  };
  const key = JSON.stringify(problem);
  if (!layouts.has(key)) layouts.set(key, solve(problem));
  const { places, paths, width, height } = layouts.get(key);

  box.width = Math.max(box.width, width + 2 * PADDING);
  box.height = height + BAR + 2 * PADDING;
  const [left, top] = [(box.width - width) / 2, BAR + PADDING];
  things.forEach((thing, number) => {
    thing.x = left + places[number].x - (thing.width ?? 0) / 2;
    thing.y = thing.side ? (thing.side === "in" ? 0 : box.height) : top + places[number].y;
  });
  wires.forEach((wire, number) => {
    wire.isLoose = !paths[number];
    wire.bends = paths[number]?.map(({ x, y }) => ({ x: left + x, y: top + y })) ?? [];
  });
  straightenPorts(box, wires);
  for (const wire of wires) wire.points = wirePoints(box, wire, wire.bends);
}

/** Moves each port in line with its shortest wire. Dagre only knows the middle of an inner box, and not its ports. */
function straightenPorts(box, wires) {
  const taken = { in: [], out: [] };
  for (const port of box.ports.values()) {
    const own = wires.filter((wire) => wire.from === port || wire.to === port).sort((a, b) => a.bends.length - b.bends.length);
    for (const { bends } of own) port.side === "in" ? bends.shift() : bends.pop();
    const [{ from, to, bends }] = own;
    const [other, bend] = port.side === "in" ? [to, bends[0]] : [from, bends.at(-1)];
    const wanted = bend?.x ?? (other.side ? other.box.x + other.x : other.x + other.width / 2);
    const isFree = (x) => x > 0 && x < box.width && taken[port.side].every((used) => Math.abs(used - x) > 5);
    port.x = [0, 7, -7, 14, -14, 21, -21].map((shift) => wanted + shift).find(isFree) ?? wanted;
    taken[port.side].push(port.x);
  }
}

/** A wire leaves at the bottom and arrives at the top, unless it runs upward between two nodes. */
function wirePoints(box, { from, to }, bends) {
  const frameOf = (end) => (end.side && end.box !== box ? end.box : end);
  const isUpward = frameOf(to).y < frameOf(from).y;
  const end = (thing, isStart, toward) => {
    const step = isStart ? 1 : -1;
    if (thing.side) {
      const [x, y] = thing.box === box ? [thing.x, thing.y] : [thing.box.x + thing.x, thing.box.y + thing.y];
      const reach = thing.box !== box ? 0 : isStart ? BAR : PADDING / 2;
      if (thing.box === box || !isUpward) return [{ x, y }, { x, y: y + step * reach }];
      // Goes around the box, on the side that is nearer.
      const side = toward.x < thing.box.x + thing.box.width / 2 ? thing.box.x - 6 : thing.box.x + thing.box.width + 6;
      const turn = y + step * 10;
      return [{ x, y }, { x, y: turn }, { x: side, y: turn }, { x: side, y: y - step * thing.box.height }];
    }
    const middle = thing.x + thing.width / 2;
    const reach = thing.width / 2 - 9;
    const x = middle + Math.max(-reach, Math.min(reach, (toward.x - middle) / (thing.isOpen ? 1 : 3)));
    return [{ x, y: thing.y + (isStart === isUpward ? 0 : thing.height) }];
  };
  const centre = (thing) => ({ x: frameOf(thing).x + (frameOf(thing).width ?? 0) / 2 });
  return [...end(from, true, bends[0] ?? centre(to)), ...bends, ...end(to, false, bends.at(-1) ?? centre(from)).reverse()];
}

/** Runs dagre. `sizes` holds a width and a height for each node, and a side for each port. */
function solve({ sizes, links }) {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 14, edgesep: 7, ranksep: 30, rankalign: "top" });
  const isPort = (thing) => typeof sizes[thing] === "string";
  sizes.forEach((size, thing) => graph.setNode(`n${thing}`, isPort(thing) ? { width: 0, height: 0 } : { width: size[0], height: size[1] }));
  const rows = estimateRows(sizes, links);
  const span = ([from, to]) => Math.abs(rows[to] - rows[from]);
  const cost = (link) => span(link) * (link[2] === 1 ? 3 : 1);
  let crossed = 0;
  const order = links.map((_, link) => link).sort((a, b) => cost(links[a]) - cost(links[b]));
  const controls = sizes.map(() => 0);
  for (const [from, to, kind] of links) if (kind === 1) for (const end of [from, to]) controls[end]++;
  const isFan = ([from, to, kind]) => kind === 1 && Math.max(controls[from], controls[to]) > MAX_FAN;
  const flows = new Set(links.filter((link) => link[2] === 0).map(([from, to]) => `${from}>${to}`));
  const isAgainstFlow = ([from, to, kind]) => kind !== 0 && flows.has(`${to}>${from}`);
  const fits = (link) => !isFan(link) && !isAgainstFlow(link) && (span(link) <= 1 || (crossed += span(link)) <= MAX_CROSSED_ROWS);
  const routed = new Set(order.filter((link) => fits(links[link])));
  links.forEach(([from, to, kind], link) => {
    if (routed.has(link)) graph.setEdge(`n${from}`, `n${to}`, { weight: kind === 0 && !isPort(from) && !isPort(to) ? 4 : 1 }, `e${link}`);
  });
  pinPorts(graph, sizes, rows);
  const apart = setAsideLoners(graph);
  if (graph.nodeCount()) dagre.layout(graph);

  const places = sizes.map((_, thing) => graph.node(`n${thing}`));
  const paths = links.map(([from, to], link) => graph.edge(`n${from}`, `n${to}`, `e${link}`)?.points.slice(1, -1));
  const nodes = places.filter((place, thing) => place && !isPort(thing));
  for (const place of nodes) place.y -= place.height / 2;
  const all = [...places.filter(Boolean), ...paths.flat().filter(Boolean)];
  const least = (points, value) => (points.length ? points.reduce((best, point) => Math.min(best, value(point)), Infinity) : 0);
  const [left, top] = [least(all, (point) => point.x - (point.width ?? 0) / 2), least(nodes, (place) => place.y)];
  for (const point of all) [point.x, point.y] = [point.x - left, point.y - top];
  const size = { width: -least(all, (point) => -point.x - (point.width ?? 0) / 2), height: -least(nodes, (place) => -place.y - place.height) };
  for (const point of paths.flat().filter(Boolean)) point.y = Math.max(-PADDING / 2, Math.min(size.height + PADDING / 2, point.y));
  placeLoners(apart, places, size);
  return { places, paths, ...size };
}

/** The row of each thing if all were as high as can be, and sources just above their first user. */
function estimateRows(sizes, links) {
  const rows = sizes.map((size) => (size === "in" ? 0 : 1));
  const forward = links.filter(([from, to]) => from < to && sizes[to] !== "out").sort((a, b) => a[0] - b[0]);
  for (const [from, to] of forward) rows[to] = Math.max(rows[to], rows[from] + 1);
  const lowest = new Map();
  for (const [from, to] of forward) if (rows[from] === 1) lowest.set(from, Math.min(lowest.get(from) ?? Infinity, rows[to] - 1));
  for (const [thing, row] of lowest) rows[thing] = row;
  const last = rows.reduce((a, b) => Math.max(a, b), 0) + 1;
  return rows.map((row, thing) => (sizes[thing] === "out" ? last : row));
}

/** Ties the ports of each side to one row, beyond the node that is likely to be outermost. */
function pinPorts(graph, sizes, rows) {
  const things = sizes.map((_, thing) => thing);
  const nodes = things.filter((thing) => typeof sizes[thing] !== "string").sort((a, b) => rows[a] - rows[b]);
  for (const side of ["in", "out"].filter((side) => sizes.includes(side))) {
    const tie = (thing, label) => (side === "in" ? graph.setEdge(side, `n${thing}`, label) : graph.setEdge(`n${thing}`, side, label));
    graph.setNode(side, { width: 0, height: 0 });
    for (const port of things.filter((thing) => sizes[thing] === side)) tie(port, { weight: 100 });
    if (nodes.length) tie(nodes.at(side === "in" ? 0 : -1), { weight: 0, minlen: 2 });
  }
}

/** Takes out the nodes without edges, which dagre would put in one endless row. */
function setAsideLoners(graph) {
  const loners = graph.nodes().filter((id) => !graph.nodeEdges(id).length);
  const taken = loners.map((id) => ({ thing: Number(id.slice(1)), ...graph.node(id) }));
  for (const id of loners) graph.removeNode(id);
  return taken;
}

/** Sets such nodes in rows below the rest, and grows `size` to hold them. */
function placeLoners(loners, places, size) {
  const area = loners.reduce((sum, { width, height }) => sum + (width + 14) * (height + 14), 0);
  const limit = Math.max(size.width, Math.sqrt(3 * area));
  let [x, y] = [0, size.height && size.height + 18];
  for (const { thing, width, height } of loners) {
    if (x > 0 && x + width > limit) [x, y] = [0, size.height + 14];
    places[thing] = { x: x + width / 2, y };
    [size.width, size.height] = [Math.max(size.width, x + width), Math.max(size.height, y + height)];
    x += width + 14;
  }
}
