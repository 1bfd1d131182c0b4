//! What the code that [`tf_op!`](crate::tf_op) and [`tf_view!`](crate::tf_view) write calls.

pub use atoll_ir_core::{Attr, Body, Builder, Bytes, Dict, Key, Type, Value, view};
pub use pastey::paste;

use crate::{Tf, TfTraits};
use atoll_ir_core::Op;
use atoll_ir_core::ops::{OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES};
use smallvec::SmallVec;
use std::ops::Range;

/// How the operands or the results of a kind of op divide among their names.
#[derive(Clone, Copy)]
pub struct Groups {
    are_results: bool,
    is_list: &'static [bool],
}

impl Groups {
    pub const fn operands(is_list: &'static [bool]) -> Self {
        Groups { are_results: false, is_list }
    }

    pub const fn results(is_list: &'static [bool]) -> Self {
        Groups { are_results: true, is_list }
    }

    #[inline(always)]
    pub fn get(self, ir: &Body, op: Op, group: usize) -> &[Value] {
        &self.values(ir, op)[self.range(ir, op, group)]
    }

    /// `self` and `group` are constants in each accessor, so the usual cases fold to an index.
    #[inline(always)]
    pub fn range(self, ir: &Body, op: Op, group: usize) -> Range<usize> {
        let count = |flags: &[bool]| flags.iter().filter(|&&is_list| is_list).count();
        let (lists, lists_before) = (count(self.is_list), count(&self.is_list[..group]));
        if lists_before == 0 && !self.is_list[group] {
            return group..group + 1;
        }
        if lists == lists_before {
            let from_end = self.is_list.len() - group;
            let start = self.values(ir, op).len() - from_end;
            return start..start + 1;
        }
        if lists > 1
            && let Some(range) = self.segment(ir, op, group)
        {
            return range;
        }
        // Without an attribute that says otherwise, the lists are equally long.
        let length = (self.values(ir, op).len() + lists - self.is_list.len()) / lists;
        let start = group - lists_before + lists_before * length;
        start..start + if self.is_list[group] { length } else { 1 }
    }

    fn segment(self, ir: &Body, op: Op, group: usize) -> Option<Range<usize>> {
        let key = if self.are_results { RESULT_SEGMENT_SIZES } else { OPERAND_SEGMENT_SIZES };
        if !ir.def(op).properties().contains(&key) {
            return None;
        }
        let sizes = ir.attr(op, key)?.to_ints()?;
        let start = sizes[..group].iter().sum::<i64>() as usize;
        Some(start..start + sizes[group] as usize)
    }

    #[inline]
    fn values(self, ir: &Body, op: Op) -> &[Value] {
        if self.are_results { ir.results(op) } else { ir.operands(op) }
    }
}

/// Adds an op from its groups of operands and results, whose sizes it records if the kind asks for that.
pub fn build(
    b: &mut Builder<'_>,
    kind: Tf,
    operands: &[&[Value]],
    results: &[&[Type]],
    mut attrs: Vec<(Key, Attr)>,
) -> Op {
    if kind.traits().contains(TfTraits::OPERAND_SEGMENTS) {
        attrs.push((OPERAND_SEGMENT_SIZES, sizes(operands)));
    }
    if kind.traits().contains(TfTraits::RESULT_SEGMENTS) {
        attrs.push((RESULT_SEGMENT_SIZES, sizes(results)));
    }
    b.op(kind, &joined(operands), &joined(results), Dict::from_entries(attrs))
}

fn sizes<T>(groups: &[&[T]]) -> Attr {
    Attr::dense_array(Type::I32, &Vec::from_iter(groups.iter().map(|group| group.len() as i64)))
}

fn joined<T: Copy>(groups: &[&[T]]) -> SmallVec<[T; 8]> {
    let mut all = SmallVec::new();
    for group in groups {
        all.extend_from_slice(group);
    }
    all
}
