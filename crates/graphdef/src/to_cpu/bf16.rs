//! Changes `bf16` to `f32` wherever nothing outside the graph depends on it.
//!
//! What does is *pinned*: variables and checkpoints, signatures, saved methods, datasets, and ops
//! that look at bits. A cast is put on each `bf16` edge between a pinned node and a widened one.

use super::net::Net;
use super::node::{identity, op, port, source};
use super::program::{Program, ROOT, closure};
use crate::legacy::op_type::{OpType, types_of};
use crate::legacy::proto::{ArgDef, Function, Node, OpDef, SignatureDef, Text};
use crate::legacy::value;
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::types;
use atoll_ir_core::intern;
use atoll_ir_core::prelude::*;

/// The fields of `NodeDef` and `ArgDef` that say what a tensor list holds. They are only hints.
const CONTENT_TYPES: [u32; 2] = [7, 17];

pub(super) fn widen(program: &mut Program<'_>, signatures: &[SignatureDef<'_>]) {
    let tensors =
        signatures.iter().flat_map(|signature| signature.inputs.iter().chain(&signature.outputs));
    let exposed: HashSet<&str> = tensors.map(|tensor| source(&tensor.name)).collect();
    let is_pinned = |index: usize, node: &Node<'_>| {
        index == ROOT && exposed.contains(&*node.name)
            || program.find(&node.op).is_none() && is_pinned_op(node)
    };
    // The functions of one node have the same types, so they are pinned together.
    let (mut seeds, mut peers) = (
        Vec::from_iter(program.named_outside.iter().copied()),
        vec![Vec::new(); program.functions.len()],
    );
    for (index, function) in program.functions.iter().enumerate() {
        for node in &function.nodes {
            let callees = program.callees(node);
            seeds.extend(callees.iter().filter(|_| is_pinned(index, node)));
            for pair in callees.windows(2) {
                peers[pair[0]].push(pair[1]);
                peers[pair[1]].push(pair[0]);
            }
        }
    }
    let pinned = closure(seeds, |index| peers[index].iter().copied());
    let widened = Vec::from_iter(program.functions.iter().enumerate().map(|(index, function)| {
        let keeps = |node: &Node<'_>| {
            is_pinned(index, node)
                || program.callees(node).iter().any(|callee| pinned.contains(callee))
        };
        widen_function(program, function, pinned.contains(&index), &keeps)
    }));
    program.functions = widened;
}

fn is_pinned_op(node: &Node<'_>) -> bool {
    const BY_NAME: [&str; 12] = [
        "Bitcast",
        "Dataset",
        "Decode",
        "Parse",
        "Serialize",
        "Deserialize",
        "Save",
        "Restore",
        "PyFunc",
        "_Arg",
        "_Retval",
        "XlaCallModule",
    ];
    let Some(signature) = Signature::find(&node.op) else { return true };
    let has_storage = signature.inputs().chain(signature.outputs()).any(|arg| {
        arg.is_ref()
            || arg.data_type().and_then(types::from_data_type).is_some_and(types::is_resource)
    });
    has_storage && !node.op.starts_with("TensorArray") && !node.op.starts_with("Stack")
        || BY_NAME.iter().any(|part| node.op.contains(part))
        || node.first_argument().is_none() && node.functions().next().is_some()
}

fn widen_function<'a>(
    program: &Program<'a>,
    function: &Function<'a>,
    is_pinned: bool,
    keeps: &dyn Fn(&Node<'_>) -> bool,
) -> Function<'a> {
    let mut new = function.without_nodes();
    // By source, the `bf16` outputs that become `f32`, as `output:1` or `1`.
    let mut wide: HashSet<(&str, String)> = HashSet::new();
    let mut wants_wide = Vec::new();
    for node in &function.nodes {
        let mut inputs = Vec::new();
        if let Some((ty, attrs)) = op_type(program, node).filter(|_| !keeps(node)) {
            inputs = Vec::from_iter(
                types_of(&ty.inputs, &attrs)
                    .unwrap_or_default()
                    .into_iter()
                    .map(|ty| ty == Type::BF16),
            );
            let mut flat = 0;
            for arg in &ty.outputs {
                for (index, ty) in types_of(std::slice::from_ref(arg), &attrs)
                    .unwrap_or_default()
                    .into_iter()
                    .enumerate()
                {
                    if ty == Type::BF16 {
                        wide.extend(
                            [format!("{}:{index}", arg.name), flat.to_string()]
                                .map(|port| (&*node.name, port)),
                        );
                    }
                    flat += 1;
                }
            }
        }
        wants_wide.push(inputs);
    }
    if !is_pinned {
        wide.extend(
            function
                .signature
                .inputs
                .iter()
                .filter(|arg| is_bf16(arg))
                .map(|arg| (&*arg.name, "0".to_owned())),
        );
        widen_signature(&mut new.signature);
    }

    let (mut net, mut casts) = (Net::beside(function), HashMap::new());
    let mut adapt = |net: &mut Net<'a>, edge: &mut Text<'a>, wants_wide: bool| {
        let output = edge
            .split_once(':')
            .map_or_else(|| port(edge).to_string(), |(_, output)| output.to_owned());
        if wide.contains(&(source(edge), output)) != wants_wide {
            let (from, to) =
                if wants_wide { (Type::BF16, Type::F32) } else { (Type::F32, Type::BF16) };
            let cast: &mut String = casts.entry(edge.to_string()).or_insert_with(|| {
                net.begin(&Node::new(source(edge).to_owned(), ""));
                net.add(op("Cast", [&*edge]).with("SrcT", from).with("DstT", to))
            });
            *edge = cast.clone().into();
        }
    };
    for (node, wants_wide) in function.nodes.iter().zip(wants_wide) {
        let (mut node, count) =
            (if keeps(node) { node.clone() } else { widen_node(node) }, node.data().len());
        for (index, edge) in node.inputs[..count].iter_mut().enumerate() {
            adapt(&mut net, edge, wants_wide.get(index) == Some(&true));
        }
        net.nodes.push(node);
    }
    let wide_outputs: HashSet<&str> = function
        .signature
        .outputs
        .iter()
        .filter(|arg| !is_pinned && is_bf16(arg))
        .map(|arg| &*arg.name)
        .collect();
    for (output, edge) in &mut new.returns {
        adapt(&mut net, edge, wide_outputs.contains(&**output));
    }
    Function { nodes: net.nodes, ..new }
}

