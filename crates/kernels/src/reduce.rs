//! Reductions and running totals.

use crate::binary::{Arithmetic, combiner};
use crate::compute::{BLOCK, compute};
use crate::lane::{Int, Lane, dispatch};
use crate::shape::{self, Shape, product};
use crate::view::View;
use crate::{Binary, DType, Result, Tensor, ensure, limits};

/// The most numbers that are combined in a row. Longer lines are combined as a tree, which keeps
/// rounding errors small and gives each core its share.
const FAN_IN: usize = 256;

/// A way to make one number of many. `Max` of booleans is "any", and `Min` is "all".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Reduction {
    Sum,
    Mean,
    Prod,
    Max,
    Min,
}

impl Reduction {
    /// The function that combines two numbers.
    pub fn function(self) -> Binary {
        match self {
            Reduction::Sum | Reduction::Mean => Binary::Add,
            Reduction::Prod => Binary::Mul,
            Reduction::Max => Binary::Maximum,
            Reduction::Min => Binary::Minimum,
        }
    }

    /// The scalar that [`Reduction::function`] leaves no trace of.
    pub fn identity(self, dtype: DType) -> Result<Tensor> {
        let is_max = match self {
            Reduction::Sum | Reduction::Mean => return Tensor::zeros(dtype, &[]),
            Reduction::Prod => return Tensor::full(dtype, &[], 1.0),
            Reduction::Max | Reduction::Min => self == Reduction::Max,
        };
        if dtype.is_float() {
            return Tensor::full(dtype, &[], if is_max { -f64::INFINITY } else { f64::INFINITY });
        }
        self.finite_identity(dtype)
    }

    /// As [`Reduction::identity`], with the greatest finite number in the place of infinity.
    pub fn finite_identity(self, dtype: DType) -> Result<Tensor> {
        let is_max = match self {
            Reduction::Max | Reduction::Min => self == Reduction::Max,
            _ => return self.identity(dtype),
        };
        let greatest = match dtype {
            DType::F16 => half::f16::MAX.into(),
            DType::BF16 => half::bf16::MAX.into(),
            DType::F32 => f32::MAX.into(),
            DType::F64 => f64::MAX,
            _ if dtype.is_int() || dtype == DType::Bool => {
                let least = if dtype.is_signed() { -1 << (8 * dtype.width() - 1) } else { 0 };
                return Tensor::from_ints(dtype, &[], &[if is_max { least } else { !least }]);
            }
            _ => return Err(dtype.unsupported()),
        };
        Tensor::full(dtype, &[], if is_max { -greatest } else { greatest })
    }
}

/// Reduces `x` along `axes`, which go, or with `keep_dims` stay with size one.
pub fn reduce(reduction: Reduction, x: &Tensor, axes: &[usize], keep_dims: bool) -> Result<Tensor> {
    let is_reduced = shape::flags(axes, x.rank())?;
    let mut shape = Shape::new();
    for (&size, &is_reduced) in x.shape().iter().zip(&is_reduced) {
        if keep_dims || !is_reduced {
            shape.push(if is_reduced { 1 } else { size });
        }
    }
    let (dtype, count) = (x.dtype(), product(&shape::pick(x.shape(), axes)));
    if count == 1 || shape.contains(&0) {
        return if count == 1 { x.reshape(&shape) } else { Tensor::zeros(dtype, &shape) };
    }
    let totals = if count == 0 {
        reduction.identity(dtype)?
    } else if x.is_splat() {
        dispatch!(dtype, totals(reduction, &x.splat(&[count])?, &[true]))?
    } else {
        dispatch!(dtype, totals(reduction, x, &is_reduced))?
    };
    let totals = match reduction {
        Reduction::Mean if count > 0 || !dtype.is_int() => {
            totals.div(&Tensor::from_ints(totals.dtype(), &[], &[count as i64])?)?.cast(dtype)?
        }
        _ => totals.cast(dtype)?,
    };
    if totals.is_splat() { totals.splat(&shape) } else { totals.reshape(&shape) }
}

