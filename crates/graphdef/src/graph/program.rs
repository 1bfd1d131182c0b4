//! A graph and its library as one list of functions, and who calls whom.

use super::node::{Node, NodeId, Role};
use super::read::FunctionOutputs;
use super::store::Graph;
use super::traversal::closure;
use crate::value;
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;
use atoll_proto::{FunctionDef, MetaGraphDef, op_def::ArgDef};
use std::mem::take;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FunctionId(usize);

/// The graph itself, which is kept as a function with no name.
pub(crate) const MAIN: FunctionId = FunctionId(0);

#[derive(Clone, Default)]
pub(crate) struct Function {
    /// All but the body.
    pub def: FunctionDef,
    pub body: Graph,
    pub arguments: Vec<NodeId>,
    pub results: Vec<NodeId>,
    /// Whether the file names it outside its graph, as it does the methods of saved objects.
    pub is_entry_point: bool,
    /// For a method of a saved object, the objects that are its last arguments.
    pub bound_inputs: Vec<i32>,
    /// For a node that is a copy, the one that it was made from, where a later step must know.
    pub originals: HashMap<NodeId, NodeId>,
}

pub(crate) struct Program {
    /// One that has been removed is empty.
    functions: Vec<Function>,
    by_name: HashMap<String, FunctionId>,
    /// The kinds of node that were read.
    original_ops: HashSet<String>,
}

impl Function {
    pub(crate) fn new(def: FunctionDef, body: Graph) -> Function {
        let with_role =
            |role| body.iter().filter(|(_, node)| node.role() == role).map(|(id, _)| id).collect();
        let (arguments, results) = (with_role(Role::Argument), with_role(Role::Return));
        Function { def, body, arguments, results, ..Function::default() }
    }

    /// The type of each argument, unless one is a list or depends on an attribute.
    pub(crate) fn argument_types(&self) -> Option<Vec<Type>> {
        self.def.signature.input_arg.iter().map(fixed_type).collect()
    }

    /// Likewise for the results.
    pub(crate) fn result_types(&self) -> Option<Vec<Type>> {
        self.def.signature.output_arg.iter().map(fixed_type).collect()
    }
}

impl Program {
    /// Takes the nodes and functions out of `meta`, until [`Program::put_back`].
    pub(crate) fn take(meta: &mut MetaGraphDef) -> Result<Program> {
        let graph = meta.graph_def.get_or_insert_default();
        let main = Graph::from_nodes(take(&mut graph.node))?;
        main.check()?;
        let mut program = Program {
            functions: vec![Function::new(FunctionDef::default(), main)],
            by_name: HashMap::new(),
            original_ops: HashSet::new(),
        };
        let outputs = FunctionOutputs::of(&graph.library);
        if graph.library.is_set() {
            for mut def in take(&mut graph.library.get_or_insert_default().function) {
                let body = Graph::take_body(&mut def, &outputs)?;
                body.check_as_body_of(&def)?;
                program.add(Function::new(def, body));
            }
        }
        program.original_ops = program.used_ops().into_iter().map(str::to_owned).collect();
        for name in entry_points(meta) {
            if let Some(id) = program.find(name) {
                program[id].is_entry_point = true;
            }
        }
        for (name, saved) in &meta.object_graph_def.concrete_functions {
            if let Some(id) = program.find(name) {
                program[id].bound_inputs = saved.bound_inputs.clone();
            }
        }
        Ok(program)
    }

    /// Checks the graph and each function, and writes them to `meta`.
    pub(crate) fn put_back(self, meta: &mut MetaGraphDef) -> Result {
        // A reader need not know the ops that are gone.
        if meta.meta_info_def.stripped_op_list.is_set() {
            let used = self.used_ops();
            let list =
                meta.meta_info_def.get_or_insert_default().stripped_op_list.get_or_insert_default();
            list.op.retain(|op| used.contains(&*op.name) || !self.original_ops.contains(&op.name));
        }
        let graph = meta.graph_def.get_or_insert_default();
        for (index, Function { mut def, body, .. }) in self.functions.into_iter().enumerate() {
            if FunctionId(index) == MAIN {
                graph.node = body.into_nodes()?;
            } else if def.signature.is_set() {
                body.put_body(&mut def)?;
                graph.library.get_or_insert_default().function.push(def);
            }
        }
        Ok(())
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = FunctionId> + use<> {
        (0..self.functions.len()).map(FunctionId)
    }

    /// Every node of every function.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = (FunctionId, NodeId, &Node)> {
        self.ids().flat_map(move |function| {
            self[function].body.iter().map(move |(id, node)| (function, id, node))
        })
    }

    pub(crate) fn add(&mut self, function: Function) -> FunctionId {
        let id = FunctionId(self.functions.len());
        self.by_name.insert(function.def.name().to_owned(), id);
        self.functions.push(function);
        id
    }

