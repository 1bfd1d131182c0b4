//! Writes an `Einsum` as transposes, reshapes, and one batched product or one sum.
//!
//! ```text
//!                                              %w2 = "tf.Reshape"(%w) : 5x12
//! "tf.Einsum"(%x: 3x5, %w: 5x6x2)         =>   %y = "tf.BatchMatMulV2"(%x, %w2) : 3x12
//!   {equation = "bd,dnh->bnh"}                 "tf.Reshape"(%y) : 3x6x2
//! ```

mod equation;

use super::batch_matmul::can_multiply;
use crate::prelude::*;
use crate::rewrite::{replace_refined, rewrite_greedily};
use atoll_dialect_tf::ops::{
    BatchMatMulV2, Concat, Const, Einsum, Gather, Reshape, Shape, Sum, Transpose,
    UnsortedSegmentProd,
};
use atoll_ir_core::ops::arith::Constant;
use equation::{Equation, Label, positions, select};

/// `--tf-einsum`.
pub static LOWER_EINSUM: Pass = Pass::per_function(
    "tf-einsum",
    "Replaces each `Einsum` that is one product or one sum with that, between transposes and reshapes.",
    |ir, cx| rewrite_greedily(ir, cx, lower),
);

/// A tensor of known rank, with a label for each dimension.
#[derive(Clone)]
struct Term {
    value: Value,
    labels: Vec<Label>,
}

/// The part that each dimension plays in a product.
struct Roles {
    /// In both operands and in the result.
    batch: Vec<Label>,
    /// In the left operand and in the result.
    rows: Vec<Label>,
    /// In the right operand and in the result.
    columns: Vec<Label>,
    /// In both operands alone.
    summed: Vec<Label>,
}

fn lower(ir: &mut Body, op: Op) -> Option<()> {
    let einsum = ir.cast::<Einsum>(op)?;
    let ranks: Vec<usize> =
        einsum.inputs(ir).iter().map(|&it| ir.ty(it).rank()).collect::<Option<_>>()?;
    let Equation { inputs, output } = Equation::parse(einsum.equation(ir)?.as_str()?, &ranks)?;
    let result = einsum.output(ir);
    if ir.ty(result).rank() != Some(output.len()) || output.is_empty() || ranks.contains(&0) {
        return None;
    }
    let element = ir.ty(result).element();
    if !can_multiply(element) || einsum.inputs(ir).iter().any(|&it| ir.ty(it).element() != element)
    {
        return None;
    }
    let terms = einsum.inputs(ir).iter().zip(inputs).map(|(&value, labels)| Term { value, labels });
    let unordered = match &*Vec::from_iter(terms) {
        [x] if x.labels != output => sum(&mut ir.before(op), x, &output),
        [x, y] => {
            let roles = Roles::of(&x.labels, &y.labels, &output)?;
            let order = [&*roles.batch, &roles.rows, &roles.columns].concat();
            let shape = Term { value: result, labels: output.clone() }.sizes(ir, &order);
            if !roles.suit(ir, x, y) {
                return None;
            }
            Term { value: product(&mut ir.before(op), x, y, &roles, &shape), labels: order }
        }
        _ => return None,
    };
    let new = unordered.transposed(&mut ir.before(op), &output);
    replace_refined(ir, result, new);
    ir.erase(op);
    Some(())
}

fn sum(b: &mut Builder<'_>, x: &Term, output: &[Label]) -> Term {
    let kept = select(&x.labels, |label| output.contains(label));
    let axes = positions(&x.labels, &select(&x.labels, |label| !output.contains(label)));
    if axes.is_empty() {
        return x.clone();
    }
    let (axes, ty) = (indices(b, &axes), b.ty(x.value).with_shape(&x.sizes(b, &kept)));
    Term { value: Sum::build(b, x.value, axes, ty).set_keep_dims(b, false).output(b), labels: kept }
}

impl Roles {
    /// `None` if a dimension is summed over in one operand alone.
    fn of(x: &[Label], y: &[Label], output: &[Label]) -> Option<Roles> {
        let roles = Roles {
            batch: select(x, |label| y.contains(label) && output.contains(label)),
            rows: select(x, |label| !y.contains(label)),
            columns: select(y, |label| !x.contains(label)),
            summed: select(x, |label| y.contains(label) && !output.contains(label)),
        };
        let is_kept = roles.rows.iter().chain(&roles.columns).all(|label| output.contains(label));
        is_kept.then_some(roles)
    }

    /// Whether the rows keep their dimensions. Without a batch, the right side is broadcast over them.
    fn keeps_rows(&self) -> bool {
        self.rows.len() == 1 || self.batch.is_empty() && !self.rows.is_empty()
    }

    /// For the left and the right side of the product, the labels that make up each dimension.
    fn groups(&self) -> [Vec<Vec<Label>>; 2] {
        let each = |labels: &[Label]| Vec::from_iter(labels.iter().map(|&label| vec![label]));
        let rows = if self.keeps_rows() { each(&self.rows) } else { vec![self.rows.clone()] };
        [
            [each(&self.batch), rows, vec![self.summed.clone()]].concat(),
            [each(&self.batch), vec![self.summed.clone(), self.columns.clone()]].concat(),
        ]
    }

    /// Whether the sizes of `x` and `y` allow the product.
    fn suit(&self, ir: &Body, x: &Term, y: &Term) -> bool {
        let batch = types::broadcast_dims(&x.sizes(ir, &self.batch), &y.sizes(ir, &self.batch));
        if batch.is_none() || !x.fits_in_i64(ir) || !y.fits_in_i64(ir) {
            return false;
        }
        // TensorFlow leaves the op if such a side lacks a dimension and is reshaped at run time.
        let [left, right] = self.groups();
        let declines_left = self.summed.is_empty() && !is_writable(&x.grouped_shape(ir, &left));
        let lacks_one = self.summed.is_empty() || self.columns.is_empty();
        let declines_right = lacks_one && !is_writable(&y.grouped_shape(ir, &right));
        !declines_left && !declines_right
    }
}

