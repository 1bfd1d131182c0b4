//! How a TPU pads a tensor: two of its dimensions are cut into tiles of 8 by 128 elements.

const LANES: u64 = 128;
const SUBLANES: u64 = 8;
/// Narrower elements are packed into words of this many bytes.
const WORD: u64 = 4;

/// The number of elements, each of `width` bytes, that a tensor of `shape` takes room for.
///
/// XLA chooses the two dimensions. This takes the best of the last with the first or with the one before.
pub(super) fn padded(shape: &[u64], width: u64) -> u64 {
    let packing = (WORD / width).max(1);
    let round_up = |size: u64, step: u64| size.div_ceil(step).saturating_mul(step);
    let last = match shape {
        [] => return LANES * packing,
        [size] => return round_up(*size, LANES * packing),
        _ => shape.len() - 1,
    };
    let with_tiles = |(rows, columns): (usize, usize)| {
        let size = |(axis, &size): (usize, &u64)| match axis {
            _ if axis == columns => round_up(size, LANES),
            // There are lower tiles for tensors of few rows.
            _ if axis == rows => {
                round_up(size, size.min(SUBLANES).next_power_of_two().max(packing))
            }
            _ => size,
        };
        shape.iter().enumerate().map(size).fold(1, u64::saturating_mul)
    };
    let choices = [(last - 1, last), (last, last - 1), (0, last), (last, 0)];
    choices.into_iter().map(with_tiles).fold(u64::MAX, u64::min)
}

#[cfg(test)]
mod tests {
    use super::padded;

    #[test]
    fn the_cheapest_pair_of_dimensions_is_tiled() {
        assert_eq!(padded(&[16, 256], 4), 16 * 256);
        assert_eq!(padded(&[9, 100], 4), 16 * 128);
        assert_eq!(padded(&[1000, 10], 4), 1024 * 16);
        assert_eq!(padded(&[128, 224, 224, 3], 4), 128 * 224 * 224 * 4);
        assert_eq!((padded(&[1, 128], 4), padded(&[1, 128], 2)), (128, 256));
        assert_eq!((padded(&[], 4), padded(&[130], 4), padded(&[0, 5], 4)), (128, 256, 0));
    }
}
