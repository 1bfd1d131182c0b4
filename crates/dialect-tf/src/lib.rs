//! TensorFlow's `tf`, `tf_type` and `tf_saved_model` dialects.
//!
//! The ops are rows of a table, named by [`Tf`]. Those that passes handle also have a typed view
//! and a builder in [`ops`]. An op that is not in the table is carried through, with unknown effects.
//!
//! ```
//! use atoll_dialect_tf::ops::{AddV2, Const};
//! use atoll_ir_core::{Body, Dense, Loc, Type, ops::func::Return};
//!
//! let ty = Type::scalar(Type::F32);
//! let mut ir = Body::function("add_one", &[ty], &[ty], Loc::Unknown);
//! let (entry, x) = (ir.body(ir.root()), ir.func_args()[0]);
//! let mut b = ir.at_end(entry);
//! let one = Const::build(&mut b, Dense::scalar(Type::F32, 1));
//! let sum = AddV2::build(&mut b, x, one).z(&b);
//! Return::build(&mut b, &[sum]);
//! assert!(ir.to_string().contains(r#""tf.AddV2"(%arg0, %cst)"#));
//! ```

pub mod attrs;
pub mod call_module;
mod canonicalize;
mod data_type;
pub mod effects;
pub mod fold;
mod interfaces;
pub mod kernel;
pub mod keys;
mod older;
pub mod ops;
pub mod saved_model;
pub mod shape;
pub mod signature;
mod table;
pub mod types;
mod verify;

pub use canonicalize::invert_ignoring_nan;
pub use interfaces::CASTER;
#[doc(hidden)]
pub use ops::support as __macros;
pub use table::{Tf, TfTraits, op_def};

use atoll_ir_core::{Dialect, OperandTypes, Registry};

/// The `tf` dialect.
pub static DIALECT: Dialect = Dialect::new("tf", &[])
    .with_op_table(|name| Some(op_def(name)))
    .with_unknown_ops()
    .with_property_layout(table::property_layout)
    .with_constants(ops::Const::materialize)
    .with_module_preparation(canonicalize::mark_stateless_cases)
    .with_inlining(&interfaces::Inliner)
    .with_caster(CASTER)
    .with_operand_types(|_, _| OperandTypes::Refinable)
    .with_shape_function(shape::infer_types);

/// The dialects of this crate and of those it builds on.
pub fn registry() -> Registry {
    Registry::new().with(&[&types::DIALECT, &DIALECT, &saved_model::DIALECT])
}
