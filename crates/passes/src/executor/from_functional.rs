//! Puts the ops of a function into a graph of one island.
//!
//! ```text
//! %y = "tf.Abs"(%x)   =>   %y = tf_executor.graph {
//! return %y                  %a, %done = tf_executor.island wraps "tf.Abs"(%x)
//!                            tf_executor.fetch %a
//!                          }
//!                          return %y
//! ```

use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island};
use atoll_ir_core::ops::func::Return;

/// `--tf-functional-to-executor-conversion`.
pub static FROM_FUNCTIONAL: Pass = Pass::per_function(
    "tf-functional-to-executor-conversion",
    "Puts the body of each function into a graph of one island.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let Some(block) = ir.single_block() else { return Ok(()) };
    let end = ir.block_terminator(block);
    if Graph::of_function(ir).is_some() || !ir.isa::<Return>(end) {
        return Ok(());
    }
    let ops: Vec<Op> = ir.ops_without_terminator(block).collect();
    let (returned, root) = (ir.operands(end).to_vec(), ir.root());
    let graph = Graph::build(&mut ir.before(end).located_as(root), |b| {
        let island = Island::build(b, &[], |b| {
            for &op in &ops {
                b.insert(op);
            }
            &returned
        });
        if returned.is_empty() { vec![island.control(b)] } else { island.outputs(b).to_vec() }
    });
    let results = ir.results(graph).to_vec();
    ir.set_operands(end, &results);
    Ok(())
}
