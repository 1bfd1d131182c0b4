//! The gradients of functions of each element. `x` is the function's operand, `y` its result, and
//! `dy` the gradient that comes in.

use crate::elementwise::select;
use crate::unary::{SELU_SCALE, SELU_SCALE_ALPHA};
use crate::{Binary, Comparison, Result, Tensor, Unary};

/// Of `1 / x`.
pub fn reciprocal(y: &Tensor, dy: &Tensor) -> Result<Tensor> {
    dy.unary(Unary::Neg)?.mul(&conj(&y.mul(y)?)?)
}

/// Of the square root.
pub fn sqrt(y: &Tensor, dy: &Tensor) -> Result<Tensor> {
    y.constant(0.5)?.mul(dy)?.div(&conj(y)?)
}

/// Of the reciprocal of the square root.
pub fn rsqrt(y: &Tensor, dy: &Tensor) -> Result<Tensor> {
    let y = conj(y)?;
    y.constant(-0.5)?.mul(&dy.mul(&y)?)?.mul(&y.mul(&y)?)
}

/// Of the logistic function. A complex `y` must already be conjugated.
pub fn sigmoid(y: &Tensor, dy: &Tensor) -> Result<Tensor> {
    dy.mul(y)?.mul(&y.constant(1.0)?.sub(y)?)
}

/// Of the hyperbolic tangent. A complex `y` must already be conjugated.
pub fn tanh(y: &Tensor, dy: &Tensor) -> Result<Tensor> {
    dy.mul(&y.constant(1.0)?.sub(&y.mul(y)?)?)
}

/// Of `max(x, 0)`.
pub fn relu(dy: &Tensor, x: &Tensor) -> Result<Tensor> {
    dy.binary(Binary::IfPositive, x)
}

/// Of `min(max(x, 0), 6)`.
pub fn relu6(dy: &Tensor, x: &Tensor) -> Result<Tensor> {
    relu(dy, x)?.mul(&x.compare(Comparison::Less, &x.constant(6.0)?)?.cast(dy.dtype())?)
}

/// Of the function that multiplies negative numbers by `slope`. With `x` for `dy`, it is that function.
pub fn leaky_relu(dy: &Tensor, x: &Tensor, slope: f64) -> Result<Tensor> {
    let is_positive = x.compare(Comparison::Greater, &x.constant(0.0)?)?;
    select(&is_positive, dy, &dy.mul(&x.constant(slope)?)?)
}

/// Of the exponential linear unit.
pub fn elu(dy: &Tensor, y: &Tensor) -> Result<Tensor> {
    select(&is_negative(y)?, &y.add(&y.constant(1.0)?)?.mul(dy)?, dy)
}

/// Of the scaled exponential linear unit.
pub fn selu(dy: &Tensor, y: &Tensor) -> Result<Tensor> {
    let below = y.add(&y.constant(SELU_SCALE_ALPHA)?)?;
    dy.mul(&select(&is_negative(y)?, &below, &y.constant(SELU_SCALE)?)?)
}

/// Of `log(1 + exp(x))`.
pub fn softplus(dy: &Tensor, x: &Tensor) -> Result<Tensor> {
    dy.div(&x.unary(Unary::Neg)?.unary(Unary::Exp)?.add(&x.constant(1.0)?)?)
}

/// Of `x / (1 + |x|)`.
pub fn softsign(dy: &Tensor, x: &Tensor) -> Result<Tensor> {
    dy.div(&x.unary(Unary::Abs)?.add(&x.constant(1.0)?)?.unary(Unary::Square)?)
}

fn conj(x: &Tensor) -> Result<Tensor> {
    x.unary(Unary::Conj)
}

fn is_negative(x: &Tensor) -> Result<Tensor> {
    x.compare(Comparison::Less, &x.constant(0.0)?)
}
