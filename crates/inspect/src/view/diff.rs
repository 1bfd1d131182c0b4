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
    let mut diff = compare(&before, &after, |line| Cow::Owned(without_names(line)));
    if diff.hunks().next().is_none() {
        // The pass only rewired values, which shows in nothing but their names.
        diff = compare(&before, &after, Cow::Borrowed);
    }
    let mut lines = Vec::new();
    let hunks = Vec::from_iter(diff.hunks());
    for near in hunks.chunk_by(|a, b| (b.after.start - a.after.end) as usize <= 2 * CONTEXT) {
        let lead = CONTEXT.min(near[0].after.start as usize);
        let mut next = near[0].after.start as usize - lead;
        lines.push(format!("@{} {}", near[0].before.start as usize - lead + 1, next + 1));
        for hunk in near {
            let (start, end) = (hunk.after.start as usize, hunk.after.end as usize);
            lines.extend(after[next..start].iter().map(|line| marked(' ', line)));
            lines.extend(hunk.before.clone().map(|line| marked('-', before[line as usize])));
            lines.extend(after[start..end].iter().map(|line| marked('+', line)));
            next = end;
        }
        lines.extend(after[next..].iter().take(CONTEXT).map(|line| marked(' ', line)));
    }
    Changes { lines, added: diff.count_additions(), removed: diff.count_removals() }
}

fn compare<'a>(before: &[&'a str], after: &[&'a str], key: fn(&'a str) -> Cow<'a, str>) -> Diff {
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
