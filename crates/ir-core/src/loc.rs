//! Locations: where in the user's program an op came from.

use crate::collections::{HashMap, IndexSet};
use crate::intern::{intern, lock};
use crate::{Attr, Bytes};
use std::sync::{Arc, LazyLock, Mutex};

/// A place in a source file, a node's name, or a combination of such.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Loc {
    /// Nothing is known.
    #[default]
    Unknown,
    /// A file, a line and a column, both counted from 1.
    File(FileName, u32, u32),
    /// Anything that needs more room.
    Rich(Arc<LocKind>),
}

/// The locations that do not fit a [`Loc`] inline.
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

/// An interned file name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileName(u32);

#[derive(Default)]
struct FileNames {
    names: Vec<&'static str>,
    ids: HashMap<&'static str, u32>,
}

static FILE_NAMES: LazyLock<Mutex<FileNames>> = LazyLock::new(Mutex::default);

impl FileName {
    /// Interns `name`.
    pub fn new(name: &str) -> FileName {
        let FileNames { names, ids } = &mut *lock(&FILE_NAMES);
        FileName(ids.get(name).copied().unwrap_or_else(|| {
            let (name, id) = (intern(name), names.len() as u32);
            names.push(name);
            ids.insert(name, id);
            id
        }))
    }

    /// The name.
    pub fn as_str(self) -> &'static str {
        lock(&FILE_NAMES).names[self.0 as usize]
    }
}

impl Loc {
    /// A place in a file.
    pub fn file(name: &str, line: u32, column: u32) -> Loc {
        Loc::File(FileName::new(name), line, column)
    }

    /// A name, defined at `child`.
    pub fn named(name: impl Into<Bytes>, child: Loc) -> Loc {
        Loc::Rich(Arc::new(LocKind::Name(name.into(), child)))
    }

    /// `callee`, as reached from `caller`.
    pub fn call_site(callee: Loc, caller: Loc) -> Loc {
        Loc::Rich(Arc::new(LocKind::CallSite(callee, caller)))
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
            return Loc::Rich(Arc::new(LocKind::Fused(locs.into(), metadata)));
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
        Loc::Rich(Arc::new(LocKind::Fused(parts.into_iter().collect(), metadata)))
    }

    /// The structure of a rich location.
    pub fn kind(&self) -> Option<&LocKind> {
        if let Loc::Rich(kind) = self { Some(kind) } else { None }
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
    pub fn position(&self) -> Option<(&'static str, u32, u32)> {
        self.parts().find_map(|loc| match (loc, loc.kind()) {
            (&Loc::File(file, line, column), _)
            | (_, Some(&LocKind::Range(file, [line, column], _))) => {
                Some((file.as_str(), line, column))
            }
            _ => None,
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
