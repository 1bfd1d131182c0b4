//! The verifier. For each op, outer ones first, it checks:
//!
//! - the numbers of operands, results, regions and blocks that its kind allows;
//! - that each block ends in a terminator, and that terminators and branches come last;
//! - the rules of its kind, and those that dialects add;
//! - that each operand is defined before it, and not across an isolated op.
//!
//! For the module it then checks that symbols are unique, and each op's references to them.

use crate::alike::Alike;
use crate::body::OpData;
use crate::collections::HashMap;
use crate::marks::Marks;
use crate::module::STUB;
use crate::ops::SYM_NAME;
use crate::{
    Block, Body, Count, Diagnostic, Dominance, Item, Module, Op, Registry, Result, Traits,
};
use crate::{Owner, Value};

/// Below this many ops, a second thread costs more than it saves.
const MIN_PARALLEL_OPS: usize = 10_000;

impl Module {
    /// Checks the whole module.
    pub fn verify(&self) -> Result {
        self.verify_where(&|_| true)
    }

    /// [`Module::verify`], with a second thread for each large function. The verdict is the same.
    pub fn verify_in_parallel(&self) -> Result {
        self.verify_bodies(&|_| true, true)
    }

    /// [`Module::verify`], trusting the insides of the functions that `needs_check` refuses.
    pub fn verify_where(&self, needs_check: &dyn Fn(&Body) -> bool) -> Result {
        self.verify_bodies(needs_check, false)
    }

    fn verify_bodies(&self, needs_check: &dyn Fn(&Body) -> bool, is_parallel: bool) -> Result {
        let ops = self.bodies().map(|(_, ir)| ir.op_count()).sum();
        let mut verifier = Verifier::new(self.top(), self.registry(), ops);
        verifier.body(self.top())?;
        let mut symbols = HashMap::new();
        for item in self.items() {
            let (ir, op) = match item {
                Item::Func(func) => {
                    let ir = &self[func];
                    if needs_check(ir) {
                        verifier.may_split = is_parallel && ir.op_count() >= MIN_PARALLEL_OPS;
                        verifier.body(ir)?;
                    }
                    (ir, ir.root())
                }
                Item::Module(_, inner) => {
                    inner.verify_bodies(needs_check, is_parallel)?;
                    (inner.top(), inner.top().root())
                }
                Item::Op(op) => (self.top(), op),
            };
            if let Some(name) = ir.bytes_attr(op, SYM_NAME)
                && let Some(first) = symbols.insert(name, ir.loc(op))
            {
                return Err(ir
                    .error(op, format_args!("defines `@{name}` again"))
                    .note(first, "first defined here"));
            }
        }
        for ir in std::iter::once(self.top()).chain(self.bodies().map(|(_, ir)| ir)) {
            // The order is needed only to find the first fault.
            if ir.unordered_ops().any(|op| (ir.def(op).verify_symbols)(ir, op, self).is_err()) {
                for op in ir.all_ops() {
                    (ir.def(op).verify_symbols)(ir, op, self)?;
                }
            }
        }
        for check in self.registry().dialects().iter().filter_map(|dialect| dialect.verify_module) {
            check(self)?;
        }
        Ok(())
    }

    /// Runs [`Body::self_check`] on every body.
    pub fn self_check(&self) -> Result {
        self.top().self_check()?;
        for item in self.items() {
            match item {
                Item::Func(func) => self[func].self_check()?,
                Item::Module(_, inner) => inner.self_check()?,
                Item::Op(op) if self.top().is(op, &STUB) => {
                    return Err(self.top().error(op, "stands for nothing (internal error)"));
                }
                Item::Op(_) => {}
            }
        }
        Ok(())
    }
}

type Check = fn(&Body, Op) -> Result;

/// A walk over some of a body's ops.
struct Verifier<'a> {
    ir: &'a Body,
    registry: &'a Registry,
    /// Whether the next long block is shared with another thread.
    may_split: bool,
    /// The checks that dialects add, each with the mark of the attributes that it is about.
    attr_checks: Vec<(Marks, Check)>,
    /// For each block around the current op, outermost first, the label of the op that leads here.
    path: Vec<(Block, u64)>,
    dominance: Dominance,
    checked: Alike<'a>,
    /// A fault in an op's own rules says more than the misplaced use that may come with it.
    misplaced_use: Result,
}

