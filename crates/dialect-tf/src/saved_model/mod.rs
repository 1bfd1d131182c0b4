//! The `tf_saved_model` dialect: what a module offers to those who load it.
//!
//! In a module marked with [`SEMANTICS`], the public functions are the exported ones. Each of their
//! arguments either comes from the caller or is bound to a [`GlobalTensor`] or an [`Asset`].

mod canonicalize;
mod marks;
mod ops;
mod verify;

pub use marks::{
    BOUND_INPUT, EXPORTED_NAMES, INDEX_PATH, INITIALIZER_TYPE, SEMANTICS, UNDER_CONSTRUCTION,
    bound_input, exported_names, globals, is_exported, is_saved_model,
};
pub use ops::{Asset, GlobalTensor, SessionInitializer};

use atoll_ir_core::bytecode::Property;
use atoll_ir_core::{Dialect, View};

/// The dialect.
pub static DIALECT: Dialect =
    Dialect::new(marks::DIALECT_NAME, &[Asset::DEF, GlobalTensor::DEF, SessionInitializer::DEF])
        .with_attr_check(verify::attrs)
        .with_module_check(verify::module)
        .with_module_canonicalizer(canonicalize::erase_empty_initializers)
        .with_property_layout(|_, key| {
            Property::required_if(key != ops::IS_MUTABLE && key != atoll_ir_core::ops::VALUE)
        });
