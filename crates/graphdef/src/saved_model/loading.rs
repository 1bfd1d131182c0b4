//! Gives a GraphDef that was made of a SavedModel what a session needs to load the model.

use crate::file::GraphFile;
use crate::graph::{Graph, Node, NodeId, Output};
use crate::import::entry::Subgraphs;
use crate::import::variables::to_resources;
use crate::library::{append, callees, reachable, retain};
use crate::meta::{asset_tensors, init_ops, set_init_ops};
use atoll_dialect_tf::{keys, types};
use atoll_ir_core::prelude::*;
use atoll_proto::{FunctionDefLibrary, GraphDef, MetaGraphDef, NodeDef, split_port};
use std::mem::take;
use std::path::Path;

/// What a session runs before it serves a model.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Loading {
    /// The node that restores the variables, and the tensor that takes the checkpoint's prefix.
    pub restore: Option<(String, String)>,
    /// The nodes to run after that.
    pub init: Vec<String>,
    /// The tensor that holds the path of each asset, and the name of its file.
    pub assets: Vec<(String, String)>,
}

impl GraphFile {
    /// Copies the restore op and the init op of `model` into this graph, unless it `is_whole` and has
    /// them. Each asset's tensor becomes its path in `assets`, and can still be fed.
    pub fn add_loading(
        &mut self,
        model: &MetaGraphDef,
        is_whole: bool,
        assets: Option<&Path>,
    ) -> Result<Loading> {
        let saver = model.saver_def.as_option();
        let mut loading = Loading {
            restore: saver.map(|it| (it.restore_op_name.clone(), it.filename_tensor_name.clone())),
            init: init_ops(model),
            assets: asset_tensors(model),
        };
        let graph = self.meta_graph_mut(&[])?.graph_def.get_or_insert_default();
        if !is_whole {
            copy_steps(graph, model, &mut loading)?;
        }
        if let Some(folder) = assets {
            bind_assets(&mut graph.node, &loading.assets, folder);
        }
        Ok(loading)
    }
}

impl Loading {
    fn names_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let restore = self.restore.iter_mut().flat_map(|(op, prefix)| [op, prefix]);
        restore.chain(&mut self.init).chain(self.assets.iter_mut().map(|(tensor, _)| tensor))
    }
}

/// Gives `meta` the init op of `other`, with which it shares its variables and tables, in place of its own.
pub(crate) fn replace_init(meta: &mut MetaGraphDef, other: &MetaGraphDef) -> Result {
    let mut loading = Loading { init: init_ops(other), ..Loading::default() };
    copy_steps(meta.graph_def.get_or_insert_default(), other, &mut loading)?;
    set_init_ops(meta, loading.init);
    Ok(())
}

/// Adds the nodes that `loading` needs, and gives it their new names.
fn copy_steps(into: &mut GraphDef, model: &MetaGraphDef, loading: &mut Loading) -> Result {
    let mut graph = Graph::from_nodes(take(&mut into.node))?;
    let roots = Vec::from_iter(loading.names_mut().map(|name| name.clone()));
    let nodes = Subgraphs::of(&model.graph_def.node)?.needed_by(&roots);
    // A reference variable is restored as a resource just if it has become one.
    let is_resource = |name: &str| graph.find(name).is_some_and(|id| graph[id].op == "VarHandleOp");
    let others =
        Vec::from_iter(nodes.iter().map(|it| it.name.clone()).filter(|it| !is_resource(it)));
    let mut nodes = [to_resources(nodes, &others)];

    let library = &model.graph_def.library;
    let used = reachable(library, nodes[0].iter().flat_map(callees));
    let mut functions = FunctionDefLibrary::clone(library);
    retain(&mut functions, &|name| used.contains(name));
    append(into.library.get_or_insert_default(), functions, &mut nodes);

    let steps = Graph::from_nodes(take(&mut nodes[0]))?;
    let assets = loading.assets.iter().filter_map(|(tensor, _)| steps.find_output(tensor));
    let assets: HashSet<NodeId> = assets.map(|tensor| tensor.node).collect();
    let (mut places, mut copies) = (HashMap::<NodeId, NodeId>::new(), Vec::new());
    for (id, node) in steps.iter() {
        let is_asset = assets.contains(&id);
        let is_shared = |same: &NodeId| is_asset || gives_state(node) && graph[*same].op == node.op;
        let place = graph.find(&node.name).filter(is_shared).unwrap_or_else(|| {
            let mut copy = node.without_edges();
            copy.attr.remove(keys::CLASS);
            copies.push(id);
            graph.add(copy)
        });
        places.insert(id, place);
    }
    for id in copies {
        let moved = |input: &Output| places[&input.node].output(input.port);
        graph[places[&id]].inputs = steps[id].inputs.iter().map(moved).collect();
        graph[places[&id]].controls = steps[id].controls.iter().map(|it| places[it]).collect();
    }
    for name in loading.names_mut() {
        let node = split_port(name).0;
        if let Some(id) = steps.find(node) {
            *name = [&graph[places[&id]].name, &name[node.len()..]].concat();
        }
    }
    into.node = graph.into_nodes()?;
    Ok(())
}

/// Whether `node` is a variable, a table or a queue.
fn gives_state(node: &Node) -> bool {
    node.attr(keys::SHARED_NAME).is_some()
}

fn bind_assets(nodes: &mut [NodeDef], assets: &[(String, String)], folder: &Path) {
    let files: HashMap<_, _> = assets.iter().map(|(it, file)| (split_port(it).0, file)).collect();
    for node in nodes {
        if let Some(file) = files.get(&*node.name) {
            let path = folder.join(file).as_os_str().as_encoded_bytes().into();
            let path = Dense::from_strings(Type::scalar(types::string()), [path]);
            let constant = Node::from(NodeDef::new(&*node.name, "Const"));
            *node = NodeDef::clone(&constant.with("dtype", types::string()).with("value", path));
        }
    }
}
