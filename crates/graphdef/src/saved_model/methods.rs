//! Compiles a model of TensorFlow 2, and leaves it one.
//!
//! Python loads such a model by its traced functions, and a session's signatures call the same ones.
//! So each of them that needs the bridge gets a compiled body, and keeps its name, its arguments and its
//! results. Nothing else in the file changes.

use super::objects::{Objects, variable_type};
use crate::export::export_graphs;
use crate::graph::{check_functions, closure};
use crate::import::import_functions;
use crate::library::{append, callees, reachable, retain};
use crate::session::parts::{Kernels, functions_with, is_for_tpu, must_compile};
use crate::value;
use atoll_dialect_tf::{keys, types};
use atoll_ir_core::Registry;
use atoll_ir_core::prelude::*;
use atoll_proto::saved_object::Kind;
use atoll_proto::{FunctionDef, FunctionDefLibrary, MetaGraphDef, NodeDef, OpDef};
use std::mem::take;

/// Traced functions of a model that need the same bridge.
///
/// Run the bridge on what [`Methods::find`] gives, and hand the result to [`Methods::replace`].
pub struct Methods {
    names: Vec<String>,
    op_defs: Vec<OpDef>,
}

impl Methods {
    /// Those for a TPU and those for XLA elsewhere, if there are any, each with a module in which they
    /// are the entry functions. It has not been verified.
    pub fn find(meta: &MetaGraphDef, registry: &Registry) -> Result<Vec<(Methods, Module)>> {
        let (library, traced) =
            (&meta.graph_def.library, &meta.object_graph_def.concrete_functions);
        let (objects, for_tpu) =
            (Objects::of(meta)?, functions_with(library, is_for_tpu, Kernels::Left));
        let mut groups = [Vec::new(), Vec::new()];
        for function in to_compile(meta) {
            let mut bound = Vec::new();
            for &id in &traced[function.name()].bound_inputs {
                bound.push(match objects.kind(id as usize) {
                    Some(Kind::Variable(it)) => {
                        Some(Type::scalar(types::resource(&[variable_type(it)?])))
                    }
                    _ => None,
                });
            }
            groups[usize::from(!for_tpu.contains(function.name()))].push((function, bound));
        }
        let mut found = Vec::new();
        for group in groups.iter().filter(|group| !group.is_empty()) {
            let imported = import_functions(meta, group, registry)?;
            let names = group.iter().map(|(function, _)| function.name().to_owned()).collect();
            found.push((Methods { names, op_defs: imported.op_defs }, imported.module));
        }
        Ok(found)
    }

    /// Gives the functions in `meta` their bodies in `compiled`, which must have been verified.
    pub fn replace(&self, meta: &mut MetaGraphDef, compiled: &Module) -> Result {
        let (_, mut new) = export_graphs(compiled, [], &self.op_defs)?;
        let names: HashSet<&str> = self.names.iter().map(String::as_str).collect();
        // What is left to a kernel has kept its name, and is better taken from the file.
        let left = reachable(&new, left_to_kernels(&new));
        let is_method = |function: &mut FunctionDef| names.contains(function.name());
        let mut methods = Vec::from_iter(new.function.extract_if(.., is_method));
        retain(&mut new, &|name| !left.contains(name) && !names.contains(name));

        let graph = meta.graph_def.get_or_insert_default();
        let library = graph.library.get_or_insert_default();
        let old = reachable(library, self.names.iter().cloned());
        let mut bodies = Vec::from_iter(methods.iter_mut().map(|it| take(&mut it.node_def)));
        append(library, new, &mut bodies);
        let mut methods: HashMap<_, _> =
            methods.into_iter().zip(bodies).map(|it| (it.0.name().to_owned(), it)).collect();
        for function in &mut library.function {
            if let Some((method, nodes)) = methods.remove(function.name()) {
                set_body(function, method, nodes);
            }
        }

        // What only the old bodies called is of no use any more.
        let mut roots = Vec::from_iter(meta.object_graph_def.concrete_functions.keys().cloned());
        roots.extend(meta.meta_info_def.function_aliases.keys().cloned());
        roots.extend(library.registered_gradients.iter().map(|it| it.gradient_func.clone()));
        roots.extend(
            library.function.iter().map(|it| it.name().to_owned()).filter(|it| !old.contains(it)),
        );
        let used = reachable(library, roots.into_iter().chain(graph.node.iter().flat_map(callees)));
        retain(library, &|name| used.contains(name));
        check_functions(library)
    }
}

/// The traced functions that are nearest above each cluster and each call that XLA must compile.
fn to_compile(meta: &MetaGraphDef) -> Vec<&FunctionDef> {
    let library: &FunctionDefLibrary = &meta.graph_def.library;
    // What is compiled as a whole when it runs can hold no op that compiles.
    let is_whole = |function: &&FunctionDef| {
        let marked = function.attr.get(keys::XLA_MUST_COMPILE);
        marked.is_some_and(|marked| value::read(marked).ok() == Some(true.into()))
    };
    let wholes = library.function.iter().filter(is_whole).map(|it| it.name().to_owned());
    let inside = reachable(library, wholes.chain(left_to_kernels(library)));
    let can_change = |name: &str| {
        meta.object_graph_def.concrete_functions.contains_key(name) && !inside.contains(name)
    };

    let mut callers = HashMap::<String, Vec<&str>>::new();
    for function in &library.function {
        for callee in function.node_def.iter().flat_map(|node| Kernels::Left.callees(node)) {
            callers.entry(callee).or_default().push(function.name());
        }
    }
    let is_marked = |node: &NodeDef| is_for_tpu(node) || must_compile(node);
    let holders = library.function.iter().filter(|it| it.node_def.iter().any(is_marked));
    let above = closure(holders.map(FunctionDef::name), |name| {
        let further = if can_change(name) { None } else { callers.get(name) };
        further.into_iter().flatten().copied()
    });
    library
        .function
        .iter()
        .filter(|it| above.contains(it.name()) && can_change(it.name()))
        .collect()
}

/// The functions that a `TPUPartitionedCall` compiles itself.
fn left_to_kernels(library: &FunctionDefLibrary) -> impl Iterator<Item = String> {
    let nodes = library.function.iter().flat_map(|function| &function.node_def);
    nodes.filter(|node| node.op == "TPUPartitionedCall").flat_map(callees)
}

/// Leaves `function` its attributes, and all that it says of its arguments and results but their names.
fn set_body(function: &mut FunctionDef, mut new: FunctionDef, nodes: Vec<NodeDef>) {
    let (signature, given) =
        (function.signature.get_or_insert_default(), new.signature.take().unwrap_or_default());
    let ends = signature.input_arg.iter_mut().chain(&mut signature.output_arg);
    for (end, named) in ends.zip(given.input_arg.into_iter().chain(given.output_arg)) {
        end.name = named.name;
    }
    signature.control_output = given.control_output;
    (function.node_def, function.ret, function.control_ret) = (nodes, new.ret, new.control_ret);
}
