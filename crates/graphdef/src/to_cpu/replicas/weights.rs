//! Moves large constants out of branches and loops, where each replica would get a copy.

use super::clusters::Clusters;
use crate::graph::builder::{Builder, cluster_marks, identity};
use crate::graph::frames::Frames;
use crate::graph::program::{FunctionId, Program};
use atoll_ir_core::prelude::*;

/// A constant of this many bytes takes no more room than the nodes that would fetch it.
const MAX_COPIED: usize = 256;

pub(super) fn share(program: &mut Program, clustered: &IndexMap<FunctionId, Clusters>) -> Result {
    for (&function, clusters) in clustered {
        let graph = &mut program[function].body;
        let mut constants = Vec::from_iter(clusters.all.iter().flat_map(|it| &it.nodes).copied());
        constants.retain(|&id| {
            let is_large = || graph[id].attr.get("value").is_some_and(|it| it.size() > MAX_COPIED);
            graph[id].op == "Const" && is_large()
        });
        if constants.is_empty() {
            continue;
        }
        let frames = Frames::of(graph)?;
        for id in constants {
            let (mut shared, ty) = (graph[id].without_edges(), graph[id].ty("dtype")?);
            let marks = cluster_marks(&shared);
            shared.attr.retain(|key, _| !marks.contains_key(key));
            let shared = Builder::new(graph, id).add_in_no_frame("shared", shared);
            let shared = frames.bring(graph, shared, ty, None, id, &mut Vec::new());
            Builder::in_cluster(graph, id).replace(id, identity(shared, ty));
        }
    }
    Ok(())
}
