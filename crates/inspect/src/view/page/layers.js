
// Lays out one directed graph in rows, top to bottom. It takes a fixed number of sweeps, so the
// time grows with the graph's size alone: a click has to lay out several boxes at once.

const GAP = 14;
const SWEEPS = { ordering: 6, straightening: 8 };
/** How many times the links of a graph may cross a row. Past that, the longest go straight. */
const MAX_CROSSINGS = 1000;

/** A node, a port with a `side`, or a point at which links cross a row. */
class Thing {
  side = undefined;
  width = 0;
  height = 0;
  row = 0;
  /** Laying out sets its middle. */
  x = 0;
  y = 0;
  /** Its ties to the rows above and below, where those pull it, and how hard. */
  above = [];
  below = [];
  wanted = 0;
  firmness = 1;
  /** While rows are assigned. */
  users = [];
  waits = 0;
  balance = 0;
  isPlaced = false;
}

class Link {
  from = undefined;
  to = undefined;
  /** How far off their middles it leaves and arrives. */
  fromOffset = 0;
  toOffset = 0;
  weight = 1;
  /** Links with the same number may run as one. */
  trunk = 0;
  /** Whether it goes straight and has no say. Otherwise it has a point in `bends` for each row that it crosses. */
  isLoose = false;
  bends = undefined;
}

/** Places `things`, and returns their rows, of which the first and the last are those of the ports. */
function layOutInRows(things, links) {
  const nodes = things.filter((thing) => !thing.side);
  const inner = links.filter((link) => !link.isLoose && !link.from.side && !link.to.side);
  const rows = [[], ...splitWideRows(assignRows(nodes, inner), nodes.length), []];
  for (const port of things) if (port.side) rows.at(port.side === "in" ? 0 : -1).push(port);
  for (const [number, row] of rows.entries()) {
    for (const thing of row) {
      thing.row = number;
      thing.above.length = thing.below.length = 0;
    }
  }
  addBends(rows, links);
  for (const row of rows) {
    for (const thing of row) {
      thing.wanted = 0;
      thing.firmness = 1;
    }
    placeRow(row);
  }
  for (let sweep = 0; sweep < SWEEPS.ordering + SWEEPS.straightening; sweep++) {
    const [isDownward, isOrdering] = [sweep % 2 === 0, sweep < SWEEPS.ordering];
    for (const row of isDownward ? rows : rows.toReversed()) {
      for (const thing of row) pull(thing, isDownward, isOrdering);
      if (isOrdering) row.sort((a, b) => a.wanted - b.wanted);
      placeRow(row);
    }
  }
  return rows;
}

/** Puts each node below its inputs, and just above its users if it has more of those. Links that close a cycle become loose. */
function assignRows(nodes, links) {
  for (const node of nodes) {
    node.row = node.waits = node.balance = node.users.length = 0;
    node.isPlaced = false;
  }
  for (const link of links) {
    link.from.users.push(link);
    link.to.waits++;
  }
  const order = nodes.filter((node) => !node.waits);
  for (const node of order) node.isPlaced = true;
  for (let next = 0, stuck = 0; next < nodes.length; next++) {
    if (next === order.length) {
      while (nodes[stuck].isPlaced) stuck++;
      nodes[stuck].isPlaced = true;
      order.push(nodes[stuck]);
    }
    for (const link of order[next].users) {
      const { from, to } = link;
      link.isLoose = to.isPlaced;
      if (link.isLoose) continue;
      to.row = Math.max(to.row, from.row + 1);
      from.balance += link.weight;
      to.balance -= link.weight;
      if (--to.waits) continue;
      to.isPlaced = true;
      order.push(to);
    }
  }
  for (const node of order.reverse()) {
    if (node.balance > 0) node.row = node.users.reduce((row, link) => (link.isLoose ? row : Math.min(row, link.to.row - 1)), Infinity);
  }
  const rows = [];
  for (const node of nodes) (rows[node.row] ??= []).push(node);
  return rows.filter(Boolean);
}

/** No link joins two nodes of a row, so one that is too wide to see can become several. */
function splitWideRows(rows, count) {
  const most = Math.max(9, Math.sqrt(count));
  return rows.flatMap((row) => {
    const pieces = Math.ceil(row.length / most);
    const length = Math.ceil(row.length / pieces);
    return Array.from({ length: Math.ceil(row.length / length) }, (_, piece) => row.slice(piece * length, (piece + 1) * length));
  });
}

/** Adds a point to each row that a link crosses, and ties each thing to its neighbours in the next rows. */
function addBends(rows, links) {
  const trunks = new Map();
  const span = (link) => link.to.row - link.from.row;
  let room = MAX_CROSSINGS;
  for (const link of links.filter((link) => !link.isLoose).sort((a, b) => span(a) - span(b))) {
    const trunk = trunks.get(link.trunk) ?? trunks.set(link.trunk, new Array(rows.length)).get(link.trunk);
    let needed = 0;
    for (let row = link.from.row + 1; row < link.to.row; row++) if (!trunk[row]) needed++;
    link.isLoose = needed > room;
    if (link.isLoose) continue;
    room -= needed;
    link.bends = trunk;
    let last = link.from;
    let wasKnown = false;
    for (let row = link.from.row + 1; row < link.to.row; row++) {
      const isKnown = trunk[row] !== undefined;
      if (!isKnown) rows[row].push((trunk[row] = Object.assign(new Thing(), { row })));
      if (last === link.from) tie(last, trunk[row], link.fromOffset, 1);
      else if (!isKnown || !wasKnown) tie(last, trunk[row], 0, 6);
      last = trunk[row];
      wasKnown = isKnown;
    }
    if (last === link.from) tie(last, link.to, link.fromOffset - link.toOffset, link.weight);
    else tie(last, link.to, -link.toOffset, 1);
  }
}

/** Asks for `lower` to stand `shift` to the right of `upper`. */
function tie(upper, lower, shift, weight) {
  upper.below.push({ other: lower, shift: -shift, weight });
  lower.above.push({ other: upper, shift, weight });
}

/** Sets where `thing` wants to be: among its neighbours, and when straightening, in line with the nearest. */
function pull(thing, isDownward, isOrdering) {
  let sum = 0;
  let total = 0;
  // While ordering, the row ahead counts only for what has no tie to the row behind.
  for (let turn = 0; turn < 2 && !(isOrdering && total); turn++) {
    for (const { other, shift, weight } of isDownward === (turn === 0) ? thing.above : thing.below) {
      const x = other.x + shift;
      const strength = isOrdering ? weight : weight / (2 + Math.abs(x - thing.x));
      sum += strength * x;
      total += strength;
    }
  }
  thing.wanted = total ? sum / total : thing.x;
  thing.firmness = total || 1e-3;
}

/** Puts the things of a row as near as can be to where they want, in their order. Those that collide move as one run. */
function placeRow(row) {
  const runs = [];
  let offset = 0;
  let last;
  for (const thing of row) {
    if (last) offset += (last.width + thing.width) / 2 + (last.width || thing.width ? GAP : GAP / 2);
    thing.x = offset;
    const weight = thing.firmness;
    const run = { count: 1, weight, start: thing.wanted - offset };
    while (runs.length && runs[runs.length - 1].start >= run.start) {
      const before = runs.pop();
      run.start = (run.start * run.weight + before.start * before.weight) / (run.weight + before.weight);
      run.weight += before.weight;
      run.count += before.count;
    }
    runs.push(run);
    last = thing;
  }
  let next = 0;
  for (const { count, start } of runs) for (let left = count; left > 0; left--) row[next++].x += start;
}
