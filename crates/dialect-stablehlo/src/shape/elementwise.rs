//! The rules of the ops that work on each element, and of those that make elements from nothing.

use super::site::{Checked, Site, Sizes, distinct_axes, require};
use crate::attrs::{self, RESULT_ACCURACY, RESULT_ACCURACY_MODE, RNG_DISTRIBUTION};
use crate::code::Code;
use crate::types::{Quantized, part, shapes_agree, stored_bits};
use atoll_ir_core::{Attr, DYNAMIC, Type, TypeKind};
use smallvec::smallvec;

pub(super) fn elementwise(site: Site<'_>) -> Checked {
    let code = site.op.code.without_broadcast().unwrap_or(site.op.code);
    let first = usize::from(code == Code::Select);
    for index in first + 1..site.operands.len() {
        site.same_elements(first, index)?;
    }
    check_accuracy(site)?;
    let element = result_element(site, code, site.element(first))?;
    if site.operands[1..].iter().all(|&ty| ty == site.operands[0]) {
        return Ok(smallvec![site.operands[0].with_element(element)]);
    }
    // A scalar stands for a tensor only as the predicate of `select` or a limit of `clamp`.
    let is_shaped = |&index: &usize| match (code, index) {
        (Code::Select, 0) | (Code::Clamp, 0 | 2) => site.rank(index) > 0,
        _ => true,
    };
    let shape = if code == site.op.code {
        site.common_shape((0..site.operands.len()).filter(is_shaped))?
    } else {
        broadcast_shape(site)?
    };
    Ok(smallvec![Type::tensor(&shape, element)])
}

fn result_element(site: Site<'_>, code: Code, element: Type) -> Checked<Type> {
    use Code::*;
    let declared = site.op.result_type(0).element();
    let expressed = |ty: Type| Quantized::of(ty).map_or(ty.text(), |it| it.expressed);
    Ok(match code {
        Abs | Real | Imag => part(element),
        Compare | IsFinite | ChloIsInf | ChloIsNegInf | ChloIsPosInf => Type::I1,
        Complex => Type::new(TypeKind::Complex(element)),
        Convert => declared,
        UniformQuantize | UniformDequantize => {
            let (from, to) = (expressed(element), expressed(declared));
            require!(from == to, "takes numbers that stand for `{from}`, but gives `{to}`");
            declared
        }
        ChloConstantLike => site.op.attr("value").and_then(Attr::ty).unwrap_or(declared).element(),
        ReducePrecision => {
            require!(site.op.int("exponent_bits") >= 1, "needs at least one bit of exponent");
            require!(site.op.int("mantissa_bits") >= 0, "has a negative `mantissa_bits`");
            element
        }
        _ => element,
    })
}

fn check_accuracy(site: Site<'_>) -> Checked<()> {
    let fields = site.op.fields("result_accuracy", &RESULT_ACCURACY);
    let Some(mode) = fields.get("mode") else { return Ok(()) };
    let Some(mode) = RESULT_ACCURACY_MODE.case(mode) else {
        return Err("needs a `result_accuracy_mode` as the `mode` of its accuracy".into());
    };
    let tolerances = || fields.iter().filter(|(key, _)| *key != "mode").map(|(_, value)| value);
    let is_negative =
        |it: &Attr| it.as_float().or(it.as_int().map(|int| int as f64)).is_some_and(|it| it < 0.0);
    require!(!tolerances().any(is_negative), "has a negative tolerance");
    let has_tolerance = !tolerances().all(attrs::is_nothing);
    require!(
        has_tolerance == (mode == "TOLERANCE"),
        "needs a tolerance just when its mode is `TOLERANCE`"
    );
    Ok(())
}

/// The shape of a `chlo.broadcast_*` op. The dimensions of a shorter operand are the last ones,
/// unless `broadcast_dimensions` says otherwise.
fn broadcast_shape(site: Site<'_>) -> Checked<Sizes> {
    let rank = (0..site.operands.len()).map(|index| site.rank(index)).max().unwrap_or(0);
    let mut shape = Sizes::from_elem(1, rank);
    for index in 0..site.operands.len() {
        let axes = site.op.broadcast_axes(site.rank(index), rank);
        distinct_axes("broadcast_dimensions", &axes, rank)?;
        require!(
            axes.len() == site.rank(index),
            "needs a number in `broadcast_dimensions` for each dimension of operand {index}"
        );
        for (&axis, &own) in axes.iter().zip(site.shape(index)) {
            shape[axis] = match (shape[axis], own) {
                (1, size) | (size, 1) | (DYNAMIC, size) | (size, DYNAMIC) => size,
                (size, _) if size == own => size,
                (size, _) => {
                    return Err(format!("cannot broadcast a size of {size} against {own}"));
                }
            };
        }
    }
    Ok(shape)
}

pub(super) fn constant(site: Site<'_>) -> Checked {
    let (declared, value) = (site.op.result_type(0), site.op.attr("value").and_then(Attr::ty));
    let ty = value.unwrap_or(declared);
    let is_stored = Quantized::of(declared.element()).is_some()
        && ty.element().is_int()
        && stored_bits(ty.element()) == stored_bits(declared.element());
    require!(
        ty == declared || is_stored && ty.shape() == declared.shape(),
        "holds a `{ty}`, but declares `{declared}`"
    );
    Ok(smallvec![declared])
}

pub(super) fn bitcast(site: Site<'_>) -> Checked {
    let (from, to) = (site.element(0), site.op.result_type(0).element());
    require!(from.is_complex() == to.is_complex(), "cannot go between `{from}` and `{to}`");
    let [own, wanted] = [from, to].map(|ty| i64::from(stored_bits(ty).unwrap_or(1).max(1)));
    require!(own % wanted == 0 || wanted % own == 0, "cannot go between `{from}` and `{to}`");
    let mut shape = Sizes::from_slice(site.shape(0));
    if own > wanted {
        shape.push(own / wanted);
    } else if own < wanted {
        let count = wanted / own;
        let last = shape.pop();
        require!(shapes_agree(last.as_slice(), &[count]), "needs a last dimension of size {count}");
    }
    site.made(&shape)
}

pub(super) fn rng(site: Site<'_>) -> Checked {
    site.same_elements(0, 1)?;
    let is_normal = site.op.case("rng_distribution", &RNG_DISTRIBUTION) == "NORMAL";
    require!(!is_normal || site.element(0).is_float(), "draws only floats from `NORMAL`");
    site.moved(&site.spelled_shape(2)?)
}
