
// Draws the part of a layout that is in sight or near it, so that drawing costs the same however much is open.

/** A layout with no more frames is drawn whole. */
const MAX_WHOLE = 250;
/** How many frames are drawn at most. Open boxes past that stay empty until the camera comes nearer. */
const MAX_DRAWN = 400;
/** Below this scale, words and wires of a large layout would be a blur. */
const LEAST_DETAILED = 0.15;

/** The `region` that was drawn, at which `scale`, and the bounds of each frame there. It `isRough` if something in it was left out. */
const picture = { region: undefined, scale: 1, drawn: new Map(), isRough: false, hasDetails: true };

function shape(parent, tag, className, attributes = {}, text = undefined) {
  const made = parent.appendChild(document.createElementNS($("viewport").namespaceURI, tag));
  if (className) made.setAttribute("class", className);
  for (const name in attributes) made.setAttribute(name, attributes[name]);
  if (text !== undefined) made.textContent = text;
  return made;
}

/** Draws boxes, then wires, then nodes and headings. */
function draw(layout) {
  const isWhole = openFrames(layout).length <= MAX_WHOLE;
  const region = isWhole ? { left: -1e9, top: -1e9, width: 2e9, height: 2e9 } : sight(0.4);
  const hasDetails = isWhole || camera.scale >= LEAST_DETAILED;
  const drawn = new Map([[layout.root, { ...boundsOf(layout.root), shapes: [] }]]);
  Object.assign(picture, { region, scale: camera.scale, drawn, hasDetails, isRough: !hasDetails });
  $("world").replaceChildren();
  const [boxes, wires, , nodes] = ["", "", "lit", ""].map((className) => shape($("world"), "g", className));
  const drawFrame = (frame, bounds) => {
    const group = (layer, className) => {
      const place = { transform: `translate(${Math.round(bounds.left)} ${Math.round(bounds.top)})`, "data-node": frame.node.id };
      bounds.shapes.push(tint(shape(layer, "g", `tinted ${className} ${frame.node.role}`, place), frame.node.device));
      return bounds.shapes.at(-1);
    };
    drawn.set(frame, bounds);
    if (!frame.isOpen) return drawNode(group(nodes, isBox(frame.node) ? "node folded" : "node"), frame, layout.stage);
    shape(group(boxes, "box"), "rect", "body", { width: frame.width, height: frame.height, rx: 8 });
    if (hasDetails) drawHeading(group(nodes, "box heading"), frame);
  };
  // The map grows as it is walked, outer boxes first.
  for (const [box, around] of drawn) {
    if (!box.isOpen) continue;
    const boundsIn = ({ x, y, width, height }) => ({ left: around.left + x, top: around.top + y, width, height, shapes: [] });
    const near = box.inner.filter((frame) => overlap(region, boundsIn(frame)));
    around.isFilled = drawn.size + near.length <= MAX_DRAWN;
    picture.isRough ||= !around.isFilled;
    if (!around.isFilled) continue;
    if (hasDetails) drawWires(wires, box, box.wires);
    for (const frame of near) drawFrame(frame, boundsIn(frame));
  }
}

/** Whether the camera has come to see what was not drawn. */
function isPictureStale() {
  const [view, { region }] = [sight(), picture];
  const isInside = region.left <= view.left && view.left + view.width <= region.left + region.width && region.top <= view.top && view.top + view.height <= region.top + region.height;
  return !isInside || (picture.isRough && camera.scale > 1.2 * picture.scale);
}

function drawNode(group, { node, width, height, title, note, summary }, stage) {
  const rx = node.role === "constant" ? 9 : node.role === "argument" ? 16 : isBox(node) ? 8 : 5;
  if (isBox(node)) shape(group, "rect", "", { x: 3, y: 3, width, height, rx });
  shape(group, "rect", "body", { width, height, rx });
  if (!picture.hasDetails) return;
  shape(group, "text", "title", { x: width / 2, y: isBox(node) ? 17 : note ? 15 : height / 2 + 4 }, isBox(node) ? `▸ ${title}` : title);
  if (note) shape(group, "text", "note", { x: width / 2, y: isBox(node) ? 31 : 28 }, note);
  if (summary) shape(group, "text", "note summary", { x: width / 2, y: 44 }, summary);
  if (isBox(node)) drawShares(group, node, width, height, stage);
  if (node.hasNew) shape(group, "circle", "new", { cx: width - 2, cy: 2, r: 4 });
  shape(group, "title", "", {}, [node.opName || node.title, node.name, node.device?.name].filter(Boolean).join("\n"));
}

/** A strip that shows how a folded box's nodes divide among devices. */
function drawShares(group, node, width, height, stage) {
  const counts = new Map();
  for (let id = node.id; id < node.end; id++) {
    const inner = stage.nodes[id];
    if (!isBox(inner)) counts.set(inner.device, (counts.get(inner.device) ?? 0) + 1);
  }
  let x = 8;
  for (const [device, count] of counts.size > 1 ? counts : []) {
    const share = ((width - 16) * count) / node.size;
    if (share >= 0.5) tint(shape(group, "rect", "tinted share", { x, y: height - 8, width: share, height: 4 }), device);
    x += share;
  }
}

