//! Stable orders of the last dimension. Each is a list of offsets, for [`take`].

use super::arithmetic::order_keys;
use super::dims::Lambda;
use super::slices::take;
use crate::{Result, Tensor, limits, shape};

fn unsorted(x: &Tensor) -> Result<(Vec<usize>, usize)> {
    limits::check_size(x.len(), size_of::<usize>())?;
    Ok((Vec::from_iter(0..x.len()), x.shape().last().map_or(1, |&size| size.max(1))))
}

/// The order of the elements of `keys`, which is that of [`order_keys`].
pub fn order_by_keys(keys: &Tensor, is_descending: bool) -> Result<Vec<usize>> {
    let ((mut order, len), keys) = (unsorted(keys)?, order_keys(keys)?.to_ints()?);
    for line in order.chunks_mut(len) {
        line.sort_by_cached_key(|&offset| if is_descending { !keys[offset] } else { keys[offset] });
    }
    Ok(order)
}

/// The `k` greatest elements of each line, greatest first, and their places in it as `int32`.
pub fn top_k(x: &Tensor, k: usize) -> Result<[Tensor; 2]> {
    let len = x.shape().last().map_or(1, |&size| size.max(1));
    let order = order_by_keys(x, true)?;
    let top = Vec::from_iter(order.chunks(len).flat_map(|line| &line[..k]).copied());
    let shape = shape::with_size(x.shape(), x.rank() - 1, k);
    let places = top.iter().map(|offset| (offset % len) as i32).collect();
    Ok([take(x, &top, &shape)?, Tensor::from_vec(&shape, places)?])
}

/// The order that `precedes` defines, which takes two elements of each of `inputs` in turn.
///
/// This is Batcher's bitonic network. Each stage asks about all its pairs at once, and the result is
/// a permutation even if the answers contradict each other.
pub fn order_by_comparator(inputs: &[Tensor], precedes: Lambda<'_>) -> Result<Vec<usize>> {
    let (mut order, len) = unsorted(&inputs[0])?;
    let ask = |left: &[usize], right: &[usize]| {
        let sides = inputs.iter().flat_map(|x| [left, right].map(|at| take(x, at, &[at.len()])));
        precedes(&sides.collect::<Result<Vec<_>>>()?)?[0].to_ints()
    };
    for level in 0..len.next_power_of_two().ilog2() {
        let distances = (0..level).rev().map(|bit| 1 << bit);
        for mask in std::iter::once((2 << level) - 1).chain(distances) {
            let partners = (0..len).map(|low| (low, low ^ mask));
            let partners = partners.filter(|&(low, high)| low < high && high < len);
            let lines = (0..order.len()).step_by(len);
            let pairs = Vec::from_iter(lines.flat_map(|line| {
                partners.clone().map(move |(low, high)| (line + low, line + high))
            }));
            let (lows, highs): (Vec<usize>, Vec<usize>) =
                pairs.iter().map(|&(low, high)| (order[low], order[high])).unzip();
            let (is_right, is_wrong) = (ask(&lows, &highs)?, ask(&highs, &lows)?);
            for (pair, (low, high)) in pairs.into_iter().enumerate() {
                let is_tie = is_right[pair] == is_wrong[pair];
                if if is_tie { order[low] > order[high] } else { is_wrong[pair] != 0 } {
                    order.swap(low, high);
                }
            }
        }
    }
    Ok(order)
}
