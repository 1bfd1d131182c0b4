//! Compiles a graph that a session runs, and leaves it one.
//!
//! A session runs only what its fetches need, so one graph holds many programs: to initialize, train,
//! predict, save. The bridge takes a function for one program and orders all of its effects. So each
//! part that needs the bridge becomes a function of its own, and what the bridge makes of that takes
//! the part's place. No other node is touched.

mod extract;
mod feeds;
mod functions;
mod guards;
pub(crate) mod parts;
mod splice;

use crate::colocation::Class;
use crate::export::export_graphs;
use crate::file::GraphFile;
use crate::graph::{self, Graph, NodeId, Output, closure};
use crate::import::{ImportOptions, import_graphs};
use crate::meta::forget_nodes;
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::Registry;
use atoll_ir_core::prelude::*;
use atoll_proto::{Format, MetaGraphDef, NodeDef, OpDef, split_port};
use parts::{Kernels, Part};

/// The graph of a session, divided into the parts that need the bridge and the rest.
///
/// Infer the shapes in [`Session::inputs`], give its result types to [`Session::parts`], run the
/// bridge on that, and hand the result to [`Session::splice`].
pub struct Session {
    /// Without the nodes.
    file: GraphFile,
    graph: Graph,
    parts: Vec<Part>,
    /// The tensors that the parts read.
    inputs: IndexSet<Output>,
    /// The tensors whose types are known: those that the options feed, and not by a placeholder.
    fed: HashMap<Output, Type>,
    op_defs: Vec<OpDef>,
    registry: Registry,
}

impl Session {
    /// Whether `options` take `file` as a session does, and not as one function: there are no `_Arg`
    /// or `_Retval` nodes, and no signature is meant.
    pub fn is_meant(file: &GraphFile, options: &ImportOptions) -> bool {
        let Ok(meta) = file.meta_graph(&options.tags) else { return false };
        let is_end = |node: &NodeDef| {
            matches!(&*node.op, "_Arg" | "_Retval" | "_DeviceArg" | "_DeviceRetval")
        };
        let is_served = file.format() == Format::SavedModel
            && !meta.signature_def.is_empty()
            && options.feeds.is_empty()
            && options.fetches.is_empty();
        file.format() != Format::Function
            && !(is_served || options.as_function || options.signature.is_some())
            && !meta.graph_def.node.iter().any(is_end)
    }

    /// Whether the graph of `meta` has state of its own to set up or to save, so that no one call
    /// could stand for it.
    pub fn has_several_programs(meta: &MetaGraphDef) -> bool {
        meta.graph_def.node.iter().any(manages_state)
    }

    /// Whether any node of `meta` is marked for a TPU, in its graph or in a function.
    pub fn is_for_tpu(meta: &MetaGraphDef) -> bool {
        let functions = meta.graph_def.library.function.iter().flat_map(|it| &it.node_def);
        meta.graph_def.node.iter().chain(functions).any(parts::is_for_tpu)
    }

    /// Checks the graph that `options` choose in `file`, and finds its parts.
    pub fn new(file: GraphFile, options: &ImportOptions, registry: &Registry) -> Result<Session> {
        Session::open(file, options, registry, Kernels::Left)
    }

    /// [`Session::new`], with a part also for each call that is left to its kernel, such as a
    /// `TPUPartitionedCall`, to show what that will make of its function.
    pub fn with_kernel_functions(
        file: GraphFile,
        options: &ImportOptions,
        registry: &Registry,
    ) -> Result<Session> {
        Session::open(file, options, registry, Kernels::Entered)
    }

    fn open(
        file: GraphFile,
        options: &ImportOptions,
        registry: &Registry,
        kernels: Kernels,
    ) -> Result<Session> {
        let format =
            if file.format() == Format::GraphDef { file.format() } else { Format::MetaGraph };
        let mut file = file.into_format(format, &options.tags)?;
        let nodes = std::mem::take(&mut meta_mut(&mut file).graph_def.get_or_insert_default().node);
        let meta = &file.meta_graphs()[0];
        let whole = import_graphs(meta, [("main", &nodes[..], options)], registry)?;
        whole.module.verify_in_parallel()?;
        let feed_types = whole.module[whole.module.funcs()[0]].func_inputs().to_vec();
        drop(whole.module);

        let mut graph = Graph::from_nodes(nodes)?;
        let fed = feeds::apply(&mut graph, &options.feeds, &feed_types);
        let asked = options.fetches.iter().chain(&options.control_outputs);
        let mut named: HashSet<NodeId> = asked.filter_map(|name| find(&graph, name)).collect();
        if options.prune && !named.is_empty() {
            prune(&mut graph, &named);
        }
        for signature in meta.signature_def.values() {
            named.extend(signature.output_tensors().iter().filter_map(|it| find(&graph, it.name)));
        }
        let parts = parts::find(&graph, &meta.graph_def.library, &named, kernels)?;
        let inputs = parts.iter().flat_map(|part| part.inputs.iter().copied()).collect();
        Ok(Session {
            file,
            graph,
            parts,
            inputs,
            fed,
            op_defs: whole.op_defs,
            registry: registry.clone(),
        })
    }

