//! Attribute dictionaries: sorted by name, immutable, and shared between ops.

use crate::marks::Marks;
use crate::{Attr, SymbolRef};
use std::hash::{Hash, Hasher};
use std::{fmt, sync::Arc};

/// The name of an attribute. Use [`intern`](crate::intern) for one that is computed.
pub type Key = &'static str;

/// Builds a [`Dict`] from anything that converts to an [`Attr`].
///
/// ```
/// let attrs = atoll_ir_core::dict! { "n" => 2i32, "device" => "/CPU:0" };
/// assert_eq!(attrs.to_string(), r#"{device = "/CPU:0", n = 2 : i32}"#);
/// ```
#[macro_export]
macro_rules! dict {
    () => { $crate::Dict::EMPTY };
    ($($key:expr => $value:expr),+ $(,)?) => {
        $crate::Dict::from_entries(vec![$(($key, $crate::Attr::from($value))),+])
    };
}

/// Named attributes, sorted by name. Cloning shares them; editing makes a new dictionary.
#[derive(Clone, Default)]
pub struct Dict(Option<Arc<Table>>);

struct Table {
    marks: Marks,
    entries: Vec<(Key, Attr)>,
}

impl Dict {
    /// No attributes.
    pub const EMPTY: Dict = Dict(None);

