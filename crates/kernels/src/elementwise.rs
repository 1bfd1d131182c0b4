//! Choices between matching elements, and the functions that are built from them.

use crate::compute::{BLOCK, elementwise};
use crate::lane::{Lane, dispatch};
use crate::view::View;
use crate::{Binary, Comparison, DType, Result, Tensor, Unary, builder, layout, shape};

/// The elements of `then` where `condition` holds, and elsewhere those of `otherwise`. All three
/// are broadcast.
pub fn select(condition: &Tensor, then: &Tensor, otherwise: &Tensor) -> Result<Tensor> {
    condition.dtype().expect(DType::Bool)?;
    otherwise.dtype().expect(then.dtype())?;
    let shape = shape::broadcast(then.shape(), otherwise.shape())?;
    let shape = shape::broadcast(&shape, condition.shape())?;
    if condition.is_splat() {
        let chosen = if condition.element(0) == [0] { otherwise } else { then };
        return layout::broadcast_to(chosen, &shape);
    }
    let view = |x: &Tensor| View::broadcast(x.shape(), &shape);
    let views = [view(condition)?, view(then)?, view(otherwise)?];
    let operands = [condition, then, otherwise];
    if then.dtype() != DType::String {
        return dispatch!(then.dtype(), select_numbers(operands, &views, &shape));
    }
    builder::build(&[then, otherwise], &shape, &mut |builder| {
        for turn in 0..views[0].len() {
            let chosen = if condition.element(views[0].at(turn)) == [0] { 2 } else { 1 };
            builder.copy(turn, operands[chosen], views[chosen].at(turn), 1);
        }
    })
}

fn select_numbers<T: Lane>(x: [&Tensor; 3], views: &[View; 3], shape: &[usize]) -> Result<Tensor> {
    elementwise::<T>(x[1].dtype(), shape, &x, &|start, values| {
        let conditions = &mut [0.0_f32; BLOCK][..values.len()];
        let others = &mut [T::zero(); BLOCK][..values.len()];
        x[0].read_view(&views[0], start, conditions);
        x[1].read_view(&views[1], start, values);
        x[2].read_view(&views[2], start, others);
        for ((value, &other), &condition) in values.iter_mut().zip(&*others).zip(&*conditions) {
            *value = if condition == 0.0 { other } else { *value };
        }
    })
}

/// `value`, but zero wherever `guard` is zero.
pub fn unless_zero(guard: &Tensor, value: &Tensor) -> Result<Tensor> {
    let zero = Tensor::zeros(value.dtype(), &[])?;
    select(&guard.compare(Comparison::Equal, &zero)?, &zero, value)
}

/// `x`, moved into the range from `low` to `high`.
pub fn clip(x: &Tensor, low: &Tensor, high: &Tensor) -> Result<Tensor> {
    x.binary(Binary::Minimum, high)?.binary(Binary::Maximum, low)
}

/// The square of the distance between each pair of elements.
pub fn squared_difference(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let difference = x.sub(y)?;
    difference.unary(Unary::Conj)?.mul(&difference)
}

/// Whether each element is neither infinite nor NaN.
pub fn is_finite(x: &Tensor) -> Result<Tensor> {
    x.sub(x)?.compare(Comparison::Equal, &x.constant(0.0)?)
}

/// Whether each element is infinite.
pub fn is_infinite(x: &Tensor) -> Result<Tensor> {
    x.unary(Unary::Abs)?.compare(Comparison::Equal, &x.constant(f64::INFINITY)?)
}

/// Complex numbers with these parts.
pub fn complex(real: &Tensor, imag: &Tensor) -> Result<Tensor> {
    let dtype = match real.dtype() {
        DType::F32 => DType::C64,
        DType::F64 => DType::C128,
        other => return Err(other.unsupported()),
    };
    imag.dtype().expect(real.dtype())?;
    let shape = shape::broadcast(real.shape(), imag.shape())?;
    let views = [View::broadcast(real.shape(), &shape)?, View::broadcast(imag.shape(), &shape)?];
    let wide = elementwise(DType::C128, &shape, &[real, imag], &|start, values| {
        let parts = &mut [0.0; BLOCK][..values.len()];
        real.read_view::<crate::lane::C128>(&views[0], start, values);
        imag.read_view(&views[1], start, parts);
        for (value, &part) in values.iter_mut().zip(&*parts) {
            value.im = part;
        }
    });
    wide?.cast(dtype)
}
