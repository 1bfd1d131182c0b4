//! Gives each user of an empty tensor list a list of its own, whose shape can then be inferred apart.
//!
//! ```text
//! %l = "tf.TensorListReserve"(...)        %k = "tf.TensorListReserve"(...)
//! "tf.A"(%l)                         =>   %l = "tf.TensorListReserve"(...)
//! "tf.B"(%l)                              "tf.A"(%l); "tf.B"(%k)
//! ```

use crate::prelude::*;

/// `--tf-replicate-tensor-list-init-ops`.
pub static REPLICATE_LIST_INITS: Pass = Pass::per_function(
    "tf-replicate-tensor-list-init-ops",
    "Copies each `TensorListReserve` and `EmptyTensorList` for each of its uses.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let mut map = ValueMap::new();
    for op in ir.snapshot_of(&[Tf::TensorListReserve, Tf::EmptyTensorList]) {
        for at in Vec::from_iter(ir.uses(ir.result(op, 0))) {
            map.clear();
            let copy = ir.before(op).copy(op, &mut map);
            ir.set_operand(at.op, at.index, ir.result(copy, 0));
        }
    }
    Ok(())
}
