//! Finds which handles are those of variables, what these hold, and whether they are written.

use super::node::{port, source};
use super::program::Program;
use crate::legacy::proto::{Function, Node};
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::{keys, types};
use atoll_ir_core::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Usage {
    pub element: Type,
    pub is_written: bool,
}

/// By the source and the port of the handle.
pub(super) type Usages<'n> = IndexMap<(&'n str, usize), Usage>;

/// For each function, how it uses each argument.
pub(super) struct Variables(Vec<Vec<Option<Usage>>>);

impl Variables {
    pub fn of(program: &Program<'_>) -> Variables {
        let mut variables = Variables(vec![Vec::new(); program.functions.len()]);
        for index in program.callees_first() {
            let Function { nodes, signature, .. } = &program.functions[index];
            let usages = variables.usages(program, nodes.iter());
            variables.0[index] =
                signature.inputs.iter().map(|arg| usages.get(&(&*arg.name, 0)).copied()).collect();
        }
        variables
    }

    /// How `nodes` use each handle, directly or through others of them that pass it on.
    pub fn usages<'n, 'a: 'n>(
        &self,
        program: &Program<'_>,
        nodes: impl Iterator<Item = &'n Node<'a>>,
    ) -> Usages<'n> {
        let by_name: IndexMap<&str, &Node<'_>> = nodes.map(|node| (&*node.name, node)).collect();
        let mut pending =
            Vec::from_iter(by_name.values().flat_map(|node| self.direct(program, node)));
        let mut usages = Usages::default();
        while let Some((edge, usage)) = pending.pop() {
            let handle = (source(edge), port(edge));
            if usages.get(&handle).is_some_and(|known| known.is_written || !usage.is_written) {
                continue;
            }
            usages.insert(handle, usage);
            let Some(node) = by_name.get(handle.0) else { continue };
            let passed = match &*node.op {
                "Identity" | "Enter" | "Exit" | "Switch" | "NextIteration" | "XlaSharding" => {
                    node.data().get(..1)
                }
                "Merge"
                | "TPUReplicatedInput"
                | "TPUPartitionedInput"
                | "TPUPartitionedInputV2" => Some(node.data()),
                "IdentityN" | "While" | "StatelessWhile" => {
                    node.data().get(handle.1..).and_then(|rest| rest.get(..1))
                }
                _ => None,
            };
            pending.extend(passed.into_iter().flatten().map(|edge| (&**edge, usage)));
        }
        usages
    }

    /// The inputs that `node` itself, or a function that it runs, uses as variables.
    pub fn direct<'n>(&self, program: &Program<'_>, node: &'n Node<'_>) -> Vec<(&'n str, Usage)> {
        if let Some(mut usage) = access(node) {
            // On a TPU too, each replica runs its host ops on the variable itself.
            usage.is_written &= node.attrs.get(keys::OUTSIDE_COMPILATION).is_none();
            let inputs = Signature::find(&node.op).into_iter().flat_map(Signature::inputs);
            let is_handle = inputs.map(|arg| {
                arg.data_type().and_then(types::from_data_type).is_some_and(types::is_resource)
            });
            let handles = node.data().iter().zip(is_handle).filter(|(_, is_handle)| *is_handle);
            return handles.map(|(edge, _)| (&**edge, usage)).collect();
        }
        let args = node.data().iter().skip(node.first_argument().unwrap_or(0));
        let pairs =
            program.callees(node).into_iter().flat_map(|callee| args.clone().zip(&self.0[callee]));
        pairs.filter_map(|(edge, usage)| Some((&**edge, (*usage)?))).collect()
    }
}

/// What `node` does to the variables that it is given, if it is an op on variables.
fn access(node: &Node<'_>) -> Option<Usage> {
    const WRITERS: [&str; 5] = [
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
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| node.op.starts_with(prefix));
    if starts_with(&GENERATORS) {
        return Some(Usage { element: Type::I64, is_written: true });
    }
    let is_written =
        starts_with(&WRITERS) || node.op.starts_with("Assign") && node.op.contains("Variable");
    if !is_written && !starts_with(&["ReadVariable", "ResourceGather"]) {
        return None;
    }
    Some(Usage { element: node.attr("dtype").or_else(|| node.attr("T"))?.as_type()?, is_written })
}
