//! Finds what is done with a handle, through identities, control flow and calls.

use super::Site;
use super::versions::Callees;
use crate::prelude::*;
use std::collections::VecDeque;

/// A value of a function of the module, or of the one that is being rewritten.
pub(super) type Place = (Option<Func>, Value);

/// The ops that take one of `handles` as their first operand, nearest first, with their functions.
pub(super) fn of<'a>(
    site: &'a Site<'_>,
    handles: impl IntoIterator<Item = Place>,
) -> Vec<(&'a Body, Op)> {
    let mut pending: VecDeque<Place> = handles.into_iter().collect();
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while let Some(place @ (func, handle)) = pending.pop_front() {
        if !seen.insert(place) {
            continue;
        }
        let ir = func.map_or(&*site.ir, |func| site.versions.original(site.module, func));
        for Use { op, index } in ir.uses(handle).collect::<Vec<_>>().into_iter().rev() {
            if matches!(Tf::of(ir, op), Some(Tf::Identity | Tf::IdentityN | Tf::While)) {
                pending.extend(ir.results(op).get(index).map(|&result| (func, result)));
            }
            match Callees::of(site.module, ir, op) {
                Some(callees) => {
                    let index = index.checked_sub(callees.first_arg);
                    pending.extend(index.into_iter().flat_map(|i| args(site, &callees.funcs, i)));
                }
                None if index == 0 => found.push((ir, op)),
                None => {}
            }
        }
    }
    found
}

/// The argument at `index` of each of `funcs`.
pub(super) fn args(site: &Site<'_>, funcs: &[Func], index: usize) -> Vec<Place> {
    let arg = |&func: &Func| {
        Some((Some(func), *site.versions.original(site.module, func).func_args().get(index)?))
    };
    funcs.iter().filter_map(arg).collect()
}
