//! A box within a tensor. A partitioned variable is stored as one box for each part.

use atoll_proto::tensor_slice_proto::{Extent, extent::HasLengthHack};
use atoll_proto::{TensorShapeProto, TensorSliceProto};
use std::ops::Range;

/// Part of a tensor: a range of each dimension.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    shape: Vec<usize>,
    ranges: Vec<Range<usize>>,
}

impl Slice {
    /// These `ranges` of a tensor of this `shape`, if they lie within it.
    pub fn new(shape: Vec<usize>, ranges: Vec<Range<usize>>) -> Option<Slice> {
        let fits = |(range, &size): (&Range<usize>, &usize)| {
            range.start <= range.end && range.end <= size && i64::try_from(size).is_ok()
        };
        shape.iter().try_fold(1_usize, |count, &size| count.checked_mul(size.max(1)))?;
        let is_within = ranges.len() == shape.len() && ranges.iter().zip(&shape).all(fits);
        is_within.then_some(Slice { shape, ranges })
    }

    /// Reads what a restore op is given: `10 4 2,3:-` is rows 2 to 4 of a 10 by 4 tensor.
    pub fn parse(text: &str) -> Option<Slice> {
        let (shape, ranges) = text.rsplit_once(' ')?;
        let shape: Vec<usize> =
            shape.split(' ').map(|size| size.parse().ok()).collect::<Option<_>>()?;
        let range = |(axis, range): (usize, &str)| {
            if range == "-" {
                return Some(0..*shape.get(axis)?);
            }
            let (start, length) = range.split_once(',')?;
            let start: usize = start.parse().ok()?;
            Some(start..start.checked_add(length.parse().ok()?)?)
        };
        let ranges = ranges.split(':').enumerate().map(range).collect::<Option<_>>()?;
        Slice::new(shape, ranges)
    }

    /// The shape of the whole tensor.
    pub fn whole_shape(&self) -> &[usize] {
        &self.shape
    }

    /// The shape of the part.
    pub fn shape(&self) -> Vec<usize> {
        self.ranges.iter().map(Range::len).collect()
    }

    pub(super) fn whole(shape: &TensorShapeProto) -> Option<Slice> {
        let shape: Vec<usize> =
            shape.sizes()?.map(|size| size.try_into().ok()).collect::<Option<_>>()?;
        let ranges = shape.iter().map(|&size| 0..size).collect();
        Slice::new(shape, ranges)
    }

    pub(super) fn from_proto(shape: &[usize], slice: &TensorSliceProto) -> Option<Slice> {
        let range = |(extent, &size): (&Extent, &usize)| match length(extent) {
            -1 => Some(0..size),
            length => {
                let start = usize::try_from(extent.start).ok()?;
                Some(start..start.checked_add(length.try_into().ok()?)?)
            }
        };
        let ranges = slice.extent.iter().zip(shape).map(range).collect::<Option<_>>()?;
        Slice::new(shape.to_vec(), ranges)
    }

    pub(super) fn to_proto(&self) -> TensorSliceProto {
        let extent = |range: &Range<usize>| Extent {
            start: range.start as i64,
            has_length_hack: Some(HasLengthHack::Length(range.len() as i64)),
            ..Extent::default()
        };
        TensorSliceProto { extent: self.ranges.iter().map(extent).collect(), ..Default::default() }
    }

    pub(super) fn count(&self) -> usize {
        self.ranges.iter().map(Range::len).product()
    }

    /// What this shares with `other`, a slice of the same tensor, if anything.
    pub(super) fn overlap(&self, other: &Slice) -> Option<Slice> {
        let common = |(a, b): (&Range<usize>, &Range<usize>)| {
            let range = a.start.max(b.start)..a.end.min(b.end);
            if range.is_empty() { None } else { Some(range) }
        };
        let ranges = self.ranges.iter().zip(&other.ranges).map(common).collect::<Option<_>>()?;
        Some(Slice { shape: self.shape.clone(), ranges })
    }

    /// Where each row of `part`, which lies within this slice, is among this one's elements.
    pub(super) fn rows_of(&self, part: &Slice) -> impl Iterator<Item = Range<usize>> {
        let row = part.ranges.last().map_or(1, Range::len);
        (0..part.count()).step_by(row).map(move |mut index| {
            let (mut start, mut stride) = (0, 1);
            for (outer, inner) in self.ranges.iter().zip(&part.ranges).rev() {
                start += (inner.start - outer.start + index % inner.len()) * stride;
                index /= inner.len();
                stride *= outer.len();
            }
            start..start + row
        })
    }
}

/// The key under which the index lists `slice` of the tensor `name`. It sorts before every name.
pub(super) fn key(name: &str, slice: &TensorSliceProto) -> Vec<u8> {
    let mut key = vec![0];
    for byte in name.bytes() {
        key.push(byte);
        if byte == 0 {
            key.push(0xFF);
        }
    }
    key.extend([0, 1]);

    let rank = slice.extent.len().to_be_bytes();
    let rank = &rank[slice.extent.len().leading_zeros() as usize / 8..];
    key.push(rank.len() as u8);
    key.extend(rank);
    for extent in &slice.extent {
        put_ordered(extent.start, &mut key);
        put_ordered(length(extent), &mut key);
    }
    key
}

/// The length of `extent`, or -1 for the whole dimension.
fn length(extent: &Extent) -> i64 {
    match extent.has_length_hack {
        Some(HasLengthHack::Length(length)) => length,
        None => -1,
    }
}

/// Adds `number` so that bytes sort as numbers do: in the fewest bytes that hold it at seven bits
/// each, with one leading bit flipped for each byte.
fn put_ordered(number: i64, key: &mut Vec<u8>) {
    let bits = 65 - number.max(!number).leading_zeros() as usize;
    let bytes = bits.div_ceil(7);
    let flipped = i128::from(number) ^ (((1 << bytes) - 1) << (7 * bytes));
    key.extend(&flipped.to_be_bytes()[16 - bytes..]);
}
