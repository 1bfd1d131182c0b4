//! The ops of the table that passes build or look into.

use crate::attrs::{as_const_bytes, const_bytes};
use crate::defs::DEFS;
use crate::keys::{CUSTOM_CODE, CUSTOM_OPTION, QTYPE};
use crate::quant::Quantization;
use crate::table::Tfl;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{LocKind, view};
use std::borrow::Cow;

view! {
    /// An op that the runtime finds by its name.
    pub struct Custom = &DEFS[Tfl::Custom as usize];
    /// The floats that quantized numbers stand for.
    pub struct Dequantize = &DEFS[Tfl::Dequantize as usize];
    /// Rounds numbers to a quantized type.
    pub struct Quantize = &DEFS[Tfl::Quantize as usize];
}

/// Whether `op` is a constant of any dialect, a quantized or sparse one included.
pub fn is_constant(ir: &Body, op: Op) -> bool {
    ir.has_trait(op, Traits::CONSTANT) || Tfl::of(ir.def(op)).is_some_and(Tfl::is_constant)
}

/// The operands of `op` that it changes in place, as a recurrent op does its state.
pub fn state_operands(ir: &Body, op: Op) -> impl Iterator<Item = Value> {
    let groups = Tfl::of(ir.def(op)).map_or(&[][..], |kind| kind.row().operands);
    ir.operands(op).iter().zip(groups).filter(|(_, group)| group.is_state).map(|(&value, _)| value)
}

/// The location that names the tensor of `value`. An op with several results has one for each.
pub fn tensor_loc(ir: &Body, value: Value) -> &Loc {
    let Some(op) = ir.defining_op(value) else { return ir.value_loc(value) };
    match (ir.loc(op).kind(), ir.index_of(value)) {
        (_, 0) => ir.loc(op),
        (Some(LocKind::Fused(parts, _)), index) if parts.len() == ir.results(op).len() => {
            &parts[index]
        }
        _ => &Loc::Unknown,
    }
}

/// What people call the kind of `op`: the code of a custom op, and else its name without `tfl.`.
pub fn kind_name(ir: &Body, op: Op) -> Cow<'_, str> {
    match ir.cast::<Custom>(op) {
        Some(custom) => custom.code(ir).to_str_lossy(),
        // A file's `IF` is read as TensorFlow's.
        None if ir.isa::<atoll_dialect_tf::ops::If>(op) => "if".into(),
        None => ir.name(op).trim_start_matches("tfl.").into(),
    }
}

impl Custom {
    /// Adds the op called `code`. Its kernel gets `options` as they are.
    pub fn build(
        b: &mut Builder<'_>,
        code: &Bytes,
        options: &[u8],
        operands: &[Value],
        results: &[Type],
    ) -> Self {
        let attrs = dict! { CUSTOM_CODE => code, CUSTOM_OPTION => const_bytes(options) };
        Custom(b.op(Self::DEF, operands, results, attrs))
    }

    /// The name of its kernel.
    pub fn code(self, ir: &Body) -> &Bytes {
        ir.bytes_attr(self, CUSTOM_CODE).expect("the op verifies")
    }

    /// What its kernel is given, which is mostly a flexbuffer.
    pub fn options(self, ir: &Body) -> &Bytes {
        ir.attr(self, CUSTOM_OPTION).and_then(as_const_bytes).expect("the op verifies")
    }

    /// For a Flex op, the name of the TensorFlow op that it runs.
    pub fn flex_op(self, ir: &Body) -> Option<&str> {
        self.code(ir).as_str()?.strip_prefix("Flex")
    }
}

impl Dequantize {
    /// The floats that `value` stands for, or `value` itself if it is not quantized.
    pub fn build(b: &mut Builder<'_>, value: Value) -> Value {
        let ty = b.ty(value);
        let Some(quantization) = Quantization::of(ty) else { return value };
        b.value(Self::DEF, &[value], ty.with_element(quantization.expressed), Dict::EMPTY)
    }
}

impl Quantize {
    /// Adds an op that rounds `value` to the type `ty`.
    pub fn build(b: &mut Builder<'_>, value: Value, ty: Type) -> Self {
        Quantize(b.op(Self::DEF, &[value], &[ty], dict! { QTYPE => ty }))
    }
}
