//! Remembers types, dictionaries and op names by their text. Real modules repeat a few hundred of
//! them tens of thousands of times, so this saves reading them, and makes their users share them.

use super::Parser;
use crate::collections::HashMap;
use crate::{OpDef, Result};

/// The longest text worth remembering, in bytes.
const MAX_TEXT: usize = 512;

pub(super) struct Memo<'a, T> {
    entries: Vec<Entry<'a, T>>,
    places: HashMap<&'a [u8], usize>,
    /// The entry that was used last.
    last: usize,
}

struct Entry<'a, T> {
    text: &'a [u8],
    item: T,
    /// The entry that last came after this one. Lists repeat one item, or go round a few, so this
    /// is mostly right, and checking it needs no hashing.
    next: usize,
}

impl<T> Default for Memo<'_, T> {
    fn default() -> Self {
        Memo { entries: Vec::new(), places: HashMap::new(), last: 0 }
    }
}

impl<T> Memo<'_, T> {
    fn go_to(&mut self, place: usize) -> &T {
        self.entries[self.last].next = place;
        self.last = place;
        &self.entries[place].item
    }
}

impl<'a> Parser<'a> {
    /// Reads what `read` does, which ends in the bracket `close`.
    #[inline(always)]
    pub(super) fn remembered<T: Clone>(
        &mut self,
        memo: impl Fn(&mut Self) -> &mut Memo<'a, T>,
        close: u8,
        read: fn(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (rest, known) = (self.rest(), memo(self));
        if let Some(&Entry { next, .. }) = known.entries.get(known.last)
            && let Some(Entry { text, item, .. }) = known.entries.get(next)
            && rest.starts_with(text)
        {
            let (len, item) = (text.len(), item.clone());
            known.last = next;
            self.advance(len);
            return Ok(item);
        }
        self.look_up_or_read(memo, close, read)
    }

    /// The end is guessed: the first run of `close`. A wrong guess only misses, since a text is
    /// remembered only if reading took exactly that much.
    #[inline(never)]
    fn look_up_or_read<T: Clone>(
        &mut self,
        memo: impl Fn(&mut Self) -> &mut Memo<'a, T>,
        close: u8,
        read: fn(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let window = &self.rest()[..self.rest().len().min(MAX_TEXT)];
        let Some(first) = memchr::memchr(close, window) else { return read(self) };
        let run = window[first..].iter().take_while(|&&byte| byte == close).count();
        let text = &window[..first + run];
        if let Some(&place) = memo(self).places.get(text) {
            let item = memo(self).go_to(place).clone();
            self.advance(text.len());
            return Ok(item);
        }
        let (start, line, expanded) = (self.cursor.pos, self.cursor.line, self.expanded);
        let item = read(self)?;
        // Line breaks and aliases must be counted at each use.
        if self.cursor.token_end == start + text.len()
            && (self.cursor.line == line || !text.contains(&b'\n'))
            && self.expanded == expanded
        {
            let memo = memo(self);
            let place = memo.entries.len();
            memo.entries.push(Entry { text, item: item.clone(), next: place });
            memo.places.insert(text, place);
            memo.go_to(place);
        }
        Ok(item)
    }
}

/// The kinds of op that have been met, by their spelling, with any quotes.
pub(super) struct OpNames<'a> {
    known: Vec<(&'a [u8], &'static OpDef)>,
    places: HashMap<&'a [u8], usize>,
    /// By a hash of sixteen bytes of text, the name that such text last started with.
    hints: [u16; 256],
}

impl<'a> OpNames<'a> {
    pub(super) fn new() -> Self {
        OpNames { known: Vec::new(), places: HashMap::new(), hints: [0; 256] }
    }

    /// A known spelling that `text` starts with, if its hint leads to one.
    #[inline(always)]
    pub(super) fn predict(&self, text: &[u8]) -> Option<(usize, &'static OpDef)> {
        let &(spelling, def) = self.known.get(usize::from(self.hints[hint(text)?]))?;
        text.starts_with(spelling).then_some((spelling.len(), def))
    }

    /// The kind whose spelling is the first `len` bytes of `text`.
    pub(super) fn get(&mut self, text: &[u8], len: usize) -> Option<&'static OpDef> {
        let place = *self.places.get(&text[..len])?;
        if let Some(hint) = hint(text) {
            self.hints[hint] = place as u16;
        }
        Some(self.known[place].1)
    }

    pub(super) fn insert(&mut self, spelling: &'a [u8], def: &'static OpDef) {
        self.places.insert(spelling, self.known.len());
        self.known.push((spelling, def));
    }
}

#[inline(always)]
fn hint(text: &[u8]) -> Option<usize> {
    let head = u128::from_le_bytes(*text.first_chunk()?);
    let mixed = (head as u64).rotate_left(29) ^ (head >> 64) as u64;
    Some((mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as usize)
}
