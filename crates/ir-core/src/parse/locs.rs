//! Reads locations.

use super::Parser;
use super::lexer::{Cursor, line_len, string_len};
use crate::collections::HashMap;
use crate::{Attr, Diagnostic, FileName, Loc, LocKind, Result};

/// Each fault can cost a scan of the whole text, so reading ahead gives up after this many.
const MAX_FAULTS_AHEAD: usize = 16;

/// Finds how far it is to the next place where an alias may be defined.
type Search = fn(&[u8]) -> Option<usize>;

/// Printers start each definition on a line of its own, so the thorough search is seldom needed.
const SEARCHES: [Search; 2] = [next_line, next_definition];

/// The aliases that were read ahead of their place.
#[derive(Default)]
pub(super) struct ReadAhead {
    /// Where each definition ends, by where it starts.
    pub(super) ends: HashMap<usize, Cursor>,
    /// How many of the searches have been made.
    searches: usize,
    is_running: bool,
}

impl Parser<'_> {
    /// Reads `loc(...)` if it is next.
    #[inline(always)]
    pub fn optional_loc(&mut self) -> Result<Option<Loc>> {
        if self.peek() == Some(b'l') && self.eat_keyword("loc") {
            self.enclosed_loc().map(Some)
        } else {
            Ok(None)
        }
    }

    pub(super) fn enclosed_loc(&mut self) -> Result<Loc> {
        self.expect("(")?;
        let loc = self.nested(Self::loc)?;
        self.expect(")")?;
        Ok(loc)
    }

    fn loc(&mut self) -> Result<Loc> {
        let start = self.cursor.pos;
        match self.peek() {
            Some(b'#') => match self.hash_attr()? {
                Attr::Loc(loc) => Ok(loc),
                _ => Err(self.error_at(start, "this attribute is not a location")),
            },
            Some(b'"') => self.named_or_file_loc(),
            _ if self.eat_keyword("unknown") => Ok(Loc::Unknown),
            _ if self.eat_keyword("callsite") => {
                self.expect("(")?;
                let callee = self.nested(Self::loc)?;
                self.expect_keyword("at")?;
                let caller = self.nested(Self::loc)?;
                self.expect(")")?;
                Ok(Loc::call_site(callee, caller))
            }
            _ if self.eat_keyword("fused") => {
                let (mut metadata, mut parts) = (None, Vec::new());
                if self.eat("<") {
                    metadata = Some(self.attr()?);
                    self.expect(">")?;
                }
                self.list("[", "]", |p| p.nested(Self::loc).map(|part| parts.push(part)))?;
                Ok(Loc::fused_with(parts, metadata))
            }
            _ => Err(self.expected("a location")),
        }
    }

    fn named_or_file_loc(&mut self) -> Result<Loc> {
        let name = self.string_bytes()?;
        if !self.eat(":") {
            let child = if self.peek() == Some(b'(') { self.enclosed_loc()? } else { Loc::Unknown };
            return Ok(Loc::named(&*name, child));
        }
        let new_file = || FileName::new(&String::from_utf8_lossy(&name));
        let file = self.files.entry_ref(&*name).or_insert_with(new_file).clone();
        let line = self.coordinate()?;
        let column = if self.eat(":") { self.coordinate()? } else { 0 };
        if !self.eat_keyword("to") {
            return Ok(file.at(line, column));
        }
        let end_line = if self.peek() == Some(b':') { line } else { self.coordinate()? };
        self.expect(":")?;
        let end = [end_line, self.coordinate()?];
        if end == [line, column] {
            return Ok(file.at(line, column));
        }
        Ok(LocKind::Range(file, [line, column], end).into())
    }

    fn coordinate(&mut self) -> Result<u32> {
        let start = self.cursor.pos;
        u32::try_from(self.decimal()?)
            .map_err(|_| self.error_at(start, "this line or column is too large"))
    }

    /// Location aliases are defined at the end of a file, after their uses. On the first such use
    /// this reads them all, so that no op needs patching later. If `name` is then still unknown,
    /// the first fault in them is the likely cause.
    pub(super) fn read_loc_aliases_ahead(&mut self, name: &[u8]) -> Result {
        if std::mem::replace(&mut self.read_ahead.is_running, true) {
            return Ok(());
        }
        let mut fault = None;
        while !self.attr_aliases.contains_key(name)
            && let Some(&search) = SEARCHES.get(self.read_ahead.searches)
        {
            self.read_ahead.searches += 1;
            fault = self.read_definitions(search);
        }
        self.read_ahead.is_running = false;
        match fault {
            Some(fault) if !self.attr_aliases.contains_key(name) => Err(fault),
            _ => Ok(()),
        }
    }

    /// Reads the definitions at the places that `search` finds, and returns the first fault.
    fn read_definitions(&mut self, search: Search) -> Option<Diagnostic> {
        let (resume, deepest, mut faults) = (self.cursor, self.deepest, Vec::new());
        while faults.len() < MAX_FAULTS_AHEAD
            && let Some(len) = search(self.rest())
        {
            self.advance_over_lines(len);
            while starts_definition(self.rest()) {
                let start = self.cursor;
                // It may use an alias of a type, which is not known until the parser gets there.
                if let Err(fault) = self.attr_alias_definition() {
                    faults.push(fault);
                    self.cursor = start;
                    self.advance(1);
                    break;
                }
                self.read_ahead.ends.insert(start.pos, self.cursor);
            }
        }
        (self.cursor, self.deepest) = (resume, deepest);
        faults.into_iter().next()
    }
}

/// `line` without any ` loc(...)` at its end that has no parenthesis inside.
#[inline]
pub(super) fn without_loc(line: &[u8]) -> &[u8] {
    match line.strip_suffix(b")").and_then(|inside| memchr::memrchr(b'(', inside)) {
        Some(open) => line[..open].strip_suffix(b" loc").unwrap_or(line),
        None => line,
    }
}

fn next_line(text: &[u8]) -> Option<usize> {
    Some(memchr::memchr(b'\n', text)? + 1)
}

fn next_definition(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr::memchr3(b'#', b'"', b'/', text.get(at..)?)?;
        at += match &text[at..] {
            rest @ [b'"', ..] => string_len(rest),
            rest @ [b'/', b'/', ..] => line_len(rest),
            rest if starts_definition(rest) => return Some(at),
            _ => 1,
        };
    }
}

/// Whether `text` starts with `#name =`.
fn starts_definition(text: &[u8]) -> bool {
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$.- \t\r\n".contains(byte);
    text.strip_prefix(b"#").is_some_and(|rest| rest.iter().find(|b| !is_name(b)) == Some(&b'='))
}
