//! The ops whose regions end in `tfl.yield`.

use atoll_dialect_tf::keys::IS_STATELESS;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Count, Effects, Flow, Hooks, Key, RegionBranch, op};

op! {
    /// Ends a region with its results.
    pub struct Yield = "tfl.yield";
}

impl Yield {
    /// Adds a yield of `values`.
    pub fn build(b: &mut Builder<'_>, values: &[Value]) -> Self {
        Yield(b.op(Self::DEF, values, &[], Dict::EMPTY))
    }
}

impl Hooks for Yield {
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = Traits::TERMINATOR;
    const EFFECTS: Effects = Effects::None;
}

op! {
    /// Runs its second region for as long as its first yields true.
    ///
    /// The regions may have fewer arguments than the loop has operands. They then capture the other
    /// operands, which no iteration changes.
    pub struct While = "tfl.while";
}

impl Hooks for While {
    const REGIONS: Count = Count::exactly(2);
    const TRAITS: Traits = Traits::SINGLE_BLOCK;
    const PROPERTIES: &'static [Key] = &[IS_STATELESS];

    fn verify(self, ir: &Body) -> Result {
        let (operands, results) = (ir.operands(self).len(), ir.results(self).len());
        if operands != results {
            return Err(
                ir.error(self, format_args!("has {operands} operand(s), but {results} result(s)"))
            );
        }
        for block in [0, 1].map(|region| ir.region_block(self, region)) {
            expect_yield(ir, self.op(), block, None)?;
            if ir.args(block).len() > operands {
                return Err(ir.error(self, "needs an operand for each argument of its regions"));
            }
        }
        Ok(())
    }

    fn region_branch(self, ir: &Body) -> Option<RegionBranch<'_>> {
        let is_whole = ir.args(ir.body(self)).len() == ir.operands(self).len()
            && self.check_counts(ir).is_ok();
        is_whole.then(|| RegionBranch::new(Flow::While { keeps_shapes: false }, ir.operands(self)))
    }
}

impl While {
    /// Checks what a loop needs in order to run. TensorFlow's passes take loops without it.
    pub(crate) fn check_counts(self, ir: &Body) -> Result {
        let [cond, body] = [0, 1].map(|region| ir.region_block(self, region));
        let args = ir.args(body).len();
        if args != ir.args(cond).len() {
            return Err(ir.error(self, "needs the same number of arguments in both regions"));
        }
        expect_yield(ir, self.op(), cond, Some(1))?;
        expect_yield(ir, self.op(), body, Some(args))
            .or_else(|_| expect_yield(ir, self.op(), body, Some(ir.operands(self).len())))
    }
}

op! {
    /// Runs its first region if its operand is true, and else its second. Without results, the second
    /// may be empty.
    pub struct If = "tfl.if";
}

impl Hooks for If {
    const OPERANDS: Count = Count::exactly(1);
    const REGIONS: Count = Count::exactly(2);
    const EFFECTS: Effects = Effects::OfBody;

    fn verify(self, ir: &Body) -> Result {
        for (index, &region) in ir.regions(self).iter().enumerate() {
            match *ir.blocks(region) {
                [] if index == 1 && ir.results(self).is_empty() => {}
                [block] if ir.args(block).is_empty() => expect_yield(ir, self.op(), block, None)?,
                _ => {
                    return Err(ir.error(
                        self,
                        format_args!("needs one block without arguments in region {index}"),
                    ));
                }
            }
        }
        Ok(())
    }

    fn region_branch(self, ir: &Body) -> Option<RegionBranch<'_>> {
        let is_whole = !ir.blocks(ir.regions(self)[1]).is_empty() && self.check_counts(ir).is_ok();
        is_whole.then(|| RegionBranch::new(Flow::OneOf, &[]))
    }
}

impl If {
    /// See [`While::check_counts`].
    pub(crate) fn check_counts(self, ir: &Body) -> Result {
        for &block in ir.regions(self).iter().flat_map(|&region| ir.blocks(region)) {
            expect_yield(ir, self.op(), block, Some(ir.results(self).len()))?;
        }
        Ok(())
    }
}

op! {
    /// Holds a TensorFlow op that is to become a custom op.
    pub struct CustomTf = "tfl.custom_tf";
}

impl Hooks for CustomTf {
    const REGIONS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::SINGLE_BLOCK.union(Traits::ISOLATED);
    const EFFECTS: Effects = Effects::OfBody;

    fn verify(self, ir: &Body) -> Result {
        expect_yield(ir, self.op(), ir.body(self), Some(ir.results(self).len()))
    }
}

op! {
    /// Runs any one of its regions, which all compute the same.
    pub struct PolyCall = "tfl.poly_call";
}

impl Hooks for PolyCall {
    const REGIONS: Count = Count::ANY;
    const TRAITS: Traits = Traits::SINGLE_BLOCK;
}

/// Checks that `block` of `op` ends in a yield, of `count` values if that is given.
fn expect_yield(ir: &Body, op: Op, block: Block, count: Option<usize>) -> Result {
    let Some(end) = ir.last_op(block).and_then(|end| ir.cast::<Yield>(end)) else {
        return Err(ir.error(op, "must end each region in `tfl.yield`"));
    };
    match (ir.operands(end).len(), count) {
        (found, Some(wanted)) if found != wanted => Err(ir.error(
            end,
            format_args!("has {found} operand(s), but `{}` needs {wanted}", ir.name(op)),
        )),
        _ => Ok(()),
    }
}
