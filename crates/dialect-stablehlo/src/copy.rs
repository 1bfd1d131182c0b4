//! `mhlo.copy`, which XLA's dumps often have. StableHLO has no such op.

use crate::identity;
use atoll_ir_core::{Body, Count, Effects, NewOp, Op, OpDef, Parser, Printer, Result, Traits};

pub(crate) static COPY: OpDef = OpDef::new("mhlo.copy")
    // No `Code` has this number.
    .with_id(u16::MAX)
    .with_counts(Count::exactly(1), Count::exactly(1), Count::NONE)
    .with_effects(Effects::None)
    .with_properties(&["cross_program_prefetch_index"])
    .with_traits(Traits::CUSTOM_SYNTAX)
    .with_parse(parse)
    .with_print(print)
    .with_verify(identity::verify)
    .with_infer_types(|ir, op, _| Some(ir.operand_types(op)));

/// Reads `%x {attributes} : type`.
fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    let operand = p.operand()?;
    op.attrs = p.optional_dict()?;
    identity::parse_types(operand, p, op)
}

fn print(ir: &Body, op: Op, p: &mut Printer<'_>) {
    p.text(" ");
    p.values(ir.operands(op));
    p.attr_dict(op, &[]);
    identity::print_types(ir, op, p);
}
