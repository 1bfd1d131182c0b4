//! What readers of graphs ask of the messages.

use crate::generated::tensorflow::{
    AssetFileDef, DataType, FunctionDef, MetaGraphDef, NodeDef, SignatureDef, TensorInfo,
    TensorShapeProto, collection_def, tensor_info, tensor_shape_proto,
};
use crate::wire;
use std::collections::BTreeMap;

/// A tensor that a signature takes or gives. A sparse or composite one counts as its parts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SignatureTensor<'a> {
    /// Its key in the signature. That of a part ends in `/` and the part's number.
    pub key: String,
    /// Such as `node:0`.
    pub name: &'a str,
    /// The number of its `DataType`.
    pub dtype: i32,
    /// Its shape, if the signature gives one.
    pub shape: Option<&'a TensorShapeProto>,
}

/// The node and the output in `node:1`, or in `node`, which means the first.
pub fn split_port(tensor: &str) -> (&str, usize) {
    let split = tensor.rsplit_once(':').and_then(|(node, port)| Some((node, port.parse().ok()?)));
    split.unwrap_or((tensor, 0))
}

impl NodeDef {
    /// A node with no inputs, device or attributes.
    pub fn new(name: impl Into<String>, op: impl Into<String>) -> NodeDef {
        NodeDef { name: name.into(), op: op.into(), ..NodeDef::default() }
    }
}

impl TensorShapeProto {
    /// A shape with these sizes, of which -1 is an unknown one. `None` is an unknown rank.
    pub fn new(sizes: Option<&[i64]>) -> TensorShapeProto {
        let dim = |&size: &i64| tensor_shape_proto::Dim { size, ..Default::default() };
        let dim = sizes.unwrap_or_default().iter().map(dim).collect();
        TensorShapeProto { dim, unknown_rank: sizes.is_none(), ..Default::default() }
    }

    /// The sizes, unless the rank is unknown.
    pub fn sizes(&self) -> Option<impl Iterator<Item = i64>> {
        if self.unknown_rank { None } else { Some(self.dim.iter().map(|dim| dim.size)) }
    }
}

impl FunctionDef {
    /// The name by which nodes call it.
    pub fn name(&self) -> &str {
        &self.signature.name
    }
}

impl MetaGraphDef {
    /// The nodes or tensors in the collection called `name`.
    pub fn node_collection(&self, name: &str) -> &[String] {
        match self.collection_def.get(name).and_then(|collection| collection.kind.as_ref()) {
            Some(collection_def::Kind::NodeList(nodes)) => &nodes.value,
            _ => &[],
        }
    }

    /// The files in a SavedModel's `assets` folder that the graph reads. TensorFlow 1 lists them in
    /// a collection.
    pub fn assets(&self) -> Vec<AssetFileDef> {
        let mut assets = self.asset_file_def.clone();
        let collection = self.collection_def.get("saved_model_assets");
        if let Some(collection_def::Kind::AnyList(list)) =
            collection.and_then(|it| it.kind.as_ref())
        {
            let held = list.value.iter().filter_map(|any| wire::held_by_any(&any.0));
            assets.extend(held.filter_map(|bytes| buffa::Message::decode_from_slice(bytes).ok()));
        }
        assets
    }
}

impl SignatureDef {
    /// What it takes, in order of key.
    pub fn input_tensors(&self) -> Vec<SignatureTensor<'_>> {
        tensors(&self.inputs)
    }

    /// What it gives, in order of key.
    pub fn output_tensors(&self) -> Vec<SignatureTensor<'_>> {
        tensors(&self.outputs)
    }
}

fn tensors(infos: &BTreeMap<String, TensorInfo>) -> Vec<SignatureTensor<'_>> {
    let mut all = Vec::new();
    for (key, info) in infos {
        if let Some(tensor_info::Encoding::Name(name)) = &info.encoding {
            let shape = info.tensor_shape.as_option();
            all.push(SignatureTensor { key: key.clone(), name, dtype: info.dtype.to_i32(), shape });
            continue;
        }
        let mut parts = Vec::new();
        add_parts(info, &mut parts);
        for (index, (name, dtype)) in parts.into_iter().enumerate() {
            all.push(SignatureTensor { key: format!("{key}/{index}"), name, dtype, shape: None });
        }
    }
    all
}

fn add_parts<'a>(info: &'a TensorInfo, parts: &mut Vec<(&'a str, i32)>) {
    let (dtype, index) = (info.dtype.to_i32(), DataType::DT_INT64 as i32);
    match &info.encoding {
        Some(tensor_info::Encoding::Name(name)) => parts.push((name, dtype)),
        Some(tensor_info::Encoding::CooSparse(sparse)) => parts.extend([
            (sparse.indices_tensor_name.as_str(), index),
            (&sparse.values_tensor_name, dtype),
            (&sparse.dense_shape_tensor_name, index),
        ]),
        Some(tensor_info::Encoding::CompositeTensor(composite)) => {
            for component in &composite.components {
                add_parts(component, parts);
            }
        }
        None => {}
    }
}
