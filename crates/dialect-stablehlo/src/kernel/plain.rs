//! The ops that have no region, and are not elementwise.

use super::elements::{self, Grid, dtype, is_native, sizes, to_tensor, unsigned};
use super::elementwise::run_on_elements;
use crate::attrs::{FFT_TYPE, RNG_ALGORITHM, RNG_DISTRIBUTION, TRANSPOSE};
use crate::code::Code;
use crate::hlo::Hlo;
use atoll_ir_core::{Attr, Type};
use atoll_kernels::elementwise::select;
use atoll_kernels::matmul::{Axes, contract};
use atoll_kernels::random::Philox;
use atoll_kernels::reduce::{Reduction, Scan, reduce, scan};
use atoll_kernels::xla::bits::{Shift, shift};
use atoll_kernels::{
    Comparison, DType, Result, Shape, Tensor, Unary, bail, einsum, ensure, index, layout, shape,
    xla,
};

/// Computes `op`, whose results have these `types`. `rng` draws from `stream`.
pub(super) fn run(
    op: Hlo<'_>,
    mut x: Vec<Tensor>,
    types: &[Type],
    stream: Philox,
) -> Result<Vec<Tensor>> {
    use Code::*;
    Ok(match op.code {
        BatchNormGrad | BatchNormInference | BatchNormTraining => batch_norm(op, &x)?,
        ChloTopK => xla::top_k(&x[0], op.int("k") as usize)?.into(),
        RngBitGenerator => random_bits(op, &x[0], dtype(types[1])?, &sizes(types[1])?)?,
        OptimizationBarrier => x,
        DynamicUpdateSlice => {
            let begin = xla::clamped_starts(&x[2..], x[1].shape(), x[0].shape())?;
            let target = x.remove(0);
            vec![xla::update_in_place(target, &x[0], &begin)?]
        }
        SetDimensionSize => vec![set_size(&x[0], op.int("dimension") as usize, x[1].to_int()?)?],
        _ => vec![with_one_result(op, &x, types[0], stream)?],
    })
}

