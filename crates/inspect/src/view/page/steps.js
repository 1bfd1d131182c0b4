
// Lists the passes, and heads the page with one of them.

const milliseconds = (ms) => `${ms.toFixed(ms < 10 ? 2 : ms < 100 ? 1 : 0)} ms`;

/** The step whose stage is current after step `number`: itself, unless it failed or changed nothing. */
const lastChange = (number) => INDEX.steps.findLastIndex((step, index) => index <= number && step.stage);

function listSteps(onChoose) {
  const slowest = Math.max(...INDEX.steps.map((step) => step.ms ?? 0));
  INDEX.steps.forEach((step, number) => {
    const facts = element("span", "facts", step.errors ? "failed" : step.stage ? counted(step.stage.ops, "op") : "no change");
    const growth = step.stage && number ? step.stage.ops - INDEX.steps[lastChange(number - 1)].stage.ops : 0;
    if (growth) facts.append(element("span", growth > 0 ? "plus" : "minus", ` ${growth > 0 ? "+" : "−"}${numerals.format(Math.abs(growth))}`));
    const time = element("span", "time", step.ms === undefined ? "" : milliseconds(step.ms));
    time.style.setProperty("--share", step.ms / slowest || 0);
    step.button = element("button", "", element("span", "number", `${number}`), element("span", "what", step.name), facts, time);
    step.button.title = `${step.name}\n${step.summary}`;
    step.button.onclick = () => onChoose(number);
    $("steps").append(element("li", step.errors ? "failed" : step.stage ? "" : "idle", step.button));
  });
  const idle = INDEX.steps.filter((step) => !step.stage && !step.errors).length;
  $("idle-steps").textContent = `show the ${idle} that changed nothing`;
  $("idle-steps").parentElement.hidden = !idle;
  const passes = INDEX.steps.length - 1;
  $("total").textContent = `${passes} ${passes === 1 ? "pass" : "passes"} in ${milliseconds(INDEX.steps.reduce((sum, step) => sum + (step.ms ?? 0), 0))}`;
}

/** The nearest step to `current` in `direction` that the list shows, or -1. */
function neighbourStep(current, direction) {
  const isListed = (step) => step.stage || step.errors || $("all-steps").checked;
  const isCandidate = (step, number) => isListed(step) && Math.sign(number - current) === direction;
  return direction > 0 ? INDEX.steps.findIndex(isCandidate) : INDEX.steps.findLastIndex(isCandidate);
}

function diffIntroduction(step) {
  if (step === INDEX.steps[0]) return "The input, as Atoll prints it.";
  if (!step.stage) return step.errors ? "The pass failed, and left no text." : "The pass changed nothing.";
  const [added, removed] = step.stage.lines;
  return `${counted(added, "line")} added, ${numerals.format(removed)} removed. Indentation and the names of values are not compared.`;
}

/** `onCulprit` gets the number of the op that an error is about, when that is clicked. */
function showHeading(number, onCulprit) {
  const step = INDEX.steps[number];
  for (const other of INDEX.steps) other.button.removeAttribute("aria-current");
  step.button.setAttribute("aria-current", "step");
  step.button.scrollIntoView({ block: "nearest" });
  $("step-name").textContent = step.errors ? `${step.name} failed on this graph` : step.name;
  $("step-summary").textContent = $("step-summary").title = step.summary;
  $("previous").disabled = neighbourStep(number, -1) < 0;
  $("next").disabled = neighbourStep(number, 1) < 0;
  const row = ({ text, culprit }) => {
    const made = element(culprit ? "button" : "p", "", text);
    if (culprit) made.onclick = () => onCulprit(culprit);
    return made;
  };
  $("error").replaceChildren(...(step.errors ?? []).map(row));
  $("error").hidden = !step.errors;
}
