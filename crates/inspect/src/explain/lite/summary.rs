//! What is in a TFLite model: its subgraphs, their inputs and outputs, and where the work is.

use super::{amount, label, section};
use crate::text::size;
use crate::text::{count, short_type};
use atoll_dialect_lite::ops::{ControlNode, Custom, is_constant, kind_name};
use atoll_dialect_lite::quant::{Granularity, Quantization, Stats, storage_type};
use atoll_dialect_lite::{InferenceType, arithmetic_estimate, keys};
use atoll_dialect_tf::keys::ENTRY_FUNCTION;
use atoll_dialect_tf::saved_model::{INDEX_PATH, exported_names};
use atoll_ir_core::ops::func::Call;
use atoll_ir_core::prelude::*;
use serde_json::json;
use std::fmt;

/// What is in a TFLite model. The alternate form, `{:#}`, has every row.
pub struct Summary {
    subgraphs: Vec<Subgraph>,
    metadata: Vec<(&'static str, usize)>,
}

struct Subgraph {
    name: Bytes,
    signatures: Vec<String>,
    /// `input` or `output`, then a name and a type.
    ports: Vec<(&'static str, Bytes, Type)>,
    /// The number of ops and of their arithmetic operations.
    groups: IndexMap<Group, (usize, f64)>,
    weight_bytes: u64,
}

#[derive(PartialEq, Eq, Hash)]
struct Group {
    kind: String,
    /// Set where each op has a row of its own: its place, and its name.
    op: Option<(usize, Bytes)>,
    numbers: InferenceType,
    device: Option<Bytes>,
    /// What the runtime needs beside its builtin kernels.
    needs: Option<&'static str>,
}

impl Summary {
    /// The summary of `module`, with a row for each kind of op.
    pub fn of(module: &Module) -> Summary {
        Summary::new(module, None)
    }

    /// A row for each op that `query` names: by its kind, or by a part of its result's name. `None`
    /// if there is no such op.
    pub fn of_ops(module: &Module, query: &str) -> Option<Summary> {
        let mut summary = Summary::new(module, Some(query));
        summary.subgraphs.retain(|subgraph| !subgraph.groups.is_empty());
        (!summary.subgraphs.is_empty()).then_some(summary)
    }

    fn new(module: &Module, query: Option<&str>) -> Summary {
        let metadata = module
            .attrs()
            .get(keys::METADATA)
            .and_then(Attr::as_dict)
            .into_iter()
            .flat_map(Dict::iter);
        Summary {
            subgraphs: module.bodies().map(|(_, ir)| Subgraph::of(ir, query)).collect(),
            metadata: metadata
                .map(|(name, content)| (name, content.as_bytes().map_or(0, |it| it.len())))
                .collect(),
        }
    }

