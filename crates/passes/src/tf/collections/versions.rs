//! The functions that collections are passed to, and their versions for each set of collections.

use super::collection::Mode;
use crate::prelude::*;
use atoll_dialect_tf::ops::branch_names;

/// The functions that an op runs.
pub(super) struct Callees {
    pub funcs: Vec<Func>,
    /// The operand that is their first argument.
    pub first_arg: usize,
    pub kind: Tf,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Called,
    Branch,
    LoopBody,
}

/// What a function must know about a collection that it is given.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Passed {
    pub arg: usize,
    pub ty: Type,
    pub mode: Mode,
    pub companions: Vec<(Bytes, Type)>,
}

/// A function, rewritten for the collections that it is given.
#[derive(Clone)]
pub(super) struct Version {
    pub func: Func,
    /// For each result, its mode if it is a list.
    pub lists: Vec<Option<Mode>>,
}

/// The functions met so far. One that is given different collections is copied for each.
#[derive(Default)]
pub(super) struct Versions {
    pub done: HashMap<(Func, Role, Vec<Passed>), Version>,
    /// The functions that were changed in place, as they were.
    pub originals: HashMap<Func, Body>,
    pub active: HashSet<Func>,
    /// Those that neither take nor give a collection, so that their turn can wait.
    pub deferred: IndexSet<Func>,
    next: usize,
}

impl Callees {
    pub(super) fn of(module: &Module, ir: &Body, op: Op) -> Option<Callees> {
        let kind = Tf::of(ir, op)?;
        let funcs = match kind {
            Tf::If | Tf::Case | Tf::While => branch_names(ir, op)
                .into_iter()
                .map(|name| module.lookup(name))
                .collect::<Option<_>>()?,
            Tf::PartitionedCall | Tf::StatefulPartitionedCall => {
                vec![module.callee(ir, op, keys::F)?]
            }
            _ => return None,
        };
        Some(Callees { funcs, first_arg: usize::from(matches!(kind, Tf::If | Tf::Case)), kind })
    }

    pub(super) fn role(&self, index: usize) -> Role {
        match self.kind {
            Tf::While if index == 1 => Role::LoopBody,
            Tf::If | Tf::Case | Tf::While => Role::Branch,
            _ => Role::Called,
        }
    }
}

impl Versions {
    /// `func` as it was before any collection was passed to it.
    pub(super) fn original<'a>(&'a self, module: &'a Module, func: Func) -> &'a Body {
        self.originals.get(&func).unwrap_or(&module[func])
    }

    pub(super) fn defer(&mut self, func: Func) {
        self.deferred.insert(func);
    }

    pub(super) fn next_deferred(&mut self) -> Option<Func> {
        self.next += 1;
        self.deferred.get_index(self.next - 1).copied()
    }
}
