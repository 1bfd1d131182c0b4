//! Removes the arguments that a private function ignores, and the results that only hand one back.
//!
//! ```text
//! func private @f(%a, %b, %c) { return %a, neg(%c) }        func private @f(%c) { return neg(%c) }
//! %0, %1 = call @f(%x, %y, %z)                        =>    %1 = call @f(%z)    // %0 is %x
//! ```
//!
//! A function keeps its signature if anything but a call names it.

use crate::prelude::*;
use crate::rewrite::replace_refined;
use atoll_dialect_device::ClusterFunc;
use atoll_dialect_tf::ops;
use atoll_ir_core::ops::func::{ARG_ATTRS, RES_ATTRS};

/// `--tf-remove-unused-arguments`.
pub static REMOVE_UNUSED_ARGUMENTS: Pass = Pass::per_module(
    "tf-remove-unused-arguments",
    "Removes unused arguments of private functions, and results that are just arguments.",
    run,
);

/// How the signature of one function shrinks.
struct Plan {
    keeps_arg: Vec<bool>,
    /// For each result, the argument that it always is.
    forwarded: Vec<Option<usize>>,
}

struct Call {
    op: Op,
    callee: Func,
    /// The operand that is the callee's first argument.
    first_arg: usize,
}

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let mut plans: IndexMap<Func, Plan> =
        module.bodies().filter_map(|(func, ir)| Some((func, Plan::of(ir)?))).collect();
    if plans.is_empty() {
        return Ok(());
    }
    let mut pinned = HashSet::new();
    let calls: Vec<_> =
        module.bodies().map(|(func, ir)| (func, calls(module, ir, &mut pinned))).collect();
    pinned.extend(module.referenced_funcs(module.top()));
    plans.retain(|func, _| !pinned.contains(func));

    for (caller, calls) in calls {
        for call in calls {
            if let Some(plan) = plans.get(&call.callee) {
                plan.shrink_call(&mut module[caller], &call);
            }
        }
    }
    for (func, plan) in plans {
        module[func].retain_func_results(|index| plan.forwarded[index].is_none());
        module[func].retain_func_args(|index| plan.keeps_arg[index]);
    }
    Ok(())
}

/// The calls in `ir`. The functions that it names in any other way go into `pinned`.
fn calls(module: &Module, ir: &Body, pinned: &mut HashSet<Func>) -> Vec<Call> {
    let mut calls = Vec::new();
    for op in ir.walk(ir.root()) {
        let mut call = as_call(module, ir, op);
        ir.attrs(op).for_each_symbol(&mut |symbol| {
            let func = module.lookup(symbol.root());
            match call.take_if(|call| Some(call.callee) == func) {
                Some(call) => calls.push(call),
                None => pinned.extend(func),
            }
        });
    }
    calls
}

/// `op` as a call, if it is one that fits its callee.
fn as_call(module: &Module, ir: &Body, op: Op) -> Option<Call> {
    let (name, args) = match ir.cast::<ClusterFunc>(op) {
        Some(call) => (call.callee(ir), ir.operands(op)),
        None => (ops::callee(ir, op)?.root(), ops::call_args(ir, op)),
    };
    let callee = module.lookup(name)?;
    let fits = module[callee].func_inputs().len() == args.len()
        && module[callee].func_results().len() == ir.results(op).len()
        && ir.enclosing::<atoll_ir_core::ops::func::Function>(op).map(Op::from) == Some(ir.root());
    fits.then_some(Call { op, callee, first_arg: usize::from(ir.is(op, Tf::RemoteCall)) })
}

impl Plan {
    fn of(ir: &Body) -> Option<Plan> {
        if ir.visibility() == Visibility::Public || ir.is_declaration() {
            return None;
        }
        let returns: Vec<Op> = ir.func_returns().collect();
        let forwarded_arg = |index| {
            let value = ir.operand(*returns.first()?, index);
            let is_always = returns.iter().all(|&end| ir.operand(end, index) == value);
            if is_always { ir.func_arg_index(value) } else { None }
        };
        let forwarded: Vec<_> = (0..ir.func_results().len()).map(forwarded_arg).collect();
        let mut lost_uses = vec![0; ir.func_args().len()];
        for &arg in forwarded.iter().flatten() {
            lost_uses[arg] += 1;
        }
        let args = ir.func_args().iter().zip(lost_uses);
        let keeps_arg: Vec<_> = args.map(|(&arg, lost)| ir.uses(arg).nth(lost).is_some()).collect();
        let shrinks = keeps_arg.contains(&false) || forwarded.iter().any(Option::is_some);
        shrinks.then_some(Plan { keeps_arg, forwarded })
    }

    fn shrink_call(&self, ir: &mut Body, &Call { op, first_arg, .. }: &Call) {
        for (index, arg) in self.forwarded.iter().enumerate() {
            if let Some(arg) = arg {
                replace_refined(ir, ir.result(op, index), ir.operand(op, first_arg + arg));
            }
        }
        let keeps_arg = |index: usize| self.keeps_arg.get(index) != Some(&false);
        let keeps_result = |index: usize| !matches!(self.forwarded.get(index), Some(Some(_)));
        ir.retain_results(op, keeps_result);
        ir.retain_operands(op, |index, _| index < first_arg || keeps_arg(index - first_arg));
        retain_items(ir, op, ARG_ATTRS, keeps_arg);
        retain_items(ir, op, RES_ATTRS, keeps_result);
    }
}

fn retain_items(ir: &mut Body, op: Op, key: atoll_ir_core::Key, keep: impl Fn(usize) -> bool) {
    if let Some(items) = ir.array_attr(op, key) {
        let kept = items.iter().enumerate().filter(|(index, _)| keep(*index));
        ir.set_attr(op, key, Attr::array(kept.map(|(_, item)| item.clone())));
    }
}
