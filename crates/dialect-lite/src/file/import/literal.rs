//! What TensorFlow's importer does to a model beyond reading it.

use super::types;
use crate::file::elements::{number_of_type, type_of_number};
use crate::file::hlo::COMPOSITE_ATTRIBUTES;
use crate::file::record::{Datum, Record};
use crate::keys::QTYPE;
use crate::quant::{Quantization, full_range, storage_type, with_storage};
use crate::table::Tfl;
use atoll_dialect_stablehlo::Code;
use atoll_ir_core::ops::VALUE;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Registry, rewrite};

/// The ops whose second operand is weights, which leave the least integer unused.
const WEIGHTED: [Tfl; 6] = [
    Tfl::Conv2D,
    Tfl::DepthwiseConv2D,
    Tfl::FullyConnected,
    Tfl::TransposeConv,
    Tfl::EmbeddingLookup,
    Tfl::Prelu,
];

/// Changes the quantized tensors of `model` to what TensorFlow takes them for, and says how.
pub(super) fn misread(model: &mut Record) -> IndexSet<&'static str> {
    let mut changes = IndexSet::default();
    for tensor in model.many_mut("subgraphs").iter_mut().flat_map(|it| it.many_mut("tensors")) {
        let Some(quantization) = tensor.one_mut("quantization") else { continue };
        let least = |scale| if scale == 0.0 { f32::MIN_POSITIVE.into() } else { scale };
        quantization.set_floats("scale", quantization.floats("scale").into_iter().map(least));
        let has_zero_points = !quantization.bytes("zero_point").is_empty();
        if types::blocks(tensor).is_some() {
            tensor.set("quantization", Datum::Absent);
            changes.insert("the scales of blocks are left out");
        } else if has_zero_points
            && let Ok(unsigned) = type_of_number(tensor.int("type"))
            && [Type::U16, Type::U32].contains(&unsigned)
        {
            let signed = if unsigned == Type::U16 { Type::I16 } else { Type::I32 };
            tensor.set("type", number_of_type(signed).unwrap_or_default());
            changes.insert("quantized tensors of `ui16` or `ui32` are read as signed");
        }
    }
    changes
}

/// The type that a constant starts with: if it is quantized to 8 bits, it is taken for weights.
pub(super) fn narrowed(ty: Type) -> Type {
    with_range(ty, 1).unwrap_or(ty)
}

fn with_range(ty: Type, unused: i64) -> Option<Type> {
    let mut quantization = Quantization::of(ty).filter(|it| it.storage.bit_width() == Some(8))?;
    quantization.range.0 = full_range(quantization.storage).0 + unused;
    Some(ty.with_element(quantization.to_type()))
}

pub(super) fn finish(ir: &mut Body, registry: &Registry) {
    for constant in ir.snapshot_of(&[Tfl::PseudoQconst]) {
        shrink(ir, constant);
        widen(ir, constant);
    }
    for op in ir.snapshot_of(&[Code::CustomCall.def()]) {
        ir.remove_attr(op, "has_side_effect");
    }
    for op in ir.snapshot_of(&[Code::Composite.def()]) {
        if let Some(attrs) = ir.attr(op, COMPOSITE_ATTRIBUTES).map(in_single_precision) {
            ir.set_attr(op, COMPOSITE_ATTRIBUTES, attrs);
        }
    }
    let mut ops = Vec::from_iter(ir.all_ops());
    // The folders may assume that an op verifies. One that does not is reported later.
    ops.retain(|&op| crate::verify::is_valid(ir, op));
    for op in ops {
        rewrite::fold(ir, op, registry);
        if ir.is_live(op)
            && ir.has_trait(op, Traits::COMMUTATIVE)
            && let &[left, right] = ir.operands(op)
            && ir.is_constant(left)
            && !ir.is_constant(right)
        {
            ir.set_operands(op, &[right, left]);
        }
    }
}

/// A flexbuffer nests only so deep.
fn in_single_precision(attr: &Attr) -> Attr {
    match (attr, attr.as_float()) {
        (Attr::Array(items), _) => Attr::array(items.iter().map(in_single_precision)),
        (Attr::Dict(attrs), _) => {
            Dict::from_iter(attrs.iter().map(|(key, it)| (key, in_single_precision(it)))).into()
        }
        (_, Some(float)) => Attr::float(float, Type::F32),
        _ => attr.clone(),
    }
}

/// Stores a constant of 64 bits in the fewest that have room to spare at both ends. Writing makes
/// a bias wide again.
fn shrink(ir: &mut Body, constant: Op) {
    let value = ir.result(constant, 0);
    if storage_type(ir.ty(value)) != Some(Type::I64)
        || ir.users(value).any(|user| ir.has_trait(user, Traits::TERMINATOR))
    {
        return;
    }
    let Some(dense) = ir.attr(constant, VALUE).and_then(Attr::as_dense) else { return };
    let Some(ints) = dense.splat_int().map(|int| vec![int]).or_else(|| dense.to_ints()) else {
        return;
    };
    let has_room = |&storage: &Type| {
        let (least, most) = full_range(storage);
        ints.iter().all(|&int| least < int && int < most)
    };
    let Some(storage) = [Type::I8, Type::I16, Type::I32].into_iter().find(has_room) else { return };
    let dense = Dense::from_ints(dense.ty().with_element(storage), ints);
    let ty = narrowed(with_storage(ir.ty(value), storage));
    ir.set_attr(constant, VALUE, dense);
    ir.set_attr(constant, QTYPE, ty);
    ir.set_type(value, ty);
}

/// Gives the last op that takes `constant` for something else than weights a copy with the full range.
fn widen(ir: &mut Body, constant: Op) {
    let value = ir.result(constant, 0);
    let is_other = |it: &Use| {
        let is_weights =
            it.index == 1 && Tfl::of(ir.def(it.op)).is_some_and(|kind| WEIGHTED.contains(&kind));
        !is_weights && !ir.has_trait(it.op, Traits::TERMINATOR)
    };
    let (Some(other), Some(ty)) = (ir.uses(value).find(is_other), with_range(ir.ty(value), 0))
    else {
        return;
    };
    let attrs = ir.attrs(constant).with(QTYPE, ty);
    let copy = ir.after(constant).value(Tfl::PseudoQconst, &[], ty, attrs);
    ir.set_operand(other.op, other.index, copy);
    if !ir.has_uses(value) {
        ir.erase(constant);
    }
}
