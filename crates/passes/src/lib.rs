//! The passes of TensorFlow's TPU bridge, the pipelines made of them, and what runs them.
//!
//! ```
//! use atoll_passes::{Pipeline, Runner, executor};
//!
//! let text = r#"func.func @main(%x: tensor<f32>) -> tensor<f32> {
//!   %y = tf_executor.graph {
//!     %abs, %done = tf_executor.island wraps "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
//!     tf_executor.fetch %abs : tensor<f32>
//!   }
//!   return %y : tensor<f32>
//! }"#;
//! let mut module = atoll_ir_core::parse_module(text.as_bytes(), "abs.mlir", &atoll_passes::registry())?;
//! module.verify()?;
//! Runner::new().run(&Pipeline::of(&executor::TO_FUNCTIONAL), &mut module)?;
//! assert!(module.to_string().contains(r#"%0 = "tf.Abs"(%arg0)"#));
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

pub mod analysis;
mod catalog;
pub mod device;
pub mod executor;
mod followers;
mod gather;
pub mod generic;
pub mod lite;
mod manager;
pub mod optimize;
mod outline;
pub mod partition;
pub mod pipelines;
pub mod remarks;
mod rewrite;
pub mod serving;
pub mod stablehlo;
pub mod tf;
mod threads;
pub mod tpu;

pub use catalog::Catalog;
pub use manager::{
    Context, Invocation, Observer, Pass, PassOption, Pipeline, PipelineError, ReadFile, Runner,
    StoredValues,
};

use atoll_ir_core::Registry;

/// Every dialect that the passes use.
pub fn registry() -> Registry {
    atoll_dialect_tpu::registry()
        .with(&[&atoll_dialect_executor::DIALECT, &atoll_dialect_ml_program::DIALECT])
        .with(atoll_dialect_stablehlo::DIALECTS)
        .with(atoll_dialect_lite::DIALECTS)
}

/// What nearly every pass imports.
mod prelude {
    pub(crate) use crate::{Context, Pass, PassOption};
    pub(crate) use atoll_dialect_tf::{Tf, keys, types};
    pub(crate) use atoll_ir_core::prelude::*;
}

/// Exports the passes in each of a family's modules, and lists them all as `ALL`.
macro_rules! passes {
    ($($module:ident: $($pass:ident),+;)*) => {
        $(pub use $module::{$($pass),+};)*

        /// Every pass of this family.
        pub static ALL: &[&$crate::Pass] = &[$($(&$pass),+),*];
    };
}
use passes;
