//! Takes the lines of a text apart into the names of values and the rest, which is the line's pattern.
//!
//! ```text
//! line     %7 = demo.add %3, %sum : f32
//! names    %7            %3  %sum
//! pattern  % = demo.add %, % : f32
//! ```
//!
//! A model of ten thousand ops has a few hundred patterns. Finding them needs nothing from the
//! parser, so another thread can do it ahead.

use super::lexer::{IN_SUFFIX, name_len};
use super::locs::without_loc;
use super::table::{Place, Stems};
use hashbrown::HashTable;
use memchr::{memchr, memmem};
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, TryLockError};

/// A batch ends at so many lines, names or bytes of text. All batches then take blocks of one size.
const BATCH_LINES: usize = 256;
const BATCH_NAMES: usize = 1024;
const BATCH_BYTES: usize = 256 << 10;
/// How many batches may wait for the parser.
const MAX_AHEAD: usize = 32;
/// The longest pattern worth keeping, in bytes, and what each name adds to that.
const MAX_PATTERN: usize = 1024;
const PATTERN_PER_NAME: usize = 128;
/// How many bytes of patterns are kept in all.
const MAX_KEPT: usize = 4 << 20;

/// Stands in a pattern for the index of a result, or for a location alias. No line holds one.
const VARIABLE: u8 = b'\n';

/// A line that starts with the names of results.
#[derive(Clone)]
pub(super) struct Line {
    pub start: usize,
    /// Its length without any location alias at its end, and with that.
    pub bare_len: u16,
    pub len: u16,
    /// Patterns are numbered from 0.
    pub pattern: u32,
    /// Its part of the names of its batch, of which the first few are those of results.
    names: Range<u32>,
    pub results: u16,
    /// Whether the next line is one too. The parser looks a token ahead, and then sees the same there.
    pub is_followed: bool,
}

/// `%name` or `%name#1`. Offsets count from the start of the line.
#[derive(Clone, Copy)]
pub(super) struct Name {
    pub start: u16,
    /// The length of the name alone.
    pub len: u16,
    pub end: u16,
    /// The number after `#`.
    pub index: u16,
    /// By the stems of its batch.
    pub place: Place,
}

pub(super) struct Batch {
    lines: Vec<Line>,
    names: Vec<Name>,
    pub stems: Stems,
}

/// The parser's side: gives the lines in order, and scans for them itself if no other thread has.
pub(super) struct Lines {
    scanner: Arc<Mutex<Scanner>>,
    sender: SyncSender<Batch>,
    ready: Receiver<Batch>,
    pub batch: Batch,
    next: usize,
}

impl Lines {
    /// The lines of a text of `len` bytes.
    pub(super) fn new(len: usize) -> Self {
        let (sender, ready) = sync_channel(MAX_AHEAD);
        let (patterns, pattern) = (Patterns::new(len), Vec::with_capacity(MAX_PATTERN));
        let scanner = Scanner { pos: 0, stems: Stems::new(), patterns, pattern };
        let batch = Batch { lines: Vec::new(), names: Vec::new(), stems: Stems::new() };
        Lines { scanner: Arc::new(Mutex::new(scanner)), sender, ready, batch, next: 0 }
    }

    /// A job that scans `text` to its end, or until these lines are dropped.
    pub(super) fn scan_ahead<'a>(&self, text: &'a [u8]) -> impl FnOnce() + Send + use<'a> {
        let (scanner, sender) = (Arc::clone(&self.scanner), self.sender.clone());
        move || {
            // A batch is sent under the lock, which keeps them in order.
            while let Ok(mut scanner) = scanner.lock()
                && let Some(batch) = scanner.batch(text)
                && sender.send(batch).is_ok()
            {}
        }
    }

    /// The first line of the batch that does not start before `pos`.
    #[inline]
    pub(super) fn first_from(&mut self, pos: usize) -> Option<&Line> {
        while self.batch.lines.get(self.next)?.start < pos {
            self.next += 1;
        }
        self.batch.lines.get(self.next)
    }

    /// The names of a line of the batch.
    #[inline]
    pub(super) fn names(&self, line: &Line) -> &[Name] {
        &self.batch.names[line.names.start as usize..line.names.end as usize]
    }

    /// Goes on to the next batch, and says whether there is one.
    pub(super) fn next_batch(&mut self, text: &[u8]) -> bool {
        let Some(batch) = self.take_batch(text) else { return false };
        (self.batch, self.next) = (batch, 0);
        true
    }

    fn take_batch(&self, text: &[u8]) -> Option<Batch> {
        loop {
            // The other thread may hold the lock until a batch is taken, so this must not wait for it.
            let scanner = self.scanner.try_lock();
            match (self.ready.try_recv(), scanner) {
                (Ok(batch), _) => return Some(batch),
                (_, Ok(mut scanner)) => return scanner.batch(text),
                (_, Err(TryLockError::WouldBlock)) => std::thread::yield_now(),
                (_, Err(TryLockError::Poisoned(_))) => return None,
            }
        }
    }
}

struct Scanner {
    /// Where the next line starts.
    pos: usize,
    stems: Stems,
    patterns: Patterns,
    /// That of the current line.
    pattern: Vec<u8>,
}

