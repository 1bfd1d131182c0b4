//! Removes the variables of each initializer, with every op that data flow connects to them.
//!
//! ```text
//! %v = "tf.VarHandleOp"()
//! "tf.AssignVariableOp"(%v, "tf.RestoreV2"(...))   =>
//! "tf.InitializeTableV2"(...)                           "tf.InitializeTableV2"(...)
//! ```

use crate::prelude::*;
use atoll_dialect_tf::ops::VarHandle;
use atoll_dialect_tf::saved_model::SessionInitializer;

/// `--tf-saved-model-remove-vars-in-session-initializer`.
pub static REMOVE_INITIALIZER_VARS: Pass = Pass::per_module(
    "tf-saved-model-remove-vars-in-session-initializer",
    "Removes variables, and the ops that fill them, from the session's initializers.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let names =
        SessionInitializer::of(module).into_iter().flat_map(|op| op.functions(module.top()));
    let funcs: Vec<Func> = names.filter_map(|name| module.lookup(name)).collect();
    for func in funcs {
        remove_variables(&mut module[func])?;
    }
    Ok(())
}

fn remove_variables(ir: &mut Body) -> Result {
    let Some(block) = ir.single_block() else {
        return Err(ir.error(ir.root(), "is an initializer, so it must have exactly one block"));
    };
    let mut dead: IndexSet<Op> = ir.ops(block).filter(|&op| ir.isa::<VarHandle>(op)).collect();
    let mut next = 0;
    while let Some(&op) = dead.get_index(next) {
        let sources = ir.operands(op).iter().filter_map(|&value| ir.defining_op(value));
        let users = ir.result_users(op).filter_map(|user| ir.ancestor_in(block, user));
        dead.extend(sources.chain(users));
        next += 1;
    }
    ir.erase_all(&Vec::from_iter(dead));
    Ok(())
}
