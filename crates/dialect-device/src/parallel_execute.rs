//! `tf_device.parallel_execute`.

use crate::prelude::*;
use crate::terminator::{Return, wrapped_op};
use atoll_ir_core::{Flow, RegionBranch};

op! {
    /// Runs its regions at the same time. Its results are those of each region in turn.
    pub struct ParallelExecute = "tf_device.parallel_execute";
}

impl ParallelExecute {
    /// Adds the op with `regions` empty blocks, for the caller to fill and end.
    pub fn build(b: &mut Builder<'_>, regions: usize, results: &[Type]) -> Self {
        let op = b.op(Self::DEF, &[], results, Dict::EMPTY);
        for _ in 0..regions {
            b.add_body(op, &[]);
        }
        ParallelExecute(op)
    }

    /// The results that the region at `index` returns.
    pub fn region_results(self, ir: &Body, index: usize) -> &[Value] {
        let returned = |index| ir.operands(ir.block_terminator(ir.region_block(self, index))).len();
        &ir.results(self)[(0..index).map(returned).sum()..][..returned(index)]
    }

    /// The one op of the region at `index`, if it has just one and returns exactly its results.
    pub fn wrapped_op(self, ir: &Body, index: usize) -> Option<Op> {
        wrapped_op(ir, ir.region_block(self, index))
    }
}

impl Hooks for ParallelExecute {
    const OPERANDS: Count = Count::NONE;
    const REGIONS: Count = Count::at_least(1);
    const TRAITS: Traits = Traits::SINGLE_BLOCK;

    fn verify(self, ir: &Body) -> Result {
        let mut returned = Vec::new();
        for index in 0..ir.regions(self).len() {
            let end = ir.block_terminator(ir.region_block(self, index));
            if !ir.isa::<Return>(end) {
                return Err(
                    ir.error(self, format_args!("must end region {index} in `tf_device.return`"))
                );
            }
            returned.extend(ir.operand_types(end));
        }
        ir.expect_types(self, "result", ir.results(self), &returned, "what its regions return")
    }

    fn region_branch(self, _: &Body) -> Option<RegionBranch<'_>> {
        Some(RegionBranch::new(Flow::All, &[]))
    }
}
