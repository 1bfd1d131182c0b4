//! Shape functions: what the operands and attributes of one op say about its results.
//!
//! ```
//! use atoll_dialect_tf::{Tf, shape};
//! use atoll_ir_core::{Body, DYNAMIC, Loc, Type, dict};
//!
//! let inputs = [Type::tensor(&[DYNAMIC, 3], Type::F32), Type::tensor(&[3], Type::F32)];
//! let mut ir = Body::function("f", &inputs, &[], Loc::Unknown);
//! let (entry, args) = (ir.body(ir.root()), ir.func_args().to_vec());
//! let sum = ir.at_end(entry).op(Tf::AddV2, &args, &[Type::unranked(Type::F32)], dict! {});
//! assert_eq!(shape::infer(&ir, sum, &mut shape::Literals)[0].text(), "tensor<?x3xf32>");
//! assert!(shape::has_function("tf.AddV2"));
//! ```
//!
//! As in TensorFlow, most functions give up on an op that lacks an attribute they read, even one
//! with a default. An imported graph has them all.

mod array;
mod contents;
mod dims;
mod gather;
mod handles;
mod host;
mod image;
mod linalg;
mod math;
mod nn;
mod node;
mod rule;
mod simple;
mod slice;
mod sparse;
mod table;
mod tpu;
mod written;
mod xla;

use crate::types::{self, Dims};
use atoll_ir_core::{Body, Constants, DYNAMIC, Dense, Op, Type, Types, Value};
use node::Node;
use smallvec::SmallVec;

/// What is known about the contents of tensors. Shape functions ask only for what they need.
pub trait Contents {
    /// The elements of `value`, if all are known.
    fn tensor(&mut self, ir: &Body, value: Value) -> Option<Dense>;

    /// The elements of `value`, a vector of integers of known length, with [`DYNAMIC`] for each
    /// that is not known. Asked only when [`Contents::tensor`] has no answer.
    fn partial(&mut self, _ir: &Body, _value: Value) -> Option<Dims> {
        None
    }
}

/// Knows the results of constant ops, and nothing else.
#[derive(Clone, Copy, Debug)]
pub struct Literals;

impl Contents for Literals {
    fn tensor(&mut self, ir: &Body, value: Value) -> Option<Dense> {
        crate::ops::constant_tensor(ir, value).cloned()
    }
}

/// The type of each result of `op`, refined by what its shape function finds. A result keeps its
/// declared type if there is no function, or if the operands make no sense for the op.
pub fn infer(ir: &Body, op: Op, contents: &mut dyn Contents) -> SmallVec<[Type; 4]> {
    let mut results = ir.result_types(op);
    if let Some(rules) = table::rules(ir.def(op)) {
        rule::apply(rules, &Node::new(ir, op, contents), &mut results);
    }
    results
}

/// The shape function of the whole dialect, for ops in its table or not.
pub(crate) fn infer_types(ir: &Body, op: Op, known: &Constants) -> Option<Types> {
    let (rules, mut results) = (table::rules(ir.def(op))?, ir.result_types(op));
    rule::apply(rules, &Node::new(ir, op, &mut contents::Known(known)), &mut results);
    Some(results)
}

/// Whether ops with this full name, such as `tf.MatMul`, have a shape function. Calls and control
/// flow have none: their results come from their bodies.
pub fn has_function(name: &str) -> bool {
    match crate::Tf::from_name(name) {
        Some(kind) => table::rules(kind.def()).is_some(),
        None => table::listed(name).is_some(),
    }
}

/// Whether there is more to learn about a value of type `ty`: its shape, or what it is a handle to.
#[inline]
pub fn can_refine(ty: Type) -> bool {
    let Some(shape) = ty.shape() else { return ty.is_tensor() };
    shape.contains(&DYNAMIC) || (is_handle(ty) && has_vague_subtypes(ty))
}

fn has_vague_subtypes(ty: Type) -> bool {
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

fn refine_shape(declared: Type, found: &[i64]) -> Type {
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
