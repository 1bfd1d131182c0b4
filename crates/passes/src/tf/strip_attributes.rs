//! Removes TensorFlow's attributes from a module and from the signatures of its functions.
//!
//! ```text
//! func @f(%x {tf._user_specified_name = "x"}) attributes {tf._noinline = true}   =>   func @f(%x)
//! ```

use crate::prelude::*;
use crate::rewrite::{retain_module_attrs, retain_signature_attrs};
use atoll_dialect_tf::saved_model::is_saved_model;
use atoll_ir_core::Key;

/// `--tf-strip-tf-attributes`.
pub static STRIP_ATTRIBUTES: Pass = Pass::per_module(
    "tf-strip-tf-attributes",
    "Removes the attributes of TensorFlow's dialects from the module, its functions and their arguments and results.",
    |module, _| {
        retain_module_attrs(module, is_foreign)?;
        strip_functions(module);
        Ok(())
    },
);

/// `--tf-strip-noinline-attribute`.
pub static STRIP_NOINLINE: Pass = Pass::per_module(
    "tf-strip-noinline-attribute",
    "Removes `tf._noinline` from each function.",
    |module, _| {
        for ir in module.bodies_mut() {
            ir.remove_attr(ir.root(), "tf._noinline");
        }
        Ok(())
    },
);

fn strip_functions(module: &mut Module) {
    for ir in module.bodies_mut() {
        retain_signature_attrs(ir, is_foreign);
    }
    // A nested module keeps its own attributes, so one that is a saved model needs the rest too.
    for nested in module.nested_modules_mut() {
        if !is_saved_model(nested) {
            strip_functions(nested);
        }
    }
}

fn is_foreign(key: Key, value: &Attr) -> bool {
    let is_tensorflows = |name: &str| name.starts_with("tf.") || name.starts_with("tf_");
    let has_tf_value = matches!(value, Attr::Dialect(_) | Attr::Opaque(_))
        && value.to_string().strip_prefix('#').is_some_and(is_tensorflows);
    !is_tensorflows(key) && !has_tf_value
}
