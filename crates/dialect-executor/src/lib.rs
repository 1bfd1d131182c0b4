//! TensorFlow's `tf_executor` dialect: a dataflow graph whose nodes run when their inputs are ready.
//!
//! ```
//! use atoll_dialect_executor::{Graph, Island};
//! use atoll_dialect_tf::ops::Identity;
//! use atoll_ir_core::{Body, Loc, Type, ops::func::Return};
//!
//! let ty = Type::scalar(Type::F32);
//! let mut ir = Body::function("main", &[ty], &[ty], Loc::Unknown);
//! let (entry, x) = (ir.body(ir.root()), ir.func_args()[0]);
//! let mut b = ir.at_end(entry);
//! let graph = Graph::build(&mut b, |b| {
//!     let island = Island::build(b, &[], |b| [Identity::build(b, x)]);
//!     island.outputs(b).to_vec()
//! });
//! let y = b.result(graph, 0);
//! Return::build(&mut b, &[y]);
//! ir.verify(&atoll_dialect_executor::registry())?;
//! assert!(ir.to_string().contains(r#"tf_executor.island wraps "tf.Identity"(%arg0)"#));
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

mod branch;
mod frame;
mod graph;
mod interfaces;
mod island;
mod node;

pub use branch::{Merge, Switch, SwitchN};
pub use frame::{Enter, Exit, LoopCond, NextIterationSink, NextIterationSource};
pub use graph::{Fetch, Graph};
pub use island::{ControlTrigger, Island, Yield};
pub use node::{control_inputs, control_output, control_type, data_inputs, is_control, token_type};

use atoll_ir_core::bytecode::Property;
use atoll_ir_core::{Dialect, OperandTypes, Registry, TypeDef, View};

/// The `tf_executor` dialect.
pub static DIALECT: Dialect = Dialect::new(
    "tf_executor",
    &[
        Graph::DEF,
        Fetch::DEF,
        Island::DEF,
        Yield::DEF,
        ControlTrigger::DEF,
        Switch::DEF,
        SwitchN::DEF,
        Merge::DEF,
        Enter::DEF,
        Exit::DEF,
        LoopCond::DEF,
        NextIterationSource::DEF,
        NextIterationSink::DEF,
    ],
)
.with_types(&[TypeDef::plain(node::CONTROL), TypeDef::plain(node::TOKEN)])
.with_inlining(&interfaces::Inliner)
.with_operand_types(|_, _| OperandTypes::Refinable)
.with_property_layout(|def, key| {
    Property::required_if(def != Enter::DEF || key == Enter::FRAME_NAME)
});

/// This dialect and those it builds on.
pub fn registry() -> Registry {
    atoll_dialect_tf::registry().with(&[&DIALECT])
}

/// What most of this crate's files import.
mod prelude {
    pub(crate) use crate::graph::verify_node;
    pub(crate) use crate::node::*;
    pub(crate) use atoll_ir_core::prelude::*;
    pub(crate) use atoll_ir_core::{Count, Hooks, Key, NewOp, Parser, Printer, RegionBranch, op};
    pub(crate) use std::borrow::Cow;
}
