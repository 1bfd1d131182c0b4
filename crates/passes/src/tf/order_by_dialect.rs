//! Brings the ops of each dialect together, as far as their operands and their effects allow.
//!
//! ```text
//! %a = tf.Abs(%x)              %a = tf.Abs(%x)
//! %b = stablehlo.abs %x   =>   %c = tf.Neg(%a)
//! %c = tf.Neg(%a)              %b = stablehlo.abs %x
//! ```

use crate::analysis::{FunctionEffects, SideEffects};
use crate::prelude::*;
use atoll_ir_core::Key;
use std::collections::BTreeSet;

/// `--tf-order-by-dialect`.
pub static ORDER_BY_DIALECT: Pass = Pass::per_module(
    "tf-order-by-dialect",
    "Reorders each block so that it changes dialect seldom.",
    run,
);

/// On a function, that only data orders its ops.
const IGNORE_EFFECTS: Key = "ignore_side_effects_for_testing";

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let effects = SideEffects::of(module, cx);
    for func in module.funcs() {
        let ir = &mut module[func];
        let regions = ir.walk(ir.root()).flat_map(|op| ir.regions(op));
        let blocks = Vec::from_iter(regions.flat_map(|&region| ir.blocks(region)).copied());
        for block in blocks {
            let effects = (!ir.has_attr(ir.root(), IGNORE_EFFECTS)).then(|| &effects[func]);
            reorder(ir, block, effects);
        }
    }
    Ok(())
}

/// A list scheduler. It takes the earliest op that is ready, if it can one of the last op's dialect.
fn reorder(ir: &mut Body, block: Block, effects: Option<&FunctionEffects>) {
    let mut ops: IndexSet<Op> = ir.ops(block).collect();
    // An op that no dialect defines may be a terminator too, so the last one stays last.
    let Some(end) = ops.pop() else { return };
    let (mut waits, mut followers) = (vec![0_usize; ops.len()], vec![Vec::new(); ops.len()]);
    for (index, &op) in ops.iter().enumerate() {
        let operands = ir.walk(op).flat_map(|part| ir.operands(part));
        let sources = operands.filter_map(|&value| ir.defining_op(value));
        let ordered = effects.into_iter().flat_map(|effects| effects.predecessors(op)).copied();
        for earlier in sources.chain(ordered).filter_map(|op| ops.get_index_of(&op)) {
            if earlier < index {
                waits[index] += 1;
                followers[earlier].push(index);
            }
        }
    }

    let dialects = Vec::from_iter(ops.iter().map(|&op| ir.def(op).dialect()));
    let mut ready: BTreeSet<usize> = (0..ops.len()).filter(|&index| waits[index] == 0).collect();
    let mut by_dialect: BTreeSet<(&str, usize)> =
        ready.iter().map(|&index| (dialects[index], index)).collect();
    let mut current = "";
    while let Some(&earliest) = ready.first() {
        let same = by_dialect.range((current, 0)..=(current, usize::MAX)).next();
        let next = same.map_or(earliest, |&(_, index)| index);
        current = dialects[next];
        ready.remove(&next);
        by_dialect.remove(&(current, next));
        ir.move_before(ops[next], end);
        for &follower in &followers[next] {
            waits[follower] -= 1;
            if waits[follower] == 0 {
                ready.insert(follower);
                by_dialect.insert((dialects[follower], follower));
            }
        }
    }
}
