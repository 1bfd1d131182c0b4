//! Finding, ordering and telling apart the elements of a tensor.

use super::{Call, only_int, positions, with_size};
use crate::fold::canvas;
use crate::fold::number::{Num, Numbers};
use crate::fold::walk::strides;
use atoll_ir_core::collections::{HashMap, HashSet};
use atoll_ir_core::{Dense, Type};
use std::cmp::Ordering;

/// What a hash table may need for each element.
type Entry = [usize; 8];

/// Bytes that are the same for equal elements. A NaN, which equals nothing, has none.
fn key(x: &Dense, index: usize) -> Option<&[u8]> {
    match Num::at(x, index) {
        Some(number) if number.is_nan() => None,
        Some(number) if number.is_zero() => Some(&[]),
        _ => Some(x.element_bytes(index)),
    }
}

fn is_short_vector(x: &Dense) -> bool {
    x.shape().len() == 1 && canvas::afford_list::<Entry>(x.len()).is_some()
}

pub(super) fn list_diff(call: Call<'_>) -> Option<Vec<Dense>> {
    let [x, y] = call.take().filter(|[x, y]| is_short_vector(x) && is_short_vector(y))?;
    let removed: HashSet<&[u8]> = (0..y.len()).filter_map(|index| key(y, index)).collect();
    let stays = |&index: &usize| key(x, index).is_none_or(|key| !removed.contains(key));
    let kept: Vec<usize> = (0..x.len()).filter(stays).collect();
    let values = canvas::select(x, &[kept.len() as i64], kept.iter().copied())?;
    Some(vec![values, positions(call.element(1)?, &kept)?])
}

pub(super) fn unique(call: Call<'_>) -> Option<Vec<Dense>> {
    let [x] = call.take().filter(|[x]| is_short_vector(x))?;
    let (mut seen, mut firsts) = (HashMap::<&[u8], usize>::default(), Vec::new());
    let classes = (0..x.len()).map(|index| {
        let new = firsts.len();
        let class = key(x, index).map_or(new, |key| *seen.entry(key).or_insert(new));
        firsts.extend((class == new).then_some(index));
        class
    });
    let classes = positions(call.element(1)?, &classes.collect::<Vec<_>>())?;
    Some(vec![canvas::select(x, &[firsts.len() as i64], firsts)?, classes])
}

/// `Where`: the indices of each element that is not zero.
pub(super) fn nonzero(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take().filter(|[x]| !x.shape().is_empty())?;
    canvas::afford(&[x.len()])?;
    let (shape, strides) = (x.shape(), &strides(x.shape()));
    let found = Numbers::of(x)?.iter().enumerate().filter(|(_, x)| !x.is_zero());
    let result = [found.clone().count() as i64, shape.len() as i64];
    let indices = found.flat_map(|(at, _)| {
        let index = move |(&size, &stride): (&i64, &i64)| at / stride as usize % size as usize;
        shape.iter().zip(strides).map(index).map(Num::index).map(Some)
    });
    canvas::compute(Type::I64, &result, false, indices)
}

pub(super) fn top_k(call: Call<'_>) -> Option<Vec<Dense>> {
    let [x, k] = call.take()?;
    let (numbers, &size) = (Numbers::of(x)?, x.shape().last()?);
    let k = only_int(k).filter(|k| (0..=size).contains(k))?;
    canvas::afford_list::<Entry>(x.len()).filter(|_| !numbers.iter().any(Num::is_nan))?;
    let mut order: Vec<usize> = (0..x.len()).collect();
    let mut best = Vec::new();
    for row in order.chunks_mut(size.max(1) as usize) {
        row.sort_by(|&a, &b| numbers.at(b).partial_cmp(&numbers.at(a)).unwrap_or(Ordering::Equal));
        best.extend_from_slice(&row[..k as usize]);
    }
    let shape = with_size(x.shape(), x.shape().len() - 1, k);
    let columns = best.iter().map(|at| Some(Num::index(at % size as usize)));
    let columns = canvas::compute(call.element(1)?, &shape, false, columns)?;
    Some(vec![canvas::select(x, &shape, best)?, columns])
}

/// How many of the first `len` indices pass a test that holds up to some index, and never after.
fn partition_point(len: usize, passes: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low.midpoint(high);
        if passes(middle) { low = middle + 1 } else { high = middle }
    }
    low
}

/// For each value, how many elements of its row of a sorted matrix come before it.
pub(super) fn bound(call: Call<'_>, is_before: fn(Num, Num) -> bool) -> Option<Dense> {
    let [sorted, values] = call.take()?;
    let (&[rows, len], &[value_rows, count]) = (sorted.shape(), values.shape()) else {
        return None;
    };
    let sorted = Numbers::of(sorted).filter(|_| rows == value_rows)?;
    let places = Numbers::of(values)?.iter().enumerate().map(|(at, value)| {
        let start = at / count as usize * len as usize;
        Some(Num::index(partition_point(len as usize, |i| is_before(sorted.at(start + i), value))))
    });
    canvas::compute(call.element(0)?, values.shape(), false, places)
}

pub(super) fn bucketize(call: Call<'_>) -> Option<Dense> {
    let edges = call.attr("boundaries")?;
    let edges: Vec<f64> =
        edges.as_array()?.iter().map(|edge| edge.as_float()).collect::<Option<_>>()?;
    edges.is_sorted().then_some(())?;
    super::unary::apply(call, |x| {
        Some(Num::index(edges.partition_point(|&edge| edge <= x.real() || x.is_nan())))
    })
}