impl Scanner {
    fn batch(&mut self, text: &[u8]) -> Option<Batch> {
        if self.pos >= text.len() {
            return None;
        }
        let mut lines = Vec::<Line>::with_capacity(BATCH_LINES);
        let mut names = Vec::with_capacity(BATCH_NAMES + BATCH_NAMES / 4);
        let (end, mut follows) = (text.len().min(self.pos + BATCH_BYTES), false);
        while self.pos < end && lines.len() < BATCH_LINES && names.len() < BATCH_NAMES {
            let rest = &text[self.pos..];
            let len = memchr(b'\n', rest).unwrap_or(rest.len());
            let line = rest[..len].trim_ascii_start();
            let (start, first) = (self.pos + len - line.len(), names.len());
            self.pos += len + 1;
            let line = self.line(text, start..start + line.trim_ascii_end().len(), &mut names);
            if let Some(last) = lines.last_mut().filter(|_| follows) {
                last.is_followed = line.is_some();
            }
            follows = line.is_some();
            match line {
                Some(line) => lines.push(line),
                None => names.truncate(first),
            }
        }
        Some(Batch { lines, names, stems: self.stems.clone() })
    }

    fn line(&mut self, text: &[u8], range: Range<usize>, names: &mut Vec<Name>) -> Option<Line> {
        let (start, whole) = (range.start, &text[range]);
        let len = u16::try_from(whole.len()).ok().filter(|_| whole.starts_with(b"%"))?;
        let (line, first) = (without_loc_alias(whole), names.len());
        self.pattern.clear();
        let mut at = 0;
        loop {
            let name = self.name(line, at, &text[start + at + 1..])?;
            names.push(name);
            if name.end > name.start + 1 + name.len {
                self.pattern.push(VARIABLE);
            }
            at = usize::from(name.end);
            if line[at..].starts_with(b", %") {
                self.pattern.extend_from_slice(b"%, ");
                at += 2;
                continue;
            }
            let gap = memchr(b'%', &line[at..]);
            self.pattern.push(b'%');
            self.pattern.extend_from_slice(&line[at..gap.map_or(line.len(), |gap| at + gap)]);
            let Some(gap) = gap else { break };
            at += gap;
        }
        if line.len() < whole.len() {
            self.pattern.push(VARIABLE);
        }
        let (pattern, results) = self.patterns.find(&self.pattern, names.len() - first)?;
        let (bare_len, names) = (line.len() as u16, first as u32..names.len() as u32);
        Some(Line { start, bare_len, len, pattern, names, results, is_followed: false })
    }

    /// The name whose `%` is at `at` in `line`. `rest` is all the text after that.
    #[inline(always)]
    fn name(&mut self, line: &[u8], at: usize, rest: &[u8]) -> Option<Name> {
        let (len, place) = self.stems.read_whole(rest).or_else(|| {
            let name = &rest[..name_len(rest)];
            (!name.is_empty()).then(|| (name.len(), self.stems.place(name)))
        })?;
        let (mut end, mut index) = (at + 1 + len, 0_u16);
        if let [b'#', b'0'..=b'9', ..] = line[end..] {
            end += 1;
            while let Some(digit @ b'0'..=b'9') = line.get(end) {
                index = index.checked_mul(10)?.checked_add(u16::from(digit - b'0'))?;
                end += 1;
            }
        }
        Some(Name { start: at as u16, len: len as u16, end: end as u16, index, place })
    }
}

struct Patterns {
    /// All of them, end to end.
    text: Vec<u8>,
    known: HashTable<Known>,
    state: foldhash::fast::RandomState,
}

struct Known {
    text: Range<usize>,
    number: u32,
    results: u16,
}

impl Patterns {
    /// Room for those of a usual text of `len` bytes.
    fn new(len: usize) -> Self {
        let count = (len / 1024).min(800);
        let (text, known) = (Vec::with_capacity(256 * count), HashTable::with_capacity(count));
        Patterns { text, known, state: Default::default() }
    }

    /// The number of `pattern`, and how many of its `names` are those of results. `None` if it does
    /// not start with those, or is unlikely to come again.
    #[inline]
    fn find(&mut self, pattern: &[u8], names: usize) -> Option<(u32, u16)> {
        let hash = self.state.hash_one(pattern);
        match self.known.find(hash, |known| self.text[known.text.clone()] == *pattern) {
            Some(known) => Some((known.number, known.results)),
            None => self.add(pattern, names, hash),
        }
    }

    #[inline(never)]
    fn add(&mut self, pattern: &[u8], names: usize, hash: u64) -> Option<(u32, u16)> {
        let head = &pattern[..memchr(b'=', pattern)?];
        if !head.iter().all(|byte| matches!(byte, b'%' | b',' | b' ' | b':' | b'0'..=b'9'))
            || pattern.len() > MAX_PATTERN + PATTERN_PER_NAME * names
            || self.text.len() > MAX_KEPT
            || memmem::find(pattern, b"loc(").is_some()
        {
            return None;
        }
        let results = head.iter().filter(|&&byte| byte == b'%').count() as u16;
        let (number, start) = (self.known.len() as u32, self.text.len());
        self.text.extend_from_slice(pattern);
        let rehash = |known: &Known| self.state.hash_one(&self.text[known.text.clone()]);
        self.known.insert_unique(
            hash,
            Known { text: start..self.text.len(), number, results },
            rehash,
        );
        Some((number, results))
    }
}

/// `line` without any ` loc(#alias)` at its end.
fn without_loc_alias(line: &[u8]) -> &[u8] {
    let bare = without_loc(line);
    match line[bare.len()..].strip_prefix(b" loc(#") {
        Some([name @ .., _]) if name.iter().all(|&byte| IN_SUFFIX[usize::from(byte)]) => bare,
        _ => line,
    }
}
