//! Making a tensor out of the elements of others. Only their width matters here.

use crate::shape::{self, Shape};
use crate::view::{Run, View};
use crate::{DType, Result, Tensor, ensure, limits};
use bytes::Bytes;

/// A tensor of the elements of `source` that `view` visits.
pub(crate) fn collect(source: &Tensor, view: &View, shape: &[usize]) -> Result<Tensor> {
    if view.is_identity(source.len()) {
        return source.reshape(shape);
    }
    build(&[source], shape, &mut |builder| {
        let mut to = 0;
        for run in view.runs(0, view.len()) {
            builder.copy_run(Run::adjacent(to, run.len), source, run);
            to += run.len;
        }
    })
}

/// A tensor that `write` makes out of the elements of `sources`. It is not called if the tensor is
/// empty, or if those elements are all the same.
pub(crate) fn build(
    sources: &[&Tensor],
    shape: &[usize],
    write: &mut dyn FnMut(&mut Builder),
) -> Result<Tensor> {
    ensure!(!sources.is_empty(), "expected at least one tensor");
    let dtype = sources[0].dtype();
    for source in sources {
        source.dtype().expect(dtype)?;
    }
    let mut filled = sources.iter().filter(|source| !source.is_empty());
    let Some(first) = filled.next() else { return Tensor::zeros(dtype, shape) };
    if first.is_splat() && filled.all(|x| x.is_splat() && x.element(0) == first.element(0)) {
        return first.splat(shape);
    }
    let mut builder = Builder::new(dtype, shape)?;
    if builder.len > 0 {
        write(&mut builder);
    }
    builder.finish()
}

/// A tensor being written. It starts as zeros or empty strings.
pub(crate) struct Builder {
    dtype: DType,
    shape: Shape,
    len: usize,
    /// Only one of these is used.
    bytes: Vec<u8>,
    strings: Vec<Bytes>,
}

impl Builder {
    fn new(dtype: DType, shape: &[usize]) -> Result<Builder> {
        let (len, is_text) = (shape::count(shape)?, dtype == DType::String);
        limits::check_size(len, if is_text { size_of::<Bytes>() } else { dtype.width() })?;
        let bytes = vec![0; len * dtype.width()];
        let strings = vec![Bytes::new(); if is_text { len } else { 0 }];
        Ok(Builder { dtype, shape: Shape::from_slice(shape), len, bytes, strings })
    }

    /// Copies `len` adjacent elements.
    pub(crate) fn copy(&mut self, to: usize, source: &Tensor, from: usize, len: usize) {
        self.copy_run(Run::adjacent(to, len), source, Run::adjacent(from, len));
    }

    /// Sets every element to the matching one of `source`, which may be a scalar.
    pub(crate) fn fill(&mut self, source: &Tensor) {
        let is_zero = source.is_splat() && source.element(0).iter().all(|&byte| byte == 0);
        if !is_zero || self.dtype == DType::String {
            self.copy(0, source, 0, self.len);
        }
    }

    /// Copies the elements of `source`, in order, to the offsets that `view` visits.
    pub(crate) fn paste(&mut self, view: &View, source: &Tensor) {
        let mut from = 0;
        for run in view.runs(0, view.len()) {
            self.copy_run(run, source, Run::adjacent(from, run.len));
            from += run.len;
        }
    }

    pub(crate) fn copy_run(&mut self, to: Run, source: &Tensor, from: Run) {
        let from = if source.is_splat() { Run { start: 0, stride: 0, ..from } } else { from };
        let (target, bytes) = (&mut self.bytes[..], &source.stored_bytes()[..]);
        match self.dtype.width() {
            0 => {
                for index in 0..to.len {
                    self.strings[to.at(index)] = source.stored_strings()[from.at(index)].clone();
                }
            }
            1 => copy_cells::<1>(target, to, bytes, from),
            2 => copy_cells::<2>(target, to, bytes, from),
            4 => copy_cells::<4>(target, to, bytes, from),
            8 => copy_cells::<8>(target, to, bytes, from),
            _ => copy_cells::<16>(target, to, bytes, from),
        }
    }

    fn finish(self) -> Result<Tensor> {
        match self.dtype {
            DType::String => Tensor::from_strings(&self.shape, self.strings),
            dtype => Tensor::from_bytes(dtype, &self.shape, self.bytes.into()),
        }
    }
}

fn copy_cells<const WIDTH: usize>(target: &mut [u8], to: Run, source: &[u8], from: Run) {
    let (target, source) = (target.as_chunks_mut::<WIDTH>().0, source.as_chunks::<WIDTH>().0);
    match (to.stride, from.stride) {
        _ if to.len == 0 => {}
        (1, 1) => target[to.start..][..to.len].copy_from_slice(&source[from.start..][..to.len]),
        (1, 0) => target[to.start..][..to.len].fill(source[from.start]),
        _ => {
            for index in 0..to.len {
                target[to.at(index)] = source[from.at(index)];
            }
        }
    }
}
