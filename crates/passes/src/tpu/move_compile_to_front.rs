//! Starts each compilation as early as its operands allow.
//!
//! ```text
//! "tf.A"()                                     launch { "tf._TPUCompileMlir"() }
//! launch { "tf._TPUCompileMlir"() }     =>     "tf.A"()
//! ```
//!
//! An op with a compile op inside moves too. Ops that move to the same place keep their order, but
//! bare compile ops go first.

use super::host::{all_operands, producer_in};
use crate::prelude::*;
use atoll_dialect_device::Launch;
use atoll_dialect_tpu::ops::Compile;

/// `--tf-move-tpu-compile-to-front`.
pub static MOVE_COMPILE_TO_FRONT: Pass = Pass::per_function(
    "tf-move-tpu-compile-to-front",
    "Moves each TPU compile op as far up as its operands allow.",
    |ir, _| {
        move_up(ir, |_, _| true);
        Ok(())
    },
);

/// `--tf-order-for-program-key`.
pub static ORDER_FOR_PROGRAM_KEY: Pass = Pass::per_function(
    "tf-order-for-program-key",
    "As `--tf-move-tpu-compile-to-front`, but of the ops around a compile op only moves a launch of it alone.",
    |ir, _| {
        move_up(ir, |ir, op| {
            let wrapped = ir.cast::<Launch>(op).and_then(|launch| launch.wrapped_op(ir));
            ir.isa::<Compile>(wrapped.unwrap_or(op))
        });
        Ok(())
    },
);

/// Moves those of the compile ops, and of the ops around them, that `moves` accepts.
fn move_up(ir: &mut Body, moves: fn(&Body, Op) -> bool) {
    let mut movers = IndexSet::<Op>::default();
    for compile in ir.snapshot::<Compile>() {
        for op in std::iter::once(compile.op()).chain(ir.ancestors(compile)) {
            if op == ir.root() || !moves(ir, op) || !movers.insert(op) {
                break;
            }
        }
    }
    let mut moved = HashSet::new();
    // The last op that went to each place, so that a run of them is not passed again and again.
    let mut latest = HashMap::new();
    for op in movers {
        if ir.has_trait(op, Traits::TERMINATOR) {
            continue;
        }
        let Some(block) = ir.parent_block(op) else { continue };
        let is_bare = ir.isa::<Compile>(op);
        let producers = all_operands(ir, op).filter_map(|value| producer_in(ir, block, value));
        let producer = producers.max_by_key(|&producer| ir.order_key(producer));
        let start = latest.insert((block, producer, is_bare), op).or(producer);
        let start = start.map_or(ir.first_op(block), |start| ir.next_op(start));
        let goes_first =
            |other: Op| moved.contains(&other) && (!is_bare || ir.isa::<Compile>(other));
        let place = std::iter::successors(start, |&it| ir.next_op(it)).find(|&it| !goes_first(it));
        if let Some(place) = place.filter(|&place| ir.is_before(place, op)) {
            ir.move_before(op, place);
        }
        moved.insert(op);
    }
}
