//! Which kernel computes each kind of op.

use super::Kernel::{self, Binary, Many, One, Unary};
use super::{
    binary, cast, gather, generate, join, layout, matrix, nn, pad, random, reduce, resize, scatter,
    search, strided, strings, unary, windows,
};
use crate::fold::number::Num;
use crate::{Tf, types};
use atoll_ir_core::Type;

pub(in crate::fold) fn find(kind: Tf) -> Option<Kernel> {
    unary::find(kind).map(Unary).or_else(|| binary::find(kind).map(Binary)).or_else(|| other(kind))
}

fn other(kind: Tf) -> Option<Kernel> {
    Some(match kind {
        Tf::AddN => One(binary::add_n),
        Tf::ApproximateEqual => One(binary::approximate_equal),
        Tf::ClipByValue => One(binary::clip),
        Tf::Equal => One(|call| binary::equal(call, true)),
        Tf::NotEqual => One(|call| binary::equal(call, false)),
        Tf::Select | Tf::SelectV2 => One(binary::select),

        Tf::Bitcast => One(cast::bitcast),
        Tf::Cast => One(cast::cast),
        Tf::ToBool => One(cast::to_bool),

        Tf::Gather | Tf::GatherV2 => One(gather::gather),
        Tf::GatherNd => One(gather::gather_nd),
        Tf::DynamicPartition => Many(gather::partition),
        Tf::InvertPermutation => One(gather::invert_permutation),
        Tf::ReverseSequence => One(gather::reverse_sequence),

        Tf::BroadcastArgs => One(generate::broadcast_args),
        Tf::Fill => One(generate::fill),
        Tf::LinSpace => One(generate::lin_space),
        Tf::OneHot => One(generate::one_hot),
        Tf::OnesLike => One(generate::ones_like),
        Tf::ZerosLike => One(generate::zeros_like),
        Tf::Rank | Tf::Shape | Tf::ShapeN | Tf::Size => Many(generate::measure),

        Tf::Concat | Tf::ConcatV2 => One(join::concat),
        Tf::Pack => One(join::pack),
        Tf::Unpack => Many(join::unpack),
        Tf::Split => Many(join::split),
        Tf::SplitV => Many(join::split_v),

        Tf::Pad | Tf::PadV2 => One(pad::pad),
        Tf::MirrorPad => One(pad::mirror_pad),
        Tf::MirrorPadGrad => One(pad::mirror_pad_back),
        Tf::BatchToSpaceND => One(pad::batch_to_space),
        Tf::SpaceToBatchND => One(pad::space_to_batch),

        Tf::IdentityN
        | Tf::PlaceholderWithDefault
        | Tf::PreventGradient
        | Tf::Snapshot
        | Tf::StopGradient
        | Tf::_EagerConst => Many(|call| Some(call.inputs.to_vec())),
        Tf::BroadcastTo => One(layout::broadcast_to),
        Tf::ConjugateTranspose => One(layout::conjugate_transpose),
        Tf::DepthToSpace | Tf::SpaceToDepth => One(layout::move_blocks),
        Tf::EnsureShape => One(layout::ensure_shape),
        Tf::ExpandDims => One(layout::expand_dims),
        Tf::Reshape => One(layout::reshape),
        Tf::Reverse | Tf::ReverseV2 => One(layout::reverse),
        Tf::Roll => One(layout::roll),
        Tf::Squeeze => One(layout::squeeze),
        Tf::Tile => One(layout::tile),
        Tf::Transpose => One(layout::transpose),

        Tf::BatchMatMul | Tf::BatchMatMulV2 | Tf::BatchMatMulV3 | Tf::MatMul => {
            One(matrix::mat_mul)
        }
        Tf::Diag => One(matrix::diag),
        Tf::DiagPart => One(matrix::diag_part),
        Tf::Einsum => One(matrix::einsum),
        Tf::MatrixBandPart => One(matrix::band_part),
        Tf::MatrixDiag | Tf::MatrixDiagV2 | Tf::MatrixDiagV3 => One(matrix::matrix_diag),
        Tf::MatrixDiagPartV3 => One(matrix::matrix_diag_part),
        Tf::MatrixSetDiag | Tf::MatrixSetDiagV2 | Tf::MatrixSetDiagV3 => One(matrix::set_diag),

        Tf::BiasAdd | Tf::BiasAddV1 => One(nn::bias_add),
        Tf::BiasAddGrad => One(nn::bias_add_grad),
        Tf::DataFormatDimMap => One(nn::map_dims),
        Tf::DataFormatVecPermute => One(nn::permute_sizes),
        Tf::L2Loss => One(nn::l2_loss),
        Tf::LeakyRelu => One(nn::leaky_relu),
        Tf::LeakyReluGrad => One(nn::leaky_relu_grad),
        Tf::LogSoftmax | Tf::Softmax => One(nn::softmax),

        Tf::StatelessRandomNormalV2
        | Tf::StatelessRandomUniformFullIntV2
        | Tf::StatelessRandomUniformIntV2
        | Tf::StatelessRandomUniformV2 => One(random::draw),

        Tf::All | Tf::Any | Tf::Max | Tf::Mean | Tf::Min | Tf::Prod | Tf::Sum => {
            One(reduce::reduce)
        }
        Tf::ArgMax => One(|call| reduce::position_of(call, |x, best| x > best)),
        Tf::ArgMin => One(|call| reduce::position_of(call, |x, best| x < best)),
        Tf::Cumprod => One(|call| reduce::scan(call, 1.0, |x, y| x * y)),
        Tf::Cumsum => One(|call| reduce::scan(call, 0.0, |x, y| x + y)),

        Tf::ResizeBilinear | Tf::ResizeNearestNeighbor => One(resize::resize),
        Tf::ResizeNearestNeighborGrad => One(resize::resize_back),

        Tf::DynamicStitch | Tf::ParallelDynamicStitch => One(scatter::stitch),
        Tf::ScatterNd => One(scatter::scatter_nd),
        Tf::SparseToDense => One(scatter::sparse_to_dense),
        Tf::TensorScatterAdd => One(|call| scatter::into_tensor(call, |x, y| x + y)),
        Tf::TensorScatterMax => One(|call| scatter::into_tensor(call, Num::max)),
        Tf::TensorScatterMin => One(|call| scatter::into_tensor(call, Num::min)),
        Tf::TensorScatterSub => One(|call| scatter::into_tensor(call, |x, y| x - y)),
        Tf::TensorScatterUpdate => One(|call| scatter::into_tensor(call, |_, y| y)),
        Tf::UnsortedSegmentMax
        | Tf::UnsortedSegmentMin
        | Tf::UnsortedSegmentProd
        | Tf::UnsortedSegmentSum => One(scatter::segments),

        Tf::Bucketize => One(search::bucketize),
        Tf::ListDiff => Many(search::list_diff),
        Tf::LowerBound => One(|call| search::bound(call, |x, value| x < value)),
        Tf::UpperBound => One(|call| search::bound(call, |x, value| x <= value)),
        Tf::TopKV2 => Many(search::top_k),
        Tf::Unique => Many(search::unique),
        Tf::Where => One(search::nonzero),

        Tf::Slice => One(strided::slice),
        Tf::StridedSlice => One(strided::strided_slice),
        Tf::StridedSliceGrad => One(strided::gradient),
        Tf::TensorStridedSliceUpdate => One(strided::update),

        Tf::Add => One(strings::add),
        Tf::ShardedFilename => One(strings::sharded_filename),
        Tf::StringJoin => One(strings::join),
        Tf::StringStrip => One(strings::strip),

        Tf::AvgPool | Tf::MaxPool => One(windows::pool),
        Tf::AvgPoolGrad => One(windows::pool_back),
        Tf::Conv2D | Tf::DepthwiseConv2dNative => One(windows::convolve),
        Tf::Conv2DBackpropInput | Tf::DepthwiseConv2dNativeBackpropInput => {
            One(windows::convolve_back)
        }
        Tf::ExtractImagePatches => One(windows::patches),

        // Their rules leave nothing for a kernel to do.
        Tf::BroadcastGradientArgs | Tf::ConcatOffset | Tf::Empty | Tf::Range => Many(|_| None),
        _ => return None,
    })
}

