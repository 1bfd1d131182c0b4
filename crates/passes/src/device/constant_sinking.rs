//! Copies the constants that a cluster uses into it, where XLA can see their values.
//!
//! ```text
//! %c = "tf.Const"()                   cluster {
//! cluster { "tf.Mul"(%x, %c) }   =>     %c = "tf.Const"()
//!                                       "tf.Mul"(%x, %c)
//!                                     }
//! ```

use crate::prelude::*;
use atoll_dialect_device::Cluster;
use atoll_dialect_tf::ops::Const;

/// `--tf-device-constant-sinking`.
pub static CONSTANT_SINKING: Pass = Pass::per_function(
    "tf-device-constant-sinking",
    "Copies the constants that each cluster uses into the cluster.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for cluster in ir.snapshot::<Cluster>() {
        let (block, mut copies) = (ir.body(cluster), ValueMap::new());
        let uses_constant = |&op: &Op| ir.operands(op).iter().any(|&it| ir.is_constant(it));
        for op in Vec::from_iter(ir.nested_post(cluster).filter(uses_constant)) {
            for index in 0..ir.operands(op).len() {
                let value = ir.operand(op, index);
                let Some(constant) = ir.defined_by::<Const>(value) else { continue };
                if ir.is_inside(constant, cluster) {
                    continue;
                }
                if copies.get(value).is_none() {
                    ir.at_start(block).copy(constant, &mut copies);
                }
                ir.set_operand(op, index, copies.get_or_same(value));
                if ir.is_unused(constant) {
                    ir.erase(constant);
                }
            }
        }
    }
    Ok(())
}
