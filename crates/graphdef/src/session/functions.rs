//! Exchanges the functions of the parts for those that the bridge made of them.

use super::parts::{Part, callees};
use crate::graph::{Graph, closure};
use crate::value::{function_names, rename_functions};
use atoll_ir_core::collections::{HashMap, HashSet, IndexSet};
use atoll_proto::{Attrs, FunctionDefLibrary, MetaGraphDef, NodeDef};

/// Takes out of the library of `meta` what only `parts` used, and adds `new`, which `compiled` use.
pub(super) fn replace(
    meta: &mut MetaGraphDef,
    graph: &Graph,
    parts: &[Part],
    compiled: &mut [Vec<NodeDef>],
    mut new: FunctionDefLibrary,
) {
    // What is left to a kernel has kept its name, and is better taken from the file.
    let all = compiled.iter().flatten().chain(new.function.iter().flat_map(|it| &it.node_def));
    let left =
        reachable(&new, all.filter(|node| node.op == "TPUPartitionedCall").flat_map(callees));
    retain(&mut new, &|name| !left.contains(name));

    let has_object_graph = meta.object_graph_def.is_set();
    let Some(library) = library_mut(meta, !new.function.is_empty()) else { return };
    if !has_object_graph {
        let replaced: HashSet<_> = parts.iter().flat_map(|part| &part.nodes).collect();
        let old = reachable(library, replaced.iter().flat_map(|&&id| callees(&graph[id])));
        let others = library.function.iter().map(|it| it.name().to_owned());
        let hosts = graph.iter().filter(|(id, _)| !replaced.contains(id));
        let roots = others.filter(|name| !old.contains(name)).chain(left);
        let used = reachable(library, roots.chain(hosts.flat_map(|(_, node)| callees(node))));
        retain(library, &|name| used.contains(name));
    }

    let mut taken: HashSet<String> = library.function.iter().map(|it| it.name().into()).collect();
    let clashes = Vec::from_iter(new.function.iter().filter(|it| !taken.insert(it.name().into())));
    let mut names = HashMap::new();
    for function in clashes {
        let mut numbered = (1..).map(|number| format!("{}_{number}", function.name()));
        let free = numbered.find(|name| taken.insert(name.clone()));
        names.extend(free.map(|free| (function.name().to_owned(), free)));
    }
    if !names.is_empty() {
        rename(&mut new, compiled, &names);
    }
    library.function.append(&mut new.function);
    library.gradient.append(&mut new.gradient);
}

fn library_mut(meta: &mut MetaGraphDef, is_needed: bool) -> Option<&mut FunctionDefLibrary> {
    let library = &mut meta.graph_def.get_or_insert_default().library;
    if is_needed || library.is_set() { Some(library.get_or_insert_default()) } else { None }
}

/// The functions among `roots`, and all that those name.
fn reachable(
    library: &FunctionDefLibrary,
    roots: impl Iterator<Item = String>,
) -> IndexSet<String> {
    let functions: HashMap<_, _> = library.function.iter().map(|it| (it.name(), it)).collect();
    let gradients = library.gradient.iter().map(|it| (&*it.function_name, &it.gradient_func));
    let gradients: HashMap<_, _> = gradients.collect();
    let known = |name: String| functions.get_key_value(&*name).map(|(&name, _)| name);
    let found = closure(roots.filter_map(known), |name| {
        let named = functions[name].node_def.iter().flat_map(callees);
        let named = named.chain(functions[name].attr.values().flat_map(function_names));
        named.chain(gradients.get(name).map(|&it| it.clone())).filter_map(known)
    });
    found.into_iter().map(str::to_owned).collect()
}

fn retain(library: &mut FunctionDefLibrary, keep: &dyn Fn(&str) -> bool) {
    library.function.retain(|function| keep(function.name()));
    library.gradient.retain(|gradient| keep(&gradient.function_name));
}

fn rename(
    library: &mut FunctionDefLibrary,
    graphs: &mut [Vec<NodeDef>],
    names: &HashMap<String, String>,
) {
    let in_name = |name: &mut String| {
        if let Some(new) = names.get(name) {
            name.clone_from(new);
        }
    };
    let in_attrs = |attrs: &mut Attrs| {
        for value in attrs.values_mut() {
            if let Some(new) = rename_functions(value, &mut |name| names.get(name).cloned()) {
                *value = new;
            }
        }
    };
    for function in &mut library.function {
        in_name(&mut function.signature.get_or_insert_default().name);
        in_attrs(&mut function.attr);
    }
    for gradient in &mut library.gradient {
        in_name(&mut gradient.function_name);
        in_name(&mut gradient.gradient_func);
    }
    let bodies = library.function.iter_mut().map(|function| &mut function.node_def);
    for node in bodies.chain(graphs).flatten() {
        in_name(&mut node.op);
        in_attrs(&mut node.attr);
    }
}
