//! Rearranges a convolution's filter, and its gradient, to suit an image that is packed in blocks.

use crate::prelude::*;
use atoll_dialect_tf::ops::Const;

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
    pub fn new(ty: Type, block: i64) -> Option<Filter> {
        let shape: [i64; 4] = ty.static_shape()?.try_into().ok()?;
        let is_usual = shape.iter().chain([&block]).all(|size| (1..MAX_SIZE).contains(size));
        is_usual.then_some(Filter { block, shape, element: ty.element() })
    }

    /// The blocks of zeros that stand for `padding` around an image of `size` along the dimension
    /// `dim`. `None` if the filter's blocks would not line up with the image's.
    pub fn blocks_around(&self, dim: usize, size: i64, padding: [i64; 2]) -> Option<[i64; 2]> {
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
    pub fn pack(&self, b: &mut Builder<'_>, mut weights: Value) -> Value {
        let ([_, _, inputs, outputs], block) = (self.shape, self.block);
        if self.padded_shape() != self.shape {
            let amounts = [self.margin(0), 0, self.margin(1), 0, 0, 0, 0, 0];
            let amounts =
                Const::build(b, Dense::from_ints(Type::tensor(&[4, 2], Type::I32), amounts));
            weights =
                b.value(Tf::Pad, &[weights, amounts], self.ty(&self.padded_shape()), Dict::EMPTY);
        }
        let grid = [self.blocks(0), block, self.blocks(1), block, inputs, outputs];
        self.regroup(b, weights, grid, self.packed_shape())
    }

    /// Computes the gradient of the packed filter, and unpacks it for the users of `gradient`.
    pub fn replace_gradient(&self, ir: &mut Body, gradient: Op) {
        let ([_, _, inputs, outputs], block) = (self.shape, self.block);
        let (image, backprop) = (ir.operand(gradient, 0), ir.operand(gradient, 2));
        let uses_cudnn = ir.bool_attr(gradient, "use_cudnn_on_gpu").unwrap_or(true);
        let attrs = dict! {
            "data_format" => "NHWC",
            "dilations" => Attr::array([1_i64; 4]),
            "explicit_paddings" => Attr::array::<i64>([]),
            "padding" => "VALID",
            "strides" => Attr::array([1_i64; 4]),
            "use_cudnn_on_gpu" => uses_cudnn,
        };
        let b = &mut ir.before(gradient);
        let sizes = Const::build(b, Dense::vector(Type::I32, &self.packed_shape()));
        let ty = self.ty(&self.packed_shape());
        let packed = b.value(Tf::Conv2DBackpropFilter, &[image, sizes, backprop], ty, attrs);
        let grid = [self.blocks(0), self.blocks(1), block, block, inputs, outputs];
        let padded = self.regroup(b, packed, grid, self.padded_shape());

        let size = Const::build(b, Dense::vector(Type::I32, &self.shape));
        let start = Const::build(b, Dense::vector(Type::I64, &[0; 4]));
        let plain = b.value(Tf::Slice, &[padded, start, size], self.ty(&self.shape), Dict::EMPTY);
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
        let tensor = b.value(Tf::Transpose, &[tensor, order], self.ty(&grid), Dict::EMPTY);
        self.reshape(b, tensor, &shape)
    }

    fn reshape(&self, b: &mut Builder<'_>, tensor: Value, shape: &[i64]) -> Value {
        let sizes = Const::build(b, Dense::vector(Type::I64, shape));
        b.value(Tf::Reshape, &[tensor, sizes], self.ty(shape), Dict::EMPTY)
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