/// Whether TensorFlow has a CPU kernel for an op whose first operand has this element type. Only
/// the types that the op's verifier allows need an answer.
pub(super) fn accepts(kind: Tf, element: Type) -> bool {
    use Type as T;
    let lacks: &[Type] = match kind {
        Tf::Inv | Tf::RealDiv | Tf::Reciprocal => return !element.is_int(),
        Tf::ApproximateEqual | Tf::LinSpace | Tf::Rint => {
            return [T::F32, T::F64].contains(&element);
        }
        Tf::Einsum => &[T::I8, T::I16, T::U8, T::U16, T::U32, T::U64],
        Tf::BatchMatMul | Tf::BatchMatMulV2 | Tf::MatMul => &[T::I8, T::U8, T::U16, T::U32, T::U64],
        Tf::BatchMatMulV3 => &[T::F16, T::U16, T::U32, T::U64],
        Tf::ClipByValue => &[T::U32, T::U64],
        Tf::Diag | Tf::DiagPart | Tf::Lgamma => &[T::BF16],
        Tf::ListDiff => &[T::I1, T::COMPLEX64, T::COMPLEX128],
        Tf::Mod | Tf::TruncateMod => &[T::F16, T::BF16],
        Tf::Round => &[T::I8, T::I16, T::COMPLEX64, T::COMPLEX128],
        Tf::Snapshot => return !types::is_string(element),
        Tf::TensorScatterAdd | Tf::TensorScatterSub => &[T::I1],
        Tf::TensorScatterMax | Tf::TensorScatterMin => &[T::I1, T::COMPLEX64, T::COMPLEX128],
        Tf::Tile => &[T::U16],
        Tf::TruncateDiv | Tf::Unique => &[T::COMPLEX64, T::COMPLEX128],
        Tf::Where => &[T::F16],
        _ => &[],
    };
    !lacks.contains(&element)
}
