//! Orders in which to visit a tensor's elements: slices, transposes and broadcasts are all views.

use crate::{Result, ensure, shape};
use smallvec::SmallVec;

/// The size of a loop, and how far each of its turns moves.
pub(crate) type Axis = (usize, isize);

/// A loop nest over offsets into a tensor.
#[derive(Clone)]
pub(crate) struct View {
    start: isize,
    /// The outer loops, outermost first. None has one turn, and no two could be one loop.
    outer: SmallVec<[Axis; 4]>,
    inner: Axis,
    len: usize,
}

/// Evenly spaced offsets.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub(crate) start: usize,
    pub(crate) stride: isize,
    pub(crate) len: usize,
}

impl Run {
    pub(crate) fn adjacent(start: usize, len: usize) -> Run {
        Run { start, stride: 1, len }
    }

    #[inline]
    pub(crate) fn at(self, index: usize) -> usize {
        self.start.wrapping_add_signed(self.stride.wrapping_mul(index as isize))
    }
}

impl View {
    /// Arithmetic wraps here, so that a view may be made before its shape is checked.
    pub(crate) fn new(start: isize, axes: &[Axis]) -> View {
        let (mut outer, mut len) = (SmallVec::<[Axis; 4]>::new(), 1_usize);
        for &(size, stride) in axes {
            len = len.saturating_mul(size);
            match outer.last_mut() {
                _ if size == 1 => {}
                Some(last) if last.1 == stride.wrapping_mul(size as isize) => {
                    *last = (last.0.saturating_mul(size), stride);
                }
                _ => outer.push((size, stride)),
            }
        }
        let inner = outer.pop().unwrap_or((1, 1));
        View { start, outer, inner, len }
    }

    /// The axes of a tensor, in this order. Any that are left out stay at index zero.
    pub(crate) fn along(shape: &[usize], order: &[usize]) -> View {
        let strides = shape::strides(shape);
        let axes: SmallVec<[Axis; 8]> = order.iter().map(|&a| (shape[a], strides[a])).collect();
        View::new(0, &axes)
    }

    /// The elements of a tensor of shape `from`, as they fill the shape `to`.
    pub(crate) fn broadcast(from: &[usize], to: &[usize]) -> Result<View> {
        let mut pairs = from.iter().rev().zip(to.iter().rev());
        let fits = from.len() <= to.len() && pairs.all(|(&own, &size)| own == 1 || own == size);
        ensure!(fits, "the shape {from:?} does not broadcast to {to:?}");
        let mut axes: SmallVec<[Axis; 8]> = to.iter().map(|&size| (size, 0)).collect();
        let own = from.iter().zip(shape::strides(from));
        for (axis, (&size, stride)) in axes[to.len() - from.len()..].iter_mut().zip(own) {
            axis.1 = if size == 1 { 0 } else { stride };
        }
        Ok(View::new(0, &axes))
    }

    /// A box within a tensor.
    pub(crate) fn block(shape: &[usize], begin: &[usize], sizes: &[usize]) -> Result<View> {
        let is_inside = |axis: usize| begin[axis].saturating_add(sizes[axis]) <= shape[axis];
        let rank = shape.len();
        let fits = begin.len() == rank && sizes.len() == rank && (0..rank).all(is_inside);
        ensure!(fits, "a block of shape {sizes:?} at {begin:?} is not within the shape {shape:?}");
        let (mut start, mut axes) = (0_isize, SmallVec::<[Axis; 8]>::new());
        for (axis, stride) in shape::strides(shape).into_iter().enumerate() {
            start = start.wrapping_add(stride.wrapping_mul(begin[axis] as isize));
            axes.push((sizes[axis], stride));
        }
        Ok(View::new(start, &axes))
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Whether this visits every element of a tensor with `len` of them, in order.
    pub(crate) fn is_identity(&self, len: usize) -> bool {
        self.start == 0 && self.outer.is_empty() && self.inner == (len, 1)
    }

    /// The offset of the element that is visited at this turn.
    pub(crate) fn at(&self, turn: usize) -> usize {
        self.runs(turn, 1).next().map_or(0, |run| run.start)
    }

    /// The offsets of `count` elements, from the one that is visited at turn `first`.
    pub(crate) fn runs(&self, first: usize, count: usize) -> Runs<'_> {
        let mut turns = SmallVec::<[usize; 4]>::from_elem(0, self.outer.len());
        let (mut base, mut skipped) = (self.start, first);
        if count > 0 && first >= self.inner.0 {
            let mut rest = first / self.inner.0;
            skipped = first % self.inner.0;
            for (turn, &(size, stride)) in turns.iter_mut().zip(&self.outer).rev() {
                (*turn, rest) = (rest % size, rest / size);
                base += *turn as isize * stride;
            }
        }
        Runs { view: self, turns, base, skipped, left: count }
    }
}

pub(crate) struct Runs<'a> {
    view: &'a View,
    turns: SmallVec<[usize; 4]>,
    /// The offset at which the innermost loop starts.
    base: isize,
    /// The turns of the innermost loop that are left out of the next run.
    skipped: usize,
    left: usize,
}

impl Iterator for Runs<'_> {
    type Item = Run;

    #[inline]
    fn next(&mut self) -> Option<Run> {
        if self.left == 0 {
            return None;
        }
        let (size, stride) = self.view.inner;
        let start = (self.base + self.skipped as isize * stride) as usize;
        let len = self.left.min(size - self.skipped);
        (self.skipped, self.left) = (0, self.left - len);
        for (turn, &(size, stride)) in self.turns.iter_mut().zip(&self.view.outer).rev() {
            if *turn + 1 < size {
                *turn += 1;
                self.base += stride;
                break;
            }
            self.base -= *turn as isize * stride;
            *turn = 0;
        }
        Some(Run { start, stride, len })
    }
}
