//! Turns each mutable global tensor into a variable that an initializer fills.
//!
//! ```text
//! global_tensor mutable @v = 2.0             func @NoOp() { "tf.AssignVariableOp"("tf.VarHandleOp"() {"v"}, 2.0) }
//! func @f(%v {bound @v}) { use(%v) }    =>   func @f() { use("tf.VarHandleOp"() {"v"}) }
//! ```

use super::bound_inputs::replace_bound_inputs;
use crate::prelude::*;
use atoll_dialect_tf::ops::{AssignVariable, Const, VarHandle};
use atoll_dialect_tf::saved_model::{
    EXPORTED_NAMES, GlobalTensor, INITIALIZER_TYPE, SessionInitializer,
};
use atoll_ir_core::ops::SYM_NAME;
use atoll_ir_core::ops::func::Return;

/// `--tf-saved-model-unfreeze-mutable-global-tensors`.
pub static UNFREEZE_GLOBAL_TENSORS: Pass = Pass::per_module(
    "tf-saved-model-unfreeze-mutable-global-tensors",
    "Turns mutable global tensors into variables, which an initializer gives their values.",
    run,
);

const INIT_OP: &str = "init_op";

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let top = module.top();
    let mutable =
        top.snapshot::<GlobalTensor>().into_iter().filter(|global| global.is_mutable(top));
    let globals: IndexMap<Bytes, GlobalTensor> = mutable
        .filter_map(|global| Some((top.bytes_attr(global, SYM_NAME)?.clone(), global)))
        .collect();
    if globals.is_empty() {
        return Ok(());
    }
    for ir in module.bodies_mut() {
        replace_bound_inputs(ir, |ir, arg, name| {
            let (ty, entry) = (ir.ty(arg), ir.entry_block()?);
            globals
                .contains_key(name)
                .then(|| VarHandle::build(&mut ir.at_start(entry), ty, "", name).resource(ir))
        });
    }
    let func = initializer(module);
    for (name, global) in globals.into_iter().rev() {
        let top = module.top_mut();
        let (ty, value, loc) =
            (global.handle_type(top), global.value(top).cloned(), top.loc(global).clone());
        top.erase(global);
        let ir = &mut module[func];
        let Some((value_type, value)) = value.and_then(|value| Some((value.ty()?, value))) else {
            continue;
        };
        let entry = ir.body(ir.root());
        let b = &mut ir.at_start(entry).located(loc);
        let handle = VarHandle::build(b, ty, "", name).resource(b);
        let value = Const::build_from_attr(b, value, value_type);
        AssignVariable::build(b, handle, value);
    }
    Ok(())
}

/// The initializer of the type `init_op`, which is added if there is none.
fn initializer(module: &mut Module) -> Func {
    let list = SessionInitializer::of(module);
    let mut names =
        Vec::from_iter(list.into_iter().flat_map(|list| list.functions(module.top())).cloned());
    let is_wanted = |ir: &Body| {
        ir.str_attr(ir.root(), INITIALIZER_TYPE) == Some(INIT_OP) && !ir.is_declaration()
    };
    if let Some(func) =
        names.iter().filter_map(|name| module.lookup(name)).find(|&func| is_wanted(&module[func]))
    {
        return func;
    }

    let name = module.unique_name(&"NoOp".into());
    let mut ir = Body::function(name.clone(), &[], &[], Loc::Unknown);
    let (entry, block) = (ir.body(ir.root()), module.block());
    Return::build(&mut ir.at_end(entry), &[]);
    ir.set_attr(
        ir.root(),
        EXPORTED_NAMES,
        Attr::array([format!("__tf_saved_model_session_initializer_{name}")]),
    );
    ir.set_attr(ir.root(), INITIALIZER_TYPE, INIT_OP);
    let func = module.insert(ir, Position::Start(block));
    names.push(name);
    if let Some(list) = list {
        module.top_mut().erase(list);
    }
    SessionInitializer::build(&mut module.top_mut().at_start(block), &names);
    func
}
