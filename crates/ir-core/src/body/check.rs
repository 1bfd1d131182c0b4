//! The self-check: recomputes everything that a body caches. A failure is a bug in a pass or in
//! this crate, never in the input.

use super::uses::NO_USE;
use super::{Block, Body, Op, Owner, Value};
use crate::collections::HashMap;
use crate::{OpDef, Result};

impl Body {
    /// Checks parents, sibling links, order labels, indices, use lists and counts by kind, and that
    /// no op was left detached.
    pub fn self_check(&self) -> Result {
        let mut kinds: HashMap<&'static OpDef, usize> = HashMap::new();
        let (mut operands, mut uses) = (0, 0);
        for (op, data) in self.ops.iter() {
            self.ensure(op, data.parent.is_some() || op == self.root(), "is in no block")?;
            self.ensure(
                op,
                self.operands(op).iter().all(|&v| self.is_live_value(v)),
                "uses an erased value",
            )?;
            *kinds.entry(data.def).or_default() += 1;
            self.ensure(op, self.is_indexed(op), "has attributes that were not noted")?;
            operands += self.operands(op).len();
            uses += self.check_values(op, Owner::Op(op), data.parts.results())?;
            for (index, &region) in data.parts.regions().iter().enumerate() {
                let is_linked =
                    self.region_owner(region) == Some(op) && self.region_index(region) == index;
                self.ensure(op, is_linked, "has a region with the wrong parent")?;
                for (index, &block) in self.blocks(region).iter().enumerate() {
                    let is_linked = self.block_region(block) == Some(region)
                        && self.block_owner(block) == Some(op)
                        && self.block_index(block) == index;
                    self.ensure(op, is_linked, "has a block with the wrong parent")?;
                    self.check_links(op, block)?;
                    uses += self.check_values(op, Owner::Block(block), self.args(block))?;
                }
            }
        }
        let root = self.root();
        self.ensure(root, self.walk(root).count() == self.op_count(), "does not reach every op")?;
        self.ensure(root, operands == uses, "has operands that are in no use list")?;
        let counts_hold = self.kinds().count() == kinds.len()
            && kinds.iter().all(|(&def, &count)| self.count(def) == count);
        self.ensure(root, counts_hold, "has stale counts by kind")
    }

    fn check_links(&self, owner: Op, block: Block) -> Result {
        let (mut prev, mut next) = (None, self.first_op(block));
        while let Some(op) = next {
            let is_linked = self.parent_block(op) == Some(block) && self.prev_op(op) == prev;
            self.ensure(op, is_linked, "has the wrong neighbours")?;
            self.ensure(
                op,
                prev.is_none_or(|prev| self.is_before(prev, op)),
                "has a label out of order",
            )?;
            (prev, next) = (next, self.next_op(op));
        }
        self.ensure(owner, self.last_op(block) == prev, "has a block with the wrong last op")
    }

    /// Returns the number of uses of `values`.
    fn check_values(&self, at: Op, owner: Owner, values: &[Value]) -> Result<usize> {
        let mut count = 0;
        for (index, &value) in values.iter().enumerate() {
            let is_owned = self.owner(value) == owner && self.index_of(value) == index;
            self.ensure(at, is_owned, "has a value with the wrong owner")?;
            let (mut prev, mut slot) = (NO_USE, self.values[value].first_use);
            while let Some(link) = self.operands.links.get(slot as usize) {
                self.ensure(
                    at,
                    link.prev == prev && self.is_live(link.user),
                    "has a broken use list",
                )?;
                let index = slot.wrapping_sub(self.ops[link.user].operands.start) as usize;
                self.ensure(
                    at,
                    self.operands(link.user).get(index) == Some(&value),
                    "has a stale use",
                )?;
                (prev, slot, count) = (slot, link.next, count + 1);
            }
        }
        Ok(count)
    }

    fn ensure(&self, op: Op, holds: bool, fault: &str) -> Result {
        if holds { Ok(()) } else { Err(self.error(op, format_args!("{fault} (internal error)"))) }
    }
}
