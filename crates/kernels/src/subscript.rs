//! Parts of a tensor, named as Python names them between brackets.

use crate::builder::{build, collect};
use crate::shape::{self, Shape};
use crate::view::View;
use crate::{Result, Tensor, bail, ensure, layout};

/// One of the items in `x[1:9:2, -1, None, ...]`. Negative positions count from the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subscript {
    /// `begin:end:step`, with the ends open or moved into range.
    Range(Option<i64>, Option<i64>, i64),
    /// One position, whose dimension goes.
    At(i64),
    /// A new dimension of size one.
    NewAxis,
    /// All of the dimensions that the other items leave.
    Ellipsis,
}

/// `x[subscripts]`.
pub fn read(x: &Tensor, subscripts: &[Subscript]) -> Result<Tensor> {
    let (shape, view) = resolve(x.shape(), subscripts)?;
    collect(x, &view, &shape)
}

/// `x` after `x[subscripts] = value`, which broadcasts `value`.
pub fn write(x: &Tensor, subscripts: &[Subscript], value: &Tensor) -> Result<Tensor> {
    let (shape, view) = resolve(x.shape(), subscripts)?;
    let value = layout::broadcast_to(value, &shape)?;
    build(&[x, &value], x.shape(), &mut |builder| {
        builder.fill(x);
        builder.paste(&view, &value);
    })
}

/// The gradient of [`read`] from a tensor of shape `whole`.
pub fn gradient(whole: &[usize], subscripts: &[Subscript], dy: &Tensor) -> Result<Tensor> {
    let zeros = Tensor::zeros(dy.dtype(), whole)?;
    shape::expect(dy.shape(), &resolve(whole, subscripts)?.0)?;
    write(&zeros, subscripts, dy)
}

fn resolve(whole: &[usize], subscripts: &[Subscript]) -> Result<(Shape, View)> {
    let is_named = |item: &&Subscript| matches!(item, Subscript::Range(..) | Subscript::At(_));
    let named = subscripts.iter().filter(is_named).count();
    let Some(unnamed) = whole.len().checked_sub(named) else {
        bail!("{named} subscripts are too many for the shape {whole:?}");
    };
    let ellipses = subscripts.iter().filter(|&&item| item == Subscript::Ellipsis).count();
    ensure!(ellipses <= 1, "there can be only one ellipsis");
    let implied = (ellipses == 0).then_some(&Subscript::Ellipsis);

    let strides = shape::strides(whole);
    let (mut shape, mut axes) = (Shape::new(), smallvec::SmallVec::<[_; 8]>::new());
    let (mut start, mut axis) = (0_isize, 0);
    for &item in subscripts.iter().chain(implied) {
        match item {
            Subscript::NewAxis => shape.push(1),
            Subscript::Ellipsis => {
                for _ in 0..unnamed {
                    shape.push(whole[axis]);
                    axes.push((whole[axis], strides[axis]));
                    axis += 1;
                }
            }
            Subscript::At(position) => {
                let Ok(index) = shape::axis(position, whole[axis]) else {
                    bail!("index {position} is outside dimension {axis} of the shape {whole:?}");
                };
                start += index as isize * strides[axis];
                axis += 1;
            }
            Subscript::Range(begin, end, step) => {
                let (first, len) = range(whole[axis] as i64, begin, end, step)?;
                shape.push(len);
                axes.push((len, strides[axis].wrapping_mul(step as isize)));
                start += if len > 0 { first as isize * strides[axis] } else { 0 };
                axis += 1;
            }
        }
    }
    Ok((shape, View::new(start, &axes)))
}

/// The first index and the number of indices.
fn range(size: i64, begin: Option<i64>, end: Option<i64>, step: i64) -> Result<(i64, usize)> {
    ensure!(step != 0, "a slice cannot have a step of zero");
    let (first, last) = if step > 0 { (0, size) } else { (size - 1, -1) };
    let place =
        |at: i64| (if at < 0 { at + size } else { at }).clamp(first.min(last), first.max(last));
    let (start, stop) = (begin.map_or(first, place), end.map_or(last, place));
    let span = ((stop - start) * step.signum()).max(0) as u64;
    Ok((start, span.div_ceil(step.unsigned_abs()) as usize))
}
