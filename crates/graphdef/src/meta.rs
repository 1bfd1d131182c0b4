//! What a MetaGraph holds around its graph: a saver, collections, signatures and assets.

use crate::file::{GraphFile, choose};
use crate::value::function_names;
use atoll_dialect_tf::keys;
use atoll_ir_core::collections::HashSet;
use atoll_ir_core::{Diagnostic, Loc, Result};
use atoll_proto::control_flow_context_def::Ctxt;
use atoll_proto::{
    AssetFileDef, CondContextDef, Message, MetaGraphDef, NodeDef, SignatureDef, TensorInfo,
    VariableDef, WhileContextDef, collection_def, split_port, tensor_info,
};

/// How the `method_name` of a signature starts if it was made for an exported function, whose name follows.
pub(crate) const FUNCTION_METHOD: &str = "function/";
pub(crate) const DEFAULT_SIGNATURE: &str = "serving_default";
const INIT_SIGNATURE: &str = "__saved_model_init_op";
/// The collections in which TensorFlow 1 names the init op.
const INIT_COLLECTIONS: [&str; 2] = ["saved_model_main_op", "legacy_init_op"];
/// The collections whose items are encoded `VariableDef`s.
const VARIABLE_COLLECTIONS: [&str; 5] = [
    "variables",
    "trainable_variables",
    "local_variables",
    "model_variables",
    "moving_average_variables",
];

impl GraphFile {
    /// The names of the files in a SavedModel's `assets` folder that its graphs read.
    pub fn asset_names(&self) -> impl Iterator<Item = String> {
        let assets = self.meta_graphs().iter().flat_map(MetaGraphDef::assets);
        assets.map(|asset| asset.filename)
    }

    /// This file with the nodes and functions of `other`, which was made from it, in place of its own.
    ///
    /// It is an error if the saver, a collection or a signature would name a node that is gone.
    pub fn with_graph_of(&self, mut other: GraphFile) -> Result<GraphFile> {
        let new = other.meta_graph_mut(&[])?.graph_def.take().unwrap_or_default();
        let mut file = self.clone();
        let meta = file.meta_graph_mut(&[])?;
        let mut gone: HashSet<&str> =
            self.graph(&[])?.node.iter().map(|node| &*node.name).collect();
        for node in &new.node {
            gone.remove(node.name.as_str());
        }
        expect_nodes(meta, &|name| gone.contains(name))?;
        forget_nodes(meta, &gone);
        let graph = meta.graph_def.get_or_insert_default();
        (graph.node, graph.library, graph.versions) = (new.node, new.library, new.versions);
        Ok(file)
    }

    /// Fails if the saver, a collection or a signature names a node that the graph lacks.
    pub fn expect_named_nodes(&self) -> Result {
        for meta in self.meta_graphs() {
            let names: HashSet<&str> = meta.graph_def.node.iter().map(|node| &*node.name).collect();
            expect_nodes(meta, &|name| !name.is_empty() && !names.contains(name))?;
        }
        Ok(())
    }
}

/// The signatures that a caller may run, by name.
pub(crate) fn signatures(meta: &MetaGraphDef) -> impl Iterator<Item = (&str, &SignatureDef)> {
    let all = meta.signature_def.iter().map(|(name, signature)| (name.as_str(), signature));
    all.filter(|&(name, _)| name != INIT_SIGNATURE)
}

/// The traced function that `signature` is a wrapper around, as those of TensorFlow 2 are.
pub(crate) fn wrapped_function(meta: &MetaGraphDef, signature: &SignatureDef) -> Option<String> {
    let callee = |node: &NodeDef| function_names(node.attr.get(keys::F)?).pop();
    let call = split_port(signature.output_tensors().first()?.name).0;
    let wrapper = callee(meta.graph_def.node.iter().find(|node| node.name == call)?)?;
    let wrapper = meta.graph_def.library.function.iter().find(|it| it.name() == wrapper)?;
    meta.object_graph_def.as_option().and(wrapper.node_def.iter().find_map(callee))
}

/// The signature called `wanted`, or else the only one, if there is any. Keras serves one function under
/// two names, which count as one.
pub(crate) fn chosen_signature<'a>(
    meta: &'a MetaGraphDef,
    wanted: Option<&str>,
) -> Result<Option<(&'a str, &'a SignatureDef)>> {
    let all = Vec::from_iter(signatures(meta));
    if all.is_empty() && wanted.is_none() {
        return Ok(None);
    }
    let default =
        meta.signature_def.get(DEFAULT_SIGNATURE).and_then(|it| wrapped_function(meta, it));
    let is_one =
        default.is_some() && all.iter().all(|(_, it)| wrapped_function(meta, it) == default);
    let wanted = wanted.or(is_one.then_some(DEFAULT_SIGNATURE));
    let names = Vec::from_iter(all.iter().map(|(name, _)| name.to_string()));
    let (name, signature) = all[choose("signature", "--signature", &names, wanted)?];
    Ok(Some((name, signature)))
}

/// The tensor that loading feeds with the path of each asset, and the name of its file.
pub(crate) fn asset_tensors(meta: &MetaGraphDef) -> Vec<(String, String)> {
    let named = |asset: AssetFileDef| match &asset.tensor_info.encoding {
        Some(tensor_info::Encoding::Name(name)) => (name.clone(), asset.filename),
        _ => (String::new(), asset.filename),
    };
    meta.assets().into_iter().map(named).collect()
}

