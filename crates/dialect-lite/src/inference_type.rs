//! The kind of numbers that an op computes in.

use crate::ops::is_constant;
use crate::quant::storage_type;
use crate::table::Tfl;
use atoll_ir_core::{Body, Op, Type};

/// The kind of numbers that an op computes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InferenceType {
    /// Floats, or anything else that is not quantized.
    Float,
    /// Quantized to signed integers of at most 8 bits.
    Int8,
    /// Quantized to unsigned integers.
    Uint8,
    /// Quantized to signed integers of more than 8 bits.
    Int16,
    /// Floats, with quantized weights.
    Hybrid,
}

impl InferenceType {
    /// Every one.
    pub const ALL: [InferenceType; 5] =
        [Self::Float, Self::Int8, Self::Uint8, Self::Int16, Self::Hybrid];

    /// That of `op`, as its operands say. Quantizing and dequantizing floats counts as `Float`.
    pub fn of(ir: &Body, op: Op) -> InferenceType {
        let operands = ir.operands(op).iter().copied();
        let quantized =
            operands.clone().filter_map(|value| Some((value, storage_type(ir.ty(value))?)));
        let is_weight = |value| ir.defining_op(value).is_some_and(|op| is_constant(ir, op));
        match quantized.min_by_key(|&(value, _)| is_weight(value)).map(|(_, storage)| storage) {
            None => Self::Float,
            Some(_) if Tfl::of(ir.def(op)) == Some(Tfl::Dequantize) => Self::Float,
            Some(_) if operands.map(|value| ir.ty(value).element()).any(Type::is_float) => {
                Self::Hybrid
            }
            Some(storage) if storage.is_unsigned() => Self::Uint8,
            Some(storage) if storage.bit_width() > Some(8) => Self::Int16,
            Some(_) => Self::Int8,
        }
    }

    /// What attributes and files call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Float => "FLOAT",
            Self::Int8 => "QUANTIZED_INT8",
            Self::Uint8 => "QUANTIZED_UINT8",
            Self::Int16 => "QUANTIZED_INT16",
            Self::Hybrid => "HYBRID",
        }
    }

    /// The one with this [name](InferenceType::name).
    pub fn named(name: &str) -> Option<InferenceType> {
        Self::ALL.into_iter().find(|it| it.name() == name)
    }

    /// Whether the values between its ops are quantized.
    pub fn is_quantized(self) -> bool {
        !matches!(self, Self::Float | Self::Hybrid)
    }
}
