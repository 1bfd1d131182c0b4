//! Dead code elimination.

use crate::{Block, Body, Op};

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

fn erase_unreachable_blocks(ir: &mut Body, op: Op) {
    for index in 0..ir.regions(op).len() {
        let region = ir.regions(op)[index];
        if ir.blocks(region).len() > 1 {
            let mut reachable: Vec<Block> = ir.blocks_in_post_order(region);
            if reachable.len() < ir.blocks(region).len() {
                reachable.sort_by_key(|&block| ir.block_index(block));
                ir.set_blocks(region, &reachable);
            }
        }
    }
}
