//! The state of inference across the functions of a module.

use super::scope::{Scope, State};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Caster, Registry};
use std::collections::VecDeque;

pub(super) struct Inference<'m> {
    pub module: &'m mut Module,
    pub registry: Registry,
    /// The cast between ops whose dialects have none.
    pub caster: Caster,
    pub max_rounds: i64,
    pub states: HashMap<Func, State>,
    /// Any op that names a function may depend on its type.
    pub graph: CallGraph,
    /// For each function, the caller that last disagreed. Searching on from there keeps many
    /// searches linear.
    dissenters: HashMap<Func, usize>,
    /// The functions that may have ops to visit.
    pub queue: VecDeque<Func>,
}

/// The types that an op gives to the arguments of a function.
pub(super) struct Binding {
    pub callee: Func,
    pub inputs: Vec<Type>,
}

impl<'m> Inference<'m> {
    pub(super) fn new(module: &'m mut Module, caster: Caster, max_rounds: i64) -> Self {
        let mut queue = module.funcs();
        queue.retain(|&func| !module[func].is_declaration());
        queue.sort_by_key(|&func| module[func].func_name() != "main");
        Inference {
            registry: module.registry().clone(),
            caster,
            max_rounds,
            states: queue.iter().map(|&func| (func, State::new(&module[func]))).collect(),
            graph: CallGraph::of_references(module),
            dissenters: HashMap::new(),
            queue: queue.into(),
            module,
        }
    }

    pub(super) fn scope(&mut self, func: Func) -> Scope<'_> {
        let state = self.states.get_mut(&func).expect("only functions with bodies are entered");
        Scope { ir: &mut self.module[func], state, registry: &self.registry, caster: self.caster }
    }

    /// Whether all the ops that name `func` have operands of these types.
    pub(super) fn callers_agree(&mut self, func: Func, types: &[Type]) -> bool {
        let (callers, start) = (self.graph.callers(func), self.dissenters.entry(func).or_default());
        let differs = |&index: &usize| {
            let (caller, op) = callers[index];
            *self.module[caller].operand_types(op) != *types
        };
        let found = (*start..callers.len()).chain(0..*start).find(differs);
        *start = found.unwrap_or(0);
        found.is_none()
    }
}
