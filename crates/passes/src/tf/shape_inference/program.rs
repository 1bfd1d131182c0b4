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
    /// Whether the module in a `tf.XlaCallModule` gets the shapes that are found in it.
    pub rewrites_stablehlo: bool,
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
            rewrites_stablehlo: false,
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

    /// Whether all the ops that name `func` have operands of these types. As in TensorFlow, a function
    /// that several branches or loops share keeps its types whatever they are given.
    pub(super) fn callers_agree(&mut self, func: Func, types: &[Type]) -> bool {
        let (callers, start) = (self.graph.callers(func), self.dissenters.entry(func).or_default());
        let differs = |&index: &usize| {
            let (caller, op) = callers[index];
            let ir = &self.module[caller];
            let is_plain = || ir.call_site(op).is_some_and(|site| site.callee().is_some());
            *ir.operand_types(op) != *types || (caller, op) != callers[0] && !is_plain()
        };
        let found = (*start..callers.len()).chain(0..*start).find(differs);
        *start = found.unwrap_or(0);
        found.is_none()
    }
}
