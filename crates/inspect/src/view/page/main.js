
// Holds what the user has chosen, and ties the controls to it.

/** Boxes open by themselves while no more than this many nodes come into sight. */
const MAX_AT_FIRST = 200;
/** The same for the boxes that the user opened at another stage. */
const MAX_REOPENED = 400;
/** How many nodes one press of Unfold adds. */
const MAX_UNFOLDED = 250;
/** The scale at which labels are easy to read. */
const READABLE = 0.8;

const state = {
  step: 0,
  pane: "graph",
  stage: undefined,
  layout: undefined,
  selected: undefined,
  /** The `number` and `title` of the op to look for at each stage, which outlasts the stages that lack it. */
  followed: undefined,
  matches: [],
  /** Whether each box that the user folded or unfolded is open, by its key. */
  choices: new Map(),
  /** The promise of the stage at this step and at its neighbours, by their numbers. */
  loaded: new Map(),
};

/** Shows a step. `box` is the id of a box to select there. */
async function goTo(number, pane = state.pane, box = undefined) {
  const step = INDEX.steps[number];
  if (!step) return;
  const isArriving = state.step !== number;
  Object.assign(state, { step: number, pane });
  delete document.body.dataset.ready;
  const content = pane === "graph" ? await stageAt(number) : step.stage ? await unpack(step.stage.diff) : [];
  if (state.step !== number || state.pane !== pane) return;

  showHeading(number, showCulprit);
  for (const name of ["graph", "diff"]) {
    $(name).hidden = name !== pane;
    $(`show-${name}`).setAttribute("aria-selected", name === pane);
  }
  $("details").hidden = $("notice").hidden = true;
  const culprit = step.errors?.find((error) => error.culprit)?.culprit;
  if (culprit && isArriving) state.followed = { number: culprit, title: "The op at fault" };
  if (pane === "graph") showStage(content, box);
  else showDiff(content, diffIntroduction(step));
  writeAddress();
  document.body.dataset.ready = number;
  setTimeout(loadAhead, 50);
}

function stageAt(number) {
  const isNew = (op) => number > 0 && madeBy(op) === number;
  if (!state.loaded.has(number)) state.loaded.set(number, loadStage(INDEX.steps[lastChange(number)].stage.graph, isNew));
  return state.loaded.get(number);
}

/** Unpacking a large stage is most of the time of a click on Next, so it is done while the user reads. */
function loadAhead() {
  const [previous, next] = [-1, 1].map((direction) => neighbourStep(state.step, direction));
  for (const number of state.loaded.keys()) if (![previous, state.step, next].includes(number)) state.loaded.delete(number);
  if (next >= 0) stageAt(next);
}

function showCulprit(number) {
  if (state.pane === "graph") return choose(state.stage.nodes.find((node) => node.number === number));
  state.followed = { number, title: "The op at fault" };
  goTo(state.step, "graph");
}

function showStage(stage, box) {
  Object.assign(state, { stage, matches: search(stage, $("search").value), selected: undefined });
  showLegend(stage, searchFor);
  startLayout();
  const { node, notice } = state.followed ? follow(stage, state.step, state.followed) : { node: stage.nodes[box] };
  $("notice").textContent = notice ?? "";
  $("notice").hidden = !notice;
  if (node?.parent) return reveal(node);
  refresh(state.layout);
  fit(state.layout.root, READABLE);
  redraw();
}

/** Opens the program's own structure, outer boxes first, while that stays small enough to read; and what the user opened. */
function startLayout() {
  const { stage, choices } = state;
  state.layout = newLayout(stage, { controls: $("controls").checked, constants: $("constants").checked });
  const pending = [...stage.nodes[0].children];
  for (const node of pending) {
    const isDetail = node.role === "stack" || ((node.role === "scope" || node.role === "part") && stage.nodes[0].size > 60);
    const isSmall = node.children.length <= 40 && (node.size <= MAX_AT_FIRST || node.role === "replicate");
    const isWanted = choices.get(node.key) ?? (node.id === 1 || (!isDetail && (isSmall || node.parent.children.length === 1)));
    if (isBox(node) && isWanted && pending.length + node.children.length <= (choices.has(node.key) ? MAX_REOPENED : MAX_AT_FIRST)) {
      setOpen(state.layout, node, true);
      pending.push(...node.children);
    }
  }
}

function redraw() {
  draw(state.layout);
  highlight(state.layout, state.selected, state.matches);
}

/** Draws what a move of the camera has brought into sight. */
function onCameraMove() {
  camera.redrawing ??= setTimeout(() => {
    camera.redrawing = undefined;
    if (state.pane === "graph" && isPictureStale()) redraw();
  }, 40);
}

