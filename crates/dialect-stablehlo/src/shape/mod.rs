//! The rule of each op: what it asks of its operands and attributes, and the types that it gives.
//!
//! One rule serves three callers. The verifier holds the declared results to it, shape inference
//! refines them by it, and a run applies it to the actual shapes of an op with dynamic ones.

mod collectives;
mod control;
mod elementwise;
mod indexing;
mod layout;
mod linear;
mod reductions;
mod site;

pub(crate) use site::Site;

use crate::code::Code;
use atoll_ir_core::Type;
use site::Checked;
use smallvec::smallvec;

/// The types of the results, unless a tensor's rank is unknown. The op has the operands and the
/// attributes that its signature asks for.
pub(crate) fn infer(site: Site<'_>) -> Checked<Option<atoll_ir_core::Types>> {
    let is_unranked = |ty: Type| ty.is_tensor() && ty.rank().is_none();
    let declared = site.op.results().iter().map(|&result| site.op.ir.ty(result));
    let has_unranked = site.operands.iter().copied().chain(declared).any(is_unranked);
    if has_unranked && !matches!(site.op.code, Code::CustomCall | Code::Composite) {
        return Ok(None);
    }
    rule(site).map(Some)
}

/// As [`infer`], for operands that all have a rank.
pub(crate) fn rule(site: Site<'_>) -> Checked {
    use Code::*;
    match site.op.code {
        Constant | ChloConstant => elementwise::constant(site),
        BitcastConvert => elementwise::bitcast(site),

        Broadcast => layout::broadcast(site),
        BroadcastInDim | DynamicBroadcastInDim => layout::broadcast_in_dim(site),
        Concatenate => layout::concatenate(site),
        Iota | DynamicIota => layout::iota(site),
        Pad | DynamicPad => layout::pad(site),
        Reshape | DynamicReshape => layout::reshape(site),
        Reverse => layout::reverse(site),
        Slice | RealDynamicSlice => layout::slice(site),
        Transpose => layout::transpose(site),
        GetDimensionSize | SetDimensionSize => layout::dimension_size(site),

        DynamicSlice => indexing::dynamic_slice(site),
        DynamicUpdateSlice => indexing::dynamic_update_slice(site),
        Gather | DynamicGather => indexing::gather(site),
        Scatter => indexing::scatter(site),
        TorchIndexSelect => indexing::index_select(site),

        Reduce => reductions::reduce(site),
        ReduceWindow => reductions::reduce_window(site),
        SelectAndScatter => reductions::select_and_scatter(site),
        Map => reductions::map(site),
        Sort => reductions::sort(site),
        ChloTopK => reductions::top_k(site),
        ChloScan => reductions::scan(site),
        BatchNormGrad | BatchNormInference | BatchNormTraining => reductions::batch_norm(site),

        Dot => linear::dot(site),
        DotGeneral => linear::dot_general(site),
        ChloRaggedDot => linear::ragged_dot(site),
        Convolution | DynamicConv => linear::convolution(site),
        Cholesky => linear::cholesky(site),
        TriangularSolve => linear::triangular_solve(site),
        Fft => linear::fft(site),
        Einsum | UnaryEinsum => site.made(site.declared()),

        AllGather | AllReduce | AllToAll | ReduceScatter | CollectiveBroadcast
        | CrossReplicaSum => collectives::grouped(site),
        CollectivePermute => collectives::permute(site),
        Infeed | Outfeed | Recv | Send => collectives::transfer(site),
        PartitionId | ReplicaId => Ok(smallvec![Type::scalar(Type::U32)]),
        Rng => elementwise::rng(site),
        RngBitGenerator => Ok(smallvec![site.operands[0], site.op.result_type(1)]),

        If | Case => control::branches(site),
        While => control::while_loop(site),
        Composite => control::composite(site),
        CustomCall => control::custom_call(site),
        GetTupleElement => control::tuple_element(site),
        Tuple => Ok(smallvec![Type::new(atoll_ir_core::TypeKind::Tuple(site.operands))]),
        OptimizationBarrier => Ok(site.operands.into()),
        AfterAll | CreateToken | Return => Ok(site.op.ir.result_types(site.op.op)),

        _ => elementwise::elementwise(site),
    }
}
