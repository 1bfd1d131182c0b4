//! Gives the graph a placeholder for each input and a node for each output, named by their keys.

use crate::graph::{Graph, Node, NodeId, Output, closure};
use crate::import::ImportOptions;
use crate::meta::chosen_signature;
use crate::value;
use atoll_dialect_tf::{attrs, types};
use atoll_ir_core::prelude::*;
use atoll_proto::{
    AttrValue, MetaGraphDef, SignatureDef, TensorInfo, TensorProto, TensorShapeProto, tensor_info,
};
use std::collections::BTreeMap;

/// The nodes that a user of the frozen graph feeds and runs, with their keys.
#[derive(Default)]
pub(super) struct Boundary {
    feeds: Vec<(String, Output)>,
    fetches: Vec<(String, Output)>,
    targets: Vec<NodeId>,
    /// Whether the keys are those of a signature, and not the names of tensors.
    is_keyed: bool,
}

/// Keys, each with the name of its tensor.
type Named = Vec<(String, String)>;

/// A tensor that is fed.
struct Input<'a> {
    key: String,
    tensor: &'a str,
    element: Option<Type>,
    shape: Option<Vec<i64>>,
    default: Option<&'a TensorProto>,
}

pub(super) fn cut(
    graph: &mut Graph,
    meta: &MetaGraphDef,
    part: &ImportOptions,
) -> Result<Boundary> {
    let mut boundary = Boundary::default();
    for name in &part.control_outputs {
        boundary.targets.push(find(graph, name)?.node);
    }
    let mut inputs = Vec::from_iter(part.feeds.iter().map(|feed| Input {
        key: feed.tensor.trim_end_matches(":0").to_owned(),
        tensor: &feed.tensor,
        element: feed.element,
        shape: feed.shape.clone(),
        default: None,
    }));
    if !part.fetches.is_empty() {
        for tensor in &part.fetches {
            boundary.fetches.push((tensor.trim_end_matches(":0").to_owned(), find(graph, tensor)?));
        }
    } else if let Some((_, signature)) = chosen_signature(meta, part.signature.as_deref())? {
        boundary.is_keyed = true;
        boundary.add_outputs(graph, signature)?;
        if inputs.is_empty() {
            inputs = inputs_of(signature);
        }
    } else {
        return Err(Diagnostic::error(Loc::Unknown, "the model has no signature to freeze")
            .help("name its outputs with --tf-output-arrays, or save it with `signatures=`"));
    }
    boundary.add_inputs(graph, inputs)?;
    boundary.add_other_placeholders(graph);
    Ok(boundary)
}

impl Boundary {
    /// What must stay in the graph.
    pub(super) fn nodes(&self) -> impl Iterator<Item = NodeId> {
        let keyed = self.feeds.iter().chain(&self.fetches).map(|(_, tensor)| tensor.node);
        keyed.chain(self.targets.iter().copied())
    }

    /// Names the nodes by their keys. Returns the feeds, the fetches, and the signature of both.
    pub(super) fn name(&self, graph: &mut Graph) -> (Named, Named, SignatureDef) {
        let mut named = HashSet::new();
        for (key, Output { node, .. }) in self.feeds.iter().chain(&self.fetches) {
            if named.insert(*node) && self.is_keyed {
                let wanted = node_name(key);
                if let Some(holder) = graph.find(&wanted).filter(|holder| !named.contains(holder)) {
                    graph.rename(holder, format!("{wanted}/inner"));
                }
                graph.rename(*node, wanted);
            }
        }
        let mut signature = SignatureDef::default();
        let list = |tensors: &[(String, Output)], infos: &mut BTreeMap<_, _>| {
            let mut names = Vec::new();
            for (key, tensor) in tensors {
                let node = &graph[tensor.node];
                if node.op == "NoOp" {
                    names.push((key.clone(), node.name.clone()));
                    continue;
                }
                let name = graph.output_name(*tensor);
                infos.insert(key.clone(), tensor_info(node, &name));
                names.push((key.clone(), name));
            }
            names
        };
        let feeds = list(&self.feeds, &mut signature.inputs);
        let fetches = list(&self.fetches, &mut signature.outputs);
        (feeds, fetches, signature)
    }

    fn add_outputs(&mut self, graph: &mut Graph, signature: &SignatureDef) -> Result {
        for output in signature.output_tensors() {
            let tensor = find(graph, output.name)?;
            // An op that gives nothing, such as a train op, has no type.
            let node = match value::element_type(output.dtype) {
                Ok(element) => Node::new("Identity", [tensor]).with("T", types::drop_ref(element)),
                Err(_) => Node::new("NoOp", [tensor; 0]).after([tensor.node]),
            };
            let id = graph.add(node.named(node_name(&output.key)));
            self.fetches.push((output.key, id.into()));
        }
        Ok(())
    }

