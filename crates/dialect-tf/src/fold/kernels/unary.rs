//! Functions of each element.

use super::Call;
use crate::Tf;
use crate::fold::canvas;
use crate::fold::number::{Num, Numbers};
use atoll_ir_core::Dense;

pub(super) const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
pub(super) const SELU_SCALE_ALPHA: f64 = 1.758_099_340_847_376_8;

pub(super) fn apply(call: Call<'_>, function: impl Fn(Num) -> Option<Num>) -> Option<Dense> {
    let [x] = call.take()?;
    canvas::compute(call.element(0)?, x.shape(), x.is_splat(), Numbers::of(x)?.iter().map(function))
}

pub(super) fn find(kind: Tf) -> Option<fn(Num) -> Option<Num>> {
    Some(match kind {
        Tf::Abs => |x| if x.int().is_some() { Some(x.max(-x)) } else { x.map(f64::abs) },
        Tf::Neg => |x| Some(-x),
        Tf::Sign => sign,
        Tf::Square => |x| Some(x * x),
        Tf::Inv | Tf::Reciprocal => |x| x.int().is_none().then(|| x.like(1.0) / x),
        Tf::Sqrt => |x| x.map(f64::sqrt),
        Tf::Rsqrt => |x| Some(x.like(1.0) / x.map(f64::sqrt)?),

        Tf::Ceil => |x| x.map(f64::ceil),
        Tf::Floor => |x| x.map(f64::floor),
        Tf::Rint => |x| x.map(f64::round_ties_even),
        Tf::Round => |x| x.map(f64::round_ties_even).or(x.int().map(|_| x)),
        Tf::IsFinite => |x| Some(x.float()?.is_finite().into()),
        Tf::IsInf => |x| Some(x.float()?.is_infinite().into()),
        Tf::IsNan => |x| Some(x.float()?.is_nan().into()),

        Tf::LogicalNot => |x| Some(x.is_zero().into()),
        Tf::Invert => |x| x.int().map(|_| -x - x.like(1.0)),
        Tf::PopulationCount => |x| {
            let Num::Int(value, kind) = x else { return None };
            Some(Num::index((value << (128 - kind.bits)).count_ones() as usize))
        },

        Tf::Real => Some,
        Tf::Imag => |x| Some(x.like(x.imag())),
        Tf::Conj => |x| Some(x.conj()),
        Tf::Angle => |x| Some(x.like(x.imag().atan2(x.real()))),
        Tf::ComplexAbs => |x| Some(x.like(x.real().hypot(x.imag()))),

        Tf::Exp => exp,
        Tf::Expm1 => |x| x.map_with(f32::exp_m1, f64::exp_m1),
        Tf::Log => |x| x.map_with(f32::ln, f64::ln),
        Tf::Log1p => |x| x.map_with(f32::ln_1p, f64::ln_1p),
        Tf::Sin => |x| x.map_with(f32::sin, f64::sin),
        Tf::Cos => |x| x.map_with(f32::cos, f64::cos),
        Tf::Tan => |x| x.map_with(f32::tan, f64::tan),
        Tf::Asin => |x| x.map_with(f32::asin, f64::asin),
        Tf::Acos => |x| x.map_with(f32::acos, f64::acos),
        Tf::Atan => |x| x.map_with(f32::atan, f64::atan),
        Tf::Sinh => |x| x.map_with(f32::sinh, f64::sinh),
        Tf::Cosh => |x| x.map_with(f32::cosh, f64::cosh),
        Tf::Tanh => |x| x.map(f64::tanh),
        Tf::Asinh => |x| x.map(libm::asinh),
        Tf::Acosh => |x| x.map(libm::acosh),
        Tf::Atanh => |x| x.map(libm::atanh),
        Tf::Erf => |x| x.map(libm::erf),
        Tf::Erfc => |x| x.map(libm::erfc),
        Tf::Lgamma => |x| x.map(libm::lgamma),

        Tf::Relu => |x| Some(x.max(x.like(0.0))),
        Tf::Relu6 => |x| Some(x.max(x.like(0.0)).min(x.like(6.0))),
        Tf::Elu => |x| if x.real() < 0.0 { exp_less_one(x) } else { Some(x) },
        Tf::Selu => |x| match x.real() < 0.0 {
            true => Some(x.like(SELU_SCALE_ALPHA) * exp_less_one(x)?),
            false => Some(x.like(SELU_SCALE) * x),
        },
        Tf::Sigmoid => |x| x.map(|x| 1.0 / (1.0 + (-x).exp())),
        Tf::Softplus => {
            |x| x.map(|x| if x > 0.0 { x + (-x).exp().ln_1p() } else { x.exp().ln_1p() })
        }
        Tf::Softsign => |x| Some(x / (x.map(f64::abs)? + x.like(1.0))),
        _ => return None,
    })
}

fn exp(x: Num) -> Option<Num> {
    let Num::Complex(real, imag, kind) = x else { return x.map_with(f32::exp, f64::exp) };
    Some(Num::complex(real.exp() * imag.cos(), real.exp() * imag.sin(), kind))
}

fn exp_less_one(x: Num) -> Option<Num> {
    Some(x.map(f64::exp)? - x.like(1.0))
}

fn sign(x: Num) -> Option<Num> {
    Some(match x {
        _ if x.is_zero() => x.like(0.0),
        Num::Complex(real, imag, _) => x / x.like(real.hypot(imag)),
        _ if x.is_nan() => x,
        _ => x.like(x.real().signum()),
    })
}
