//! Operands and use lists.
//!
//! The operands of an op are a slice of one pool. Each slot of the pool is also a link in the use
//! list of its value, newest first, so adding or dropping a use takes constant time.

use super::handles::{Arena, Handle, Raw};
use super::store::ValueData;
use super::{Body, Op, Owner, Value};
use crate::Type;
use smallvec::SmallVec;

pub(super) const NO_USE: u32 = u32::MAX;

/// The longest slices that are recycled. Longer ones are rare.
const RECYCLED: usize = 8;

type Values = Arena<Value, ValueData>;

/// A slice of the pool, with room to grow up to `capacity`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub len: u32,
    capacity: u32,
}

impl Span {
    #[inline]
    fn slots(self) -> std::ops::Range<u32> {
        self.start..self.start + self.len
    }
}

#[derive(Clone, Default)]
pub(super) struct OperandPool {
    values: Vec<Value>,
    pub links: Vec<Link>,
    /// For each capacity from 1, the first free slice. The rest are chained through `Link::next`.
    free: [Option<u32>; RECYCLED],
}

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub user: Op,
    pub prev: u32,
    pub next: u32,
}

/// One operand of one op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    /// The user.
    pub op: Op,
    /// Which of its operands.
    pub index: usize,
}

impl OperandPool {
    pub(super) fn reserve(&mut self, operands: usize) {
        self.values.reserve(operands);
        self.links.reserve(operands);
    }

    #[inline(always)]
    pub(super) fn get(&self, span: Span) -> &[Value] {
        &self.values[span.start as usize..span.start as usize + span.len as usize]
    }

    /// A slice that holds `operands` as the newest uses of their values.
    #[inline(always)]
    pub(super) fn allocate(&mut self, user: Op, operands: &[Value], values: &mut Values) -> Span {
        if operands.is_empty() { Span::default() } else { self.fill(user, operands, values) }
    }

    fn fill(&mut self, user: Op, operands: &[Value], values: &mut Values) -> Span {
        let len = operands.len() as u32;
        if let Some(start) = self.reuse(len) {
            for (slot, &value) in (start..).zip(operands) {
                self.link(slot, user, value, values);
            }
            return Span { start, len, capacity: len };
        }
        let start = self.values.len() as u32;
        for (slot, &value) in (start..).zip(operands) {
            let next = self.become_newest(slot, value, values);
            self.values.push(value);
            self.links.push(Link { user, prev: NO_USE, next });
        }
        Span { start, len, capacity: len }
    }

    /// A slice at the end for `len` operands, which [`OperandPool::link_after`] must fill.
    #[inline]
    pub(super) fn unlinked(&mut self, user: Op, len: u32) -> Span {
        let (start, filler) = (self.values.len() as u32, Value::from_raw(Raw::FILLER));
        for _ in 0..len {
            self.values.push(filler);
            self.links.push(Link { user, prev: NO_USE, next: NO_USE });
        }
        Span { start, len, capacity: len }
    }

    /// Makes `slot` the oldest use of `value`, after `prev`.
    #[inline]
    pub(super) fn link_after(&mut self, prev: u32, slot: u32, value: Value, values: &mut Values) {
        (self.values[slot as usize], self.links[slot as usize].prev) = (value, prev);
        match self.links.get_mut(prev as usize) {
            Some(prev) => prev.next = slot,
            None => values[value].first_use = slot,
        }
    }

    /// An empty slice with room for `capacity` operands. `user` and `filler` only fill new slots.
    fn make_room(&mut self, capacity: u32, user: Op, filler: Value) -> Span {
        let start = self.reuse(capacity).unwrap_or_else(|| {
            let (start, link) = (self.values.len(), Link { user, prev: NO_USE, next: NO_USE });
            self.values.resize(start + capacity as usize, filler);
            self.links.resize(start + capacity as usize, link);
            start as u32
        });
        Span { start, len: 0, capacity }
    }

    #[inline]
    fn reuse(&mut self, capacity: u32) -> Option<u32> {
        let free = self.free.get_mut(capacity as usize - 1)?;
        let start = (*free)?;
        *free = Some(self.links[start as usize].next).filter(|&next| next != NO_USE);
        Some(start)
    }