    /// Sorts `entries`. Of several with one name, the last stays.
    pub fn from_entries(mut entries: Vec<(Key, Attr)>) -> Dict {
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.reverse();
            entries.sort_by_key(|entry| entry.0);
            entries.dedup_by_key(|entry| entry.0);
        }
        Dict::from_sorted(entries)
    }

    pub(crate) fn from_sorted(entries: Vec<(Key, Attr)>) -> Dict {
        Dict((!entries.is_empty()).then(|| Arc::new(Table { marks: Marks::of(&entries), entries })))
    }

    #[inline(always)]
    pub(crate) fn marks(&self) -> Marks {
        self.0.as_ref().map_or(Marks::NONE, |table| table.marks)
    }

    /// The entries, in order of name.
    #[inline]
    pub fn entries(&self) -> &[(Key, Attr)] {
        self.0.as_ref().map_or(&[], |table| &table.entries)
    }

    /// The names and values, in order of name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Key, &Attr)> + Clone {
        self.entries().iter().map(|(key, value)| (*key, value))
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.entries().len()
    }

    /// Whether there is no entry.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The attribute called `key`.
    #[inline(always)]
    pub fn get(&self, key: &str) -> Option<&Attr> {
        if self.marks().has(Marks::key(key)) { self.find(key) } else { None }
    }

    #[inline]
    fn find(&self, key: &str) -> Option<&Attr> {
        let entries = self.entries();
        // A scan mostly compares lengths alone, which beats a search at the usual sizes.
        if entries.len() <= 16 {
            return entries.iter().find(|entry| is_same(entry.0, key)).map(|entry| &entry.1);
        }
        self.search(key).ok().map(|index| &entries[index].1)
    }

    /// Whether there is an attribute called `key`.
    #[inline(always)]
    pub fn contains(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// False if no name, at any depth, starts with `dialect` and a dot; true proves nothing.
    #[inline]
    pub fn may_mention(&self, dialect: &str) -> bool {
        self.marks().has(Marks::prefix(dialect))
    }

    /// A copy with `key` set to `value`.
    pub fn with(&self, key: Key, value: impl Into<Attr>) -> Dict {
        self.with_attr(key, value.into())
    }

    fn with_attr(&self, key: Key, value: Attr) -> Dict {
        let entries = self.entries();
        let (before, old, after) = match self.search(key) {
            Ok(index) => (&entries[..index], Some(&entries[index].1), &entries[index + 1..]),
            Err(index) => (&entries[..index], None, &entries[index..]),
        };
        let new = [(key, value)];
        let marks = self.marks() | Marks::of(&new);
        let entries = before.iter().cloned().chain(new).chain(after.iter().cloned()).collect();
        if old.is_some_and(Marks::may_lose) {
            return Dict::from_sorted(entries);
        }
        // A function's other attributes can be long lists, which need no second look.
        Dict(Some(Arc::new(Table { marks, entries })))
    }

    /// A copy without `key`.
    pub fn without(&self, key: &str) -> Dict {
        let entries = self.entries();
        match self.search(key) {
            Err(_) => self.clone(),
            Ok(at) => Dict::from_sorted([&entries[..at], &entries[at + 1..]].concat()),
        }
    }

    /// The entries that `keep` accepts.
    pub fn filtered(&self, keep: impl Fn(Key, &Attr) -> bool) -> Dict {
        if self.iter().all(|(key, value)| keep(key, value)) {
            return self.clone();
        }
        Dict::from_sorted(
            self.entries().iter().filter(|(key, value)| keep(key, value)).cloned().collect(),
        )
    }

    /// The entries of both; `other` wins where they share a name.
    pub fn merged(&self, other: &Dict) -> Dict {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other.clone(),
            (_, true) => self.clone(),
            _ => self.entries().iter().chain(other.entries()).cloned().collect(),
        }
    }

    /// Calls `visit` on each symbol reference, at any depth.
    #[inline]
    pub fn for_each_symbol<'a>(&'a self, visit: &mut dyn FnMut(&'a SymbolRef)) {
        if self.marks().has(Marks::SYMBOLS) {
            for (_, value) in self.entries() {
                value.for_each_symbol(visit);
            }
        }
    }

    /// See [`Attr::map_symbols`].
    pub fn map_symbols(&self, replace: &mut dyn FnMut(&SymbolRef) -> Option<Attr>) -> Option<Dict> {
        if !self.marks().has(Marks::SYMBOLS) {
            return None;
        }
        let mut copy: Option<Vec<(Key, Attr)>> = None;
        for (i, (_, value)) in self.entries().iter().enumerate() {
            if let Some(new) = value.map_symbols(replace) {
                copy.get_or_insert_with(|| self.entries().to_vec())[i].1 = new;
            }
        }
        copy.map(Dict::from_sorted)
    }

    /// A number that clones of this dictionary share, and that no other live dictionary has.
    ///
    /// Most ops share their dictionary with many others, so this is a good key for a memo. Keep a
    /// clone in the memo, or the number may pass to a new dictionary.
    #[inline]
    pub fn identity(&self) -> usize {
        self.0.as_ref().map_or(0, |table| Arc::as_ptr(table).addr())
    }

    /// Whether this is the only reference to its entries.
    pub(crate) fn is_unique(&self) -> bool {
        self.0.as_ref().is_some_and(|table| Arc::strong_count(table) == 1)
    }

    #[inline(never)]
    fn search(&self, key: &str) -> Result<usize, usize> {
        self.entries().binary_search_by(|entry| entry.0.cmp(key))
    }
}

/// Compares names without calling `memcmp`, which costs more than such short texts are worth.
#[inline(always)]
fn is_same(a: &str, b: &str) -> bool {
    fn ends_match<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    let (a, b) = (a.as_bytes(), b.as_bytes());
    a.len() == b.len()
        && match a.len() {
            4..8 => ends_match::<4>(a, b),
            8..16 => ends_match::<8>(a, b),
            16..=32 => ends_match::<16>(a, b),
            _ => a == b,
        }
}

impl FromIterator<(Key, Attr)> for Dict {
    fn from_iter<I: IntoIterator<Item = (Key, Attr)>>(entries: I) -> Dict {
        Dict::from_entries(entries.into_iter().collect())
    }
}

impl PartialEq for Dict {
    fn eq(&self, other: &Dict) -> bool {
        self.identity() == other.identity() || self.entries() == other.entries()
    }
}

impl Eq for Dict {}

impl Hash for Dict {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.entries().hash(state);
    }
}

impl fmt::Display for Dict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Attr::Dict(self.clone()).fmt(f)
    }
}

impl fmt::Debug for Dict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
