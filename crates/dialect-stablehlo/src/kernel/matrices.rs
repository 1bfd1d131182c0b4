//! The custom calls in which JAX leaves linear algebra to LAPACK, or for a TPU to XLA.
//!
//! Their operands, results and options were read from the programs that JAX 0.8 writes.

use super::elements::dtype;
use crate::hlo::Hlo;
use crate::types::agree;
use atoll_ir_core::{Attr, Type};
use atoll_kernels::elementwise::is_finite;
use atoll_kernels::reduce::{Reduction, reduce};
use atoll_kernels::xla::{self, Triangle};
use atoll_kernels::{DType, Result, Tensor, Unary, bail, ensure, shape};

#[derive(Clone, Copy)]
pub(super) enum Routine {
    Getrf,
    Gesdd,
    Gtsv,
    Potrf,
    Syevd,
    Trsm,
    Eigh,
    Lu,
    Qr,
    Reflections,
}

impl Routine {
    pub(super) fn named(target: &str) -> Option<Routine> {
        let of_lapack = || {
            let name = target.strip_prefix("lapack_")?.strip_suffix("_ffi")?;
            name.strip_prefix(['s', 'd', 'c', 'z'])
        };
        Some(match (target, of_lapack()) {
            (_, Some("getrf")) => Routine::Getrf,
            (_, Some("gesdd")) => Routine::Gesdd,
            (_, Some("gtsv")) => Routine::Gtsv,
            (_, Some("potrf")) => Routine::Potrf,
            (_, Some("syevd" | "heevd")) => Routine::Syevd,
            (_, Some("trsm")) => Routine::Trsm,
            ("Eigh", _) => Routine::Eigh,
            ("LuDecomposition", _) => Routine::Lu,
            ("Qr", _) | (_, Some("geqrf")) => Routine::Qr,
            ("ProductOfElementaryHouseholderReflectors", _) | (_, Some("orgqr" | "ungqr")) => {
                Routine::Reflections
            }
            _ => return None,
        })
    }
}

/// Computes `op`. The last result of most of LAPACK's routines is zero for each matrix that went well.
pub(super) fn run(op: Hlo<'_>, routine: Routine, x: &[Tensor]) -> Result<Vec<Tensor>> {
    let results: Vec<Tensor> = match (routine, x) {
        (Routine::Lu, [a]) => xla::lu(a)?[..3].into(),
        (Routine::Getrf, [a]) => {
            let [packed, pivots, _, status] = xla::lu(a)?;
            vec![packed, pivots.add(&pivots.constant(1.0)?)?, status]
        }
        (Routine::Qr, [a]) => xla::qr(a)?.into(),
        (Routine::Reflections, [packed, scales]) => vec![xla::householder_product(packed, scales)?],
        (Routine::Potrf, [a]) => {
            square_size(a)?;
            let factor = xla::cholesky(a, letter(op, "uplo")? == b'L')?;
            let status = status(&factor, 2)?;
            vec![factor, status]
        }
        (Routine::Trsm, [a, b]) => vec![solve(op, a, b)?],
        (Routine::Gtsv, [below, on, above, b]) => {
            let x = xla::solve_tridiagonal([below, on, above], b)?;
            let status = status(&x, 2)?;
            vec![below.clone(), on.clone(), above.clone(), x, status]
        }
        (Routine::Eigh, [a]) => {
            let options = op.attr("backend_config").and_then(Attr::as_str).unwrap_or_default();
            xla::eigh(a, !options.starts_with('0'))?.into()
        }
        (Routine::Syevd, [a]) => {
            let [vectors, values] = xla::eigh(a, letter(op, "uplo")? == b'L')?;
            let status = status(&values, 1)?;
            vec![vectors, values, status]
        }
        (Routine::Gesdd, [a]) if op.results().len() == 5 => svd(op, a)?,
        _ => bail!("has the wrong operands or results for its target"),
    };
    ensure!(results.len() == op.results().len(), "gives {} result(s)", results.len());
    let finish = |(result, ty): (Tensor, Type)| {
        ensure!(fits(result.shape(), ty), "declares a {ty}, but gives {:?}", result.shape());
        result.cast(dtype(ty)?)
    };
    results.into_iter().zip(op.ir.result_types(op.op)).map(finish).collect()
}

/// An entry in the dictionary of options, which has two places.
pub(super) fn option<'a>(op: Hlo<'a>, key: &str) -> Option<&'a Attr> {
    ["backend_config", "mhlo.backend_config"].iter().find_map(|it| op.attr(it)?.as_dict()?.get(key))
}

fn letter(op: Hlo<'_>, key: &str) -> Result<u8> {
    match option(op, key).and_then(Attr::as_int).map(u8::try_from) {
        Some(Ok(letter)) => Ok(letter),
        _ => bail!("needs a letter's code as `{key}` in its `backend_config`"),
    }
}

fn solve(op: Hlo<'_>, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let how = Triangle {
        is_left: letter(op, "side")? == b'L',
        is_lower: letter(op, "uplo")? == b'L',
        is_unit: letter(op, "diag")? == b'U',
        is_transposed: letter(op, "trans_x")? != b'N',
        is_conjugated: letter(op, "trans_x")? == b'C',
    };
    let (size, batch) = (square_size(a)?, &a.shape()[..a.rank() - 2]);
    let is_sound = (a.dtype(), a.rank()) == (b.dtype(), b.rank())
        && b.shape().starts_with(batch)
        && b.shape()[batch.len() + usize::from(!how.is_left)] == size;
    ensure!(is_sound, "has right-hand sides that do not suit matrices of shape {:?}", a.shape());
    xla::solve_triangular(a, b, how)
}

fn svd(op: Hlo<'_>, a: &Tensor) -> Result<Vec<Tensor>> {
    let mode = letter(op, "mode")?;
    let [mut u, values, mut v] = xla::svd(a, mode == b'A')?;
    if mode == b'N' {
        // Nothing reads the vectors, which may be declared in either shape.
        for (vectors, index, side) in [(&mut u, 2, 2), (&mut v, 3, 1)] {
            if !fits(vectors.shape(), op.result_type(index)) {
                let (batch, size) = (&a.shape()[..a.rank() - 2], a.shape()[a.rank() - side]);
                *vectors = Tensor::zeros(a.dtype(), &shape::join(&[batch, &[size, size]]))?;
            }
        }
    }
    let status = status(&values, 1)?;
    Ok(vec![a.clone(), values, u, v, status])
}

fn square_size(a: &Tensor) -> Result<usize> {
    match *a.shape() {
        [.., rows, columns] if rows == columns && a.dtype().part().is_float() => Ok(rows),
        _ => bail!("needs square matrices of floats or complex numbers"),
    }
}

/// How many numbers within the last `rank` dimensions are not finite.
fn status(result: &Tensor, rank: usize) -> Result<Tensor> {
    let is_bad = is_finite(&result.cast(DType::F64)?)?.unary(Unary::Not)?;
    reduce(
        Reduction::Sum,
        &is_bad.cast(DType::I32)?,
        &Vec::from_iter(result.rank() - rank..result.rank()),
        false,
    )
}

fn fits(shape: &[usize], ty: Type) -> bool {
    ty.is_tensor() && agree(ty, ty.with_shape(&Vec::from_iter(shape.iter().map(|&it| it as i64))))
}
