//! Handles into a [`Body`](super::Body), the arenas behind them, and side tables keyed by them.

use slotmap::{DefaultKey, Key, KeyData, SlotMap};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// Says which body a handle belongs to. An arena would accept another body's key without
/// complaint, so debug builds check this; in release builds it takes no room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Tag(#[cfg(debug_assertions)] u32);

impl Tag {
    pub(super) fn fresh() -> Tag {
        #[cfg(debug_assertions)]
        static NEXT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
        Tag(
            #[cfg(debug_assertions)]
            NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed),
        )
    }
}

/// The inside of a handle: a key of a slotmap, packed into half a word. Other crates cannot name
/// it, which seals [`Handle`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Raw(NonZeroU32, Tag);

/// The low bits of a handle are its slot's version, which is odd. A slot that has been through all
/// of these versions is not used again, so an erased handle never comes back to life.
const VERSION_BITS: u32 = 5;
const LAST_VERSION: u32 = (1 << VERSION_BITS) - 1;

impl Raw {
    /// Fills room that is not in use.
    pub(super) const FILLER: Raw = Raw(
        NonZeroU32::MAX,
        Tag(
            #[cfg(debug_assertions)]
            0,
        ),
    );

    #[inline(always)]
    fn pack(key: DefaultKey, tag: Tag) -> Raw {
        let bits = key.data().as_ffi();
        let (slot, version) = (bits as u32, (bits >> 32) as u32);
        assert!(slot < u32::MAX >> VERSION_BITS, "a function has more ops or values than handles");
        Raw(NonZeroU32::MIN | (slot << VERSION_BITS | version), tag)
    }

    #[inline(always)]
    fn key(self) -> DefaultKey {
        let (slot, version) = (self.0.get() >> VERSION_BITS, self.0.get() & LAST_VERSION);
        KeyData::from_ffi(u64::from(version) << 32 | u64::from(slot)).into()
    }
}

impl std::hash::Hash for Raw {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u32(self.0.get() >> VERSION_BITS);
    }
}

/// An [`Op`], a [`Value`], a [`Block`] or a [`Region`].
pub trait Handle: Copy {
    #[doc(hidden)]
    fn raw(self) -> Raw;
    #[doc(hidden)]
    fn from_raw(raw: Raw) -> Self;

    /// A small number that no other live handle of this kind in the same body has.
    #[inline]
    fn slot(self) -> usize {
        (self.raw().0.get() >> VERSION_BITS) as usize
    }
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(Raw);

        impl Handle for $name {
            #[inline]
            fn raw(self) -> Raw {
                self.0
            }

            #[inline]
            fn from_raw(raw: Raw) -> Self {
                $name(raw)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({:?})", stringify!($name), self.0.key().data())
            }
        }
    )*};
}

handles! {
    /// An operation.
    Op;
    /// A result of an op, or an argument of a block.
    Value;
    /// A list of ops, with arguments.
    Block;
    /// A list of blocks that belongs to an op.
    Region;
}

#[derive(Clone)]
pub(crate) struct Arena<H, T> {
    slots: SlotMap<DefaultKey, T>,
    tag: Tag,
    handle: PhantomData<H>,
}

impl<H: Handle, T> Arena<H, T> {
    pub(super) fn new(tag: Tag) -> Self {
        Arena { slots: SlotMap::new(), tag, handle: PhantomData }
    }

    #[inline]
    pub(super) fn insert(&mut self, data: T) -> H {
        self.insert_with(|_| data)
    }

    /// Adds what `make` makes, knowing the handle that it will have.
    #[inline(always)]
    pub(super) fn insert_with(&mut self, make: impl FnOnce(H) -> T) -> H {
        let handle = |key| H::from_raw(Raw::pack(key, self.tag));
        handle(self.slots.insert_with_key(|key| make(handle(key))))
    }

    #[inline]
    pub(super) fn remove(&mut self, handle: H) -> T {
        let key = self.key(handle);
        let is_worn_out = handle.raw().0.get() & LAST_VERSION == LAST_VERSION;
        let data = if is_worn_out { self.slots.detach(key) } else { self.slots.remove(key) };
        data.unwrap_or_else(|| erased())
    }

    #[inline]
    pub(super) fn contains(&self, handle: H) -> bool {
        self.slots.contains_key(self.key(handle))
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn reserve(&mut self, additional: usize) {
        self.slots.reserve(additional);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (H, &T)> + Clone {
        self.slots.iter().map(|(key, data)| (H::from_raw(Raw::pack(key, self.tag)), data))
    }

    #[inline(always)]
    #[track_caller]
    fn key(&self, handle: H) -> DefaultKey {
        debug_assert!(handle.raw().1 == self.tag, "the handle belongs to another function's body");
        handle.raw().key()
    }
}

/// Takes no arguments, so that the many places that check a handle stay short.
#[cold]
#[inline(never)]
fn erased() -> ! {
    panic!("the handle was erased")
}

impl<H: Handle, T> Index<H> for Arena<H, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, handle: H) -> &T {
        self.slots.get(self.key(handle)).unwrap_or_else(|| erased())
    }
}

