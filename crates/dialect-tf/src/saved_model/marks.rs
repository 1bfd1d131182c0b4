//! The attributes by which a saved model marks its module, functions and arguments.

use atoll_ir_core::collections::HashMap;
use atoll_ir_core::ops::SYM_NAME;
use atoll_ir_core::{Attr, Body, Bytes, Key, Module, Op};

pub(super) const DIALECT_NAME: &str = "tf_saved_model";

/// On a module, that it is a saved model.
pub const SEMANTICS: Key = "tf_saved_model.semantics";
/// On a module, that its variables are not yet bound to the arguments that stand for them.
pub const UNDER_CONSTRUCTION: Key = "tf_saved_model.under_construction";
/// On a function or a global tensor, the names that it is known by outside.
pub const EXPORTED_NAMES: Key = "tf_saved_model.exported_names";
/// On an initializer, `"restore_op"` or `"init_op"`.
pub const INITIALIZER_TYPE: Key = "tf_saved_model.initializer_type";
/// On an argument or a result, its place in the structure that the caller passes or gets.
pub const INDEX_PATH: Key = "tf_saved_model.index_path";
/// On an argument, the global tensor or the asset that it stands for.
pub const BOUND_INPUT: Key = "tf_saved_model.bound_input";

/// Whether `module` is a saved model.
pub fn is_saved_model(module: &Module) -> bool {
    module.attrs().contains(SEMANTICS)
}

/// The names that a function or a global tensor is exported under.
pub fn exported_names(ir: &Body, op: impl Into<Op>) -> &[Attr] {
    ir.array_attr(op, EXPORTED_NAMES).unwrap_or_default()
}

/// Whether a function or a global tensor is exported.
pub fn is_exported(ir: &Body, op: impl Into<Op>) -> bool {
    !exported_names(ir, op).is_empty()
}

/// The name of what the function's argument at `index` is bound to.
pub fn bound_input(function: &Body, index: usize) -> Option<&Bytes> {
    function.arg_attr(index, BOUND_INPUT)?.as_symbol()
}

/// The global tensors, assets and other named ops of [`Module::top`], by name.
pub fn globals(module: &Module) -> HashMap<Bytes, Op> {
    let top = module.top();
    top.ops(module.block())
        .filter_map(|op| Some((top.bytes_attr(op, SYM_NAME)?.clone(), op)))
        .collect()
}
