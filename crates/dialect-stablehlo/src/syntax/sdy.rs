//! The custom syntax of the ops of `sdy`. `manual_computation` is only read in it.

use super::heads::label;
use super::types::parse_signature;
use crate::identity;
use atoll_ir_core::ops::SYM_NAME;
use atoll_ir_core::{Attr, Body, Key, NewOp, Op, Parser, Printer, Result};

/// Reads `@mesh = <["x"=2]>`.
pub(crate) fn parse_mesh(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    let name = p.symbol_name()?;
    p.expect("=")?;
    let mesh = Attr::opaque(format!("#sdy.mesh{}", p.angle_brackets()?), None);
    op.attrs = p.optional_dict()?.with(SYM_NAME, name).with("mesh", mesh);
    Ok(())
}

pub(crate) fn print_mesh(ir: &Body, op: Op, p: &mut Printer<'_>) {
    p.text(" ");
    p.attrs().symbol(ir.bytes_attr(op, SYM_NAME).map_or(&[], |name| name));
    p.text(" = ");
    p.text(parameters(ir, op, "mesh").unwrap_or_default());
    p.attr_dict(op, &["mesh", SYM_NAME]);
}

/// Reads `%x <@mesh, [{"x"}]> : type`.
pub(crate) fn parse_constraint(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    let operand = p.operand()?;
    let sharding = Attr::opaque(format!("#sdy.sharding{}", p.angle_brackets()?), None);
    op.attrs = p.optional_dict()?.with("sharding", sharding);
    identity::parse_types(operand, p, op)
}

pub(crate) fn print_constraint(ir: &Body, op: Op, p: &mut Printer<'_>) {
    print_use(ir, op, "sharding", parameters(ir, op, "sharding").unwrap_or_default(), p);
}

/// Reads `%x group_id=0 : type`.
pub(crate) fn parse_group(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    let operand = p.operand()?;
    label("group_id", p)?;
    let id = p.integer()?;
    op.attrs = p.optional_dict()?.with("group_id", id);
    let ty = p.colon_type()?;
    p.resolve_all(&[operand], &[ty], op)
}

pub(crate) fn print_group(ir: &Body, op: Op, p: &mut Printer<'_>) {
    let id = ir.int_attr(op, "group_id").unwrap_or(0);
    print_use(ir, op, "group_id", &format!("group_id={id}"), p);
}

/// Reads `(%x) in_shardings=[<...>] out_shardings=[<...>] manual_axes={"x"} (%part: type) {...} : types`.
pub(crate) fn parse_manual_computation(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    let operands = p.enclosed_operands()?;
    for key in ["in_shardings", "out_shardings"] {
        label(key, p)?;
        let mut each = Vec::new();
        p.list("[", "]", |p| p.angle_brackets().map(|text| each.push(text)))?;
        let text = format!("#sdy.sharding_per_value<[{}]>", each.join(", "));
        op.attrs = op.attrs.with(key, Attr::opaque(text, None));
    }
    label("manual_axes", p)?;
    let (mut axes, mut args) = (Vec::new(), Vec::new());
    p.list("{", "}", |p| p.string().map(|name| axes.push(Attr::from(name).to_string())))?;
    let axes = Attr::opaque(format!("#sdy<manual_axes{{{}}}>", axes.join(", ")), None);
    p.list("(", ")", |p| super::regions::located_arg(p).map(|arg| args.push(arg)))?;
    op.regions.push(p.region(&args)?);
    op.attrs = p.optional_dict()?.merged(&op.attrs).with("manual_axes", axes);
    p.expect(":")?;
    parse_signature(&operands, p, op)
}

/// Reads `%x, %y : types`, or nothing.
pub(crate) fn parse_return(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    op.attrs = p.optional_dict()?;
    if p.peek() == Some(b'%') { p.typed_operands(op) } else { Ok(()) }
}

pub(crate) fn print_return(ir: &Body, op: Op, p: &mut Printer<'_>) {
    p.attr_dict(op, &[]);
    p.typed_values(ir.operands(op));
}

/// Writes `%x text {attributes} : type`, where `text` spells the attribute `key`.
fn print_use(ir: &Body, op: Op, key: Key, text: &str, p: &mut Printer<'_>) {
    p.text(" ");
    p.values(ir.operands(op));
    p.text(" ");
    p.text(text);
    p.attr_dict(op, &[key]);
    identity::print_types(ir, op, p);
}

/// The `<...>` of the attribute `key`, if that is an `#sdy.key<...>`.
pub(crate) fn parameters(ir: &Body, op: Op, key: Key) -> Option<&str> {
    let Some(Attr::Opaque(attr)) = ir.attr(op, key) else { return None };
    let text = attr.text.strip_prefix("#sdy.")?.strip_prefix(key)?;
    (text.starts_with('<') && attr.ty.is_none()).then_some(text)
}