fn with_one_result(op: Hlo<'_>, x: &[Tensor], ty: Type, stream: Philox) -> Result<Tensor> {
    use Code::*;
    let (shape, dtype) = (&sizes(ty)?[..], dtype(ty)?);
    // A list that the static op has as an attribute, and the dynamic one as an operand.
    let list = |key: &str, operand: usize| {
        x.get(operand).map_or_else(|| Ok(op.ints(key)), Tensor::to_ints)
    };
    match op.code {
        Constant | ChloConstant => constant(op, ty),
        BitcastConvert => bitcast(op, &x[0]),
        Broadcast => layout::broadcast_to(&x[0], shape),
        BroadcastInDim | DynamicBroadcastInDim => {
            xla::broadcast_in_dim(&x[0], &op.axes("broadcast_dimensions"), shape)
        }
        Concatenate => layout::concat(x, op.int("dimension") as usize),
        Iota | DynamicIota => xla::iota(dtype, shape, op.int("iota_dimension") as usize),
        Pad | DynamicPad => {
            let margins =
                list("edge_padding_low", 2)?.into_iter().zip(list("edge_padding_high", 3)?);
            let gaps = shape::from_ints(&list("interior_padding", 4)?)?;
            xla::pad(&x[0], &x[1], &Vec::from_iter(margins.map(<[i64; 2]>::from)), &gaps)
        }
        Reshape | DynamicReshape => x[0].reshape(shape),
        Reverse => layout::reverse(&x[0], &op.axes("dimensions")),
        Slice | RealDynamicSlice => {
            xla::strided(&x[0], &list("start_indices", 1)?, &list("strides", 3)?, shape)
        }
        Transpose => layout::transpose(&x[0], &op.axes("permutation")),
        GetDimensionSize => match i32::try_from(x[0].shape()[op.int("dimension") as usize]) {
            Ok(size) => Ok(Tensor::scalar(size)),
            Err(_) => bail!("the size does not fit 32 bits"),
        },

        DynamicSlice => {
            layout::slice(&x[0], &xla::clamped_starts(&x[1..], shape, x[0].shape())?, shape)
        }
        Gather | DynamicGather => {
            let sizes = shape::from_ints(&list("slice_sizes", 2)?)?;
            xla::gather(&x[0], &x[1], &op.indexing(), &sizes, shape)
        }
        TorchIndexSelect => {
            let (axis, batch) = (shape::axis(op.int("dim"), x[0].rank())?, op.int("batch_dims"));
            let batch = if batch < 0 { batch + x[1].rank() as i64 } else { batch };
            index::gather(&x[0], &x[1], axis, batch as usize)
        }

        Dot => {
            let summed = |axis| Axes { batch: Shape::new(), summed: Shape::from_slice(&[axis]) };
            contract(&x[0], &x[1], [&summed(x[0].rank() - 1), &summed(0)], dtype)
        }
        DotGeneral => contract(&x[0], &x[1], op.dot_axes().each_ref(), dtype),
        Einsum | UnaryEinsum => {
            let equation = op.attr("einsum_config").and_then(Attr::as_str).unwrap_or_default();
            einsum::einsum(
                equation,
                &x.iter().map(|it| it.cast(dtype)).collect::<Result<Vec<_>>>()?,
            )
        }
        Convolution | DynamicConv => {
            let axes = op.conv_axes();
            let sizes =
                Vec::from_iter(axes.kernel[2..].iter().map(|&axis| x[1].shape()[axis] as i64));
            let groups =
                ["feature_group_count", "batch_group_count"].map(|key| op.int(key) as usize);
            xla::convolve(
                [&x[0], &x[1]],
                &axes,
                &op.windows(&sizes, &list("padding", 2)?),
                groups,
                dtype,
            )
        }
        ChloRaggedDot => ragged_dot(op, x, shape, dtype),
        Cholesky => xla::cholesky(&x[0], op.flag("lower")),
        TriangularSolve => triangular_solve(op, &x[0], &x[1]),
        Fft => {
            let count = op.ints("fft_length").len();
            match op.case("fft_type", &FFT_TYPE) {
                "RFFT" => xla::real_fft(&x[0], count, dtype),
                "IRFFT" => xla::inverse_real_fft(&x[0], count, shape[shape.len() - 1]),
                kind => xla::fft(&x[0], count, kind == "IFFT"),
            }
        }
        Rng => random(op, [&x[0], &x[1]], shape, stream),

        code if code.without_broadcast().is_some() => {
            let spread = |it: &Tensor| {
                xla::broadcast_in_dim(it, &op.broadcast_axes(it.rank(), shape.len()), shape)
            };
            run_on_elements(op, &x.iter().map(spread).collect::<Result<Vec<_>>>()?)
        }
        _ => bail!("has no kernel"),
    }
}

fn constant(op: Hlo<'_>, ty: Type) -> Result<Tensor> {
    let Some(dense) = op.attr("value").and_then(Attr::as_dense) else {
        bail!("does not hold its elements");
    };
    let stored = to_tensor(dense)?;
    if dense.ty().element() == ty.element() {
        return Ok(stored);
    }
    let grid = Grid::of(ty, stored.shape())?;
    grid.dequantize(&if grid.is_unsigned() {
        elements::to_bits(&stored, dense.ty())?
    } else {
        stored
    })
}

