//! The casts of `quant` and `quantfork`, and `quantfork.stats`.

use super::uniform::Quantization;
use crate::keys::AXIS;
use atoll_ir_core::ops::tensor;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Count, Effects, Hooks, Key, NewOp, Parser, Printer, op};

pub(super) const LAYER_STATS: Key = "layerStats";
const AXIS_STATS: Key = "axisStats";

/// Defines a cast. `$fits` says whether a quantization and the type at the other end go together.
macro_rules! cast {
    ($(#[$doc:meta])* $view:ident = $name:literal, $fits:expr) => {
        op! {
            $(#[$doc])*
            pub(super) struct $view = $name;
        }

        impl Hooks for $view {
            const OPERANDS: Count = Count::exactly(1);
            const RESULTS: Count = Count::exactly(1);
            const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
            const EFFECTS: Effects = Effects::None;

            fn verify(self, ir: &Body) -> Result {
                verify_cast(ir, self.op(), $fits)
            }

            fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
                tensor::Cast::parse(p, op)
            }

            fn print(self, ir: &Body, p: &mut Printer<'_>) {
                tensor::Cast::assume(self.op()).print(ir, p);
            }
        }
    };
}

cast! {
    /// Rounds floats to a quantized type.
    QuantizeCast = "quant.qcast", |from, to| expresses(to, from)
}

cast! {
    /// The floats that quantized numbers stand for.
    DequantizeCast = "quant.dcast", expresses
}

cast! {
    /// Takes quantized numbers as the integers that store them, or the other way.
    StorageCast = "quant.scast", |from, to| stores(from, to) || stores(to, from)
}

fn expresses(quantized: Type, float: Type) -> bool {
    float.is_float()
        && Quantization::of(quantized)
            .map_or(quantized.bit_width().is_none(), |it| it.expressed == float)
}

fn stores(int: Type, quantized: Type) -> bool {
    let storage = Quantization::of(quantized).map(|it| it.storage.bit_width());
    int.is_int() && storage.map_or(quantized.bit_width().is_none(), |bits| bits == int.bit_width())
}

fn verify_cast(ir: &Body, op: Op, fits: fn(Type, Type) -> bool) -> Result {
    let (from, to) = (ir.ty(ir.operand(op, 0)), ir.ty(ir.result(op, 0)));
    if from.shape() == to.shape() && fits(from.element(), to.element()) {
        return Ok(());
    }
    Err(ir.error(op, format_args!("cannot go from `{from}` to `{to}`")))
}

/// Defines a cast of `quantfork`, which has no syntax of its own.
macro_rules! fork_cast {
    ($(#[$doc:meta])* $view:ident = $name:literal) => {
        op! {
            $(#[$doc])*
            pub struct $view = $name;
        }

        impl $view {
            /// Adds a cast of `value` to `ty`, and returns its result.
            pub fn build(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
                b.value(Self::DEF, &[value], ty, Dict::EMPTY)
            }
        }

        impl Hooks for $view {
            const OPERANDS: Count = Count::exactly(1);
            const RESULTS: Count = Count::exactly(1);
            const EFFECTS: Effects = Effects::None;
        }
    };
}

fork_cast! {
    /// Marks where floats are to be rounded to a quantized type.
    ForkQuantize = "quantfork.qcast"
}

fork_cast! {
    /// Marks where quantized numbers are to become floats again.
    ForkDequantize = "quantfork.dcast"
}

op! {
    /// Returns its operand, and records the least and the greatest element that it was seen to have.
    pub struct Stats = "quantfork.stats";
}

impl Stats {
    /// Adds statistics of `value`. With several pairs of bounds, there is one for each index along
    /// `axis`. There must be at least one.
    pub(crate) fn build(
        b: &mut Builder<'_>,
        value: Value,
        bounds: &[[f64; 2]],
        axis: i64,
    ) -> Value {
        let mut attrs =
            dict! { LAYER_STATS => Dense::from_floats(Type::tensor(&[2], Type::F32), bounds[0]) };
        if bounds.len() > 1 {
            let ty = Type::tensor(&[bounds.len() as i64, 2], Type::F32);
            attrs =
                attrs.with(AXIS, axis).with(AXIS_STATS, Dense::from_floats(ty, bounds.concat()));
        }
        let ty = b.ty(value);
        b.value(Stats::DEF, &[value], ty, attrs)
    }

    /// What [`Stats::build`] takes.
    pub(crate) fn bounds(self, ir: &Body) -> (Vec<[f64; 2]>, i64) {
        let stats = ir.attr(self, AXIS_STATS).or(ir.attr(self, LAYER_STATS));
        let numbers = stats.and_then(Attr::as_dense).and_then(Dense::to_floats).unwrap_or_default();
        (numbers.as_chunks().0.to_vec(), ir.int_attr(self, AXIS).unwrap_or(0))
    }
}

impl Hooks for Stats {
    const OPERANDS: Count = Count::exactly(1);
    const RESULTS: Count = Count::exactly(1);
    const PROPERTIES: &'static [Key] = &[AXIS, AXIS_STATS, LAYER_STATS];

    fn verify(self, ir: &Body) -> Result {
        let pairs = |key, rank| {
            let fits = |stats: &&Dense| {
                stats.ty().element().is_float()
                    && stats.shape().len() == rank
                    && stats.shape().last() == Some(&2)
            };
            ir.expect_attr(self, key, "pairs of floats", |attr| attr.as_dense().filter(fits))
        };
        pairs(LAYER_STATS, 1)?;
        if ir.has_attr(self, AXIS_STATS) {
            pairs(AXIS_STATS, 2)?;
            ir.expect_attr(self, AXIS, "an integer", Attr::as_int)?;
        }
        ir.expect_types(
            self,
            "result",
            ir.results(self),
            &ir.operand_types(self),
            "its operand list",
        )
    }
}
