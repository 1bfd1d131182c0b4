//! The verifier. For each op, outer ones first, it checks:
//!
//! - the numbers of operands, results, regions and blocks that its kind allows;
//! - that each block ends in a terminator, and that terminators and branches come last;
//! - the rules of its kind, and those that dialects add;
//! - that each operand is defined before it, and not across an isolated op.
//!
//! For the module it then checks that symbols are unique, and each op's references to them.

use crate::collections::HashMap;
use crate::module::STUB;
use crate::ops::SYM_NAME;
use crate::{
    Block, Body, Count, Diagnostic, Dominance, Item, Module, Op, Registry, Result, Traits,
};
use crate::{Owner, Type, Value, View};

impl Module {
    /// Checks the whole module.
    pub fn verify(&self) -> Result {
        self.verify_where(&|_| true)
    }

    /// [`Module::verify`], trusting the insides of the functions that `needs_check` refuses.
    pub fn verify_where(&self, needs_check: &dyn Fn(&Body) -> bool) -> Result {
        self.top().verify(self.registry())?;
        let mut symbols = HashMap::new();
        for item in self.items() {
            let (ir, op) = match item {
                Item::Func(func) if needs_check(&self[func]) => {
                    self[func].verify(self.registry())?;
                    (&self[func], self[func].root())
                }
                Item::Func(func) => (&self[func], self[func].root()),
                Item::Module(_, inner) => {
                    inner.verify_where(needs_check).map(|()| (inner.top(), inner.top().root()))?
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
            let check = |op| (ir.def(op).verify_symbols)(ir, op, self);
            // Slots are faster to visit than links, which are needed only to find the first fault.
            if ir
                .ops_by_slot()
                .any(|op| op != ir.root() && ir.parent_block(op).is_some() && check(op).is_err())
            {
                ir.all_ops().try_for_each(check)?;
            }
        }
        self.registry()
            .dialects()
            .iter()
            .filter_map(|dialect| dialect.verify_module)
            .try_for_each(|check| check(self))
    }

    /// Runs [`Body::self_check`] on every body.
    pub fn self_check(&self) -> Result {
        self.top().self_check()?;
        self.items().try_for_each(|item| match item {
            Item::Func(func) => self[func].self_check(),
            Item::Module(_, inner) => inner.self_check(),
            Item::Op(op) if self.top().is(op, &STUB) => {
                Err(self.top().error(op, "stands for nothing (internal error)"))
            }
            Item::Op(_) => Ok(()),
        })
    }
}

impl Body {
    /// Checks everything in the body but its references to symbols.
    pub fn verify(&self, registry: &Registry) -> Result {
        let checks: Vec<_> =
            registry.dialects().iter().filter_map(|dialect| dialect.verify_op).collect();
        let mut dominance = Dominance::new();
        // A fault in an op's own rules says more than the misplaced use that may come with it.
        let mut misplaced_use = Ok(());
        for op in self.walk(self.root()) {
            self.verify_structure(op)?;
            (self.def(op).verify)(self, op)?;
            checks.iter().try_for_each(|check| check(self, op))?;
            if misplaced_use.is_ok() {
                misplaced_use = self.verify_operands_dominate(op, &mut dominance);
            }
        }
        misplaced_use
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
                blocks.iter().try_for_each(|&block| self.verify_terminated(op, block))?;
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

    fn verify_operands_dominate(&self, op: Op, dominance: &mut Dominance) -> Result {
        let (block, order) = (self.parent_block(op), self.order_key(op));
        // A use is mostly in the block of its definition, or in an island in that block.
        let outer =
            self.parent_op(op).map(|outer| (self.parent_block(outer), self.order_key(outer)));
        let is_plainly_earlier = |value| {
            let (home, at) = match self.owner(value) {
                Owner::Op(source) => (self.parent_block(source), Some(self.order_key(source))),
                Owner::Block(home) => (Some(home), None),
            };
            let precedes = |(block, order)| home.is_some() && home == block && at < Some(order);
            precedes((block, order)) || outer.is_some_and(precedes)
        };
        for (index, &operand) in self.operands(op).iter().enumerate() {
            if !is_plainly_earlier(operand)
                && !dominance.value_dominates(self, operand, op)
                && self.has_ordered_ops(op, dominance)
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

    /// The `T` that ends the body of `op`, or an error if it ends otherwise.
    pub fn expect_terminator<T: View>(&self, op: impl Into<Op>) -> Result<T> {
        let op = op.into();
        let end = self.terminator(op);
        self.cast(end).ok_or_else(|| {
            let error = self.error(
                op,
                format_args!("must end in `{}`, not `{}`", T::DEF.name(), self.name(end)),
            );
            error.note(self.loc(end), "it ends here")
        })
    }

    /// Checks that `op` is directly inside a `T`, and returns that.
    pub fn expect_parent<T: View>(&self, op: impl Into<Op>) -> Result<T> {
        let op = op.into();
        let parent = self.parent_op(op).and_then(|parent| self.cast(parent));
        parent.ok_or_else(|| {
            self.error(op, format_args!("must be directly inside `{}`", T::DEF.name()))
        })
    }

    /// Checks that `values` have exactly `types`. `what` names one of the values, as in "operand",
    /// and `source` says who wants the types, as in "the callee".
    pub fn expect_types(
        &self,
        op: impl Into<Op>,
        what: &str,
        values: &[Value],
        types: &[Type],
        source: &str,
    ) -> Result {
        if values.len() != types.len() {
            let (found, wanted) = (values.len(), types.len());
            return Err(
                self.error(op, format_args!("has {found} {what}(s), but {source} has {wanted}"))
            );
        }
        match values.iter().zip(types).position(|(&value, &ty)| self.ty(value) != ty) {
            None => Ok(()),
            Some(i) => {
                let (found, wanted) = (self.ty(values[i]), types[i]);
                Err(self.error(
                    op,
                    format_args!("has {what} {i} of type `{found}`, but {source} has `{wanted}`"),
                ))
            }
        }
    }

    /// The attribute `key` of `op` as `read` takes it, or an error that says it must be `what`.
    pub fn expect_attr<'a, T>(
        &'a self,
        op: impl Into<Op>,
        key: &str,
        what: &str,
        read: impl FnOnce(&'a crate::Attr) -> Option<T>,
    ) -> Result<T> {
        let op = op.into();
        self.attr(op, key)
            .and_then(read)
            .ok_or_else(|| self.error(op, format_args!("needs {what} as its attribute `{key}`")))
    }
}
