//! The custom syntax of the ops.
//!
//! Most are written `name %operands, label = value, ... {attributes} : types`, and differ only in
//! their labels and in how their types are shortened.

mod heads;
mod labels;
mod regions;
pub(crate) mod sdy;
mod types;

use crate::code::{Code, Family};
use crate::hlo::Hlo;
use crate::older::modernized;
use crate::signature::is_default;
use atoll_ir_core::{Body, Key, NewOp, Op, Parser, Printer, Result};
use heads::Head;
use smallvec::SmallVec;

pub(crate) fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    let (Some(code), Some(family)) = (Code::of(op.def), Family::of(op.def)) else {
        return Err(p.expected("an op of StableHLO"));
    };
    match code {
        Code::Constant | Code::ChloConstant => return parse_constant(p, op),
        Code::OptimizationBarrier => return parse_barrier(p, op),
        Code::Reduce => return regions::parse_reduce(p, op),
        Code::While => return regions::parse_while(p, op),
        Code::ChloScan => return regions::parse_scan(p, op),
        _ => {}
    }
    let mut head = Head { code, family, operands: SmallVec::new(), attrs: Vec::new() };
    head.parse(p)?;
    op.attrs = head.merged_with(modernized(op.def, p.optional_dict()?));
    types::parse(code, family, &head.operands, p, op)
}

pub(crate) fn print(ir: &Body, op: Op, p: &mut Printer<'_>) {
    let op = Hlo::assume(ir, op);
    match op.code {
        Code::Constant | Code::ChloConstant => print_constant(op, p),
        Code::OptimizationBarrier => print_barrier(op, p),
        Code::Reduce => regions::print_reduce(op, p),
        Code::While => regions::print_while(op, p),
        _ => {
            let mut written = heads::print(op, p);
            let own = ir.def(op.op).properties().iter().copied();
            written
                .extend(own.filter(|key: &Key| op.attr(key).is_some_and(|it| is_default(key, it))));
            p.attr_dict(op.op, &written);
            types::print(op, p);
        }
    }
}

/// Reads `{attributes} dense<1> : tensor<i32>`. A quantized constant, whose value has another type
/// than its result, is written `() <{value = ...}> : () -> type`.
fn parse_constant(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    if p.eat("(") {
        p.expect(")")?;
        if p.eat("<") {
            op.attrs = p.dict()?;
            p.expect(">")?;
        }
        op.attrs = p.optional_dict()?.merged(&op.attrs);
        p.expect(":")?;
        return types::parse_signature(&[], p, op);
    }
    let attrs = p.optional_dict()?;
    let (error, value) = (p.here(), p.attr()?);
    let Some(ty) = value.ty() else {
        return Err(atoll_ir_core::Diagnostic::error(error, "expected a constant tensor"));
    };
    op.results.push(ty);
    op.attrs = attrs.with("value", value);
    Ok(())
}

fn print_constant(op: Hlo<'_>, p: &mut Printer<'_>) {
    match op.attr("value") {
        Some(value) if value.ty().as_slice() == &op.ir.result_types(op.op)[..] => {
            p.attr_dict(op.op, &["value"]);
            p.text(" ");
            p.attrs().attr(value);
        }
        value => {
            p.text("() <");
            p.attrs().dict(value.map(|value| ("value", value)).into_iter());
            p.text(">");
            p.attr_dict(op.op, &["value"]);
            p.text(" : ");
            p.op_signature(op.op);
        }
    }
}

/// Reads `{attributes} %a, %b : t, u`, or `{attributes}()`.
fn parse_barrier(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    op.attrs = p.optional_dict()?;
    if p.eat("(") {
        return p.expect(")");
    }
    p.typed_operands(op)?;
    op.results = p.ir().types(&op.operands);
    Ok(())
}

fn print_barrier(op: Hlo<'_>, p: &mut Printer<'_>) {
    p.attr_dict(op.op, &[]);
    if op.operands().is_empty() {
        p.text("()");
    }
    p.typed_values(op.operands());
}
