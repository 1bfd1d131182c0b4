//! Puts a copy of a function's body in the place of a call.

use crate::prelude::*;
use atoll_dialect_device::DeviceName;
use atoll_dialect_tf::ops::{self, Cast};
use atoll_ir_core::ops::cf::Branch;
use atoll_ir_core::ops::func::Return;

/// Replaces `call`, and returns the calls among the new ops. With `extends_path`, their locations
/// say that they were reached through `call`.
pub(super) fn splice(ir: &mut Body, call: Op, callee: &Body, extends_path: bool) -> Vec<Op> {
    let mut map = ValueMap::new();
    let args = ops::call_args(ir, call).to_vec();
    for (&param, arg) in callee.func_args().iter().zip(args) {
        map.insert(param, cast(&mut ir.before(call), arg, callee.ty(param)));
    }
    let (copies, results) = match callee.single_block() {
        Some(block) if callee.isa::<Return>(callee.block_terminator(block)) => {
            let ops = callee.ops_without_terminator(block);
            let copies = ops.map(|op| ir.before(call).import(callee, op, &mut map)).collect();
            let returned = callee.operands(callee.block_terminator(block));
            (copies, returned.iter().map(|&value| map.get_or_same(value)).collect())
        }
        _ => copy_blocks(ir, call, callee, &mut map),
    };
    let copies: Vec<Op> = copies.into_iter().flat_map(|op| ir.walk(op)).collect();
    if extends_path {
        let site = ir.loc(call).clone();
        for &op in &copies {
            ir.set_loc(op, Loc::call_site(ir.loc(op).clone(), site.clone()));
        }
    }
    inherit_device(ir, call, &copies);
    let types = ir.result_types(call);
    let mut b = ir.before(call);
    let results: Vec<Value> =
        results.iter().zip(types).map(|(&v, ty)| cast(&mut b, v, ty)).collect();
    ir.replace_op(call, &results);
    copies.into_iter().filter(|&op| ops::callee_key(ir, op).is_some()).collect()
}

fn cast(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty { value } else { Cast::build(b, value, ty) }
}

/// Splits the block before `call`, and puts the callee's blocks between the halves. Returns the
/// new ops, and the arguments of the second half, to which the callee's returns now branch.
fn copy_blocks(
    ir: &mut Body,
    call: Op,
    callee: &Body,
    map: &mut ValueMap,
) -> (Vec<Op>, Vec<Value>) {
    let (head, region) = (ir.parent_block(call).expect("a call is in a block"), ir.func_region());
    let (index, old_count) = (ir.block_index(head), ir.blocks(region).len());
    ir.import_region(callee, callee.func_region(), region, map);
    let new_blocks = ir.blocks(region)[old_count..].to_vec();
    let (tail, loc) = (ir.add_block(region), ir.loc(call).clone());
    let results = callee.func_results().iter().map(|&ty| ir.add_arg(tail, ty, loc.clone()));
    let results = results.collect();
    let rest: Vec<Op> = std::iter::successors(Some(call), |&op| ir.next_op(op)).collect();
    rest.into_iter().for_each(|op| ir.move_to(op, Position::End(tail)));
    let mut copies = Vec::new();
    for &block in &new_blocks {
        let end = ir.block_terminator(block);
        if ir.isa::<Return>(end) {
            let values = ir.operands(end).to_vec();
            Branch::build(&mut ir.before(end), tail, &values);
            ir.erase(end);
        }
        copies.extend(ir.ops(block));
    }
    let entry: Vec<Op> = ir.ops(new_blocks[0]).collect();
    entry.into_iter().for_each(|op| ir.move_to(op, Position::End(head)));
    let (before, after) = ir.blocks(region)[..old_count].split_at(index + 1);
    let order = [before, &new_blocks[1..], &[tail], after].concat();
    ir.set_blocks(region, &order);
    (copies, results)
}

/// Gives each `tf` op the parts of a partitioned call's device that its own leaves open.
fn inherit_device(ir: &mut Body, call: Op, copies: &[Op]) {
    if !matches!(Tf::of(ir, call), Some(Tf::PartitionedCall | Tf::StatefulPartitionedCall)) {
        return;
    }
    let Some(device) = ir.bytes_attr(call, keys::DEVICE).cloned() else { return };
    let Some(outer) = device.as_str().and_then(DeviceName::parse) else { return };
    let mut merged: HashMap<Bytes, Option<Bytes>> = HashMap::new();
    for &op in copies {
        if !ops::is_tf_op(ir, op) {
            continue;
        }
        let new = match ir.bytes_attr(op, keys::DEVICE) {
            Some(own) if !own.is_empty() => {
                merged.entry(own.clone()).or_insert_with(|| merge(own, outer)).clone()
            }
            Some(_) if device.is_empty() => None,
            _ => Some(device.clone()),
        };
        if let Some(new) = new {
            ir.set_attr(op, keys::DEVICE, new);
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
