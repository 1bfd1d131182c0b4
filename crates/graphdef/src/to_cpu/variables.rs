//! Finds which handles are those of variables, what these hold, and who writes them.

use crate::graph::origins::Origins;
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Node, NodeId, Output};
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Usage {
    pub element: Type,
    /// Whether the value that it has beforehand matters.
    pub reads: bool,
    pub device_writes: bool,
    /// Whether an outside-compiled op writes it.
    pub host_writes: bool,
}

/// By the origin of the handle.
pub(super) type Usages = IndexMap<Output, Usage>;

pub(super) struct Variables {
    pub origins: Origins,
    /// For each function, how it uses each argument.
    arguments: HashMap<FunctionId, Vec<Option<Usage>>>,
}

impl Usage {
    pub(super) fn join(self, other: Usage) -> Usage {
        Usage {
            element: self.element,
            reads: self.reads || other.reads,
            device_writes: self.device_writes || other.device_writes,
            host_writes: self.host_writes || other.host_writes,
        }
    }
}

impl Variables {
    pub(super) fn of(program: &Program) -> Result<Variables> {
        let mut variables = Variables { origins: Origins::of(program)?, arguments: HashMap::new() };
        for function in program.callees_first() {
            let usages = variables.usages(program, function, &program[function].body.ids());
            let arguments = program[function].arguments.iter();
            let usages = arguments.map(|&id| usages.get(&Output::from(id)).copied()).collect();
            variables.arguments.insert(function, usages);
        }
        Ok(variables)
    }

    /// How `nodes` use each variable. A handle that stands for several counts for each as well.
    pub(super) fn usages(
        &self,
        program: &Program,
        function: FunctionId,
        nodes: &[NodeId],
    ) -> Usages {
        let body = &program[function].body;
        let origin = |handle| self.origins.get(function, handle);
        let (members, mut worklist) = (HashSet::<_>::from_iter(nodes.iter().copied()), Vec::new());
        for &id in nodes {
            let node = &body[id];
            for (slot, mut usage) in self.accesses(program, node) {
                let handle = origin(node.inputs[slot]);
                // A write from outside, or from the host, does not reach a replica's own copy.
                let overwrites = |id: &NodeId| {
                    let earlier = &body[*id];
                    earlier.op == "AssignVariableOp"
                        && members.contains(id)
                        && (!earlier.is_outside_compiled() || node.is_outside_compiled())
                        && earlier.inputs.first().is_some_and(|&input| origin(input) == handle)
                };
                if node.op == "ReadVariableOp" && node.controls.iter().any(overwrites) {
                    usage.reads = false;
                }
                worklist.push((handle, usage));
            }
        }
        let mut usages = Usages::default();
        while let Some((handle, usage)) = worklist.pop() {
            let joined = usages.get(&handle).map_or(usage, |known| known.join(usage));
            let node = &body[handle.node];
            if usages.insert(handle, joined) != Some(joined) && is_bundle(node) {
                worklist.extend(node.inputs.iter().map(|&input| (origin(input), joined)));
            }
        }
        usages
    }

    /// The inputs that `node` itself, or a function that it runs, uses as variables.
    pub(super) fn accesses(&self, program: &Program, node: &Node) -> Vec<(usize, Usage)> {
        let mut accesses = Vec::new();
        if let Some(usage) = own_usage(node) {
            accesses.extend(handle_slots(node).map(|slot| (slot, usage)));
        }
        let slots = program.first_argument(node).unwrap_or(0)..node.inputs.len();
        for callee in program.callees(node) {
            let usages = slots.clone().zip(self.arguments.get(&callee).into_iter().flatten());
            accesses.extend(usages.filter_map(|(slot, usage)| Some((slot, (*usage)?))));
        }
        if node.is_outside_compiled() {
            for (_, usage) in &mut accesses {
                usage.host_writes |= std::mem::take(&mut usage.device_writes);
            }
        }
        accesses
    }
}

/// Whether `node` gives one tensor that stands for those of several replicas or cores.
pub(super) fn is_bundle(node: &Node) -> bool {
    matches!(&*node.op, "TPUReplicatedInput" | "TPUPartitionedInput" | "TPUPartitionedInputV2")
}

pub(super) fn is_write(node: &Node) -> bool {
    own_usage(node).is_some_and(|usage| usage.device_writes)
}

/// Whether `node` writes a variable in a way that may undo what another writes at the same time.
pub(super) fn is_unguarded_write(node: &Node) -> bool {
    is_write(node) && !matches!(&*node.op, "AssignAddVariableOp" | "AssignSubVariableOp")
}

fn handle_slots(node: &Node) -> impl Iterator<Item = usize> {
    let declared = Signature::find(&node.op).into_iter().flat_map(Signature::inputs);
    let types = declared.map(|arg| arg.data_type().and_then(types::from_data_type));
    let slots = (0..node.inputs.len()).zip(types);
    slots.filter(|(_, ty)| ty.is_some_and(types::is_resource)).map(|(slot, _)| slot)
}

/// What `node` does to the variables that it is given, if it is an op on variables.
fn own_usage(node: &Node) -> Option<Usage> {
    const READERS: [&str; 2] = ["ReadVariable", "ResourceGather"];
    const OVERWRITERS: [&str; 1] = ["AssignVariable"];
    const UPDATERS: [&str; 7] = [
        "AssignAddVariableOp",
        "AssignSubVariableOp",
        "ResourceApply",
        "ResourceSparseApply",
        "ResourceScatter",
        "ResourceStridedSliceAssign",
        "ResourceCountUpTo",
    ];
    const GENERATORS: [&str; 6] = [
        "RngSkip",
        "RngReadAndSkip",
        "StatefulUniform",
        "StatefulStandardNormal",
        "StatefulTruncatedNormal",
        "StatefulRandomBinomial",
    ];
    let is_one_of = |prefixes: &[&str]| prefixes.iter().any(|prefix| node.op.starts_with(prefix));
    let element = if is_one_of(&GENERATORS) {
        Type::I64
    } else if is_one_of(&READERS) || is_one_of(&OVERWRITERS) || is_one_of(&UPDATERS) {
        node.attr("dtype").or_else(|| node.attr("T"))?.as_type()?
    } else {
        return None;
    };
    let (reads, device_writes) = (!is_one_of(&OVERWRITERS), !is_one_of(&READERS));
    Some(Usage { element, reads, device_writes, host_writes: false })
}
