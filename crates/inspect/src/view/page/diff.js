
// Shows the text that a pass changed, a few screens at a time.

const LINES_AT_ONCE = 250;

function showDiff(lines, introduction) {
  const pane = $("diff");
  const partners = pairLines(lines);
  let [next, before, after] = [0, 0, 0];
  const extend = () => {
    for (const end = Math.min(lines.length, next + LINES_AT_ONCE); next < end; next++) {
      const [mark, text] = [lines[next][0], lines[next].slice(1)];
      if (mark === "@") {
        [before, after] = text.split(" ").map(Number);
        pane.append(element("hr"));
        continue;
      }
      const numbers = [mark === "+" ? "" : before++, mark === "-" ? "" : after++].map((number) => element("span", "", `${number}`));
      const pieces = partners.has(next) ? markWords(text, lines[partners.get(next)]) : [text];
      pane.append(element("div", `line ${{ "+": "added", "-": "removed", " ": "" }[mark]}`, ...numbers, element("code", "", `${mark} `, ...pieces)));
    }
  };
  pane.replaceChildren(element("p", "", introduction));
  pane.scrollTop = 0;
  pane.onscroll = () => pane.scrollTop + 3 * pane.clientHeight > pane.scrollHeight && extend();
  extend();
}

/** Where as many lines came as went, each is likely to be the other's new form. */
function pairLines(lines) {
  const partners = new Map();
  const endOfRun = (start, mark) => {
    while (lines[start]?.[0] === mark) start++;
    return start;
  };
  for (let start = 0; start < lines.length; ) {
    const middle = endOfRun(start, "-");
    const end = endOfRun(middle, "+");
    const count = end - middle === middle - start ? end - middle : 0;
    for (let line = start; line < start + count; line++) partners.set(line, line + count).set(line + count, line);
    start = Math.max(end, start + 1);
  }
  return partners;
}

/** Marks the words of `text` that `other` lacks, apart from the names of values. */
function markWords(text, other) {
  const split = (line) => line.split(/([%\w.*?!#]+)/);
  const known = new Set(split(other.slice(1)));
  return split(text).map((word, index) => (index % 2 && !known.has(word) && word[0] !== "%" ? element("mark", "", word) : word));
}
