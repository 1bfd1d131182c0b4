//! Functions of matching elements, casts and reductions.

use super::call::Recipe::{self, Binary, Compare, OfOne, OfTwo, One, Unary};
use super::call::{Call, axes_of, axis_of};
use atoll_kernels::elementwise::{self, unless_zero};
use atoll_kernels::reduce::{self, Reduction, Scan};
use atoll_kernels::shape::{self, Shape};
use atoll_kernels::{Binary as B, Comparison, DType, Result, Tensor, Unary as U};
use atoll_kernels::{ensure, gradient, strings};

pub(super) fn find(name: &str) -> Option<Recipe> {
    Some(match name {
        "Cast" => One(|c| {
            if c.flag("Truncate") {
                c.only()?.cast_truncating(c.dtype()?)
            } else {
                c.only()?.cast(c.dtype()?)
            }
        }),
        "Bitcast" => One(|c| c.only()?.bitcast(c.dtype()?)),
        "ToBool" => OfOne(|x| Ok(Tensor::scalar(x.to_bool()?))),
        "Complex" => OfTwo(elementwise::complex),
        "Real" => OfOne(|x| x.cast(x.dtype().part())),

        "Abs" | "ComplexAbs" => Unary(U::Abs),
        "Acos" => Unary(U::Acos),
        "Acosh" => Unary(U::Acosh),
        "Angle" => Unary(U::Angle),
        "Asin" => Unary(U::Asin),
        "Asinh" => Unary(U::Asinh),
        "Atan" => Unary(U::Atan),
        "Atanh" => Unary(U::Atanh),
        "Ceil" => Unary(U::Ceil),
        "Conj" => Unary(U::Conj),
        "Cos" => Unary(U::Cos),
        "Cosh" => Unary(U::Cosh),
        "Digamma" => Unary(U::Digamma),
        "Erf" => Unary(U::Erf),
        "Erfc" => Unary(U::Erfc),
        "Erfinv" => Unary(U::Erfinv),
        "Exp" => Unary(U::Exp),
        "Expm1" => Unary(U::Expm1),
        "Floor" => Unary(U::Floor),
        "Imag" => Unary(U::Imag),
        "Inv" | "Reciprocal" => Unary(U::Reciprocal),
        "Invert" | "LogicalNot" => Unary(U::Not),
        "Lgamma" => Unary(U::Lgamma),
        "Log" => Unary(U::Log),
        "Log1p" => Unary(U::Log1p),
        "Ndtri" => Unary(U::Ndtri),
        "Neg" => Unary(U::Neg),
        "PopulationCount" => Unary(U::PopulationCount),
        "Rint" | "Round" => Unary(U::Round),
        "Rsqrt" => Unary(U::Rsqrt),
        "Sigmoid" => Unary(U::Sigmoid),
        "Sign" => Unary(U::Sign),
        "Sin" => Unary(U::Sin),
        "Sinh" => Unary(U::Sinh),
        "Sqrt" => Unary(U::Sqrt),
        "Square" => Unary(U::Square),
        "Tan" => Unary(U::Tan),
        "Tanh" => Unary(U::Tanh),
        "IsFinite" => OfOne(elementwise::is_finite),
        "IsInf" => OfOne(elementwise::is_infinite),
        "IsNan" => OfOne(|x| x.compare(Comparison::NotEqual, x)),
        "CheckNumerics" | "CheckNumericsV2" => One(check_numerics),

        "Add" => OfTwo(|x, y| match x.dtype() {
            DType::String => strings::join(&[x.clone(), y.clone()], b""),
            _ => x.add(y),
        }),
        "AddV2" => Binary(B::Add),
        "Atan2" => Binary(B::Atan2),
        "BitwiseAnd" | "LogicalAnd" => Binary(B::And),
        "BitwiseOr" | "LogicalOr" => Binary(B::Or),
        "BitwiseXor" => Binary(B::Xor),
        "Div" | "RealDiv" => Binary(B::Div),
        "FloorDiv" => Binary(B::FloorDiv),
        "FloorMod" => Binary(B::FloorMod),
        "LeftShift" => Binary(B::LeftShift),
        "Maximum" => Binary(B::Maximum),
        "Minimum" => Binary(B::Minimum),
        "Mod" | "TruncateMod" => Binary(B::Rem),
        "Mul" => Binary(B::Mul),
        "Pow" => Binary(B::Pow),
        "RightShift" => Binary(B::RightShift),
        "Sub" => Binary(B::Sub),
        "TruncateDiv" => Binary(B::TruncateDiv),
        "SquaredDifference" => OfTwo(elementwise::squared_difference),
        "DivNoNan" => OfTwo(|x, y| unless_zero(y, &x.div(y)?)),
        "MulNoNan" => OfTwo(|x, y| unless_zero(y, &x.mul(y)?)),
        "Xdivy" => OfTwo(|x, y| unless_zero(x, &x.div(y)?)),
        "Xlogy" => OfTwo(|x, y| unless_zero(x, &x.mul(&y.unary(U::Log)?)?)),
        "Xlog1py" => OfTwo(|x, y| unless_zero(x, &x.mul(&y.unary(U::Log1p)?)?)),
        "AddN" | "AccumulateNV2" => One(add_n),
        "ClipByValue" => One(clip),
        "Select" | "SelectV2" => One(select),

        "Equal" => One(|c| equal(c, Comparison::Equal)),
        "NotEqual" => One(|c| equal(c, Comparison::NotEqual)),
        "Greater" => Compare(Comparison::Greater),
        "GreaterEqual" => Compare(Comparison::GreaterEqual),
        "Less" => Compare(Comparison::Less),
        "LessEqual" => Compare(Comparison::LessEqual),
        "ApproximateEqual" => One(|c| {
            let [x, y] = c.take()?;
            shape::expect(y.shape(), x.shape())?;
            let tolerance = x.constant(c.float("tolerance")?)?;
            x.sub(y)?.unary(U::Abs)?.compare(Comparison::LessEqual, &tolerance)
        }),

        "InvGrad" | "ReciprocalGrad" => OfTwo(gradient::reciprocal),
        "RsqrtGrad" => OfTwo(gradient::rsqrt),
        "SigmoidGrad" => OfTwo(gradient::sigmoid),
        "SqrtGrad" => OfTwo(gradient::sqrt),
        "TanhGrad" => OfTwo(gradient::tanh),

        "Sum" => One(|c| reduction(c, Reduction::Sum)),
        "Mean" => One(|c| reduction(c, Reduction::Mean)),
        "Prod" => One(|c| reduction(c, Reduction::Prod)),
        "Any" | "Max" => One(|c| reduction(c, Reduction::Max)),
        "All" | "Min" => One(|c| reduction(c, Reduction::Min)),
        "EuclideanNorm" => One(euclidean_norm),
        "ArgMax" => OfTwo(|x, axis| reduce::position_of_extreme(x, axis_of(x, axis)?, true)),
        "ArgMin" => OfTwo(|x, axis| reduce::position_of_extreme(x, axis_of(x, axis)?, false)),
        "Cumsum" => One(|c| scan(c, Reduction::Sum)),
        "Cumprod" => One(|c| scan(c, Reduction::Prod)),
        _ => return None,
    })
}

