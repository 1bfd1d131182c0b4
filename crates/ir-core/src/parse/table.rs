//! The table from the names of values to their definitions.
//!
//! Printers name values by a stem and a counter, as in `%arg12` and `%outputs_7`. Such a name is read
//! a word at a time and indexes a vector for its stem, which is far faster than hashing it.

use super::lexer::IN_SUFFIX;
use crate::Value;
use crate::collections::HashMap;

/// The first of some adjacent results or a block argument, and how many values the name stands for.
#[derive(Clone, Copy)]
pub(super) struct Definition {
    pub first: Value,
    pub count: u32,
}

const MAX_STEMS: usize = 8;
const MAX_DIGITS: usize = 7;

/// The stem and the number of a name, if it has a known stem and no other name has the same two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place(u32);

impl Place {
    const NONE: Place = Place(u32::MAX);

    #[inline]
    fn new(stem: usize, number: u32) -> Place {
        Place((stem as u32) << 24 | number)
    }

    #[inline]
    fn split(self) -> (usize, usize) {
        ((self.0 >> 24) as usize, (self.0 & 0xFF_FFFF) as usize)
    }
}

/// The first few stems of a file that fit a word.
#[derive(Clone)]
pub(super) struct Stems {
    known: [Option<Stem>; MAX_STEMS],
    /// By the first byte of a name, the stem that such a name last had.
    hints: [u8; 256],
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Stem {
    word: u64,
    mask: u64,
    len: u8,
}

impl Stems {
    pub(super) fn new() -> Self {
        Stems { known: [None; MAX_STEMS], hints: [0; 256] }
    }

    /// The length and the place of the name that `text` starts with, if it has a known stem.
    #[inline(always)]
    pub(super) fn read_whole(&self, text: &[u8]) -> Option<(usize, Place)> {
        let text = text.first_chunk()?;
        let is_whole =
            |len: usize| text.get(len).is_some_and(|&next| !IN_SUFFIX[usize::from(next)]);
        self.read(text).filter(|&(len, _)| is_whole(len))
    }

    /// The length and the place of the known stem and the number that `text` starts with.
    #[inline(always)]
    fn read(&self, text: &[u8; 17]) -> Option<(usize, Place)> {
        let word_at = |at: usize| text[at..].first_chunk().map(|bytes| u64::from_le_bytes(*bytes));
        let index = usize::from(self.hints[usize::from(text[0])]) % MAX_STEMS;
        let stem = self.known[index]
            .filter(|stem| word_at(0).is_some_and(|word| word & stem.mask == stem.word))?;
        let len = usize::from(stem.len).min(8);
        let (digits, number) = leading_number(word_at(len)?)?;
        Some((len + digits, Place::new(index, number)))
    }

    /// The place of `name`, whose stem becomes known if there is room.
    pub(super) fn place(&mut self, name: &[u8]) -> Place {
        let count = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let (stem, digits) = name.split_at(name.len() - count);
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &b| word << 8 | u64::from(b));
        if stem.len() > 8 || count > MAX_DIGITS {
            return Place::NONE;
        }
        let Some((_, number)) = leading_number(word(digits)) else {
            return Place::NONE;
        };
        let mask = u64::MAX.unbounded_shr(64 - 8 * stem.len() as u32);
        let stem = Stem { word: word(stem), mask, len: stem.len() as u8 };
        let Some(index) = self.adopt(stem) else { return Place::NONE };
        self.hints[usize::from(name[0])] = index;
        Place::new(index.into(), number)
    }

    /// What turns the places of `other` into these, whose stems become known if there is room.
    pub(super) fn renumbering(&mut self, other: &Stems) -> Renumbering {
        Renumbering(other.known.map(|stem| self.adopt(stem?)))
    }

    fn adopt(&mut self, stem: Stem) -> Option<u8> {
        let index = self.known.iter().position(|known| known.is_none_or(|known| known == stem))?;
        self.known[index] = Some(stem);
        Some(index as u8)
    }
}

/// For each stem of one table, its index in another.
#[derive(Default)]
pub(super) struct Renumbering([Option<u8>; MAX_STEMS]);

impl Renumbering {
    #[inline(always)]
    pub(super) fn apply(&self, place: Place) -> Option<Place> {
        let (stem, number) = place.split();
        Some(Place::new((*self.0.get(stem)?)?.into(), number as u32))
    }
}

