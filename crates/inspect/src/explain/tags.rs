//! Numbers that ride in locations. Passes keep an op's location as they move, copy and rewrite it,
//! so a number finds the op again, and no pass needs to know.

use atoll_ir_core::LocKind;
use atoll_ir_core::prelude::*;

pub(super) const CLUSTER: &str = "atoll.cluster";
pub(super) const OP: &str = "atoll.op";

pub(super) fn add(ir: &mut Body, op: Op, kind: &str, number: usize) {
    let tag = Attr::array([Attr::string(kind), Attr::int(number as i64, Type::I64)]);
    ir.set_loc(op, Loc::fused_with([ir.loc(op).clone()], Some(tag)));
}

/// The numbers in `loc`, newest first, but for those of the calls that the op was inlined through.
pub(super) fn own<'a>(loc: &'a Loc, kind: &'a str) -> impl Iterator<Item = usize> + 'a {
    let mut pending = vec![loc];
    let parts = std::iter::from_fn(move || {
        let loc = pending.pop()?;
        match loc.kind() {
            Some(LocKind::Name(_, inner) | LocKind::CallSite(inner, _)) => pending.push(inner),
            Some(LocKind::Fused(parts, _)) => pending.extend(parts.iter().rev()),
            _ => {}
        }
        Some(loc)
    });
    parts.filter_map(move |part| number(part, kind))
}

/// All the numbers in `loc`.
pub(super) fn all<'a>(loc: &'a Loc, kind: &'a str) -> impl Iterator<Item = usize> + 'a {
    loc.parts().filter_map(move |part| number(part, kind))
}

fn number(loc: &Loc, kind: &str) -> Option<usize> {
    let LocKind::Fused(_, Some(tag)) = loc.kind()? else { return None };
    let [name, number] = tag.as_array()? else { return None };
    if name.as_str() == Some(kind) { usize::try_from(number.as_int()?).ok() } else { None }
}
