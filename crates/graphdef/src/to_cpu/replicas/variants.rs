//! Names the functions that run some replicas of another, and lists those that are yet to be made.

use super::needs::{Need, Needs};
use crate::graph::Node;
use crate::graph::program::{FunctionId, Program};
use crate::value;
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;
use std::rc::Rc;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    pub original: FunctionId,
    pub replicas: Rc<[usize]>,
    /// Whether it has one result for several replicas, as the condition of their loop does.
    pub is_condition: bool,
    pub pace: Pace,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Pace {
    /// With all their peers.
    InStep,
    /// Likewise, in a loop that ends when it does for one of them.
    UntilOneStops,
    /// Without those that only an exchange over all replicas ties them to.
    Apart,
}

#[derive(Default)]
pub(super) struct Variants {
    names: IndexMap<Variant, String>,
    taken: HashSet<String>,
    /// How many of `names` have been made.
    made: usize,
}

impl Variants {
    /// Makes `node` run functions for just these `replicas`.
    pub(super) fn retarget(
        &mut self,
        program: &Program,
        needs: &Needs,
        node: &mut Node,
        replicas: &Rc<[usize]>,
        pace: Pace,
    ) {
        let is_fused = replicas.len() > 1;
        let mut rename = |name: &str, is_condition: bool| {
            let original = program.find(name)?;
            if !is_fused && needs.of_function(original) == Need::Nothing {
                return None;
            }
            // Only a condition ends a loop.
            let pace =
                if pace == Pace::UntilOneStops && !is_condition { Pace::InStep } else { pace };
            let replicas = replicas.clone();
            Some(self.name(program, Variant { original, replicas, is_condition, pace }))
        };
        for key in Vec::from_iter(node.function_keys().into_iter().map(str::to_owned)) {
            let is_condition = is_fused && key == keys::COND;
            let renamed =
                value::rename_functions(&node.attr[&key], &mut |name| rename(name, is_condition));
            node.attr.extend(renamed.map(|value| (key, value)));
        }
        if let Some(name) = rename(&node.op, false) {
            node.op = name;
        }
        // XLA on a CPU ignores seeds, and has no infeed.
        node.attr.remove(keys::XLA_MUST_COMPILE);
    }

    /// One more of the functions that have been asked for, with its name.
    pub(super) fn next_to_make(&mut self) -> Option<(Variant, String)> {
        let (variant, name) = self.names.get_index(self.made)?;
        self.made += 1;
        Some((variant.clone(), name.clone()))
    }

    /// The functions that others have been made from.
    pub(super) fn originals(&self) -> HashSet<FunctionId> {
        self.names.keys().map(|variant| variant.original).collect()
    }

    fn name(&mut self, program: &Program, variant: Variant) -> String {
        if let Some(name) = self.names.get(&variant) {
            return name.clone();
        }
        let original = program[variant.original].def.name();
        let mut name = match variant.replicas[..] {
            [first, .., last] => format!("{original}_replicas_{first}_to_{last}"),
            _ => format!("{original}_replica_{}", variant.replicas[0]),
        };
        while program.find(&name).is_some() || !self.taken.insert(name.clone()) {
            name.push('_');
        }
        self.names.insert(variant, name.clone());
        name
    }
}
