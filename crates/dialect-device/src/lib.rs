//! TensorFlow's `tf_device` dialect: regions that say where, and how many times, their ops run.
//!
//! ```
//! use atoll_dialect_device::Launch;
//! use atoll_dialect_tf::ops::Identity;
//! use atoll_ir_core::{Body, Loc, Type, ops::func::Return};
//!
//! let ty = Type::scalar(Type::F32);
//! let mut ir = Body::function("main", &[ty], &[ty], Loc::Unknown);
//! let (entry, x) = (ir.body(ir.root()), ir.func_args()[0]);
//! let mut b = ir.at_end(entry);
//! let launch = Launch::build(&mut b, "/device:CPU:0", |b| [Identity::build(b, x)]);
//! let y = b.result(launch, 0);
//! Return::build(&mut b, &[y]);
//! ir.verify(&atoll_dialect_device::registry())?;
//! assert_eq!(launch.device(&ir).as_str(), Some("/device:CPU:0"));
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

mod calls;
mod interfaces;
mod name;
mod parallel_execute;
mod regions;
mod remote;
mod replicate;
mod terminator;
pub mod users;

pub use calls::{ClusterFunc, FUNC, LaunchFunc};
pub use name::{DeviceName, assigned_device};
pub use parallel_execute::ParallelExecute;
pub use regions::{Cluster, Launch};
pub use remote::{Receive, RemoteRun, Send};
pub use replicate::Replicate;
pub use terminator::Return;

use atoll_ir_core::bytecode::Property;
use atoll_ir_core::{Dialect, Registry, View};

/// The `tf_device` dialect.
pub static DIALECT: Dialect = Dialect::new(
    "tf_device",
    &[
        Launch::DEF,
        Cluster::DEF,
        ParallelExecute::DEF,
        Replicate::DEF,
        Return::DEF,
        LaunchFunc::DEF,
        ClusterFunc::DEF,
        RemoteRun::DEF,
        Send::DEF,
        Receive::DEF,
    ],
)
.with_inlining(&interfaces::Inliner)
.with_operand_types(interfaces::operand_types)
.with_property_layout(|_, key| match key {
    atoll_ir_core::ops::OPERAND_SEGMENT_SIZES => Property::Sizes(2),
    _ => Property::required_if(key != Replicate::DEVICES && key != "policy"),
});

/// This dialect and those it builds on.
pub fn registry() -> Registry {
    atoll_dialect_tf::registry().with(&[&DIALECT])
}

/// What most of this crate's files import.
mod prelude {
    pub(crate) use atoll_dialect_tf::keys::DEVICE;
    pub(crate) use atoll_ir_core::prelude::*;
    pub(crate) use atoll_ir_core::{Count, Hooks, Key, NewOp, Parser, Printer, op};
}
