//! The ops that work on each element.

use super::elements::{dtype, round};
use crate::attrs::{COMPARISON_DIRECTION, COMPARISON_TYPE};
use crate::code::Code;
use crate::hlo::Hlo;
use atoll_ir_core::{Attr, Type};
use atoll_kernels::elementwise::{complex, is_finite, is_infinite, select};
use atoll_kernels::xla::arithmetic::{self, binary, of_real_pairs, of_reals, order_keys, parts};
use atoll_kernels::xla::bits::{self, Shift};
use atoll_kernels::xla::special;
use atoll_kernels::{Binary, Comparison, Result, Tensor, Unary, bail};

/// Computes an op that [works on each element](Code::is_elementwise), on operands of any shapes
/// that broadcast. They need not be those that it declares.
pub fn run_on_elements(op: Hlo<'_>, operands: &[Tensor]) -> Result<Tensor> {
    apply(op, op.code.without_broadcast().unwrap_or(op.code), operands)
}

/// Computes `code` with the attributes and the types of `op`.
pub(super) fn apply(op: Hlo<'_>, code: Code, operands: &[Tensor]) -> Result<Tensor> {
    let ty = op.result_type(0);
    let result = match operands {
        [x] => of_one(op, code, x, ty)?,
        [x, y] => of_two(op, code, x, y, ty)?,
        [condition, x, y] if code == Code::Select => select(condition, x, y)?,
        [low, x, high] => binary(Binary::Minimum, &binary(Binary::Maximum, x, low)?, high)?,
        _ => bail!("has no kernel"),
    };
    round(result.cast(dtype(ty)?)?, ty)
}

fn of_one(op: Hlo<'_>, code: Code, x: &Tensor, ty: Type) -> Result<Tensor> {
    use Code::*;
    let bits = ty.element().bit_width().unwrap_or(64);
    let function = match code {
        Abs => Unary::Abs,
        Ceil => Unary::Ceil,
        Cosine => Unary::Cos,
        Exponential => Unary::Exp,
        ExponentialMinusOne => Unary::Expm1,
        Floor => Unary::Floor,
        Log => Unary::Log,
        LogPlusOne => Unary::Log1p,
        Logistic => Unary::Sigmoid,
        Negate => Unary::Neg,
        Not => Unary::Not,
        RoundNearestEven => Unary::Round,
        Rsqrt => Unary::Rsqrt,
        Sign => Unary::Sign,
        Sine => Unary::Sin,
        Sqrt => Unary::Sqrt,
        Tan | ChloTan => Unary::Tan,
        Tanh => Unary::Tanh,
        ChloAcos => Unary::Acos,
        ChloAcosh => Unary::Acosh,
        ChloAsin => Unary::Asin,
        ChloAsinh => Unary::Asinh,
        ChloAtan => Unary::Atan,
        ChloAtanh => Unary::Atanh,
        ChloConj => Unary::Conj,
        ChloCosh => Unary::Cosh,
        ChloDigamma => Unary::Digamma,
        ChloErf => Unary::Erf,
        ChloErfInv => Unary::Erfinv,
        ChloErfc => Unary::Erfc,
        ChloLgamma => Unary::Lgamma,
        ChloSinh => Unary::Sinh,
        ChloSquare => Unary::Square,

        Convert if x.dtype().part().is_float() && dtype(ty)?.is_int() => {
            return arithmetic::saturate(x, dtype(ty)?, bits);
        }
        Convert | Real | UniformDequantize | UniformQuantize => return Ok(x.clone()),
        Imag => return parts(x).map(|[_, imag]| imag),
        Cbrt => return arithmetic::cube_root(x),
        RoundNearestAfz => return of_reals(x, f64::round),
        ChloBesselI1e => return of_reals(x, special::bessel_i1e),
        CountLeadingZeros => return bits::leading_zeros(x, bits),
        Popcnt => return bits::count_ones(x, bits),
        ReducePrecision => {
            let [exponent, mantissa] =
                ["exponent_bits", "mantissa_bits"].map(|key| op.int(key) as u32);
            return bits::reduce_precision(x, exponent, mantissa);
        }
        IsFinite => return is_finite(x),
        ChloIsInf => return is_infinite(x),
        ChloIsNegInf => {
            return x.compare(Comparison::Less, &x.constant(0.0)?)?.mul(&is_infinite(x)?);
        }
        ChloIsPosInf => {
            return x.compare(Comparison::Greater, &x.constant(0.0)?)?.mul(&is_infinite(x)?);
        }
        ChloConstantLike => return scalar(op.attr("value"))?.splat(x.shape()),
        _ => bail!("has no kernel"),
    };
    arithmetic::unary(function, x)
}

fn scalar(value: Option<&Attr>) -> Result<Tensor> {
    match (value, value.and_then(Attr::as_float)) {
        (_, Some(float)) => Ok(Tensor::scalar(float)),
        (Some(&Attr::Int(int, _)), _) => Ok(Tensor::scalar(int)),
        (Some(&Attr::Bool(flag)), _) => Ok(Tensor::scalar(flag)),
        _ => bail!("needs a real number as its value"),
    }
}

fn of_two(op: Hlo<'_>, code: Code, x: &Tensor, y: &Tensor, ty: Type) -> Result<Tensor> {
    use Code::*;
    let bits = ty.element().bit_width().unwrap_or(64);
    let function = match code {
        Add => Binary::Add,
        And => Binary::And,
        Atan2 => Binary::Atan2,
        Divide => Binary::Div,
        Maximum => Binary::Maximum,
        Minimum => Binary::Minimum,
        Multiply => Binary::Mul,
        Or => Binary::Or,
        Power => Binary::Pow,
        Remainder => Binary::Rem,
        Subtract => Binary::Sub,
        Xor => Binary::Xor,

        Compare if is_total(op) && x.dtype().is_float() => {
            return order_keys(x)?.compare(comparison(op), &order_keys(y)?);
        }
        Compare => return arithmetic::compare(comparison(op), x, y),
        Complex => return complex(x, y),
        ShiftLeft => return bits::shift(Shift::Left, x, y, bits),
        ShiftRightArithmetic => return bits::shift(Shift::Arithmetic, x, y, bits),
        ShiftRightLogical => return bits::shift(Shift::Logical, x, y, bits),
        ChloNextAfter if super::elements::is_native(ty) => return bits::next_after(x, y),
        ChloPolygamma => return of_real_pairs(x, y, special::polygamma),
        ChloZeta => return of_real_pairs(x, y, special::zeta),
        _ => bail!("has no kernel"),
    };
    binary(function, x, y)
}

/// What a `compare` tests.
pub(super) fn comparison(op: Hlo<'_>) -> Comparison {
    match op.case("comparison_direction", &COMPARISON_DIRECTION) {
        "EQ" => Comparison::Equal,
        "NE" => Comparison::NotEqual,
        "GE" => Comparison::GreaterEqual,
        "GT" => Comparison::Greater,
        "LE" => Comparison::LessEqual,
        _ => Comparison::Less,
    }
}

/// Whether a `compare` gives NaNs and both zeros places of their own.
pub(super) fn is_total(op: Hlo<'_>) -> bool {
    op.case("compare_type", &COMPARISON_TYPE) == "TOTALORDER"
}
