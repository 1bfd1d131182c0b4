//! Reads a variable of the host once, where each replica would read it by itself.
//!
//! ```text
//! replicate {                           %x = "tf.ReadVariableOp"(%v)
//!   %x = "tf.ReadVariableOp"(%v)   =>   replicate {
//!   "tf.Abs"(%x)                          "tf.Abs"(%x)
//! }                                     }
//! ```

use crate::prelude::*;
use atoll_dialect_device::{DeviceName, Replicate};
use atoll_dialect_tf::ops::ReadVariable;

/// `--tf-hoist-broadcast-read`.
pub static HOIST_BROADCAST_READ: Pass = Pass::per_function(
    "tf-hoist-broadcast-read",
    "Moves reads of variables on a CPU out of each replicate that does not change them.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for replicate in ir.snapshot::<Replicate>() {
        let is_broadcast = |op: Op| {
            ir.cast::<ReadVariable>(op).is_some_and(|read| is_on_cpu(ir, read.resource(ir)))
        };
        if !ir.ops(ir.body(replicate)).any(is_broadcast) {
            continue;
        }
        let (mut touched, mut reads) = (HashSet::new(), Vec::new());
        for op in ir.nested(replicate) {
            match ir.cast::<ReadVariable>(op) {
                Some(read) if !touched.contains(&read.resource(ir)) => {
                    reads.extend((ir.parent_op(read) == Some(replicate.op())).then_some(read));
                }
                Some(_) => {}
                None => touched.extend(
                    ir.operands(op).iter().copied().filter(|&it| types::is_resource(ir.ty(it))),
                ),
            }
        }
        for read in reads {
            if is_on_cpu(ir, read.resource(ir)) {
                ir.move_before(read, replicate);
            }
        }
    }
    Ok(())
}

fn is_on_cpu(ir: &Body, resource: Value) -> bool {
    let device = ir.func_arg_index(resource).and_then(|index| ir.arg_attr(index, keys::ARG_DEVICE));
    device.and_then(|device| DeviceName::parse(device.as_str()?)?.kind) == Some("CPU")
}
