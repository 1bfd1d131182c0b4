//! Products, linear systems and diagonals.

use super::call::Recipe::{self, OfOne, OfTwo, One};
use super::call::{Call, short_ints, zero_like};
use atoll_kernels::diagonal::{self, Band};
use atoll_kernels::matmul::matmul;
use atoll_kernels::{
    Binary, Result, Tensor, Unary, bail, einsum, ensure, index, layout, linalg, shape,
};

pub(super) fn find(name: &str) -> Option<Recipe> {
    Some(match name {
        "MatMul" | "SparseMatMul" => One(|c| {
            let [a, b] = c.take()?;
            a.expect_rank(2)?;
            b.expect_rank(2)?;
            matmul(a, b, [c.flag("transpose_a"), c.flag("transpose_b")], c.dtype()?)
        }),
        "BatchMatMul" | "BatchMatMulV2" | "BatchMatMulV3" => One(|c| {
            let ([a, b], flags) = (c.take()?, [c.flag("adj_x"), c.flag("adj_y")]);
            matmul(&conj_if(a, flags[0])?, &conj_if(b, flags[1])?, flags, c.dtype()?)
        }),
        "Einsum" | "XlaEinsum" => {
            One(|c| einsum::einsum(&c.bytes("equation")?.to_str_lossy(), c.inputs))
        }
        "SparseTensorDenseMatMul" => One(sparse_times_dense),
        "Cross" => OfTwo(cross),

        "Cholesky" => OfOne(linalg::cholesky),
        "MatrixDeterminant" => OfOne(linalg::determinant),
        "MatrixInverse" => One(|c| linalg::inverse(&adjoint_if_asked(c, c.only()?)?)),
        "MatrixSolve" => One(|c| linalg::solve(&adjoint_if_asked(c, c.input(0)?)?, c.input(1)?)),
        "MatrixTriangularSolve" => One(|c| {
            let ([a, b], is_lower) = (c.take()?, c.flag("lower"));
            let triangle = diagonal::band_part(a, (!is_lower).then_some(0), is_lower.then_some(0))?;
            linalg::solve(&adjoint_if_asked(c, &triangle)?, b)
        }),

        "Diag" => OfOne(|x| {
            ensure!(x.rank() > 0, "a scalar cannot be a diagonal");
            let zeros = Tensor::zeros(x.dtype(), &[x.len(); 2])?;
            let square = diagonal::write(&zeros, Band::default(), &x.reshape(&[x.len()])?)?;
            square.reshape(&shape::join(&[x.shape(), x.shape()]))
        }),
        "DiagPart" => OfOne(|x| {
            let (half, other) = x.shape().split_at(x.rank() / 2);
            shape::expect(other, half)?;
            let square = x.reshape(&[shape::count(half)?; 2])?;
            diagonal::read(&square, Band::default(), &zero_like(x)?)?.reshape(half)
        }),
        "MatrixBandPart" => One(|c| {
            let [x, below, above] = c.take()?;
            diagonal::band_part(x, below.to_int()?.try_into().ok(), above.to_int()?.try_into().ok())
        }),
        "MatrixDiag" | "MatrixDiagV2" | "MatrixDiagV3" => One(from_diagonals),
        "MatrixDiagPart" | "MatrixDiagPartV2" | "MatrixDiagPartV3" => {
            One(|c| diagonal::read(c.input(0)?, band(c, 1)?, &padding(c, 2)?))
        }
        "MatrixSetDiag" | "MatrixSetDiagV2" | "MatrixSetDiagV3" => {
            One(|c| diagonal::write(c.input(0)?, band(c, 2)?, c.input(1)?))
        }
        _ => return None,
    })
}

fn conj_if(x: &Tensor, is_adjoint: bool) -> Result<Tensor> {
    if is_adjoint { x.unary(Unary::Conj) } else { Ok(x.clone()) }
}

fn adjoint_if_asked(call: &Call<'_>, x: &Tensor) -> Result<Tensor> {
    if !call.flag("adjoint") {
        return Ok(x.clone());
    }
    let rows = shape::axis(-2, x.rank())?;
    layout::move_axis(x, rows, rows + 1)?.unary(Unary::Conj)
}

fn sparse_times_dense(call: &Call<'_>) -> Result<Tensor> {
    let ([points, values, sizes, b], flips) = (call.take()?, call.flag("adjoint_a"));
    shape::expect(points.shape(), &[values.len(), 2])?;
    shape::expect(sizes.shape(), &[2])?;
    let (points, sizes) = (layout::unstack(points, 1)?, sizes.to_shape()?);
    let (row, column, wide) = (usize::from(flips), usize::from(!flips), b.dtype().accumulator());
    let b = if call.flag("adjoint_b") {
        layout::transpose(b, &[1, 0])?.unary(Unary::Conj)?
    } else {
        b.clone()
    };
    shape::expect(b.shape(), &[sizes[column], b.dims::<2>()?[1]])?;
    let weights = conj_if(values, flips)?.cast(wide)?.reshape(&[values.len(), 1])?;
    let terms = index::gather(&b, &points[column], 0, 0)?.cast(wide)?.mul(&weights)?;
    index::scatter(
        &Tensor::zeros(wide, &[sizes[row], b.shape()[1]])?,
        &points[row],
        &terms,
        Some(Binary::Add),
    )
}

fn cross(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    shape::expect(b.shape(), a.shape())?;
    ensure!(a.shape().last() == Some(&3), "the last dimension must have size 3");
    let turned = |x, shift| layout::roll(x, a.rank() - 1, shift);
    turned(a, 2)?.mul(&turned(b, 1)?)?.sub(&turned(a, 1)?.mul(&turned(b, 2)?)?)
}

/// The diagonals that an operand names, or the main one if the op is of the first version.
fn band(call: &Call<'_>, operand: usize) -> Result<Band> {
    let Some(k) = call.inputs.get(operand) else { return Ok(Band::default()) };
    let (low, high) = match short_ints(k)?[..] {
        [k] => (k, k),
        [low, high] => (low, high),
        _ => bail!("expected one diagonal or two, but found {}", k.len()),
    };
    let align = call.bytes("align").unwrap_or_default();
    Ok(Band {
        low,
        high,
        is_upper_right: align.starts_with(b"RIGHT"),
        is_lower_right: align.ends_with(b"RIGHT"),
    })
}

fn padding(call: &Call<'_>, operand: usize) -> Result<Tensor> {
    call.inputs.get(operand).cloned().map_or_else(|| zero_like(call.input(0)?), Ok)
}

fn from_diagonals(call: &Call<'_>) -> Result<Tensor> {
    let (diagonals, band) = (call.input(0)?, band(call, 1)?);
    let own = if band.low == band.high { 1 } else { 2 };
    ensure!(diagonals.rank() >= own, "the diagonals cannot have the shape {:?}", diagonals.shape());
    let len = diagonals.shape()[diagonals.rank() - 1] as i64;
    let least = [len.saturating_sub(band.high.min(0)), len.saturating_add(band.low.max(0))];
    let given = |operand| call.inputs.get(operand).map_or(Ok(-1), Tensor::to_int);
    let sizes = match [given(2)?, given(3)?] {
        [-1, -1] => [least[0].max(least[1]); 2],
        [-1, columns] => [least[0], columns],
        [rows, -1] => [rows, least[1]],
        sizes => sizes,
    };
    let shape =
        shape::join(&[&diagonals.shape()[..diagonals.rank() - own], &shape::from_ints(&sizes)?]);
    diagonal::write(&padding(call, 4)?.splat(&shape)?, band, diagonals)
}