    /// Every row, as JSON.
    pub fn to_json(&self) -> String {
        let subgraph = |it: &Subgraph| {
            let ports =
                |side| {
                    let own = it.ports.iter().filter(|port| port.0 == side);
                    Vec::from_iter(own.map(
                        |(_, name, ty)| json!({"name": name.to_str_lossy(), "type": ty.text()}),
                    ))
                };
            let ops = it.groups.iter().map(|(group, (count, arithmetic))| {
                json!({
                    "op": group.kind,
                    "name": group.op.as_ref().map(|(_, name)| name.to_str_lossy()),
                    "count": count,
                    "inference_type": group.numbers.name(),
                    "device": group.device.as_ref().map(Bytes::to_str_lossy),
                    "arithmetic": arithmetic,
                    "needs": group.needs,
                })
            });
            json!({
                "name": it.name.to_str_lossy(),
                "signatures": it.signatures,
                "inputs": ports("input"),
                "outputs": ports("output"),
                "ops": Vec::from_iter(ops),
                "weight_bytes": it.weight_bytes,
            })
        };
        let metadata = Vec::from_iter(
            self.metadata.iter().map(|(name, bytes)| json!({"name": name, "bytes": bytes})),
        );
        format!(
            "{:#}\n",
            json!({"subgraphs": Vec::from_iter(self.subgraphs.iter().map(subgraph)), "metadata": metadata})
        )
    }
}

impl Subgraph {
    fn of(ir: &Body, query: Option<&str>) -> Subgraph {
        let signatures = exported_names(ir, ir.root())
            .iter()
            .filter_map(Attr::as_str)
            .map(str::to_owned)
            .collect();
        let (name, groups) = (ir.func_name().clone(), IndexMap::default());
        let mut subgraph = Subgraph { name, signatures, ports: ports(ir), groups, weight_bytes: 0 };
        for (place, op) in ir.nested(ir.root()).enumerate() {
            if is_constant(ir, op) {
                subgraph.weight_bytes = subgraph.weight_bytes.saturating_add(weight_bytes(ir, op));
                continue;
            }
            // None of these is an operator in the file.
            if ir.has_trait(op, Traits::TERMINATOR)
                || ir.isa::<Call>(op)
                || ir.isa::<ControlNode>(op)
                || ir.isa::<Stats>(op)
            {
                continue;
            }
            let (kind, is_flex) =
                (kind_name(ir, op), ir.cast::<Custom>(op).map(|it| it.flex_op(ir).is_some()));
            let needs = is_flex
                .map(|is_flex| if is_flex { "the Flex delegate" } else { "a custom kernel" });
            let name = ir.loc(op).node_name().cloned().unwrap_or_default();
            if query.is_some_and(|query| {
                query.trim_start_matches("tfl.") != kind && !name.to_str_lossy().contains(query)
            }) {
                continue;
            }
            let (numbers, device) =
                (InferenceType::of(ir, op), ir.bytes_attr(op, keys::DEVICE).cloned());
            let group = Group {
                kind: kind.into_owned(),
                op: query.map(|_| (place, name)),
                numbers,
                device,
                needs,
            };
            let (count, arithmetic) = subgraph.groups.entry(group).or_default();
            (*count, *arithmetic) = (*count + 1, *arithmetic + arithmetic_estimate(ir, op) as f64);
        }
        if query.is_none() {
            subgraph.groups.sort_by(|_, a, _, b| b.1.total_cmp(&a.1));
        }
        subgraph
    }
}

/// The inputs and outputs of a function that users call, by the names that they know.
fn ports(ir: &Body) -> Vec<(&'static str, Bytes, Type)> {
    let mut ports = Vec::new();
    if ir.visibility() != Visibility::Public {
        return ports;
    }
    let sides = [
        ("input", "inputs", ir.func_inputs(), ir.all_arg_attrs()),
        ("output", "outputs", ir.func_results(), ir.all_result_attrs()),
    ];
    for (side, key, types, attrs) in sides {
        let listed =
            ir.attr(ir.root(), ENTRY_FUNCTION).and_then(|it| it.as_dict()?.get(key)?.as_bytes());
        let mut listed = listed.into_iter().flat_map(|names| names.split(|&byte| byte == b','));
        for (&ty, attrs) in types.iter().zip(attrs) {
            let tensor = Bytes::from(listed.next().unwrap_or_default());
            let name = attrs.get(INDEX_PATH).and_then(|path| path.as_array()?.first()?.as_bytes());
            ports.push((side, name.cloned().unwrap_or(tensor), ty));
        }
    }
    ports
}

fn weight_bytes(ir: &Body, constant: Op) -> u64 {
    let ty = ir.ty(ir.result(constant, 0));
    let bits = storage_type(ty).unwrap_or(ty.element()).bit_width().unwrap_or(0);
    (ty.element_count().unwrap_or(0) as u64)
        .saturating_mul(if bits == 1 { 8 } else { bits.into() })
        .div_ceil(8)
}

/// What a caller needs to know to quantize for a tensor of type `ty`.
fn scale(ty: Type) -> String {
    match Quantization::of(ty) {
        Some(it) if it.granularity == Granularity::Tensor => {
            format!("scale {}, zero point {}", it.scales[0] as f32, it.zero_points[0])
        }
        Some(it) => count(it.scales.len(), "scale"),
        None => String::new(),
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "A TFLite model with {}", count(self.subgraphs.len(), "subgraph"))?;
        for it in &self.subgraphs {
            let (ops, work) =
                it.groups.values().fold((0, 0.0), |sum, group| (sum.0 + group.0, sum.1 + group.1));
            let signatures = String::from_iter(
                it.signatures.iter().map(|key| format!(", signature {}", label(key.as_bytes()))),
            );
            let (ops, weights) = (count(ops, "op"), size(Some(it.weight_bytes)));
            let name = label(&it.name);
            writeln!(
                f,
                "\n@{name}{signatures}: {ops}, {} arithmetic operations, {weights} of constants",
                amount(work)
            )?;
            let ports = it.ports.iter().map(|&(side, ref name, ty)| {
                vec![side.into(), label(name), short_type(ty), scale(ty)]
            });
            section(f, "Inputs and outputs", &[], ports.collect())?;
            let groups = it.groups.iter().map(|(group, (count, arithmetic))| {
                vec![
                    group.op.as_ref().map_or(count.to_string(), |(_, name)| label(name)),
                    label(group.kind.as_bytes()),
                    group.numbers.name().into(),
                    group
                        .device
                        .as_deref()
                        .map(|device| format!("on {}", label(device)))
                        .unwrap_or_default(),
                    amount(*arithmetic),
                    format!("{:.0}%", 100.0 * arithmetic / work.max(1.0)),
                    group.needs.map(|what| format!("needs {what}")).unwrap_or_default(),
                ]
            });
            section(f, "Ops, and their share of the arithmetic", &[], groups.collect())?;
        }
        let metadata = self
            .metadata
            .iter()
            .map(|&(name, bytes)| vec![label(name.as_bytes()), size(Some(bytes as u64))]);
        section(f, "Metadata", &[], metadata.collect())
    }
}
