//! Makes the global tensors that nothing writes immutable, and removes those that nothing uses,
//! unless they are exported.
//!
//! ```text
//! global_tensor @read {is_mutable}                        global_tensor @read
//! global_tensor @idle {is_mutable}                   =>
//! func @f(%r {bound @read}, %i {bound @idle}) {           func @f(%r {bound @read}) {
//!   "tf.ReadVariableOp"(%r) }                               "tf.ReadVariableOp"(%r) }
//! ```

use super::handles::{Flows, Handle, bound_globals};
use crate::prelude::*;
use atoll_dialect_tf::ops::ReadVariable;
use atoll_dialect_tf::saved_model::{self, GlobalTensor};
use atoll_ir_core::ops::func::Return;

/// `--tf-saved-model-optimize-global-tensors`.
pub static OPTIMIZE_GLOBAL_TENSORS: Pass = Pass::per_module(
    "tf-saved-model-optimize-global-tensors",
    "Makes global tensors that are never written immutable, and removes unused ones.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    if !saved_model::is_saved_model(module) {
        return Ok(());
    }
    let written_handles = written_handles(module);
    let (mut used, mut written) = (HashSet::new(), HashSet::new());
    for (handle @ (func, arg), global) in bound_globals(module) {
        if module[func].has_uses(arg) {
            used.insert(global);
        }
        if written_handles.contains(&handle) {
            written.insert(global);
        }
    }
    for ir in module.bodies_mut().into_iter().filter(|ir| !ir.is_declaration()) {
        let is_unused =
            |(index, &arg)| saved_model::bound_input(ir, index).is_some() && !ir.has_uses(arg);
        let unused: Vec<bool> = ir.func_args().iter().enumerate().map(is_unused).collect();
        if unused.contains(&true) {
            ir.retain_func_args(|index| !unused[index]);
        }
    }
    let top = module.top_mut();
    for global in top.snapshot::<GlobalTensor>() {
        if saved_model::is_exported(top, global) {
            continue;
        }
        if !used.contains(&global) {
            top.erase(global);
        } else if !written.contains(&global) && global.ty(top).static_shape().is_some() {
            global.make_immutable(top);
        }
    }
    Ok(())
}

/// The handles that may be written through, at once or after being handed on.
fn written_handles(module: &Module) -> IndexSet<Handle> {
    let flows = Flows::of(module);
    let mut written = IndexSet::default();
    for (func, ir) in module.bodies() {
        let only_forwards = |op| flows.carriers.contains(&(func, op));
        for op in ir.nested(ir.root()) {
            let is_harmless =
                ir.isa::<ReadVariable>(op) || ir.isa::<Return>(op) || only_forwards(op);
            for &value in ir.operands(op).iter().filter(|&&value| types::is_resource(ir.ty(value)))
            {
                // An op that is not understood may do anything with what its regions capture.
                let mut around =
                    ir.ancestors(op).take_while(|&outer| !ir.is_defined_inside(value, outer));
                if !is_harmless || !around.all(only_forwards) {
                    written.insert((func, value));
                }
            }
        }
    }
    let (sources, mut next) = (flows.by(|flow| flow.to), 0);
    while let Some(handle) = written.get_index(next) {
        written.extend(sources.get(handle).into_iter().flatten().map(|&flow| flows.all[flow].from));
        next += 1;
    }
    written
}
