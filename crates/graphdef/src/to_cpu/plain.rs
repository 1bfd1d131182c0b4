//! Replaces the TPU ops that need no knowledge of other nodes, and drops TPU devices and marks.

use super::layout;
use super::net::{Net, constant};
use super::node::{identities, identity, no_op, op};
use super::program::Program;
use super::variables::Variables;
use crate::legacy::proto::{Attrs, Function, Node};
use atoll_dialect_device::DeviceName;
use atoll_dialect_tf::{attrs, keys, types};
use atoll_ir_core::prelude::*;

/// The ops with `TPU` in their name that are converted.
const CONVERTED: [&str; 18] = [
    "ConfigureAndInitializeGlobalTPU",
    "ConfigureDistributedTPU",
    "ShutdownDistributedTPU",
    "ShutdownTPUSystem",
    "TPUAnnotateTensorsWithDynamicShape",
    "TPUCompilationResult",
    "TPUCompileSucceededAssert",
    "TPUDummyInput",
    "TPUOrdinalSelector",
    "TPUPartitionedCall",
    "TPUPartitionedInput",
    "TPUPartitionedInputV2",
    "TPUPartitionedOutput",
    "TPUPartitionedOutputV2",
    "TPUReplicateMetadata",
    "TPUReplicatedInput",
    "TPUReplicatedOutput",
    "TPURoundRobin",
];

/// Parts of the names of the other ops that only a TPU runs.
const ONLY_ON_TPU: [&str; 12] = [
    "TPU",
    "SparseCore",
    "XlaSparse",
    "WithPhysicalReplica",
    "XlaHostCompute",
    "XlaSendToHost",
    "XlaRecvFromHost",
    "XlaRecvAtHost",
    "XlaSendFromHost",
    "XlaSpmd",
    "XlaRemoveDynamicDimensionSize",
    "XlaLocalSparse",
];

const MAX_NAMED: usize = 20;
const SET_SIZE: &str = "XlaSetDynamicDimensionSize";

/// Fails with one error for each kind of op that has no CPU form.
pub(super) fn refuse_unconvertible(program: &Program<'_>) -> Result {
    let mut by_op: IndexMap<&str, Vec<(&Node<'_>, &str)>> = IndexMap::default();
    for function in &program.functions {
        for node in &function.nodes {
            if ONLY_ON_TPU.iter().any(|part| node.op.contains(part))
                && !CONVERTED.contains(&&*node.op)
                && program.find(&node.op).is_none()
            {
                by_op.entry(&node.op).or_default().push((node, function.name()));
            }
        }
    }
    Diagnostic::fail_with_all(by_op.into_iter().map(|(op, nodes)| {
        let mut names =
            Vec::from_iter(nodes.iter().take(MAX_NAMED).map(|(node, function)| match *function {
                "" => format!("`{}`", node.name),
                function => format!("`{}` in `{function}`", node.name),
            }));
        names.extend(
            (nodes.len() > MAX_NAMED).then(|| format!("and {} more", nodes.len() - MAX_NAMED)),
        );
        let message = format!("`{op}` has no form that runs on a CPU: {}", names.join(", "));
        Diagnostic::error(Loc::named(&*nodes[0].0.name, Loc::Unknown), message).help(advice(op))
    }))
}

fn advice(op: &str) -> &'static str {
    if op.contains("Embedding") || op.contains("Sparse") {
        "export the model with ordinary lookups, as `TPUEmbeddingForServing` makes them"
    } else if op.contains("Execute") || op.contains("Compile") || op.starts_with('_') {
        "this graph is already compiled for TPUs; convert the one that it was compiled from"
    } else {
        "export the model without this op"
    }
}

pub(super) fn lower(program: &mut Program<'_>) -> Result {
    let variables = Variables::of(program);
    for index in 0..program.functions.len() {
        let function = &program.functions[index];
        let usages = variables.usages(program, function.nodes.iter());
        let is_resized = function.nodes.iter().any(|node| node.op == SET_SIZE);
        let mut net = Net::beside(function);
        for node in &function.nodes {
            if node.op == "TPUReplicateMetadata"
                && !is_resized
                && node
                    .attr("padding_map")
                    .is_some_and(|map| map.as_array().is_some_and(|map| !map.is_empty()))
            {
                return Err(node
                    .error(
                        "pads its inputs by a `padding_map`, so a CPU would compute on the padding",
                    )
                    .help("export the model with static shapes, or with TensorFlow 2.5 or later"));
            }
            net.begin(node);
            let new = match layout::lower(&mut net, node, &usages)? {
                None => replacement(&mut net, node)?,
                new => new,
            };
            match new {
                Some(new) => net.finish(new),
                None => net.nodes.push(node.clone()),
            }
        }
        let function = &mut program.functions[index];
        function.nodes = net.nodes;
        unmark(function, is_resized);
    }
    Ok(())
}

