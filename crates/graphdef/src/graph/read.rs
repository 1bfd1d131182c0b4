//! Resolves the names in `NodeDef`s to handles.

use super::node::{FIRST_UNKNOWN_PORT, Node, NodeId, Output, Role};
use super::ports::Ports;
use super::store::Graph;
use atoll_ir_core::prelude::*;
use atoll_proto::{FunctionDef, FunctionDefLibrary, GraphDef, NodeDef, split_port};
use std::mem::take;

/// The outputs of a library's functions, which a node may have as its op.
#[derive(Clone, Debug, Default)]
pub struct FunctionOutputs(HashMap<String, HashMap<String, usize>>);

/// Fails if the graph or one of its functions has two nodes of one name, an input that nothing
/// gives, or a cycle other than that of a loop.
pub fn check(graph: &GraphDef) -> Result {
    Graph::from_nodes(graph.node.clone())?.check()?;
    check_functions(&graph.library)
}

/// [`check`] for the functions alone.
pub(crate) fn check_functions(library: &FunctionDefLibrary) -> Result {
    let outputs = FunctionOutputs::of(library);
    for function in &library.function {
        let body = Graph::take_body(&mut function.clone(), &outputs)?;
        body.check_as_body_of(function)?;
    }
    Ok(())
}

impl FunctionOutputs {
    /// The outputs of each function of `library`.
    pub fn of(library: &FunctionDefLibrary) -> FunctionOutputs {
        let ports = |function: &FunctionDef| {
            let outputs = function.signature.output_arg.iter();
            let single = outputs
                .take_while(|arg| arg.number_attr.is_empty() && arg.type_list_attr.is_empty());
            (function.name().to_owned(), single.map(|arg| arg.name.clone()).zip(0..).collect())
        };
        FunctionOutputs(library.function.iter().map(ports).collect())
    }
}

impl Graph {
    /// The graph of the nodes of a `GraphDef`.
    pub fn from_nodes(nodes: Vec<NodeDef>) -> Result<Graph> {
        let mut graph = Graph::default();
        for (id, inputs) in graph.push_all(nodes)? {
            for input in inputs {
                if let Some(name) = input.strip_prefix('^') {
                    let source = graph.find(name).ok_or_else(|| dangling(&graph[id], &input))?;
                    graph[id].controls.push(source);
                    continue;
                }
                let (name, port) = split_port(&input);
                let source = graph.find(name).ok_or_else(|| dangling(&graph[id], &input))?;
                let node = &mut graph[id];
                if port == 0 && name.len() < input.len() {
                    node.explicit_zeros.push(node.inputs.len());
                }
                node.inputs.push(source.output(port));
            }
        }
        Ok(graph)
    }

    /// Takes the nodes and the results out of `function`, until [`Graph::put_body`] puts them back.
    /// Arguments and results come in the order of the signature.
    pub fn take_body(function: &mut FunctionDef, callees: &FunctionOutputs) -> Result<Graph> {
        let mut reader = BodyReader {
            graph: Graph::default(),
            callees,
            arguments: HashMap::new(),
            ports: HashMap::new(),
            unknown_ports: HashMap::new(),
        };
        reader.read(function).map_err(|error| super::write::in_function(error, function))?;
        Ok(reader.graph)
    }

    /// Adds `nodes` with no edges, and returns the inputs that each names.
    fn push_all(&mut self, nodes: Vec<NodeDef>) -> Result<Vec<(NodeId, Vec<String>)>> {
        let mut pushed = Vec::with_capacity(nodes.len());
        for mut def in nodes {
            let inputs = take(&mut def.input);
            let node = Node::from(def);
            if self.find(&node.name).is_some() {
                return Err(node.error("has the name of an earlier node"));
            }
            pushed.push((self.push(node), inputs));
        }
        Ok(pushed)
    }
}

struct BodyReader<'a> {
    graph: Graph,
    callees: &'a FunctionOutputs,
    arguments: HashMap<String, NodeId>,
    ports: HashMap<NodeId, Option<Ports>>,
    /// By the whole name of the tensor.
    unknown_ports: HashMap<String, usize>,
}

impl BodyReader<'_> {
    fn read(&mut self, function: &mut FunctionDef) -> Result {
        for argument in &function.signature.input_arg {
            let id = self.push_border(Role::Argument, &argument.name);
            self.arguments.insert(argument.name.clone(), id);
        }
        let mut users = self.graph.push_all(take(&mut function.node_def))?;
        let mut returns = take(&mut function.ret);
        let declared = function.signature.output_arg.iter();
        let declared = Vec::from_iter(declared.filter_map(|arg| returns.remove_entry(&arg.name)));
        for (name, tensor) in declared.into_iter().chain(returns) {
            users.push((self.push_border(Role::Return, &name), vec![tensor]));
        }
        for (name, node) in take(&mut function.control_ret) {
            users.push((self.push_border(Role::ControlReturn, &name), vec![format!("^{node}")]));
        }
        for (id, inputs) in users {
            for input in inputs {
                self.connect(id, &input).ok_or_else(|| dangling(&self.graph[id], &input))?;
            }
        }
        Ok(())
    }

    fn push_border(&mut self, role: Role, name: &str) -> NodeId {
        self.graph.push(Node { role, ..Node::default().named(name) })
    }

    fn connect(&mut self, user: NodeId, input: &str) -> Option<()> {
        if let Some(name) = input.strip_prefix('^') {
            let source = self.graph.find(name).or_else(|| self.arguments.get(name).copied())?;
            self.graph[user].controls.push(source);
        } else {
            let output = self.output(input)?;
            self.graph[user].inputs.push(output);
        }
        Some(())
    }

    /// The tensor called `argument`, `argument:1`, `node:output` or `node:output:1`.
    fn output(&mut self, tensor: &str) -> Option<Output> {
        let Some((name, rest)) = tensor.split_once(':') else {
            return Some((*self.arguments.get(tensor)?).into());
        };
        if rest.parse::<usize>().is_ok() {
            return Some(self.unknown_output(*self.arguments.get(name)?, tensor, rest));
        }
        let id = self.graph.find(name)?;
        let (output, index) = split_port(rest);
        let node = &mut self.graph[id];
        if let Some(ports) = self.ports.entry(id).or_insert_with(|| Ports::of(node)) {
            let mut ports = ports.range(output)?;
            // With no index, the name stands for the whole list.
            if output.len() < rest.len() || ports.len() == 1 {
                return Some(id.output(ports.nth(index)?));
            }
        } else if let Some(&port) = self.callees.0.get(&node.op).and_then(|ports| ports.get(output))
        {
            node.port_names.insert(port, rest.to_owned());
            return Some(id.output(port));
        }
        Some(self.unknown_output(id, tensor, rest))
    }

    fn unknown_output(&mut self, id: NodeId, tensor: &str, port_name: &str) -> Output {
        let names = &mut self.graph[id].port_names;
        let port =
            *self.unknown_ports.entry_ref(tensor).or_insert(FIRST_UNKNOWN_PORT + names.len());
        names.insert(port, port_name.to_owned());
        id.output(port)
    }
}

fn dangling(user: &Node, input: &str) -> Diagnostic {
    user.error(format_args!("has the input `{input}`, which does not exist"))
}
