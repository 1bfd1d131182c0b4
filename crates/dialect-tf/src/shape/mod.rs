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
mod refine;
mod rule;
mod simple;
mod slice;
mod sparse;
mod table;
mod tpu;
mod written;
mod xla;

pub use contents::{Contents, Literals};
pub use refine::{can_refine, refine};

use atoll_ir_core::{Body, Constants, Op, Type, Types};
use node::Node;
use smallvec::SmallVec;

/// Up to this version of a graph, an empty shape on a `Placeholder` means an unknown rank.
pub const LAST_WITHOUT_SCALAR_PLACEHOLDERS: i32 = 21;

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
