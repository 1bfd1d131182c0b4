//! Lays out diagnostics with the source lines that they are about.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use atoll_inspect::frames::user_position;
use atoll_ir_core::{Diagnostic, Loc, Severity};

/// How much of a line is shown before and after the column, in bytes. Real lines run to megabytes.
const BEFORE: usize = 60;
const AFTER: usize = 80;

/// A larger source file is not quoted.
const MAX_SOURCE: u64 = 16 << 20;

/// Past this many messages, the rest are only counted.
const MAX_SHOWN: usize = 50;

/// `diagnostic` as text. `text` is the content of the file called `name`.
pub(crate) fn render(diagnostic: &Diagnostic, name: &str, text: &[u8], has_colour: bool) -> String {
    let renderer = if has_colour { Renderer::styled() } else { Renderer::plain() };
    let renderer = renderer.term_width(BEFORE + AFTER + 20);
    let mut lines = Vec::new();
    for one in diagnostic.all().take(MAX_SHOWN) {
        let level = if one.severity() == Severity::Warning { Level::WARNING } else { Level::ERROR };
        let mut title = Group::with_title(level.primary_title(one.message()));
        if one.loc().position().is_none() {
            title = title.element(Origin::path(name));
        }
        let mut groups = vec![located(title, one.loc(), name, text)];
        for (loc, note) in one.notes().iter().take(MAX_SHOWN) {
            let title = Group::with_title(Level::NOTE.primary_title(note.as_str()));
            groups.push(located(title, loc, name, text));
        }
        if let Some(advice) = one.advice() {
            groups.push(Group::with_title(Level::HELP.primary_title(advice)));
        }
        for line in renderer.render(&groups).lines() {
            // The place is given apart from the excerpt, whose columns are off once it is clipped.
            // The renderer then heads the excerpt with an empty place of its own.
            if line.contains('|') || !line.trim_end_matches("\x1b[0m").ends_with("::: ") {
                lines.push(line.to_owned());
            }
        }
    }
    if let more @ 1.. = diagnostic.all().skip(MAX_SHOWN).count() {
        lines.push(format!("and {more} more"));
    }
    lines.join("\n")
}

fn located<'a>(mut group: Group<'a>, loc: &'a Loc, name: &str, text: &[u8]) -> Group<'a> {
    if let Some((file, line, column)) = user_position(loc) {
        group = group.element(Origin::path(file).line(line as usize).char_column(column as usize));
        let quoted =
            if file == name { excerpt(text, line, column) } else { python_excerpt(file, line) };
        if let Some((text, span)) = quoted {
            let mark = AnnotationKind::Primary.span(span);
            group = group.element(Snippet::source(text).line_start(line as usize).annotation(mark));
        }
    }
    match loc.node_name() {
        Some(name) => group.element(Level::NOTE.message(format!("at node {name:?}"))),
        None => group,
    }
}

/// A line of the user's program, with its statement marked. A model may name any file, so only
/// Python's are opened.
fn python_excerpt(file: &str, line: u32) -> Option<(String, std::ops::Range<usize>)> {
    let is_source = |facts: std::fs::Metadata| facts.is_file() && facts.len() <= MAX_SOURCE;
    let path =
        std::fs::canonicalize(file).ok().filter(|path| path.extension() == Some("py".as_ref()))?;
    if !std::fs::metadata(&path).is_ok_and(is_source) {
        return None;
    }
    let (text, _) = excerpt(&std::fs::read(path).ok()?, line, 1)?;
    let statement = text.len() - text.trim_start().len()..text.len();
    Some((text, statement))
}

/// The part of a line around a column, and where the token at that column is within it.
fn excerpt(text: &[u8], line: u32, column: u32) -> Option<(String, std::ops::Range<usize>)> {
    let start = match line.checked_sub(1)? {
        0 => 0,
        earlier => memchr::memchr_iter(b'\n', text).nth(earlier as usize - 1)? + 1,
    };
    let line = text[start..][..memchr::memchr(b'\n', &text[start..]).unwrap_or(text.len() - start)]
        .trim_ascii_end();
    let (before, after) = line.split_at((column as usize).saturating_sub(1).min(line.len()));
    let clipped = |is_clipped: bool| if is_clipped { "..." } else { "" };
    let head = String::from_utf8_lossy(&before[before.len().saturating_sub(BEFORE)..]);
    let head = format!("{}{head}", clipped(before.len() > BEFORE));
    let tail = String::from_utf8_lossy(&after[..after.len().min(AFTER)]);
    let is_in_token = |c: char| c.is_alphanumeric() || "\"%@!#^._-".contains(c);
    let token = tail.find(|c| !is_in_token(c)).unwrap_or(tail.len());
    Some((format!("{head}{tail}{}", clipped(after.len() > AFTER)), head.len()..head.len() + token))
}
