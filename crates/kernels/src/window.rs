//! How a window slides over an image. An image has a batch dimension, one to three spatial
//! dimensions, and channels last.

use crate::shape::{self, Shape};
use crate::{Result, ensure};

/// What lies around an image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Padding {
    /// Nothing: the window stays within the image.
    Valid,
    /// As much as gives a window for each stride. An odd one out goes after the image.
    Same,
    /// So much before and after each spatial dimension.
    Explicit(Vec<[usize; 2]>),
}

/// The movement of a window, with an entry for each spatial dimension.
#[derive(Clone, Debug)]
pub struct Window {
    /// How far apart successive windows are.
    pub strides: Shape,
    /// How far apart the cells of a window are.
    pub dilations: Shape,
    /// What lies around the image.
    pub padding: Padding,
}

/// All the places of a window in a batch of images.
pub(crate) struct Sweep {
    /// Missing dimensions come first, with size one.
    axes: [Axis; 3],
    /// The shape of the result, without its channels.
    shape: Shape,
    pub(crate) channels: usize,
    /// The pixels of one image, the places of the window in it, and the cells of the window.
    pub(crate) pixels: usize,
    pub(crate) places: usize,
    pub(crate) cells: usize,
}

#[derive(Clone, Copy)]
struct Axis {
    input: i64,
    window: i64,
    stride: i64,
    dilation: i64,
    before: i64,
    output: i64,
}

impl Sweep {
    pub(crate) fn new(image: &[usize], sizes: &[usize], window: &Window) -> Result<Sweep> {
        let rank = sizes.len();
        let fits = (1..=3).contains(&rank) && image.len() == rank + 2;
        ensure!(fits, "a window of shape {sizes:?} does not suit an image of shape {image:?}");
        let margins = if let Padding::Explicit(all) = &window.padding { all.len() } else { rank };
        let counts = [window.strides.len(), window.dilations.len(), margins];
        ensure!(counts == [rank; 3], "expected {rank} each of strides, dilations and paddings");
        shape::count(image)?;

        let unit = Axis { input: 1, window: 1, stride: 1, dilation: 1, before: 0, output: 1 };
        let (mut axes, mut shape) = ([unit; 3], Shape::from_slice(&image[..1]));
        for (index, axis) in axes[3 - rank..].iter_mut().enumerate() {
            *axis = Axis::new(image[index + 1], sizes[index], window, index)?;
            shape.push(axis.output as usize);
        }
        shape::count(&shape)?;
        let (pixels, places) = (shape::product(&image[1..=rank]), shape::product(&shape[1..]));
        let cells = shape::count(sizes)?;
        Ok(Sweep { axes, shape, channels: image[rank + 1], pixels, places, cells })
    }

    /// Whether the windows are the pixels themselves, in their order.
    pub(crate) fn is_pixel_by_pixel(&self) -> bool {
        let is_plain = |it: &Axis| (it.window, it.stride, it.before) == (1, 1, 0);
        self.places == self.pixels && self.axes.iter().all(is_plain)
    }

    /// The shape of an image with a pixel for each place of the window.
    pub(crate) fn output(&self, channels: usize) -> Shape {
        shape::join(&[&self.shape, &[channels]])
    }

    /// Calls `visit` with each cell of the window at `place` that lies in the image, and with its
    /// pixel. Places and pixels are counted through the whole batch.
    pub(crate) fn for_each_cell(&self, place: usize, visit: &mut dyn FnMut(usize, usize)) {
        let ([a, b, c], place) = (self.axes, place as i64);
        let (line, plane) = (place / c.output, place / c.output / b.output);
        let (image, columns) = (plane / a.output, c.cells(place % c.output));
        for (i, z) in a.cells(plane % a.output) {
            for (j, y) in b.cells(line % b.output) {
                let cell = (i * b.window + j) * c.window;
                let pixel = ((image * a.input + z) * b.input + y) * c.input;
                for (k, x) in columns.clone() {
                    visit((cell + k) as usize, (pixel + x) as usize);
                }
            }
        }
    }
}

impl Axis {
    fn new(input: usize, size: usize, window: &Window, index: usize) -> Result<Axis> {
        let (stride, dilation) = (window.strides[index], window.dilations[index]);
        let margin = if let Padding::Explicit(all) = &window.padding { all[index] } else { [0; 2] };
        ensure!(
            size.min(stride).min(dilation) > 0,
            "sizes, strides and dilations must be positive"
        );
        let all = [input, size, stride, dilation, margin[0], margin[1]];
        ensure!(all.iter().all(|&value| value < 1 << 31), "the image or the window is too large");
        let [input, size, stride, dilation, mut before, after] = all.map(|value| value as i64);
        let span = (size - 1) * dilation + 1;
        let mut output = (input + before + after - span + stride) / stride;
        if window.padding == Padding::Same {
            output = (input + stride - 1) / stride;
            before = ((output - 1) * stride + span - input).max(0) / 2;
        }
        ensure!(output >= 0, "a window that spans {span} does not fit a dimension of size {input}");
        Ok(Axis { input, window: size, stride, dilation, before, output })
    }

    /// For the window at `place`, each index within it and within the image that meet.
    fn cells(self, place: i64) -> impl Iterator<Item = (i64, i64)> + Clone {
        let first = place * self.stride - self.before;
        let all = (0..self.window).map(move |cell| (cell, first + cell * self.dilation));
        all.filter(move |&(_, at)| (0..self.input).contains(&at))
    }
}
