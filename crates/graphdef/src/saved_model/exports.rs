//! Gives each function that a model exports a signature, so that every job can take it as one.
//!
//! ```text
//! model.scale(x)    =>    scale/x -> StatefulPartitionedCall(x, the variables that it captures)
//! ```

use super::objects::{Objects, variable_type};
use super::structure;
use crate::file::GraphFile;
use crate::freeze::variables::Variables;
use crate::graph::{Graph, Node, NodeId, Output};
use crate::import::options::ImportOptions;
use crate::meta::{FUNCTION_METHOD, asset_tensors, chosen_signature, signatures, wrapped_function};
use crate::value;
use atoll_dialect_tf::{attrs, keys};
use atoll_ir_core::prelude::*;
use atoll_proto::op_def::ArgDef;
use atoll_proto::saved_object::Kind;
use atoll_proto::{
    FunctionDef, MetaGraphDef, NodeDef, SignatureDef, TensorInfo, TensorShapeProto, tensor_info,
};
use std::borrow::Cow;

impl GraphFile {
    /// This file, with a signature for each exported function of the MetaGraph that `part` chooses.
    /// Unless `is_wanted`, they are added only if no signature that the model has will do.
    pub fn with_exports(&self, part: &ImportOptions, is_wanted: bool) -> Result<Cow<'_, Self>> {
        let meta = self.meta_graph(&part.tags)?;
        let is_needed = match &part.signature {
            Some(name) => !meta.signature_def.contains_key(name),
            None => is_wanted || signatures(meta).next().is_none(),
        };
        let is_done = signatures(meta).any(|(_, it)| it.method_name.starts_with(FUNCTION_METHOD));
        if !is_needed || is_done || part.gives_boundary() || !meta.object_graph_def.is_set() {
            return Ok(Cow::Borrowed(self));
        }
        let (nodes, added) = add_calls(meta)?;
        let mut file = self.clone();
        let meta = file.meta_graph_mut(&part.tags)?;
        meta.graph_def.get_or_insert_default().node = nodes;
        meta.signature_def.extend(added);
        Ok(Cow::Owned(file))
    }

    /// The name of the signature that `part` stands for, if any. Several are an error that lists them.
    pub fn only_signature(&self, part: &ImportOptions) -> Result<Option<String>> {
        if part.gives_boundary() {
            return Ok(None);
        }
        let file = self.with_exports(part, false)?;
        let chosen = chosen_signature(file.meta_graph(&part.tags)?, part.signature.as_deref())?;
        Ok(chosen.map(|(name, _)| name.to_owned()))
    }

    /// The attribute that holds each restored variable, such as `encoder.scale`, by its shared name.
    pub fn variable_paths(&self, tags: &[String]) -> Result<HashMap<String, String>> {
        let meta = self.meta_graph(tags)?;
        let (objects, variables) = (Objects::of(meta)?, Variables::of(meta)?);
        let names: HashMap<_, _> = variables.restored().map(|[key, name, _]| (key, name)).collect();
        let mut paths = HashMap::new();
        for (id, ..) in objects.descendants() {
            if let Some(Kind::Variable(_)) = objects.kind(id)
                && let Some(&name) = names.get(&*objects.checkpoint_key(id))
            {
                paths.insert(name.to_owned(), objects.path(id).join("."));
            }
        }
        Ok(paths)
    }
}

/// The nodes of `meta` with a call of each exported function, and the signatures of those.
fn add_calls(meta: &MetaGraphDef) -> Result<(Vec<NodeDef>, IndexMap<String, SignatureDef>)> {
    let (objects, variables) = (Objects::of(meta)?, Variables::of(meta)?);
    let mut calls = Calls {
        meta,
        functions: meta.graph_def.library.function.iter().map(|it| (it.name(), it)).collect(),
        restored: variables.restored().map(|[key, _, node]| (key, node)).collect(),
        shared: meta
            .graph_def
            .node
            .iter()
            .filter_map(|it| Some((resource(it)?, &*it.name)))
            .collect(),
        assets: asset_tensors(meta),
        objects: &objects,
        graph: Graph::from_nodes(meta.graph_def.node.clone())?,
        captures: HashMap::new(),
    };
    let mut added = IndexMap::default();
    let mut suffixes: HashMap<String, usize> = HashMap::new();
    for (function, id) in exported(&objects) {
        let path = objects.path(id).join(".");
        let served = meta.signature_def.get(&path).and_then(|it| wrapped_function(meta, it));
        if served.as_deref() == Some(function) {
            continue;
        }
        let (mut name, suffix) = (path.clone(), suffixes.entry(path.clone()).or_default());
        while meta.signature_def.contains_key(&name) || added.contains_key(&name) {
            *suffix += 1;
            name = format!("{path}_{suffix}");
        }
        let signature = calls.add(&name, function)?;
        added.insert(name, signature);
    }
    Ok((calls.graph.into_nodes()?, added))
}

