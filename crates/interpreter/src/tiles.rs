//! Cuts a tensor into a grid of tiles, and joins them again. Tiles come in row-major order.

use crate::array::Array;
use atoll_kernels::{Error, Result, Tensor};

/// Makes `counts[axis]` tiles along each axis. Where they cannot be equal, zeros pad the end.
pub(crate) fn cut(whole: &Array, counts: &[usize]) -> Result<Vec<Array>> {
    let mut tiles = vec![whole.clone()];
    for (axis, &count) in counts.iter().enumerate() {
        if count == 1 {
            continue;
        }
        let size = whole.shape().get(axis).and_then(|size| size.checked_next_multiple_of(count));
        let size = size.ok_or_else(|| Error::new(format!("cannot tile dimension {axis}")))?;
        let mut finer = Vec::new();
        for tile in &tiles {
            finer.extend(resize(tile, axis, size)?.split_evenly(axis, count)?);
        }
        tiles = finer;
    }
    Ok(tiles)
}

pub(crate) fn join(mut tiles: Vec<Array>, counts: &[usize]) -> Result<Array> {
    let wanted = crate::array::element_count(counts);
    if tiles.len() != wanted || wanted == 0 {
        return Err(Error::new(format!("has {} tile(s), but needs {wanted}", tiles.len())));
    }
    for (axis, &count) in counts.iter().enumerate().rev() {
        if count > 1 {
            tiles =
                tiles.chunks(count).map(|row| Array::concat(row, axis)).collect::<Result<_>>()?;
        }
    }
    Ok(tiles.swap_remove(0))
}

/// `array` with `axis` cut short or padded with zeros to `size`.
pub(crate) fn resize(array: &Array, axis: usize, size: usize) -> Result<Array> {
    let mut shape = array.shape().to_vec();
    let Some(old) = shape.get(axis).copied().filter(|&old| old != size) else {
        return Ok(array.clone());
    };
    if size < old {
        return Ok(array.split(axis, &[size, old - size])?.swap_remove(0));
    }
    shape[axis] = size - old;
    Array::concat(&[array.clone(), Tensor::zeros(array.dtype(), &shape)?.into()], axis)
}
