//! Functions of the matching elements of several tensors.

use super::Call;
use super::unary::{SELU_SCALE, SELU_SCALE_ALPHA};
use crate::Tf;
use crate::fold::canvas;
use crate::fold::number::{Num, Numbers};
use crate::fold::walk::Walk;
use crate::types::{self, Dims};
use atoll_ir_core::{Dense, Type};

pub(super) fn apply(call: Call<'_>, function: impl Fn(Num, Num) -> Option<Num>) -> Option<Dense> {
    let [x, y] = call.take()?;
    zip(call.element(0)?, x, y, function)
}

pub(super) fn zip(
    element: Type,
    x: &Dense,
    y: &Dense,
    function: impl Fn(Num, Num) -> Option<Num>,
) -> Option<Dense> {
    let (shape, pairs) = pairs(x, y)?;
    let (left, right) = (Numbers::of(x)?, Numbers::of(y)?);
    let values = pairs.map(|(i, j)| function(left.at(i), right.at(j)));
    canvas::compute(element, &shape, x.is_splat() && y.is_splat(), values)
}

/// The shape that two tensors of one element type broadcast to, and the elements that meet.
pub(super) fn pairs(
    x: &Dense,
    y: &Dense,
) -> Option<(Dims, impl Iterator<Item = (usize, usize)> + use<>)> {
    let shape = types::broadcast_dims(x.shape(), y.shape())?;
    let pairs = Walk::broadcast(x.shape(), &shape)?.zip(Walk::broadcast(y.shape(), &shape)?);
    (x.ty().element() == y.ty().element()).then_some((shape, pairs))
}

pub(super) fn find(kind: Tf) -> Option<fn(Num, Num) -> Option<Num>> {
    Some(match kind {
        Tf::AddV2 => |x, y| Some(x + y),
        Tf::Sub => |x, y| Some(x - y),
        Tf::Mul => |x, y| Some(x * y),
        Tf::Div | Tf::RealDiv => Num::checked_div,
        Tf::TruncateDiv => |x, y| x.checked_div(y).map(|q| q.map(f64::trunc).unwrap_or(q)),
        Tf::FloorDiv => floor_div,
        Tf::Mod | Tf::TruncateMod => remainder,
        Tf::FloorMod => |x, y| remainder(x, y).map(|r| if opposes(r, y) { r + y } else { r }),
        Tf::Pow => power,
        Tf::Maximum => |x, y| Some(x.max(y)),
        Tf::Minimum => |x, y| Some(x.min(y)),
        Tf::SquaredDifference => |x, y| Some((x - y).conj() * (x - y)),
        Tf::Atan2 => |y, x| y.map(|y| y.atan2(x.real())),
        Tf::Complex => |x, y| match x {
            Num::Float(real, kind) => Some(Num::complex(real, y.real(), kind)),
            _ => None,
        },

        Tf::DivNoNan => |x, y| Some(if y.is_zero() { y.like(0.0) } else { x / y }),
        Tf::MulNoNan => |x, y| Some(if y.is_zero() { y.like(0.0) } else { x * y }),
        Tf::Xdivy => |x, y| Some(if x.is_zero() { x.like(0.0) } else { x / y }),
        Tf::Xlogy => {
            |x, y| Some(if x.is_zero() { x.like(0.0) } else { x * y.map_with(f32::ln, f64::ln)? })
        }
        Tf::Xlog1py => |x, y| {
            Some(if x.is_zero() { x.like(0.0) } else { x * y.map_with(f32::ln_1p, f64::ln_1p)? })
        },

        Tf::Less => |x, y| Some((x < y).into()),
        Tf::LessEqual => |x, y| Some((x <= y).into()),
        Tf::Greater => |x, y| Some((x > y).into()),
        Tf::GreaterEqual => |x, y| Some((x >= y).into()),
        Tf::BitwiseAnd | Tf::LogicalAnd => |x, y| bitwise(x, y, |x, y, _| x & y),
        Tf::BitwiseOr | Tf::LogicalOr => |x, y| bitwise(x, y, |x, y, _| x | y),
        Tf::BitwiseXor => |x, y| bitwise(x, y, |x, y, _| x ^ y),
        Tf::LeftShift => |x, y| bitwise(x, y, |x, y, bits| x << y.clamp(0, bits - 1)),
        Tf::RightShift => |x, y| bitwise(x, y, |x, y, bits| x >> y.clamp(0, bits - 1)),

        // `y` is the output of the forward op, `x` its input, and `dy` the incoming gradient.
        Tf::ReciprocalGrad => |y, dy| Some(-dy * (y * y).conj()),
        Tf::SqrtGrad => |y, dy| Some(y.like(0.5) * dy / y.conj()),
        Tf::RsqrtGrad => |y, dy| Some(y.like(-0.5) * (dy * y.conj()) * (y * y).conj()),
        Tf::SigmoidGrad => |y, dy| Some(dy * y * (y.like(1.0) - y)),
        Tf::TanhGrad => |y, dy| Some(dy * (y.like(1.0) - y * y).conj()),
        Tf::ReluGrad => |dy, x| Some(dy * Num::from(x.real() > 0.0).to(x.format())),
        Tf::Relu6Grad => {
            |dy, x| Some(dy * Num::from(x.real() > 0.0 && x.real() < 6.0).to(x.format()))
        }
        Tf::EluGrad => |dy, y| Some(if y.real() < 0.0 { (y + y.like(1.0)) * dy } else { dy }),
        Tf::SeluGrad => |dy, y| {
            Some(
                dy * if y.real() < 0.0 { y + y.like(SELU_SCALE_ALPHA) } else { y.like(SELU_SCALE) },
            )
        },
        Tf::SoftplusGrad => |dy, x| Some(dy / ((-x).map(f64::exp)? + x.like(1.0))),
        Tf::SoftsignGrad => |dy, x| x.map(f64::abs).map(|x| x + x.like(1.0)).map(|d| dy / (d * d)),
        _ => return None,
    })
}

