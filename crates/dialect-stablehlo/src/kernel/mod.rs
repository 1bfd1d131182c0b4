//! Computes ops, with the kernels of `atoll_kernels`. Running a program and folding both do.
//!
//! ```
//! use atoll_dialect_stablehlo::{Hlo, kernel};
//! use atoll_kernels::Tensor;
//!
//! let text = "func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> {
//!   %y = stablehlo.reverse %x, dims = [0] : tensor<?xi32>
//!   return %y : tensor<?xi32>
//! }";
//! let registry = atoll_dialect_stablehlo::registry();
//! let module = atoll_ir_core::parse_module(text.as_bytes(), "f.mlir", &registry)?;
//! let ir = &module[module.lookup("f").expect("the module defines @f")];
//! let op = ir.all_ops().find_map(|op| Hlo::of(ir, op)).expect("it has a StableHLO op");
//! let results = kernel::run(op, vec![Tensor::vector(vec![1, 2, 3])], &kernel::Outside::default());
//! assert_eq!(results, Ok(vec![Tensor::vector(vec![3, 2, 1])]));
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

mod checks;
mod custom_calls;
mod elements;
mod elementwise;
mod evaluate;
mod fold;
mod matrices;
mod plain;
mod regions;
mod shapes;

pub use elements::{dtype, round, to_dense, to_tensor};
pub use elementwise::run_on_elements;
pub use evaluate::{Outside, has_kernel, run};
pub use fold::fold;
pub use shapes::result_types;

pub(crate) use fold::evaluate;