impl<'a> Verifier<'a> {
    /// A verifier for about so many `ops`.
    fn new(ir: &'a Body, registry: &'a Registry, ops: usize) -> Self {
        let checks = registry.dialects().iter();
        let checks = checks.filter_map(|it| Some((Marks::prefix(it.name()), it.verify_attrs?)));
        let (path, dominance) = Default::default();
        Verifier {
            ir,
            registry,
            may_split: false,
            attr_checks: checks.collect(),
            path,
            dominance,
            checked: Alike::new(ops),
            misplaced_use: Ok(()),
        }
    }

    fn body(&mut self, ir: &'a Body) -> Result {
        (self.ir, self.dominance) = (ir, Dominance::default());
        self.op(ir.root(), ir.data(ir.root()))?;
        for check in self.registry.dialects().iter().filter_map(|dialect| dialect.verify_body) {
            check(ir)?;
        }
        std::mem::replace(&mut self.misplaced_use, Ok(()))
    }

    #[inline(always)]
    fn op(&mut self, op: Op, data: &'a OpData) -> Result {
        let ir = self.ir;
        if !is_plainly_well_formed(ir, op, data) {
            ir.verify_structure(op)?;
        }
        if !data.def.traits().contains(Traits::LOCAL_RULES) || self.checked.insert(ir, data) {
            (data.def.verify)(ir, op)?;
        }
        for &(mark, check) in &self.attr_checks {
            if data.attrs.marks().has(mark) {
                check(ir, op)?;
            }
        }
        for &operand in ir.operands_of(data) {
            if !self.is_plainly_earlier(operand) && self.misplaced_use.is_ok() {
                self.misplaced_use = ir.verify_operands_dominate(op, &mut self.dominance);
                break;
            }
        }
        for &region in data.parts.regions() {
            for &block in ir.blocks(region) {
                self.block(block)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn block(&mut self, block: Block) -> Result {
        if self.may_split {
            self.split(block)
        } else {
            self.range(block, self.ir.first_op(block), None)
        }
    }

    /// The rules of an op trust only the ops around it, so the halves of a block are independent.
    #[inline(never)]
    fn split(&mut self, block: Block) -> Result {
        let (ir, registry, first) = (self.ir, self.registry, self.ir.first_op(block));
        if ir.ops(block).nth(MIN_PARALLEL_OPS / 4).is_none() {
            return self.range(block, first, None);
        }
        let (middle, path) = (ir.ops(block).nth(ir.ops(block).count() / 2), self.path.clone());
        self.may_split = false;
        let (early, (late, misplaced_use)) = rayon::join(
            || self.range(block, first, middle),
            || {
                let mut other = Verifier { path, ..Verifier::new(ir, registry, ir.op_count()) };
                (other.range(block, middle, None), other.misplaced_use)
            },
        );
        if self.misplaced_use.is_ok() {
            self.misplaced_use = misplaced_use;
        }
        early.and(late)
    }

    /// Checks the ops of `block` from `next` on, up to but not including `end`.
    fn range(&mut self, block: Block, mut next: Option<Op>, end: Option<Op>) -> Result {
        let (ir, depth) = (self.ir, self.path.len());
        self.path.push((block, 0));
        while let Some(op) = next.filter(|&op| Some(op) != end) {
            let data = ir.data(op);
            self.path[depth].1 = data.order;
            self.op(op, data)?;
            next = data.next;
        }
        self.path.pop();
        Ok(())
    }

    /// Whether `value` is defined earlier in the current block or in one around it.
    #[inline(always)]
    fn is_plainly_earlier(&self, value: Value) -> bool {
        let (home, label) = match self.ir.owner(value) {
            Owner::Op(op) => (self.ir.data(op).parent, Some(self.ir.data(op).order)),
            Owner::Block(block) => (Some(block), None),
        };
        self.path.iter().rev().any(|&(block, here)| Some(block) == home && label < Some(here))
    }
}

/// Whether the structure of `op` is one of the usual ones, which spares it the full check.
#[inline(always)]
fn is_plainly_well_formed(ir: &Body, op: Op, data: &OpData) -> bool {
    let (traits, regions) = (data.def.traits(), data.parts.regions());
    let found = [data.operands.len as usize, data.parts.results().len(), regions.len()];
    let fits = |index: usize| {
        let Count { min, max } = data.def.counts[index];
        (min as usize <= found[index]) & (found[index] <= max as usize)
    };
    let is_terminated =
        |block| ir.last_op(block).is_some_and(|op| ir.has_trait(op, Traits::TERMINATOR));
    fits(0) & fits(1) & fits(2)
        && !traits.contains(Traits::ISOLATED)
        && (data.next.is_none() || !traits.contains(Traits::TERMINATOR))
        && ir.successors(op).is_empty()
        && regions.iter().all(|&region| matches!(ir.blocks(region), &[only] if is_terminated(only)))
}

impl Body {
    /// Checks everything in the body but its references to symbols.
    pub fn verify(&self, registry: &Registry) -> Result {
        Verifier::new(self, registry, self.op_count()).body(self)
    }

    /// Checks how many operands, results and regions `op` has. An op whose rules look at an op
    /// inside it calls this first, since outer ops are verified before inner ones.
    #[inline]
    pub fn verify_counts(&self, op: impl Into<Op>) -> Result {
        let op = op.into();
        let found = [self.operands(op).len(), self.results(op).len(), self.regions(op).len()];
        for ((count, found), what) in
            self.def(op).counts.into_iter().zip(found).zip(["operand", "result", "region"])
        {
            if !(count.min as usize..=count.max as usize).contains(&found) {
                return Err(self.count_error(op, count, found, what));
            }
        }
        Ok(())
    }

    #[cold]
    fn count_error(
        &self,
        op: Op,
        Count { min, max }: Count,
        found: usize,
        what: &str,
    ) -> Diagnostic {
        let wanted = match max {
            _ if min == max => min.to_string(),
            u32::MAX => format!("at least {min}"),
            _ => format!("{min} to {max}"),
        };
        self.error(
            op,
            format_args!(
                "has {found} {what}{}, but needs {wanted}",
                if found == 1 { "" } else { "s" }
            ),
        )
    }

    #[inline(never)]
    fn verify_structure(&self, op: Op) -> Result {
        self.verify_counts(op)?;
        let traits = self.def(op).traits();
        let is_branch = !self.successors(op).is_empty();
        if is_branch && !traits.intersects(Traits::BRANCH | Traits::UNREGISTERED) {
            return Err(self.error(op, "cannot have successors"));
        }
        if (is_branch || traits.contains(Traits::TERMINATOR)) && self.next_op(op).is_some() {
            return Err(self.error(op, "must be the last op of its block"));
        }
        if self.successors(op).iter().any(|&target| self.block_index(target) == 0) {
            return Err(self.error(op, "cannot branch to an entry block"));
        }
        for (index, &region) in self.regions(op).iter().enumerate() {
            let blocks = self.blocks(region);
            if traits.contains(Traits::SINGLE_BLOCK) && blocks.len() != 1 {
                return Err(self.error(
                    op,
                    format_args!("needs one block in region {index}, but has {}", blocks.len()),
                ));
            }
            if blocks.len() > 1 || !traits.intersects(Traits::NO_TERMINATOR | Traits::UNREGISTERED)
            {
                for &block in blocks {
                    self.verify_terminated(op, block)?;
                }
            }
        }
        if traits.contains(Traits::ISOLATED)
            && op != self.root()
            && !self.captured_values(self.regions(op)).is_empty()
        {
            return Err(self.error(op, "uses a value from outside its regions"));
        }
        Ok(())
    }

    fn verify_terminated(&self, owner: Op, block: Block) -> Result {
        let Some(last) = self.last_op(block) else {
            return Err(self.error(owner, "has an empty block"));
        };
        if self.def(last).traits().intersects(Traits::TERMINATOR | Traits::UNREGISTERED) {
            return Ok(());
        }
        let error = self.error(
            owner,
            format_args!("has a block that ends in `{}`, which is no terminator", self.name(last)),
        );
        Err(error.note(self.loc(last), "the block ends here"))
    }

    #[inline(never)]
    fn verify_operands_dominate(&self, op: Op, dominance: &mut Dominance) -> Result {
        for (index, &operand) in self.operands(op).iter().enumerate() {
            if !dominance.value_dominates(self, operand, op) && self.has_ordered_ops(op, dominance)
            {
                let error = self
                    .error(op, format_args!("uses operand {index} where it is not yet defined"));
                return Err(error.note(self.value_loc(operand), "the operand is defined here"));
            }
        }
        Ok(())
    }

    /// Whether the block of `op` runs its ops in order. One that never runs does not, nor does a
    /// module's, and nothing is known of an unregistered op's.
    #[cold]
    fn has_ordered_ops(&self, op: Op, dominance: &mut Dominance) -> bool {
        let is_unordered = |owner| {
            self.def(owner).traits().intersects(Traits::UNREGISTERED | Traits::NO_TERMINATOR)
        };
        let is_local = |value| self.value_block(value) == self.parent_block(op);
        let is_exempt = self.parent_op(op).is_some_and(is_unordered)
            && self.operands(op).iter().copied().all(is_local);
        !is_exempt && self.parent_block(op).is_some_and(|block| dominance.is_reachable(self, block))
    }
}