/// The product of `x` and `y`, whose dimensions are the batch, the rows and the columns. `shape`
/// holds their sizes.
fn product(b: &mut Builder<'_>, x: &Term, y: &Term, roles: &Roles, shape: &[i64]) -> Value {
    let Roles { batch, rows, columns, .. } = roles;
    let [left_groups, right_groups] = roles.groups();
    let [left, right] = [(x, &left_groups), (y, &right_groups)].map(|(term, groups)| {
        let labels = groups.concat();
        Term { value: term.transposed(b, &labels), labels }
    });
    let (left, right) = (left.grouped(b, &left_groups), right.grouped(b, &right_groups));
    let (left_shape, right_shape) = (sizes_of(b, left), sizes_of(b, right));
    let row_sizes = &left_shape[batch.len()..left_shape.len() - 1];
    let sizes = [&shape[..batch.len()], row_sizes, &right_shape[batch.len() + 1..]].concat();
    let ty = b.ty(left).with_shape(&sizes);
    let flat =
        BatchMatMulV2::build(b, left, right, ty).set_adj_x(b, false).set_adj_y(b, false).output(b);
    // A constant shape costs nothing, so TensorFlow writes that reshape even where it is idle.
    if roles.keeps_rows() && columns.len() == 1 && !is_writable(shape) {
        return flat;
    }

    let sizes = constant_sizes(b, shape).unwrap_or_else(|| {
        let (x_shape, y_shape) = (shape_at_run_time(b, x.value), shape_at_run_time(b, y.value));
        let front = gather(b, x_shape, &positions(&x.labels, &[&**batch, rows].concat()));
        let back = gather(b, y_shape, &positions(&y.labels, columns));
        let axis = Const::build(b, Dense::scalar(Type::I32, 0));
        Concat::build(b, axis, &[front, back], vector_type(shape.len())).output(b)
    });
    Reshape::build(b, flat, sizes, ty.with_shape(shape)).output(b)
}

impl Term {
    fn sizes(&self, ir: &Body, labels: &[Label]) -> Vec<i64> {
        let shape = sizes_of(ir, self.value);
        positions(&self.labels, labels).into_iter().map(|at| shape[at as usize]).collect()
    }

    /// Whether any of its sizes can be multiplied.
    fn fits_in_i64(&self, ir: &Body) -> bool {
        sizes_of(ir, self.value)
            .iter()
            .try_fold(1_i64, |all, &size| all.checked_mul(size.max(1)))
            .is_some()
    }

    fn transposed(&self, b: &mut Builder<'_>, order: &[Label]) -> Value {
        if order == self.labels {
            return self.value;
        }
        let permutation = indices(b, &positions(&self.labels, order));
        let ty = b.ty(self.value).with_shape(&self.sizes(b, order));
        Transpose::build(b, self.value, permutation, ty).y(b)
    }

    fn grouped_shape(&self, ir: &Body, groups: &[Vec<Label>]) -> Vec<i64> {
        let size = |group: &Vec<Label>| {
            let sizes = self.sizes(ir, group);
            if sizes.contains(&DYNAMIC) { DYNAMIC } else { sizes.iter().product() }
        };
        groups.iter().map(size).collect()
    }

    /// Makes one dimension of each of `groups`, which hold its labels in order.
    fn grouped(&self, b: &mut Builder<'_>, groups: &[Vec<Label>]) -> Value {
        if groups.iter().all(|group| group.len() == 1) {
            return self.value;
        }
        let shape = self.grouped_shape(b, groups);
        let sizes = constant_sizes(b, &shape).unwrap_or_else(|| {
            let segments =
                (0..).zip(groups).flat_map(|(index, group)| group.iter().map(move |_| index));
            let (all, segments) =
                (shape_at_run_time(b, self.value), indices(b, &Vec::from_iter(segments)));
            let count = Const::build(b, Dense::scalar(Type::I32, groups.len() as i64));
            UnsortedSegmentProd::build(b, all, segments, count, vector_type(groups.len())).output(b)
        });
        let ty = b.ty(self.value).with_shape(&shape);
        Reshape::build(b, self.value, sizes, ty).output(b)
    }
}

/// Whether `Reshape` can work out what `shape` leaves open.
fn is_writable(shape: &[i64]) -> bool {
    shape.iter().filter(|&&size| size == DYNAMIC).count() <= 1
}

fn constant_sizes(b: &mut Builder<'_>, shape: &[i64]) -> Option<Value> {
    is_writable(shape).then(|| Constant::build(b, Dense::vector(Type::I64, shape).into()))
}

fn shape_at_run_time(b: &mut Builder<'_>, value: Value) -> Value {
    let ty = vector_type(sizes_of(b, value).len());
    Shape::build(b, value, ty).output(b)
}

fn gather(b: &mut Builder<'_>, sizes: Value, at: &[i64]) -> Value {
    let (ty, at) = (vector_type(at.len()), indices(b, at));
    Gather::build(b, sizes, at, ty).set_validate_indices(b, true).output(b)
}

fn indices(b: &mut Builder<'_>, values: &[i64]) -> Value {
    Constant::build(b, Dense::vector(Type::I32, values).into())
}

fn vector_type(length: usize) -> Type {
    Type::tensor(&[length as i64], Type::I32)
}

fn sizes_of(ir: &Body, value: Value) -> &'static [i64] {
    ir.ty(value).shape().unwrap_or_default()
}
