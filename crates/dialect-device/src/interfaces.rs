//! How this dialect takes part in the passes that work on any.

use crate::calls::ClusterFunc;
use crate::name::DeviceName;
use crate::parallel_execute::ParallelExecute;
use crate::prelude::*;
use crate::terminator::Return;
use atoll_dialect_tf::{Tf, ops::is_tf_op};
use atoll_ir_core::{Inlining, OperandTypes};

pub(crate) fn operand_types(ir: &Body, op: Op) -> OperandTypes {
    if !ir.isa::<Return>(op) {
        OperandTypes::Unchecked
    } else if ir.parent_op(op).is_some_and(|parent| ir.isa::<ParallelExecute>(parent)) {
        OperandTypes::Exact
    } else {
        OperandTypes::Refinable
    }
}

pub(crate) struct Inliner;

impl Inlining for Inliner {
    fn can_inline(&self, ir: &Body, call: Op, _: &Body) -> bool {
        !ir.isa::<ClusterFunc>(call)
    }

    fn can_hold(&self, _: &Body, _: Op) -> bool {
        true
    }

    /// Gives each `tf` op the parts of a partitioned call's device that its own leaves open.
    fn adjust(&self, ir: &mut Body, call: Op, copies: &[Op]) {
        if !matches!(Tf::of(ir, call), Some(Tf::PartitionedCall | Tf::StatefulPartitionedCall)) {
            return;
        }
        let Some(device) = ir.bytes_attr(call, DEVICE).cloned() else { return };
        let Some(outer) = device.as_str().and_then(DeviceName::parse) else { return };
        let mut merged: HashMap<Bytes, Option<Bytes>> = HashMap::new();
        for &op in copies {
            if !is_tf_op(ir, op) {
                continue;
            }
            let new = match ir.bytes_attr(op, DEVICE) {
                Some(own) if !own.is_empty() => {
                    merged.entry(own.clone()).or_insert_with(|| merge(own, outer)).clone()
                }
                Some(_) if device.is_empty() => None,
                _ => Some(device.clone()),
            };
            if let Some(new) = new {
                ir.set_attr(op, DEVICE, new);
            }
        }
    }
}

fn merge(own: &Bytes, outer: DeviceName<'_>) -> Option<Bytes> {
    let mut name = DeviceName::parse(own.as_str()?)?;
    name.job = name.job.or(outer.job);
    name.replica = name.replica.or(outer.replica);
    name.task = name.task.or(outer.task);
    name.kind = name.kind.or(outer.kind);
    name.index = name.index.or(outer.index);
    Some(name.to_string().into())
}
