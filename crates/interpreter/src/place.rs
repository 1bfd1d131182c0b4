//! Where an op is in the source, and where it runs.

use crate::key::Key;
use atoll_dialect_device::DeviceName;
use atoll_ir_core::{Body, Bytes, Diagnostic, Loc, LocKind, Op};
use std::fmt;

/// One core of one task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Tpu {
    pub(crate) task: u32,
    pub(crate) ordinal: u32,
}

impl Tpu {
    pub(crate) fn of(name: DeviceName<'_>) -> Option<Tpu> {
        if name.kind != Some("TPU") {
            return None;
        }
        Some(Tpu { task: name.task.unwrap_or(0), ordinal: name.index? })
    }
}

impl fmt::Display for Tpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/task:{}/device:TPU:{}", self.task, self.ordinal)
    }
}

/// The TPU of one logical core of one replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Placement {
    /// How many replicas and cores the cluster has. That is all that a compiled one is known by.
    pub(crate) counts: [u32; 2],
    pub(crate) replica: u32,
    pub(crate) core: u32,
    pub(crate) tpu: Tpu,
}

impl Placement {
    pub(crate) fn new(counts: [usize; 2], replica: usize, core: usize, tpu: Tpu) -> Placement {
        let counts = counts.map(|count| count as u32);
        Placement { counts, replica: replica as u32, core: core as u32, tpu }
    }
}

/// Who runs an op.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    /// The replica that it works for, be it on a TPU or on a host.
    pub(crate) replica: Option<u32>,
    /// How many replicas its cluster has, or 0 outside any.
    pub(crate) replicas: u32,
    pub(crate) task: u32,
    pub(crate) tpu: Option<Tpu>,
    /// For an op that is yet to be compiled for several replicas, which run of which cluster it is in.
    pub(crate) cluster: Option<Key>,
}

/// An op, as a report names it.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) name: &'static str,
    pub(crate) loc: Loc,
    pub(crate) replica: Option<u32>,
}

impl Site {
    pub(crate) fn of(ir: &Body, op: Op, place: Place) -> Site {
        Site { name: ir.name(op), loc: ir.loc(op).clone(), replica: place.replica }
    }

    /// An error here. `text` goes on from the op's name.
    pub(crate) fn error(&self, text: impl fmt::Display) -> Diagnostic {
        Diagnostic::error(self.loc.clone(), format!("{self} {text}"))
    }

    /// What the op is known by in every form of its program, if it has a name or a position.
    pub(crate) fn identity(&self) -> Option<Key> {
        let source = match (self.loc.node_name(), self.loc.position()) {
            (Some(name), _) => Key::of(name),
            (None, Some((file, line, column))) => {
                Key::of(file).with(line.into()).with(column.into())
            }
            (None, None) => return None,
        };
        Some(source.with(self.replica.unwrap_or(0).into()))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name)?;
        if let Some(node) = self.loc.node_name() {
            write!(f, " (node `{}`)", node.to_str_lossy().escape_debug())?;
        }
        match self.replica {
            Some(replica) => write!(f, " in replica {replica}"),
            None => Ok(()),
        }
    }
}

/// The name that a node has in its graph. It follows those of the nodes that it was made from.
pub(crate) fn own_name(loc: &Loc) -> Option<&Bytes> {
    let names = loc.parts().filter_map(|part| match part.kind() {
        Some(LocKind::Name(name, _)) if !name.ends_with(b":") => Some(name),
        _ => None,
    });
    names.last()
}
