//! The uses of `reduce_window` that TensorFlow has an op for: pools, and running sums and products.

use super::emit::{list, product, same_padding, scalar, text};
use super::source::{Source, is_neutral, splat};
use crate::prelude::*;
use atoll_dialect_stablehlo::Code;

/// A `reduce_window` of one tensor, from a neutral start and without dilations.
#[derive(PartialEq)]
struct Window {
    shape: &'static [i64],
    sizes: Vec<i64>,
    strides: Vec<i64>,
    /// By rows: before and after each dimension.
    padding: Vec<i64>,
}

impl Window {
    fn of(ir: &Body, op: &Source, reducer: Code) -> Option<Window> {
        let is_dilated = ["base_dilations", "window_dilations"]
            .iter()
            .flat_map(|key| op.ints(key))
            .any(|it| it != 1);
        if is_dilated || op.reducer(ir)? != reducer || !is_neutral(ir, op.operands[1], reducer) {
            return None;
        }
        let shape = ir.ty(op.operands[0]).shape()?;
        Some(Window {
            shape,
            sizes: op.ints_or("window_dimensions", shape.len(), 1),
            strides: op.ints_or("window_strides", shape.len(), 1),
            padding: op.ints_or("padding", 2 * shape.len(), 0),
        })
    }

    fn is_padded(&self) -> bool {
        self.padding.iter().any(|&amount| amount != 0)
    }

    /// The attributes of the pool that has this window.
    fn as_pool(&self) -> Option<Dict> {
        let is_still = |axis: usize| self.sizes[axis] == 1 && self.strides[axis] == 1;
        let format = match self.shape.len() {
            4 if is_still(0) && is_still(3) => "NHWC",
            4 if is_still(0) && is_still(1) => "NCHW",
            5 if is_still(0) && is_still(4) => "NDHWC",
            5 if is_still(0) && is_still(1) => "NCDHW",
            _ => return None,
        };
        let is_same = self.padding.chunks(2).enumerate().all(|(axis, row)| {
            same_padding(self.shape[axis], self.sizes[axis], self.strides[axis])
                .is_some_and(|same| same == row)
        });
        let padding = if self.is_padded() { is_same.then_some("SAME")? } else { "VALID" };
        Some(dict! {
            "data_format" => text(format),
            "ksize" => list(&self.sizes),
            "padding" => text(padding),
            "strides" => list(&self.strides),
        })
    }
}

pub(super) fn max_pool(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    let window = Window::of(b, op, Code::Maximum)?;
    let (kind, attrs) = match window.shape.len() {
        4 => (Tf::MaxPool, window.as_pool()?.with("explicit_paddings", list(&[]))),
        _ => (Tf::MaxPool3D, window.as_pool()?),
    };
    Some(b.value(kind, &op.operands[..1], op.ty, attrs))
}

/// The sums of windows, divided by the number of elements in each.
pub(super) fn average_pool(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    let &[sums, counts] = &op.operands[..] else { return None };
    let sums = Source::behind(b, sums, Code::ReduceWindow)?;
    let window = Window::of(b, &sums, Code::Add).filter(|_| op.ty.element().is_float())?;
    let is_count = match Source::behind(b, counts, Code::ReduceWindow) {
        Some(counts) => {
            Window::of(b, &counts, Code::Add)? == window && splat(b, counts.operands[0])? == 1.0
        }
        None => !window.is_padded() && splat(b, counts)? == product(&window.sizes)? as f64,
    };
    let attrs = window.as_pool().filter(|_| is_count)?;
    let kind = if window.shape.len() == 4 { Tf::AvgPool } else { Tf::AvgPool3D };
    Some(b.value(kind, &sums.operands[..1], op.ty, attrs))
}

/// A window as long as one dimension, which ends at each element in turn.
pub(super) fn cumulative(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    let reducer = op.reducer(b)?;
    let kind = match reducer {
        Code::Add => Tf::Cumsum,
        Code::Multiply => Tf::Cumprod,
        _ => return None,
    };
    let window = Window::of(b, op, reducer)?;
    let axis = window.sizes.iter().position(|&size| size > 1)?;
    let rank = window.shape.len();
    let (mut sizes, mut padding) = (vec![1; rank], vec![0; 2 * rank]);
    (sizes[axis], padding[2 * axis]) = (window.shape[axis], window.sizes[axis] - 1);
    if window != (Window { shape: window.shape, sizes, strides: vec![1; rank], padding }) {
        return None;
    }
    let axis = scalar(b, Type::I64, axis as i64);
    let attrs = dict! { "exclusive" => false, "reverse" => false };
    Some(b.value(kind, &[op.operands[0], axis], op.ty, attrs))
}
