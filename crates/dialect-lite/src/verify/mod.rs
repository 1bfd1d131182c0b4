//! Checks an op against its row of the table, and then against rules of its own.

mod dims;
mod indexing;
mod products;
mod shapes;

use crate::attrs::{self, External, KERNEL_TYPE, MIRROR_MODE, Sparsity};
use crate::quant::storage_type;
use crate::table::{AttrKind, Group, Row, Tfl};
use atoll_dialect_tf::types::drop_subtypes;
use atoll_ir_core::prelude::*;

pub(crate) fn verify(ir: &Body, op: Op) -> Result {
    let kind = Tfl::of(ir.def(op)).expect("only the table's ops have this verifier");
    let row = kind.row();
    for (&key, rule) in row.keys.iter().zip(row.attrs) {
        if !ir.attr(op, key).map_or(!rule.is_required, |attr| fits(rule.kind, attr)) {
            return Err(ir.error(
                op,
                format_args!("needs {} as its attribute `{key}`", describe(rule.kind)),
            ));
        }
    }
    check_values(ir, op, "operand", ir.operands(op), row.operands)?;
    check_values(ir, op, "result", ir.results(op), row.results)?;
    check_ties(ir, op, row)?;
    shapes::check(ir, op, kind).map_err(|fault| ir.error(op, fault))
}

fn check_values(ir: &Body, op: Op, what: &str, values: &[Value], groups: &[Group]) -> Result {
    for (index, &value) in values.iter().enumerate() {
        let (ty, group) = (ir.ty(value), groups[index.min(groups.len() - 1)]);
        let (least, most) = (usize::from(group.ranks.0), usize::from(group.ranks.1));
        let wanted = match ty.rank() {
            _ if ty == Type::NONE && group.is_optional => continue,
            _ if !ty.is_tensor() => "a tensor".into(),
            _ if !group.elements.is_empty() && !group.elements.contains(&ty.element()) => {
                format!(
                    "a tensor of {}",
                    Vec::from_iter(group.elements.iter().map(|it| it.text())).join(" or ")
                )
            }
            Some(rank) if least == most && rank != least => format!("of rank {least}"),
            Some(rank) if rank < least => format!("of rank {least} or more"),
            Some(rank) if rank > most => format!("of rank {most} or less"),
            _ => continue,
        };
        return Err(ir.error(op, format_args!("needs {what} {index} to be {wanted}, not `{ty}`")));
    }
    Ok(())
}

/// Quantized values are left out: they differ in their scales, and floats may have such weights.
fn check_ties(ir: &Body, op: Op, row: &Row) -> Result {
    let mut first = None;
    for (values, groups) in [(ir.operands(op), row.operands), (ir.results(op), row.results)] {
        for (index, &value) in values.iter().enumerate() {
            let ty = ir.ty(value);
            if !groups[index.min(groups.len() - 1)].is_tied
                || !ty.is_tensor()
                || storage_type(ty).is_some()
            {
                continue;
            }
            let first: Type = *first.get_or_insert(ty);
            if drop_subtypes(first.element()) != drop_subtypes(ty.element()) {
                let fault = format!("needs the same type of element in `{first}` and `{ty}`");
                return Err(ir.error(op, fault));
            }
        }
    }
    Ok(())
}

fn fits(kind: AttrKind, attr: &Attr) -> bool {
    let is_list_of = |ty| attr.as_array().is_some_and(|all| all.iter().all(|it| is_number(it, ty)));
    match kind {
        AttrKind::I32(least, most) => {
            let range = i64::from(least)..=i64::from(most);
            is_number(attr, Type::I32) && attr.as_int().is_some_and(|int| range.contains(&int))
        }
        AttrKind::I64 => is_number(attr, Type::I64),
        AttrKind::F32 => is_number(attr, Type::F32),
        AttrKind::Bool => is_number(attr, Type::I1),
        AttrKind::I64s => is_list_of(Type::I64),
        AttrKind::F32s => is_list_of(Type::F32),
        AttrKind::Unit => *attr == Attr::Unit,
        AttrKind::Str => attr.as_bytes().is_some(),
        AttrKind::OneOf(cases) => attr.as_str().is_some_and(|case| cases.contains(&case)),
        AttrKind::AnyType => attr.as_type().is_some(),
        AttrKind::Elements => attr.ty().is_some_and(Type::is_tensor),
        AttrKind::ConstBytes => attrs::as_const_bytes(attr).is_some(),
        AttrKind::KernelType => KERNEL_TYPE.index(attr).is_some(),
        AttrKind::MirrorMode => MIRROR_MODE.index(attr).is_some(),
        AttrKind::Sparsity => Sparsity::of(attr).is_some(),
        AttrKind::External => External::of(attr).is_some(),
    }
}

fn is_number(attr: &Attr, ty: Type) -> bool {
    matches!(attr, Attr::Bool(_) | Attr::Int(..) | Attr::Float(..)) && attr.ty() == Some(ty)
}

fn describe(kind: AttrKind) -> String {
    match kind {
        AttrKind::I32(i32::MIN, _) => "an `i32`",
        AttrKind::I32(least, i32::MAX) => return format!("an `i32` of at least {least}"),
        AttrKind::I32(least, most) => return format!("an `i32` from {least} to {most}"),
        AttrKind::OneOf(cases) => return format!("one of {cases:?}"),
        AttrKind::I64 => "an `i64`",
        AttrKind::I64s => "an array of `i64`",
        AttrKind::F32 => "an `f32`",
        AttrKind::F32s => "an array of `f32`",
        AttrKind::Bool => "`true` or `false`",
        AttrKind::Unit => "`unit`",
        AttrKind::Str => "a string",
        AttrKind::AnyType => "a type",
        AttrKind::Elements => "a constant tensor",
        AttrKind::ConstBytes => "a `#tfl<const_bytes ...>`",
        AttrKind::KernelType => "a `#tfl<lstm_kernel_type_attr ...>`",
        AttrKind::MirrorMode => "a `#tfl<mirror_pad_attr ...>`",
        AttrKind::Sparsity => "a `#tfl.sparsity_parameter`",
        AttrKind::External => "a `#tfl.external_buffer`",
    }
    .into()
}

/// Whether `op` is of the table, has the right numbers of values, and verifies.
pub(crate) fn is_valid(ir: &Body, op: Op) -> bool {
    let fits = |count: usize, groups: &[Group]| match groups.last() {
        Some(last) if last.is_list => count + 1 >= groups.len(),
        _ => count == groups.len(),
    };
    Tfl::of(ir.def(op)).map(Tfl::row).is_some_and(|row| {
        fits(ir.operands(op).len(), row.operands)
            && fits(ir.results(op).len(), row.results)
            && verify(ir, op).is_ok()
    })
}
