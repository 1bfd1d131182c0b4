//! Products, as a `BatchMatMulV3` between transposes and reshapes.

use super::emit::{constant, others, pick, plain, product, reshape, scalar, transpose, vector};
use super::layout::shape_of;
use super::source::Source;
use crate::prelude::*;
use atoll_dialect_stablehlo::Code;
use atoll_dialect_stablehlo::attrs::DOT;

/// An operand, and the part that each of its dimensions plays.
struct Side {
    value: Value,
    shape: &'static [i64],
    batch: Vec<i64>,
    free: Vec<i64>,
    summed: Vec<i64>,
    is_left: bool,
}

pub(super) fn legalize(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    let (left, right) = (Side::of(b, op, true)?, Side::of(b, op, false)?);
    let x = transpose(b, left.value, &left.order())?;
    let y = transpose(b, right.value, &right.order())?;
    let (x, y) = (left.as_matrices(b, x)?, right.as_matrices(b, y)?);
    let [rows, columns] = [left.size(&left.free)?, right.size(&right.free)?];
    let shape = [pick(left.shape, &left.batch)?, vec![rows, columns]].concat();
    let flags = ["adj_x", "adj_y", "grad_x", "grad_y"].map(|key| (key, Attr::from(false)));
    let ty = op.ty.with_shape(&shape);
    let matrices = b.value(Tf::BatchMatMulV3, &[x, y], ty, flags.into_iter().collect());
    if let Some(shape) = op.ty.static_shape() {
        return Some(reshape(b, matrices, shape));
    }
    let (of_left, of_right) = (shape_of(b, left.value)?, shape_of(b, right.value)?);
    let leading = sizes_at(b, of_left, &[&left.batch[..], &left.free].concat());
    let trailing = sizes_at(b, of_right, &right.free);
    let shape = concat(b, &[leading, trailing], op.ty.rank()?);
    Some(plain(b, Tf::Reshape, &[matrices, shape], op.ty))
}

impl Side {
    fn of(ir: &Body, op: &Source, is_left: bool) -> Option<Side> {
        let value = *op.operands.get(usize::from(!is_left))?;
        let dims = |name: &str| op.dims("dot_dimension_numbers", &DOT, &[name]);
        let shape = ir.ty(value).shape()?;
        let (batch, summed) = match (op.code, is_left) {
            (Code::Dot, _) if shape.is_empty() || shape.contains(&DYNAMIC) => return None,
            (Code::Dot, true) => (vec![], vec![shape.len() as i64 - 1]),
            (Code::Dot, false) => (vec![], vec![0]),
            (_, true) => (dims("lhs_batching_dimensions"), dims("lhs_contracting_dimensions")),
            (_, false) => (dims("rhs_batching_dimensions"), dims("rhs_contracting_dimensions")),
        };
        let free = others(shape.len(), &[&batch[..], &summed].concat());
        Some(Side { value, shape, batch, free, summed, is_left })
    }

    /// The dimensions that make the rows of its matrices, and those that make the columns.
    fn groups(&self) -> [&[i64]; 2] {
        if self.is_left { [&self.free, &self.summed] } else { [&self.summed, &self.free] }
    }

    fn order(&self) -> Vec<i64> {
        let [rows, columns] = self.groups();
        [&self.batch[..], rows, columns].concat()
    }

    fn size(&self, axes: &[i64]) -> Option<i64> {
        product(&pick(self.shape, axes)?)
    }

    /// Flattens the operand, once it is transposed, to a batch of matrices.
    fn as_matrices(&self, b: &mut Builder<'_>, x: Value) -> Option<Value> {
        let mut shape = pick(self.shape, &self.batch)?;
        for group in self.groups() {
            shape.push(self.size(group)?);
        }
        if !self.shape.contains(&DYNAMIC) {
            return Some(reshape(b, x, &shape));
        }
        let sizes = shape_of(b, self.value)?;
        let masks = [&self.free, &self.summed].map(|axes| {
            let segment = |axis| if axes.contains(&axis) { 0 } else { -1 };
            let segments = Vec::from_iter((0..self.shape.len() as i64).map(segment));
            constant(b, Dense::vector(Type::I32, &segments))
        });
        let (one, single) = (scalar(b, Type::I32, 1), Type::tensor(&[1], Type::I32));
        let mut parts = masks
            .map(|mask| plain(b, Tf::UnsortedSegmentProd, &[sizes, mask, one], single))
            .to_vec();
        if !self.is_left {
            parts.reverse();
        }
        if !self.batch.is_empty() {
            parts.insert(0, sizes_at(b, sizes, &self.batch));
        }
        let (ty, sizes) = (b.ty(x).with_shape(&shape), concat(b, &parts, shape.len()));
        Some(plain(b, Tf::Reshape, &[x, sizes], ty))
    }
}

fn sizes_at(b: &mut Builder<'_>, shape: Value, axes: &[i64]) -> Value {
    let (ty, axes) = (Type::tensor(&[axes.len() as i64], Type::I32), vector(b, axes));
    b.value(Tf::Gather, &[shape, axes], ty, dict! { "validate_indices" => true })
}

fn concat(b: &mut Builder<'_>, parts: &[Value], rank: usize) -> Value {
    let axis = scalar(b, Type::I32, 0);
    plain(b, Tf::Concat, &[&[axis], parts].concat(), Type::tensor(&[rank as i64], Type::I32))
}
