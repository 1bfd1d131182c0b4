//! Ops that leave a value as it is, such as `x * 1`, `-(-x)` or a reshape to the same shape.

use super::compute;
use super::site::{Site, bit_width, constant, short_ints, valid_shape};
use crate::kernel::to_tensor;
use crate::{Tf, TfTraits, attrs, types};
use atoll_ir_core::{DYNAMIC, Dense, Folded, Value};

pub(super) fn simplify(site: Site<'_>) -> Option<Folded> {
    let (x, ty) = (site.operand(0)?, site.ty()?);
    let keeps_type = site.ir.ty(x) == ty;
    let is_identity = match site.kind {
        Tf::AddV2 => return without_neutral(site, 0, 1, 0.0).or(without_neutral(site, 1, 0, 0.0)),
        Tf::Mul => return without_neutral(site, 0, 1, 1.0).or(without_neutral(site, 1, 0, 1.0)),
        Tf::Sub => return without_neutral(site, 0, 1, 0.0),
        Tf::Div | Tf::RealDiv => return without_neutral(site, 0, 1, 1.0),
        Tf::AddN => return only_term(site),
        Tf::LogicalAnd => return conjunction(site, 0).or_else(|| conjunction(site, 1)),
        Tf::Pow => return power(site),
        Tf::Transpose => {
            return transposed(site).filter(|&x| site.ir.ty(x) == ty).map(Folded::Value);
        }
        Tf::LeakyRelu => return leaky_relu(site),
        Tf::Cast => keeps_type,
        Tf::Reshape | Tf::BroadcastTo => keeps_type && ty.static_shape().is_some(),
        Tf::Sum => keeps_type && ty.shape().is_some() && !site.flag("keep_dims"),
        Tf::Tile => {
            let copies = site.constant(1)?;
            keeps_type && copies.filler().unwrap_or(copies).splat_int() == Some(1)
        }
        Tf::EnsureShape if keeps_type => {
            let wanted = attrs::as_shape(site.ir.attr(site.op, "shape")?)??;
            let shape = site.ir.ty(x).shape()?;
            shape.len() == wanted.len()
                && shape.iter().zip(wanted).all(|(&size, want)| want == DYNAMIC || want == size)
        }
        kind if kind.traits().contains(TfTraits::IDEMPOTENT) => site.source(0, kind).is_some(),
        kind if kind.traits().contains(TfTraits::INVOLUTION) => {
            return site.source(0, kind)?.operand(0).map(Folded::Value);
        }
        _ => false,
    };
    is_identity.then_some(Folded::Value(x))
}

/// Whether every element is `value`. Negative zero is not zero: adding it differs.
fn is_all(tensor: &Dense, value: f64) -> bool {
    tensor.splat_float().map(f64::to_bits) == Some(value.to_bits())
        || tensor.splat_int() == Some(value as i64)
}

/// Whether `tensor` could leave the other operand of a sum or a product as it is.
pub(super) fn may_be_neutral(tensor: &Dense) -> bool {
    match tensor.splat_float() {
        Some(value) => value == 0.0 || value == 1.0,
        None => tensor.is_splat(),
    }
}

/// The operand `kept`, if the operand `other` is all `neutral` and broadcasts nothing.
fn without_neutral(site: Site<'_>, kept: usize, other: usize, neutral: f64) -> Option<Folded> {
    site.constant(other).filter(|tensor| is_all(tensor, neutral))?;
    let (ty, other) = (site.ty()?, site.operand_type(other)?);
    let keeps_shape =
        other.rank() == Some(0) || (ty.static_shape().is_some() && other.static_shape().is_some());
    (keeps_shape && site.operand_type(kept)? == ty).then_some(Folded::Value(site.operand(kept)?))
}

/// The one term of a sum that is not zero.
fn only_term(site: Site<'_>) -> Option<Folded> {
    let (terms, ty) = (site.operands, site.ty()?);
    if let &[term] = terms {
        return Some(Folded::Value(term));
    }
    let is_zero =
        |index| site.constant(index).is_some_and(|term| is_all(term, 0.0) || is_all(term, -0.0));
    let mut others = (0..terms.len()).filter(|&index| !is_zero(index));
    ty.static_shape()?;
    match (others.next(), others.next()) {
        (None, _) => site.constant(terms.len() - 1).filter(|t| t.ty() == ty).cloned().map(constant),
        (Some(index), None) if site.ir.ty(terms[index]) == ty => Some(Folded::Value(terms[index])),
        _ => None,
    }
}

/// `x && false` is `false`, if that broadcasts nothing.
fn conjunction(site: Site<'_>, known: usize) -> Option<Folded> {
    let known = site.constant(known).filter(|known| known.splat_int() == Some(0))?;
    (known.ty() == site.ty()?).then(|| constant(known.clone()))
}

fn power(site: Site<'_>) -> Option<Folded> {
    let (exponent, ty) = (site.constant(1)?.splat_float()?, site.ty()?);
    if exponent == 0.0 && ty.element().is_float() {
        return Some(constant(Dense::scalar(ty.element(), 1).reshaped(valid_shape(ty)?)));
    }
    let base = site.operand(0)?;
    let keeps_shape = types::shapes_compatible(site.ir.ty(base), ty);
    (exponent == 1.0 && keeps_shape).then_some(Folded::Value(base))
}

fn leaky_relu(site: Site<'_>) -> Option<Folded> {
    let (x, ty, alpha) = (site.operand(0)?, site.ty()?, site.attr("alpha")?.as_float()?);
    if alpha == 1.0 && site.ir.ty(x) == ty {
        return Some(Folded::Value(x));
    }
    let input = site.constant(0).filter(|x| x.is_splat() && bit_width(x.ty()).is_some())?;
    if !input.splat_float()?.is_sign_negative() {
        return Some(constant(input.clone()));
    }
    let x = to_tensor(input).ok()?;
    compute::constant(|| x.mul(&x.constant(alpha)?)).map(constant)
}

/// The input of a transpose that moves nothing, or of two in one block that undo each other.
fn transposed(site: Site<'_>) -> Option<Value> {
    let order = permutation(site)?;
    if order.iter().copied().eq(0..order.len() as i64) {
        return site.operand(0);
    }
    let inner = site.source(0, Tf::Transpose)?;
    let block = |site: Site<'_>| site.ir.parent_block(site.op);
    let first = permutation(inner).filter(|first| first.len() == order.len())?;
    let restored = order.iter().map(|&axis| first.get(usize::try_from(axis).ok()?).copied());
    let cancels = restored.eq((0..order.len() as i64).map(Some));
    if cancels && block(site) == block(inner) { inner.operand(0) } else { None }
}

fn permutation(transpose: Site<'_>) -> Option<Vec<i64>> {
    short_ints(transpose.ir.constant(transpose.operand(1)?)?.as_dense()?)
}
