//! A summary of a dictionary in one word, which answers most questions about it without a search.

use crate::{Attr, Key};
use std::ops::{BitOr, BitOrAssign};

/// A Bloom filter of names, and some flags. A missing bit proves that a name is absent.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Marks(u128);

const KEY_BITS: usize = 112;
const PREFIX_BITS: usize = 13;

impl Marks {
    pub(crate) const NONE: Marks = Marks(0);
    /// Some attribute, at any depth, refers to a symbol.
    pub(crate) const SYMBOLS: Marks = Marks(1 << 127);
    /// Some name may lack a dialect's prefix.
    pub(crate) const BARE_KEY: Marks = Marks(1 << 126);
    /// Some attribute, at any depth, is printed through an alias.
    pub(crate) const ALIASED: Marks = Marks(1 << 125);
    /// The marks that pass from a dictionary to those around it.
    const INHERITED: u128 =
        Marks::SYMBOLS.0 | Marks::ALIASED.0 | ((1 << PREFIX_BITS) - 1) << KEY_BITS;

    /// There is an attribute called `key`. This is a constant wherever `key` is.
    #[inline(always)]
    pub(crate) fn key(key: &str) -> Marks {
        let byte = |index: usize| key.as_bytes().get(index).map_or(0, |&byte| usize::from(byte));
        let hash = key.len() * 29 + byte(key.len() / 2) * 7 + byte(key.len().wrapping_sub(1));
        Marks(1 << (hash % KEY_BITS))
    }

    /// Some name, at any depth, starts with `dialect` and a dot.
    #[inline]
    pub(crate) fn prefix(dialect: &str) -> Marks {
        Marks(1 << (KEY_BITS + dialect.len() % PREFIX_BITS))
    }

    pub(crate) fn of(entries: &[(Key, Attr)]) -> Marks {
        entries.iter().fold(Marks::NONE, |marks, (key, value)| {
            // No dialect's name starts with an underscore, and most long names do.
            let dot =
                if key.starts_with('_') { None } else { key.bytes().position(|byte| byte == b'.') };
            let prefix = dot.map_or(Marks::BARE_KEY, |dot| Marks::prefix(&key[..dot]));
            marks | Marks::key(key) | prefix | Marks::inside(value)
        })
    }

    /// Whether a dictionary that gives up `value` may be left with a mark too many that matters.
    /// A name that has gone from deep inside only costs a search.
    pub(crate) fn may_lose(value: &Attr) -> bool {
        Marks::inside(value).0 & (Marks::SYMBOLS.0 | Marks::ALIASED.0) != 0
    }

    #[inline]
    fn inside(value: &Attr) -> Marks {
        match value {
            Attr::Symbol(_) => Marks::SYMBOLS,
            Attr::Dict(dict) => Marks(dict.marks().0 & Marks::INHERITED),
            Attr::Array(_) | Attr::Dialect(_) => Marks::inside_any(value.parts()),
            Attr::Distinct(..) => Marks::ALIASED | Marks::inside_any(value.parts()),
            Attr::Opaque(_) if value.alias_stem().is_some() => Marks::ALIASED,
            _ => Marks::NONE,
        }
    }

    fn inside_any(items: &[Attr]) -> Marks {
        let mut marks = Marks::NONE;
        for item in items {
            // The long lists are of integers or dictionaries, which are worth no call each.
            marks |= match item {
                Attr::Int(..) => Marks::NONE,
                Attr::Dict(dict) => Marks(dict.marks().0 & Marks::INHERITED),
                _ => Marks::inside(item),
            };
        }
        marks
    }

    /// Whether all of `others` are set.
    #[inline(always)]
    pub(crate) fn has(self, others: Marks) -> bool {
        self.0 & others.0 == others.0
    }
}

impl BitOr for Marks {
    type Output = Marks;

    #[inline]
    fn bitor(self, other: Marks) -> Marks {
        Marks(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    #[inline]
    fn bitor_assign(&mut self, other: Marks) {
        self.0 |= other.0;
    }
}
