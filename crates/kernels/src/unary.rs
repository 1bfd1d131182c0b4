//! Functions of each element.

use crate::compute::elementwise;
use crate::lane::{C128, Int, Kind, Lane, Real};
use crate::{DType, Result, Tensor, bail, special};
use std::num::Wrapping;

/// The constants of "Self-Normalizing Neural Networks" (Klambauer and others, 2017): its lambda,
/// and the product of that and its alpha.
pub(crate) const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
pub(crate) const SELU_SCALE_ALPHA: f64 = 1.758_099_340_847_376_8;

/// A function of one number, whose result has the same type. `Not` inverts a boolean, or the bits
/// of an integer. `Round` takes ties to even.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Unary {
    Neg, Abs, Sign, Square, Reciprocal, Sqrt, Rsqrt,
    Ceil, Floor, Round, Trunc,
    Not, PopulationCount, Conj, Imag, Angle,
    Exp, Expm1, Log, Log1p,
    Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,
    Erf, Erfc, Erfinv, Ndtri, Lgamma, Digamma,
    Relu, Relu6, Elu, Selu, Sigmoid, Softplus, Softsign,
}

/// A loop of its own for a function, which the compiler can then vectorize.
macro_rules! each {
    (|$x:ident| $result:expr) => {
        |values| {
            for value in values {
                let $x = *value;
                *value = $result;
            }
        }
    };
}

impl Tensor {
    /// A function of each element.
    pub fn unary(&self, function: Unary) -> Result<Tensor> {
        let dtype = self.dtype();
        let result = match Kind::of(dtype) {
            _ if function == Unary::Conj && !dtype.is_complex() => Some(Ok(self.clone())),
            Some(Kind::F32) => of_floats::<f32>(self, function),
            Some(Kind::F64) => of_floats::<f64>(self, function),
            Some(Kind::Int | Kind::Uint) => of_ints(self, function),
            Some(Kind::C64 | Kind::C128) => of_complex(self, function),
            None => None,
        };
        let Some(result) = result else { bail!("{function:?} is not defined for {dtype}") };
        result
    }
}

fn map<T: Lane>(x: &Tensor, dtype: DType, function: &(dyn Fn(&mut [T]) + Sync)) -> Result<Tensor> {
    elementwise(dtype, x.shape(), &[x], &|start, values| {
        x.read(start, values);
        function(values);
    })
}

fn map_each<T: Lane>(x: &Tensor, dtype: DType, function: fn(T) -> T) -> Result<Tensor> {
    map(x, dtype, &|values: &mut [T]| {
        for value in values {
            *value = function(*value);
        }
    })
}

fn of_floats<T: Real>(x: &Tensor, function: Unary) -> Option<Result<Tensor>> {
    let vectorized: fn(&mut [T]) = match function {
        Unary::Neg => each!(|x| -x),
        Unary::Abs => each!(|x| x.abs()),
        Unary::Square => each!(|x| x * x),
        Unary::Reciprocal => each!(|x| x.recip()),
        Unary::Sqrt => each!(|x| x.sqrt()),
        Unary::Rsqrt => each!(|x| x.sqrt().recip()),
        Unary::Relu => each!(|x| x.greater(T::zero())),
        Unary::Relu6 => each!(|x| x.greater(T::zero()).lesser(T::of(6.0))),
        _ => {
            let function = float_function::<T>(function)?;
            if x.dtype().width() == 2 && !x.is_splat() && x.len() > 1 << 18 {
                return Some(tabulated(x, &|all| map_each(all, x.dtype(), function)));
            }
            return Some(map_each(x, x.dtype(), function));
        }
    };
    Some(map(x, x.dtype(), &vectorized))
}

/// A costly function of many 16-bit floats, computed once for each value that there is.
fn tabulated(x: &Tensor, function: &dyn Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let all = Tensor::vector(Vec::from_iter(0..=u16::MAX)).bitcast(x.dtype())?;
    let table = function(&all)?.bitcast(DType::U16)?;
    let table = table.values::<u16>()?;
    let results = map(&x.bitcast(DType::U16)?, DType::U16, &|codes: &mut [Int]| {
        for code in codes {
            code.0 = table[code.0 as usize].into();
        }
    });
    results?.bitcast(x.dtype())
}

