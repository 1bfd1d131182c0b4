//! The syntax of the ops with regions: `reduce`, `while` and `chlo.scan`.

use super::heads::label;
use super::labels::list;
use super::types::parse_signature;
use crate::attrs::{parse_ints, print_ints};
use crate::code::{Code, Family};
use crate::hlo::Hlo;
use atoll_ir_core::{
    Attr, Diagnostic, Dict, Loc, NewOp, OpDef, Parser, Printer, Region, RegionArg, Result, Type,
};

/// Reads `(%x init: %zero) applies stablehlo.add across dimensions = [0] : types`, or the same
/// without `applies`, and then `reducer(%a: t, %b: t) { ... }`.
pub(super) fn parse_reduce(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    let (mut operands, mut inits) = (Vec::new(), Vec::new());
    while p.eat("(") {
        operands.push(p.operand()?);
        p.expect_keyword("init")?;
        p.expect(":")?;
        inits.push(p.operand()?);
        p.expect(")")?;
        p.eat(",");
    }
    operands.extend(inits);
    let applied = if p.eat_keyword("applies") { Some((p.here(), p.keyword()?)) } else { None };
    p.expect_keyword("across")?;
    label("dimensions", p)?;
    let dimensions =
        list(Family::of(op.def).unwrap_or(Family::StableHlo), Type::I64, &parse_ints(p)?);
    op.attrs = p.optional_dict()?.with("dimensions", dimensions);
    p.expect(":")?;
    parse_signature(&operands, p, op)?;
    let region = match applied {
        Some((loc, name)) => applied_region(loc, name, p, op)?,
        None => parse_reducer(p)?,
    };
    op.regions.push(region);
    Ok(())
}

/// The region that `applies name` stands for.
fn applied_region(loc: Loc, name: &str, p: &mut Parser<'_>, op: &mut NewOp) -> Result<Region> {
    let dialect = op.def.dialect();
    let is_fit =
        |def: &&OpDef| def.dialect() == dialect && Code::of(def).is_some_and(Code::is_commutative);
    let end = p.registry().op(&format!("{dialect}.return"));
    let (Some(def), Some(end), &[input, _]) =
        (p.registry().op(name).filter(is_fit), end, &op.operands[..])
    else {
        let message = format!("`applies` takes one input, and a commutative op of `{dialect}`");
        return Err(Diagnostic::error(loc, message));
    };
    if let Some(loc) = p.optional_loc()? {
        op.loc = loc;
    }
    let ir = p.ir();
    let (region, ty) = (ir.new_region(), Type::scalar(ir.ty(input).element()));
    let block = ir.add_block(region);
    let args = [(); 2].map(|()| ir.add_arg(block, ty, op.loc.clone()));
    let mut b = ir.at_end(block).located(op.loc.clone());
    let total = b.value(def, &args, ty, Dict::EMPTY);
    b.op(end, &[total], &[], Dict::EMPTY);
    Ok(region)
}

/// Reads `%name: type`, with any location.
pub(super) fn located_arg(p: &mut Parser<'_>) -> Result<RegionArg> {
    let mut arg = p.region_arg()?;
    arg.loc = p.optional_loc()?.unwrap_or(arg.loc);
    Ok(arg)
}

fn parse_reducer(p: &mut Parser<'_>) -> Result<Region> {
    p.expect_keyword("reducer")?;
    let (mut args, mut seconds) = (Vec::new(), Vec::new());
    while p.eat("(") {
        args.push(located_arg(p)?);
        p.expect(",")?;
        seconds.push(located_arg(p)?);
        p.expect(")")?;
    }
    args.extend(seconds);
    p.region(&args)
}

