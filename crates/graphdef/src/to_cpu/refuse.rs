//! Names the nodes that have no form for a CPU, before anything is converted.

use crate::graph::Node;
use crate::graph::program::Program;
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

/// Fails with one error for each kind of op that has no CPU form.
pub(super) fn ops_without_cpu_form(program: &Program) -> Result {
    let mut by_op: IndexMap<&str, Vec<(&Node, &str)>> = IndexMap::default();
    for (function, _, node) in program.nodes() {
        if is_refused(node) && program.find(&node.op).is_none() {
            by_op.entry(&node.op).or_default().push((node, program[function].def.name()));
        }
    }
    Diagnostic::fail_with_all(by_op.into_iter().map(|(op, nodes)| refusal(op, &nodes)))
}

fn is_refused(node: &Node) -> bool {
    match &*node.op {
        "XlaCustomCall" | "XlaCustomCallV2" => {
            let target = node.text("call_target_name").or_else(|| node.text("target_name"));
            target.is_some_and(|target| target.starts_with("tpu_"))
        }
        op => ONLY_ON_TPU.iter().any(|part| op.contains(part)) && !CONVERTED.contains(&op),
    }
}

fn refusal(op: &str, nodes: &[(&Node, &str)]) -> Diagnostic {
    let name = |&(node, function): &(&Node, &str)| match function {
        "" => format!("`{}`", node.name),
        _ => format!("`{}` in `{function}`", node.name),
    };
    let mut names = Vec::from_iter(nodes.iter().take(MAX_NAMED).map(name));
    if nodes.len() > MAX_NAMED {
        names.push(format!("and {} more", nodes.len() - MAX_NAMED));
    }
    let message = format!("`{op}` has no form that runs on a CPU: {}", names.join(", "));
    Diagnostic::error(Loc::named(&*nodes[0].0.name, Loc::Unknown), message).help(advice(op))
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