    #[inline]
    fn recycle(&mut self, span: Span) {
        if let Some(free) = self.free.get_mut((span.capacity as usize).wrapping_sub(1)) {
            self.links[span.start as usize].next = free.replace(span.start).unwrap_or(NO_USE);
        }
    }

    #[inline(always)]
    fn link(&mut self, slot: u32, user: Op, value: Value, values: &mut Values) {
        let next = self.become_newest(slot, value, values);
        self.values[slot as usize] = value;
        self.links[slot as usize] = Link { user, prev: NO_USE, next };
    }

    /// Puts `slot` at the head of the use list of `value`, and returns the old head.
    #[inline(always)]
    fn become_newest(&mut self, slot: u32, value: Value, values: &mut Values) -> u32 {
        let next = std::mem::replace(&mut values[value].first_use, slot);
        if let Some(next) = self.links.get_mut(next as usize) {
            next.prev = slot;
        }
        next
    }
}

/// The uses of a value, newest first.
#[derive(Clone)]
pub struct Uses<'a> {
    ir: &'a Body,
    slot: u32,
}

impl Iterator for Uses<'_> {
    type Item = Use;

    #[inline]
    fn next(&mut self) -> Option<Use> {
        let link = self.ir.operands.links.get(self.slot as usize)?;
        let index = (self.slot - self.ir.ops[link.user].operands.start) as usize;
        self.slot = link.next;
        Some(Use { op: link.user, index })
    }
}

impl Body {
    /// The values that `op` uses.
    #[inline]
    pub fn operands(&self, op: impl Into<Op>) -> &[Value] {
        self.operands_of(&self.ops[op.into()])
    }

    #[inline(always)]
    pub(crate) fn operands_of(&self, data: &super::OpData) -> &[Value] {
        self.operands.get(data.operands)
    }

    /// The operand of `op` at `index`.
    #[inline]
    pub fn operand(&self, op: impl Into<Op>, index: usize) -> Value {
        self.operands(op)[index]
    }

    /// The types of the operands of `op`.
    pub fn operand_types(&self, op: impl Into<Op>) -> SmallVec<[Type; 4]> {
        self.types(self.operands(op))
    }

