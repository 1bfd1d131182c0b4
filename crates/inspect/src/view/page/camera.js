
// Pans and zooms the graph.

/** `onMove` is told of each move. */
const camera = { x: 0, y: 0, scale: 1, onMove() {} };

function moveCamera(x, y, scale = camera.scale) {
  Object.assign(camera, { x, y, scale });
  $("world").setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  camera.onMove();
}

const screenSize = () => ({ width: $("graph").clientWidth, height: $("graph").clientHeight });

/** The part of the picture that is in sight, and around it a `margin` of so many screens. */
function sight(margin = 0) {
  const [width, height] = [screenSize().width / camera.scale, screenSize().height / camera.scale];
  const [left, top] = [-camera.x / camera.scale - margin * width, -camera.y / camera.scale - margin * height];
  return { left, top, width: (1 + 2 * margin) * width, height: (1 + 2 * margin) * height };
}

const overlap = (a, b) => a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height && b.top < a.top + a.height;
const distance = (a, b) => Math.hypot(a.left + a.width / 2 - b.left - b.width / 2, a.top + a.height / 2 - b.top - b.height / 2);

/** Shows all of `root`, or its top if that would take a scale below `leastScale`, or somewhat less if it is wide. */
function fit(root, leastScale) {
  const { width, height } = screenSize();
  const byWidth = Math.max(0.75 * leastScale, (width - 30) / root.width);
  const scale = Math.min(1.15, byWidth, Math.max(leastScale, (height - 80) / root.height));
  moveCamera((width - root.width * scale) / 2, Math.max(24, (height - root.height * scale) / 2 - 10), scale);
}

function centreOn(frame, root) {
  const [{ width, height }, { left, top }] = [screenSize(), boundsOf(frame)];
  const scale = Math.max(camera.scale, 0.85);
  const [x, y] = frame.isOpen ? [Math.min(frame.width / 2, width / 3), Math.min(frame.height / 2, height / 3)] : [frame.width / 2, frame.height / 2];
  // Leaves no empty margin on one side while some of the graph is out of sight on the other.
  const slack = width - root.width * scale;
  moveCamera(slack > 0 ? slack / 2 : clamp(width / 2 - (left + x) * scale, slack, 0), height / 2 - (top + y) * scale, scale);
}

/** Runs `change`, and moves the camera so that the heading of `frame` stays where it was on the screen, or near it. */
function keepInPlace(frame, change) {
  const before = boundsOf(frame);
  change();
  const after = boundsOf(frame);
  const left = camera.x + before.left * camera.scale;
  const fitting = clamp(screenSize().width - 20 - after.width * camera.scale, Math.min(left, 20), left);
  moveCamera(fitting - after.left * camera.scale, camera.y + (before.top - after.top) * camera.scale);
}

/** Zooms around a point of the screen, by default its middle. */
function zoom(factor, x = screenSize().width / 2, y = screenSize().height / 2) {
  const scale = clamp(camera.scale * factor, 0.005, 4);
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
    zoom(Math.exp(-clamp(event.deltaY * rate, -0.5, 0.5)), event.clientX - left, event.clientY - top);
  };
  viewport.addEventListener("wheel", onWheel, { passive: false });
}
