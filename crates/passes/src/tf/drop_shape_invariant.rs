//! Declares that loops keep the shapes of their values, as XLA requires, so that shape inference
//! can carry shapes through them: `tf.While(%x) {shape_invariant}` becomes `tf.While(%x)`.

use crate::prelude::*;
use atoll_dialect_device::Cluster;

/// `--tf-drop-while-shape-invariant`.
pub static DROP_SHAPE_INVARIANT: Pass = Pass::per_function(
    "tf-drop-while-shape-invariant",
    "Removes `shape_invariant` from loops, so that their values keep the shapes they start with.",
    |ir, _| drop_where(ir, |_, _| true),
);

/// `--tf-drop-while-shape-invariant-in-device-cluster`.
pub static DROP_SHAPE_INVARIANT_IN_CLUSTER: Pass = Pass::per_function(
    "tf-drop-while-shape-invariant-in-device-cluster",
    "Removes `shape_invariant` from the loops inside clusters.",
    |ir, _| drop_where(ir, |ir, op| ir.enclosing::<Cluster>(op).is_some()),
);

fn drop_where(ir: &mut Body, select: fn(&Body, Op) -> bool) -> Result {
    for op in ir.snapshot_of(&[Tf::While, Tf::WhileRegion]) {
        if ir.has_attr(op, keys::SHAPE_INVARIANT) && select(ir, op) {
            let mut pairs = ir.operand_types(op).into_iter().zip(ir.result_types(op));
            if let Some((first, last)) = pairs.find(|&(a, b)| !types::shapes_compatible(a, b)) {
                let message =
                    format!("turns a `{first}` into a `{last}`, so it cannot keep its shapes");
                return Err(ir.error(op, message).help("XLA needs one shape in every iteration"));
            }
            ir.remove_attr(op, keys::SHAPE_INVARIANT);
        }
    }
    Ok(())
}