    /// Whether any part needs the bridge.
    pub fn has_parts(&self) -> bool {
        !self.parts.is_empty()
    }

    /// A module whose `@main` returns the tensors that the parts read. It has not been verified.
    pub fn inputs(&self) -> Result<Module> {
        let (nodes, options) = extract::inputs(&self.graph, &self.inputs, &self.fed)?;
        let graphs = [("main", &nodes[..], &options)];
        Ok(import_graphs(&self.file.meta_graphs()[0], graphs, &self.registry)?.module)
    }

    /// A module with an entry function for each part. `types` are those of the results of
    /// [`Session::inputs`]. It has not been verified.
    pub fn parts(&self, types: &[Type]) -> Result<Module> {
        let types: HashMap<Output, Type> =
            self.inputs.iter().copied().zip(types.iter().copied()).collect();
        let extracted = self.parts.iter().map(|part| extract::part(&self.graph, part, &types));
        let extracted = extracted.collect::<Result<Vec<_>>>()?;
        let graphs = self.parts.iter().zip(&extracted);
        let graphs = graphs.map(|(part, (nodes, options))| (&*part.function, &nodes[..], options));
        let mut module = import_graphs(&self.file.meta_graphs()[0], graphs, &self.registry)?.module;
        for (part, func) in self.parts.iter().zip(module.funcs()) {
            module[func].set_all_arg_attrs(extract::argument_attrs(&self.graph, part));
        }
        Ok(module)
    }

    /// The file with each part replaced by its function in `compiled`, which must have been verified.
    /// With no parts there is no need for one.
    pub fn splice(mut self, compiled: Option<&Module>) -> Result<GraphFile> {
        let meta = meta_mut(&mut self.file);
        if let Some(module) = compiled {
            let names = self.parts.iter().map(|part| &*part.function);
            let (mut graphs, library) = export_graphs(module, names, &self.op_defs)?;
            functions::replace(meta, &self.graph, &self.parts, &mut graphs, library);
            let funcs = self.parts.iter().filter_map(|part| module.lookup(&*part.function));
            let input_types = Vec::from_iter(funcs.map(|func| module[func].func_inputs()));
            let checks = guards::add(&mut self.graph, &self.parts, &input_types)?;
            splice::splice(&mut self.graph, &self.parts, graphs, checks)?;
        }
        for id in self.graph.ids() {
            let exists = |name: &str| self.graph.find(name).is_some();
            if let Some(class) = Class::without_missing(&self.graph[id], exists) {
                class.put(&mut self.graph[id]);
            }
        }
        let replaced = self.parts.iter().flat_map(|part| &part.nodes);
        let gone = replaced.filter(|&&id| !self.graph.contains(id));
        forget_nodes(meta, &gone.map(|&id| &*self.graph[id].name).collect());
        let stored = meta.graph_def.get_or_insert_default();
        stored.node = self.graph.into_nodes()?;
        graph::check_functions(&stored.library)?;
        Ok(self.file)
    }
}

fn meta_mut(file: &mut GraphFile) -> &mut MetaGraphDef {
    &mut file.meta_graphs_mut()[0]
}

fn find(graph: &Graph, tensor: &str) -> Option<NodeId> {
    graph.find(split_port(tensor).0)
}

fn prune(graph: &mut Graph, roots: &HashSet<NodeId>) {
    let needed = closure(roots.iter().copied(), |id| graph[id].sources());
    // The nodes of a cluster need not have an edge from its metadata.
    let clusters: HashSet<_> =
        needed.iter().filter_map(|&id| parts::cluster(&graph[id]).cloned()).collect();
    let metadata = graph.iter().filter(|(_, node)| {
        node.op == "TPUReplicateMetadata"
            && parts::cluster(node).is_some_and(|it| clusters.contains(it))
    });
    let metadata = Vec::from_iter(metadata.map(|(id, _)| id));
    graph.prune(needed.into_iter().chain(metadata));
}

/// Whether `node` makes a variable, a queue or a table, or is for checkpoints or the TPU system.
fn manages_state(node: &NodeDef) -> bool {
    const PREFIXES: [&str; 4] = ["Save", "Restore", "Configure", "Shutdown"];
    Signature::find(&node.op).is_some_and(|op| {
        op.is_stateful()
            && (op.attr("shared_name").is_some() && op.inputs().next().is_none()
                || PREFIXES.iter().any(|it| node.op.starts_with(it)))
    })
}
