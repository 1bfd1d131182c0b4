
// Holds what the user has chosen, and ties the controls to it.

/** Boxes open by themselves while no more than this many nodes come into sight. */
const MAX_AT_FIRST = 200;
/** The same for one press of Unfold. */
const MAX_UNFOLDED = 900;
/** The scale at which labels are easy to read. */
const READABLE = 0.8;

const state = {
  step: 0,
  pane: "graph",
  stage: undefined,
  layout: undefined,
  selected: undefined,
  /** The op to look for at each stage, which outlasts the stages that lack it. */
  followed: undefined,
  matches: [],
  /** Whether each box that the user folded or unfolded is open, by its key. */
  choices: new Map(),
  openAtFirst: new Set(),
};

const isOpen = (node) => state.choices.get(node.key) ?? state.openAtFirst.has(node);
const rootFrame = () => state.layout.standIns[0];
const milliseconds = (ms) => `${ms.toFixed(ms < 10 ? 2 : ms < 100 ? 1 : 0)} ms`;

/** The step whose stage is current after step `number`: itself, unless it failed or changed nothing. */
const lastChange = (number) => INDEX.steps.findLastIndex((step, index) => index <= number && step.stage);

function listSteps() {
  const slowest = Math.max(...INDEX.steps.map((step) => step.ms ?? 0));
  INDEX.steps.forEach((step, number) => {
    const facts = element("span", "facts", step.error ? "failed" : step.stage ? counted(step.stage.ops, "op") : "no change");
    const growth = step.stage && number ? step.stage.ops - INDEX.steps[lastChange(number - 1)].stage.ops : 0;
    if (growth) facts.append(element("span", growth > 0 ? "plus" : "minus", ` ${growth > 0 ? "+" : "−"}${Math.abs(growth).toLocaleString("en")}`));
    const time = element("span", "time", step.ms === undefined ? "" : milliseconds(step.ms));
    time.style.setProperty("--share", step.ms / slowest || 0);
    step.button = element("button", "", element("span", "number", `${number}`), element("span", "what", step.name), facts, time);
    step.button.title = `${step.name}\n${step.summary}`;
    step.button.onclick = () => goTo(number);
    $("steps").append(element("li", step.error ? "failed" : step.stage ? "" : "idle", step.button));
  });
  const idle = INDEX.steps.filter((step) => !step.stage && !step.error).length;
  $("idle-steps").textContent = `show the ${idle} that changed nothing`;
  $("idle-steps").parentElement.hidden = !idle;
  const passes = INDEX.steps.length - 1;
  $("total").textContent = `${passes} ${passes === 1 ? "pass" : "passes"} in ${milliseconds(INDEX.steps.reduce((sum, step) => sum + (step.ms ?? 0), 0))}`;
}

/** The nearest step in `direction` that the list shows, or -1. */
function neighbourStep(direction) {
  const isListed = (step) => step.stage || step.error || $("all-steps").checked;
  const isCandidate = (step, number) => isListed(step) && Math.sign(number - state.step) === direction;
  return direction > 0 ? INDEX.steps.findIndex(isCandidate) : INDEX.steps.findLastIndex(isCandidate);
}

async function goTo(number, pane = state.pane) {
  const step = INDEX.steps[number];
  if (!step) return;
  const shown = INDEX.steps[lastChange(number)].stage;
  Object.assign(state, { step: number, pane });
  delete document.body.dataset.ready;
  const content = pane === "graph" ? await loadStage(shown.graph) : step.stage ? await unpack(shown.diff) : [];
  if (state.step !== number || state.pane !== pane) return;

  showHeading(step);
  if (pane === "graph") showStage(content, step);
  else showDiff(content, diffIntroduction(step));
  history.replaceState(null, "", `#${number}${pane === "diff" ? "/diff" : ""}`);
  document.body.dataset.ready = number;
}

function diffIntroduction(step) {
  if (step === INDEX.steps[0]) return "The input, as Atoll prints it.";
  if (!step.stage) return step.error ? "The pass failed, and left no text." : "The pass changed nothing.";
  const [added, removed] = step.stage.lines;
  return `${counted(added, "line")} added, ${removed.toLocaleString("en")} removed. Indentation and the names of values are not compared.`;
}

