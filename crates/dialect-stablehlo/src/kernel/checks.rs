//! The custom calls with which a program tests itself, such as `@check.expect_close(%got, %wanted)`.

use crate::hlo::Hlo;
use crate::types::part;
use atoll_ir_core::{Attr, FloatKind, TypeKind};
use atoll_kernels::{Result, Tensor, bail, ensure};

/// How many steps of their type apart two floats may be for `expect_close`.
const MAX_ULPS: i64 = 3;
/// How far apart they may be for `expect_almost_eq`.
const TOLERANCE: f64 = 1e-3;

/// How near two floats must be. Integers must always be equal.
#[derive(Clone, Copy)]
pub(super) enum Nearness {
    Equal,
    Steps,
    Distance,
}

pub(super) fn check(op: Hlo<'_>, nearness: Nearness, operands: &[Tensor]) -> Result<()> {
    let [got, wanted] = operands else { bail!("needs a value, and what it is expected to be") };
    let (own, shape) = (got.dtype(), got.shape());
    ensure!(
        (own, shape) == (wanted.dtype(), wanted.shape()),
        "the check fails: expected {} of shape {:?}, but found {own} of shape {shape:?}",
        wanted.dtype(),
        wanted.shape()
    );
    if got == wanted {
        return Ok(());
    }
    let parts = if own.is_complex() { 2 } else { 1 };
    if !own.part().is_float() {
        let [a, b] = [got.to_ints()?, wanted.to_ints()?];
        let show =
            |&int: &i64| if own.is_signed() { int.to_string() } else { (int as u64).to_string() };
        return report([&a, &b], shape, parts, |a, b| a == b, show);
    }
    let kind = match *part(op.ir.ty(op.operands()[0]).element()).kind() {
        TypeKind::Float(kind) => kind,
        _ => FloatKind::F32,
    };
    let steps = op.attr("max_ulp_difference").and_then(Attr::as_int).unwrap_or(MAX_ULPS);
    let tolerance = op.attr("tolerance").and_then(Attr::as_float).unwrap_or(TOLERANCE);
    let is_near = |&a: &f64, &b: &f64| match nearness {
        _ if a == b || a.is_nan() && b.is_nan() => true,
        _ if !a.is_finite() || !b.is_finite() => false,
        Nearness::Equal => false,
        Nearness::Steps => (place(kind, a) - place(kind, b)).abs() <= steps.into(),
        Nearness::Distance => (a - b).abs() <= tolerance,
    };
    let [a, b] = [got.bitcast(own.part())?.to_floats()?, wanted.bitcast(own.part())?.to_floats()?];
    let show = |&float: &f64| {
        if kind == FloatKind::F64 { format!("{float:?}") } else { format!("{:?}", float as f32) }
    };
    report([&a, &b], shape, parts, is_near, show)
}

/// How many numbers of its format lie between zero and `value`, with its sign.
fn place(kind: FloatKind, value: f64) -> i128 {
    let steps = if value == 0.0 { 0 } else { i128::from(kind.encode(value.abs())) };
    if value < 0.0 { -steps } else { steps }
}

/// An error that names the first pair of numbers which are not near. An element has `parts` of them.
fn report<T>(
    [got, wanted]: [&[T]; 2],
    shape: &[usize],
    parts: usize,
    is_near: impl Fn(&T, &T) -> bool,
    show: impl Fn(&T) -> String,
) -> Result<()> {
    let mut wrong = (0..got.len()).filter(|&at| !is_near(&got[at], &wanted[at]));
    let Some(first) = wrong.next() else { return Ok(()) };
    let (mut index, mut rest) = (vec![0; shape.len()], first / parts);
    for (place, &size) in index.iter_mut().zip(shape).rev() {
        (*place, rest) = (rest % size, rest / size);
    }
    let (count, all) = (1 + wrong.count(), got.len());
    let (got, wanted) = (show(&got[first]), show(&wanted[first]));
    bail!(
        "the check fails for {count} of {all} number(s): at {index:?}, expected {wanted}, but found {got}"
    )
}
