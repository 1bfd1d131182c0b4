//! How a `tf.XlaCallModule` and the StableHLO that it calls refer to each other.

use atoll_ir_core::{Attr, Body, Dict, Key, Op};

/// On an op whose StableHLO has been taken out of it: the function that was `@main`.
pub const ENTRY_FUNCTION: Key = "_entry_function";
/// On such an op: the attributes of the module that it held.
pub const MODULE_ATTRS: Key = "_stablehlo_module_attrs";
/// On such an op: the version of the artifact that it held.
pub const STABLEHLO_VERSION: Key = "_stablehlo_version";
/// Marks each function that has been taken out.
pub const FROM_CALL_MODULE: Key = "_from_xla_call_module";

/// On a custom call of a TensorFlow function: a dictionary that says which.
pub const BACKEND_CONFIG: Key = "tf.backend_config";
/// In that, inside an artifact: the function's place in the op's `function_list`.
pub const CALLED_INDEX: Key = "called_index";
/// In that, outside an artifact: the function.
pub const CALLED_FUNC: Key = "called_func";

/// The [`BACKEND_CONFIG`] of `op`, if it is a custom call of a TensorFlow function.
pub fn tf_function_call(ir: &Body, op: Op) -> Option<Dict> {
    let is_call = ir.str_attr(op, "call_target_name") == Some("tf.call_tf_function");
    is_call
        .then(|| ir.attr(op, BACKEND_CONFIG).and_then(Attr::as_dict).cloned().unwrap_or_default())
}

/// Whether TensorFlow runs an op with these two attributes on `platform`, such as `CPU`. One that
/// lists no platforms is for all of them.
pub fn runs_on(platform: &str, platforms: Option<&Attr>, disabled_checks: Option<&Attr>) -> bool {
    let has = |list: &[Attr], wanted: &str| {
        list.iter().filter_map(Attr::as_str).any(|item| item.eq_ignore_ascii_case(wanted))
    };
    let [platforms, disabled] =
        [platforms, disabled_checks].map(|list| list.and_then(Attr::as_array).unwrap_or_default());
    let is_unchecked = platforms.len() == 1 && has(disabled, "platform");
    platforms.is_empty() || has(platforms, platform) || is_unchecked
}
