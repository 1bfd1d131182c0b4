//! Keeps `_class`, which ties a node to the device of others, true to the names in the graph.

use crate::graph::{Graph, Node};
use atoll_dialect_tf::keys::CLASS;
use atoll_ir_core::Attr;

const PREFIX: &str = "loc:@";

/// Drops each name that no node has, as TensorFlow refuses a graph with one.
pub(super) fn drop_missing(graph: &mut Graph) {
    for id in graph.ids() {
        let keep = |name: &str| graph.find(name).map(|_| name.to_owned());
        if let Some(names) = renamed(&graph[id], &keep) {
            set(&mut graph[id], names);
        }
    }
}

/// What the `_class` of `node` becomes under `rename`, if that changes it.
pub(super) fn renamed(node: &Node, rename: &dyn Fn(&str) -> Option<String>) -> Option<Vec<Attr>> {
    if !node.has(CLASS) {
        return None;
    }
    let (old, mut new) = (node.attr(CLASS)?, Vec::new());
    for entry in old.as_array()? {
        match entry.as_str().and_then(|entry| entry.strip_prefix(PREFIX)) {
            Some(name) => new.extend(rename(name).map(|name| format!("{PREFIX}{name}").into())),
            None => new.push(entry.clone()),
        }
    }
    if old.as_array()? == new { None } else { Some(new) }
}

pub(super) fn set(node: &mut Node, entries: Vec<Attr>) {
    if entries.is_empty() {
        node.attr.remove(CLASS);
    } else {
        node.set(CLASS, Attr::array(entries));
    }
}