/// How many digits the bytes of `word` start with, and their value, if there are some but not too
/// many, and no leading zero.
#[inline(always)]
fn leading_number(word: u64) -> Option<(usize, u32)> {
    const ONES: u64 = u64::MAX / 0xFF;
    let values = word ^ (ONES * u64::from(b'0'));
    let others = (((values & (ONES * 0x7F)) + ONES * 0x76) | values) & (ONES * 0x80);
    let count = others.trailing_zeros() as usize / 8;
    if !(1..=MAX_DIGITS).contains(&count) || (count > 1 && values & 0xFF == 0) {
        return None;
    }
    // Each step joins neighbours: into numbers of two digits, of four, and of eight.
    let digits = values << (64 - 8 * count);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some((count, (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32))
}

/// How many names of each kind there were at some time.
#[derive(Clone, Copy)]
pub(crate) struct Mark(usize, usize);

/// The names of one function.
#[derive(Default)]
pub(super) struct NameTable<'a> {
    numbered: [Vec<Option<Definition>>; MAX_STEMS],
    others: HashMap<&'a [u8], Definition>,
    /// The keys of each in order, so that a region can forget its own.
    added: (Vec<Place>, Vec<&'a [u8]>),
}

impl<'a> NameTable<'a> {
    /// The definition of a name that is in a vector.
    #[inline(always)]
    pub(super) fn at(&self, place: Place) -> Option<Definition> {
        let (stem, number) = place.split();
        *self.numbered.get(stem)?.get(number)?
    }

    #[inline]
    pub(super) fn get(&self, name: &[u8], place: Place) -> Option<Definition> {
        self.at(place).or_else(|| self.others.get(name).copied())
    }

    /// Adds `name`, and says whether it was new.
    #[inline(always)]
    pub(super) fn insert(&mut self, name: &'a [u8], place: Place, definition: Definition) -> bool {
        let (stem, number) = place.split();
        match self.numbered.get_mut(stem).and_then(|all| all.get_mut(number)) {
            Some(entry) if self.others.is_empty() || !self.others.contains_key(name) => {
                self.added.0.push(place);
                entry.replace(definition).is_none()
            }
            _ => self.insert_beyond(name, place, definition),
        }
    }

    #[inline(never)]
    fn insert_beyond(&mut self, name: &'a [u8], place: Place, definition: Definition) -> bool {
        let ((stem, number), (places, names)) = (place.split(), &mut self.added);
        // A vector must not outgrow the text: a lone `%9999999` is hashed.
        let is_near = number <= 2 * (places.len() + names.len()) + 64;
        match self.numbered.get_mut(stem) {
            Some(all) if is_near && !self.others.contains_key(name) => {
                all.resize(number + number / 4 + 32, None);
                all[number] = Some(definition);
                places.push(place);
                true
            }
            _ => {
                names.push(name);
                self.others.insert(name, definition).is_none()
            }
        }
    }

    /// A point to [go back to](NameTable::forget_since).
    pub(super) fn mark(&self) -> Mark {
        Mark(self.added.0.len(), self.added.1.len())
    }

    pub(super) fn forget_since(&mut self, Mark(places, names): Mark) {
        for place in self.added.0.drain(places..) {
            let (stem, number) = place.split();
            self.numbered[stem][number] = None;
        }
        for name in self.added.1.drain(names..) {
            self.others.remove(name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_of_reading_a_name_agree() {
        let mut stems = Stems::new();
        for name in ["0", "9999999", "arg10", "a1b23", "outputs_1234567", "outputs_0"] {
            let place = stems.place(name.as_bytes());
            let text = format!("{name}, %0, %1, %2, %3, %4");
            let read = stems.read(text.as_bytes().first_chunk().unwrap());
            assert!(place != Place::NONE && read == Some((name.len(), place)), "{name}");
            let digits = name.rsplit(|c: char| !c.is_ascii_digit()).next().unwrap();
            assert_eq!(place.split().1, digits.parse().unwrap());
        }
        for name in ["arg", "arg01", "arg12345678", "too_long_1"] {
            assert!(stems.place(name.as_bytes()) == Place::NONE, "{name}");
        }
    }
}
