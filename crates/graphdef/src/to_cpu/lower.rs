//! Replaces the TPU ops that are left once each replica has its own nodes.

use super::layout;
use super::variables::{Usages, Variables};
use crate::graph::builder::{Builder, constant, identities, identity, no_op, string_constant};
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Graph, Node};
use crate::keys::OUTPUT_SHAPES;
use atoll_dialect_tf::attrs;
use atoll_ir_core::prelude::*;

const SET_SIZE: &str = "XlaSetDynamicDimensionSize";

pub(super) fn tpu_ops(program: &mut Program) -> Result {
    let has_partitions = program.nodes().any(|(_, _, node)| layout::is_partitioned_input(node));
    let mut usages = HashMap::new();
    if has_partitions {
        let variables = Variables::of(program)?;
        for id in program.ids() {
            usages.insert(id, variables.usages(program, id, &program[id].body.ids()));
        }
    }
    for id in program.ids() {
        lower_function(&mut program[id].body, id, &usages.remove(&id).unwrap_or_default())?;
    }
    Ok(())
}

fn lower_function(graph: &mut Graph, function: FunctionId, usages: &Usages) -> Result {
    let is_resized = graph.iter().any(|(_, node)| node.op == SET_SIZE);
    for id in graph.ids() {
        if is_resized {
            // These are the shapes of padded tensors.
            graph[id].attr.remove(OUTPUT_SHAPES);
        } else {
            refuse_padding(&graph[id])?;
        }
        if !may_be_lowered(&graph[id].op) {
            continue;
        }
        let node = graph[id].clone();
        let b = &mut Builder::new(graph, id);
        let new = if layout::is_partitioned_input(&node) {
            Some(layout::partitioned_input(b, &node, function, usages.get(&id.output(0)))?)
        } else {
            replacement(b, &node)?
        };
        if let Some(new) = new {
            b.replace(id, new);
        }
    }
    Ok(())
}

/// Most nodes are ruled out by this, before they are copied.
fn may_be_lowered(op: &str) -> bool {
    op.contains("TPU")
        || op.contains("Xla")
        || op.starts_with("Segment")
        || matches!(op, "WorkerHeartbeat" | "CrossReplicaSum" | "AllToAll" | "CollectivePermute")
}

fn refuse_padding(node: &Node) -> Result {
    let is_padded = |map: Attr| map.as_array().is_some_and(|map| !map.is_empty());
    if node.op == "TPUReplicateMetadata" && node.attr("padding_map").is_some_and(is_padded) {
        return Err(node
            .error("pads its inputs by a `padding_map`, so a CPU would compute on the padding")
            .help("export the model with static shapes, or with TensorFlow 2.5 or later"));
    }
    Ok(())
}

/// What `node` becomes, given that it runs in one replica.
fn replacement(b: &mut Builder<'_>, node: &Node) -> Result<Option<Node>> {
    let data_sources = || node.inputs.iter().map(|input| input.node);
    Ok(Some(match &*node.op {
        "TPUReplicateMetadata" | "ShutdownDistributedTPU" | "TPUCompileSucceededAssert" => {
            no_op(data_sources())
        }
        "TPUCompilationResult" | "ConfigureDistributedTPU" | "WorkerHeartbeat" => {
            string_constant("").after(data_sources())
        }
        "TPUOrdinalSelector" | "ConfigureAndInitializeGlobalTPU" => {
            constant(Dense::vector(Type::I32, &[0]))
        }
        "TPURoundRobin" | "XlaReplicaId" => constant(Dense::scalar(Type::I32, 0)),
        "ShutdownTPUSystem" => constant(Dense::scalar(Type::I1, 1)),
        "TPUDummyInput" => zeros(node)?,
        "TPUReplicatedInput"
        | "TPUReplicatedOutput"
        | "XlaSharding"
        | "CrossReplicaSum"
        | "XlaAllReduce"
        | "XlaReduceScatter"
        | "AllToAll"
        | "CollectivePermute" => identity(node.first_input()?, node.ty("T")?),
        "XlaSetBound" => identity(node.first_input()?, Type::I32),
        "TPUAnnotateTensorsWithDynamicShape" => identities(node.inputs.clone(), &node.types("T")?),
        SET_SIZE => {
            // The TPU gets padded tensors, and this op says how much of each is real.
            let ([input, axis, size], ty) = (node.operands()?, node.ty("T")?);
            let (zero, one) = (b.int(0), b.int(1));
            let indices = b.add(Node::new("Range", [zero, size, one]).with("Tidx", Type::I32));
            identity(b.gather(input, ty, indices, axis), ty)
        }
        "TPUPartitionedCall" => {
            let (_ordinal, arguments) =
                node.inputs.split_last().ok_or_else(|| node.error("has no inputs"))?;
            let mut call = Node::new("StatefulPartitionedCall", arguments.iter().copied());
            call.attr = node.attr.clone();
            call.attr.remove("autotuner_thresh");
            call
        }
        // Only XLA has kernels for these.
        "SegmentSumV2" | "SegmentProdV2" | "SegmentMinV2" | "SegmentMaxV2" => {
            let op = format!("Unsorted{}", node.op.trim_end_matches("V2"));
            let mut unsorted = Node::new(&op, node.inputs.iter().copied());
            unsorted.attr = node.attr.clone();
            unsorted
        }
        "TPUPartitionedOutput" | "TPUPartitionedOutputV2" => layout::partitioned_output(b, node)?,
        "XlaSplitND" | "ReadVariableXlaSplitND" => layout::split(b, node)?,
        "XlaConcatND" | "AssignVariableXlaConcatND" => layout::concat(b, node)?,
        _ => return Ok(None),
    }))
}

fn zeros(node: &Node) -> Result<Node> {
    let shape = node.expect("shape", "a shape", |attr| attrs::as_shape(attr)?)?;
    let ty = Type::tensor(&shape, node.ty("dtype")?);
    match (Dense::element_width(ty.element()), ty.element_count()) {
        (Some(width), Some(_)) => Ok(constant(Dense::from_bytes(ty, vec![0; width]))),
        _ => Err(node.error(format_args!("cannot make a `{ty}`"))),
    }
}
