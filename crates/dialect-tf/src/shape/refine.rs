//! Fills the gaps in a declared type from what a shape function finds.

use crate::types::{self, Dims};
use atoll_ir_core::{DYNAMIC, Type};
use smallvec::SmallVec;

/// Whether there is more to learn about a value of type `ty`: its shape, or what it is a handle to.
#[inline]
pub fn can_refine(ty: Type) -> bool {
    let Some(shape) = ty.shape() else { return ty.is_tensor() };
    shape.contains(&DYNAMIC) || (is_handle(ty) && has_refinable_subtypes(ty))
}

fn has_refinable_subtypes(ty: Type) -> bool {
    let subtypes = types::subtypes(ty);
    subtypes.is_empty() || subtypes.iter().any(|&subtype| can_refine(subtype))
}

#[inline]
fn is_handle(ty: Type) -> bool {
    types::is_resource(ty) || types::is_variant(ty)
}

/// `declared` with its gaps filled in from `found`. Where they disagree, `declared` stands, and so
/// does its element type.
pub fn refine(declared: Type, found: Type) -> Type {
    if declared == found || !declared.is_tensor() || !found.is_tensor() {
        return declared;
    }
    let element = refine_element(declared.element(), found.element());
    match (declared.shape(), found.shape()) {
        (None, _) => found.with_element(element),
        (Some(own), Some(shape)) if own.len() != shape.len() => declared,
        (Some(_), Some(shape)) => refine_shape(declared, shape).with_element(element),
        (Some(_), None) => declared.with_element(element),
    }
}

pub(super) fn refine_shape(declared: Type, found: &[i64]) -> Type {
    let Some(own) = declared.shape() else {
        return if declared.is_tensor() { declared.with_shape(found) } else { declared };
    };
    let fills_gap = |(&own, &found): (&i64, &i64)| own == DYNAMIC && found != DYNAMIC;
    if own.len() != found.len() || !own.iter().zip(found).any(fills_gap) {
        return declared;
    }
    let sizes =
        own.iter().zip(found).map(|(&own, &found)| if own == DYNAMIC { found } else { own });
    declared.with_shape(&sizes.collect::<Dims>())
}

fn refine_element(declared: Type, found: Type) -> Type {
    match (declared.as_dialect(), found.as_dialect()) {
        (Some((name, [])), Some((other, _))) if name == other => found,
        (Some((name, own)), Some((other, new))) if name == other && own.len() == new.len() => {
            let subtypes = own.iter().zip(new).map(|(&own, &new)| refine(own, new));
            Type::dialect(name, &subtypes.collect::<SmallVec<[Type; 2]>>())
        }
        _ => declared,
    }
}
