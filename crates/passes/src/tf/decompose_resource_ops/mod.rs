//! Spells out each op that computes on a variable as reads, arithmetic and writes.
//!
//! ```text
//!                                               %old = "tf.ReadVariableOp"(%v)
//! "tf.AssignAddVariableOp"(%v, %x)      =>      %new = "tf.AddV2"(%old, %x)
//!                                               "tf.AssignVariableOp"(%v, %new)
//! ```

mod formula;
mod optimizers;
mod random;

use crate::prelude::*;
use atoll_dialect_device::Cluster;
use atoll_dialect_tf::ops::{Const, ReadVariable};
use atoll_ir_core::Registry;
use atoll_ir_core::rewrite::{Greedy, fold};
use formula::Formula;

/// `--tf-device-decompose-resource-ops`.
pub static DECOMPOSE_RESOURCE_OPS: Pass = Pass::per_function(
    "tf-device-decompose-resource-ops",
    "Spells out optimizers, gathers and scatters as reads, arithmetic and writes.",
    |ir, context| {
        Greedy::new(context.registry()).run(ir, &mut decompose);
        Ok(())
    },
);

/// `--tf-device-decompose-resource-ops-in-cluster`.
pub static DECOMPOSE_RESOURCE_OPS_IN_CLUSTER: Pass = Pass::per_module(
    "tf-device-decompose-resource-ops-in-cluster",
    "Spells out optimizers, gathers and scatters in clusters and in the functions they reach.",
    run_in_clusters,
);

fn run_in_clusters(module: &mut Module, context: &Context<'_>) -> Result {
    let mut called = Vec::new();
    for func in module.funcs() {
        for cluster in module[func].snapshot::<Cluster>() {
            let ir = &module[func];
            called.extend(ir.nested(cluster).flat_map(|op| module.named_funcs(ir, op)));
            decompose_inside(&mut module[func], cluster, context.registry());
        }
    }
    for func in CallGraph::of_references(module).post_order(called) {
        Greedy::new(context.registry()).run(&mut module[func], &mut decompose);
    }
    Ok(())
}

/// Decomposes and folds in one sweep and drops dead ops in a second. Constants stay where they are.
fn decompose_inside(ir: &mut Body, cluster: Cluster, registry: &Registry) {
    let mut pending: Vec<Op> = ir.nested_post(cluster).collect();
    pending.reverse();
    while let Some(op) = pending.pop() {
        if !ir.is_live(op) || ir.has_trait(op, Traits::CONSTANT) {
            continue;
        }
        let (before, after) = (ir.prev_op(op), ir.next_op(op));
        if !fold(ir, op, registry) && decompose(ir, op) {
            let made = std::iter::successors(after, |&op| ir.prev_op(op)).skip(1);
            pending.extend(made.take_while(|&op| Some(op) != before));
        }
    }
    pending.extend(ir.nested(cluster));
    while let Some(op) = pending.pop() {
        if ir.is_dead(op) {
            ir.erase(op);
        }
    }
}

/// Replaces `op` if it has a formula, and says whether it did.
fn decompose(ir: &mut Body, op: Op) -> bool {
    let Some(kind) = Tf::of(ir, op) else { return false };
    let done = match kind {
        Tf::ResourceGather => gather(ir, op),
        Tf::ResourceScatterAdd => scatter(ir, op, Tf::TensorScatterAdd),
        Tf::ResourceScatterUpdate => scatter(ir, op, Tf::TensorScatterUpdate),
        Tf::VariableShape => variable_shape(ir, op),
        Tf::RngReadAndSkip => random::read_and_skip(ir, op),
        _ => optimizers::decompose(ir, op, kind),
    };
    done.is_some()
}

fn gather(ir: &mut Body, op: Op) -> Option<()> {
    let (&[variable, indices], &[result]) = (ir.operands(op), ir.results(op)) else { return None };
    let (ty, batch_dims) = (ir.ty(result), ir.int_attr(op, "batch_dims").unwrap_or(0));
    let placement = ir.attrs(op).filtered(|key, _| key == keys::OUTSIDE_COMPILATION);
    let attrs = placement.with("batch_dims", Attr::int(batch_dims, Type::I64));
    let stored = formula::stored_type(ir.ty(variable), ty.element());
    let mut b = ir.before(op);
    let all = ReadVariable::build(&mut b, variable, stored).value(&b);
    let axis = Const::build(&mut b, Dense::scalar(Type::I64, batch_dims));
    let gathered = b.value(Tf::GatherV2, &[all, indices, axis], ty, attrs);
    ir.replace_op(op, &[gathered]);
    Some(())
}

fn scatter(ir: &mut Body, op: Op, on_tensor: Tf) -> Option<()> {
    let index = ir.ty(*ir.operands(op).get(1)?);
    let expanded = match index.shape() {
        Some(shape) => index.with_shape(&[shape, &[1]].concat()),
        None => index,
    };
    index.element().is_int().then_some(())?;
    Formula::replace(ir, op, |f, [variable, indices, updates]| {
        let old = variable.read();
        let last_axis = f.constant(Dense::scalar(index.element(), -1));
        let indices = f.op(Tf::ExpandDims, &[indices, last_axis], expanded, Dict::EMPTY);
        let attrs = dict! { "bad_indices_policy" => "" };
        variable.write(f.op(on_tensor, &[old, indices, updates], old.ty(), attrs));
    })
}

fn variable_shape(ir: &mut Body, op: Op) -> Option<()> {
    let &[variable] = ir.operands(op) else { return None };
    let &[stored] = types::subtypes(ir.ty(variable)) else { return None };
    let mut b = ir.before(op);
    let value = ReadVariable::build(&mut b, variable, stored).value(&b);
    let results = b.result_types(op);
    let shape = b.op(Tf::Shape, &[value], &results, Dict::EMPTY);
    ir.replace_with_op(op, shape);
    Some(())
}