/// The inputs and outputs of `node`, and the attributes that give their types.
fn op_type<'a>(program: &Program<'a>, node: &Node<'_>) -> Option<(OpType<'a>, Dict)> {
    let ty = match program.find(&node.op) {
        Some(index) => OpType::defined(&program.functions[index].signature),
        None => OpType::registered(&node.op)?,
    };
    let keys = ty
        .inputs
        .iter()
        .chain(&ty.outputs)
        .flat_map(|arg| [&arg.type_attr, &arg.number_attr, &arg.type_list_attr]);
    let attrs = keys.filter_map(|key| Some((intern(key), node.attr(key)?))).collect();
    Some((ty, attrs))
}

fn is_bf16(arg: &ArgDef<'_>) -> bool {
    types::from_data_type(arg.data_type) == Some(Type::BF16)
}

fn widen_signature(signature: &mut OpDef<'_>) {
    for arg in signature.inputs.iter_mut().chain(&mut signature.outputs) {
        if is_bf16(arg) {
            arg.data_type = types::to_data_type(Type::F32).unwrap_or(arg.data_type);
        } else if types::from_data_type(arg.data_type).is_some_and(types::is_variant) {
            arg.rest.retain(|field| !CONTENT_TYPES.contains(&field.number));
        }
    }
}

fn widen_node<'a>(node: &Node<'a>) -> Node<'a> {
    let mut node = node.clone();
    let is_float = |key| {
        node.attr(key)
            .and_then(|attr| attr.as_type())
            .is_some_and(|ty| ty == Type::BF16 || ty == Type::F32)
    };
    if node.op == "Cast" && is_float("SrcT") && is_float("DstT") {
        node.attrs.0.retain(|(key, _)| key.starts_with('_'));
        node.attrs.0.extend(identity("", Type::F32).attrs.0);
        node.op = "Identity".into();
    }
    let holds_bf16 = node.attr("dtype").is_some_and(|ty| ty.as_type() == Some(Type::BF16));
    // What a handle holds is noted in attributes that start with `_`, and stays as it is.
    for (_, value) in node
        .attrs
        .0
        .iter_mut()
        .filter(|(key, _)| !key.starts_with('_') && (holds_bf16 || key != "value"))
    {
        let old = value::read(value).ok();
        if let Some(new) = old.as_ref().and_then(widen_attr).and_then(|new| value::write(&new).ok())
        {
            *value = new.into();
        }
    }
    node.rest.retain(|field| !CONTENT_TYPES.contains(&field.number));
    node
}

fn widen_attr(attr: &Attr) -> Option<Attr> {
    match attr {
        Attr::Type(ty) if *ty == Type::BF16 => Some(Type::F32.into()),
        Attr::Array(items) if items.contains(&Type::BF16.into()) => Some(Attr::array(
            items.iter().map(|item| widen_attr(item).unwrap_or_else(|| item.clone())),
        )),
        // A `bf16` is the upper half of the `f32` with its value.
        Attr::Dense(dense) if dense.ty().element() == Type::BF16 => {
            let bytes =
                dense.bytes()?.as_chunks().0.iter().flat_map(|&[low, high]| [0, 0, low, high]);
            Some(Dense::from_bytes(dense.ty().with_element(Type::F32), bytes.collect()).into())
        }
        _ => None,
    }
}