    fn add_inputs(&mut self, graph: &mut Graph, inputs: Vec<Input<'_>>) -> Result {
        let mut placeholders: HashMap<Output, NodeId> = HashMap::new();
        for input in inputs {
            let tensor = find(graph, input.tensor)?;
            let id = match placeholders.get(&tensor) {
                Some(&id) => id,
                None => placeholder(graph, tensor, &input)?,
            };
            placeholders.insert(tensor, id);
            self.feeds.push((input.key, id.into()));
        }
        for id in graph.ids() {
            for input in &mut graph[id].inputs {
                *input = placeholders.get(input).map_or(*input, |&fed| fed.into());
            }
            // A session takes a node whose tensor is fed as done.
            for control in &mut graph[id].controls {
                *control = placeholders.get(&control.output(0)).copied().unwrap_or(*control);
            }
        }
        for (_, fetch) in &mut self.fetches {
            *fetch = placeholders.get(fetch).map_or(*fetch, |&fed| fed.into());
        }
        Ok(())
    }

    /// Makes a feed of each placeholder that the fetches need, where no signature lists them.
    fn add_other_placeholders(&mut self, graph: &Graph) {
        let fed: HashSet<NodeId> = self.feeds.iter().map(|(_, tensor)| tensor.node).collect();
        let needed = closure(self.nodes(), |id| graph[id].sources());
        for (id, node) in graph.iter() {
            if !self.is_keyed
                && node.op == "Placeholder"
                && needed.contains(&id)
                && !fed.contains(&id)
            {
                self.feeds.push((node.name.clone(), id.into()));
            }
        }
    }
}

fn inputs_of(signature: &SignatureDef) -> Vec<Input<'_>> {
    let inputs = signature.input_tensors().into_iter().map(|input| Input {
        tensor: input.name,
        element: value::element_type(input.dtype).ok(),
        shape: input.shape.and_then(|shape| Some(shape.sizes()?.collect())),
        default: signature.defaults.get(&input.key),
        key: input.key,
    });
    inputs.collect()
}

/// The node to feed in place of `tensor`.
fn placeholder(graph: &mut Graph, tensor: Output, input: &Input<'_>) -> Result<NodeId> {
    let source = &graph[tensor.node];
    let is_placeholder = source.op.starts_with("Placeholder");
    let own = source.ty("dtype").or_else(|_| source.ty("T")).ok();
    let Some(element) = input.element.or(own) else {
        return Err(source
            .error("is fed, and its type is not known")
            .help("give --tf-input-data-types"));
    };
    let mut node = Node::new("Placeholder", [tensor; 0]).with("dtype", element);
    match (&input.shape, source.attr.get("shape")) {
        (None, Some(shape)) if is_placeholder => {
            drop(node.attr.insert("shape".into(), shape.clone()))
        }
        (shape, _) => node.set("shape", attrs::shape(shape.as_deref())),
    }
    if source.op == "PlaceholderWithDefault" {
        (node.op, node.inputs) = (source.op.clone(), source.inputs.clone());
    }
    if let Some(default) = input.default {
        let mut constant = Node::new("Const", [tensor; 0]).with("dtype", element);
        let default = AttrValue { value: Some(default.clone().into()), ..Default::default() };
        constant.attr.insert("value".into(), default.into());
        let constant = graph.add(constant.named(format!("{}/default", node_name(&input.key))));
        (node.op, node.inputs) = ("PlaceholderWithDefault".into(), vec![constant.into()]);
    }
    if is_placeholder {
        graph.replace(tensor.node, node);
        return Ok(tensor.node);
    }
    Ok(graph.add_after(tensor.node, node.named(node_name(&input.key))))
}

fn tensor_info(node: &Node, name: &str) -> TensorInfo {
    let shape = if node.op.starts_with("Placeholder") { node.attr("shape") } else { None };
    let sizes = shape.as_ref().and_then(attrs::as_shape).flatten();
    let dtype = node.ty("dtype").or_else(|_| node.ty("T")).ok();
    TensorInfo {
        encoding: Some(tensor_info::Encoding::Name(name.to_owned())),
        dtype: dtype.and_then(|dtype| value::data_type(dtype).ok()).unwrap_or_default().into(),
        tensor_shape: TensorShapeProto::new(sizes.as_deref()).into(),
        ..TensorInfo::default()
    }
}

fn find(graph: &Graph, tensor: &str) -> Result<Output> {
    graph.find_output(tensor).ok_or_else(|| {
        Diagnostic::error(Loc::Unknown, format!("the graph has no node for `{tensor}`"))
    })
}

/// `key`, with an underscore for each character that a node's name cannot have.
fn node_name(key: &str) -> String {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_./-".contains(c);
    let name = key.replace(|c| !is_allowed(c), "_");
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '.');
    if starts_well { name } else { format!("key{name}") }
}
