//! Moves scattered ops of one block into a new launch or cluster.

use crate::analysis::FunctionEffects;
use crate::followers;
use crate::prelude::*;

/// Moves `members`, in the order given, into the op that `build` makes in place of the last in the
/// block. That op has an empty body, and comes to return the values that other ops use.
pub(crate) fn gather<T: View>(
    ir: &mut Body,
    members: &[Op],
    effects: &FunctionEffects,
    build: impl FnOnce(&mut Builder<'_>) -> T,
) -> Result<T> {
    let last = *members.iter().max_by_key(|&&op| ir.order_key(op)).expect("there are members");
    let followers = followers::find(ir, members, last, effects)?;
    let wrapper = build(&mut ir.before(last));
    let end = ir.terminator(wrapper);
    for &op in members {
        ir.move_before(op, end);
    }
    for &op in followers.iter().rev() {
        ir.move_after(op, wrapper);
    }

    let is_outside = |ir: &Body, op: Op| !ir.is_inside(op, wrapper);
    let results = members.iter().flat_map(|&op| ir.results(op)).copied();
    let outputs: Vec<Value> =
        results.filter(|&value| ir.users(value).any(|user| is_outside(ir, user))).collect();
    for &value in &outputs {
        let result = ir.push_result(wrapper, ir.ty(value));
        ir.replace_uses_if(value, result, |ir, it| is_outside(ir, it.op));
    }
    ir.set_operands(end, &outputs);
    Ok(wrapper)
}