fn float_function<T: Real>(function: Unary) -> Option<fn(T) -> T> {
    Some(match function {
        Unary::Sign => |x| if x.is_zero() { T::zero() } else { x.signum() },
        Unary::Ceil => T::ceil,
        Unary::Floor => T::floor,
        Unary::Round => |x| T::of(x.double().round_ties_even()),
        Unary::Trunc => T::trunc,
        Unary::Exp => T::exp,
        Unary::Expm1 => T::exp_m1,
        Unary::Log => T::ln,
        Unary::Log1p => T::ln_1p,
        Unary::Sin => T::sin,
        Unary::Cos => T::cos,
        Unary::Tan => T::tan,
        Unary::Asin => T::asin,
        Unary::Acos => T::acos,
        Unary::Atan => T::atan,
        Unary::Sinh => T::sinh,
        Unary::Cosh => T::cosh,
        Unary::Tanh => |x| T::of(x.double().tanh()),
        Unary::Asinh => |x| T::of(libm::asinh(x.double())),
        Unary::Acosh => |x| T::of(libm::acosh(x.double())),
        Unary::Atanh => |x| T::of(libm::atanh(x.double())),
        Unary::Erf => |x| T::of(libm::erf(x.double())),
        Unary::Erfc => |x| T::of(libm::erfc(x.double())),
        Unary::Erfinv => |x| T::of(special::erfinv(x.double())),
        Unary::Ndtri => |x| T::of(special::ndtri(x.double())),
        Unary::Lgamma => |x| T::of(libm::lgamma(x.double())),
        Unary::Digamma => |x| T::of(special::digamma(x.double())),
        Unary::Elu => |x| if x < T::zero() { exp_less_one(x) } else { x },
        Unary::Selu => |x| {
            if x < T::zero() {
                T::of(SELU_SCALE_ALPHA) * exp_less_one(x)
            } else {
                T::of(SELU_SCALE) * x
            }
        },
        Unary::Sigmoid => |x| T::of(1.0 / (1.0 + (-x.double()).exp())),
        Unary::Softplus => |x| T::of(x.double().max(0.0) + (-x.double().abs()).exp().ln_1p()),
        Unary::Softsign => |x| x / (x.abs() + T::one()),
        _ => return None,
    })
}

fn exp_less_one<T: Real>(x: T) -> T {
    T::of(x.double().exp()) - T::one()
}

fn of_ints(x: &Tensor, function: Unary) -> Option<Result<Tensor>> {
    let (dtype, is_signed) = (x.dtype(), x.dtype().is_signed());
    let function: fn(Int) -> Int = match function {
        Unary::Not if dtype == DType::Bool => |x| Wrapping(1) - x,
        _ if dtype == DType::Bool => return None,
        Unary::Round => return Some(Ok(x.clone())),
        Unary::Abs | Unary::Relu if !is_signed => return Some(Ok(x.clone())),
        Unary::Not => |x| !x,
        Unary::Neg => |x| -x,
        Unary::Square => |x| x * x,
        Unary::Abs => |x| Wrapping(x.0.wrapping_abs()),
        Unary::Relu => |x| x.max(Wrapping(0)),
        Unary::Relu6 if is_signed => |x| Wrapping(x.0.clamp(0, 6)),
        Unary::Relu6 => |x| Wrapping((x.0 as u64).min(6) as i64),
        Unary::Sign if is_signed => |x| Wrapping(x.0.signum()),
        Unary::Sign => |x| Wrapping((x.0 != 0).into()),
        Unary::PopulationCount => {
            let unused = 64 - 8 * dtype.width();
            return Some(map(x, dtype, &|values: &mut [Int]| {
                for value in values {
                    value.0 = (value.0 << unused).count_ones().into();
                }
            }));
        }
        _ => return None,
    };
    Some(map_each(x, dtype, function))
}

/// Complex functions are computed in double precision.
fn of_complex(x: &Tensor, function: Unary) -> Option<Result<Tensor>> {
    let function: fn(C128) -> C128 = match function {
        Unary::Neg => |x| -x,
        Unary::Abs => |x| x.norm().into(),
        Unary::Sign => |x| if x.norm() == 0.0 { 0.0.into() } else { x / x.norm() },
        Unary::Square => |x| x * x,
        Unary::Reciprocal => |x| C128::from(1.0) / x,
        Unary::Sqrt => C128::sqrt,
        Unary::Rsqrt => |x| x.sqrt().inv(),
        Unary::Conj => |x| x.conj(),
        Unary::Imag => |x| x.im.into(),
        Unary::Angle => |x| x.arg().into(),
        Unary::Exp => C128::exp,
        Unary::Expm1 => |x| x.exp() - 1.0,
        Unary::Log => C128::ln,
        Unary::Log1p => |x| (x + 1.0).ln(),
        Unary::Sin => C128::sin,
        Unary::Cos => C128::cos,
        Unary::Tan => C128::tan,
        Unary::Sinh => C128::sinh,
        Unary::Cosh => C128::cosh,
        Unary::Tanh => C128::tanh,
        Unary::Sigmoid => |x| ((-x).exp() + 1.0).inv(),
        _ => return None,
    };
    Some(map_each(x, DType::C128, function).and_then(|wide| wide.cast(x.dtype())))
}