/// What `node` becomes, given that it runs in one replica.
fn replacement<'a>(net: &mut Net<'a>, node: &Node<'a>) -> Result<Option<Node<'a>>> {
    let first = || node.data().first().ok_or_else(|| node.error("has no inputs"));
    Ok(Some(match &*node.op {
        "TPUReplicateMetadata" | "ShutdownDistributedTPU" | "TPUCompileSucceededAssert" => {
            no_op(node.data())
        }
        "TPUCompilationResult" | "ConfigureDistributedTPU" | "WorkerHeartbeat" => {
            constant(Dense::from_strings(Type::scalar(types::string()), [Bytes::from("")]))
                .after(node.data())
        }
        "TPUOrdinalSelector" | "ConfigureAndInitializeGlobalTPU" => {
            constant(Dense::vector(Type::I32, &[0]))
        }
        "TPURoundRobin" | "XlaReplicaId" => constant(Dense::scalar(Type::I32, 0)),
        "ShutdownTPUSystem" => constant(Dense::scalar(Type::I1, 1)),
        "TPUDummyInput" => {
            let (element, shape) = (
                node.ty("dtype")?,
                node.expect("shape", "a shape", |attr| attrs::as_shape(attr)?)?,
            );
            let ty = Type::tensor(&shape, element);
            let width = Dense::element_width(element).filter(|_| ty.element_count().is_some());
            constant(Dense::from_bytes(
                ty,
                vec![0; width.ok_or_else(|| node.error(format_args!("cannot make a `{ty}`")))?],
            ))
        }
        "TPUReplicatedInput" => identity(node.operands::<1>()?[0], node.ty("T")?),
        "TPUReplicatedOutput" => {
            let count = layout::count(node, "num_replicas")?;
            identities(vec![first()?; count], &vec![node.ty("T")?; count])
        }
        "XlaSharding" | "CrossReplicaSum" | "XlaAllReduce" | "XlaReduceScatter" | "AllToAll"
        | "CollectivePermute" => identity(first()?, node.ty("T")?),
        "XlaSetBound" => identity(first()?, Type::I32),
        "TPUAnnotateTensorsWithDynamicShape" => identities(node.data(), &node.types("T")?),
        SET_SIZE => {
            // The TPU gets padded tensors, and this op says how much of each is real.
            let ([input, axis, size], ty) = (node.operands()?, node.ty("T")?);
            let (zero, one) = (net.int(0), net.int(1));
            let indices = net.add(op("Range", [&zero, size, &one]).with("Tidx", Type::I32));
            identity(&net.gather(input, ty, &indices, axis), ty)
        }
        "TPUPartitionedCall" => {
            let (_ordinal, args) =
                node.data().split_last().ok_or_else(|| node.error("has no inputs"))?;
            let mut call = op("StatefulPartitionedCall", args);
            call.attrs
                .0
                .extend(node.attrs.0.iter().filter(|(key, _)| key != "autotuner_thresh").cloned());
            call
        }
        _ => return Ok(None),
    }))
}

/// `is_resized` says that the shapes noted on the nodes are those of padded tensors.
fn unmark(function: &mut Function<'_>, is_resized: bool) {
    for node in &mut function.nodes {
        if !is_local(&node.device) {
            node.device = "".into();
        }
        drop_marks(&mut node.attrs);
        if is_resized {
            node.attrs.remove(crate::OUTPUT_SHAPES);
        }
    }
    drop_marks(&mut function.attrs);
    function.arg_attrs.iter_mut().for_each(|(_, attrs)| drop_marks(attrs));
}

fn drop_marks(attrs: &mut Attrs<'_>) {
    const MARKS: [&str; 9] = [
        "_tpu_",
        keys::REPLICATION_INFO,
        keys::COMPILE_DEVICE_TYPE,
        keys::OUTSIDE_COMPILATION,
        keys::XLA_SHARDING,
        keys::ICI_WEIGHT_DISTRIBUTION,
        "_pivot_for_cluster",
        "_xla_inferred_shapes",
        "_composite_device",
    ];
    attrs.0.retain(|(key, _)| !MARKS.iter().any(|mark| key.starts_with(mark)));
}

/// Whether a lone machine with no TPU may have this device.
fn is_local(device: &str) -> bool {
    DeviceName::parse(device).is_none_or(|name| {
        name.job.is_none_or(|job| job == "localhost")
            && name.task.max(name.replica).unwrap_or(0) == 0
            && name.kind.is_none_or(|kind| !kind.contains("TPU") && kind != "COMPOSITE")
    })
}
