
// Draws a layout, and lets the user pan and zoom it.

const camera = { x: 0, y: 0, scale: 1 };

function shape(parent, tag, className, attributes = {}, text = undefined) {
  const made = parent.appendChild(document.createElementNS($("viewport").namespaceURI, tag));
  if (className) made.setAttribute("class", className);
  for (const name in attributes) made.setAttribute(name, attributes[name]);
  if (text !== undefined) made.textContent = text;
  return made;
}

/** Draws boxes, then wires, then nodes and headings, and leaves each frame and wire its `shapes`. */
function draw(stage, { frames }) {
  $("world").replaceChildren();
  const [boxes, wires, nodes] = [0, 1, 2].map(() => shape($("world"), "g"));
  for (const frame of frames.values()) {
    const group = (layer, className) => {
      const made = shape(layer, "g", `tinted ${className} ${frame.node.role}`, { transform: `translate(${frame.left} ${frame.top})` });
      made.dataset.node = frame.node.id;
      frame.shapes.push(tint(made, frame.node.device));
      return made;
    };
    frame.shapes = [];
    if (!frame.isOpen) {
      drawNode(group(nodes, frame.node.children.length ? "node folded" : "node"), frame, stage);
    } else if (frame.outer) {
      shape(group(boxes, "box"), "rect", "body", { width: frame.width, height: frame.height, rx: 8 });
      drawHeading(group(nodes, "box heading"), frame);
    }
    for (const wire of frame.wires.values()) drawWire(wires, frame, wire);
  }
}

function drawNode(group, { node, width, height, title, note }, stage) {
  const isBox = node.children.length > 0;
  const rx = node.role === "constant" ? 9 : node.role === "argument" ? 16 : isBox ? 8 : 5;
  if (isBox) shape(group, "rect", "", { x: 3, y: 3, width, height, rx });
  shape(group, "rect", "body", { width, height, rx });
  shape(group, "text", "title", { x: width / 2, y: isBox ? 17 : note ? 15 : height / 2 + 4 }, isBox ? `▸ ${title}` : title);
  if (note) shape(group, "text", "note", { x: width / 2, y: isBox ? 31 : 28 }, note);
  if (isBox) drawShares(group, node, width, stage);
  if (node.hasNew) shape(group, "circle", "new", { cx: width - 2, cy: 2, r: 4 });
  shape(group, "title", "", {}, [node.opName || node.title, node.name, node.device?.name].filter(Boolean).join("\n"));
}

/** A strip that shows how a folded box's nodes divide among devices. */
function drawShares(group, node, width, stage) {
  const counts = new Map();
  for (const inner of stage.nodes.slice(node.id, node.end)) {
    if (!inner.children.length) counts.set(inner.device, (counts.get(inner.device) ?? 0) + 1);
  }
  let x = 8;
  for (const [device, count] of counts.size > 1 ? counts : []) {
    const share = ((width - 16) * count) / node.size;
    tint(shape(group, "rect", "tinted share", { x, y: 36, width: share, height: 4 }), device);
    x += share;
  }
}

function drawHeading(group, { node, title, note }) {
  const width = textWidth(title, "650 12px") + (note ? textWidth(note, "10.5px") + 6 : 0) + 32;
  shape(group, "rect", "bar", { width, height: BAR - 2, rx: 8 });
  shape(shape(group, "text", "title", { x: 9, y: 15 }, `▾ ${title}`), "tspan", "note", { dx: 6 }, note);
  if (node.isNew) shape(group, "circle", "new", { cx: width - 2, cy: 2, r: 4 });
}

function drawWire(layer, frame, wire) {
  const points = wire.points.map(({ x, y }) => [frame.left + x, frame.top + y]);
  let path = `M${points[0]}`;
  points.slice(1).forEach((point, index) => {
    const [last, next] = [points[index], points[index + 2]];
    const middle = (last[1] + point[1]) / 2;
    if (wire.isLoose || Math.abs(point[0] - last[0]) > 120) path += `C${last[0]},${middle} ${point[0]},${middle} ${point}`;
    else if (next && Math.abs(next[0] - point[0]) <= 120) path += `Q${point} ${(point[0] + next[0]) / 2},${(point[1] + next[1]) / 2}`;
    else path += `L${point}`;
  });
  const marks = [EDGE_KINDS[wire.kind], wire.isLoose && "loose", !wire.to.side && "ends", wire.bundles.some((bundle) => bundle.count > 4 || bundle.from.stack || bundle.to.stack) && "many"];
  wire.shapes = [shape(layer, "path", `edge ${marks.filter(Boolean).join(" ")}`, { d: path })];
}

