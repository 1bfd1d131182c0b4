//! Running a kernel on constants, where TensorFlow would, and within bounds.

use crate::kernel::{self, Kernel};
use crate::{Tf, types};
use atoll_ir_core::{Body, Dense, Op, Type};
use atoll_kernels::{Limits, Result, Tensor};
use smallvec::SmallVec;

const LIMITS: Limits = Limits { bytes: 1 << 28, steps: 1 << 28, is_portable: true };

/// The kernel that folds this kind of op.
pub(super) fn find(kind: Tf) -> Option<Kernel> {
    match kind {
        // TensorFlow keeps these, or has no CPU kernel for them.
        Tf::Const | Tf::Identity => None,
        // Their rules leave nothing for a kernel to do.
        Tf::Empty | Tf::Range => None,
        _ if kind.name().starts_with("tf.Xla") => None,
        _ => kernel::find(kind),
    }
}

/// The results of `op`, unless computing them fails.
pub(super) fn run(ir: &Body, op: Op, kind: Tf, inputs: &[&Dense]) -> Option<Vec<Dense>> {
    if !runs_on_cpu(ir, op, kind, inputs) {
        return None;
    }
    let kernel = find(kind)?;
    let inputs: SmallVec<[Tensor; 4]> =
        inputs.iter().map(|input| kernel::to_tensor(input).ok()).collect::<Option<_>>()?;
    LIMITS.apply(|| kernel.run(ir, op, &inputs)).ok()?.iter().map(to_constant).collect()
}

/// The constant that `work` computes within the limits.
pub(super) fn constant(work: impl FnOnce() -> Result<Tensor>) -> Option<Dense> {
    to_constant(&LIMITS.apply(work).ok()?)
}

/// A tensor may share one long string many times over, and a constant spells each out.
fn to_constant(tensor: &Tensor) -> Option<Dense> {
    let text: u64 = tensor.stored_strings().iter().map(|text| text.len() as u64).sum();
    (text <= LIMITS.bytes).then(|| kernel::to_dense(tensor))
}

/// Whether TensorFlow has a CPU kernel for these operands and attributes. The kernels here take
/// more, as a TPU does. `tests/reference/folding.py` checks this against TensorFlow's folding.
fn runs_on_cpu(ir: &Body, op: Op, kind: Tf, inputs: &[&Dense]) -> bool {
    use Type as T;
    let Some(element) = inputs.first().map(|input| input.ty().element()) else { return false };
    let lacks: &[Type] = match kind {
        Tf::Inv | Tf::RealDiv | Tf::Reciprocal => return !element.is_int(),
        Tf::ApproximateEqual | Tf::LinSpace | Tf::Rint => {
            return [T::F32, T::F64].contains(&element);
        }
        Tf::Snapshot => return !types::is_string(element),
        Tf::AvgPool
        | Tf::AvgPoolGrad
        | Tf::Conv2D
        | Tf::Conv2DBackpropInput
        | Tf::DepthToSpace
        | Tf::DepthwiseConv2dNative
        | Tf::DepthwiseConv2dNativeBackpropInput
        | Tf::MaxPool
        | Tf::SpaceToDepth => return ir.str_attr(op, "data_format").is_none_or(|f| f == "NHWC"),
        Tf::Einsum => &[T::I8, T::I16, T::U8, T::U16, T::U32, T::U64],
        Tf::BatchMatMul | Tf::BatchMatMulV2 | Tf::MatMul => &[T::I8, T::U8, T::U16, T::U32, T::U64],
        Tf::BatchMatMulV3 => &[T::F16, T::U16, T::U32, T::U64],
        Tf::ClipByValue => &[T::U32, T::U64],
        Tf::Diag | Tf::DiagPart | Tf::Lgamma => &[T::BF16],
        Tf::ListDiff => &[T::I1, T::COMPLEX64, T::COMPLEX128],
        Tf::Mod | Tf::TruncateMod => &[T::F16, T::BF16],
        Tf::Round => &[T::I8, T::I16, T::COMPLEX64, T::COMPLEX128],
        Tf::TensorScatterAdd | Tf::TensorScatterSub => &[T::I1],
        Tf::TensorScatterMax | Tf::TensorScatterMin => &[T::I1, T::COMPLEX64, T::COMPLEX128],
        Tf::Tile => &[T::U16],
        Tf::TruncateDiv | Tf::Unique => &[T::COMPLEX64, T::COMPLEX128],
        Tf::Where => &[T::F16],
        _ => &[],
    };
    !lacks.contains(&element)
}
