//! Gives each variable its stored value when the model is loaded.
//!
//! ```text
//!                                  func @SessionInitializerFunction() {
//!                                    "tf.AssignVariableOp"("tf.VarHandleOp"() {"w"}, dense<7>)
//! func @serve() {            =>    }
//!   "tf.VarHandleOp"() {"w"}       func @serve() { "tf.VarHandleOp"() {"w"} }
//! }
//! ```

use super::stored::{MODEL, stored_value, variable_name};
use crate::prelude::*;
use atoll_dialect_tf::ops::{AssignVariable, VarHandle};
use atoll_dialect_tf::saved_model::{self, EXPORTED_NAMES, INITIALIZER_TYPE, SessionInitializer};
use atoll_ir_core::ops::arith::Constant;
use atoll_ir_core::ops::func::Return;

/// `--tf-saved-model-initialize-variables-in-session-init`.
pub static INITIALIZE_VARIABLES: Pass = Pass::per_module(
    "tf-saved-model-initialize-variables-in-session-init",
    "Gives each variable its stored value in the session initializer, which is made if there is none.",
    run,
)
.with_options(&[MODEL]);

const NEW_INITIALIZER: &str = "SessionInitializerFunction";
const RESTORE_OP: &str = "restore_op";

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let (mut seen, mut assignments) = (HashSet::new(), Vec::new());
    for (_, ir) in module.bodies() {
        for op in ir.snapshot::<VarHandle>() {
            if seen.insert(variable_name(ir, op))
                && let Some((value, _)) = stored_value(ir, op, cx)?
            {
                assignments.push((
                    ir.attrs(op).clone(),
                    ir.ty(op.resource(ir)),
                    ir.loc(op).clone(),
                    value,
                ));
            }
        }
    }
    let func = initializer(module)?;
    let ir = &mut module[func];
    let Some(entry) = ir.entry_block() else {
        return Err(ir.error(ir.root(), "is an initializer, so it must have a body"));
    };
    for (attrs, ty, loc, value) in assignments {
        let b = &mut ir.at_start(entry).located(loc);
        let handle = b.value(Tf::VarHandleOp, &[], ty, attrs);
        let value = Constant::build(b, value);
        AssignVariable::build_bare(b, handle, value);
    }
    Ok(())
}

/// The initializer that restores, or else the first, or else a new one.
fn initializer(module: &mut Module) -> Result<Func> {
    if !saved_model::is_saved_model(module) {
        let problem = format!("only a module with `{}` has an initializer", saved_model::SEMANTICS);
        return Err(module.error(problem));
    }
    let list = SessionInitializer::of(module);
    let names = list.into_iter().flat_map(|list| list.functions(module.top()));
    let funcs = Vec::from_iter(names.filter_map(|name| module.lookup(name)));
    let restores = |&&func: &&Func| {
        module[func].str_attr(module[func].root(), INITIALIZER_TYPE) == Some(RESTORE_OP)
    };
    if let Some(&func) = funcs.iter().find(restores).or(funcs.first()) {
        return Ok(func);
    }

    let name = module.unique_name(&NEW_INITIALIZER.into());
    let mut ir = Body::function(name.clone(), &[], &[], Loc::Unknown);
    let (entry, block) = (ir.body(ir.root()), module.block());
    Return::build(&mut ir.at_end(entry), &[]);
    ir.set_attr(ir.root(), EXPORTED_NAMES, Attr::array([&name]));
    ir.set_attr(ir.root(), INITIALIZER_TYPE, RESTORE_OP);
    match list {
        Some(list) => list.set_functions(module.top_mut(), &[name]),
        None => _ = SessionInitializer::build(&mut module.top_mut().at_start(block), &[name]),
    }
    let start = module.top_mut().at_start(block).position();
    Ok(module.insert(ir, start))
}
