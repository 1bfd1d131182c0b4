//! Simplifies regions that have several blocks.

use crate::collections::HashMap;
use crate::ops::cf::Branch;
use crate::{Block, Body, Op, Position, Region};

/// Erases the blocks of `op` that cannot be reached, and joins each block to the one before it if
/// that is the only way in. Says whether anything changed.
pub(super) fn simplify_blocks(ir: &mut Body, op: Op) -> bool {
    let start = ir.revision();
    erase_unreachable_blocks(ir, op);
    for index in 0..ir.regions(op).len() {
        join_blocks(ir, ir.regions(op)[index]);
    }
    ir.revision() != start
}

pub(super) fn erase_unreachable_blocks(ir: &mut Body, op: Op) {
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

fn join_blocks(ir: &mut Body, region: Region) {
    let mut ways_in: HashMap<Block, usize> = HashMap::new();
    for end in ir.blocks(region).iter().filter_map(|&block| ir.last_op(block)) {
        for &next in ir.successors(end) {
            *ways_in.entry(next).or_default() += 1;
        }
    }
    let mut blocks = ir.blocks(region).to_vec();
    // In this order a chain is met at its head, so each op moves once.
    for block in ir.blocks_in_post_order(region).into_iter().rev() {
        while let Some(branch) = ir.last_op(block).filter(|&end| ir.isa::<Branch>(end)) {
            let next = ir.successors(branch)[0];
            if next == block || ways_in[&next] != 1 {
                break;
            }
            for index in 0..ir.args(next).len() {
                ir.replace_uses(ir.args(next)[index], ir.operand(branch, index));
            }
            ir.erase(branch);
            while let Some(op) = ir.first_op(next) {
                ir.move_to(op, Position::End(block));
            }
            ways_in.insert(next, 0);
        }
    }
    blocks.retain(|block| ways_in.get(block) != Some(&0));
    if blocks.len() < ir.blocks(region).len() {
        ir.set_blocks(region, &blocks);
    }
}