function unfold(node, isOpen) {
  state.choices.set(node.key, isOpen);
  setOpen(state.layout, node, isOpen);
}

function showSelection(node) {
  state.selected = node;
  showDetails(state.stage, node, choose);
}

/** Makes `node` the one to follow, since the user picked it. */
function pick(node) {
  state.followed = node?.number ? { number: node.number, title: node.opName || node.title } : undefined;
  $("notice").hidden = true;
  showSelection(node);
  writeAddress();
}

/** Picks `node`, or nothing, and shows it. */
function choose(node) {
  pick(node);
  if (node) reveal(node);
  else highlight(state.layout, node, state.matches);
}

/** Opens the boxes around `node`, selects it and brings it to the middle. */
function reveal(node) {
  if (!isShown(state.layout, node)) {
    $("constants").checked = true;
    startLayout();
  }
  for (let box = node.parent; box.parent; box = box.parent) if (!frameOf(state.layout, box).isOpen) setOpen(state.layout, box, true);
  refresh(state.layout);
  if (state.selected !== node) showSelection(node);
  centreOn(frameOf(state.layout, node), state.layout.root);
  redraw();
}

function toggle(node) {
  const frame = frameOf(state.layout, node);
  keepInPlace(frame, () => {
    unfold(node, !frame.isOpen);
    refresh(state.layout);
  });
  redraw();
}

/** Unfolds the boxes in sight, from the middle outward, or else the nearest. The scale stays one that can be read. */
function unfoldLevel() {
  const view = sight();
  const folded = openFrames(state.layout).filter((frame) => isBox(frame.node) && !frame.isOpen);
  const near = folded.map((frame) => ({ frame, ...boundsOf(frame) })).sort((a, b) => distance(a, view) - distance(b, view));
  if (!near.length) return;
  const inSight = near.filter((box) => overlap(box, view));
  let added = 0;
  const chosen = inSight.length ? inSight : near;
  for (const { frame } of chosen) {
    unfold(frame.node, true);
    added += frame.node.children.length;
    if (added >= MAX_UNFOLDED) break;
  }
  refresh(state.layout);
  centreOn(chosen[0].frame, state.layout.root);
  redraw();
}

function foldLevel() {
  const innermost = openFrames(state.layout).filter((frame) => frame.outer && frame.isOpen && !frame.inner.some((inner) => inner.isOpen));
  for (const frame of innermost) unfold(frame.node, false);
  refresh(state.layout);
  showAgain();
}

/** Brings the selection into sight, or else the top of the graph. */
function showAgain() {
  const frame = state.selected && standIn(state.layout, state.selected);
  if (frame) centreOn(frame, state.layout.root);
  else fit(state.layout.root, READABLE);
  redraw();
}

function onViewportClick(target) {
  const group = target.closest("[data-node]");
  if (!group || group.matches(".box:not(.heading)")) return choose(undefined);
  const node = state.stage.nodes[group.dataset.node];
  pick(node);
  if (isBox(node)) toggle(node);
  else highlight(state.layout, node, state.matches);
}

/** Selects the node that comes after or before the selected one in the program, of those that no folded box hides. */
function stepSelection(direction) {
  const ids = openFrames(state.layout).map((frame) => frame.node.id).sort((a, b) => a - b);
  const current = (state.selected && standIn(state.layout, state.selected))?.node.id ?? 0;
  const next = ids[ids.indexOf(current) + direction];
  // Enter then goes to the node, and not to a button that had the focus.
  $("viewport").focus();
  if (next) choose(state.stage.nodes[next]);
}

function foldAround() {
  const box = state.selected && standIn(state.layout, state.selected)?.node.parent;
  if (!box?.parent) return;
  unfold(box, false);
  choose(box);
}

function searchFor(text) {
  $("search").value = text;
  $("search").focus();
}

async function onSearch() {
  if (state.pane !== "graph") await goTo(state.step, "graph");
  state.matches = search(state.stage, $("search").value);
  $("matches").hidden = !$("search").value.trim();
  showMatches(state.stage, state.matches, state.selected, chooseMatch);
  highlight(state.layout, state.selected, state.matches);
}

function chooseMatch(node) {
  $("matches").hidden = true;
  choose(node);
}

/** Pans the graph or scrolls the diff, by so many screens. */
function pan(right, down) {
  if (state.pane === "diff") return $("diff").scrollBy(0, clamp(down * $("diff").clientHeight, -1e7, 1e7));
  const [{ width, height }, { root }] = [screenSize(), state.layout];
  const [x, y] = [camera.x - right * width, camera.y - down * height];
  // Some of the graph stays in sight.
  moveCamera(clamp(x, width / 2 - root.width * camera.scale, width / 2), clamp(y, height / 2 - root.height * camera.scale, height / 2));
}