function drawHeading(group, { node, title, note }) {
  const width = textWidth(title, "650 12px") + (note ? textWidth(note, "10.5px") + 6 : 0) + 32;
  shape(group, "rect", "bar", { width, height: BAR - 2, rx: 8 });
  shape(shape(group, "text", "title", { x: 9, y: 15 }, `▾ ${title}`), "tspan", "note", { dx: 6 }, note);
  if (node.isNew) shape(group, "circle", "new", { cx: width - 2, cy: 2, r: 4 });
}

/** Draws `wires` of `box`, as far as they are in the region. All that look alike make one path, in which a trunk comes once. */
function drawWires(layer, box, wires) {
  const { left, top } = picture.drawn.get(box);
  const [x0, y0] = [picture.region.left - left, picture.region.top - top];
  const [x1, y1] = [x0 + picture.region.width, y0 + picture.region.height];
  const paths = new Map();
  const pathOf = (className) => paths.get(className) ?? paths.set(className, { pieces: [], trunks: new Set() }).get(className);
  for (const wire of wires) {
    const [start, end] = [wire.from.y + wire.from.height, wire.to.y];
    if (Math.max(start, end) < y0 || Math.min(start, end) > y1) continue;
    const loose = wire.isLoose ? " loose" : "";
    const { pieces, trunks } = pathOf(`edge ${EDGE_KINDS[wire.kind]}${loose}${wire.edges.length > 4 ? " many" : ""}`);
    const stretch = (x, y, nextX, nextY) => {
      if (Math.max(y, nextY) < y0 || Math.min(y, nextY) > y1 || Math.max(x, nextX) < x0 || Math.min(x, nextX) > x1) return;
      if (x === nextX && y <= nextY) return y < nextY && pieces.push(`M${x} ${Math.max(y, y0) | 0}V${Math.min(nextY, y1) | 0}`);
      // A wire that runs upward still leaves and arrives heading down.
      const reach = nextY > y ? (nextY - y) >> 1 : 40;
      pieces.push(`M${x} ${y}C${x} ${y + reach} ${nextX} ${nextY - reach} ${nextX} ${nextY}`);
    };
    const tip = trace(wire, box.bands, trunks, stretch);
    if (!wire.end.side && end <= y1) pathOf(`tip${loose}`).pieces.push(`M${tip} ${Math.round(end)}l-3 -6h6z`);
  }
  const transform = `translate(${Math.round(left)} ${Math.round(top)})`;
  for (const [className, { pieces }] of paths) if (pieces.length) shape(layer, "path", className, { d: pieces.join(""), transform });
}

/**
 * Gives `stretch` each piece of a wire, which runs straight down beside a row and bends between two. Leaves out the pieces of
 * `trunks`, and adds its own. Returns the x at which it arrives.
 */
function trace(wire, bands, trunks, stretch) {
  const { from, to, bends } = wire;
  const [first, last] = anchorsOf(wire);
  const [start, end] = [Math.round(from.y + from.height), Math.round(to.y)];
  if (wire.isLoose) {
    stretch(first, start, last, end);
    return last;
  }
  let [x, y, wasShared] = [first, bands[from.row].bottom, false];
  stretch(x, start, x, y);
  for (let row = from.row + 1; row < to.row; row++) {
    const [next, { top, bottom }, isShared] = [Math.round(bends[row].x), bands[row], trunks.has(bends[row])];
    if (!isShared || !wasShared) stretch(x, y, next, top);
    if (!isShared) stretch(next, top, next, bottom);
    trunks.add(bends[row]);
    x = next;
    y = bottom;
    wasShared = isShared;
  }
  stretch(x, y, last, bands[to.row].top);
  stretch(last, bands[to.row].top, last, end);
  return last;
}

/** Marks the frame of the selected node with its edges, and the frames of the nodes that a search found. */
function highlight(layout, selected, found) {
  const chosen = selected && standIn(layout, selected);
  const foundFrames = new Set(found.map((node) => standIn(layout, node)));
  const isLit = (edge) => holds(chosen.node, edge.from) !== holds(chosen.node, edge.to);
  const layer = $("world").querySelector(".lit");
  layer.replaceChildren();
  for (const [frame, bounds] of picture.drawn) {
    for (const one of bounds.shapes) {
      one.classList.toggle("selected", frame === chosen);
      one.classList.toggle("found", frame !== chosen && foundFrames.has(frame));
    }
    if (chosen && !chosen.isOpen && bounds.isFilled && picture.hasDetails) drawWires(layer, frame, frame.wires.filter((wire) => wire.edges.some(isLit)));
  }
}
