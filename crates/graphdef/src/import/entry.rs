//! Makes an exported function of a part of a SavedModel's graph.

use super::feed::Feed;
use super::graph::import_graph;
use super::library::Library;
use super::options::ImportOptions;
use super::wiring::Wiring;
use crate::graph::closure;
use atoll_dialect_tf::saved_model::{BOUND_INPUT, EXPORTED_NAMES, INDEX_PATH, INITIALIZER_TYPE};
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;
use atoll_proto::{NodeDef, SignatureTensor, split_port};

/// Cuts many parts out of one graph, each in time that follows its own size.
pub(crate) struct Subgraphs<'g>(Wiring<'g>);

impl<'g> Subgraphs<'g> {
    pub(crate) fn of(nodes: &'g [NodeDef]) -> Result<Self> {
        Wiring::new(nodes.iter()).map(Subgraphs)
    }

    /// The nodes that the tensors and nodes in `roots` need, in the order of the graph.
    pub(crate) fn needed_by<'r>(
        &self,
        roots: impl IntoIterator<Item = &'r String>,
    ) -> Vec<NodeDef> {
        let roots = roots.into_iter().filter_map(|name| Some(self.0.edge(name)?.source));
        let mut needed = Vec::from_iter(closure(roots, |index| self.0.vertices[index].sources()));
        needed.sort_unstable();
        needed.into_iter().map(|index| self.0.vertices[index].node.clone()).collect()
    }

    /// Whether `tensor` names a node that is only there to be run.
    pub(super) fn is_target(&self, tensor: &str) -> bool {
        self.0.edge(tensor).is_some_and(|edge| self.0.vertices[edge.source].node.op == "NoOp")
    }
}

/// A signature or an initializer.
pub(super) struct Entry {
    symbol: String,
    pub part: ImportOptions,
    pub attrs: Dict,
    args: Vec<Dict>,
    results: Vec<Dict>,
}

impl Entry {
    pub(super) fn signature(
        name: &str,
        inputs: Vec<SignatureTensor<'_>>,
        outputs: Vec<SignatureTensor<'_>>,
        graph: &Subgraphs<'_>,
    ) -> Entry {
        let mut entry = Entry::new(name, name);
        let path = |key: &str| dict! { INDEX_PATH => Attr::array([key]) };
        // Several keys may name one tensor, which can be fed only once.
        let inputs: IndexMap<_, _> =
            inputs.into_iter().map(|it| (split_port(it.name), it)).collect();
        for input in inputs.into_values() {
            let shape = input.shape.and_then(crate::value::read_shape).map(|sizes| sizes.to_vec());
            entry.part.feeds.push(Feed { shape, ..Feed::new(input.name) });
            entry.args.push(path(&input.key));
        }
        for output in outputs {
            if graph.is_target(output.name) {
                entry.part.control_outputs.push(split_port(output.name).0.to_owned());
            } else {
                entry.part.fetches.push(output.name.to_owned());
                entry.results.push(path(&output.key));
            }
        }
        entry
    }

    pub(super) fn initializer(symbol: &str, exported_name: &str, nodes: Vec<String>) -> Entry {
        let mut entry = Entry::new(symbol, exported_name);
        entry.attrs = entry.attrs.with(INITIALIZER_TYPE, "init_op");
        entry.part.control_outputs = nodes;
        entry
    }

    fn new(symbol: &str, exported_name: &str) -> Entry {
        Entry {
            symbol: symbol.to_owned(),
            part: ImportOptions { prune: true, ..ImportOptions::default() },
            attrs: dict! { EXPORTED_NAMES => Attr::array([exported_name]) },
            args: Vec::new(),
            results: Vec::new(),
        }
    }

    pub(super) fn symbol(&self) -> &str {
        &self.symbol
    }

    /// Makes `tensor` an argument that is bound to `asset`.
    pub(super) fn bind(&mut self, tensor: &str, asset: &Bytes) {
        let (element, shape) = (Some(types::string()), Some(Vec::new()));
        self.part.feeds.push(Feed { element, shape, ..Feed::new(tensor) });
        self.args.push(dict! { BOUND_INPUT => Attr::symbol(asset) });
    }

    /// The tensors and nodes that it names.
    pub(super) fn roots(&self) -> impl Iterator<Item = &String> {
        let feeds = self.part.feeds.iter().map(|feed| &feed.tensor);
        feeds.chain(&self.part.fetches).chain(&self.part.control_outputs)
    }

    /// `nodes` are those that its roots need.
    pub(super) fn import(self, nodes: &[NodeDef], library: &mut Library<'_>) -> Result<Body> {
        let (mut ir, _) = import_graph(&self.symbol, nodes, library, &self.part)?;
        let args = ir.all_arg_attrs().into_iter().zip(&self.args).map(|(own, new)| own.merged(new));
        ir.set_all_arg_attrs(args.collect());
        ir.set_all_result_attrs(self.results);
        ir.set_attrs(ir.root(), ir.attrs(ir.root()).merged(&self.attrs));
        Ok(ir)
    }
}

/// Puts the exported functions first, by the name that they are exported under, and then the others.
pub(super) fn sort_functions(module: &mut Module) {
    let mut bodies = Vec::from_iter(module.funcs().into_iter().map(|func| module.remove(func)));
    bodies.sort_by_cached_key(|ir| {
        let exported =
            ir.array_attr(ir.root(), EXPORTED_NAMES).and_then(|all| all.first()?.as_bytes());
        (exported.is_none(), exported.unwrap_or(ir.func_name()).to_vec())
    });
    for ir in bodies {
        module.add(ir);
    }
}

/// Warns of each of the `names` to export that nothing has.
pub(super) fn warn_of_unknown(module: &mut Module, names: &[String], known: &HashSet<&str>) {
    for name in names.iter().filter(|name| !known.contains(name.as_str())) {
        let problem = format!("the model has nothing to export as `{}`", name.escape_debug());
        module.top_mut().warn(Diagnostic::error(Loc::Unknown, problem).into_warning());
    }
}
