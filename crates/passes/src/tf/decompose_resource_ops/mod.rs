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
use atoll_dialect_tf::ops::{
    CollectiveReduceV2, Const, ExpandDims, GatherV2, ReadVariable, ResourceGather,
    ResourceScatterAdd, ResourceScatterUpdate, Shape, TensorScatterAdd, TensorScatterUpdate,
    VariableShape, WithAttrs,
};
use atoll_ir_core::Registry;
use atoll_ir_core::rewrite::{Greedy, fold};
use formula::{Formula, Term, operands};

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
            if ir.may_name_symbols() {
                called.extend(ir.nested(cluster).flat_map(|op| module.named_funcs(ir, op)));
            }
            decompose_inside(&mut module[func], cluster, context.registry());
        }
    }
    for func in CallGraph::of_references(module).post_order(called) {
        Greedy::new(context.registry()).run(&mut module[func], &mut decompose);
    }
    Ok(())
}

/// Decomposes and folds in one walk and drops dead ops in a second. Constants stay where they are.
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
pub(crate) fn decompose(ir: &mut Body, op: Op) -> bool {
    let Some(kind) = Tf::of(ir, op) else { return false };
    let done = match kind {
        Tf::ResourceGather => gather(ir, View::assume(op)),
        Tf::ResourceScatterAdd | Tf::ResourceScatterUpdate if has_reference_indices(ir, op) => None,
        Tf::ResourceScatterAdd => Formula::replace(ir, op, scatter_add),
        Tf::ResourceScatterUpdate => Formula::replace(ir, op, scatter_update),
        Tf::VariableShape => variable_shape(ir, View::assume(op)),
        Tf::CollectiveReduceV2 => drop_ordering_token(ir, View::assume(op)),
        Tf::RngReadAndSkip => random::read_and_skip(ir, View::assume(op)),
        _ => optimizers::decompose(ir, op, kind),
    };
    done.is_some()
}

fn gather(ir: &mut Body, op: ResourceGather) -> Option<()> {
    let (variable, indices) = (op.resource(ir), op.indices(ir));
    let (ty, batch_dims) = (ir.ty(op.output(ir)), op.batch_dims(ir));
    let placement = ir.attrs(op).filtered(|key, _| key == keys::OUTSIDE_COMPILATION);
    let stored = formula::stored_type(ir.ty(variable), ty.element());
    let b = &mut ir.before(op);
    let all = ReadVariable::build(b, variable, stored).value(b);
    let axis = Const::build(b, Dense::scalar(Type::I64, batch_dims));
    let gather = GatherV2::build(b, all, indices, axis, ty).set_batch_dims(b, batch_dims);
    gather.with_attrs(b, &placement);
    ir.replace_with_op(op, gather);
    Some(())
}

/// Whether the indices of a scatter are a TensorFlow 1 reference, and so no plain integers.
fn has_reference_indices(ir: &Body, op: Op) -> bool {
    matches!(ir.operands(op), &[_resource, indices, _updates] if !ir.ty(indices).element().is_int())
}

fn scatter_add(f: &Formula<'_>, op: ResourceScatterAdd) {
    operands!(f, op: resource, indices, updates);
    let (old, indices) = (resource.read(), as_coordinates(f, indices));
    let ty = old.ty();
    resource.write(f.build(|b| {
        let scatter = TensorScatterAdd::build(b, old.value, indices.value, updates.value, ty);
        scatter.set_bad_indices_policy(b, "").output(b)
    }));
}

fn scatter_update(f: &Formula<'_>, op: ResourceScatterUpdate) {
    operands!(f, op: resource, indices, updates);
    let (old, indices) = (resource.read(), as_coordinates(f, indices));
    let ty = old.ty();
    resource.write(f.build(|b| {
        let scatter = TensorScatterUpdate::build(b, old.value, indices.value, updates.value, ty);
        scatter.set_bad_indices_policy(b, "").output(b)
    }));
}

/// Makes each of `indices` a vector of one coordinate.
fn as_coordinates<'f, 'a>(f: &'f Formula<'a>, indices: Term<'f, 'a>) -> Term<'f, 'a> {
    let ty = indices.ty();
    let expanded = match ty.shape() {
        Some(shape) => ty.with_shape(&[shape, &[1]].concat()),
        None => ty,
    };
    let last_axis = f.constant(Dense::scalar(ty.element(), -1));
    f.build(|b| ExpandDims::build(b, indices.value, last_axis.value, expanded).output(b))
}

fn variable_shape(ir: &mut Body, op: VariableShape) -> Option<()> {
    let (variable, ty) = (op.input(ir), ir.ty(op.output(ir)));
    let &[stored] = types::subtypes(ir.ty(variable)) else { return None };
    let b = &mut ir.before(op);
    let value = ReadVariable::build(b, variable, stored).value(b);
    let shape = Shape::build(b, value, ty);
    ir.replace_with_op(op, shape);
    Some(())
}

/// XLA orders collectives by itself, and the token would keep its variable from being lifted.
fn drop_ordering_token(ir: &mut Body, reduce: CollectiveReduceV2) -> Option<()> {
    let &[_] = reduce.ordering_token(ir) else { return None };
    let defaults = dict! {
        CollectiveReduceV2::COMMUNICATION_HINT => "auto",
        CollectiveReduceV2::IS_STATELESS => false,
        CollectiveReduceV2::MAX_SUBDIVS_PER_DEVICE => -1_i64,
        CollectiveReduceV2::TIMEOUT_SECONDS => Attr::float(0.0, Type::F32),
    };
    let properties = ir.def(reduce).properties();
    let own = ir.attrs(reduce).filtered(|key, _| properties.contains(&key));
    ir.set_attrs(reduce, defaults.merged(&own));
    let token = ir.operands(reduce).len() - 1;
    ir.retain_operands(reduce, |index, _| index != token);
    Some(())
}
