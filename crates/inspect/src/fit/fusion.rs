//! A model of what XLA does with each kind of op, as far as it matters for memory.

use atoll_dialect_tf::{Tf, TfTraits};
use atoll_ir_core::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Its result is its operand's buffer.
    View,
    /// It can be computed an element at a time, inside its user's loop.
    Elementwise,
    /// It can compute its operands inside its own loop, but stores its result.
    Reduction,
    /// It needs its operand stored, but its first result can be computed inside its user's loop.
    Normalization,
    Other,
}

pub(super) fn role(ir: &Body, op: Op) -> Role {
    use Tf::*;
    let Some(kind) = Tf::of(ir, op) else { return Role::Other };
    let is_elementwise = kind.traits().intersects(
        TfTraits::CWISE_UNARY
            | TfTraits::CWISE_BINARY
            | TfTraits::BROADCASTS
            | TfTraits::SAME_SHAPE
            | TfTraits::SAME_TYPE,
    );
    match kind {
        Identity | IdentityN | StopGradient | PreventGradient | Snapshot | EnsureShape
        | CheckNumerics | Reshape | ExpandDims | Squeeze | Bitcast | Transpose | XlaSharding
        | TensorListSetItem | TensorListPushBack | TensorListPopBack | TensorListFromTensor
        | TensorListStack => Role::View,
        Sum | Mean | Prod | Max | Min | All | Any | ArgMax | ArgMin | BiasAddGrad | L2Loss => {
            Role::Reduction
        }
        FusedBatchNorm | FusedBatchNormV2 | FusedBatchNormV3 => Role::Normalization,
        Softmax | LogSoftmax | RandomShuffle => Role::Other,
        AddN
        | BiasAdd
        | Select
        | Equal
        | NotEqual
        | ClipByValue
        | Tile
        | BroadcastTo
        | Fill
        | OneHot
        | Slice
        | StridedSlice
        | Split
        | Unpack
        | Pad
        | PadV2
        | Pack
        | ConcatV2
        | TensorListGetItem
        | RandomUniform
        | StatelessRandomUniformV2 => Role::Elementwise,
        _ if is_elementwise => Role::Elementwise,
        _ => Role::Other,
    }
}

/// Whether `op` makes a tensor of one number, or an empty list. A user that needs it stored has its own buffer.
pub(super) fn is_free(ir: &Body, op: Op) -> bool {
    let constant = ir.results(op).first().and_then(|&value| ir.constant(value)?.as_dense());
    constant.is_some_and(Dense::is_splat)
        || ir.is(op, Tf::EmptyTensorList)
        || ir.is(op, Tf::TensorListReserve)
}
