//! The types at the end of an op, which are shortened where some imply the others.

use crate::code::{Code, Family};
use crate::hlo::Hlo;
use crate::types::part;
use atoll_ir_core::{Diagnostic, NewOp, Operand, Parser, Printer, Result, Type, TypeKind, Types};
use smallvec::smallvec;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// `(t, u) -> v`.
    Full,
    /// The type of the result, if it implies those of the operands, and else as `Full`.
    Result,
    /// `predicate, result`, if both choices have the result's type, and else as `Full`.
    Select,
    /// `t, u -> v`.
    Arrow,
    /// `t, u`, or nothing at all.
    Operands,
}

fn style(code: Code, family: Family) -> Style {
    use Code::*;
    match code {
        Select => Style::Select,
        Return => Style::Operands,
        Compare | IsFinite => Style::Full,
        AfterAll | Cholesky | CreateToken | Iota | PartitionId | ReplicaId | Reverse | Tuple => {
            Style::Result
        }
        ChloTopK => Style::Arrow,
        _ if !code.is_elementwise() => Style::Full,
        _ if family == Family::Chlo => Style::Arrow,
        _ => Style::Result,
    }
}

/// The types of `count` operands, as a result of type `result` implies them.
fn implied(code: Code, result: Type, count: usize) -> Types {
    match (code, *result.kind()) {
        (Code::Tuple, TypeKind::Tuple(items)) => items.into(),
        (Code::Complex, _) => smallvec![result.with_element(part(result.element())); count],
        _ => smallvec![result; count],
    }
}

pub(super) fn parse(
    code: Code,
    family: Family,
    operands: &[Operand],
    p: &mut Parser<'_>,
    op: &mut NewOp,
) -> Result {
    let style = style(code, family);
    if style == Style::Operands && operands.is_empty() {
        return Ok(());
    }
    p.expect(":")?;
    let (loc, is_full) = (p.here(), p.peek() == Some(b'('));
    let types = match style {
        Style::Operands => p.type_list()?,
        Style::Arrow => {
            let types = p.type_list()?;
            p.expect("->")?;
            if p.peek() == Some(b'(') {
                p.list("(", ")", |p| p.ty().map(|ty| op.results.push(ty)))?;
            } else {
                op.results.push(p.ty()?);
            }
            types
        }
        Style::Result if !is_full => {
            op.results.push(p.ty()?);
            implied(code, op.results[0], operands.len())
        }
        Style::Select if !is_full => {
            let &[predicate, result] = &p.type_list()?[..] else {
                return Err(Diagnostic::error(
                    loc,
                    "expected the types of a predicate and a result",
                ));
            };
            op.results.push(result);
            smallvec![predicate, result, result]
        }
        _ => return parse_signature(operands, p, op),
    };
    p.resolve_all(operands, &types, op)
}

/// Reads `(t, u) -> v`.
pub(super) fn parse_signature(operands: &[Operand], p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    let types;
    (types, op.results) = p.signature()?;
    p.resolve_all(operands, &types, op)
}

pub(super) fn print(op: Hlo<'_>, p: &mut Printer<'_>) {
    let (style, operands) = (style(op.code, op.family()), op.ir.operand_types(op.op));
    if style == Style::Operands && operands.is_empty() {
        return;
    }
    p.text(" : ");
    match (style, &op.ir.result_types(op.op)[..]) {
        (Style::Operands, _) => p.value_types(op.operands()),
        (Style::Arrow, results) => {
            p.value_types(op.operands());
            p.text(if results.len() == 1 { " -> " } else { " -> (" });
            p.value_types(op.results());
            p.text(if results.len() == 1 { "" } else { ")" });
        }
        (Style::Result, &[result]) if operands == implied(op.code, result, operands.len()) => {
            p.text(result.text());
        }
        (Style::Select, &[result]) if operands.get(1..) == Some(&[result; 2]) => {
            p.value_types(&[op.operands()[0], op.results()[0]]);
        }
        _ => p.op_signature(op.op),
    }
}