impl<H: Handle, T> IndexMut<H> for Arena<H, T> {
    #[inline(always)]
    fn index_mut(&mut self, handle: H) -> &mut T {
        self.slots.get_mut(self.key(handle)).unwrap_or_else(|| erased())
    }
}

/// A table keyed by the handles of one body, with no hashing.
///
/// It takes room in proportion to the body, so make one for each function, not for each op.
#[derive(Clone)]
pub struct HandleMap<H, T> {
    /// By slot: the handle that has the entry, and the entry.
    entries: Vec<Option<(NonZeroU32, T)>>,
    len: usize,
    handle: PhantomData<H>,
}

impl<H: Handle, T> HandleMap<H, T> {
    /// An empty table.
    pub fn new() -> Self {
        HandleMap::with_capacity(0)
    }

    /// An empty table with room for this many of a body's handles.
    pub fn with_capacity(handles: usize) -> Self {
        // Slots count from 1.
        let entries = Vec::with_capacity(handles + handles.min(1));
        HandleMap { entries, len: 0, handle: PhantomData }
    }

    /// Sets the entry for `handle`, and returns the one it replaces. An erased handle never takes
    /// the place of a later one.
    #[inline]
    pub fn insert(&mut self, handle: H, data: T) -> Option<T> {
        let bits = handle.raw().0;
        if handle.slot() >= self.entries.len() {
            self.extend_to(handle.slot());
        }
        match &mut self.entries[handle.slot()] {
            Some((owner, old)) if *owner == bits => return Some(std::mem::replace(old, data)),
            Some((owner, _)) if *owner > bits => {}
            entry => self.len += usize::from(entry.replace((bits, data)).is_none()),
        }
        None
    }

    /// Adds empty slots up to `slot` and some more, so that inserting in order seldom comes here.
    #[inline(never)]
    fn extend_to(&mut self, slot: usize) {
        self.entries.reserve(slot + 1 - self.entries.len());
        self.entries.resize_with(self.entries.capacity().min(slot + 256), || None);
    }

    /// Takes out the entry for `handle`.
    #[inline]
    pub fn remove(&mut self, handle: H) -> Option<T> {
        let entry = self.entries.get_mut(handle.slot())?;
        let (_, data) = entry.take_if(|(owner, _)| *owner == handle.raw().0)?;
        self.len -= 1;
        Some(data)
    }

    /// The entry for `handle`.
    #[inline]
    pub fn get(&self, handle: H) -> Option<&T> {
        let (owner, data) = self.entries.get(handle.slot())?.as_ref()?;
        (*owner == handle.raw().0).then_some(data)
    }

    /// The entry for `handle`.
    #[inline]
    pub fn get_mut(&mut self, handle: H) -> Option<&mut T> {
        owned_by(handle, self.entries.get_mut(handle.slot())?)
    }

    /// The entry for `handle`, made with `default()` if there is none.
    pub fn get_or_default(&mut self, handle: H) -> &mut T
    where
        T: Default,
    {
        if !self.contains(handle) {
            self.insert(handle, T::default());
        }
        self.get_mut(handle).unwrap_or_else(|| erased())
    }

    /// Whether there is an entry for `handle`.
    #[inline]
    pub fn contains(&self, handle: H) -> bool {
        self.get(handle).is_some()
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no entry.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn pair_mut(&mut self, a: H, b: H) -> Option<[&mut T; 2]> {
        let [first, second] = self.entries.get_disjoint_mut([a.slot(), b.slot()]).ok()?;
        Some([owned_by(a, first)?, owned_by(b, second)?])
    }

    pub(crate) fn slots_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let entries = self.entries.iter_mut().enumerate();
        entries.filter_map(|(slot, entry)| Some((slot, &mut entry.as_mut()?.1)))
    }
}

#[inline]
fn owned_by<T>(handle: impl Handle, entry: &mut Option<(NonZeroU32, T)>) -> Option<&mut T> {
    let (owner, data) = entry.as_mut()?;
    (*owner == handle.raw().0).then_some(data)
}

impl<H: Handle, T> Default for HandleMap<H, T> {
    fn default() -> Self {
        HandleMap::new()
    }
}

impl<H: Handle, T> Index<H> for HandleMap<H, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, handle: H) -> &T {
        self.get(handle).expect("the handle has an entry")
    }
}

impl<H: Handle, T> IndexMut<H> for HandleMap<H, T> {
    #[inline(always)]
    fn index_mut(&mut self, handle: H) -> &mut T {
        self.get_mut(handle).expect("the handle has an entry")
    }
}
