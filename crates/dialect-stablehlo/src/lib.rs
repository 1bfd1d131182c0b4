//! StableHLO, the `chlo` ops that lower to it, and its older spelling `mhlo`.
//!
//! ```
//! use atoll_dialect_stablehlo::{Code, Hlo};
//!
//! let text = "func.func @f(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
//!   %y = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
//!   return %y : tensor<3x2xf32>
//! }";
//! let registry = atoll_dialect_stablehlo::registry();
//! let module = atoll_ir_core::parse_module(text.as_bytes(), "f.mlir", &registry)?;
//! module.verify()?;
//! let ir = &module[module.lookup("f").expect("the module defines @f")];
//! let op = ir.all_ops().find_map(|op| Hlo::of(ir, op)).expect("it has a StableHLO op");
//! assert_eq!((op.code, op.ints("permutation")), (Code::Transpose, vec![1, 0]));
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```
//!
//! The three dialects share one table. Each op has a [`Code`], on which its signature, its syntax
//! and its shape rule match. An `mhlo` op has the code of its StableHLO twin.

pub mod attrs;
mod code;
mod copy;
mod decode;
mod dims;
mod exported;
mod hlo;
mod identity;
mod interfaces;
pub mod kernel;
mod older;
pub mod ops;
pub mod portable;
pub mod sdy;
mod shape;
mod signature;
mod syntax;
mod types;
mod verify;

pub use code::{Code, Family};
pub use exported::{Exported, Parameter};
pub use hlo::Hlo;
pub use types::{is_token, token};

use atoll_ir_core::{AlwaysInline, Dialect, OperandTypes, Registry, TypeDef};

/// `stablehlo`, `chlo`, `mhlo` and `sdy`.
pub static DIALECTS: &[&Dialect] = &[&STABLEHLO, &CHLO, &MHLO, &sdy::DIALECT];

static STABLEHLO: Dialect = Dialect::new("stablehlo", &[])
    .with_op_table(ops::find)
    .with_types(&[TypeDef::plain(types::TOKEN)])
    .with_attrs(attrs::OF_STABLEHLO)
    .with_decoders(decode::STABLEHLO)
    .with_property_layout(decode::property_layout)
    .with_older_spellings(attrs::respell)
    .with_inlining(&interfaces::Inliner)
    .with_operand_types(|_, _| OperandTypes::Refinable);

static CHLO: Dialect = Dialect::new("chlo", &[])
    .with_op_table(ops::find)
    .with_attrs(attrs::OF_CHLO)
    .with_decoders(decode::CHLO)
    .with_property_layout(decode::property_layout)
    .with_inlining(&AlwaysInline)
    .with_operand_types(|_, _| OperandTypes::Refinable);

/// Its ops without a twin, such as `mhlo.fusion`, are carried through in generic form.
static MHLO: Dialect = Dialect::new("mhlo", &[])
    .with_op_table(ops::find)
    .with_unknown_ops()
    .with_types(&[
        TypeDef::plain(types::MHLO_TOKEN),
        TypeDef::with_params("mhlo.async_bundle", |_| true),
    ])
    .with_attrs(attrs::OF_MHLO)
    .with_decoders(decode::MHLO)
    .with_property_layout(decode::property_layout)
    .with_inlining(&interfaces::Inliner)
    .with_operand_types(|_, _| OperandTypes::Refinable);

/// These dialects and those of the core.
pub fn registry() -> Registry {
    Registry::new().with(DIALECTS)
}