function showHeading(step) {
  for (const other of INDEX.steps) other.button.removeAttribute("aria-current");
  step.button.setAttribute("aria-current", "step");
  step.button.scrollIntoView({ block: "nearest" });
  $("step-name").textContent = step.error ? `${step.name} failed on this graph` : step.name;
  $("step-summary").textContent = $("step-summary").title = step.summary;
  $("error").textContent = step.error ?? "";
  $("error").hidden = !step.error;
  $("previous").disabled = neighbourStep(-1) < 0;
  $("next").disabled = neighbourStep(1) < 0;
  for (const pane of ["graph", "diff"]) {
    $(pane).hidden = pane !== state.pane;
    $(`show-${pane}`).setAttribute("aria-selected", pane === state.pane);
  }
  $("details").hidden = true;
}

function showStage(stage, step) {
  if (!step.stage) for (const node of stage.nodes) node.isNew = node.hasNew = false;
  Object.assign(state, { stage, openAtFirst: boxesToOpen(stage), matches: search(stage, $("search").value), selected: undefined });
  const wanted = step.error ? { name: step.culprit[0], position: step.culprit[1] } : state.followed;
  const alike = wanted?.name || wanted?.position ? stage.nodes.filter((node) => node.name === wanted.name && node.position === wanted.position) : [];
  const again = alike.find((node) => node.opName === wanted.opName) ?? alike.find((node) => !node.children.length) ?? alike[0];
  const entry = (className, device, text) => element("li", "", tint(element("i", className), device), text);
  const devices = stage.devices.toSorted((a, b) => a.label.localeCompare(b.label, "en", { numeric: true }));
  $("legend").replaceChildren(...devices.map((device) => entry("swatch", device, device.label)));
  if (stage.nodes[0].hasNew) $("legend").append(entry("swatch new", undefined, "made by this pass"));
  if (again) return reveal(again);
  redraw();
  fit(rootFrame(), READABLE);
}

/** Opens the program's own structure, outer boxes first, while that stays small enough to read. */
function boxesToOpen(stage) {
  const open = new Set();
  const pending = [...stage.nodes[0].children];
  let shown = pending.length;
  for (const node of pending) {
    const isDetail = node.role === "stack" || ((node.role === "scope" || node.role === "part") && stage.nodes[0].size > 60);
    const isSmall = node.children.length <= 40 && (node.size <= MAX_AT_FIRST || node.role === "replicate");
    const isWanted = node.id === 1 || (!isDetail && (isSmall || node.parent.children.length === 1));
    if (node.children.length && isWanted && shown + node.children.length <= MAX_AT_FIRST) {
      open.add(node);
      shown += node.children.length;
      pending.push(...node.children);
    }
  }
  return open;
}

function redraw() {
  state.layout = layOut(state.stage, isOpen, { controls: $("controls").checked, constants: $("constants").checked });
  draw(state.stage, state.layout);
  highlight(state.layout, state.selected, state.matches);
}

function select(node) {
  state.selected = state.followed = node;
  showDetails(state.stage, node, (other) => (other ? reveal(other) : select(undefined)));
  highlight(state.layout, node, state.matches);
}

/** Opens the boxes around `node`, selects it and brings it to the middle. */
function reveal(node) {
  for (let box = node.parent; box.parent; box = box.parent) if (!isOpen(box)) state.choices.set(box.key, true);
  if (isConstants(node) || node.role === "part") $("constants").checked = true;
  state.selected = node;
  redraw();
  select(node);
  centreOn(state.layout.standIns[node.id]);
}

/** Folds or unfolds a box, whose heading stays where it was on the screen. */
function toggle(node) {
  const before = state.layout.frames.get(node);
  state.choices.set(node.key, !isOpen(node));
  redraw();
  const after = state.layout.frames.get(node);
  const { width } = $("viewport").getBoundingClientRect();
  const left = camera.x + before.left * camera.scale;
  const fitting = Math.max(Math.min(left, 20), Math.min(left, width - 20 - after.width * camera.scale));
  moveCamera(fitting - after.left * camera.scale, camera.y + (before.top - after.top) * camera.scale);
}

