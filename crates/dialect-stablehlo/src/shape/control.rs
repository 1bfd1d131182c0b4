//! The rules of control flow, calls and tuples.

use super::site::{Checked, Site, distinct_axes, require};
use crate::attrs::OUTPUT_OPERAND_ALIAS;
use crate::code::Code;
use crate::hlo::axes;
use crate::types::agree;
use atoll_ir_core::{Attr, Type, TypeKind};
use smallvec::smallvec;

pub(super) fn branches(site: Site<'_>) -> Checked {
    require!(
        site.op.code == Code::If || site.element(0) == Type::I32,
        "needs its index as an `i32`"
    );
    let declared = site.op.ir.result_types(site.op.op);
    for region in 0..site.op.ir.regions(site.op.op).len() {
        site.expect_region(region, &[], &declared)?;
    }
    Ok(declared)
}

pub(super) fn while_loop(site: Site<'_>) -> Checked {
    let declared = site.op.ir.result_types(site.op.op);
    for types in [site.operands, &declared] {
        site.expect_region(0, types, &[Type::scalar(Type::I1)])?;
        site.expect_region(1, types, types)?;
    }
    Ok(declared)
}

pub(super) fn tuple_element(site: Site<'_>) -> Checked {
    let (tuple, index) = (site.operands[0], site.op.int("index"));
    let item = within(tuple, &[index as usize]);
    Ok(smallvec![item.ok_or_else(|| format!("finds no element {index} in a `{tuple}`"))?])
}

/// The type that `path` leads to in nested tuples.
fn within(ty: Type, path: &[usize]) -> Option<Type> {
    path.iter().try_fold(ty, |ty, &index| match *ty.kind() {
        TypeKind::Tuple(items) => items.get(index).copied(),
        _ => None,
    })
}

pub(super) fn composite(site: Site<'_>) -> Checked {
    let name = site.op.attr("name").and_then(Attr::as_str).unwrap_or_default();
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_$".contains(c))
    };
    let is_sound = name.contains('.') && name.split('.').all(is_word);
    require!(is_sound, "needs a name such as `library.op`, not `{}`", name.escape_debug());
    Ok(site.op.ir.result_types(site.op.op))
}

pub(super) fn custom_call(site: Site<'_>) -> Checked {
    let (op, declared) = (site.op, site.op.ir.result_types(site.op.op));
    let array = |key| op.attr(key).and_then(Attr::as_array);
    require!((0..=4).contains(&op.int("api_version")), "needs an `api_version` from 0 to 4");
    match (op.attr("backend_config"), op.int("api_version") == 4) {
        (None, _) | (Some(Attr::Dict(_)), true) | (Some(Attr::Str(_)), false) => {}
        _ => return Err(
            "needs a dictionary as its `backend_config` with `api_version` 4, and else a string"
                .into(),
        ),
    }
    let mut called = array("called_computations").unwrap_or_default().iter();
    require!(
        called.all(|it| it.as_symbol().is_some()),
        "needs names of functions in `called_computations`"
    );

    let results = match declared[..] {
        [only] => only,
        _ => Type::new(TypeKind::Tuple(&declared)),
    };
    match (array("operand_layouts"), array("result_layouts")) {
        (None, None) => {}
        (Some(of_operands), Some(of_results)) => {
            check_layouts("operand_layouts", of_operands, site.operands)?;
            let items =
                if let TypeKind::Tuple(items) = *results.kind() { items } else { &declared };
            check_layouts("result_layouts", of_results, items)?;
        }
        _ => {
            return Err(
                "needs layouts for both its operands and its results, or for neither".into()
            );
        }
    }
    for alias in array("output_operand_aliases").unwrap_or_default() {
        let fields = OUTPUT_OPERAND_ALIAS
            .fields(alias)
            .ok_or("needs only aliases in `output_operand_aliases`")?;
        let [operand, inside, output] =
            ["operand_index", "operand_tuple_indices", "output_tuple_indices"]
                .map(|key| axes(fields.get(key)));
        let operand =
            operand.first().and_then(|&index| within(*site.operands.get(index)?, &inside));
        let is_sound = operand.zip(within(results, &output)).is_some_and(|(a, b)| agree(a, b));
        require!(is_sound, "has no operand and result of one type for `{alias}`");
    }
    Ok(declared)
}

fn check_layouts(key: &str, layouts: &[Attr], types: &[Type]) -> Checked<()> {
    require!(layouts.len() == types.len(), "needs {} layout(s) in `{key}`", types.len());
    for (layout, &ty) in layouts.iter().zip(types) {
        let rank = ty.rank().unwrap_or(0);
        let is_order = layout.ty() == Some(Type::tensor(&[rank as i64], Type::INDEX));
        if ty.rank().is_some() || !ty.is_tensor() {
            require!(is_order, "needs an order of the dimensions of `{ty}` in `{key}`");
            distinct_axes(key, &axes(Some(layout)), rank)?;
        }
    }
    Ok(())
}
