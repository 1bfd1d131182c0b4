//! Makes a plain module of a saved model.
//!
//! ```text
//! func @f(%x {tf_saved_model.index_path = [0]}) {tf_saved_model.exported_names = ["f"]}   =>   func @f(%x)
//! ```

use crate::prelude::*;
use crate::rewrite::{retain_module_attrs, retain_signature_attrs};
use atoll_dialect_tf::saved_model;
use atoll_ir_core::Key;

/// `--tf-strip-saved-module-metadata`.
pub static STRIP_METADATA: Pass = Pass::per_module(
    "tf-strip-saved-module-metadata",
    "Removes the attributes of `tf_saved_model` from the module, its globals and its functions.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    retain_module_attrs(module, is_foreign)?;
    for ir in module.bodies_mut() {
        strip_function(ir);
    }
    Ok(())
}

pub(super) fn strip_function(ir: &mut Body) {
    retain_signature_attrs(ir, is_foreign);
}

fn is_foreign(key: Key, _: &Attr) -> bool {
    key.split_once('.').is_none_or(|(dialect, _)| dialect != saved_model::DIALECT.name())
}
