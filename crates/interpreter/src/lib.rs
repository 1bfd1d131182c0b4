//! Runs TensorFlow programs on simulated TPUs, at any stage of the bridge, and compares two forms
//! of one program.
//!
//! ```
//! use atoll_interpreter::{Options, Program, Tensor, Verdict, check, run};
//!
//! let parse = |op: &str| {
//!     let text = format!(
//!         r#"func.func @main(%x: tensor<f32>) -> tensor<f32> {{
//!           %y = "tf.{op}"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
//!           return %y : tensor<f32>
//!         }}"#
//!     );
//!     atoll_ir_core::parse_module(text.as_bytes(), "in.mlir", &atoll_dialect_tpu::registry())
//! };
//! let (sum, product) = (parse("AddV2")?, parse("Mul")?);
//! let (sum, product) = (Program::new(&sum)?, Program::new(&product)?);
//!
//! let mut options = Options::default();
//! assert_eq!(check(&sum, &product, &options)?.verdict(), Verdict::Different);
//! options.inputs.insert("arg0".into(), Tensor::scalar(3.0_f32));
//! assert_eq!(run(&sum, &options)?.results["result0"], Tensor::scalar(6.0_f32));
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

mod array;
mod call;
mod called_modules;
mod channel;
mod check;
mod draw;
mod embedded;
mod goal;
mod history;
mod hlo_arguments;
mod key;
mod machine;
mod memory;
mod ops;
mod options;
mod place;
mod plan;
mod program;
mod rounding;
mod run;
mod runner;
mod sampling;
mod stand_in;
mod state;
mod term;
mod text;
mod tiles;
mod trace;
mod value;
mod world;

pub use atoll_kernels::{DType, Tensor};
pub use check::{Report, Verdict, check};
pub use options::{Arrays, Options};
pub use program::Program;
pub use run::{Outcome, run};