/// The low bits of a wider element come first.
pub(super) fn bitcast(op: Hlo<'_>, x: &Tensor) -> Result<Tensor> {
    let (from, to) = (op.ir.ty(op.operands()[0]), op.result_type(0));
    let [Some(own), Some(wanted)] = [from, to].map(|ty| ty.element().bit_width()) else {
        bail!("the bits of quantized numbers are not supported");
    };
    if from.element() == to.element() {
        return Ok(x.clone());
    }
    if is_native(from) && is_native(to) && own.min(wanted) > 1 {
        return x.bitcast(dtype(to)?);
    }
    let codes = elements::to_bits(x, from)?.cast(DType::U64)?;
    let places = |step: u32, all: u32| {
        Tensor::vector((0..all.into()).step_by(step as usize).collect::<Vec<u64>>())
    };
    let codes = if own > wanted {
        let shifted = shift(
            Shift::Logical,
            &layout::expand_dims(&codes, x.rank())?,
            &places(wanted, own),
            64,
        )?;
        xla::bits::wrap(&shifted, wanted)?
    } else if own < wanted {
        reduce(
            Reduction::Sum,
            &shift(Shift::Left, &codes, &places(own, wanted), 64)?,
            &[x.rank() - 1],
            false,
        )?
    } else {
        codes
    };
    elements::from_bits(&codes, to)
}

/// A bounded tensor is held at its present size, so what lay beyond that comes back as zeros.
fn set_size(x: &Tensor, axis: usize, size: i64) -> Result<Tensor> {
    ensure!(size >= 0, "cannot set a size of {size}");
    let mut margins = vec![[0; 2]; x.rank()];
    margins[axis][1] = size - x.shape()[axis] as i64;
    xla::pad(x, &Tensor::zeros(x.dtype(), &[])?, &margins, &vec![0; x.rank()])
}

/// A product for each group, in which the elements of the other groups are zeros.
fn ragged_dot(op: Hlo<'_>, x: &[Tensor], shape: &[usize], dtype: DType) -> Result<Tensor> {
    let ([left, mut right], [ragged, groups]) = (op.dot_axes(), op.ragged_axes());
    let (ragged, whole, last) = (ragged[0], x[0].shape(), x[2].rank() - 1);
    if left.batch.contains(&ragged) {
        return contract(&x[0], &x[1], [&left, &right], dtype);
    }
    // Sizes may differ along the batch, and along the earlier dimensions of the ragged one's kind.
    let mut outer = left.batch.clone();
    match left.summed.iter().position(|&axis| axis == ragged) {
        Some(place) => outer.extend_from_slice(&left.summed[..place]),
        None => outer
            .extend((0..ragged).filter(|it| !left.batch.contains(it) && !left.summed.contains(it))),
    }
    if last == 0 {
        outer.clear();
    }
    shape::expect(&x[2].shape()[..last], &Shape::from_iter(outer.iter().map(|&it| whole[it])))?;
    let sizes = x[2].cast(DType::I64)?;
    let ends =
        scan(Reduction::Sum, &sizes, last, Scan { is_exclusive: false, is_reversed: false })?;
    let (starts, places) = (ends.sub(&sizes)?, xla::iota(DType::I64, whole, ragged)?);
    for axis in right.batch.iter_mut().chain(&mut right.summed) {
        *axis -= groups.iter().filter(|&&group| group < *axis).count();
    }
    let (mut total, mut parts) = (Tensor::zeros(dtype, shape)?, Vec::new());
    for group in 0..sizes.shape()[last] {
        let own = |all: &Tensor, axis: usize| {
            let (before, after) = all.shape().split_at(axis);
            layout::narrow(all, axis, group, 1)?.reshape(&shape::join(&[before, &after[1..]]))
        };
        let within = |test, limits: &Tensor| {
            places.compare(test, &xla::broadcast_in_dim(&own(limits, last)?, &outer, whole)?)
        };
        let is_own =
            within(Comparison::GreaterEqual, &starts)?.mul(&within(Comparison::Less, &ends)?)?;
        let lhs = select(&is_own, &x[0], &Tensor::zeros(x[0].dtype(), &[])?)?;
        match groups.first() {
            Some(&axis) => {
                total = total.add(&contract(&lhs, &own(&x[1], axis)?, [&left, &right], dtype)?)?
            }
            None => parts.push(contract(&lhs, &x[1], [&left, &right], dtype)?),
        }
    }
    if parts.is_empty() { Ok(total) } else { layout::stack(&parts, 0) }
}