/// Each traced function that a user of the loaded model can call, and the object that stands for it.
fn exported(objects: &Objects) -> IndexMap<&str, usize> {
    let (mut found, mut is_internal) = (IndexMap::default(), vec![false; objects.len()]);
    for (id, parent, name) in objects.descendants() {
        is_internal[id] = is_internal[parent]
            || matches!(objects.kind(parent), Some(Kind::Function(_) | Kind::Resource(_)))
            || matches!((parent, name), (0, "signatures") | (_, "_self_saveable_object_factories"));
        let traces = match objects.kind(id) {
            _ if is_internal[id] => continue,
            Some(Kind::Function(function)) => &function.concrete_functions[..],
            Some(Kind::BareConcreteFunction(it)) => {
                std::slice::from_ref(&it.concrete_function_name)
            }
            _ => continue,
        };
        for trace in traces {
            found.entry(trace.as_str()).or_insert(id);
        }
    }
    found
}

struct Calls<'m> {
    meta: &'m MetaGraphDef,
    objects: &'m Objects,
    functions: HashMap<&'m str, &'m FunctionDef>,
    /// The node of each variable, by its key in the checkpoint.
    restored: HashMap<&'m str, &'m str>,
    /// The node of each table or other resource, by its op and its shared name.
    shared: HashMap<(&'m str, Bytes), &'m str>,
    assets: Vec<(String, String)>,
    graph: Graph,
    /// The tensor for each object that has been captured.
    captures: HashMap<usize, Output>,
}

impl<'m> Calls<'m> {
    /// Adds a call of `function` on placeholders, and returns its signature.
    fn add(&mut self, name: &str, function: &str) -> Result<SignatureDef> {
        let (def, saved) =
            (self.function(function)?, self.meta.object_graph_def.concrete_functions.get(function));
        let bound = saved.map_or(&[][..], |saved| &saved.bound_inputs);
        let (args, results) = (&def.signature.input_arg, &def.signature.output_arg);
        let own = args.len().checked_sub(bound.len()).ok_or_else(|| misfit(function))?;
        let scope = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let method_name = format!("{FUNCTION_METHOD}{function}");
        let mut signature = SignatureDef { method_name, ..SignatureDef::default() };

        let shapes = def.attr.get("_input_shapes").and_then(|shapes| value::read(shapes).ok());
        let mut inputs = Vec::with_capacity(args.len());
        for (index, arg) in args[..own].iter().enumerate() {
            let sizes =
                shapes.as_ref().and_then(|all| attrs::as_shape(all.as_array()?.get(index)?)?);
            let node = source("Placeholder", Type::shaped(sizes.as_deref(), element(arg)?));
            let id = self.graph.add(node.named(format!("call_{scope}/{}", arg.name)));
            let mut info = info(self.graph.output_name(id.into()), Some(arg));
            info.tensor_shape = TensorShapeProto::new(sizes.as_deref()).into();
            signature.inputs.insert(arg.name.clone(), info);
            inputs.push(id.into());
        }
        for &id in bound {
            inputs.push(self.capture(id as usize, function)?);
        }
        let call = self.graph.add(call(def, inputs)?.named(format!("call_{scope}")));

        let paths = saved.and_then(|saved| structure::output_paths(saved).ok()).unwrap_or_default();
        for (port, result) in results.iter().enumerate() {
            let key = if paths.len() == results.len() { key_of(&paths[port]) } else { None };
            let key = key.filter(|key| !signature.outputs.contains_key(key));
            let info = info(self.graph.output_name(call.output(port)), Some(result));
            signature.outputs.insert(key.unwrap_or_else(|| format!("output_{port}")), info);
        }
        if results.is_empty() {
            let done =
                Node::new("NoOp", [call; 0]).after([call]).named(format!("call_{scope}/done"));
            let done = self.graph.add(done);
            signature.outputs.insert("done".into(), info(self.graph[done].name.clone(), None));
        }
        Ok(signature)
    }

