//! Dead code elimination.

use super::blocks::erase_unreachable_blocks;
use crate::{Body, Op};

/// Erases blocks that cannot be reached, and ops that have no effect and whose results nothing
/// needs. Says whether anything changed.
pub fn eliminate_dead_code(ir: &mut Body) -> bool {
    let start = ir.revision();
    let mut ops: Vec<Op> = Vec::with_capacity(ir.op_count());
    ops.extend(ir.walk(ir.root()));
    // Going backwards meets users before definitions, so chains go in one sweep.
    for op in ops.into_iter().rev() {
        if !ir.is_live(op) {
            continue;
        }
        if op != ir.root() && ir.is_dead(op) {
            ir.erase(op);
        } else {
            erase_unreachable_blocks(ir, op);
        }
    }
    ir.revision() != start
}
