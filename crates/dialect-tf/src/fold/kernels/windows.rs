//! Windows that slide over an image: convolutions, pooling, and their gradients.

use super::{Call, dims_in};
use crate::Tf;
use crate::fold::canvas::{self, Canvas};
use crate::fold::number::{Num, Numbers};
use atoll_ir_core::Dense;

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
    fn new(call: Call<'_>, image: &[i64], axis: usize, window: i64) -> Option<Slide> {
        let is_small = |value: &i64| (1..1 << 24).contains(value);
        let setting = |key| call.attr(key).map_or(Some(1), |all| all.to_ints()?.get(axis).copied());
        let (stride, dilation) =
            (setting("strides")?, setting(if is_patches(call) { "rates" } else { "dilations" })?);
        let input = image[axis];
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
    let (rows, columns) =
        (Slide::new(call, x.shape(), 1, height)?, Slide::new(call, x.shape(), 2, width)?);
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

/// The gradient of a convolution with respect to its image.
pub(super) fn convolve_back(call: Call<'_>) -> Option<Dense> {
    let [sizes, filter, gradient] = call.take()?;
    let &[height, width, inputs, outputs] = filter.shape() else { return None };
    let (image, is_dense) = (dims_in(sizes)?, call.kind == Tf::Conv2DBackpropInput);
    let depth = if is_dense { outputs } else { inputs * outputs };
    (image.last() == Some(&inputs) && gradient.shape().last() == Some(&depth)).then_some(())?;
    canvas::afford(&[gradient.len(), height as usize, width as usize, inputs as usize])?;
    let (weights, values) = (Numbers::of(filter)?, Numbers::of(gradient)?);
    spread_window(call, &image, [height, width], gradient, |at, cell, input, _| {
        let first = at * depth + if is_dense { 0 } else { input * outputs };
        let term = |output| {
            let weight = weights.at(((cell * inputs + input) * outputs + output) as usize);
            values.at((first + output) as usize).widened() * weight
        };
        (0..outputs).map(term).reduce(|sum, term| sum + term)
    })
}

/// The gradient of `AvgPool`.
pub(super) fn pool_back(call: Call<'_>) -> Option<Dense> {
    let [sizes, gradient] = call.take()?;
    let [1, height, width, 1] = call.attr("ksize")?.to_ints()?[..] else { return None };
    let (image, values) = (dims_in(sizes)?, Numbers::of(gradient)?);
    let &depth = image.last().filter(|&depth| gradient.shape().last() == Some(depth))?;
    spread_window(call, &image, [height, width], gradient, |at, _, channel, taps| {
        let value = values.at((at * depth + channel) as usize);
        Some(value * value.like(1.0 / taps as f64))
    })
}

/// An image to which each pixel of `gradient` adds under its window. `share` gets the index of that
/// pixel, the window's cell, the image's channel, and the number of cells that meet the image.
fn spread_window(
    call: Call<'_>,
    image: &[i64],
    [height, width]: [i64; 2],
    gradient: &Dense,
    share: impl Fn(i64, i64, i64, usize) -> Option<Num>,
) -> Option<Dense> {
    let &[batch, _, _, channels] = image else { return None };
    let (rows, columns) = (Slide::new(call, image, 1, height)?, Slide::new(call, image, 2, width)?);
    let &[batches, lines, places, (1..)] = gradient.shape() else { return None };
    let fits = [batches, lines, places] == [batch, rows.output, columns.output];
    (fits && call.is_attr("data_format", "NHWC")).then_some(())?;
    canvas::afford(&[gradient.len(), height as usize, width as usize])?;
    let mut sums = Canvas::new(call.element(0)?, image)?;
    for at in 0..batch * lines * places {
        let (line, column) = (at / places, at % places);
        let (down, across) = (rows.taps(line % lines), columns.taps(column));
        let count = down.clone().count() * across.clone().count();
        for ((i, y), (j, x)) in down.flat_map(|row| across.clone().map(move |tap| (row, tap))) {
            let pixel = (line / lines * rows.input + y) * columns.input + x;
            for channel in 0..channels {
                let share = share(at, i * width + j, channel, count)?;
                sums.update((pixel * channels + channel) as usize, |sum| {
                    sum + share.to(sum.format())
                });
            }
        }
    }
    Some(sums.finish())
}
