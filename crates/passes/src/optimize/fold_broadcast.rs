//! Drops a broadcast that its user would make anyway.
//!
//! ```text
//! %wide = "tf.BroadcastTo"(%row: 7) : 5x7
//! "tf.Mul"(%x: 5x7, %wide)                  =>   "tf.Mul"(%x, %row)
//! ```

use super::batch_matmul::{Factor, product_shape};
use crate::prelude::*;
use crate::rewrite::rewrite_greedily;
use atoll_dialect_tf::TfTraits;
use atoll_dialect_tf::ops::{BatchMatMulV2, BroadcastTo, Equal};

/// `--tf-broadcast-fold`.
pub static FOLD_BROADCAST: Pass = Pass::per_function(
    "tf-broadcast-fold",
    "Bypasses each `BroadcastTo` whose user broadcasts to the same shape by itself.",
    |ir, cx| rewrite_greedily(ir, cx, bypass),
);

fn bypass(ir: &mut Body, op: Op) -> Option<()> {
    let (&[x, y], &[result]) = (ir.operands(op), ir.results(op)) else { return None };
    let wanted = ir.ty(result).static_shape()?;
    let narrow = |wide| Some(ir.defined_by::<BroadcastTo>(wide)?.input(ir));
    let choices = [narrow(x).map(|x| [x, y]), narrow(y).map(|y| [x, y])];
    let is_same = |&[x, y]: &[Value; 2]| result_shape(ir, op, x, y).is_some_and(|it| it == wanted);
    let operands = choices.into_iter().flatten().find(is_same)?;
    ir.set_operands(op, &operands);
    Some(())
}

/// The shape that `op` would make of `x` and `y`, if it broadcasts them.
fn result_shape(ir: &Body, op: Op, x: Value, y: Value) -> Option<Vec<i64>> {
    let (x_shape, y_shape) = (ir.ty(x).static_shape()?, ir.ty(y).static_shape()?);
    if let Some(product) = ir.cast::<BatchMatMulV2>(op) {
        let (x, y) =
            (Factor::new(ir, x, product.adj_x(ir))?, Factor::new(ir, y, product.adj_y(ir))?);
        return product_shape(x, y).filter(|_| x.columns() == y.rows());
    }
    let broadcasts = match Tf::of(ir, op)? {
        Tf::Equal | Tf::NotEqual => {
            ir.bool_attr(op, Equal::INCOMPATIBLE_SHAPE_ERROR) != Some(false)
        }
        kind => kind.traits().contains(TfTraits::BROADCASTS),
    };
    types::broadcast_dims(x_shape, y_shape).filter(|_| broadcasts).map(|shape| shape.to_vec())
}
