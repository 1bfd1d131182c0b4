//! Shrinks the signatures of branches whose results no longer hand on variables.

use super::functions::Functions;
use crate::prelude::*;
use crate::tf::callees;

/// Drops the unused results of an `If` or a `Case`, and then the arguments that no branch uses.
pub(super) fn prune(module: &mut Module, functions: &mut Functions, ir: &mut Body, op: Op) {
    let fits = |&func: &Func| {
        module[func].func_args().len() + 1 == ir.operands(op).len()
            && module[func].func_results().len() == ir.results(op).len()
    };
    let funcs = callees::branches(module, ir, op).filter(|funcs| funcs.iter().all(fits));
    let Some(mut funcs) = funcs else { return };
    functions.unshare(module, ir, op, &mut funcs);
    let is_used: Vec<bool> = ir.results(op).iter().map(|&result| ir.has_uses(result)).collect();
    ir.retain_results(op, |index| is_used[index]);
    for &func in &funcs {
        module[func].retain_func_results(|index| is_used[index]);
    }

    let uses = |func: Func, index: usize| module[func].has_uses(module[func].func_args()[index]);
    let args = 0..ir.operands(op).len() - 1;
    let is_used: Vec<bool> = args.map(|index| funcs.iter().any(|&f| uses(f, index))).collect();
    ir.retain_operands(op, |index, _| index == 0 || is_used[index - 1]);
    for &func in &funcs {
        module[func].retain_func_args(|index| is_used[index]);
    }
}