pub(super) fn print_reduce(op: Hlo<'_>, p: &mut Printer<'_>) {
    let (inputs, inits) = op.operands().split_at(op.operands().len() / 2);
    p.list(inputs.iter().zip(inits), |p, (&input, &init)| {
        p.text("(");
        p.value(input);
        p.text(" init: ");
        p.value(init);
        p.text(")");
    });
    let applied = applied_op(op);
    if let Some(applied) = applied {
        p.text(" applies ");
        p.text(op.ir.name(applied.op));
    }
    p.text(" across dimensions = ");
    print_ints(&op.ints("dimensions"), &mut p.attrs());
    p.attr_dict(op.op, &["dimensions"]);
    p.text(" : ");
    p.op_signature(op.op);
    if applied.is_some() {
        return;
    }
    p.newline();
    p.text(" reducer");
    let args = op.ir.args(op.block(0));
    for (&first, &second) in args.iter().zip(&args[args.len() / 2..]) {
        p.text("(");
        p.list([first, second], |p, arg| p.region_arg(arg, &Dict::EMPTY));
        p.text(") ");
    }
    p.text(" ");
    p.region(op.ir.regions(op.op)[0]);
}

/// The op of the region, if `applies` and its name say all that there is to say of it.
fn applied_op(op: Hlo<'_>) -> Option<Hlo<'_>> {
    let (ir, inner, &[input, _]) = (op.ir, op.sole_op(0)?, op.operands()) else { return None };
    let (ty, end) = (Type::scalar(ir.ty(input).element()), Hlo::of(ir, ir.next_op(inner.op)?)?);
    let is_plain = |it: Hlo<'_>| it.family() == op.family() && ir.attrs(it.op).is_empty();
    let mut values = inner.operands().iter().chain(inner.results());
    let is_short = inner.code.is_commutative() && is_plain(inner) && is_plain(end);
    (is_short && values.all(|&value| ir.ty(value) == ty)).then_some(inner)
}

/// Reads `(%arg = %start, ...) : types attributes {...} cond { ... } do { ... }`.
pub(super) fn parse_while(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    let (mut args, mut operands) = (Vec::new(), Vec::new());
    p.list("(", ")", |p| {
        args.push(p.untyped_region_arg()?);
        p.expect("=")?;
        p.operand().map(|operand| operands.push(operand))
    })?;
    if !args.is_empty() {
        p.expect(":")?;
        op.results = p.type_list()?;
    }
    let types = op.results.clone();
    p.resolve_all(&operands, &types, op)?;
    for (arg, ty) in args.iter_mut().zip(types) {
        arg.ty = ty;
    }
    if p.eat_keyword("attributes") {
        op.attrs = p.dict()?;
    }
    for keyword in ["cond", "do"] {
        p.expect_keyword(keyword)?;
        op.regions.push(p.region(&args)?);
    }
    Ok(())
}

pub(super) fn print_while(op: Hlo<'_>, p: &mut Printer<'_>) {
    p.text("(");
    p.list(op.ir.args(op.block(0)).iter().zip(op.operands()), |p, (&arg, &start)| {
        p.value(arg);
        p.text(" = ");
        p.value(start);
    });
    p.text(if op.operands().is_empty() { ")" } else { ") : " });
    p.value_types(op.operands());
    p.prefixed_dict(" attributes ", op.ir.attrs(op.op), &[]);
    p.newline();
    for (keyword, &region) in ["cond ", " do "].into_iter().zip(op.ir.regions(op.op)) {
        p.text(keyword);
        p.region(region);
    }
}

/// Reads `(%inputs) inits (%inits) dimension=0 { ... } {attributes} : types`.
pub(super) fn parse_scan(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    let mut operands = p.enclosed_operands()?;
    p.expect_keyword("inits")?;
    let inits = p.enclosed_operands()?;
    label("dimension", p)?;
    op.attrs = Dict::EMPTY.with("dimension", p.integer()?);
    op.regions.push(p.region(&[])?);
    op.attrs = p.optional_dict()?.merged(&op.attrs);
    p.expect(":")?;
    operands.extend_from_slice(&inits);
    parse_signature(&operands, p, op)?;
    let carried = inits.len() as i64;
    for (key, all) in
        [("operandSegmentSizes", operands.len()), ("resultSegmentSizes", op.results.len())]
    {
        op.attrs =
            op.attrs.with(key, Attr::dense_array(Type::I32, &[all as i64 - carried, carried]));
    }
    Ok(())
}