fn triangular_solve(op: Hlo<'_>, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let how = xla::Triangle {
        is_left: op.flag("left_side"),
        is_lower: op.flag("lower"),
        is_unit: op.flag("unit_diagonal"),
        is_transposed: op.case("transpose_a", &TRANSPOSE) != "NO_TRANSPOSE",
        is_conjugated: op.case("transpose_a", &TRANSPOSE) == "ADJOINT",
    };
    xla::solve_triangular(a, b, how)
}

fn batch_norm(op: Hlo<'_>, operands: &[Tensor]) -> Result<Vec<Tensor>> {
    let (axis, shape) = (op.int("feature_index") as usize, operands[0].shape());
    let widened = operands.iter().map(|it| it.cast(it.dtype().accumulator()));
    let x: Vec<Tensor> = widened.collect::<Result<_>>()?;
    let others = Shape::from_iter((0..shape.len()).filter(|&other| other != axis));
    let spread = |vector: &Tensor| xla::broadcast_in_dim(vector, &[axis], shape);
    let total = |how, values: &Tensor| reduce(how, values, &others, false);

    let (mean, variance) = match op.code {
        Code::BatchNormInference => (x[3].clone(), x[4].clone()),
        Code::BatchNormGrad => (x[2].clone(), x[3].clone()),
        _ => {
            let mean = total(Reduction::Mean, &x[0])?;
            let squares = x[0].sub(&spread(&mean)?)?.unary(Unary::Square)?;
            (mean, total(Reduction::Mean, &squares)?)
        }
    };
    let epsilon = variance.constant(op.attr("epsilon").and_then(Attr::as_float).unwrap_or(0.0))?;
    let deviation = spread(&variance.add(&epsilon)?.unary(Unary::Sqrt)?)?;
    let (normal, scale) = (x[0].sub(&spread(&mean)?)?.div(&deviation)?, spread(&x[1])?);
    if op.code == Code::BatchNormGrad {
        let (dy, weighted) = (&x[4], x[4].mul(&normal)?);
        let along = normal.mul(&spread(&total(Reduction::Mean, &weighted)?)?)?;
        let dx = dy
            .sub(&spread(&total(Reduction::Mean, dy)?)?)?
            .sub(&along)?
            .mul(&scale)?
            .div(&deviation)?;
        return Ok(vec![dx, total(Reduction::Sum, &weighted)?, total(Reduction::Sum, dy)?]);
    }
    let mut results = vec![normal.mul(&scale)?.add(&spread(&x[2])?)?, mean, variance];
    results.truncate(op.results().len());
    Ok(results)
}

fn random(op: Hlo<'_>, [a, b]: [&Tensor; 2], shape: &[usize], stream: Philox) -> Result<Tensor> {
    if !a.dtype().is_float() {
        return stream.integers(shape, &a.cast(DType::I64)?, &b.cast(DType::I64)?);
    }
    if op.case("rng_distribution", &RNG_DISTRIBUTION) == "NORMAL" {
        return stream.normal(a.dtype(), shape)?.mul(b)?.add(a);
    }
    stream.uniform(a.dtype(), shape)?.mul(&b.sub(a)?)?.add(a)
}

/// The next state, and a tensor with random bits. The default generator is Philox, as on XLA's CPU.
pub(super) fn random_bits(
    op: Hlo<'_>,
    state: &Tensor,
    dtype: DType,
    shape: &[usize],
) -> Result<Vec<Tensor>> {
    let is_threefry = op.case("rng_algorithm", &RNG_ALGORITHM) == "THREE_FRY";
    let generate = if is_threefry { xla::threefry_bits } else { xla::philox_bits };
    let [state, bits] = generate(state, unsigned(dtype.width()), shape)?;
    Ok(vec![state, bits.bitcast(dtype)?])
}
