//! Finds the modules in what `--mlir-print-ir-after-all` and its like have written.

use memchr::{memchr, memchr_iter, memmem, memrchr};
use rayon::prelude::*;
use std::collections::HashSet;

/// What every header says.
const MARK: &[u8] = b" IR Dump ";
/// How much of the text one thread searches at a time.
const PIECE: usize = 2 << 20;

/// The text under one header.
pub(crate) struct Dump<'a> {
    /// Such as `After CSE (cse)`.
    pub(crate) title: &'a [u8],
    pub(crate) text: &'a [u8],
    pub(crate) first_line: u32,
}

/// The dumps in `text`, without the log lines around them. None if `text` is one module as it is.
pub(crate) fn dumps(text: &[u8]) -> Vec<Dump<'_>> {
    let headers_from = |start: usize| {
        let piece = &text[start..text.len().min(start + PIECE + MARK.len() - 1)];
        memmem::find_iter(piece, MARK).filter_map(move |at| header(text, start + at))
    };
    let starts = (0..text.len()).into_par_iter().step_by(PIECE);
    let headers: Vec<_> = starts.flat_map_iter(headers_from).collect();
    let Some(first) = headers.first() else { return Vec::new() };
    let ends = headers.iter().skip(1).map(|header| header.start).chain([text.len()]);
    let pieces = headers.iter().zip(ends).map(|(header, end)| (header.title, header.end, end));
    let (mut dumps, mut counted, mut first_line) = (Vec::new(), 0, 1);
    for (title, start, end) in [(&b"with no header"[..], 0, first.start)].into_iter().chain(pieces)
    {
        if let Some(module) = without_log_lines(&text[start..end]) {
            first_line += memchr_iter(b'\n', &text[counted..start + module.start]).count() as u32;
            counted = start + module.start;
            dumps.push(Dump { title, text: &text[counted..start + module.end], first_line });
        }
    }
    // A pass on functions dumps each alone. If none comes twice, together they are the module.
    let names: HashSet<_> = dumps.iter().filter_map(|dump| function_name(dump.text)).collect();
    if dumps.len() > 1 && names.len() == dumps.len() {
        dumps.clear();
    }
    dumps
}

/// The name of the function that `text` starts with, if it does.
fn function_name(text: &[u8]) -> Option<&[u8]> {
    let head = text[..memchr(b'(', text)?].trim_ascii_start();
    if !head.starts_with(b"func") && !head.starts_with(b"builtin.func") {
        return None;
    }
    Some(&head[memchr(b'@', head)?..])
}

struct Header<'a> {
    start: usize,
    end: usize,
    title: &'a [u8],
}

/// The header whose words ` IR Dump ` are at `at`, if they are part of one.
fn header(text: &[u8], at: usize) -> Option<Header<'_>> {
    let nearby = at.saturating_sub(16);
    let start = memrchr(b'\n', &text[nearby..at]).map_or(nearby, |newline| nearby + newline + 1);
    let starts_line = start == 0 || text[start - 1] == b'\n';
    if !starts_line || !matches!(&text[start..at], b"// -----//" | b"// ***" | b"***") {
        return None;
    }
    let end = memchr(b'\n', &text[at..]).map_or(text.len(), |len| at + len);
    let title = &text[at + MARK.len()..end];
    let len = title.iter().rposition(|byte| !b" \r/-*".contains(byte)).map_or(0, |last| last + 1);
    Some(Header { start, end, title: &title[..len] })
}

/// Where the MLIR in `text` is: from the first line that can start a module to the last that can
/// end one. A captured standard error has log lines before and after.
fn without_log_lines(text: &[u8]) -> Option<std::ops::Range<usize>> {
    const STARTS: [&[u8]; 8] = [b"module", b"func", b"builtin.", b"\"", b"#", b"!", b"%", b"tf_"];
    let is_log = |line: &[u8]| {
        !STARTS.iter().any(|start| line.trim_ascii_start().starts_with(start))
            && !line.trim_ascii_start().starts_with(b"}")
    };
    let lines = || text.split_inclusive(|&byte| byte == b'\n');
    let start: usize = lines().take_while(|line| is_log(line)).map(<[u8]>::len).sum();
    // Indented lines at the end belong to a dump that was cut short.
    let is_tail = |line: &&[u8]| is_log(line) && !line.starts_with(b" ");
    let tail: usize = lines().rev().take_while(is_tail).map(<[u8]>::len).sum();
    (start < text.len()).then(|| start..text.len() - tail)
}