fn bitwise(x: Num, y: Num, function: fn(i128, i128, i128) -> i128) -> Option<Num> {
    let Num::Int(x, kind) = x else { return None };
    Some(kind.wrap(function(x, y.int()?, kind.bits.into())))
}

/// What is left after a division that rounds toward zero.
fn remainder(x: Num, y: Num) -> Option<Num> {
    match x {
        Num::Int(x, kind) => Some(kind.wrap(x.checked_rem(y.int()?)?)),
        _ => x.map(|x| x % y.real()),
    }
}

/// Whether a remainder lies on the other side of zero from its divisor.
fn opposes(remainder: Num, divisor: Num) -> bool {
    !remainder.is_zero() && (remainder.real() < 0.0) != (divisor.real() < 0.0)
}

fn floor_div(x: Num, y: Num) -> Option<Num> {
    let quotient = x.checked_div(y)?;
    match x {
        Num::Int(..) if opposes(remainder(x, y)?, y) => Some(quotient - x.like(1.0)),
        Num::Int(..) => Some(quotient),
        _ => quotient.map(f64::floor),
    }
}

fn power(base: Num, exponent: Num) -> Option<Num> {
    let Some(exponent) = exponent.int() else {
        return base.map_with(|x| x.powf(exponent.real() as f32), |x| x.powf(exponent.real()));
    };
    let exponent = u64::try_from(exponent).ok()?;
    let bits = (0..u64::BITS - exponent.leading_zeros()).rev().map(|bit| exponent >> bit & 1 != 0);
    Some(bits.fold(base.like(1.0), |x, is_set| if is_set { x * x * base } else { x * x }))
}

pub(super) fn equal(call: Call<'_>, if_equal: bool) -> Option<Dense> {
    let [x, y] = call.take()?;
    let Some((shape, pairs)) = pairs(x, y) else {
        let is_allowed = !call.flag("incompatible_shape_error");
        return is_allowed.then(|| Dense::scalar(Type::I1, (!if_equal).into()));
    };
    if x.strings().is_none() {
        return apply(call, |x, y| Some(((x == y) == if_equal).into()));
    }
    let values = pairs.map(|(i, j)| (x.element_bytes(i) == y.element_bytes(j)) == if_equal);
    canvas::compute(Type::I1, &shape, x.is_splat() && y.is_splat(), values.map(|b| Some(b.into())))
}

pub(super) fn approximate_equal(call: Call<'_>) -> Option<Dense> {
    let tolerance = call.float_attr("tolerance")?;
    call.take().filter(|[x, y]| x.shape() == y.shape())?;
    apply(call, |x, y| Some(((x - y).map(f64::abs)? <= x.like(tolerance)).into()))
}

pub(super) fn add_n(call: Call<'_>) -> Option<Dense> {
    let (first, rest) = call.inputs.split_first()?;
    rest.iter().try_fold(first.clone(), |sum, term| {
        zip(sum.ty().element(), &sum, term, |x, y| Some(x + y)).filter(|_| sum.ty() == term.ty())
    })
}

pub(super) fn clip(call: Call<'_>) -> Option<Dense> {
    let ([x, low, high], element) = (call.take()?, call.element(0)?);
    let fits = |bound: &Dense| bound.shape().is_empty() || bound.shape() == x.shape();
    if !fits(low) || !fits(high) || element.is_complex() {
        return None;
    }
    zip(element, &zip(element, x, high, |x, y| Some(x.min(y)))?, low, |x, y| Some(x.max(y)))
}

pub(super) fn select(call: Call<'_>) -> Option<Dense> {
    let [condition, then, otherwise] = call.take()?;
    let mut condition_shape = Dims::from_slice(condition.shape());
    if call.kind == Tf::Select {
        // Its condition is a scalar, or chooses rows or elements.
        let is_valid = condition_shape.len() <= 1 || condition.shape() == then.shape();
        if !is_valid || then.shape() != otherwise.shape() {
            return None;
        }
        then.shape().starts_with(&condition_shape).then_some(())?;
        condition_shape.resize(then.shape().len(), 1);
    }
    let shape = types::broadcast_dims(then.shape(), otherwise.shape())?;
    let shape = types::broadcast_dims(&shape, &condition_shape)?;
    let walk = |from: &[i64]| Walk::broadcast(from, &shape);
    if let Some(choice) = condition.splat_int() {
        let chosen = if choice != 0 { then } else { otherwise };
        return canvas::select(chosen, &shape, walk(chosen.shape())?);
    }
    canvas::paint([then, otherwise], &shape, |canvas| {
        let choices = walk(then.shape())?.zip(walk(otherwise.shape())?);
        for (to, (at, (i, j))) in walk(&condition_shape)?.zip(choices).enumerate() {
            let (source, from) = if condition.int(at)? != 0 { (then, i) } else { (otherwise, j) };
            canvas.copy(to, source, from);
        }
        Some(())
    })
}
