//! Locations: where in the user's program an op came from.

use crate::collections::IndexSet;
use crate::{Attr, Bytes};
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

/// A place in a source file, a node's name, or a combination of such. Cheap to clone.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Loc {
    /// Nothing is known.
    #[default]
    Unknown,
    /// Anything else. See [`Loc::position`] and [`Loc::kind`].
    Known(KnownLoc),
}

/// The inside of a [`Loc`]. All the places in a file share its name, so they allocate nothing.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct KnownLoc {
    shared: Arc<Shared>,
    /// These two count from 1, and mean something only in a file.
    line: u32,
    column: u32,
}

#[derive(PartialEq, Eq)]
enum Shared {
    File { hash: u64, name: Box<str> },
    Rich(LocKind),
}

impl Hash for Shared {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Shared::File { hash, .. } => hash.hash(state),
            Shared::Rich(kind) => kind.hash(state),
        }
    }
}

/// The locations that are more than a place in a file.
#[derive(PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LocKind {
    /// A name, such as a graph node's, and where that was defined.
    Name(Bytes, Loc),
    /// A place in a callee, and the call through which it was reached.
    CallSite(Loc, Loc),
    /// Several places, with optional metadata.
    Fused(Box<[Loc]>, Option<Attr>),
    /// A file, then the line and column of the start and of the end.
    Range(FileName, [u32; 2], [u32; 2]),
}

/// The name of a file. Cheap to clone.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FileName(Arc<Shared>);

impl FileName {
    /// Copies `name`. To make many locations in one file, do that once.
    pub fn new(name: &str) -> FileName {
        let hash = foldhash::fast::FixedState::default().hash_one(name);
        FileName(Arc::new(Shared::File { hash, name: name.into() }))
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        if let Shared::File { name, .. } = &*self.0 { name } else { "" }
    }

    /// A place in the file. Lines and columns count from 1.
    #[inline]
    pub fn at(&self, line: u32, column: u32) -> Loc {
        Loc::Known(KnownLoc { shared: Arc::clone(&self.0), line, column })
    }
}

impl From<LocKind> for Loc {
    fn from(kind: LocKind) -> Loc {
        Loc::Known(KnownLoc { shared: Arc::new(Shared::Rich(kind)), line: 0, column: 0 })
    }
}

impl Loc {
    /// A place in a file.
    pub fn file(name: &str, line: u32, column: u32) -> Loc {
        FileName::new(name).at(line, column)
    }

    /// A name, defined at `child`.
    pub fn named(name: impl Into<Bytes>, child: Loc) -> Loc {
        LocKind::Name(name.into(), child).into()
    }

    /// `callee`, as reached from `caller`.
    pub fn call_site(callee: Loc, caller: Loc) -> Loc {
        LocKind::CallSite(callee, caller).into()
    }

    /// All of `locs`, flattened, without repeats or unknowns.
    pub fn fused(locs: impl IntoIterator<Item = Loc>) -> Loc {
        Loc::fused_with(locs, None)
    }

    /// [`Loc::fused`] with metadata.
    pub fn fused_with(locs: impl IntoIterator<Item = Loc>, metadata: Option<Attr>) -> Loc {
        let locs: Vec<Loc> = locs.into_iter().collect();
        // Every node of an imported graph has two different names.
        let is_name = |loc: &Loc| matches!(loc.kind(), Some(LocKind::Name(..)));
        if matches!(&locs[..], [a, b] if is_name(a) && is_name(b) && a != b) {
            return LocKind::Fused(locs.into(), metadata).into();
        }
        let mut parts = IndexSet::default();
        for loc in locs {
            match loc.kind() {
                Some(LocKind::Fused(inner, theirs)) if *theirs == metadata => {
                    parts.extend(inner.iter().cloned());
                }
                _ if loc == Loc::Unknown => {}
                _ => drop(parts.insert(loc)),
            }
        }
        if parts.len() <= 1 && metadata.is_none() {
            return parts.pop().unwrap_or_default();
        }
        if parts.is_empty() {
            parts.insert(Loc::Unknown);
        }
        LocKind::Fused(parts.into_iter().collect(), metadata).into()
    }

    /// The structure of a rich location.
    pub fn kind(&self) -> Option<&LocKind> {
        let Loc::Known(known) = self else { return None };
        if let Shared::Rich(kind) = &*known.shared { Some(kind) } else { None }
    }

    /// The file, the line and the column, if that is all there is to this location.
    #[inline]
    pub(crate) fn as_position(&self) -> Option<(&str, u32, u32)> {
        let Loc::Known(KnownLoc { shared, line, column }) = self else { return None };
        if let Shared::File { name, .. } = &**shared { Some((name, *line, *column)) } else { None }
    }

    /// A hash that keeps the lines of a file together.
    #[inline]
    pub(crate) fn nearby_hash(&self) -> u64 {
        let Loc::Known(KnownLoc { shared, line, column }) = self else { return 0 };
        // The column of an op depends a little on the length of its results' names.
        crate::nearby::hash((shared, column / 64), *line as usize)
    }

    /// This location and those inside it, outermost and leftmost first.
    pub fn parts(&self) -> impl Iterator<Item = &Loc> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let loc = pending.pop()?;
            match loc.kind() {
                Some(LocKind::Name(_, child)) => pending.push(child),
                Some(LocKind::CallSite(callee, caller)) => pending.extend([caller, callee]),
                Some(LocKind::Fused(parts, _)) => pending.extend(parts.iter().rev()),
                _ => {}
            }
            Some(loc)
        })
    }

    /// The first file, line and column that this location names.
    pub fn position(&self) -> Option<(&str, u32, u32)> {
        self.parts().find_map(|loc| match loc.kind() {
            Some(LocKind::Range(file, [line, column], _)) => Some((file.as_str(), *line, *column)),
            _ => loc.as_position(),
        })
    }

    /// The first name in this location that does not end in a colon, as labels of op types do.
    pub fn node_name(&self) -> Option<&Bytes> {
        self.parts().find_map(|loc| match loc.kind() {
            Some(LocKind::Name(name, _)) if !name.ends_with(b":") => Some(name),
            _ => None,
        })
    }
}

impl std::fmt::Debug for Loc {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Attr::Loc(self.clone()).fmt(f)
    }
}
