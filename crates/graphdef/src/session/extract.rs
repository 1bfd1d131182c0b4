//! Copies some nodes of a graph into a graph of their own, with the options to import that.

use super::feeds::placeholder;
use super::parts::{Part, is_output_marker};
use crate::graph::{Graph, Node, NodeId, Output, closure};
use crate::import::{Feed, ImportOptions};
use atoll_dialect_tf::{attrs, keys, types};
use atoll_ir_core::prelude::*;
use atoll_proto::NodeDef;

type Extracted = (Vec<NodeDef>, ImportOptions);

/// What `tensors` are computed from, with them as its fetches.
pub(super) fn inputs(
    graph: &Graph,
    tensors: &IndexSet<Output>,
    fed: &HashMap<Output, Type>,
) -> Result<Extracted> {
    let sources = |id: NodeId| graph[id].inputs.iter().map(|input| input.node);
    let needed = closure(tensors.iter().map(|tensor| tensor.node), sources);
    let mut copy = Subgraph::of(graph, needed.iter().copied());
    copy.connect(graph, &HashMap::default());
    let mut options = ImportOptions::default();
    for &id in &needed {
        // Its default says nothing of what a session feeds it.
        if graph[id].op == "PlaceholderWithDefault" {
            let shape = graph[id].attr("shape").and_then(|it| attrs::as_shape(&it).flatten());
            let mut feed = Feed::new(&*graph[id].name);
            feed.shape = shape;
            options.feeds.push(feed);
        }
    }
    let mut fed = Vec::from_iter(fed.iter().filter(|(tensor, _)| needed.contains(&tensor.node)));
    fed.sort_by_key(|(tensor, _)| **tensor);
    options.feeds.extend(fed.into_iter().map(|(&tensor, &ty)| feed(graph.output_name(tensor), ty)));
    options.fetches = tensors.iter().map(|&tensor| graph.output_name(tensor)).collect();
    Ok((copy.graph.into_nodes()?, options))
}

/// The nodes of `part`, with a feed for each input and a fetch for each tensor of each exit.
pub(super) fn part(graph: &Graph, part: &Part, types: &HashMap<Output, Type>) -> Result<Extracted> {
    let mut copy = Subgraph::of(graph, part.copies.iter().chain(&part.nodes).copied());
    let mut options = ImportOptions { prune: true, ..ImportOptions::default() };
    let mut arguments = HashMap::default();
    for &input in &part.inputs {
        let ty = types::drop_ref(types[&input]);
        let id = copy.graph.add(placeholder(ty).named(&*graph[input.node].name));
        options.feeds.push(feed(copy.graph[id].name.clone(), ty));
        arguments.insert(input, id.into());
    }
    for (&alias, input) in &part.aliases {
        arguments.insert(alias, arguments[input]);
    }
    copy.connect(graph, &arguments);
    for &(id, count) in &part.exits {
        for port in 0..count {
            let mut tensor = copy.copies[&id].output(port);
            // The bridge expects an op after a cluster, which takes whatever shape that turns out to give.
            if is_output_marker(&graph[id])
                && let Some(ty) = graph[id].attr("T")
            {
                let identity = Node::new("Identity", [tensor]).with("T", ty);
                tensor =
                    copy.graph.add(identity.named(format!("{}/{port}", graph[id].name))).into();
            }
            options.fetches.push(copy.graph.output_name(tensor));
        }
        options.control_outputs.push(graph[id].name.clone());
    }
    options.control_outputs.extend(part.targets.iter().map(|&id| graph[id].name.clone()));
    Ok((copy.graph.into_nodes()?, options))
}

/// What the bridge asks of each input of `part`: where it is.
pub(super) fn argument_attrs(graph: &Graph, part: &Part) -> Vec<Dict> {
    let attrs = |input: &Output| {
        let (node, mut attrs) = (&graph[input.node], Dict::EMPTY);
        if !node.device.is_empty() {
            attrs = attrs.with(keys::ARG_DEVICE, &*node.device);
        }
        if let Some(device) = node.attr("_composite_device") {
            attrs = attrs.with("tf._composite_device", device);
        }
        attrs
    };
    part.inputs.iter().map(attrs).collect()
}

fn feed(tensor: String, ty: Type) -> Feed {
    let mut feed = Feed::new(tensor);
    (feed.element, feed.shape) = (Some(ty.element()), ty.shape().map(<[i64]>::to_vec));
    feed
}

struct Subgraph {
    graph: Graph,
    copies: IndexMap<NodeId, NodeId>,
}

impl Subgraph {
    /// Copies of `nodes`, with no edges yet.
    fn of(source: &Graph, nodes: impl Iterator<Item = NodeId>) -> Subgraph {
        let mut graph = Graph::default();
        let copies = nodes.map(|id| (id, graph.add(Node::from(NodeDef::clone(&source[id])))));
        let copies = copies.collect();
        Subgraph { graph, copies }
    }

    /// Adds the edges between the copies. `arguments` stand for the tensors from elsewhere.
    fn connect(&mut self, source: &Graph, arguments: &HashMap<Output, Output>) {
        for (&id, &copy) in &self.copies {
            let tensor = |input: &Output| match self.copies.get(&input.node) {
                Some(node) => node.output(input.port),
                None => arguments[input],
            };
            let node = &mut self.graph[copy];
            node.inputs = source[id].inputs.iter().map(tensor).collect();
            node.controls =
                source[id].controls.iter().filter_map(|it| self.copies.get(it).copied()).collect();
        }
    }
}
