//! Gives the host its own copy of each branch and loop that holds a marked op.
//!
//! The copy is marked and put just before the original, so it moves with the block around it like
//! any other op. The device decides which way to go, and tells the host.

use super::extraction::Extraction;
use super::shards::is_mapped;
use crate::prelude::*;
use crate::remarks;
use crate::tpu::host::{all_operands, is_marked, is_transferable};
use atoll_dialect_tf::ops::{CaseRegion, IfRegion, WhileRegion, WithAttrs, Yield};
use atoll_dialect_tpu::ops::SendToHost;

impl Extraction<'_> {
    pub(super) fn split_control_flow(&mut self) -> Result {
        // The ops around a marked one, and whether any such op is mapped.
        let mut holders: HashMap<Op, bool> = HashMap::default();
        for op in self.ir.nested_post(self.cluster).collect::<Vec<_>>() {
            let ir = &*self.ir;
            let inside = holders.get(&op).copied();
            let Some(maps) = inside.or_else(|| is_marked(ir, op).then(|| is_mapped(ir, op))) else {
                continue;
            };
            if let Some(parent) = ir.parent_op(op) {
                *holders.entry(parent).or_default() |= maps;
            }
            if inside.is_none() {
                continue;
            }
            let cores = if maps { self.hosts.len() } else { 1 };
            if let Some(branch) = ir.cast::<IfRegion>(op) {
                self.split_branch(branch, cores)?;
            } else if let Some(case) = ir.cast::<CaseRegion>(op) {
                self.split_case(case, cores)?;
            } else if let Some(while_op) = ir.cast::<WhileRegion>(op) {
                self.split_loop(while_op, cores)?;
            } else {
                self.leave_on_device(op)?;
            }
        }
        Ok(())
    }

    /// The host cannot follow the device into other regions, so the marked ops in `holder` stay
    /// where they are, as in TensorFlow. That is an error if they need the host's strings or branches.
    fn leave_on_device(&mut self, holder: Op) -> Result {
        let ir = &mut *self.ir;
        let marked: Vec<Op> = ir.nested(holder).filter(|&op| is_marked(ir, op)).collect();
        let Some(&first) = marked.first() else { return Ok(()) };
        let is_only_on_host = |value: Value| {
            !is_transferable(ir.ty(value))
                && !ir.is_defined_inside(value, holder)
                && ir.defining_op(value).is_some_and(|producer| is_marked(ir, producer))
        };
        let stuck = marked.iter().find(|&&op| {
            self.other_copies.contains_key(&op) || all_operands(ir, op).any(is_only_on_host)
        });
        let help = "run the whole op in `tf.tpu.outside_compilation`";
        let report = ir
            .error(holder, "holds an op for the host, which only a branch or a loop can")
            .help(help);
        if let Some(&op) = stuck {
            return Err(report.note(ir.loc(op), "the host must take part in this op"));
        }
        ir.warn(report.note(ir.loc(first), "this op stays on the TPU, where XLA may refuse it"));
        for op in marked {
            ir.remove_attr(op, keys::OUTSIDE_COMPILATION);
        }
        Ok(())
    }

    fn split_branch(&mut self, branch: IfRegion, cores: usize) -> Result {
        let ir = &mut *self.ir;
        let condition = branch.condition(ir);
        let attrs = branch.func_names(ir).with(keys::OUTSIDE_COMPILATION, "");
        let b = &mut ir.before(branch);
        let copies: Vec<IfRegion> = (0..cores)
            .map(|_| IfRegion::build(b, condition, &[], false).with_attrs(b, &attrs))
            .collect();
        for block in [IfRegion::then_block, IfRegion::else_block] {
            let ends = self.end_blocks(&copies, block);
            self.move_block(block(branch, self.ir), &ends)?;
        }
        self.adopt(branch, &copies);
        Ok(())
    }

    fn split_case(&mut self, case: CaseRegion, cores: usize) -> Result {
        let ir = &mut *self.ir;
        let (index, branches) = (case.branch_index(ir), ir.regions(case).len());
        let mut copies = Vec::new();
        for _ in 0..cores {
            let copy = CaseRegion::build(&mut ir.before(case), index, branches, &[], false);
            copies.push(copy.with_attr(ir, keys::OUTSIDE_COMPILATION, ""));
        }
        for branch in 0..branches {
            let ends = self.end_blocks(&copies, |copy, ir| ir.region_block(copy, branch));
            self.move_block(self.ir.region_block(case, branch), &ends)?;
        }
        self.adopt(case, &copies);
        Ok(())
    }

    fn split_loop(&mut self, while_op: WhileRegion, cores: usize) -> Result {
        let key = format!("while_condition_channel_{}", self.new_channel());
        let ir = &mut *self.ir;
        let iterations = while_op.parallel_iterations(ir);
        let mut copies = Vec::new();
        for _ in 0..cores {
            let copy = WhileRegion::build(&mut ir.before(while_op), &[], false, iterations);
            copies.push(copy.with_attr(ir, keys::OUTSIDE_COMPILATION, ""));
        }

        let end = ir.block_terminator(while_op.cond_block(ir));
        let Some(&condition) = ir.operands(end).first() else {
            return Err(ir.error(end, "must yield the loop's condition"));
        };
        let ty = ir.ty(condition);
        SendToHost::build(&mut ir.before(end).located_as(while_op), condition, key.as_str());
        ir.remark(while_op, || {
            Remark::new(remarks::TRANSFER_TO_HOST, key.as_str()).with_types([ty])
        });
        let mut receives = Vec::new();
        for (host, &copy) in self.hosts.iter().zip(&copies) {
            let mut b = ir.at_end(copy.cond_block(ir)).located_as(while_op);
            let receive = host.receive(&mut b, &key, &[ty]);
            let condition = b.result(receive, 0);
            Yield::build(&mut b, &[condition]);
            receives.push(receive);
        }
        self.move_block(while_op.cond_block(self.ir), &receives)?;
        let ends = self.end_blocks(&copies, WhileRegion::body_block);
        self.move_block(while_op.body_block(self.ir), &ends)?;
        self.adopt(while_op, &copies);
        Ok(())
    }

    /// Ends the same `block` of each of `copies` with a yield of nothing.
    fn end_blocks<T: View>(&mut self, copies: &[T], block: impl Fn(T, &Body) -> Block) -> Vec<Op> {
        let ir = &mut *self.ir;
        let end =
            |&copy: &T| Yield::build(&mut ir.at_end(block(copy, ir)).located_as(copy), &[]).into();
        copies.iter().map(end).collect()
    }

    /// Leaves the first of `copies` in its block, and sets the others aside until it moves.
    fn adopt<T: View>(&mut self, original: T, copies: &[T]) {
        self.ir.set_attr(original, keys::IS_STATELESS, false);
        let others: Vec<Op> = copies[1..].iter().map(|copy| copy.op()).collect();
        for &other in &others {
            self.ir.detach(other);
        }
        self.other_copies.insert(copies[0].op(), others);
    }
}
