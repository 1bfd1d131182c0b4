//! What the three versions of `BatchMatMul` have in common.

use crate::prelude::*;
use atoll_dialect_tf::ops::BatchMatMul;

/// One side of a product: a batch of matrices.
#[derive(Clone, Copy)]
pub(super) struct Factor {
    pub value: Value,
    pub batch: &'static [i64],
    /// The last two sizes, as they are stored.
    pub matrix: [i64; 2],
    pub is_transposed: bool,
}

impl Factor {
    /// The two sides of `op`, if it is a batched product and the ranks are known.
    pub(super) fn pair(ir: &Body, op: Op) -> Option<[Factor; 2]> {
        if !matches!(Tf::of(ir, op)?, Tf::BatchMatMul | Tf::BatchMatMulV2 | Tf::BatchMatMulV3) {
            return None;
        }
        let side = |index, key| {
            Factor::new(ir, ir.operand(op, index), ir.bool_attr(op, key) == Some(true))
        };
        Some([side(0, BatchMatMul::ADJ_X)?, side(1, BatchMatMul::ADJ_Y)?])
    }

    pub(super) fn new(ir: &Body, value: Value, is_transposed: bool) -> Option<Factor> {
        let (batch, &matrix) = ir.ty(value).shape()?.split_last_chunk()?;
        Some(Factor { value, batch, matrix, is_transposed })
    }

    /// Whether it is conjugated as well as transposed, which `MatMul` and `Einsum` cannot do.
    pub(super) fn is_conjugated(self, ir: &Body) -> bool {
        self.is_transposed && ir.ty(self.value).element().is_complex()
    }

    pub(super) fn rows(self) -> i64 {
        self.matrix[usize::from(self.is_transposed)]
    }

    pub(super) fn columns(self) -> i64 {
        self.matrix[usize::from(!self.is_transposed)]
    }
}

/// The shape of the product, if the batches go together.
pub(super) fn product_shape(x: Factor, y: Factor) -> Option<Vec<i64>> {
    Some([&types::broadcast_dims(x.batch, y.batch)?[..], &[x.rows(), y.columns()]].concat())
}

/// Whether `MatMul` and `BatchMatMulV2` both take elements of this type.
pub(super) fn can_multiply(element: Type) -> bool {
    [Type::BF16, Type::F16, Type::F32, Type::F64, Type::I32, Type::I64].contains(&element)
        || element.is_complex()
        || element.is_unsigned() && element.bit_width() >= Some(8)
}
