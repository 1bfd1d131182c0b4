//! Strings.

use super::{Call, binary, only_int};
use crate::fold::canvas;
use crate::types;
use atoll_ir_core::{Bytes, Dense, Type};

/// A tensor of strings, each the concatenation of some pieces.
fn build<'a, Pieces: IntoIterator<Item = &'a [u8]>>(
    shape: &[i64],
    are_all_same: bool,
    elements: impl Iterator<Item = Pieces>,
) -> Option<Dense> {
    let len = canvas::count(shape)?;
    let (mut strings, mut text, mut used) = (Vec::new(), Vec::new(), 0);
    for pieces in elements.take(if are_all_same { len.min(1) } else { len }) {
        text.clear();
        used += 2 * size_of::<Bytes>();
        for piece in pieces {
            used += piece.len();
            canvas::afford_list::<u8>(used)?;
            text.extend_from_slice(piece);
        }
        strings.push(Bytes::from(text.as_slice()));
    }
    Some(Dense::from_strings(Type::tensor(shape, types::string()), strings))
}

/// `Add`, which unlike `AddV2` also takes strings.
pub(super) fn add(call: Call<'_>) -> Option<Dense> {
    let [x, y] = call.take()?;
    if x.strings().is_none() {
        return binary::apply(call, |x, y| Some(x + y));
    }
    let (shape, pairs) = binary::pairs(x, y)?;
    let elements = pairs.map(|(i, j)| [x.element_bytes(i), y.element_bytes(j)]);
    build(&shape, x.is_splat() && y.is_splat(), elements)
}

pub(super) fn join(call: Call<'_>) -> Option<Dense> {
    let (parts, separator) = (call.inputs, call.attr("separator")?);
    let separator: &[u8] = separator.as_bytes()?;
    let mut shapes = parts.iter().map(Dense::shape).filter(|shape| !shape.is_empty());
    let shape = shapes.next().unwrap_or_default();
    if shapes.any(|other| other != shape) || parts.iter().any(|part| part.strings().is_none()) {
        return None;
    }
    let elements =
        (0..).map(|at| parts.iter().flat_map(move |x| [separator, x.element_bytes(at)]).skip(1));
    build(shape, parts.iter().all(Dense::is_splat), elements)
}

pub(super) fn strip(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take()?;
    let is_text = |byte: &u8| !matches!(byte, b' ' | b'\t'..=b'\r');
    let elements = x.strings()?.iter().map(|text| {
        let ends = text.iter().position(is_text).zip(text.iter().rposition(is_text));
        [ends.map_or(&[][..], |(first, last)| &text[first..=last])]
    });
    build(x.shape(), x.is_splat(), elements)
}

pub(super) fn sharded_filename(call: Call<'_>) -> Option<Dense> {
    let [base, shard, count] = call.take().filter(|[base, _, _]| base.shape().is_empty())?;
    let suffix = format!("-{:05}-of-{:05}", only_int(shard)?, only_int(count)?);
    build(&[], true, std::iter::once([base.element_bytes(0), suffix.as_bytes()]))
}
