//! The versions of StableHLO.

use std::fmt;

/// A version of StableHLO, such as 1.13.1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version([u32; 3]);

impl Version {
    /// The first with portable artifacts.
    pub const OLDEST: Version = Version::new(0, 9);
    /// The newest that can be written: that of TensorFlow 2.21.
    pub const CURRENT: Version = Version([1, 13, 7]);

    pub(super) const fn new(major: u32, minor: u32) -> Version {
        Version([major, minor, 0])
    }

    /// Reads three numbers with dots between.
    pub fn parse(text: &str) -> Option<Version> {
        let numbers: Vec<u32> = text.split('.').map(|it| it.parse().ok()).collect::<Option<_>>()?;
        numbers.try_into().ok().map(Version)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}
