//! Functions of strings, which are bytes.

use crate::{DType, Result, Tensor, layout, limits, shape};
use bytes::Bytes;

/// The matching strings of several tensors, end to end with `separator` between them.
pub fn join(parts: &[Tensor], separator: &[u8]) -> Result<Tensor> {
    let mut shape = shape::Shape::new();
    for part in parts {
        part.dtype().expect(DType::String)?;
        shape = shape::broadcast(&shape, part.shape())?;
    }
    let parts: Result<Vec<_>> = parts.iter().map(|x| layout::broadcast_to(x, &shape)).collect();
    let parts = parts?;
    build(&shape, parts.iter().all(Tensor::is_splat), &|index, text| {
        for (place, part) in parts.iter().enumerate() {
            text.extend_from_slice(if place > 0 { separator } else { &[] });
            text.extend_from_slice(part.element(index));
            limits::check_size(text.len(), 1)?;
        }
        Ok(())
    })
}

/// A function of each string, which appends its result to a buffer.
pub fn map(x: &Tensor, function: fn(&[u8], &mut Vec<u8>)) -> Result<Tensor> {
    x.dtype().expect(DType::String)?;
    build(x.shape(), x.is_splat(), &|index, text| {
        function(x.element(index), text);
        Ok(())
    })
}

/// `text` without the white space at its ends.
pub fn strip(text: &[u8]) -> &[u8] {
    let is_text = |byte: &u8| !matches!(byte, b' ' | b'\t'..=b'\r');
    let ends = text.iter().position(is_text).zip(text.iter().rposition(is_text));
    ends.map_or(&[], |(first, last)| &text[first..=last])
}

/// An integer for each string, as `int64`.
pub fn measure(x: &Tensor, function: &dyn Fn(&[u8]) -> i64) -> Result<Tensor> {
    x.dtype().expect(DType::String)?;
    Tensor::from_vec(x.shape(), x.stored_strings().iter().map(|text| function(text)).collect())
}

/// Appends the string at an offset to a buffer.
pub(crate) type Write<'a> = &'a dyn Fn(usize, &mut Vec<u8>) -> Result<()>;

/// A tensor of strings. Together they may take no more room than any other result.
pub(crate) fn build(shape: &[usize], is_splat: bool, write: Write<'_>) -> Result<Tensor> {
    let len = shape::count(shape)?;
    let len = if is_splat { len.min(1) } else { len };
    limits::check_size(len, size_of::<Bytes>())?;
    let (mut strings, mut text, mut used) = (Vec::with_capacity(len), Vec::new(), 0);
    for index in 0..len {
        text.clear();
        write(index, &mut text)?;
        used += size_of::<Bytes>() + text.len();
        limits::check_size(used, 1)?;
        strings.push(Bytes::copy_from_slice(&text));
    }
    Tensor::from_strings(shape, strings)
}
