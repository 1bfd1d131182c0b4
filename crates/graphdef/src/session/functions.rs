//! Exchanges the functions of the parts for those that the bridge made of them.

use super::parts::Part;
use crate::graph::Graph;
use crate::library::{append, callees, reachable, retain};
use atoll_ir_core::collections::HashSet;
use atoll_proto::{FunctionDefLibrary, MetaGraphDef, NodeDef};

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

    append(library, new, compiled);
}

fn library_mut(meta: &mut MetaGraphDef, is_needed: bool) -> Option<&mut FunctionDefLibrary> {
    let library = &mut meta.graph_def.get_or_insert_default().library;
    if is_needed || library.is_set() { Some(library.get_or_insert_default()) } else { None }
}
