//! What the ops share that return their operand and have no [`Code`](crate::Code).

use crate::types::agree;
use atoll_ir_core::{Body, NewOp, Op, Operand, Parser, Printer, Result};

/// Reads `: type`, or `: (type) -> type`.
pub(crate) fn parse_types(operand: Operand, p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    p.expect(":")?;
    let types;
    (types, op.results) = match p.peek() {
        Some(b'(') => p.signature()?,
        _ => p.type_list().map(|types| (types.clone(), types))?,
    };
    p.resolve_all(&[operand], &types, op)
}

pub(crate) fn print_types(ir: &Body, op: Op, p: &mut Printer<'_>) {
    p.text(" : ");
    if ir.results(op).is_empty() || ir.operand_types(op) == ir.result_types(op) {
        p.value_types(ir.operands(op));
    } else {
        p.op_signature(op);
    }
}

pub(crate) fn verify(ir: &Body, op: Op) -> Result {
    let (own, declared) = (ir.operand_types(op)[0], ir.result_types(op)[0]);
    if agree(own, declared) {
        return Ok(());
    }
    Err(ir.error(op, format_args!("declares its result as `{declared}`, but gives `{own}`")))
}
