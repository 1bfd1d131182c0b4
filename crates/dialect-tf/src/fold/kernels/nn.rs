//! Layers of neural networks.

use super::reduce::reduce_axes;
use super::{Call, binary, unary, with_size};
use crate::Tf;
use crate::fold::canvas;
use crate::fold::number::{Num, Numbers};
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
    let powers = binary::zip(element, &shifted, &shifted, |x, _| x.map(f64::exp))?;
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

/// How a window slides along the rows or the columns of an image.
#[derive(Clone, Copy)]
struct Slide {
    input: i64,
    window: i64,
    stride: i64,
    dilation: i64,
    padding: i64,
    output: i64,
}

impl Slide {
    fn new(call: Call<'_>, x: &Dense, axis: usize, window: i64) -> Option<Slide> {
        let is_small = |value: &i64| (1..1 << 24).contains(value);
        let setting = |key| call.attr(key).map_or(Some(1), |all| all.to_ints()?.get(axis).copied());
        let (stride, dilation) =
            (setting("strides")?, setting(if is_patches(call) { "rates" } else { "dilations" })?);
        let input = x.shape()[axis];
        [input, window, stride, dilation].iter().all(is_small).then_some(())?;
        let span = (window - 1) * dilation + 1;
        let (padding, output) = if call.is_attr("padding", "SAME") {
            let output = (input + stride - 1) / stride;
            (((output - 1) * stride + span - input).max(0) / 2, output)
        } else if call.is_attr("padding", "VALID") && span <= input {
            (0, (input - span) / stride + 1)
        } else {
            return None;
        };
        Some(Slide { input, window, stride, dilation, padding, output })
    }

    /// For the window at `position`, each index within it and within the image that meet.
    fn taps(self, position: i64) -> impl Iterator<Item = (i64, i64)> + Clone {
        let first = position * self.stride - self.padding;
        let taps = (0..self.window).map(move |tap| (tap, first + tap * self.dilation));
        taps.filter(move |&(_, at)| (0..self.input).contains(&at))
    }
}

fn is_patches(call: Call<'_>) -> bool {
    call.kind == Tf::ExtractImagePatches
}

/// Where a window and an image meet: the index of a cell of the one, and of a pixel of the other.
type Taps<'a> = &'a mut dyn Iterator<Item = (i64, i64)>;

/// An image with `depth` channels, each element made from the taps of its window and its channel.
fn slide_window(
    call: Call<'_>,
    [height, width, depth]: [i64; 3],
    element: impl Fn(Taps<'_>, i64) -> Option<Num>,
) -> Option<Dense> {
    let x =
        call.inputs.first().filter(|_| is_patches(call) || call.is_attr("data_format", "NHWC"))?;
    let &[batch, _, _, channels] = x.shape() else { return None };
    let (rows, columns) = (Slide::new(call, x, 1, height)?, Slide::new(call, x, 2, width)?);
    let shape = [batch, rows.output, columns.output, depth];
    let reads = if call.kind == Tf::Conv2D { channels as usize } else { 1 };
    canvas::afford(&[canvas::count(&shape)?, height as usize, width as usize, reads])?;
    let values = (0..).map(|at: i64| {
        let (line, column) = (at / depth / columns.output, at / depth % columns.output);
        let mut taps = rows.taps(line % rows.output).flat_map(|(i, y)| {
            let start = (line / rows.output * rows.input + y) * columns.input;
            columns.taps(column).map(move |(j, x)| (i * width + j, start + x))
        });
        element(&mut taps, at % depth)
    });
    canvas::compute(call.element(0)?, &shape, false, values)
}

pub(super) fn convolve(call: Call<'_>) -> Option<Dense> {
    let [x, filter] = call.take()?;
    let &[height, width, inputs, outputs] = filter.shape() else { return None };
    (x.shape().last() == Some(&inputs)).then_some(())?;
    let (x, filter, is_dense) = (Numbers::of(x)?, Numbers::of(filter)?, call.kind == Tf::Conv2D);
    let (depth, zero) = (if is_dense { outputs } else { inputs * outputs }, x.format.number(0.0));
    slide_window(call, [height, width, depth], |taps, channel| {
        let read = if is_dense { 0..inputs } else { channel / outputs..channel / outputs + 1 };
        let terms = taps.flat_map(|(cell, pixel)| {
            read.clone().map(move |input| {
                let weight = (cell * inputs + input) * outputs + channel % outputs;
                x.at((pixel * inputs + input) as usize).widened() * filter.at(weight as usize)
            })
        });
        Some(terms.fold(zero.widened(), |sum, term| sum + term))
    })
}

pub(super) fn pool(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take()?;
    let [1, height, width, 1] = call.attr("ksize")?.to_ints()?[..] else { return None };
    let (numbers, &depth) = (Numbers::of(x)?, x.shape().last()?);
    slide_window(call, [height, width, depth], |taps, channel| {
        let values = taps.map(|(_, pixel)| numbers.at((pixel * depth + channel) as usize));
        if call.kind == Tf::MaxPool {
            return values.reduce(Num::max);
        }
        let (sum, count) = values.map(|x| (x, 1.0)).reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
        Some(sum / sum.like(count))
    })
}

/// Lays each window of an image out along the channels.
pub(super) fn patches(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take()?;
    let [1, height, width, 1] = call.attr("ksizes")?.to_ints()?[..] else { return None };
    let (numbers, &channels) = (Numbers::of(x)?, x.shape().last()?);
    let depth = height.checked_mul(width)?.checked_mul(channels)?;
    slide_window(call, [height, width, depth], |taps, channel| {
        let mut pixels = taps.filter(|&(cell, _)| cell == channel / channels);
        let at = pixels.next().map(|(_, pixel)| pixel * channels + channel % channels);
        Some(at.map_or(numbers.format.number(0.0), |at| numbers.at(at as usize)))
    })
}