/// The nodes that must run once, before any signature.
pub(crate) fn init_ops(meta: &MetaGraphDef) -> Vec<String> {
    let outputs = meta.signature_def.get(INIT_SIGNATURE).map(SignatureDef::output_tensors);
    let mut tensors = Vec::from_iter(outputs.iter().flatten().map(|output| output.name));
    for collection in INIT_COLLECTIONS {
        if tensors.is_empty() {
            tensors.extend(meta.node_collection(collection).iter().map(String::as_str));
        }
    }
    tensors.into_iter().map(|tensor| split_port(tensor).0.to_owned()).collect()
}

pub(crate) fn set_init_ops(meta: &mut MetaGraphDef, nodes: Vec<String>) {
    meta.collection_def.retain(|name, _| !INIT_COLLECTIONS.contains(&name.as_str()));
    let output = |node: String| {
        (
            node.clone(),
            TensorInfo {
                encoding: Some(tensor_info::Encoding::Name(node)),
                ..TensorInfo::default()
            },
        )
    };
    let outputs = nodes.into_iter().map(output).collect();
    meta.signature_def
        .insert(INIT_SIGNATURE.into(), SignatureDef { outputs, ..SignatureDef::default() });
}

/// The nodes that set up what a checkpoint does not hold: local variables and tables.
pub(crate) fn local_initializers(meta: &MetaGraphDef) -> Vec<String> {
    let mut nodes = meta.node_collection("table_initializer").to_vec();
    nodes.extend(variables(meta, "local_variables").into_iter().map(|it| it.initializer_name));
    nodes
}

/// Takes out of the collections of `meta` the nodes that are `gone`, and each loop or conditional
/// that had one. TensorFlow refuses a MetaGraph that names a node which it lacks.
pub(crate) fn forget_nodes(meta: &mut MetaGraphDef, gone: &HashSet<&str>) {
    let is_gone = |tensor: &String| gone.contains(split_port(tensor).0);
    for (name, collection) in &mut meta.collection_def {
        match &mut collection.kind {
            Some(collection_def::Kind::NodeList(nodes)) => nodes.value.retain(|it| !is_gone(it)),
            Some(collection_def::Kind::BytesList(items)) => items.value.retain(|item| {
                let context = match &**name {
                    "cond_context" => {
                        CondContextDef::decode(item.clone()).map(|it| Ctxt::CondCtxt(it.into()))
                    }
                    "while_context" => {
                        WhileContextDef::decode(item.clone()).map(|it| Ctxt::WhileCtxt(it.into()))
                    }
                    _ => return true,
                };
                !context.is_ok_and(|context| has_value(&context, &is_gone))
            }),
            _ => {}
        }
    }
}

/// Whether `context` or one inside it has a tensor that `accept` takes.
fn has_value(context: &Ctxt, accept: &dyn Fn(&String) -> bool) -> bool {
    let mut worklist = vec![context];
    while let Some(context) = worklist.pop() {
        let (values, nested) = match context {
            Ctxt::CondCtxt(it) => (&it.values_def.values, &it.nested_contexts),
            Ctxt::WhileCtxt(it) => (&it.values_def.values, &it.nested_contexts),
        };
        if values.iter().any(accept) {
            return true;
        }
        worklist.extend(nested.iter().filter_map(|inner| inner.ctxt.as_ref()));
    }
    false
}

fn expect_nodes(meta: &MetaGraphDef, is_gone: &dyn Fn(&str) -> bool) -> Result {
    let expect = |user: &str, tensor: &str| {
        let (node, _) = split_port(tensor);
        if !is_gone(node) {
            return Ok(());
        }
        let problem = format!("{user} needs the node `{node}`, which is no longer in the graph");
        Err(Diagnostic::error(Loc::Unknown, problem).help("write the graph alone, as a .pb"))
    };

    let saver = &meta.saver_def;
    for tensor in [&saver.filename_tensor_name, &saver.save_tensor_name, &saver.restore_op_name] {
        expect("the saver", tensor)?;
    }
    for (name, signature) in &meta.signature_def {
        for tensor in signature.input_tensors().iter().chain(&signature.output_tensors()) {
            expect(&format!("the signature `{name}`"), tensor.name)?;
        }
    }
    for name in meta.collection_def.keys() {
        let user = format!("the collection `{name}`");
        for tensor in meta.node_collection(name) {
            expect(&user, tensor)?;
        }
        for variable in variables(meta, name) {
            expect(&user, &variable.variable_name)?;
            expect(&user, &variable.initializer_name)?;
            expect(&user, &variable.snapshot_name)?;
            expect(&user, &variable.initial_value_name)?;
        }
    }
    Ok(())
}

fn variables(meta: &MetaGraphDef, collection: &str) -> Vec<VariableDef> {
    match meta.collection_def.get(collection).and_then(|items| items.kind.as_ref()) {
        Some(collection_def::Kind::BytesList(items))
            if VARIABLE_COLLECTIONS.contains(&collection) =>
        {
            items.value.iter().filter_map(|item| VariableDef::decode(item.clone()).ok()).collect()
        }
        _ => Vec::new(),
    }
}
