//! Names the copies that replicas get of a function, and lists those that are yet to be made.

use super::needs::Needs;
use crate::graph::Node;
use crate::graph::program::{FunctionId, Program};
use crate::value;
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;

#[derive(Default)]
pub(super) struct Variants {
    /// By the original and the replica.
    names: IndexMap<(FunctionId, usize), String>,
    taken: HashSet<String>,
    /// How many of `names` have been made.
    made: usize,
}

impl Variants {
    /// Makes `node` run the functions of `replica`.
    pub(super) fn retarget(
        &mut self,
        program: &Program,
        needs: &Needs,
        node: &mut Node,
        replica: usize,
    ) {
        if !program.callees(node).into_iter().any(|callee| needs.is_per_replica(callee)) {
            return;
        }
        let mut rename = |name: &str| {
            let original = program.find(name).filter(|&it| needs.is_per_replica(it))?;
            Some(self.name(program, original, replica))
        };
        for key in Vec::from_iter(node.function_keys().into_iter().map(str::to_owned)) {
            let renamed = value::rename_functions(&node.attr[&key], &mut rename);
            node.attr.extend(renamed.map(|value| (key, value)));
        }
        if let Some(name) = rename(&node.op) {
            node.op = name;
        }
        // XLA on a CPU ignores seeds, and has no infeed.
        node.attr.remove(keys::XLA_MUST_COMPILE);
    }

    /// One more of the copies that have been asked for: its original, its replica and its name.
    pub(super) fn next_to_make(&mut self) -> Option<(FunctionId, usize, String)> {
        let (&(original, replica), name) = self.names.get_index(self.made)?;
        self.made += 1;
        Some((original, replica, name.clone()))
    }

    /// The functions that others have been made from.
    pub(super) fn originals(&self) -> HashSet<FunctionId> {
        self.names.keys().map(|&(original, _)| original).collect()
    }

    fn name(&mut self, program: &Program, original: FunctionId, replica: usize) -> String {
        let new = || {
            let mut name = format!("{}_replica_{replica}", program[original].def.name());
            while program.find(&name).is_some() || !self.taken.insert(name.clone()) {
                name.push('_');
            }
            name
        };
        self.names.entry((original, replica)).or_insert_with(new).clone()
    }
}
