//! Spells out a batched product of known shape as one `MatMul` for each matrix.
//!
//! ```text
//!                                               %x0, %x1 = "tf.Split"(%x), each reshaped to 3x4
//! "tf.BatchMatMulV2"(%x: 2x3x4, %y: 4x5)   =>   "tf.Pack"("tf.MatMul"(%x0, %y), "tf.MatMul"(%x1, %y))
//! ```

use super::batch_matmul::{Factor, can_multiply, product_shape};
use crate::prelude::*;
use crate::rewrite::{replace_refined, rewrite_greedily};
use atoll_dialect_tf::ops::{Const, MatMul, Pack, Reshape, Split};

/// `--tf-unroll-batch-matmul`.
pub static UNROLL_BATCH_MATMUL: Pass = Pass::per_function(
    "tf-unroll-batch-matmul",
    "Replaces each batched product of known shape with a `MatMul` for each matrix. Refuses a batch of more than 65,536.",
    run,
);

const MAX_BATCH: i64 = 1 << 16;

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    let mut refused = None;
    rewrite_greedily(ir, cx, |ir, op| {
        let [x, y] = unrollable(ir, op)?;
        let shape = product_shape(x, y)?;
        if count(&shape[..shape.len() - 2]) > MAX_BATCH {
            let problem = format!("has a batch of more than {MAX_BATCH}, the limit for unrolling");
            refused = Some(ir.error(op, problem));
            return None;
        }
        let product = unroll(&mut ir.before(op), x, y, &shape);
        replace_refined(ir, ir.result(op, 0), product);
        ir.erase(op);
        Some(())
    })?;
    refused.map_or(Ok(()), Err)
}

fn unrollable(ir: &Body, op: Op) -> Option<[Factor; 2]> {
    let sides @ [x, y] = Factor::pair(ir, op)?;
    let element = ir.ty(ir.result(op, 0)).element();
    let is_batched = !x.batch.is_empty() || !y.batch.is_empty();
    let fits = |side: &Factor| {
        let ty = ir.ty(side.value);
        ty.element() == element
            && !side.is_conjugated(ir)
            && (!is_batched || ty.static_shape().is_some() && count(side.batch) > 0)
    };
    (can_multiply(element) && sides.iter().all(fits)).then_some(sides)
}

fn unroll(b: &mut Builder<'_>, x: Factor, y: Factor, shape: &[i64]) -> Value {
    let (batch, matrix) = shape.split_at(shape.len() - 2);
    let ty = Type::tensor(matrix, b.ty(x.value).element());
    let (lefts, rights) = (matrices(b, x), matrices(b, y));
    let mut products = Vec::new();
    for index in 0..count(batch) {
        let (left, right) = (source(index, batch, x.batch), source(index, batch, y.batch));
        let product = MatMul::build(b, lefts[left], rights[right], ty)
            .set_transpose_a(b, x.is_transposed)
            .set_transpose_b(b, y.is_transposed)
            .set_grad_a(b, false)
            .set_grad_b(b, false);
        products.push(product.product(b));
    }
    if batch.is_empty() {
        return products[0];
    }
    let stacked = ty.with_shape(&[count(batch), matrix[0], matrix[1]]);
    let stacked = Pack::build(b, &products, stacked).set_axis(b, 0).output(b);
    reshape(b, stacked, shape)
}

/// Each matrix of `side`, in order.
fn matrices(b: &mut Builder<'_>, side: Factor) -> Vec<Value> {
    let (count, [rows, columns]) = (count(side.batch), side.matrix);
    if side.batch.is_empty() {
        return vec![side.value];
    }
    if count == 1 {
        return vec![reshape(b, side.value, &side.matrix)];
    }
    let flat = reshape(b, side.value, &[count, rows, columns]);
    let axis = Const::build(b, Dense::scalar(Type::I32, 0));
    let types = vec![b.ty(flat).with_shape(&[1, rows, columns]); count as usize];
    let parts = Split::build(b, axis, flat, &types).output(b).to_vec();
    parts.into_iter().map(|part| reshape(b, part, &side.matrix)).collect()
}

/// Which matrix of a side with the batch `own` is broadcast to the one at `index` of `batch`.
fn source(mut index: i64, batch: &[i64], own: &[i64]) -> usize {
    let (mut source, mut stride) = (0, 1);
    for (&size, &own) in batch.iter().rev().zip(own.iter().rev()) {
        source += index % size % own * stride;
        (index, stride) = (index / size, stride * own);
    }
    source as usize
}

fn count(batch: &[i64]) -> i64 {
    batch.iter().fold(1, |count, &size| count.saturating_mul(size))
}

fn reshape(b: &mut Builder<'_>, value: Value, shape: &[i64]) -> Value {
    let (sizes, ty) = (Const::build(b, Dense::vector(Type::I64, shape)), b.ty(value));
    Reshape::build(b, value, sizes, ty.with_shape(shape)).output(b)
}
