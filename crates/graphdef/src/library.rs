//! Follows, drops and adds the functions of a stored library.

use crate::graph::closure;
use crate::value::{function_names, rename_functions};
use atoll_ir_core::collections::{HashMap, HashSet, IndexSet};
use atoll_proto::{Attrs, FunctionDefLibrary, GraphDef, NodeDef};

/// The names that may be those of functions that `node` runs.
pub(crate) fn callees(node: &NodeDef) -> impl Iterator<Item = String> {
    let attrs = if node.op == "Const" { None } else { Some(node.attr.values()) };
    attrs.into_iter().flatten().flat_map(function_names).chain([node.op.clone()])
}

/// Adds `new`, which `graphs` use, to `library`. A function whose name is taken gets another.
pub(crate) fn append(
    library: &mut FunctionDefLibrary,
    mut new: FunctionDefLibrary,
    graphs: &mut [Vec<NodeDef>],
) {
    let mut taken: HashSet<String> = library.function.iter().map(|it| it.name().into()).collect();
    let clashes = Vec::from_iter(new.function.iter().filter(|it| !taken.insert(it.name().into())));
    let mut names = HashMap::new();
    for function in clashes {
        let mut numbered = (1..).map(|number| format!("{}_{number}", function.name()));
        let free = numbered.find(|name| taken.insert(name.clone()));
        names.extend(free.map(|free| (function.name().to_owned(), free)));
    }
    if !names.is_empty() {
        rename(&mut new, graphs, &names);
    }
    library.function.append(&mut new.function);
    library.gradient.append(&mut new.gradient);
}

/// The functions among `roots`, and all that those name.
pub(crate) fn reachable(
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

/// Drops the functions that no node of `graph` leads to. A Keras model has several copies of itself.
pub(crate) fn drop_unused(graph: &mut GraphDef) {
    let used = reachable(&graph.library, graph.node.iter().flat_map(callees));
    retain(graph.library.get_or_insert_default(), &|name| used.contains(name));
}

pub(crate) fn retain(library: &mut FunctionDefLibrary, keep: &dyn Fn(&str) -> bool) {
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