/// The totals, in the lane type and in no particular shape.
fn totals<T: Arithmetic>(reduction: Reduction, x: &Tensor, is_reduced: &[bool]) -> Result<Tensor> {
    // The kept axes after the last reduced one stay innermost, so that they are combined as vectors.
    let end = is_reduced.iter().rposition(|&flag| flag).map_or(0, |last| last + 1);
    let (kept, reduced): (Shape, Shape) = (0..end).partition(|&axis| !is_reduced[axis]);
    let order = shape::join(&[&kept, &reduced, &Shape::from_iter(end..x.rank())]);
    let size = |axes: &[usize]| product(&shape::pick(x.shape(), axes));
    let (outer, mut count, inner) = (size(&kept), size(&reduced), product(&x.shape()[end..]));

    let combine = combiner::<T>(reduction.function(), x.dtype())?;
    let identity = reduction.identity(x.dtype())?.get::<T>(0);
    let (mut x, mut view) = (x.clone(), View::along(x.shape(), &order));
    while count > 1 {
        let groups = count.div_ceil(FAN_IN);
        let combine_group = |start: usize, totals: &mut [T]| {
            let (line, first) = (start / inner / groups, start / inner % groups * FAN_IN);
            let (start, len) = ((line * count + first) * inner, FAN_IN.min(count - first) * inner);
            let mut buffer = [T::zero(); BLOCK];
            totals.fill(identity);
            for done in (0..len).step_by(BLOCK) {
                let mut values = &mut buffer[..BLOCK.min(len - done)];
                x.read_view(&view, start + done, values);
                if inner == 1 {
                    totals[0] = fold(reduction, totals[0], values);
                    continue;
                }
                let mut column = done % inner;
                while !values.is_empty() {
                    let (row, rest) = values.split_at_mut(values.len().min(inner - column));
                    combine(&mut totals[column..], row);
                    (values, column) = (rest, 0);
                }
            }
        };
        x = compute(T::DTYPE, &[outer, groups, inner], (inner, count / groups), &combine_group)?;
        (count, view) = (groups, View::new(0, &[(x.len(), 1)]));
    }
    Ok(x)
}

fn fold<T: Lane>(reduction: Reduction, start: T, values: &[T]) -> T {
    let values = values.iter().copied();
    match reduction {
        Reduction::Sum | Reduction::Mean => values.fold(start, T::add),
        Reduction::Prod => values.fold(start, T::mul),
        Reduction::Max => values.fold(start, T::greater),
        Reduction::Min => values.fold(start, T::lesser),
    }
}

/// The direction of a running total, and whether it leaves out the element at its own place.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Scan {
    pub is_exclusive: bool,
    pub is_reversed: bool,
}

/// The running sums, products, maxima or minima of `x` along `axis`.
pub fn scan(reduction: Reduction, x: &Tensor, axis: usize, how: Scan) -> Result<Tensor> {
    dispatch!(x.dtype(), scan_lanes(reduction, x, axis, how))
}

fn scan_lanes<T: Arithmetic>(
    reduction: Reduction,
    x: &Tensor,
    axis: usize,
    how: Scan,
) -> Result<Tensor> {
    let [_, size, inner] = shape::around(x.shape(), axis)?;
    let combine = combiner::<T>(reduction.function(), x.dtype())?;
    let identity = reduction.identity(x.dtype())?.get::<T>(0);
    compute(x.dtype(), x.shape(), (size * inner, 1), &|start, values: &mut [T]| {
        let (mut totals, mut row) = (vec![identity; inner], vec![identity; inner]);
        for step in 0..size {
            let at = inner * if how.is_reversed { size - 1 - step } else { step };
            x.read(start + at, &mut row);
            if how.is_exclusive {
                values[at..][..inner].copy_from_slice(&totals);
            }
            combine(&mut totals, &row);
            if !how.is_exclusive {
                values[at..][..inner].copy_from_slice(&totals);
            }
        }
    })
}

/// The position along `axis` of the first greatest element, or else of the first least, as `int64`.
pub fn position_of_extreme(x: &Tensor, axis: usize, is_greatest: bool) -> Result<Tensor> {
    let [_, size, _] = shape::around(x.shape(), axis)?;
    ensure!(size > 0, "axis {axis} is empty, so nothing along it is the greatest or the least");
    dispatch!(x.dtype(), [F32 F64 Int Uint], extremes(x, axis, is_greatest))
}

fn extremes<T: Lane + PartialOrd>(x: &Tensor, axis: usize, is_greatest: bool) -> Result<Tensor> {
    let ([_, size, inner], shape) =
        (shape::around(x.shape(), axis)?, shape::without_axis(x.shape(), axis));
    if x.is_splat() {
        return Tensor::zeros(DType::I64, &shape);
    }
    limits::check_steps(&[x.len()])?;
    let values = x.lanes::<T>()?;
    compute(DType::I64, &shape, (inner, size), &|start, positions: &mut [Int]| {
        let lines = &values[start * size..][..size * inner];
        for (column, position) in positions.iter_mut().enumerate() {
            let mut best = lines[column];
            for (step, &value) in (0..).zip(lines[column..].iter().step_by(inner)) {
                if if is_greatest { value > best } else { value < best } {
                    (position.0, best) = (step, value);
                }
            }
        }
    })
}