fn check_numerics(call: &Call<'_>) -> Result<Tensor> {
    let x = call.only()?;
    let flags = elementwise::is_finite(x)?.reshape(&[x.len()])?;
    let is_finite = reduce::reduce(Reduction::Min, &flags, &[0], false)?.to_bool()?;
    ensure!(is_finite, "a value is infinite or NaN: {}", call.bytes("message")?.escape_ascii());
    Ok(x.clone())
}

fn add_n(call: &Call<'_>) -> Result<Tensor> {
    let mut sum = call.input(0)?.clone();
    for term in &call.inputs[1..] {
        shape::expect(term.shape(), sum.shape())?;
        sum = sum.add(term)?;
    }
    Ok(sum)
}

fn clip(call: &Call<'_>) -> Result<Tensor> {
    let [x, low, high] = call.take()?;
    for bound in [low, high] {
        if bound.rank() > 0 {
            shape::expect(bound.shape(), x.shape())?;
        }
    }
    elementwise::clip(x, low, high)
}

fn select(call: &Call<'_>) -> Result<Tensor> {
    let [condition, then, otherwise] = call.take()?;
    if call.name() == "SelectV2" {
        return elementwise::select(condition, then, otherwise);
    }
    // This condition is a scalar, or chooses rows or elements.
    shape::expect(otherwise.shape(), then.shape())?;
    let rank = if condition.rank() <= 1 { condition.rank().min(then.rank()) } else { then.rank() };
    shape::expect(condition.shape(), &then.shape()[..rank])?;
    let mut shape = Shape::from_slice(condition.shape());
    shape.resize(then.rank(), 1);
    elementwise::select(&condition.reshape(&shape)?, then, otherwise)
}

fn equal(call: &Call<'_>, comparison: Comparison) -> Result<Tensor> {
    let [x, y] = call.take()?;
    if shape::broadcast(x.shape(), y.shape()).is_err() && !call.flag("incompatible_shape_error") {
        return Ok(Tensor::scalar(comparison == Comparison::NotEqual));
    }
    x.compare(comparison, y)
}

fn reduction(call: &Call<'_>, reduction: Reduction) -> Result<Tensor> {
    let [x, axes] = call.take()?;
    reduce::reduce(reduction, x, &axes_of(x, axes)?, call.flag("keep_dims"))
}

fn euclidean_norm(call: &Call<'_>) -> Result<Tensor> {
    let [x, axes] = call.take()?;
    let wide = x.cast(if x.dtype().is_int() { DType::F64 } else { x.dtype().accumulator() })?;
    let squares = wide.mul(&wide.unary(U::Conj)?)?;
    reduce::reduce(Reduction::Sum, &squares, &axes_of(x, axes)?, call.flag("keep_dims"))?
        .unary(U::Sqrt)
}

fn scan(call: &Call<'_>, reduction: Reduction) -> Result<Tensor> {
    let [x, axis] = call.take()?;
    let how = Scan { is_exclusive: call.flag("exclusive"), is_reversed: call.flag("reverse") };
    reduce::scan(reduction, x, axis_of(x, axis)?, how)
}