    /// The uses of `value`, newest first.
    #[inline]
    pub fn uses(&self, value: Value) -> Uses<'_> {
        Uses { ir: self, slot: self.values[value].first_use }
    }

    /// The ops that use `value`, newest use first. An op that uses it twice comes twice.
    #[inline]
    pub fn users(&self, value: Value) -> impl Iterator<Item = Op> + Clone {
        let link = |slot: u32| self.operands.links.get(slot as usize);
        std::iter::successors(link(self.values[value].first_use), move |at| link(at.next))
            .map(|link| link.user)
    }

    /// The ops that use any result of `op`, once for each use.
    pub fn result_users(&self, op: impl Into<Op>) -> impl Iterator<Item = Op> {
        self.results(op).iter().flat_map(|&result| self.users(result))
    }

    /// Whether anything uses `value`.
    #[inline]
    pub fn has_uses(&self, value: Value) -> bool {
        self.values[value].first_use != NO_USE
    }

    /// The use of `value`, if it has exactly one.
    #[inline]
    pub fn only_use(&self, value: Value) -> Option<Use> {
        let mut uses = self.uses(value);
        let first = uses.next();
        if uses.slot == NO_USE { first } else { None }
    }

    /// Whether nothing uses any result of `op`.
    #[inline]
    pub fn is_unused(&self, op: impl Into<Op>) -> bool {
        !self.results(op).iter().any(|&result| self.has_uses(result))
    }

    /// Makes `value` the operand of `op` at `index`.
    pub fn set_operand(&mut self, op: impl Into<Op>, index: usize, value: Value) {
        let op = op.into();
        let span = self.ops[op].operands;
        assert!(index < span.len as usize, "{} has no operand {index}", self.name(op));
        self.rebind(span.start + index as u32, value);
    }

    /// Replaces all the operands of `op`.
    pub fn set_operands(&mut self, op: impl Into<Op>, values: &[Value]) {
        let op = op.into();
        self.release_operands(op);
        self.ops[op].operands = self.operands.allocate(op, values, &mut self.values);
        self.touch(op);
    }

    /// Adds an operand at the end, in amortised constant time.
    pub fn push_operand(&mut self, op: impl Into<Op>, value: Value) {
        let op = op.into();
        let mut span = self.ops[op].operands;
        if span.len == span.capacity {
            let old = span;
            span =
                Span { len: old.len, ..self.operands.make_room((2 * old.len).max(2), op, value) };
            for (from, to) in old.slots().zip(span.slots()) {
                self.relocate(from, to);
            }
            self.operands.recycle(old);
        }
        self.operands.link(span.start + span.len, op, value, &mut self.values);
        self.ops[op].operands = Span { len: span.len + 1, ..span };
        self.touch(op);
    }

    /// Drops the operands that `keep` refuses, given each one's index and value.
    pub fn retain_operands(
        &mut self,
        op: impl Into<Op>,
        mut keep: impl FnMut(usize, Value) -> bool,
    ) {
        let op = op.into();
        let span = self.ops[op].operands;
        let mut len = 0;
        for (index, slot) in span.slots().enumerate() {
            if keep(index, self.operands.values[slot as usize]) {
                self.relocate(slot, span.start + len);
                len += 1;
            } else {
                self.unlink(slot);
            }
        }
        if len != span.len {
            self.ops[op].operands.len = len;
            self.touch(op);
        }
    }

    /// Makes every use of `old` a use of `new`.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        if self.journal.is_some() || old == new {
            while old != new && self.has_uses(old) {
                self.rebind(self.values[old].first_use, new);
            }
            return;
        }
        let mut slot = std::mem::replace(&mut self.values[old].first_use, NO_USE);
        while let Some(&Link { user, next, .. }) = self.operands.links.get(slot as usize) {
            self.operands.link(slot, user, new, &mut self.values);
            self.revision.0 += 1;
            slot = next;
        }
    }

    /// Makes the uses of `old` that `select` accepts uses of `new`.
    pub fn replace_uses_if(
        &mut self,
        old: Value,
        new: Value,
        mut select: impl FnMut(&Body, Use) -> bool,
    ) {
        let mut slot = self.values[old].first_use;
        if old == new {
            return;
        }
        loop {
            let mut uses = Uses { ir: self, slot };
            let Some(at) = uses.next() else { break };
            let current = std::mem::replace(&mut slot, uses.slot);
            if select(self, at) {
                self.rebind(current, new);
            }
        }
    }

    #[inline]
    pub(super) fn release_operands(&mut self, op: Op) {
        let span = std::mem::take(&mut self.ops[op].operands);
        for slot in span.slots() {
            self.unlink(slot);
        }
        self.operands.recycle(span);
    }

    fn rebind(&mut self, slot: u32, value: Value) {
        let user = self.operands.links[slot as usize].user;
        self.touch(user);
        self.unlink(slot);
        self.operands.link(slot, user, value, &mut self.values);
    }

    #[inline(always)]
    fn unlink(&mut self, slot: u32) {
        let Link { prev, next, .. } = self.operands.links[slot as usize];
        let value = self.operands.values[slot as usize];
        self.point_neighbours(value, prev, next, [next, prev]);
        // With one use left or none, the definition may now be dead or foldable into its user.
        if self.journal.is_some() {
            self.touch_if_seldom_used(value);
        }
    }

    #[inline(never)]
    fn touch_if_seldom_used(&mut self, value: Value) {
        if self.users(value).nth(1).is_none() {
            self.touch_definition(value);
        }
    }

    /// Moves a use to another slot, keeping its place in the use list.
    fn relocate(&mut self, from: u32, to: u32) {
        let (link, value) =
            (self.operands.links[from as usize], self.operands.values[from as usize]);
        self.operands.links[to as usize] = link;
        self.operands.values[to as usize] = value;
        self.point_neighbours(value, link.prev, link.next, [to, to]);
    }

    /// Sets what follows `prev` and what precedes `next` in the use list of `value`.
    #[inline]
    fn point_neighbours(&mut self, value: Value, prev: u32, next: u32, [after, before]: [u32; 2]) {
        match self.operands.links.get_mut(prev as usize) {
            Some(prev) => prev.next = after,
            None => self.values[value].first_use = after,
        }
        if let Some(next) = self.operands.links.get_mut(next as usize) {
            next.prev = before;
        }
    }

    pub(super) fn touch_definition(&mut self, value: Value) {
        if let (Owner::Op(op), Some(journal)) = (self.values[value].owner(), &mut self.journal) {
            journal.push(op);
        }
    }
}
