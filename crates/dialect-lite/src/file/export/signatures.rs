//! The signatures of a module: its exported functions, or those that `tfl.signatures` lists.

use super::graph::Subgraph;
use crate::file::record::Record;
use crate::{keys, schema};
use atoll_dialect_tf::saved_model::{INDEX_PATH, exported_names};
use atoll_ir_core::prelude::*;

pub(super) struct Signature {
    pub(super) func: Func,
    key: Bytes,
    /// Each name, and its place among the function's arguments or results.
    inputs: Vec<(Bytes, usize)>,
    outputs: Vec<(Bytes, usize)>,
}

pub(super) fn of(module: &Module) -> Result<Vec<Signature>> {
    let mut signatures = Vec::new();
    for (func, ir) in module.bodies() {
        for key in exported_names(ir, ir.root()).iter().filter_map(Attr::as_bytes) {
            let (inputs, outputs) =
                (names(ir, &ir.all_arg_attrs())?, names(ir, &ir.all_result_attrs())?);
            signatures.push(Signature { func, key: key.clone(), inputs, outputs });
        }
    }
    for item in module.attrs().get(keys::SIGNATURES).and_then(Attr::as_array).unwrap_or_default() {
        let error = || {
            module.error(format!("has `{item}` in `{}`, which fits no function", keys::SIGNATURES))
        };
        signatures.push(listed(module, item).ok_or_else(error)?);
    }
    Ok(signatures)
}

/// The name for each of these arguments or results: the steps of its path, with `_` between.
fn names(ir: &Body, attrs: &[Dict]) -> Result<Vec<(Bytes, usize)>> {
    let step = |step: &Attr| {
        step.as_bytes().cloned().unwrap_or_else(|| step.as_int().unwrap_or(0).to_string().into())
    };
    let mut names = Vec::new();
    for (place, attrs) in attrs.iter().enumerate() {
        let Some(path) = attrs.get(INDEX_PATH).and_then(Attr::as_array) else {
            let error = ir.error(
                ir.root(),
                format_args!("is exported, so each value needs a `{INDEX_PATH}`"),
            );
            return Err(error.help("a .tflite file binds no global tensors; freeze them first"));
        };
        names.push((Vec::from_iter(path.iter().map(step)).join(&b"_"[..]).into(), place));
    }
    Ok(names)
}

fn listed(module: &Module, item: &Attr) -> Option<Signature> {
    let item = item.as_dict()?;
    let func = module.lookup(item.get("function")?.as_symbol()?)?;
    let side = |key, count: usize| {
        let pair = |pair: &Attr| match pair.as_array()? {
            [Attr::Str(name), Attr::Int(place, _)] if (*place as usize) < count => {
                Some((name.clone(), *place as usize))
            }
            _ => None,
        };
        item.get(key)?.as_array()?.iter().map(pair).collect::<Option<Vec<_>>>()
    };
    let (inputs, outputs) = (
        side("inputs", module[func].func_inputs().len())?,
        side("outputs", module[func].func_results().len())?,
    );
    Some(Signature { func, key: item.get("key")?.as_bytes()?.clone(), inputs, outputs })
}

impl Signature {
    /// `subgraph` is the function's, and has the number `index`.
    pub(super) fn record(&self, index: usize, subgraph: &Subgraph) -> Record {
        let maps = |names: &[(Bytes, usize)], tensors: &[i64]| {
            let map = |(name, place): &(Bytes, usize)| {
                Record::new(&schema::TENSOR_MAP)
                    .with("name", &name[..])
                    .with("tensor_index", tensors[*place])
            };
            Vec::from_iter(names.iter().map(map))
        };
        Record::new(&schema::SIGNATURE_DEF)
            .with("signature_key", &self.key[..])
            .with("subgraph_index", index)
            .with("inputs", maps(&self.inputs, &subgraph.inputs))
            .with("outputs", maps(&self.outputs, &subgraph.outputs))
    }
}
