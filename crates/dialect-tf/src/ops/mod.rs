//! Typed views and builders for the `tf` ops that passes handle.
//!
//! A view names an op's operands, results and attributes as TensorFlow's registry does. `build`
//! takes the operands, the result types that do not follow from them, and the required attributes.
//! It returns the view, whose `set_` methods add the optional attributes. Only [`Const`],
//! [`Identity`] and [`Cast`] return their result instead.
//!
//! ```
//! use atoll_dialect_tf::ops::{Const, GatherV2, Mul};
//! use atoll_ir_core::{Body, Dense, Loc, Type};
//!
//! let (table, ids) = (Type::tensor(&[9, 4], Type::F32), Type::tensor(&[2], Type::I32));
//! let mut ir = Body::function("f", &[table, ids], &[], Loc::Unknown);
//! let (entry, table, ids) = (ir.body(ir.root()), ir.func_args()[0], ir.func_args()[1]);
//! let b = &mut ir.at_end(entry);
//!
//! let axis = Const::build(b, Dense::scalar(Type::I32, 0));
//! let gather = GatherV2::build(b, table, ids, axis, Type::tensor(&[2, 4], Type::F32));
//! let rows = gather.set_batch_dims(b, 0).output(b);
//! let squares = Mul::build(b, rows, rows).z(b);
//! assert_eq!((gather.indices(b), b.ty(squares)), (ids, b.ty(rows)));
//! ```
//!
//! [`tf_op!`](crate::tf_op) defines the same for any other op, in any crate.

mod basic;
mod control_flow;
mod generated;
pub mod infer;
mod macros;
#[doc(hidden)]
pub mod support;
mod variables;

pub use basic::*;
pub use control_flow::*;
pub use generated::*;
pub use variables::*;

use atoll_ir_core::{Attr, Body, Dict, Key, View};

/// Gives a new op the attributes that any op may have, such as its device, in a chain of calls.
pub trait WithAttrs: View {
    /// Sets one attribute.
    fn with_attr(self, ir: &mut Body, key: Key, value: impl Into<Attr>) -> Self {
        ir.set_attr(self, key, value);
        self
    }

    /// Sets each of `attrs`.
    fn with_attrs(self, ir: &mut Body, attrs: &Dict) -> Self {
        ir.set_attrs(self, ir.attrs(self).merged(attrs));
        self
    }
}

impl<T: View> WithAttrs for T {}
