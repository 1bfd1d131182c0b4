//! Hashes that are the same on every machine, for seeds and for identities.

/// A hash of a sequence of numbers and strings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Key(pub(crate) u64);

impl Key {
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> Key {
        Key(farmhash::fingerprint64(bytes.as_ref()))
    }

    pub(crate) fn with(self, number: u64) -> Key {
        Key::of([self.0.to_le_bytes(), number.to_le_bytes()].as_flattened())
    }

    pub(crate) fn and(self, other: Key) -> Key {
        self.with(other.0)
    }

    pub(crate) fn with_bytes(self, bytes: impl AsRef<[u8]>) -> Key {
        self.and(Key::of(bytes))
    }

    pub(crate) fn with_sizes(self, sizes: &[usize]) -> Key {
        sizes.iter().fold(self.with(sizes.len() as u64), |key, &size| key.with(size as u64))
    }
}
