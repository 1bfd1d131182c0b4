//! Which functions an op runs, and an order of functions that puts callees first.

use crate::prelude::*;
use atoll_dialect_device::ClusterFunc;
use atoll_dialect_tf::ops;
use smallvec::SmallVec;

/// The name of the function that `op` runs once, if it is a call.
pub(super) fn callee_name(ir: &Body, op: Op) -> Option<&Bytes> {
    match ir.cast::<ClusterFunc>(op) {
        Some(call) => Some(call.callee(ir)),
        None => ops::callee(ir, op).map(|symbol| symbol.root()),
    }
}

/// The names of the functions that a call, an `If`, a `Case` or a `While` runs.
pub(crate) fn callee_names(ir: &Body, op: Op) -> SmallVec<[&Bytes; 2]> {
    match callee_name(ir, op) {
        Some(name) => std::iter::once(name).collect(),
        None => ops::branch_names(ir, op).into_iter().collect(),
    }
}

/// Every function with those that it runs, each after its callees unless they call it back.
pub(super) fn callees_first(module: &Module) -> Vec<(Func, Vec<Func>)> {
    let visit = |func: Func| {
        let ir = &module[func];
        let names = ir.symbol_users().into_iter().flat_map(|op| callee_names(ir, op));
        (func, names.filter_map(|name| module.lookup(name)).collect::<Vec<_>>(), 0)
    };
    let (mut order, mut seen, mut stack) = (Vec::new(), HashSet::new(), Vec::new());
    for func in module.funcs() {
        if seen.insert(func) {
            stack.push(visit(func));
        }
        while let Some((func, callees, next)) = stack.pop() {
            let Some(&callee) = callees.get(next) else {
                order.push((func, callees));
                continue;
            };
            stack.push((func, callees, next + 1));
            if seen.insert(callee) {
                stack.push(visit(callee));
            }
        }
    }
    order
}