    /// The tensor that `function` is given for the object `id`.
    fn capture(&mut self, id: usize, function: &str) -> Result<Output> {
        if let Some(&known) = self.captures.get(&id) {
            return Ok(known);
        }
        let tensor = match self.objects.kind(id) {
            Some(Kind::Variable(variable)) => {
                let key = self.objects.checkpoint_key(id);
                let restored = self.restored.get(&*key).and_then(|node| self.graph.find(node));
                // One that the restore op leaves out is shared with no signature.
                let own =
                    source("VarHandleOp", variable_type(variable)?).with(keys::SHARED_NAME, &*key);
                Some(restored.unwrap_or_else(|| self.graph.add(own.named("variable"))).into())
            }
            Some(Kind::Constant(constant)) => self.graph.find_output(&constant.operation),
            Some(Kind::Asset(asset)) => {
                let listed = self.assets.get(asset.asset_file_def_index as usize);
                listed.and_then(|(tensor, _)| self.graph.find_output(tensor))
            }
            Some(Kind::Resource(_)) => self.resource(id)?.map(Output::from),
            _ => None,
        };
        let tensor = tensor.ok_or_else(|| misfit(function))?;
        self.captures.insert(id, tensor);
        Ok(tensor)
    }

    /// The node that the init op fills for a resource, or else a call of the function that makes it.
    fn resource(&mut self, id: usize) -> Result<Option<NodeId>> {
        let creator =
            self.objects.child(id, "_create_resource").and_then(|id| self.objects.kind(id));
        let Some(Kind::Function(creator)) = creator else { return Ok(None) };
        let Some(name) = creator.concrete_functions.first() else { return Ok(None) };
        let creator = self.function(name)?;
        let known = creator.node_def.iter().find_map(|node| self.shared.get(&resource(node)?));
        Ok(match known {
            Some(node) => self.graph.find(node),
            None if creator.signature.input_arg.is_empty() => {
                Some(self.graph.add(call(creator, Vec::new())?.named("resource")))
            }
            None => None,
        })
    }

    fn function(&self, name: &str) -> Result<&'m FunctionDef> {
        self.functions.get(name).copied().ok_or_else(|| misfit(name))
    }
}

/// The op and the shared name of a node that gives a named resource.
fn resource(node: &NodeDef) -> Option<(&str, Bytes)> {
    let name = value::read(node.attr.get(keys::SHARED_NAME)?).ok()?;
    Some((&node.op, name.as_bytes().filter(|name| !name.is_empty())?.clone()))
}

fn source(op: &str, ty: Type) -> Node {
    let inputs: [Output; 0] = [];
    Node::new(op, inputs).with("dtype", ty.element()).with("shape", attrs::shape(ty.shape()))
}

fn call(function: &FunctionDef, inputs: Vec<Output>) -> Result<Node> {
    let types =
        |args: &[ArgDef]| args.iter().map(element).collect::<Result<Vec<_>>>().map(Attr::array);
    let mut node = Node::new("StatefulPartitionedCall", inputs)
        .with("Tin", types(&function.signature.input_arg)?)
        .with("Tout", types(&function.signature.output_arg)?)
        .with(keys::F, Attr::symbol(function.name()));
    if let Some(must_compile) = function.attr.get(keys::XLA_MUST_COMPILE) {
        node.attr.insert(keys::XLA_MUST_COMPILE.into(), must_compile.clone());
    }
    Ok(node)
}

fn element(arg: &ArgDef) -> Result<Type> {
    value::element_type(arg.r#type.to_i32()).map_err(|problem| {
        Diagnostic::error(Loc::Unknown, format!("in the argument `{}`, {problem}", arg.name))
    })
}

fn info(tensor: String, arg: Option<&ArgDef>) -> TensorInfo {
    let (encoding, dtype) = (Some(tensor_info::Encoding::Name(tensor)), arg.map(|arg| arg.r#type));
    TensorInfo { encoding, dtype: dtype.unwrap_or_default(), ..TensorInfo::default() }
}

/// The key of a result that is in a dictionary, such as `parts/0`.
fn key_of(path: &[Attr]) -> Option<String> {
    path.first()?.as_str()?;
    let step =
        |step: &Attr| step.as_str().map(str::to_owned).or(step.as_int().map(|it| it.to_string()));
    Some(Vec::from_iter(path.iter().filter_map(step)).join("/"))
}

fn misfit(function: &str) -> Diagnostic {
    let problem = format!("the exported function `{function}` does not fit the model's graph");
    Diagnostic::error(Loc::Unknown, problem).help("choose a signature with --signature")
}