/** Marks the frame of the selected node with its edges, and the frames of the nodes that a search found. */
function highlight({ frames, standIns }, selected, found) {
  const chosen = selected && standIns[selected.id];
  const foundFrames = new Set(found.map((node) => standIns[node.id]));
  const mark = ({ shapes }, className, isOn) => shapes.forEach((one) => one.classList.toggle(className, isOn));
  for (const frame of frames.values()) {
    mark(frame, "selected", frame === chosen);
    mark(frame, "found", frame !== chosen && foundFrames.has(frame));
    for (const wire of frame.wires.values()) mark(wire, "lit", wire.bundles.some(({ from, to }) => from === chosen || to === chosen));
  }
}

function moveCamera(x, y, scale = camera.scale) {
  Object.assign(camera, { x, y, scale });
  $("world").setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
}

/** Shows all of `frame`, or its top if that would take a scale below `leastScale`, or somewhat less if it is wide. */
function fit(frame, leastScale) {
  const { width, height } = $("viewport").getBoundingClientRect();
  const byWidth = Math.max(0.6 * leastScale, (width - 30) / frame.width);
  const scale = Math.min(1.15, byWidth, Math.max(leastScale, (height - 80) / frame.height));
  const y = Math.max(24, (height - frame.height * scale) / 2 - 10);
  moveCamera(width / 2 - (frame.left + frame.width / 2) * scale, y - frame.top * scale, scale);
}

function centreOn(frame) {
  const { width, height } = $("viewport").getBoundingClientRect();
  const scale = Math.max(camera.scale, 0.85);
  const [x, y] = frame.isOpen ? [Math.min(frame.width / 2, width / 3), Math.min(frame.height / 2, height / 3)] : [frame.width / 2, frame.height / 2];
  let root = frame;
  while (root.outer) root = root.outer;
  // Leaves no empty margin on one side while some of the graph is out of sight on the other.
  const slack = width - root.width * scale;
  const left = slack > 0 ? slack / 2 : Math.max(slack, Math.min(0, width / 2 - (frame.left + x) * scale));
  moveCamera(left, height / 2 - (frame.top + y) * scale, scale);
}

function zoom(factor, x, y) {
  const scale = Math.max(0.02, Math.min(4, camera.scale * factor));
  moveCamera(x - ((x - camera.x) * scale) / camera.scale, y - ((y - camera.y) * scale) / camera.scale, scale);
}

/** Pans on a drag and zooms on the wheel. A press without a drag goes to `onClick`, with what was under it. */
function watchPointer(onClick) {
  const viewport = $("viewport");
  let press;
  viewport.onpointerdown = (event) => {
    if (event.button !== 0) return;
    press = { x: event.clientX, y: event.clientY, camera: { ...camera }, target: event.target };
    viewport.setPointerCapture(event.pointerId);
  };
  viewport.onpointermove = (event) => {
    if (!press) return;
    const [dx, dy] = [event.clientX - press.x, event.clientY - press.y];
    if (Math.hypot(dx, dy) > 4) viewport.classList.add("dragged");
    if (viewport.classList.contains("dragged")) moveCamera(press.camera.x + dx, press.camera.y + dy);
  };
  viewport.onpointerup = viewport.onpointercancel = (event) => {
    if (press && event.type === "pointerup" && !viewport.classList.contains("dragged")) onClick(press.target);
    viewport.classList.remove("dragged");
    press = undefined;
  };
  const onWheel = (event) => {
    event.preventDefault();
    const { left, top } = viewport.getBoundingClientRect();
    // A pinch arrives as a wheel with the control key, in small steps.
    const rate = (event.deltaMode ? 0.05 : 0.0018) * (event.ctrlKey ? 5 : 1);
    zoom(Math.exp(-Math.max(-0.5, Math.min(0.5, event.deltaY * rate))), event.clientX - left, event.clientY - top);
  };
  viewport.addEventListener("wheel", onWheel, { passive: false });
}