function foldLevel(shouldOpen) {
  const frames = [...state.layout.frames.values()].filter((frame) => frame.outer && frame.node.children.length);
  let shown = state.layout.frames.size;
  const isNext = (frame) =>
    shouldOpen ? !frame.isOpen && (shown += frame.node.children.length) <= MAX_UNFOLDED : frame.isOpen && !frame.inner.some((inner) => inner.isOpen);
  for (const frame of frames.filter(isNext)) state.choices.set(frame.node.key, shouldOpen);
  redraw();
  fit(rootFrame(), 0.3);
}

function onViewportClick(target) {
  const group = target.closest("[data-node]");
  if (!group || group.matches(".box:not(.heading)")) return select(undefined);
  const node = state.stage.nodes[group.dataset.node];
  // A box that is only a grouping has nothing to say for itself.
  if (node.opName || !node.children.length) select(node);
  if (node.children.length) toggle(node);
}

async function onSearch() {
  if (state.pane !== "graph") await goTo(state.step, "graph");
  state.matches = search(state.stage, $("search").value);
  $("matches").hidden = !$("search").value.trim();
  showMatches(state.matches, state.selected, chooseMatch);
  highlight(state.layout, state.selected, state.matches);
}

function chooseMatch(node) {
  $("matches").hidden = true;
  reveal(node);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === $("search")) {
    const count = state.matches.length;
    const at = state.matches.indexOf(state.selected);
    if (event.key === "Enter" && count) chooseMatch(state.matches[(event.shiftKey ? Math.max(at, 0) + count - 1 : at + 1) % count]);
    if (event.key === "Escape") $("search").blur();
    return;
  }
  const zoomBy = (factor) => () => zoom(factor, $("graph").clientWidth / 2, $("graph").clientHeight / 2);
  const action = {
    ArrowLeft: $("previous").onclick,
    ArrowRight: $("next").onclick,
    g: $("show-graph").onclick,
    d: $("show-diff").onclick,
    f: () => state.pane === "graph" && fit(rootFrame(), 0.02),
    "+": zoomBy(1.25),
    "-": zoomBy(0.8),
    "/": () => $("search").select(),
    Escape: () => state.pane === "graph" && select(undefined),
  }[event.key];
  if (action) event.preventDefault();
  action?.();
}

function goToAddress() {
  const [number, pane] = location.hash.slice(1).split("/");
  const failed = INDEX.steps.findIndex((step) => step.error);
  goTo(/^\d+$/.test(number) && INDEX.steps[number] ? Number(number) : Math.max(failed, 0), pane === "diff" ? "diff" : "graph");
}

document.title = `${INDEX.name} · Atoll`;
$("file").textContent = INDEX.name.split("/").at(-1);
$("file").title = INDEX.name;
$("previous").onclick = () => goTo(neighbourStep(-1));
$("next").onclick = () => goTo(neighbourStep(1));
$("show-graph").onclick = () => goTo(state.step, "graph");
$("show-diff").onclick = () => goTo(state.step, "diff");
$("all-steps").onchange = () => {
  $("steps").classList.toggle("all", $("all-steps").checked);
  goTo(state.step);
};
$("fit").onclick = () => fit(rootFrame(), 0.02);
$("fold").onclick = () => foldLevel(false);
$("unfold").onclick = () => foldLevel(true);
$("controls").onchange = $("constants").onchange = () => {
  redraw();
  const frame = state.selected && state.layout.standIns[state.selected.id];
  if (frame) centreOn(frame);
  else fit(rootFrame(), READABLE);
};
$("search").oninput = $("search").onfocus = onSearch;
$("search").onblur = () => ($("matches").hidden = true);
// Keeps the focus in the search field, so that the list is still there when the click ends.
$("matches").onmousedown = (event) => event.preventDefault();
document.onkeydown = onKey;
window.onhashchange = goToAddress;
watchPointer(onViewportClick);
listSteps();
goToAddress();
