//! The lines that a pass changed.
//!
//! Lines are compared without their indentation and the names of their values. Otherwise one erased
//! op would renumber, and so change, every line after it.

use crate::text::clip;
use imara_diff::{Algorithm, Diff, InternedInput};
use std::borrow::Cow;

/// Real lines run to megabytes.
pub(super) const MAX_LINE: usize = 1200;
const CONTEXT: usize = 3;
/// How many bytes of a long line are kept on each side of a change.
const MARGIN: usize = 80;

/// A unified diff whose hunks start with `@OLD NEW`, the numbers of their first lines.
#[derive(Default)]
pub(super) struct Changes {
    pub lines: Vec<String>,
    pub added: u32,
    pub removed: u32,
}

/// All of `text`, as a hunk in which nothing changed.
pub(super) fn whole(text: &str) -> Changes {
    let lines = text.lines().map(|line| marked(' ', line));
    Changes { lines: ["@1 1".to_owned()].into_iter().chain(lines).collect(), ..Changes::default() }
}

pub(super) fn changes(before: &str, after: &str) -> Changes {
    let (before, after) = (Vec::from_iter(before.lines()), Vec::from_iter(after.lines()));
    let diff = compare(&before, &after);
    let mut lines = Vec::new();
    let hunks = Vec::from_iter(diff.hunks());
    for near in hunks.chunk_by(|a, b| (b.after.start - a.after.end) as usize <= 2 * CONTEXT) {
        let lead = CONTEXT.min(near[0].after.start as usize);
        let mut next = near[0].after.start as usize - lead;
        lines.push(format!("@{} {}", near[0].before.start as usize - lead + 1, next + 1));
        for hunk in near {
            let (start, end) = (hunk.after.start as usize, hunk.after.end as usize);
            lines.extend(after[next..start].iter().map(|line| marked(' ', line)));
            let removed = &before[hunk.before.start as usize..hunk.before.end as usize];
            push_changed(&mut lines, '-', removed, &after[start..end]);
            push_changed(&mut lines, '+', &after[start..end], removed);
            next = end;
        }
        lines.extend(after[next..].iter().take(CONTEXT).map(|line| marked(' ', line)));
    }
    Changes { lines, added: diff.count_additions(), removed: diff.count_removals() }
}

/// Adds `own`, the lines on one side of a hunk. A long one keeps the places where it differs from
/// its counterpart in `others`.
fn push_changed(lines: &mut Vec<String>, mark: char, own: &[&str], others: &[&str]) {
    let mut long_others = others.iter().filter(|line| line.len() > MAX_LINE);
    for (index, line) in own.iter().enumerate() {
        let other = if line.len() <= MAX_LINE {
            None
        } else if own.len() == others.len() {
            others.get(index)
        } else {
            long_others.next()
        };
        lines.push(match other {
            Some(other) => format!("{mark}{}", excerpt(line, other)),
            None => marked(mark, line),
        });
    }
}

/// The start of `line` and the text around what `other` has differently, with `…` for the rest.
fn excerpt(line: &str, other: &str) -> String {
    let [words, theirs] = [line, other].map(|it| Vec::from_iter(it.split_inclusive([' ', ','])));
    let mut starts = vec![0];
    for word in &words {
        starts.push(starts[starts.len() - 1] + word.len());
    }
    let mut shown = line.floor_char_boundary(2 * MARGIN);
    let mut out = line[..shown].to_owned();
    for hunk in compare(&theirs, &words).hunks() {
        if out.len() > MAX_LINE {
            break;
        }
        let (start, end) = (starts[hunk.after.start as usize], starts[hunk.after.end as usize]);
        // One word can be long too, such as a constant in hex.
        let their_word = theirs.get(hunk.before.start as usize).copied().unwrap_or_default();
        let same = line[start..end].bytes().zip(their_word.bytes()).take_while(|(a, b)| a == b);
        let start = start + same.count();
        let from = line.floor_char_boundary(start.saturating_sub(MARGIN)).max(shown);
        let to = line.floor_char_boundary(end.min(start + MAX_LINE / 2) + MARGIN).max(from);
        out.extend([if from > shown { " … " } else { "" }, &line[from..to]]);
        shown = to;
    }
    out + if shown < line.len() { " …" } else { "" }
}

fn compare(before: &[&str], after: &[&str]) -> Diff {
    let diff = compare_by(before, after, |line| Cow::Owned(without_names(line)));
    // A pass that only rewires values shows in nothing but their names.
    if diff.hunks().next().is_some() { diff } else { compare_by(before, after, Cow::Borrowed) }
}

fn compare_by<'a>(before: &[&'a str], after: &[&'a str], key: fn(&'a str) -> Cow<'a, str>) -> Diff {
    let mut input = InternedInput::default();
    input.update_before(before.iter().map(|line| key(line)));
    input.update_after(after.iter().map(|line| key(line)));
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    diff
}

fn without_names(line: &str) -> String {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '#';
    let mut pieces = line.trim_start().split('%');
    let mut key = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        key.extend(["%", piece.trim_start_matches(is_in_name)]);
    }
    key
}

fn marked(mark: char, line: &str) -> String {
    if line.len() <= MAX_LINE {
        format!("{mark}{line}")
    } else {
        format!("{mark}{}", clip(line, MAX_LINE))
    }
}

#[test]
fn a_long_line_keeps_each_change() {
    let line = |first: &str, second: &str| {
        let (words, digits) = ("é, ".repeat(900), "0".repeat(5000));
        format!("%1 = op {words}{first} {words}0x{digits}{second}{digits} end")
    };
    let Changes { lines, .. } = changes(&line("old", "A"), &line("new", "B").replace("%1", "%2"));
    let [_, removed, added] = &lines[..] else { panic!("{lines:?}") };
    assert!(
        removed.starts_with("-%1 = op") && removed.contains(" old ") && removed.contains("0A0")
    );
    assert!(added.contains(" new ") && added.contains("0B0") && added.len() < 2 * MAX_LINE);
}
