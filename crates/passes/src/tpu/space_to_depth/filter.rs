//! Rearranges a convolution's filter, and its gradient, to suit an image that is packed in blocks.

use crate::prelude::*;
use atoll_dialect_tf::ops::{Const, Conv2DBackpropFilter, Pad, Reshape, Slice, Transpose};

/// Sizes above this are left alone, so that no product of them overflows.
const MAX_SIZE: i64 = 1 << 20;

/// The filter of a convolution whose stride is `block`.
pub(super) struct Filter {
    pub block: i64,
    /// Height, width, input channels and output channels.
    shape: [i64; 4],
    element: Type,
}

impl Filter {
    pub(super) fn new(ty: Type, block: i64) -> Option<Filter> {
        let shape: [i64; 4] = ty.static_shape()?.try_into().ok()?;
        let is_usual = shape.iter().chain([&block]).all(|size| (1..MAX_SIZE).contains(size));
        is_usual.then_some(Filter { block, shape, element: ty.element() })
    }

    /// The blocks of zeros that stand for `padding` around an image of `size` along the dimension
    /// `dim`. `None` if the filter's blocks would not line up with the image's.
    pub(super) fn blocks_around(
        &self,
        dim: usize,
        size: i64,
        padding: [i64; 2],
    ) -> Option<[i64; 2]> {
        let ([before, after], block) = (padding, self.block);
        if ![size, before, after].iter().all(|amount| (0..MAX_SIZE).contains(amount)) {
            return None;
        }
        let (lead, slack) = (before + self.margin(dim), before + size + after - self.shape[dim]);
        let total = slack / block + self.blocks(dim);
        let trail = total - (lead + size) / block;
        let lines_up = size % block == 0 && lead % block == 0 && slack >= 0 && trail >= 0;
        lines_up.then_some([lead / block, trail])
    }

    /// Pads `weights` in front to whole blocks, and moves each block into the input channels.
    pub(super) fn pack(&self, b: &mut Builder<'_>, mut weights: Value) -> Value {
        let ([_, _, inputs, outputs], block) = (self.shape, self.block);
        if self.padded_shape() != self.shape {
            let amounts = [self.margin(0), 0, self.margin(1), 0, 0, 0, 0, 0];
            let amounts =
                Const::build(b, Dense::from_ints(Type::tensor(&[4, 2], Type::I32), amounts));
            weights = Pad::build(b, weights, amounts, self.ty(&self.padded_shape())).output(b);
        }
        let grid = [self.blocks(0), block, self.blocks(1), block, inputs, outputs];
        self.regroup(b, weights, grid, self.packed_shape())
    }

    /// Computes the gradient of the packed filter, and unpacks it for the users of `gradient`.
    pub(super) fn replace_gradient(&self, ir: &mut Body, gradient: Conv2DBackpropFilter) {
        let ([_, _, inputs, outputs], block) = (self.shape, self.block);
        let (image, backprop) = (gradient.input(ir), gradient.out_backprop(ir));
        let uses_cudnn = gradient.use_cudnn_on_gpu(ir);
        let b = &mut ir.before(gradient);
        let sizes = Const::build(b, Dense::vector(Type::I32, &self.packed_shape()));
        let ty = self.ty(&self.packed_shape());
        let packed = Conv2DBackpropFilter::build(b, image, sizes, backprop, ty, &[1; 4], "VALID")
            .set_data_format(b, "NHWC")
            .set_dilations(b, &[1; 4])
            .set_explicit_paddings(b, &[])
            .set_use_cudnn_on_gpu(b, uses_cudnn)
            .output(b);
        let grid = [self.blocks(0), self.blocks(1), block, block, inputs, outputs];
        let padded = self.regroup(b, packed, grid, self.padded_shape());

        let size = Const::build(b, Dense::vector(Type::I32, &self.shape));
        let start = Const::build(b, Dense::vector(Type::I64, &[0; 4]));
        let plain = Slice::build(b, padded, start, size, self.ty(&self.shape)).output(b);
        ir.replace_results(gradient, &[plain]);
    }

    /// Views `tensor` as `grid`, swaps the second and third dimensions, and views that as `shape`.
    fn regroup(
        &self,
        b: &mut Builder<'_>,
        tensor: Value,
        mut grid: [i64; 6],
        shape: [i64; 4],
    ) -> Value {
        let tensor = self.reshape(b, tensor, &grid);
        let order = Const::build(b, Dense::vector(Type::I32, &[0, 2, 1, 3, 4, 5]));
        grid.swap(1, 2);
        let tensor = Transpose::build(b, tensor, order, self.ty(&grid)).y(b);
        self.reshape(b, tensor, &shape)
    }

    fn reshape(&self, b: &mut Builder<'_>, tensor: Value, shape: &[i64]) -> Value {
        let sizes = Const::build(b, Dense::vector(Type::I64, shape));
        Reshape::build(b, tensor, sizes, self.ty(shape)).output(b)
    }

    /// The zeros in front that make the dimension `dim` whole blocks.
    fn margin(&self, dim: usize) -> i64 {
        (-self.shape[dim]).rem_euclid(self.block)
    }

    fn blocks(&self, dim: usize) -> i64 {
        (self.shape[dim] + self.margin(dim)) / self.block
    }

    fn padded_shape(&self) -> [i64; 4] {
        [self.blocks(0) * self.block, self.blocks(1) * self.block, self.shape[2], self.shape[3]]
    }

    fn packed_shape(&self) -> [i64; 4] {
        [self.blocks(0), self.blocks(1), self.shape[2] * self.block * self.block, self.shape[3]]
    }

    fn ty(&self, shape: &[i64]) -> Type {
        Type::tensor(shape, self.element)
    }
}
