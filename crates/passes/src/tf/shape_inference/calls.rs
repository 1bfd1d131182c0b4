//! Ops that run functions: their operands refine the arguments, and the functions their results.

use super::{Inference, datasets, loops};
use crate::prelude::*;
use atoll_dialect_device::FUNC;
use atoll_dialect_tf::{TfTraits, ops};

/// The types that an op gives to the arguments of a function.
pub(super) struct Binding {
    pub callee: Func,
    pub inputs: Vec<Type>,
}

/// Whether ops of this kind share types with other functions.
pub(super) fn runs_functions(kind: Tf) -> bool {
    kind.traits().contains(TfTraits::CALL)
        || !scalar_functions(kind).is_empty()
        || matches!(kind, Tf::If | Tf::Case | Tf::While)
        || matches!(kind, Tf::MapDataset | Tf::TakeWhileDataset | Tf::ReduceDataset)
        || matches!(kind, Tf::XlaHostCompute | Tf::_XlaHostComputeMlir)
}

/// The attributes that name the functions which an XLA operation applies to single elements.
fn scalar_functions(kind: Tf) -> &'static [&'static str] {
    match kind {
        Tf::XlaReduceWindow => &["computation"],
        Tf::XlaSelectAndScatter => &["select", "scatter"],
        Tf::XlaVariadicReduceV2 => &["reducer"],
        Tf::XlaVariadicSort => &["comparator"],
        _ => &[],
    }
}

impl Inference<'_> {
    /// The functions that `op` enters, in order.
    pub fn bindings(&mut self, func: Func, op: Op) -> Vec<Binding> {
        let (module, ir) = (&*self.module, &self.module[func]);
        let Some(kind) = Tf::of(ir, op) else { return Vec::new() };
        let bind = |callee: Func, inputs: &[Type]| Binding { callee, inputs: inputs.to_vec() };
        let bind_all = |callees: &[Func], inputs: &[Type]| {
            callees.iter().map(|&callee| bind(callee, inputs)).collect()
        };
        let callees = self.callees(func, op);
        match kind {
            Tf::If | Tf::Case => bind_all(&callees, &ir.operand_types(op)[1..]),
            Tf::While => {
                let declared = callees.last().map_or(&[][..], |&body| module[body].func_inputs());
                bind_all(&callees, &loops::carried_types(ir, op, declared))
            }
            Tf::MapDataset | Tf::TakeWhileDataset | Tf::ReduceDataset => {
                datasets::binding(module, ir, op).into_iter().collect()
            }
            Tf::XlaHostCompute => self.bind_host_graph(func, op).into_iter().collect(),
            _ if kind.traits().contains(TfTraits::CALL) => {
                bind_all(&callees, &ir.types(ops::call_args(ir, op)))
            }
            _ => {
                let scalar = |&ty: &Type| if ty.is_tensor() { ty.with_shape(&[]) } else { ty };
                let inputs = |func: Func| module[func].func_inputs().iter().map(scalar).collect();
                let funcs =
                    scalar_functions(kind).iter().filter_map(|key| module.callee(ir, op, key));
                funcs.map(|callee| Binding { callee, inputs: inputs(callee) }).collect()
            }
        }
    }

    /// The branches of an op, or the one function that it calls.
    fn callees(&self, func: Func, op: Op) -> Vec<Func> {
        let ir = &self.module[func];
        let mut names = ops::branch_names(ir, op);
        names.extend(
            ops::callee(ir, op).filter(|name| name.nested().is_empty()).map(|name| name.root()),
        );
        names.extend(ir.symbol_attr(op, FUNC));
        let funcs = names.into_iter().map(|name| self.module.lookup(name));
        funcs.collect::<Option<_>>().unwrap_or_default()
    }

    /// Fits a function to the op that runs it, unless other ops need it as it is. Says whether
    /// there is then anything to visit in it.
    pub fn bind(&mut self, caller: Func, op: Op, binding: &Binding) -> bool {
        let Binding { callee, inputs } = binding;
        let declared = self.module[*callee].func_inputs();
        if self.states.get(callee).is_none_or(|state| state.is_active)
            || declared.len() != inputs.len()
        {
            return false;
        }
        if self.is_only_call(caller, op, *callee) {
            for index in 0..inputs.len() {
                let operand = ops::call_args(&self.module[caller], op)[index];
                let arg = self.module[*callee].func_args()[index];
                self.share_constant((caller, operand), (*callee, arg));
            }
        }
        if declared != inputs {
            if !self.callers.agree(self.module, *callee, &self.module[caller].operand_types(op)) {
                return false;
            }
            self.scope(*callee).set_inputs(inputs);
            return true;
        }
        self.states[callee].work.has_marks()
            && self.callers.agree(self.module, *callee, &self.module[caller].operand_types(op))
    }

    fn is_only_call(&self, caller: Func, op: Op, callee: Func) -> bool {
        let kind = Tf::of(&self.module[caller], op);
        kind.is_some_and(|kind| kind.traits().contains(TfTraits::CALL))
            && self.callers.list(callee).len() == 1
    }

    fn share_constant(&mut self, from: (Func, Value), to: (Func, Value)) {
        let constant = self.states[&from.0].constants.get(&self.module[from.0], from.1).cloned();
        if constant.is_some() {
            self.scope(to.0).record(to.1, constant);
        }
    }

    /// Refines the results of `op`, now that its functions have settled.
    pub fn take_results(&mut self, func: Func, op: Op) {
        let callees = self.callees(func, op);
        let results: Vec<_> = callees.iter().map(|&f| self.module[f].func_results()).collect();
        match Tf::of(&self.module[func], op) {
            Some(Tf::While) => {
                self.scope(func).refine_loop_results(op, results.last().unwrap_or(&&[][..]));
            }
            Some(Tf::XlaHostCompute) => self.take_host_graph_results(func, op),
            Some(Tf::_XlaHostComputeMlir) => self.take_host_module_results(func, op),
            Some(kind) if !scalar_functions(kind).is_empty() => {
                self.scope(func).apply_shape_function(op);
            }
            _ => self.scope(func).refine_where_agreed(op, &results),
        }
        if let &[callee] = &*callees
            && self.is_only_call(func, op, callee)
            && let Some(exit) = self.states.get(&callee).and_then(|state| state.exit)
        {
            let count = self.module[callee].operands(exit).len();
            for index in 0..count.min(self.module[func].results(op).len()) {
                let returned = self.module[callee].operand(exit, index);
                self.share_constant(
                    (callee, returned),
                    (func, self.module[func].result(op, index)),
                );
            }
        }
    }
}
