//! Damages a module's text in ways that often still parse and verify, and so reach the passes.

use atoll_generator::Dice;
use std::ops::Range;

const NUMBERS: [&str; 10] = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "-7",
    "64",
    "2000000000",
    "9223372036854775807",
    "-9223372036854775808",
];
const VALUES: [&str; 9] = ["\"\"", "\"x\"", "[]", "[0]", "[\"\"]", "true", "1", "{}", "unit"];
const TYPES: [&str; 10] = [
    "tensor<*xf32>",
    "tensor<?xi32>",
    "tensor<0xi32>",
    "tensor<i1>",
    "tensor<2x3xi64>",
    "tensor<4611686018427387904x4xf32>",
    "tensor<!tf_type.string>",
    "tensor<*x!tf_type.resource>",
    "tensor<!tf_type.variant>",
    "i32",
];

pub(crate) fn mutate(text: &str, dice: &mut Dice) -> String {
    let mut text = text.to_owned();
    for _ in 0..dice.pick(&[1, 1, 2, 3]) {
        text = once(&text, dice).unwrap_or(text);
    }
    text
}

fn once(text: &str, dice: &mut Dice) -> Option<String> {
    let put =
        |range: Range<usize>, new: &str| [&text[..range.start], new, &text[range.end..]].concat();
    let word = |c: char| c.is_ascii_alphanumeric() || "_.#".contains(c);
    Some(match dice.below(12) {
        0 | 1 => {
            let starts = ["= ", "dense<", "[", ", ", ": "];
            let numbers = starts
                .iter()
                .flat_map(|start| after(text, start, |c| c.is_ascii_digit() || c == '-'));
            put(choose(numbers.collect(), dice)?, dice.pick(&NUMBERS))
        }
        2 => put(choose(items(text, " = "), dice)?, dice.pick(&VALUES)),
        // An attribute that has another name is missing.
        3 => {
            let end = choose(items(text, " = "), dice)?.start - " = ".len();
            put(end..end, "_")
        }
        4 | 5 => {
            let types =
                Vec::from_iter(text.match_indices("tensor<").map(|(at, _)| at..item_end(text, at)));
            let (old, other) = (choose(types.clone(), dice)?, choose(types, dice)?);
            text.replace(
                &text[old],
                if dice.percent(70) { dice.pick(&TYPES) } else { &text[other] },
            )
        }
        6..9 => {
            let words = after(text, dice.pick(&["%", "%", "@", "\"tf."]), word);
            put(choose(words.clone(), dice)?, &text[choose(words, dice)?])
        }
        kind => {
            let mut lines = Vec::from_iter(text.split_inclusive('\n'));
            let (line, other) = (choose(lines.clone(), dice)?, dice.below(lines.len()));
            match kind {
                9 => drop(lines.remove(other)),
                10 => lines.insert(other, line),
                // The same op with no names for its results.
                _ => lines.insert(other, lines[other].split_once("= ")?.1),
            }
            lines.concat()
        }
    })
}

fn choose<T: Clone>(items: Vec<T>, dice: &mut Dice) -> Option<T> {
    (!items.is_empty()).then(|| dice.pick(&items))
}

/// The runs of `belongs` that follow `start`.
fn after(text: &str, start: &str, belongs: impl Fn(char) -> bool) -> Vec<Range<usize>> {
    let run = |at: usize| at..text[at..].find(|c| !belongs(c)).map_or(text.len(), |len| at + len);
    text.match_indices(start)
        .map(|(at, _)| run(at + start.len()))
        .filter(|run| !run.is_empty())
        .collect()
}

/// The attributes that follow `start`.
fn items(text: &str, start: &str) -> Vec<Range<usize>> {
    let item = |at: usize| at..item_end(text, at);
    let is_op =
        |item: &Range<usize>| ["\"tf", "tf_"].iter().any(|op| text[item.start..].starts_with(op));
    text.match_indices(start)
        .map(|(at, _)| item(at + start.len()))
        .filter(|item| !is_op(item))
        .collect()
}

/// Where the type or attribute at `start` ends.
fn item_end(text: &str, start: usize) -> usize {
    let (mut depth, mut is_quoted) = (0, false);
    for (offset, c) in text[start..].char_indices() {
        match c {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '<' | '[' | '{' | '(' => depth += 1,
            '>' if depth == 1 && text[start..].starts_with("tensor<") => return start + offset + 1,
            ',' | '>' | ']' | '}' | ')' | '\n' if depth == 0 => return start + offset,
            '>' | ']' | '}' | ')' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}
