//! Replaces the session initializer with an exported function that calls each initializer.
//!
//! ```text
//! session_initializer [@restore, @tables]   =>   func @session_initializer() {
//!                                                  call @restore(); call @tables()
//!                                                }
//! ```

use crate::prelude::*;
use atoll_dialect_tf::saved_model::{EXPORTED_NAMES, SessionInitializer};
use atoll_ir_core::ops::func::{Call, Return};

/// `--tf-saved-model-convert-session-initializer-to-function`.
pub static INITIALIZER_TO_FUNCTION: Pass = Pass::per_module(
    "tf-saved-model-convert-session-initializer-to-function",
    "Turns the session initializer into an exported function called `session_initializer`.",
    run,
);

const NAME: &str = "session_initializer";

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let Some(op) = SessionInitializer::of(module) else { return Ok(()) };
    let top = module.top();
    let funcs: Vec<Func> = op.functions(top).filter_map(|name| module.lookup(name)).collect();
    let mut caller = Body::function(NAME, &[], &[], top.loc(op).clone());
    caller.set_attr(caller.root(), EXPORTED_NAMES, Attr::array([NAME]));
    let block = caller.body(caller.root());
    for ir in funcs.iter().map(|&func| &module[func]) {
        if !ir.func_inputs().is_empty() {
            let error =
                ir.error(ir.root(), "is an initializer with arguments, so it cannot be called");
            return Err(error.help("replace its bound assets and variables with ops first"));
        }
        Call::build(&mut caller.at_end(block), ir.func_name(), &[], &[]);
    }
    Return::build(&mut caller.at_end(block), &[]);
    for func in funcs {
        let ir = &mut module[func];
        ir.remove_attr(ir.root(), EXPORTED_NAMES);
        ir.set_visibility(Visibility::Private);
    }
    module.insert(caller, Position::Before(op.into()));
    module.top_mut().erase(op);
    Ok(())
}
