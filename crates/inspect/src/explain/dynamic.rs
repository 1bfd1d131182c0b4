//! Finds the shapes in each cluster that are not static, and where each of them began.

use super::site::{Site, Sites};
use super::tags;
use crate::flow;
use crate::program::is_reserved_space;
use atoll_dialect_device::{Cluster, Replicate};
use atoll_dialect_tf::ops::{CaseRegion, IfRegion, WhileRegion};
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;

/// A value with a dynamic shape that was made from static ones only, or that is an argument.
pub(super) struct Origin {
    pub site: Site,
    pub ty: Type,
    /// How many of the values that the cluster makes or takes owe their dynamic shape to it.
    pub values: usize,
}

/// The origins for each cluster, by the cluster's number.
pub(super) fn origins(module: &Module) -> HashMap<Option<usize>, Vec<Origin>> {
    let mut all = HashMap::new();
    for (_, ir) in module.bodies() {
        let (mut known, sites) = (HandleMap::new(), Sites::of(ir));
        for cluster in ir.snapshot::<Cluster>() {
            let made = ir.nested(cluster).flat_map(|op| ir.results(op)).copied();
            let mut counts: IndexMap<Value, usize> = IndexMap::default();
            for value in ir.captured_values(ir.regions(cluster)).into_iter().chain(made) {
                if is_dynamic(ir, value) && ir.has_uses(value) {
                    *counts.entry(origin(ir, value, &mut known)).or_default() += 1;
                }
            }
            let describe =
                |(value, values)| Origin { site: sites.of_value(value), ty: ir.ty(value), values };
            all.insert(
                tags::own(ir.loc(cluster), tags::CLUSTER).next(),
                counts.into_iter().map(describe).collect(),
            );
        }
    }
    all
}

/// The shape of a handle says nothing of what it holds.
fn is_dynamic(ir: &Body, value: Value) -> bool {
    let ty = ir.ty(value);
    ty.is_tensor()
        && ty.static_shape().is_none()
        && !types::is_resource(ty)
        && !types::is_variant(ty)
        && !is_reserved_space(ir, value)
}

fn origin(ir: &Body, mut value: Value, known: &mut HandleMap<Value, Value>) -> Value {
    let mut path = Vec::new();
    let origin = loop {
        if let Some(&origin) = known.get(value) {
            break origin;
        }
        path.push(value);
        match cause(ir, value) {
            Some(earlier) => value = earlier,
            None => break value,
        }
    };
    for value in path {
        known.insert(value, origin);
    }
    origin
}

/// An earlier dynamic value that `value` is made from. A loop's back edge does not count.
fn cause(ir: &Body, value: Value) -> Option<Value> {
    let index = ir.index_of(value);
    let first = |values: &mut dyn Iterator<Item = &Value>| loop {
        let &earlier = values.next()?;
        if is_dynamic(ir, earlier) {
            break Some(earlier);
        }
    };
    match ir.owner(value) {
        Owner::Block(block) => {
            let owner = ir.block_owner(block)?;
            match ir.cast::<Replicate>(owner) {
                Some(replicate) => first(&mut replicate.arg_operands(ir, index).iter()),
                None => first(&mut ir.operands(owner).get(index).into_iter()),
            }
        }
        Owner::Op(op) if flow::is_wrapper(ir, op) => first(&mut flow::inner(ir, value).iter()),
        Owner::Op(op) if ir.isa::<IfRegion>(op) || ir.isa::<CaseRegion>(op) => {
            first(&mut flow::terminators(ir, op).filter_map(|end| ir.operands(end).get(index)))
        }
        Owner::Op(op) if ir.isa::<WhileRegion>(op) => {
            let end = ir.block_terminator(WhileRegion::assume(op).body_block(ir));
            first(&mut ir.operands(op).get(index).into_iter().chain(ir.operands(end).get(index)))
        }
        Owner::Op(op) => first(&mut ir.operands(op).iter()),
    }
}
