//! Lifts accesses out of a cluster, an `IfRegion`, a `CaseRegion` or a `WhileRegion`.

use super::accesses::only_reads;
use super::handles::{condition_writes, is_handle};
use crate::prelude::*;
use atoll_dialect_tf::ops::{AssignVariable, ReadVariable, WhileRegion, WithAttrs};
use smallvec::SmallVec;

/// The plain accesses of one variable in the blocks of one op.
#[derive(Default)]
struct Accesses {
    reads: SmallVec<[ReadVariable; 2]>,
    /// Each with the index of its region, which has no other.
    writes: SmallVec<[(usize, AssignVariable); 2]>,
}

/// Replaces the accesses in the simplified blocks of `op` with a read before it and a write after.
pub(super) fn lift(ir: &mut Body, op: Op) -> Result {
    let blocks: Vec<Block> = (0..ir.regions(op).len()).map(|i| ir.region_block(op, i)).collect();
    let variables = collect(ir, op, &blocks);
    let is_loop = ir.isa::<WhileRegion>(op);
    if is_loop && variables.values().any(|found| matches!(found.writes.first(), Some((0, _)))) {
        return Err(condition_writes(ir, op));
    }

    let after = ir.next_op(op).map_or_else(|| Position::After(op), Position::Before);
    for (variable, Accesses { reads, writes }) in variables {
        let ty = stored_type(ir, variable, &reads, &writes);
        let old = (!reads.is_empty() || writes.len() < blocks.len()).then(|| {
            let attrs = reads.last().map_or(Dict::EMPTY, |&read| annotations(ir, read));
            ReadVariable::build(&mut ir.before(op), variable, ty).with_attrs(ir, &attrs).value(ir)
        });
        // The value of the variable on entry to each block.
        let mut current: SmallVec<[Option<Value>; 2]> = blocks.iter().map(|_| old).collect();
        if let Some(old) = old
            && is_loop
            && !writes.is_empty()
        {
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
        let new = ir.push_result(op, ir.ty(first.value(ir)));
        let attrs = annotations(ir, first);
        AssignVariable::build(&mut ir.at(after).located_as(op), variable, new)
            .with_attrs(ir, &attrs);
        for (region, write) in writes {
            current[region] = Some(write.value(ir));
            ir.erase(write);
        }
        for (region, (&block, value)) in blocks.iter().zip(current).enumerate() {
            let end = ir.block_terminator(block);
            // A condition hands on either all its arguments or none.
            let is_bare_condition = is_loop && region == 0 && ir.operands(end).len() == 1;
            if let Some(value) = value
                && !is_bare_condition
            {
                ir.push_operand(end, value);
            }
        }
    }
    Ok(())
}

/// The attributes that stay with a lifted access. Its device does not, as it leaves that device.
fn annotations(ir: &Body, op: impl Into<Op>) -> Dict {
    ir.attrs(op).without(keys::DEVICE)
}

/// The variables that can be lifted, in order of first access.
fn collect(ir: &Body, op: Op, blocks: &[Block]) -> IndexMap<Value, Accesses> {
    let mut variables: IndexMap<Value, Accesses> = IndexMap::default();
    let (mut pinned, mut read_deeper) = (HashSet::new(), HashSet::new());
    let handles = |op: Op| ir.operands(op).iter().copied().filter(|&value| is_handle(ir, value));
    for (region, &block) in blocks.iter().enumerate() {
        for inner in ir.ops(block) {
            if let Some(read) = ir.cast::<ReadVariable>(inner) {
                variables.entry(read.resource(ir)).or_default().reads.push(read);
            } else if let Some(write) = ir.cast::<AssignVariable>(inner) {
                variables.entry(write.resource(ir)).or_default().writes.push((region, write));
            } else {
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
    variables.retain(|variable, found| {
        !pinned.contains(variable)
            && (found.writes.is_empty() || !read_deeper.contains(variable))
            && !ir.is_defined_inside(*variable, op)
    });
    variables
}

/// The most that the handle and the accesses tell about the variable's value.
fn stored_type(
    ir: &Body,
    variable: Value,
    reads: &[ReadVariable],
    writes: &[(usize, AssignVariable)],
) -> Type {
    let declared = types::subtypes(ir.ty(variable)).first().copied();
    let read = reads.iter().map(|&read| ir.ty(read.value(ir)));
    let written = writes.iter().map(|&(_, write)| ir.ty(write.value(ir)));
    let all = declared.into_iter().chain(read).chain(written);
    all.reduce(|a, b| types::merge(a, b).unwrap_or(a)).unwrap_or(ir.ty(variable))
}
