//! The printed names of results: an op with several outputs names each as the registry does.

use crate::{Tf, TfTraits};
use atoll_ir_core::ops::RESULT_SEGMENT_SIZES;
use atoll_ir_core::{Attr, Body, Op};
use std::borrow::Cow;

/// The name of the output that starts at result `index`, if one starts there.
pub(super) fn result_name(ir: &Body, op: Op, index: usize) -> Option<Cow<'static, str>> {
    let (kind, count) = (Tf::of(ir, op)?, ir.results(op).len());
    let is_segmented = kind.traits().contains(TfTraits::RESULT_SEGMENTS);
    if count < 2 && !is_segmented {
        return None;
    }
    let outputs = kind.signature().map(|signature| signature.outputs()).filter(|o| o.len() > 1)?;
    let segments = ir.attr(op, RESULT_SEGMENT_SIZES).and_then(Attr::to_ints);
    let lists = outputs.clone().filter(|output| output.is_list()).count();
    let list_size = (count + lists).checked_sub(outputs.len())? / lists.max(1);
    let mut start = 0;
    for (group, output) in outputs.enumerate() {
        let size = match &segments {
            Some(sizes) if is_segmented => usize::try_from(*sizes.get(group)?).ok()?,
            _ if output.is_list() => list_size,
            _ => 1,
        };
        if start == index && size > 0 {
            return Some(output.name().into());
        }
        start = start.checked_add(size)?;
    }
    None
}
