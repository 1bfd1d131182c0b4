//! Holds an op to what the table declares about its operands, results and attributes.

use super::check::{Check, ensure};
use crate::TfTraits;
use crate::table::constraints::{LIST, TypeSet, allows, describe};
use atoll_ir_core::ops::{OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES};
use atoll_ir_core::{Attr, Key, Result, Value};

pub(super) fn verify(c: Check<'_>) -> Result {
    let constraints = c.kind.constraints();
    for (&key, rule) in c.kind.def().properties().iter().zip(constraints.attrs) {
        ensure!(c, rule.allows(c.attr(key)), "needs {} as its attribute `{key}`", rule.describe());
    }
    let sizes = |flag, key| c.kind.traits().contains(flag).then_some(key);
    let operand_sizes = sizes(TfTraits::OPERAND_SEGMENTS, OPERAND_SEGMENT_SIZES);
    verify_groups(c, "operand", c.inputs, constraints.operands, operand_sizes)?;
    let result_sizes = sizes(TfTraits::RESULT_SEGMENTS, RESULT_SEGMENT_SIZES);
    verify_groups(c, "result", c.outputs, constraints.results, result_sizes)
}

/// Most ops have one value in each group.
#[inline]
fn verify_groups(
    c: Check<'_>,
    what: &str,
    values: &[Value],
    groups: &[TypeSet],
    sizes_key: Option<Key>,
) -> Result {
    let mut pairs = groups.iter().zip(c.types(values));
    if sizes_key.is_none()
        && values.len() == groups.len()
        && pairs.all(|(&set, ty)| allows(set, ty))
    {
        return Ok(());
    }
    verify_lists(c, what, values, groups, sizes_key)
}

#[inline(never)]
fn verify_lists(
    c: Check<'_>,
    what: &str,
    values: &[Value],
    groups: &[TypeSet],
    sizes_key: Option<Key>,
) -> Result {
    let sizes = sizes_key.map(|key| group_sizes(c, key, groups.len(), values.len())).transpose()?;
    // Without an attribute that says otherwise, the lists share the spare values equally.
    let lists = groups.iter().filter(|&set| set & LIST != 0).count();
    let share = (values.len() + lists).saturating_sub(groups.len()) / lists.max(1);
    let mut values = c.types(values).enumerate();
    for (group, &set) in groups.iter().enumerate() {
        let size = match &sizes {
            Some(sizes) => sizes[group] as usize,
            None if set & LIST != 0 => share,
            None => 1,
        };
        // The items of a long list mostly have one type.
        let mut last = None;
        for (index, ty) in values.by_ref().take(size) {
            ensure!(
                c,
                last.replace(ty) == Some(ty) || allows(set, ty),
                "has {what} {index} of type `{ty}`, but needs {}",
                describe(set)
            );
        }
    }
    Ok(())
}

/// The sizes in the attribute `key`, which must divide `total` values among `groups` groups.
fn group_sizes(c: Check<'_>, key: Key, groups: usize, total: usize) -> Result<Vec<i64>> {
    let sizes = c.attr(key).map_or(Some(vec![0; groups]), Attr::to_ints).unwrap_or_default();
    let is_size = |size: &i64| (0..=total as i64).contains(size);
    let divides = sizes.len() == groups
        && sizes.iter().all(is_size)
        && sizes.iter().sum::<i64>() == total as i64;
    ensure!(c, divides, "needs `{key}` to hold {groups} sizes that add up to {total}");
    Ok(sizes)
}
