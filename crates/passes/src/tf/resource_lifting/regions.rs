//! Lifts accesses out of a cluster, an `IfRegion`, a `CaseRegion` or a `WhileRegion`.

use super::accesses::{Plain, classify, only_reads};
use super::is_handle;
use crate::prelude::*;
use smallvec::SmallVec;

const VALIDATE_SHAPE: atoll_ir_core::Key = "validate_shape";

/// The plain accesses of one variable in the blocks of one op.
#[derive(Default)]
struct Accesses {
    reads: SmallVec<[Op; 2]>,
    /// Each with the index of its region, which has no other.
    writes: SmallVec<[(usize, Op); 2]>,
}

/// Replaces the accesses in the simplified blocks of `op` with a read before it and a write after.
pub(super) fn lift(ir: &mut Body, op: Op) -> Result {
    let blocks: Vec<Block> = (0..ir.regions(op).len()).map(|i| ir.region_block(op, i)).collect();
    let variables = collect(ir, op, &blocks);
    let is_loop = ir.is(op, Tf::WhileRegion);
    if is_loop && variables.values().any(|found| matches!(found.writes.first(), Some((0, _)))) {
        return Err(super::condition_writes(ir, op));
    }

    let after = ir.next_op(op).map_or_else(|| Position::After(op), Position::Before);
    for (variable, Accesses { reads, writes }) in variables {
        let ty = stored_type(ir, variable, &reads, &writes);
        let old = (!reads.is_empty() || writes.len() < blocks.len()).then(|| {
            let attrs = reads.last().map_or(Dict::EMPTY, |&read| annotations(ir, read));
            ir.before(op).value(Tf::ReadVariableOp, &[variable], ty, attrs)
        });
        // The value of the variable on entry to each block.
        let mut current: SmallVec<[Option<Value>; 2]> = blocks.iter().map(|_| old).collect();
        if let Some(old) = old.filter(|_| is_loop && !writes.is_empty()) {
            ir.push_operand(op, old);
            for (current, &block) in current.iter_mut().zip(&blocks) {
                *current = Some(ir.add_arg(block, ty, ir.loc(op).clone()));
            }
        }
        for read in reads {
            let region = ir.parent_region(read).map_or(0, |region| ir.region_index(region));
            ir.replace_op(read, current[region].as_slice());
        }
        let Some(&(_, first)) = writes.first() else { continue };
        let new = ir.push_result(op, ir.ty(ir.operand(first, 1)));
        let checks_shape = ir.bool_attr(first, VALIDATE_SHAPE).unwrap_or(false);
        let attrs = annotations(ir, first).with(VALIDATE_SHAPE, checks_shape);
        ir.at(after).located_as(op).op(Tf::AssignVariableOp, &[variable, new], &[], attrs);
        for (region, write) in writes {
            current[region] = Some(ir.operand(write, 1));
            ir.erase(write);
        }
        for (region, (&block, value)) in blocks.iter().zip(current).enumerate() {
            let end = ir.block_terminator(block);
            // A condition hands on either all its arguments or none.
            let is_bare_condition = is_loop && region == 0 && ir.operands(end).len() == 1;
            if let Some(value) = value.filter(|_| !is_bare_condition) {
                ir.push_operand(end, value);
            }
        }
    }
    Ok(())
}

/// The attributes that stay with a lifted access. Its device does not, as it leaves that device.
fn annotations(ir: &Body, op: Op) -> Dict {
    ir.attrs(op).without(keys::DEVICE)
}

/// The variables that can be lifted, in order of first access.
fn collect(ir: &Body, op: Op, blocks: &[Block]) -> IndexMap<Value, Accesses> {
    let mut variables: IndexMap<Value, Accesses> = IndexMap::default();
    let (mut pinned, mut read_deeper) = (HashSet::new(), HashSet::new());
    let handles = |op: Op| ir.operands(op).iter().copied().filter(|&value| is_handle(ir, value));
    for (region, &block) in blocks.iter().enumerate() {
        for inner in ir.ops(block) {
            match classify(ir, inner) {
                Some(Plain::Read { variable }) => {
                    variables.entry(variable).or_default().reads.push(inner);
                }
                Some(Plain::Write { variable, .. }) => {
                    variables.entry(variable).or_default().writes.push((region, inner));
                }
                None => {
                    pinned.extend(handles(inner));
                    for deeper in ir.nested(inner) {
                        for variable in handles(deeper) {
                            let set =
                                if only_reads(ir, deeper) { &mut read_deeper } else { &mut pinned };
                            set.insert(variable);
                        }
                    }
                }
            }
        }
    }
    variables.retain(|variable, found| {
        !pinned.contains(variable)
            && (found.writes.is_empty() || !read_deeper.contains(variable))
            && !ir.is_defined_inside(*variable, op)
    });
    variables
}

/// The most that the handle and the accesses tell about the variable's value.
fn stored_type(ir: &Body, variable: Value, reads: &[Op], writes: &[(usize, Op)]) -> Type {
    let declared = types::subtypes(ir.ty(variable)).first().copied();
    let read = reads.iter().map(|&read| ir.ty(ir.result(read, 0)));
    let written = writes.iter().map(|&(_, write)| ir.ty(ir.operand(write, 1)));
    let all = declared.into_iter().chain(read).chain(written);
    all.reduce(|a, b| types::merge(a, b).unwrap_or(a)).unwrap_or(ir.ty(variable))
}
