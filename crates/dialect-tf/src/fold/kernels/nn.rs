//! Layers of neural networks.

use super::reduce::reduce_axes;
use super::{Call, binary, unary, with_size};
use crate::Tf;
use crate::fold::number::Num;
use crate::fold::{Site, canvas};
use crate::types::Dims;
use atoll_ir_core::Dense;

fn channel_axis(call: Call<'_>, x: &Dense) -> Option<usize> {
    let last = x.shape().len().checked_sub(1).filter(|&last| last > 0)?;
    Some(if call.is_attr("data_format", "NCHW") { 1 } else { last })
}

pub(super) fn bias_add(call: Call<'_>) -> Option<Dense> {
    let [x, bias] = call.take()?;
    let axis = channel_axis(call, x).filter(|&axis| bias.shape() == [x.shape()[axis]])?;
    let shape = with_size(&Dims::from_elem(1, x.shape().len()), axis, x.shape()[axis]);
    binary::zip(call.element(0)?, x, &bias.reshaped(&shape), |x, y| Some(x + y))
}

pub(super) fn bias_add_grad(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take()?;
    let channel = channel_axis(call, x)?;
    let is_reduced: Vec<bool> = (0..x.shape().len()).map(|axis| axis != channel).collect();
    reduce_axes(Tf::Sum, x, &is_reduced, false)
}

pub(super) fn leaky_relu(call: Call<'_>) -> Option<Dense> {
    let alpha = call.float_attr("alpha")?;
    unary::apply(call, |x| Some(if x.float()? > 0.0 { x } else { x * x.like(alpha) }))
}

pub(super) fn leaky_relu_grad(call: Call<'_>) -> Option<Dense> {
    let alpha = call.float_attr("alpha")?;
    binary::apply(call, |dy, x| Some(if x.float()? > 0.0 { dy } else { dy * x.like(alpha) }))
}

pub(super) fn l2_loss(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take()?;
    let halves = binary::zip(x.ty().element(), x, x, |x, _| Some(x * x * x.like(0.5)))?;
    reduce_axes(Tf::Sum, &halves, &vec![true; x.shape().len()], false)
}

pub(super) fn softmax(call: Call<'_>) -> Option<Dense> {
    let ([x], element) = (call.take()?, call.element(0)?);
    let last = x.shape().len().checked_sub(1)?;
    let is_last: Vec<bool> = (0..=last).map(|axis| axis == last).collect();
    let shifted =
        binary::zip(element, x, &reduce_axes(Tf::Max, x, &is_last, true)?, |x, y| Some(x - y))?;
    let exp = Site { kind: Tf::Exp, ..*call };
    let powers = super::run(super::find(Tf::Exp)?, exp, std::slice::from_ref(&shifted))?.pop()?;
    let totals = reduce_axes(Tf::Sum, &powers, &is_last, true)?;
    if call.kind == Tf::LogSoftmax {
        return binary::zip(element, &shifted, &totals, |x, total| Some(x - total.map(f64::ln)?));
    }
    binary::zip(element, &powers, &totals, |x, total| Some(x * (x.like(1.0) / total)))
}

/// For each dimension of the format `from`, its place in the format `to`.
fn places(call: Call<'_>, from: &str, to: &str) -> Option<Vec<usize>> {
    let (from, to) = (call.attr(from)?, call.attr(to)?);
    let (from, to) = (from.as_str()?, to.as_str()?);
    from.chars().map(|label| to.find(label).filter(|_| from.len() == to.len())).collect()
}

pub(super) fn map_dims(call: Call<'_>) -> Option<Dense> {
    let places = places(call, "src_format", "dst_format")?;
    unary::apply(call, |x| Some(Num::index(places[canvas::axis(x.int()? as i64, places.len())?])))
}

pub(super) fn permute_sizes(call: Call<'_>) -> Option<Dense> {
    let ([x], places) = (call.take()?, places(call, "dst_format", "src_format")?);
    let (&[rank] | &[rank, 2]) = x.shape() else { return None };
    let width = x.shape().len();
    (rank == places.len() as i64).then_some(())?;
    canvas::select(x, x.shape(), places.iter().flat_map(|place| (place * width..).take(width)))
}
