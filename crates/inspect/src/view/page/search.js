
// Finds nodes.

/**
 * The nodes that have every word of `query` in their kind, name or label, and then those that have it in their
 * device, attributes or places. A number also finds a line.
 */
function search(stage, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return [];
  stage.lowered ??= stage.texts.map((text) => text.toLowerCase());
  const tests = words.map((word) => testsFor(stage, word));
  const isAtLine = /^\d+$/.test(query.trim()) && stage.lowered.map((text) => text.includes(`:${words[0]}:`));
  const [lines, best, rest] = [[], [], []];
  for (const node of stage.nodes) {
    if (!node.parent) continue;
    node.words ??= `${node.opName}\n${node.title}\n${node.name}\n${node.note}`.toLowerCase();
    if (isAtLine && isAtLine[node.places]) lines.push(node);
    else if (words.every((word) => node.words.includes(word))) best.push(node);
    else if (words.every((word, index) => node.words.includes(word) || tests[index](node))) rest.push(node);
  }
  return [...lines, ...best, ...rest];
}

/** Whether a node has `word` outside its label. Each text and device is looked at once, however many nodes share it. */
function testsFor(stage, word) {
  const inTexts = stage.lowered.map((text) => text.includes(word));
  // `model.py:1` is not at `model.py:13`, nor `TPU:1` on `TPU:13`.
  const endsIn = (text) => text.includes(`${word}:`) || text.includes(`${word}\n`) || text.endsWith(word);
  const isIn = /:\d+$/.test(word) ? endsIn : (text) => text.includes(word);
  const devices = new Set(stage.devices.filter(({ name, label }) => isIn(`${name}\n${label}`.toLowerCase())));
  return (node) =>
    devices.has(node.device) ||
    (inTexts[node.places] && isIn(stage.lowered[node.places])) ||
    node.attrs.some(([key, value]) => inTexts[key] || inTexts[value]);
}

function showMatches(stage, matches, current, onChoose) {
  const row = (node) => {
    const { line } = placeOf(stage, node);
    const made = nodeRow(node, [node.name || node.note, line && `line ${line}`].filter(Boolean).join(" · "), onChoose);
    made.classList.toggle("current", node === current);
    return made;
  };
  const heading = matches.length ? `${counted(matches.length, "node")} · Enter goes to the next` : "Nothing at this stage";
  $("matches").replaceChildren(element("p", "soft", heading), ...rowsOf(matches, row));
}
