//! Puts a copy of a function's body in the place of a call.

use atoll_ir_core::Registry;
use atoll_ir_core::ops::cf::Branch;
use atoll_ir_core::ops::func::Return;
use atoll_ir_core::prelude::*;

/// Replaces `call`, and returns the calls among the new ops. With `extends_path`, their locations
/// say that they were reached through `call`.
pub(super) fn splice(
    ir: &mut Body,
    call: Op,
    callee: &Body,
    extends_path: bool,
    registry: &Registry,
) -> Vec<Op> {
    let mut map = ValueMap::new();
    let cast = |b: &mut Builder<'_>, value: Value, ty: Type| match registry.caster(
        b,
        call,
        b.ty(value),
        ty,
    ) {
        Some(caster) if b.ty(value) != ty => (caster.build)(b, value, ty),
        _ => value,
    };
    let args = ir.call_site(call).map(|site| site.args.to_vec()).unwrap_or_default();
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
    for rules in registry.dialects().iter().filter_map(|dialect| dialect.inlining()) {
        rules.adjust(ir, call, &copies);
    }
    let types = ir.result_types(call);
    let mut b = ir.before(call);
    let results: Vec<Value> =
        results.iter().zip(types).map(|(&v, ty)| cast(&mut b, v, ty)).collect();
    ir.replace_op(call, &results);
    copies.into_iter().filter(|&op| ir.is_live(op) && ir.call_site(op).is_some()).collect()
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
    for op in rest {
        ir.move_to(op, Position::End(tail));
    }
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
    for op in entry {
        ir.move_to(op, Position::End(head));
    }
    let (before, after) = ir.blocks(region)[..old_count].split_at(index + 1);
    let order = [before, &new_blocks[1..], &[tail], after].concat();
    ir.set_blocks(region, &order);
    (copies, results)
}
