//! Makes the `bf16` ops of a TPU that add up many terms do so in `f32`, and round once.
//!
//! ```text
//! y = Cumsum(x)   =>   y/Cast = Cast(x)   y/float32 = Cumsum(y/Cast)   y = Cast(y/float32)
//! ```
//!
//! Many of TensorFlow's CPU kernels round after each term, and then stop counting ones at 256.

use super::operands::operand_types;
use crate::graph::builder::{Builder, assign, cast, identities, read};
use crate::graph::program::Program;
use crate::graph::{Graph, Node, NodeId, Output};
use crate::op_type::Types;
use crate::to_cpu::placement::nodes_on_tpu;
use atoll_dialect_tf::signature::{AttrKind, Signature};
use atoll_ir_core::prelude::*;

/// The ops that accumulate, each with all its versions and gradients.
const ACCUMULATING: [&str; 45] = [
    "AccumulateN",
    "AddN",
    "AvgPool",
    "BatchMatMul",
    "BatchNormWithGlobalNormalization",
    "BiasAddGrad",
    "Conv2D",
    "Conv3D",
    "CrossReplicaSum",
    "Cumprod",
    "Cumsum",
    "CumulativeLogsumexp",
    "DepthwiseConv2dNative",
    "Dilation2DBackprop",
    "Einsum",
    "EuclideanNorm",
    "FusedBatchNorm",
    "L2Loss",
    "LRN",
    "LogSoftmax",
    "MatMul",
    "MatrixTriangularSolve",
    "MaxPool3DGrad",
    "MaxPoolGrad",
    "Mean",
    "MirrorPadGrad",
    "Prod",
    "ResizeBilinearGrad",
    "ResizeNearestNeighborGrad",
    "SegmentMean",
    "SegmentProd",
    "SegmentSum",
    "Softmax",
    "SparseReduceSum",
    "SparseSegment",
    "SparseSoftmaxCrossEntropyWithLogits",
    "SparseTensorDenseMatMul",
    "Sum",
    "TensorScatterAdd",
    "TensorScatterSub",
    "UnsortedSegmentProd",
    "UnsortedSegmentSum",
    "XlaAllReduce",
    "XlaEinsum",
    "XlaReduceScatter",
];

/// The ops that accumulate, and whose names start those of others.
const ACCUMULATING_EXACTLY: [&str; 3] = ["Conv", "ScatterNd", "ScatterNdNonAliasingAdd"];

/// The other ops that XLA runs in `bf16`, and for which TensorFlow 2.21 lists no such CPU kernel.
const WITHOUT_KERNEL: [&str; 20] = [
    "ApproximateEqual",
    "BesselI0e",
    "BesselI1e",
    "Dequantize",
    "Diag",
    "DiagPart",
    "Digamma",
    "Erfinv",
    "Igamma",
    "Igammac",
    "Lgamma",
    "LinSpace",
    "Mod",
    "Ndtri",
    "ParameterizedTruncatedNormal",
    "QuantizeAndDequantizeV2",
    "QuantizeAndDequantizeV3",
    "QuantizeAndDequantizeV4",
    "Rint",
    "TruncateMod",
];

pub(in crate::to_cpu) fn widen_sums(program: &mut Program) -> Result {
    for (function, id) in nodes_on_tpu(program) {
        let node = &program[function].body[id];
        if let Some(op) = scatter_into_tensor(node) {
            widen_scatter(&mut program[function].body, id, op)?;
        } else if is_widened(&node.op)
            && program.find(&node.op).is_none()
            && let Some(wide) = widened(node)
            && let Some(old) = operand_types(program, node)
            && let Some(new) = operand_types(program, &wide)
        {
            replace_with_casts(&mut program[function].body, id, wide, old, new);
        }
    }
    Ok(())
}

fn is_widened(op: &str) -> bool {
    ACCUMULATING.iter().any(|prefix| op.starts_with(prefix))
        || ACCUMULATING_EXACTLY.contains(&op)
        || WITHOUT_KERNEL.contains(&op)
}

/// `node` with `f32` for `bf16`, if it has that type.
fn widened(node: &Node) -> Option<Node> {
    let mut wide = None;
    for attr in Signature::find(&node.op)?.attrs() {
        if attr.kind() == AttrKind::Type && node.attr(attr.name()) == Some(Type::BF16.into()) {
            wide.get_or_insert_with(|| node.clone()).set(attr.name(), Type::F32);
        }
    }
    wide
}

/// `old` and `new` are the types of the inputs and outputs of the node, and of `wide`.
fn replace_with_casts(
    graph: &mut Graph,
    id: NodeId,
    mut wide: Node,
    old: (Types, Types),
    new: (Types, Types),
) {
    let b = &mut Builder::in_cluster(graph, id);
    let mut casts: HashMap<Output, Output> = HashMap::new();
    for (input, (from, to)) in wide.inputs.iter_mut().zip(old.0.into_iter().zip(new.0)) {
        if from != to {
            // A reference is read when the node would have read it.
            let cast = cast(*input, from, to).after(wide.controls.clone());
            *input = *casts.entry(*input).or_insert_with(|| b.add(cast));
        }
    }
    let wide = b.add_as("float32", wide).node;
    if let ([from], [to]) = (&new.1[..], &old.1[..]) {
        return b.replace(id, cast(wide.into(), *from, *to));
    }
    let mut outputs = Vec::new();
    for (port, (&from, &to)) in new.1.iter().zip(&old.1).enumerate() {
        let output = wide.output(port);
        outputs.push(if from == to { output } else { b.add(cast(output, from, to)) });
    }
    b.replace(id, identities(outputs, &old.1));
}

/// For an op that adds slices to a `bf16` variable, the one that adds them to a tensor.
fn scatter_into_tensor(node: &Node) -> Option<&'static str> {
    let op = match &*node.op {
        "ResourceScatterAdd" | "ResourceScatterNdAdd" => "TensorScatterAdd",
        "ResourceScatterSub" | "ResourceScatterNdSub" => "TensorScatterSub",
        _ => return None,
    };
    let element = node.attr("dtype").or_else(|| node.attr("T"))?;
    if element == Type::BF16.into() { Some(op) } else { None }
}

/// Slices with the same index are a sum too.
fn widen_scatter(graph: &mut Graph, id: NodeId, op: &str) -> Result {
    let node = graph[id].clone();
    let ([handle, mut indices, updates], index_type) = (node.operands()?, node.ty("Tindices")?);
    let b = &mut Builder::in_cluster(graph, id);
    let value = b.add(read(handle, Type::BF16).after(node.sources()));
    let value = b.add(cast(value, Type::BF16, Type::F32));
    let mut updates = b.add(cast(updates, Type::BF16, Type::F32));
    if !node.op.contains("Nd") {
        // These ops index rows, and also take one number for all of them.
        let last = b.int(-1);
        let rows = Node::new("ExpandDims", [indices, last]).with("T", index_type);
        indices = b.add(rows.with("Tdim", Type::I32));
        let slices = Node::new("GatherNd", [value, indices]).with("Tparams", Type::F32);
        let slices = b.add(slices.with("Tindices", index_type));
        let shape = b.shape(slices, Type::F32);
        let broadcast = Node::new("BroadcastTo", [updates, shape]).with("T", Type::F32);
        updates = b.add(broadcast.with("Tidx", Type::I32));
    }
    let sum = Node::new(op, [value, indices, updates]).with("T", Type::F32);
    let sum = b.add(sum.with("Tindices", index_type));
    let sum = b.add(cast(sum, Type::F32, Type::BF16));
    b.replace(id, assign(handle, sum, Type::BF16));
    Ok(())
}
