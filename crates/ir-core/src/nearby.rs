//! A hash that keeps neighbours together. Handles and lines of a file are mostly met in order, and
//! a table of a million of them would otherwise miss the cache at every step.

use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};

/// How many consecutive steps share a run of buckets.
const RUN: usize = 16;

/// A hash of `group` and `step`. Within a group, consecutive steps get consecutive buckets.
#[inline]
pub(crate) fn hash(group: impl Hash, step: usize) -> u64 {
    let start = foldhash::fast::FixedState::default().hash_one((group, step / RUN));
    // A table takes the bucket from the low bits, and tells keys apart by the top seven.
    start.wrapping_add((step % RUN) as u64 * (1 << 57 | 1))
}

/// The hasher for handles, and for keys that write one finished [`hash`].
pub(crate) type State = BuildHasherDefault<Nearby>;

/// Other crates cannot name this.
#[derive(Default)]
pub struct Nearby(u64);

impl Hasher for Nearby {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = hash((self.0, bytes), 0);
    }

    #[inline]
    fn write_u32(&mut self, slot: u32) {
        self.0 = hash((), slot as usize);
    }

    #[inline]
    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
