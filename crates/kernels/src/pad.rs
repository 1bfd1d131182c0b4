//! Margins around a tensor. Each function takes a size before and a size after every dimension.

use crate::builder::build;
use crate::layout::{concat, narrow, reverse, slice};
use crate::shape::{self, Shape};
use crate::view::View;
use crate::{Result, Tensor, bail, ensure};

/// `x`, with margins of the scalar `value`.
pub fn pad(x: &Tensor, margins: &[[usize; 2]], value: &Tensor) -> Result<Tensor> {
    spread(x, margins, &Shape::from_elem(0, x.rank()), value)
}

/// As [`pad`], and with `gaps[i]` more of `value` between neighbours along dimension `i`.
pub fn spread(
    x: &Tensor,
    margins: &[[usize; 2]],
    gaps: &[usize],
    value: &Tensor,
) -> Result<Tensor> {
    x.expect_rank(margins.len())?;
    x.expect_rank(gaps.len())?;
    value.expect_rank(0)?;
    let mut shape = Shape::new();
    for ((&size, &[before, after]), &gap) in x.shape().iter().zip(margins).zip(gaps) {
        let inside = size.saturating_sub(1).saturating_mul(gap).saturating_add(size);
        shape.push(inside.saturating_add(before).saturating_add(after));
    }
    if *shape == *x.shape() && value.dtype() == x.dtype() {
        return Ok(x.clone());
    }
    build(&[x, value], &shape, &mut |builder| {
        let (mut start, mut axes) = (0_isize, Vec::new());
        for (axis, stride) in shape::strides(&shape).into_iter().enumerate() {
            start = start.wrapping_add(margins[axis][0] as isize * stride);
            axes.push((x.shape()[axis], stride.wrapping_mul(gaps[axis].wrapping_add(1) as isize)));
        }
        builder.fill(value);
        builder.paste(&View::new(start, &axes), x);
    })
}

/// `x` without its margins.
pub fn crop(x: &Tensor, margins: &[[usize; 2]]) -> Result<Tensor> {
    x.expect_rank(margins.len())?;
    let (mut begin, mut sizes) = (Shape::new(), Shape::new());
    for (&size, &margin) in x.shape().iter().zip(margins) {
        begin.push(margin[0]);
        sizes.push(inside(size, margin)?);
    }
    slice(x, &begin, &sizes)
}

/// `x`, with its mirror image for margins. The image leaves out `skipped` elements at the edge.
pub fn mirror(x: &Tensor, margins: &[[usize; 2]], skipped: usize) -> Result<Tensor> {
    x.expect_rank(margins.len())?;
    let mut x = x.clone();
    for (axis, &[before, after]) in margins.iter().enumerate() {
        let size = x.shape()[axis];
        check_mirror(size, [before, after], skipped)?;
        let early = reverse(&narrow(&x, axis, skipped, before)?, &[axis])?;
        let late = reverse(&narrow(&x, axis, size - skipped - after, after)?, &[axis])?;
        x = concat(&[early, x, late], axis)?;
    }
    Ok(x)
}

/// The gradient of [`mirror`]: each margin is added to what it mirrors.
pub fn mirror_gradient(dy: &Tensor, margins: &[[usize; 2]], skipped: usize) -> Result<Tensor> {
    dy.expect_rank(margins.len())?;
    let (mut dy, zero) = (dy.clone(), dy.constant(-0.0)?);
    for (axis, &[before, after]) in margins.iter().enumerate() {
        let size = inside(dy.shape()[axis], [before, after])?;
        check_mirror(size, [before, after], skipped)?;
        let image = |from, len, to| {
            let mut margins = vec![[0; 2]; dy.rank()];
            margins[axis] = [to, size - to - len];
            pad(&reverse(&narrow(&dy, axis, from, len)?, &[axis])?, &margins, &zero)
        };
        let early = image(0, before, skipped)?;
        let late = image(before + size, after, size - skipped - after)?;
        dy = narrow(&dy, axis, before, size)?.add(&early)?.add(&late)?;
    }
    Ok(dy)
}

fn inside(size: usize, margin: [usize; 2]) -> Result<usize> {
    match size.checked_sub(margin[0].saturating_add(margin[1])) {
        Some(inside) => Ok(inside),
        None => bail!("the margins {margin:?} are wider than a dimension of size {size}"),
    }
}

fn check_mirror(size: usize, margin: [usize; 2], skipped: usize) -> Result<()> {
    let fits = margin[0].max(margin[1]).saturating_add(skipped) <= size;
    ensure!(fits, "a dimension of size {size} is too small to mirror into the margins {margin:?}");
    Ok(())
}
