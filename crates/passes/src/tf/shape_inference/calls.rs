//! Call sites: their operands refine the arguments of functions, and the functions their results.

use super::program::{Binding, Inference};
use super::regions::entry_types;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{CallSite, OperandTypes, Types};

impl Inference<'_> {
    /// The functions that the call site `op` refines, in order.
    pub(super) fn call_bindings(&self, func: Func, op: Op) -> Vec<Binding> {
        let ir = &self.module[func];
        let Some(site) = self.refining_site(ir, op) else { return Vec::new() };
        let callees = self.callees(&site);
        let declared = callees.last().map_or(&[][..], |&last| self.module[last].func_inputs());
        let inputs = entry_types(ir, op, site.flow, &ir.types(site.args), declared);
        callees.into_iter().map(|callee| Binding { callee, inputs: inputs.clone() }).collect()
    }

    /// `op` as a call site, if it passes the types of its operands on.
    fn refining_site<'a>(&self, ir: &'a Body, op: Op) -> Option<CallSite<'a>> {
        let is_refinable = self.registry.operand_types(ir, op) == OperandTypes::Refinable;
        if is_refinable { ir.call_site(op) } else { None }
    }

    /// The functions of `site`, or none if any is in another module.
    fn callees(&self, site: &CallSite<'_>) -> Vec<Func> {
        let funcs = site.callees.iter().map(|symbol| self.module.lookup(symbol.root()));
        funcs.collect::<Option<_>>().unwrap_or_default()
    }

    /// Fits a function to the op that runs it, unless other ops need it as it is. Says whether
    /// there is then anything to visit in it.
    pub(super) fn bind(&mut self, caller: Func, op: Op, binding: &Binding) -> bool {
        let &Binding { callee, ref inputs } = binding;
        let declared = self.module[callee].func_type();
        if self.states.get(&callee).is_none_or(|state| state.is_active)
            || declared.inputs().len() != inputs.len()
        {
            return false;
        }
        if let Some(args) = self.only_call(caller, op, callee).map(|site| site.args.to_vec()) {
            for (index, operand) in args.into_iter().enumerate() {
                let arg = self.module[callee].func_args()[index];
                self.share_constant((caller, operand), (callee, arg));
            }
        }
        let differs = declared.inputs() != inputs;
        let has_work = differs || self.states[&callee].work.has_marks();
        if !has_work || !self.callers_agree(callee, &self.module[caller].operand_types(op)) {
            return false;
        }
        if differs {
            self.scope(callee).set_inputs(inputs);
        }
        true
    }

    /// `op` as a plain call, if nothing else names `callee`. Constants then pass both ways.
    fn only_call(&self, caller: Func, op: Op, callee: Func) -> Option<CallSite<'_>> {
        if self.graph.callers(callee).len() != 1 {
            return None;
        }
        self.refining_site(&self.module[caller], op).filter(|site| site.callee().is_some())
    }

    fn share_constant(&mut self, from: (Func, Value), to: (Func, Value)) {
        let constant = self.scope(from.0).constant(from.1);
        self.scope(to.0).record(to.1, constant);
    }

    /// Refines the results of the call site `op`, now that its functions have settled.
    pub(super) fn take_call_results(&mut self, func: Func, op: Op) {
        let ir = &self.module[func];
        let Some(site) = ir.call_site(op) else { return };
        let (flow, args, callees) = (site.flow, ir.types(site.args), self.callees(&site));
        drop(site);
        let returned: Vec<Types> =
            callees.iter().map(|&callee| self.module[callee].func_results().into()).collect();
        self.scope(func).take_returned(op, flow, &args, &returned);
        if let &[callee] = &*callees
            && self.only_call(func, op, callee).is_some()
            && let Some(exit) = self.states.get(&callee).and_then(|state| state.exit)
        {
            let count = self.module[callee].operands(exit).len();
            for index in 0..count.min(self.module[func].results(op).len()) {
                let returned = self.module[callee].operand(exit, index);
                let result = self.module[func].result(op, index);
                self.share_constant((callee, returned), (func, result));
            }
        }
    }
}
