//! Which dimension plays which part in a gather, a scatter, a convolution or a sliding window.

use crate::{Result, Shape, Tensor};

/// A function of scalars, applied to each place of tensors that all have one shape.
pub type Lambda<'a> = &'a dyn Fn(&[Tensor]) -> Result<Vec<Tensor>>;

/// How indices pick windows of an operand, which a gather reads and a scatter writes.
#[derive(Clone, Debug, Default)]
pub struct Indexing {
    /// The dimensions of the gathered tensor that run within a window. The rest run over indices.
    pub window: Shape,
    /// The dimensions of the operand along which a window has size one, and which it drops.
    pub collapsed: Shape,
    /// The dimensions of the operand that go in step with `index_batch`.
    pub operand_batch: Shape,
    /// Dimensions of the indices.
    pub index_batch: Shape,
    /// For each part of an index, its dimension of the operand.
    pub index_map: Shape,
    /// The dimension of the indices that runs over the parts of one. Their rank stands for none.
    pub index_vector: usize,
}

impl Indexing {
    /// The dimensions of an operand of this rank that a window keeps.
    pub fn kept(&self, rank: usize) -> Shape {
        let mut is_kept = vec![true; rank];
        for &axis in self.collapsed.iter().chain(&self.operand_batch) {
            is_kept[axis] = false;
        }
        (0..rank).filter(|&axis| is_kept[axis]).collect()
    }
}

/// The dimensions of a convolution's tensors. Each list ends with the spatial ones.
#[derive(Clone, Debug)]
pub struct ConvAxes {
    /// Starts with the batch and the features.
    pub input: Shape,
    /// Starts with the input features and the output features.
    pub kernel: Shape,
    /// Starts with the batch and the features.
    pub output: Shape,
}

/// How a window slides along one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// How many elements it holds.
    pub size: i64,
    /// How far it moves at a time.
    pub stride: i64,
    /// The padding before the input. Negative padding cuts elements off.
    pub low: i64,
    /// The padding after the input.
    pub high: i64,
    /// How far apart the elements of the input are set.
    pub base_dilation: i64,
    /// How far apart its own elements are.
    pub dilation: i64,
    /// Whether it is read backward.
    pub is_reversed: bool,
}

impl Window {
    /// How many places it has on an input of this size, unless that overflows or the stride is zero.
    pub fn count(self, size: i64) -> Option<i64> {
        let spread = |size: i64, by: i64| ((i128::from(size) - 1) * i128::from(by) + 1).max(0);
        let padded =
            spread(size, self.base_dilation) + i128::from(self.low) + i128::from(self.high);
        let reach = spread(self.size, self.dilation);
        if padded <= 0 || reach > padded {
            return Some(0);
        }
        i64::try_from(padded).ok()?;
        i64::try_from((padded - reach).checked_div(self.stride.into())? + 1).ok()
    }
}
