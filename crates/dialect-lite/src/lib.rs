//! TFLite's `tfl` and `quant` dialects, and `.tflite` files in and out.
//!
//! The builtin ops are rows of a table, named by [`Tfl`]. Control flow and the ops that passes build
//! have a typed view in [`ops`].
//!
//! ```
//! use atoll_dialect_lite::{Reading, export, import, registry};
//!
//! let text = r#"func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
//!   %y = "tfl.tanh"(%x) : (tensor<4xf32>) -> tensor<4xf32>
//!   return %y : tensor<4xf32>
//! }"#;
//! let module = atoll_ir_core::parse_module(text.as_bytes(), "f.mlir", &registry())?;
//! module.verify()?;
//! let mut file = Vec::new();
//! export(&module)?.write_to(&mut file)?;
//! let again = import(file.into(), Reading::Whole, &registry())?;
//! assert!(again.to_string().contains(r#""tfl.tanh"(%arg0)"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arithmetic;
mod attrs;
mod defs;
mod file;
mod fold;
mod inference_type;
pub mod keys;
pub mod ops;
pub mod quant;
mod schema;
mod syntax;
mod table;
mod verify;

pub use arithmetic::{arithmetic_count, arithmetic_estimate};
pub use file::{LiteFile, Reading, export, import, is_tflite, to_flexbuffer};
pub use inference_type::InferenceType;
pub use table::Tfl;

use atoll_ir_core::{AlwaysInline, Dialect, Module, Registry, TypeDef, View};

/// `tfl`, `quant` and `quantfork`.
pub static DIALECTS: &[&Dialect] = &[&DIALECT, &quant::DIALECT, &quant::STATISTICS];

static DIALECT: Dialect = Dialect::new(
    "tfl",
    &[
        ops::ControlNode::DEF,
        ops::CustomTf::DEF,
        ops::If::DEF,
        ops::PolyCall::DEF,
        ops::While::DEF,
        ops::Yield::DEF,
    ],
)
.with_op_table(defs::find)
.with_types(&[TypeDef::plain(ops::CONTROL)])
.with_attrs(&attrs::ALL)
.with_property_layout(defs::property_layout)
.with_inlining(&AlwaysInline);

/// Every dialect that a `.tflite` file may need.
pub fn registry() -> Registry {
    atoll_dialect_tf::registry().with(atoll_dialect_stablehlo::DIALECTS).with(DIALECTS)
}

/// Whether `module` is a TFLite model: it has `tfl` ops, or was read from a `.tflite` file and has
/// no graph of TensorFlow's.
pub fn is_lite(module: &Module) -> bool {
    let has =
        |dialect| module.bodies().any(|(_, ir)| ir.kinds().any(|def| def.dialect() == dialect));
    has(DIALECT.name()) || (module.attrs().contains(keys::SCHEMA_VERSION) && !has("tf_executor"))
}
