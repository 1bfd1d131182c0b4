
// Finds the selected op again at another stage, by the numbers that `lineage.rs` gave.

/** Three entries for each number: the op that it was made from, and the steps that made and removed it. */
let lives = [];
const sourceOf = (number) => lives[3 * number];
const madeBy = (number) => lives[3 * number + 1];
const removedBy = (number) => lives[3 * number + 2];

/**
 * The `node` of `stage`, as step `step` left it, that is the op with this `number`. If there is none, it is a close
 * relative or nothing, and a `notice` says so.
 */
function follow(stage, step, { number, title }) {
  const withNumber = (wanted) => stage.nodes.find((node) => node.number === wanted);
  const same = withNumber(number);
  if (same) return { node: same };
  const pass = (index) => `${INDEX.steps[index].name} (step ${index})`;
  if (step < madeBy(number)) {
    let source = number;
    while (source && step < madeBy(source)) source = sourceOf(source);
    const node = source ? withNumber(source) : undefined;
    const notice = `${title} does not exist yet: ${pass(madeBy(number))} makes it`;
    return { node, notice: node ? `${notice}, from the op that is selected.` : `${notice}.` };
  }
  // What was made from the op while it lived is a copy or a helper. What came as it went stands for it.
  const isHeir = (other) => {
    while (other > number && sourceOf(other) !== number) other = sourceOf(other);
    return other > number && madeBy(other) === removedBy(number);
  };
  const node = stage.nodes.findLast((other) => isHeir(other.number));
  const notice = `${title} is gone: ${pass(removedBy(number))}`;
  return { node, notice: node ? `${notice} replaced it. The selected op was made from it.` : `${notice} removed it.` };
}
