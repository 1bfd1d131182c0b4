//! The verifiers of `tf` ops.
//!
//! Every op is held to what its kind declares, and then to the shape rules of its family. A rule
//! refuses only what is known to be wrong: an unknown rank, size or value always passes.

mod calls;
mod check;
mod control_flow;
mod declared;
mod images;
mod joining;
mod math;
mod nn;
mod quantized;
mod runtime;
mod shapes;
mod slicing;
mod traits;
mod xla;

use crate::Tf;
use atoll_ir_core::{Body, Module, Op, Result};
use check::Check;

pub(crate) fn verify(ir: &Body, op: Op) -> Result {
    let Some(c) = Check::new(ir, op) else { return Ok(()) };
    declared::verify(c)?;
    traits::verify(c)?;
    verify_by_kind(c)
}

fn verify_by_kind(c: Check<'_>) -> Result {
    use Tf::*;
    match c.kind {
        All | Any => math::reduction(c),
        BatchMatMul | BatchMatMulV2 => math::batch_matmul(c),
        BatchToSpace => images::batch_to_space(c),
        BatchToSpaceND => images::batch_to_space_nd(c),
        BiasAdd | BiasAddGrad => nn::bias(c),
        Bitcast => shapes::bitcast(c),
        BroadcastGradientArgs => math::broadcast_gradient_args(c),
        Case => control_flow::branch_index(c),
        CaseRegion => control_flow::case_region(c),
        Concat | ConcatV2 => joining::concat(c),
        ConcatOffset => joining::concat_offset(c),
        Const => shapes::constant(c),
        Conv2D => nn::convolution(c, 4),
        Conv2DBackpropInput => nn::convolution_backprop_input(c),
        Conv3D => nn::convolution(c, 5),
        Cumprod | Cumsum | CumulativeLogsumexp => math::scan(c),
        DataFormatVecPermute => images::format_permutation(c),
        DynamicStitch => joining::dynamic_stitch(c),
        Einsum => math::einsum(c),
        EmptyTensorList | TensorListReserve => runtime::new_tensor_list(c),
        Equal | NotEqual => math::equality(c),
        FakeQuantWithMinMaxArgs => quantized::fake_with_attrs(c),
        FakeQuantWithMinMaxVars => quantized::fake_with_operands(c),
        FakeQuantWithMinMaxVarsPerChannel => quantized::fake_per_channel(c),
        Fill => shapes::fill(c),
        FusedBatchNorm => nn::batch_norm(c),
        GatherV2 => slicing::gather(c),
        GeneratorDatasetRegion => control_flow::generator_region(c),
        IfRegion => control_flow::branch_regions(c),
        IfrtCall => runtime::ifrt_call(c),
        InvertPermutation | RandomUniform => shapes::takes_vector(c),
        MatrixBandPart => math::band_part(c),
        MaxPoolGrad => nn::max_pool_gradient(c),
        MirrorPad | MirrorPadGrad | Pad | PadV2 => shapes::pad(c),
        OneHot => shapes::one_hot(c),
        Pack => joining::pack(c),
        ParseExampleV2 => runtime::parse_example(c),
        PwStreamResults => runtime::stream_results(c),
        Qr => math::qr(c),

        Reshape => shapes::reshape(c),
        Select => math::select(c),
        SetStaticDimensionBounds => xla::static_bounds(c),
        Shape | ShapeN => shapes::shape(c),
        Size => c.output_rank(0, 0..=0),
        Slice => slicing::slice(c),
        Softmax => nn::softmax(c),
        SoftmaxCrossEntropyWithLogits => nn::cross_entropy(c),
        SpaceToBatchND => images::space_to_batch_nd(c),
        SparseSoftmaxCrossEntropyWithLogits => nn::sparse_cross_entropy(c),
        Split => joining::split(c),
        SplitV => joining::split_by_sizes(c),
        Squeeze => shapes::squeeze(c),
        StridedSlice | StridedSliceGrad => slicing::strided_slice(c),
        TensorListStack => runtime::stack_tensor_list(c),
        TensorScatterUpdate => slicing::scatter_update(c),
        Tile => shapes::tile(c),
        ToBool => c.output_rank(0, 0..=0),
        TopKV2 => nn::top_k(c),
        Transpose => shapes::transpose(c),
        UniformDequantize
        | UniformQuantize
        | UniformQuantizedAdd
        | UniformQuantizedClipByValue
        | UniformQuantizedConvolution
        | UniformQuantizedConvolutionHybrid
        | UniformQuantizedDot
        | UniformQuantizedDotHybrid
        | UniformRequantize => quantized::uniform(c),
        Unpack => joining::unpack(c),
        UnsortedSegmentMax | UnsortedSegmentMin | UnsortedSegmentProd | UnsortedSegmentSum => {
            math::unsorted_segments(c)
        }
        VarHandleOp => runtime::one_subtype(c),
        VariableShape => shapes::variable_shape(c),
        WhileRegion => control_flow::while_region(c),
        XlaBroadcastHelper => xla::broadcast_helper(c),
        XlaConvV2 => xla::convolution(c),
        XlaReduceWindow => xla::reduce_window(c),
        XlaSelectAndScatter => xla::select_and_scatter(c),
        XlaSetDynamicDimensionSize => xla::set_dynamic_size(c),
        XlaVariadicReduce | XlaVariadicReduceV2 => xla::variadic_reduce(c),
        XlaVariadicSort => xla::variadic_sort(c),
        Yield => control_flow::yield_parent(c),
        _TfrtGetResource => runtime::get_resource(c),
        _ => Ok(()),
    }
}

pub(crate) fn verify_symbols(ir: &Body, op: Op, module: &Module) -> Result {
    use Tf::*;
    let rule: fn(Check<'_>, &Module) -> Result = match Tf::of(ir, op) {
        Some(
            BatchFunction
            | LegacyCall
            | PartitionedCall
            | StatefulPartitionedCall
            | TPUPartitionedCall,
        ) => calls::call,
        Some(Case | If) => calls::branches,
        Some(While) => calls::loop_functions,
        Some(XlaCallModule) => calls::call_module,
        Some(XlaReduceWindow) => {
            |c, module| calls::binary_function(c, "computation", module).map(drop)
        }
        Some(XlaSelectAndScatter) => calls::select_and_scatter,
        Some(XlaVariadicReduceV2) => calls::variadic_reducer,
        _ => return Ok(()),
    };
    Check::new(ir, op).map_or(Ok(()), |c| rule(c, module))
}
