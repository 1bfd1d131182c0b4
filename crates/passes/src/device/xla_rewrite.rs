//! Turns each outlined cluster into an `XlaLaunch`, which takes its resources last.
//!
//! ```text
//! cluster_func @f(%v, %x)        =>   "tf.XlaLaunch"(%x, %v) {function = @f}
//! func @f(%v: resource, %x)           func @f(%x, %v: resource)
//! ```

use crate::prelude::*;
use atoll_dialect_device::{ClusterFunc, FUNC};
use atoll_dialect_tf::ops::{WithAttrs, XlaLaunch};

/// `--tf-xla-rewrite`.
pub static XLA_REWRITE: Pass = Pass::per_module(
    "tf-xla-rewrite",
    "Replaces each outlined cluster with an `XlaLaunch` of its function.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let mut callees = IndexSet::default();
    for func in module.funcs() {
        for call in module[func].snapshot::<ClusterFunc>() {
            callees.extend(module.callee(&module[func], call, FUNC));
            launch(&mut module[func], call);
        }
    }
    for callee in callees {
        take_resources_last(&mut module[callee]);
    }
    Ok(())
}

fn launch(ir: &mut Body, call: ClusterFunc) {
    let (resources, tensors): (Vec<Value>, Vec<Value>) =
        ir.operands(call).iter().partition(|&&value| types::is_resource(ir.ty(value)));
    let (types, function) = (ir.result_types(call), Attr::symbol(call.callee(ir)));
    let placement = super::shared::placement_attrs(ir, call.op());
    let launch =
        XlaLaunch::build(&mut ir.before(call), &[], &tensors, &resources, &types, function);
    launch.with_attrs(ir, &placement);
    ir.replace_with_op(call, launch);
}

fn take_resources_last(ir: &mut Body) {
    let ty = ir.func_type();
    let inputs = ty.inputs();
    let mut order: Vec<usize> = (0..inputs.len()).collect();
    order.sort_by_key(|&index| types::is_resource(inputs[index]));
    if order.is_sorted() {
        return;
    }
    if let Some(entry) = ir.entry_block() {
        for &index in &order {
            let old = ir.args(entry)[index];
            let new = ir.add_arg(entry, ir.ty(old), ir.value_loc(old).clone());
            ir.replace_uses(old, new);
        }
        ir.retain_args(entry, |index| index >= order.len());
    }
    let attrs = ir.all_arg_attrs();
    ir.set_all_arg_attrs(order.iter().map(|&index| attrs[index].clone()).collect());
    let inputs: Vec<Type> = order.iter().map(|&index| inputs[index]).collect();
    ir.set_func_type(&inputs, ty.results());
}
