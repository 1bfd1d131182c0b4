//! The attributes of the node for an op.

use super::derived::{self, Tensors};
use crate::keys::{OUTPUT_NAMES, STR_TEMPLATE};
use crate::op_type::OpType;
use atoll_dialect_tf::signature::AttrKind;
use atoll_dialect_tf::{Tf, attrs, keys};
use atoll_ir_core::Key;
use atoll_ir_core::ops::{OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES};
use atoll_ir_core::prelude::*;

/// No node has these as attributes.
const ONLY_IN_MLIR: [Key; 5] =
    [keys::DEVICE, "name", OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES, OUTPUT_NAMES];

/// Adds the attributes of a node of the kind `ty`. A later entry replaces an earlier one.
pub(super) fn add_declared(
    ir: &Body,
    op: Op,
    ty: &OpType,
    [inputs, outputs]: [&Tensors<'_>; 2],
    out: &mut Vec<(Key, Attr)>,
) {
    let mut implied = Vec::new();
    outputs.add_attrs(&mut implied);
    inputs.add_attrs(&mut implied);
    if let Some(kind) = Tf::of(ir, op) {
        derived::add_result_attrs(kind, outputs.types, &mut implied);
        // An op may leave out a function. Its node then names none.
        for attr in kind.signature().into_iter().flat_map(|signature| signature.attrs()) {
            if attr.kind() == AttrKind::Func && !attr.is_list() && !ir.has_attr(op, attr.name()) {
                out.push((attr.name(), attrs::func(&"".into(), Dict::EMPTY)));
            }
        }
    }
    out.extend_from_slice(&ty.defaults);
    add_own(ir, op, out);
    implied.retain(|(key, _)| ty.derived.contains(key) || !ir.has_attr(op, key));
    out.append(&mut implied);
}

/// Adds the attributes of `op` that its node has too. Those named `f.key` go into the function `f`.
pub(super) fn add_own(ir: &Body, op: Op, out: &mut Vec<(Key, Attr)>) {
    let all = ir.attrs(op);
    let said_by_kind: &[Key] = match Tf::of(ir, op) {
        Some(Tf::LegacyCall) => &[keys::F],
        Some(Tf::StringFormat) if all.contains("template") => &[STR_TEMPLATE],
        Some(Tf::If | Tf::Case | Tf::While) => &[keys::IS_STATELESS, keys::SHAPE_INVARIANT],
        _ => &[],
    };
    let is_function = |key: &str| all.get(key).and_then(Attr::as_symbol).is_some();
    for (key, value) in all.iter() {
        let name = match key.split_once('.') {
            Some((function, _)) if is_function(function) => continue,
            Some(("tf", name)) if !all.contains(name) => name,
            _ => key,
        };
        if ONLY_IN_MLIR.contains(&name) || said_by_kind.contains(&name) {
            continue;
        }
        out.push(match value.as_symbol() {
            Some(function) => (name, attrs::func(function, function_attrs(all, key))),
            None => (name, value.clone()),
        });
    }
}

/// The entries of `all` that are named `function.key`.
fn function_attrs(all: &Dict, function: Key) -> Dict {
    let inner = |key: Key| key.strip_prefix(function)?.strip_prefix('.');
    all.iter().filter_map(|(key, value)| Some((inner(key)?, value.clone()))).collect()
}
