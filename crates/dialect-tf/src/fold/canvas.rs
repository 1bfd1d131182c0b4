//! Making tensors. Every result is allocated here, so this is where the limits are kept.

use super::number::{Format, Num};
use crate::types;
use atoll_ir_core::{Bytes, Dense, Type};

const MAX_BYTES: usize = 1 << 28;
const MAX_STEPS: usize = 1 << 28;
/// The most dimensions that TensorFlow gives a tensor.
const MAX_RANK: usize = 254;

/// The number of elements, if `shape` is one that a tensor can have: then no product of its sizes
/// overflows.
pub(super) fn count(shape: &[i64]) -> Option<usize> {
    if shape.len() > MAX_RANK || shape.iter().any(|&size| size < 0) {
        return None;
    }
    let count = shape.iter().try_fold(1_i64, |count, &size| count.checked_mul(size.max(1)))?;
    usize::try_from(if shape.contains(&0) { 0 } else { count }).ok()
}

/// Gives up on a loop nest with these bounds if it would take too long.
pub(super) fn afford(bounds: &[usize]) -> Option<()> {
    let steps = bounds.iter().try_fold(1_usize, |steps, &bound| steps.checked_mul(bound.max(1)))?;
    (steps <= MAX_STEPS).then_some(())
}

/// Gives up on a list of `len` items of type `T` if it would take too much memory.
pub(super) fn afford_list<T>(len: usize) -> Option<()> {
    (len <= MAX_BYTES / size_of::<T>()).then_some(())
}

/// The index of a dimension, given one that may count from the end.
pub(super) fn axis(axis: i64, rank: usize) -> Option<usize> {
    let index = if axis < 0 { axis + rank as i64 } else { axis };
    usize::try_from(index).ok().filter(|&index| index < rank)
}

/// The elements of a tensor that has one or two integers for each dimension of another.
pub(super) fn short_ints(tensor: &Dense) -> Option<Vec<i64>> {
    (tensor.len() <= 2 * MAX_RANK).then(|| tensor.to_ints())?
}

/// The scalar that is zero, false or the empty string.
pub(super) fn zero(element: Type) -> Option<Dense> {
    Canvas::new(element, &[]).map(Canvas::finish)
}

/// A tensor of this shape, filled with the value of the splat `value`.
pub(super) fn splat(value: &Dense, shape: &[i64]) -> Option<Dense> {
    count(shape).filter(|_| value.is_splat()).map(|_| value.reshaped(shape))
}

/// A tensor of `values`, converted to `element`. If they are all the same, only one is computed.
pub(super) fn compute(
    element: Type,
    shape: &[i64],
    are_all_same: bool,
    values: impl IntoIterator<Item = Option<Num>>,
) -> Option<Dense> {
    let is_splat = are_all_same && count(shape)? > 0;
    let mut canvas = Canvas::new(element, if is_splat { &[] } else { shape })?;
    let (format, mut values) = (Format::of(element)?, values.into_iter());
    for index in 0..canvas.len {
        canvas.set(index, values.next()??.to(format));
    }
    Some(canvas.finish().reshaped(shape))
}

/// A tensor of the elements of `source` at these offsets.
pub(super) fn select(
    source: &Dense,
    shape: &[i64],
    offsets: impl IntoIterator<Item = usize>,
) -> Option<Dense> {
    paint([source], shape, |canvas| {
        (0..canvas.len).zip(offsets).for_each(|(to, from)| canvas.copy(to, source, from));
        Some(())
    })
}

/// A tensor that `draw` makes of elements of `sources`. It is not called if they are all the same,
/// or if the tensor is empty.
pub(super) fn paint<'a>(
    sources: impl IntoIterator<Item = &'a Dense, IntoIter: Clone>,
    shape: &[i64],
    draw: impl FnOnce(&mut Canvas) -> Option<()>,
) -> Option<Dense> {
    let sources = sources.into_iter();
    let element = sources.clone().next()?.ty().element();
    if sources.clone().any(|source| source.ty().element() != element) {
        return None;
    }
    let sources = sources.filter(|source| !source.is_empty());
    if let Some(first) = sources.clone().next()
        && sources.into_iter().all(|x| x.is_splat() && x.element_bytes(0) == first.element_bytes(0))
    {
        return splat(first, shape);
    }
    let mut canvas = Canvas::new(element, shape)?;
    if canvas.len > 0 {
        draw(&mut canvas)?;
    }
    Some(canvas.finish())
}

/// A tensor being written, with every element spelled out.
pub(super) struct Canvas {
    ty: Type,
    pub len: usize,
    cells: Cells,
}

enum Cells {
    Numbers { format: Format, width: usize, bytes: Vec<u8> },
    Strings(Vec<Bytes>),
}

impl Canvas {
    /// All zeros, or all empty strings.
    pub fn new(element: Type, shape: &[i64]) -> Option<Canvas> {
        let len = count(shape)?;
        let cells = if types::is_string(element) {
            afford_list::<Bytes>(len)?;
            Cells::Strings(vec![Bytes::default(); len])
        } else {
            let (format, width) = (Format::of(element)?, Dense::element_width(element)?);
            afford_list::<u8>(len.checked_mul(width)?)?;
            Cells::Numbers { format, width, bytes: vec![0; len * width] }
        };
        Some(Canvas { ty: Type::tensor(shape, element), len, cells })
    }

    /// Copies one element of `source`, which has the same element type.
    #[inline]
    pub fn copy(&mut self, to: usize, source: &Dense, from: usize) {
        match &mut self.cells {
            Cells::Numbers { width, bytes, .. } => {
                bytes[to * *width..][..*width].copy_from_slice(source.element_bytes(from));
            }
            Cells::Strings(strings) => {
                let stored = source.strings().unwrap_or_default();
                strings[to] = stored[if source.is_splat() { 0 } else { from }].clone();
            }
        }
    }

    /// Copies the elements of `source`, in order, to these offsets.
    pub fn paste(&mut self, source: &Dense, offsets: impl IntoIterator<Item = usize>) {
        offsets.into_iter().zip(0..source.len()).for_each(|(to, from)| self.copy(to, source, from));
    }

    /// Sets every element to the first of `value`.
    pub fn fill(&mut self, value: &Dense) {
        (0..self.len).for_each(|to| self.copy(to, value, 0));
    }

    /// Sets an element of a tensor of numbers.
    #[inline]
    pub fn set(&mut self, index: usize, value: Num) {
        self.update(index, |_| value);
    }

    /// Changes an element of a tensor of numbers.
    #[inline]
    pub fn update(&mut self, index: usize, change: impl FnOnce(Num) -> Num) {
        if let Cells::Numbers { format, width, bytes } = &mut self.cells {
            let cell = &mut bytes[index * *width..][..*width];
            change(format.read(cell)).to(*format).write(cell);
        }
    }

    pub fn finish(self) -> Dense {
        match self.cells {
            Cells::Numbers { bytes, .. } => Dense::from_bytes(self.ty, bytes),
            Cells::Strings(strings) => Dense::from_strings(self.ty, strings),
        }
    }
}
