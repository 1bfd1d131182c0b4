//! Shows what the bridge did to a module and why.
//!
//! - [`explain`] reports on each cluster, or follows one op through the passes.
//! - [`verdict`] says what XLA will refuse, and [`frames`] whose line that is.
//! - [`view`] draws a module after each pass.
//! - [`reduce`] shrinks a module while it keeps some property.
//!
//! ```
//! let text = r#"func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> attributes {tf.entry_function = {}} {
//!   %y = "tf.StatefulPartitionedCall"(%x) {f = @f, _XlaMustCompile = true, config = "",
//!     config_proto = "", executor_type = ""} : (tensor<4xf32>) -> tensor<4xf32>
//!   return %y : tensor<4xf32>
//! }
//! func.func private @f(%x: tensor<4xf32>) -> tensor<4xf32> {
//!   %y = "tf.Abs"(%x) : (tensor<4xf32>) -> tensor<4xf32>
//!   return %y : tensor<4xf32>
//! }"#;
//! let mut module = atoll_ir_core::parse_module(text.as_bytes(), "abs.mlir", &atoll_passes::registry())?;
//! let report = atoll_inspect::explain::explain(&mut module)?;
//! assert!(report.to_string().contains("f32[4]  16 B"));
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

pub mod explain;
mod fit;
mod flow;
pub mod frames;
mod program;
pub mod reduce;
mod text;
pub mod verdict;
pub mod view;
