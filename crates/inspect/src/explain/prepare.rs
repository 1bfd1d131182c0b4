//! Makes a module ask the question that the user has.

use crate::program::{MUST_COMPILE, is_marked_function};
use atoll_dialect_tf::ops::{StatefulPartitionedCall, WithAttrs};
use atoll_dialect_tf::{keys, ops};
use atoll_ir_core::ops::SYM_NAME;
use atoll_ir_core::ops::func::{FUNCTION_TYPE, Return};
use atoll_ir_core::prelude::*;

/// Gives `batch` rows to each input whose first size is open.
pub(super) fn set_batch(module: &mut Module, batch: i64) {
    for func in entries(module) {
        let ir = &mut module[func];
        for arg in ir.func_args().to_vec() {
            let ty = ir.ty(arg);
            if let Some([DYNAMIC, rest @ ..]) = ty.shape() {
                ir.set_type(arg, ty.with_shape(&[&[batch], rest].concat()));
            }
        }
        ir.sync_func_type();
    }
}

/// The bridge makes clusters of marked calls. This gives one to each function that is marked itself,
/// and with `every_entry` to each that is run from outside.
pub(super) fn mark_calls(module: &mut Module, every_entry: bool) {
    for func in module.funcs() {
        for op in module[func].symbol_users() {
            let ir = &module[func];
            let callee = ops::callee(ir, op).and_then(|symbol| module.lookup(symbol.root()));
            if callee.is_some_and(|it| is_marked_function(&module[it]))
                && !ir.has_attr(op, keys::XLA_MUST_COMPILE)
            {
                module[func].set_attr(op, keys::XLA_MUST_COMPILE, true);
            }
        }
    }
    for func in entries(module) {
        if every_entry || is_marked_function(&module[func]) {
            move_behind_call(module, func);
        }
    }
}

/// The functions that are run from outside, but for those that set a model up.
fn entries(module: &Module) -> Vec<Func> {
    let is_entry = |ir: &Body| {
        ir.visibility() == Visibility::Public
            && !ir.is_declaration()
            && !ir.has_attr(ir.root(), "tf_saved_model.initializer_type")
    };
    module.bodies().filter(|(_, ir)| is_entry(ir)).map(|(func, _)| func).collect()
}

fn move_behind_call(module: &mut Module, func: Func) {
    let old = &module[func];
    let (name, loc) = (old.func_name(), old.loc(old.root()).clone());
    let mut caller = Body::function(name.clone(), old.func_inputs(), old.func_results(), loc);
    let mut attrs = old.attrs(old.root()).without(MUST_COMPILE);
    if !attrs.contains(keys::ENTRY_FUNCTION) {
        attrs = attrs.with(keys::ENTRY_FUNCTION, Dict::EMPTY);
    }
    caller.set_attrs(caller.root(), attrs);

    let mut callee = std::mem::replace(&mut module[func], caller);
    let is_kept = |key, _: &Attr| [SYM_NAME, FUNCTION_TYPE, MUST_COMPILE].contains(&key);
    callee.set_attrs(callee.root(), callee.attrs(callee.root()).filtered(is_kept));
    callee.set_visibility(Visibility::Private);
    let callee = module.add(callee);
    let symbol = Attr::symbol(module[callee].func_name());

    let ir = &mut module[func];
    let (block, args, results) =
        (ir.body(ir.root()), ir.func_args().to_vec(), ir.func_results().to_vec());
    let b = &mut ir.at_end(block);
    let call = StatefulPartitionedCall::build(b, symbol, &args, &results);
    let results = call.with_attr(b, keys::XLA_MUST_COMPILE, true).outputs(b).to_vec();
    Return::build(b, &results);
}
