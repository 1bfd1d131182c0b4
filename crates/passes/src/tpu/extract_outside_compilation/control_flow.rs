//! Gives the host its own copy of each branch and loop that holds a marked op.
//!
//! The copy is marked and put just before the original, so it moves with the block around it like
//! any other op. The device decides which way to go, and tells the host.

use super::Extraction;
use super::shards::is_mapped;
use crate::prelude::*;
use crate::remarks;
use crate::tpu::host::{all_operands, is_marked, is_transferable};
use atoll_dialect_tf::ops::{IfRegion, WhileRegion, Yield};
use atoll_dialect_tpu::ops::CHANNEL_KEY;
use atoll_ir_core::Key;

/// The names that the branches of an `IfRegion` get as functions.
const BRANCH_NAMES: [Key; 2] = ["_then_func_name", "_else_func_name"];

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
            } else if let Some(repeat) = ir.cast::<WhileRegion>(op) {
                self.split_loop(repeat, cores)?;
            } else {
                self.leave_on_device(op)?;
            }
        }
        Ok(())
    }

    /// The host cannot follow the device into a `Case`, so the marked ops in `holder` stay where
    /// they are, as in TensorFlow. That is an error if they need the host's strings or branches.
    fn leave_on_device(&mut self, holder: Op) -> Result {
        let ir = &mut *self.ir;
        let marked: Vec<Op> = ir.nested(holder).filter(|&op| is_marked(ir, op)).collect();
        let Some(&first) = marked.first() else { return Ok(()) };
        let is_only_on_host = |value: Value| {
            !is_transferable(ir.ty(value))
                && !ir.is_defined_inside(value, holder)
                && ir.defining_op(value).is_some_and(|maker| is_marked(ir, maker))
        };
        let stuck = marked
            .iter()
            .find(|&&op| self.twins.contains_key(&op) || all_operands(ir, op).any(is_only_on_host));
        let help = "use `tf.cond`, or run the whole op in `tf.tpu.outside_compilation`";
        let report = ir
            .error(holder, "holds an op for the host, which only `if` and `while` can")
            .help(help);
        if let Some(&op) = stuck {
            return Err(report.note(ir.loc(op), "the host must take part in this op"));
        }
        ir.warn(report.note(ir.loc(first), "this op stays on the TPU, where XLA may refuse it"));
        marked.into_iter().for_each(|op| _ = ir.remove_attr(op, keys::OUTSIDE_COMPILATION));
        Ok(())
    }

    fn split_branch(&mut self, branch: IfRegion, cores: usize) -> Result {
        let ir = &mut *self.ir;
        let condition = branch.condition(ir);
        let names = ir.attrs(branch).filtered(|key, _| BRANCH_NAMES.contains(&key));
        let mut b = ir.before(branch);
        let copies: Vec<Op> =
            (0..cores).map(|_| IfRegion::build(&mut b, condition, &[], false).into()).collect();
        for &copy in &copies {
            ir.set_attrs(copy, ir.attrs(copy).merged(&names).with(keys::OUTSIDE_COMPILATION, ""));
        }
        for region in 0..2 {
            let ends = self.end_regions(&copies, region);
            self.move_block(self.ir.region_block(branch, region), &ends)?;
        }

        self.adopt(branch.into(), &copies);
        Ok(())
    }

    fn split_loop(&mut self, repeat: WhileRegion, cores: usize) -> Result {
        let key = format!("while_condition_channel_{}", self.new_channel());
        let ir = &mut *self.ir;
        let iterations = ir.int_attr(repeat, keys::PARALLEL_ITERATIONS).unwrap_or(10);
        let attrs = dict! { keys::IS_STATELESS => false, keys::OUTSIDE_COMPILATION => "", keys::PARALLEL_ITERATIONS => iterations };
        let mut copies = Vec::new();
        for _ in 0..cores {
            let copy = ir.before(repeat).op(Tf::WhileRegion, &[], &[], attrs.clone());
            ir.add_body(copy, &[]);
            ir.add_body(copy, &[]);
            copies.push(copy);
        }

        let end = ir.block_terminator(repeat.cond_block(ir));
        let Some(&condition) = ir.operands(end).first() else {
            return Err(ir.error(end, "must yield the loop's condition"));
        };
        let ty = ir.ty(condition);
        ir.before(end).located_as(repeat).op(
            Tf::XlaSendToHost,
            &[condition],
            &[],
            dict! { CHANNEL_KEY => key.as_str() },
        );
        ir.remark(repeat, || Remark::new(remarks::TRANSFER_TO_HOST, key.as_str()).with_types([ty]));
        let mut receives = Vec::new();
        for (host, &copy) in self.hosts.iter().zip(&copies) {
            let mut b = ir.at_end(ir.region_block(copy, 0)).located_as(repeat);
            let receive = host.receive(&mut b, &key, &[ty]);
            let condition = b.result(receive, 0);
            Yield::build(&mut b, &[condition]);
            receives.push(receive);
        }
        self.move_block(repeat.cond_block(self.ir), &receives)?;
        let ends = self.end_regions(&copies, 1);
        self.move_block(repeat.body_block(self.ir), &ends)?;
        self.adopt(repeat.into(), &copies);
        Ok(())
    }

    /// Ends one region of each of `copies` with a yield of nothing.
    fn end_regions(&mut self, copies: &[Op], region: usize) -> Vec<Op> {
        let ir = &mut *self.ir;
        let end = |&copy: &Op| {
            Yield::build(&mut ir.at_end(ir.region_block(copy, region)).located_as(copy), &[]).into()
        };
        copies.iter().map(end).collect()
    }

    /// Leaves the first of `copies` in its block, and sets the others aside until it moves.
    fn adopt(&mut self, original: Op, copies: &[Op]) {
        self.ir.set_attr(original, keys::IS_STATELESS, false);
        copies[1..].iter().for_each(|&twin| self.ir.detach(twin));
        self.twins.insert(copies[0], copies[1..].to_vec());
    }
}
