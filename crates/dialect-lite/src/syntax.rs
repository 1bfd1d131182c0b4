//! The short forms of binary ops: `tfl.add %a, %b {...} : type` where all types are one, and else
//! the generic form without its quotes.

use atoll_ir_core::{Body, Dict, NewOp, Op, Parser, Printer, Result};

pub(crate) fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    if p.peek() != Some(b'(') {
        let operands = p.operand_list()?;
        op.attrs = p.optional_dict()?;
        let ty = p.colon_type()?;
        op.results.push(ty);
        return p.resolve_all(&operands, &vec![ty; operands.len()], op);
    }
    let (operands, mut properties) = (p.enclosed_operands()?, Dict::EMPTY);
    if p.eat("<") {
        properties = p.dict()?;
        p.expect(">")?;
    }
    op.attrs = p.optional_dict()?.merged(&properties);
    p.expect(":")?;
    let (inputs, results) = p.signature()?;
    op.results = results;
    p.resolve_all(&operands, &inputs, op)
}

pub(crate) fn print(ir: &Body, op: Op, p: &mut Printer<'_>) {
    let (operands, keys) = (ir.operands(op), ir.def(op).properties());
    if let &[result] = ir.results(op)
        && operands.iter().all(|&operand| ir.ty(operand) == ir.ty(result))
    {
        p.text(" ");
        p.values(operands);
        p.attr_dict(op, &[]);
        return p.colon_type(ir.ty(result));
    }
    p.text("(");
    p.values(operands);
    p.text(")");
    let mut properties = ir.attrs(op).iter().filter(|(key, _)| keys.contains(key)).peekable();
    if properties.peek().is_some() {
        p.text(" <");
        p.attrs().dict(properties);
        p.text(">");
    }
    p.attr_dict(op, keys);
    p.text(" : ");
    p.op_signature(op);
}
