//! The table from the names of values to their definitions.
//!
//! Printers name values by a stem and a counter, as in `%arg12` and `%outputs_7`. Such names index
//! a vector for their stem, which is far smaller and faster than hashing them.

use crate::Value;
use crate::collections::HashMap;

/// The first of some adjacent results or a block argument, and how many values the name stands for.
#[derive(Clone, Copy)]
pub(super) struct Definition {
    pub first: Value,
    pub count: u32,
}

const MAX_STEMS: usize = 8;

#[derive(Default)]
pub(super) struct NameTable<'a> {
    numbered: Vec<(&'a [u8], Vec<Option<Definition>>)>,
    others: HashMap<&'a [u8], Definition>,
    /// How many names have ever been added, which bounds the numbers that get a place in a vector.
    added: usize,
}

impl<'a> NameTable<'a> {
    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<Definition> {
        let numbered = split(name)
            .and_then(|(stem, number)| *self.numbered[self.stem_index(stem)?].1.get(number)?);
        numbered.or_else(|| self.others.get(name).copied())
    }

    /// Adds `name`, and says whether it was new.
    #[inline]
    pub fn insert(&mut self, name: &'a [u8], definition: Definition) -> bool {
        self.added += 1;
        let is_other = !self.others.is_empty() && self.others.contains_key(name);
        match split(name).filter(|_| !is_other).and_then(|name| self.place(name)) {
            Some(place) => place.replace(definition).is_none(),
            None => self.others.insert(name, definition).is_none(),
        }
    }

    pub fn remove(&mut self, name: &[u8]) {
        let numbered = split(name).and_then(|(stem, number)| {
            let index = self.stem_index(stem)?;
            self.numbered[index].1.get_mut(number)?.take()
        });
        if numbered.is_none() {
            self.others.remove(name);
        }
    }

    #[inline]
    fn place(&mut self, (stem, number): (&'a [u8], usize)) -> Option<&mut Option<Definition>> {
        if number > 2 * self.added + 64 {
            return None;
        }
        let index = match self.stem_index(stem) {
            Some(index) => index,
            None if self.numbered.len() == MAX_STEMS => return None,
            None => {
                self.numbered.push((stem, Vec::new()));
                self.numbered.len() - 1
            }
        };
        let places = &mut self.numbered[index].1;
        if places.len() <= number {
            places.resize(number + 16, None);
        }
        Some(&mut places[number])
    }

    #[inline]
    fn stem_index(&self, stem: &[u8]) -> Option<usize> {
        // Stems are a few bytes long, so a loop beats a call of `memcmp`.
        let is_same = |known: &[u8]| known.len() == stem.len() && known.iter().eq(stem);
        self.numbered.iter().position(|(known, _)| is_same(known))
    }
}

/// The stem of `name` and the number at its end, if no other name has the same two.
#[inline]
fn split(name: &[u8]) -> Option<(&[u8], usize)> {
    let (mut stem, mut number, mut scale) = (name, 0, 1);
    while let [rest @ .., digit @ b'0'..=b'9'] = stem
        && scale < 1_000_000_000
    {
        (stem, number, scale) = (rest, number + usize::from(digit - b'0') * scale, scale * 10);
    }
    let digits = &name[stem.len()..];
    matches!(digits, [_] | [b'1'..=b'9', ..]).then_some((stem, number))
}
