//! What a rule reads of an op of `mhlo`, held apart from the body that the rule changes.

use crate::prelude::*;
use atoll_dialect_stablehlo::attrs::{COMPARISON_DIRECTION, COMPARISON_TYPE, Record};
use atoll_dialect_stablehlo::{Code, Family, Hlo};

pub(super) struct Source {
    pub(super) op: Op,
    pub(super) code: Code,
    pub(super) operands: Vec<Value>,
    /// The type of the first result.
    pub(super) ty: Type,
    attrs: Dict,
}

impl Source {
    /// `op`, if it is of `mhlo` and has a result.
    pub(super) fn of(ir: &Body, op: Op) -> Option<Source> {
        let hlo = Hlo::of(ir, op).filter(|hlo| hlo.family() == Family::Mhlo)?;
        let (ty, operands) = (ir.ty(*hlo.results().first()?), hlo.operands().to_vec());
        Some(Source { op, code: hlo.code, operands, ty, attrs: ir.attrs(op).clone() })
    }

    /// The op that makes `value`, if it has this code.
    pub(super) fn behind(ir: &Body, value: Value, code: Code) -> Option<Source> {
        Source::of(ir, ir.defining_op(value)?).filter(|source| source.code == code)
    }

    pub(super) fn int(&self, key: &str) -> Option<i64> {
        self.attrs.get(key)?.as_int()
    }

    /// A list of integers, which is empty if it is absent.
    pub(super) fn ints(&self, key: &str) -> Vec<i64> {
        self.attrs.get(key).and_then(Attr::to_ints).unwrap_or_default()
    }

    /// A list of `len` integers, which are `default` if it is absent.
    pub(super) fn ints_or(&self, key: &str, len: usize, default: i64) -> Vec<i64> {
        let mut ints = self.ints(key);
        ints.resize(len, default);
        ints
    }

    /// The dimensions in some fields of a record, one field after the other.
    pub(super) fn dims(&self, key: &str, kind: &'static Record, names: &[&str]) -> Vec<i64> {
        let fields = self.attrs.get(key).and_then(|attr| kind.fields(attr));
        let list = |name: &&str| {
            let field = fields?.get(name)?;
            field.to_ints().or_else(|| Some(vec![field.as_int()?]))
        };
        names.iter().filter_map(list).flatten().collect()
    }

    /// The direction of a `compare`, such as `LT`.
    pub(super) fn direction(&self) -> Option<&'static str> {
        COMPARISON_DIRECTION.case(self.attrs.get("comparison_direction")?)
    }

    /// The order in which a `compare` compares, such as `TOTALORDER`.
    pub(super) fn order(&self) -> Option<&'static str> {
        COMPARISON_TYPE.case(self.attrs.get("compare_type")?)
    }

    /// The one op that a reduction of one tensor applies.
    pub(super) fn reducer(&self, ir: &Body) -> Option<Code> {
        let sole = Hlo::of(ir, self.op)?.sole_op(0)?;
        let element = ir.ty(*self.operands.first()?).element();
        (self.operands.len() == 2 && element == self.ty.element()).then_some(sole.code)
    }
}

/// The number that fills `value`, if it is such a constant.
pub(super) fn splat(ir: &Body, value: Value) -> Option<f64> {
    let dense = ir.constant(value)?.as_dense()?;
    let is_unsigned = dense.ty().element().is_unsigned();
    let widen = |int: i64| if is_unsigned { int as u64 as f64 } else { int as f64 };
    dense.splat_float().or_else(|| dense.splat_int().map(widen))
}

/// Whether `value` is the constant that `reducer` leaves any other value unchanged with.
pub(super) fn is_neutral(ir: &Body, value: Value, reducer: Code) -> bool {
    let element = ir.ty(value).element();
    let int = ir.constant(value).and_then(Attr::as_dense).and_then(Dense::splat_int);
    let signed_width = element.bit_width().filter(|it| (2..=64).contains(it));
    let largest = signed_width.filter(|_| !element.is_unsigned()).map(|it| i64::MAX >> (64 - it));
    let Some(number) = splat(ir, value) else { return false };
    match reducer {
        Code::Add | Code::Or => number == 0.0,
        Code::Multiply => number == 1.0,
        Code::And => element == Type::I1 && number != 0.0,
        Code::Maximum if int.is_some() => int == largest.map(|it| -it - 1),
        Code::Minimum if int.is_some() => int == largest,
        Code::Maximum => number == f64::NEG_INFINITY,
        Code::Minimum => number == f64::INFINITY,
        _ => false,
    }
}
