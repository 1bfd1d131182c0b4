//! MLIR's `ml_program` dialect: global variables, and their loads and stores.
//!
//! Its other ops, which are for functions and graphs of its own, are carried through in generic form.
//!
//! ```
//! use atoll_ir_core::{Registry, parse_module};
//!
//! let text = "ml_program.global private mutable @steps(0 : i32) : i32
//!   func.func @reset(%to: i32) {
//!     ml_program.global_store @steps = %to : i32
//!     return
//!   }";
//! let registry = Registry::new().with(&[&atoll_dialect_ml_program::DIALECT]);
//! parse_module(text.as_bytes(), "steps.mlir", &registry)?.verify()?;
//! let constant = text.replace(" mutable", "");
//! assert!(parse_module(constant.as_bytes(), "steps.mlir", &registry)?.verify().is_err());
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

mod access;
mod global;

pub use access::{GlobalLoad, GlobalLoadConst, GlobalStore};
pub use global::Global;

use atoll_ir_core::bytecode::Property;
use atoll_ir_core::ops::{SYM_VISIBILITY, VALUE};
use atoll_ir_core::{AlwaysInline, Dialect, View};

/// The dialect.
pub static DIALECT: Dialect = Dialect::new(
    "ml_program",
    &[Global::DEF, GlobalLoad::DEF, GlobalLoadConst::DEF, GlobalStore::DEF],
)
.with_unknown_ops()
.with_property_layout(|_, key| {
    Property::required_if(![global::IS_MUTABLE, SYM_VISIBILITY, VALUE].contains(&key))
})
.with_inlining(&AlwaysInline)
.with_module_check(access::verify_module);