    pub(crate) fn remove(&mut self, id: FunctionId) {
        let function = take(&mut self[id]);
        self.by_name.remove(function.def.name());
    }

    pub(crate) fn find(&self, name: &str) -> Option<FunctionId> {
        self.by_name.get(name).copied()
    }

    /// The functions that `node` runs.
    pub(crate) fn callees(&self, node: &Node) -> Vec<FunctionId> {
        let mut callees = Vec::from_iter(self.find(&node.op));
        if !self.by_name.is_empty() {
            for key in node.function_keys() {
                callees.extend(self.named_by(node, key));
            }
        }
        callees
    }

    /// The functions in the attribute `key` of `node`.
    pub(crate) fn named_by(&self, node: &Node, key: &str) -> Vec<FunctionId> {
        let names = node.attr.get(key).map(value::function_names).unwrap_or_default();
        names.iter().filter_map(|name| self.find(name)).collect()
    }

    /// For a call, a branch or a loop, the input that is the first argument of its functions.
    pub(crate) fn first_argument(&self, node: &Node) -> Option<usize> {
        match &*node.op {
            "PartitionedCall"
            | "StatefulPartitionedCall"
            | "TPUPartitionedCall"
            | "BatchFunction" => Some(0),
            _ if node.is_branch() => Some(1),
            _ if node.is_while() || self.find(&node.op).is_some() => Some(0),
            _ => None,
        }
    }

    /// Whether `node` is a call, a branch or a loop that does no more than run its functions.
    pub(crate) fn is_plain_control_flow(&self, node: &Node) -> bool {
        self.first_argument(node).is_some()
            && !matches!(&*node.op, "TPUPartitionedCall" | "BatchFunction")
    }

    /// The functions whose results are those of the call, branch or loop `node`.
    pub(crate) fn result_functions(&self, node: &Node) -> Vec<FunctionId> {
        if node.is_while() { self.named_by(node, "body") } else { self.callees(node) }
    }

    /// Every function, each after those that it runs unless they call it back.
    pub(crate) fn callees_first(&self) -> Vec<FunctionId> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.functions.len()]);
        let mut stack = Vec::from_iter(self.ids().rev().map(|id| (id, false)));
        while let Some((id, is_done)) = stack.pop() {
            if is_done {
                order.push(id);
            } else if !std::mem::replace(&mut is_seen[id.0], true) {
                stack.push((id, true));
                stack.extend(self.callees_of(id).map(|callee| (callee, false)));
            }
        }
        order
    }

    /// For each function that is run, the nodes that run it.
    pub(crate) fn call_sites(&self) -> HashMap<FunctionId, Vec<(FunctionId, NodeId)>> {
        let mut sites: HashMap<_, Vec<_>> = HashMap::new();
        for (caller, id, node) in self.nodes() {
            for callee in self.callees(node) {
                sites.entry(callee).or_default().push((caller, id));
            }
        }
        sites
    }

    /// The functions that hold a node that `is_wanted`, or run one that does.
    pub(crate) fn reaching(&self, is_wanted: impl Fn(&Node) -> bool) -> IndexSet<FunctionId> {
        let holders =
            self.ids().filter(|&id| self[id].body.iter().any(|(_, node)| is_wanted(node)));
        let sites = self.call_sites();
        closure(holders, |id| sites.get(&id).into_iter().flatten().map(|&(caller, _)| caller))
    }

    /// `roots`, and the functions that they run.
    pub(crate) fn reachable(
        &self,
        roots: impl IntoIterator<Item = FunctionId>,
    ) -> IndexSet<FunctionId> {
        closure(roots, |id| self.callees_of(id))
    }

    fn callees_of(&self, id: FunctionId) -> impl Iterator<Item = FunctionId> {
        self[id].body.iter().flat_map(|(_, node)| self.callees(node))
    }

    fn used_ops(&self) -> HashSet<&str> {
        self.nodes().map(|(_, _, node)| &*node.op).collect()
    }
}

fn fixed_type(arg: &ArgDef) -> Option<Type> {
    if arg.number_attr.is_empty() { types::from_data_type(arg.r#type.to_i32()) } else { None }
}

fn entry_points(meta: &MetaGraphDef) -> impl Iterator<Item = &String> {
    let library = &meta.graph_def.library;
    let gradients =
        library.gradient.iter().flat_map(|def| [&def.function_name, &def.gradient_func]);
    gradients
        .chain(library.registered_gradients.iter().map(|def| &def.gradient_func))
        .chain(meta.object_graph_def.concrete_functions.keys())
        .chain(meta.meta_info_def.function_aliases.keys())
}

impl Index<FunctionId> for Program {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.0]
    }
}

impl IndexMut<FunctionId> for Program {
    fn index_mut(&mut self, id: FunctionId) -> &mut Function {
        &mut self.functions[id.0]
    }
}

impl std::fmt::Display for FunctionId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