const KEYS = {
  ArrowLeft: (event) => (event.shiftKey ? pan(-0.15, 0) : $("previous").onclick()),
  ArrowRight: (event) => (event.shiftKey ? pan(0.15, 0) : $("next").onclick()),
  ArrowUp: () => pan(0, -0.15),
  ArrowDown: () => pan(0, 0.15),
  PageUp: () => pan(0, -0.85),
  PageDown: () => pan(0, 0.85),
  Home: () => pan(0, -Infinity),
  End: () => pan(0, Infinity),
  g: () => goTo(state.step, "graph"),
  d: () => goTo(state.step, "diff"),
  "/": () => $("search").select(),
  "?": () => $("keys").togglePopover(),
};

const GRAPH_KEYS = {
  f: () => {
    fit(state.layout.root, 0);
    redraw();
  },
  "+": () => zoom(1.25),
  "-": () => zoom(0.8),
  j: () => stepSelection(1),
  k: () => stepSelection(-1),
  Enter: () => state.selected && isBox(state.selected) && toggle(standIn(state.layout, state.selected).node),
  Backspace: foldAround,
  "[": foldLevel,
  "]": unfoldLevel,
  Escape: () => ($("keys").matches(":popover-open") ? $("keys").hidePopover() : choose(undefined)),
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || (event.key === "Enter" && event.target.matches("button"))) return;
  if (event.target === $("search")) {
    const count = state.matches.length;
    const at = state.matches.indexOf(state.selected);
    if (event.key === "Enter" && count) chooseMatch(state.matches[(event.shiftKey ? Math.max(at, 0) + count - 1 : at + 1) % count]);
    if (event.key === "Escape") {
      event.preventDefault();
      $("search").blur();
    }
    return;
  }
  const action = KEYS[event.key] ?? (state.pane === "graph" ? GRAPH_KEYS[event.key] : undefined);
  if (action) event.preventDefault();
  action?.(event);
}

/** The address is `#STEP/PANE/SELECTION`, so that a reload or a link shows the same. */
function writeAddress() {
  const box = state.pane === "graph" && state.selected ? `/box${state.selected.id}` : "";
  history.replaceState(null, "", `#${state.step}/${state.pane}${state.followed ? `/op${state.followed.number}` : box}`);
}

function readAddress() {
  const [, digits, pane, kind, which] = location.hash.match(/^#(\d+)(?:\/(graph|diff))?(?:\/(op|box)(\d+))?$/) ?? [];
  const number = INDEX.steps[digits] ? Number(digits) : Math.max(0, INDEX.steps.findIndex((step) => step.errors));
  state.followed = kind === "op" && which > 0 && 3 * which < lives.length ? { number: Number(which), title: "The selected op" } : undefined;
  // With a selection of its own, a failed step does not go to its first error.
  state.step = kind ? number : -1;
  goTo(number, pane ?? "graph", kind === "box" ? Number(which) : undefined);
}

async function start() {
  document.title = `${INDEX.name} · Atoll`;
  $("file").textContent = INDEX.name.split("/").at(-1);
  $("file").title = INDEX.name;
  lives = await unpack(INDEX.lives);
  $("previous").onclick = () => goTo(neighbourStep(state.step, -1));
  $("next").onclick = () => goTo(neighbourStep(state.step, 1));
  $("show-graph").onclick = KEYS.g;
  $("show-diff").onclick = KEYS.d;
  $("all-steps").onchange = () => {
    $("steps").classList.toggle("all", $("all-steps").checked);
    goTo(state.step);
  };
  $("fit").onclick = GRAPH_KEYS.f;
  $("fold").onclick = foldLevel;
  $("unfold").onclick = unfoldLevel;
  $("controls").onchange = $("constants").onchange = () => {
    startLayout();
    if (state.selected && isShown(state.layout, state.selected)) return reveal(state.selected);
    refresh(state.layout);
    showAgain();
  };
  $("search").oninput = $("search").onfocus = onSearch;
  $("search").onblur = () => ($("matches").hidden = true);
  // Keeps the focus in the search field, so that the list is still there when the click ends.
  $("matches").onmousedown = (event) => event.preventDefault();
  document.onkeydown = onKey;
  window.onhashchange = readAddress;
  camera.onMove = window.onresize = onCameraMove;
  watchPointer(onViewportClick);
  listSteps(goTo);
  readAddress();
}

start();
