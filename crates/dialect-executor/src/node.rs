//! What all the nodes of a graph share: control edges, and the checks and syntax around them.

use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{NewOp, Operand, Parser, Printer};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::sync::LazyLock;

pub(crate) const CONTROL: &str = "tf_executor.control";
pub(crate) const TOKEN: &str = "tf_executor.token";

/// The type of a control edge, which carries no data and fires when its node has run.
#[inline]
pub fn control_type() -> Type {
    static TYPE: LazyLock<Type> = LazyLock::new(|| Type::dialect(CONTROL, &[]));
    *TYPE
}

/// The type that ties the two halves of a `NextIteration` together.
pub fn token_type() -> Type {
    Type::dialect(TOKEN, &[])
}

/// Whether `value` is a control edge.
#[inline]
pub fn is_control(ir: &Body, value: Value) -> bool {
    ir.ty(value) == control_type()
}

/// The operands of a node that are not control edges. They come first.
pub fn data_inputs(ir: &Body, node: impl Into<Op>) -> &[Value] {
    let operands = ir.operands(node);
    &operands[..operands.iter().take_while(|&&operand| !is_control(ir, operand)).count()]
}

/// The control edges into a node. They come last.
pub fn control_inputs(ir: &Body, node: impl Into<Op>) -> &[Value] {
    let node = node.into();
    &ir.operands(node)[data_inputs(ir, node).len()..]
}

/// The control edge out of a node. `Fetch` and `NextIteration.Sink` have none.
pub fn control_output(ir: &Body, node: impl Into<Op>) -> Option<Value> {
    ir.results(node).last().copied().filter(|&last| is_control(ir, last))
}

/// Makes the nodes that wait for `control` stop doing so.
pub(crate) fn drop_control_edges(ir: &mut Body, control: Value) {
    while let Some(user) = { ir.users(control).next() } {
        ir.retain_operands(user, |_, operand| operand != control);
    }
}

/// Checks that the first operand of `node` can flow into its result at `index`.
pub(crate) fn verify_forwards(ir: &Body, node: impl Into<Op>, index: usize) -> Result {
    let node = node.into();
    let (from, to) = (ir.ty(ir.operand(node, 0)), ir.ty(ir.result(node, index)));
    let plain = |ty| types::drop_subtypes(types::drop_ref(ty));
    let fits = |from: Type, to: Type| types::broadcast(plain(from), plain(to)).is_some();
    // A resource or a variant need not say what it holds.
    let (held, declared) = (types::subtypes(from), types::subtypes(to));
    let contents_fit = held.is_empty()
        || declared.is_empty()
        || (held.len() == declared.len() && held.iter().zip(declared).all(|(&a, &b)| fits(a, b)));
    if from.is_tensor() && to.is_tensor() && fits(from, to) && contents_fit {
        return Ok(());
    }
    Err(cannot_forward(ir, node, from, to))
}

/// Checks that a `from` can flow into a `to`, where a reference may be read on the way and the types
/// inside resources and variants do not matter.
pub(crate) fn verify_forwards_loosely(ir: &Body, node: Op, from: Type, to: Type) -> Result {
    let plain = |ty| types::drop_subtypes(types::drop_ref(ty));
    let makes_ref = types::is_ref(to) && !types::is_ref(from);
    if from.is_tensor()
        && to.is_tensor()
        && !makes_ref
        && types::broadcast(plain(from), plain(to)).is_some()
    {
        return Ok(());
    }
    Err(cannot_forward(ir, node, from, to))
}

fn cannot_forward(ir: &Body, node: Op, from: Type, to: Type) -> Diagnostic {
    ir.error(node, format_args!("cannot pass a `{from}` on as a `{to}`"))
        .help("both must be tensors of one element type, with shapes that broadcast")
}

/// Reads the `: type {attrs}` that ends a node. A lone type is turned into the types of the data
/// operands and of the data results by `expand`; a function type gives them in full.
pub(crate) fn parse_types(
    p: &mut Parser<'_>,
    op: &mut NewOp,
    operands: &[Operand],
    expand: impl FnOnce(Type) -> (Vec<Type>, Vec<Type>),
) -> Result {
    let ty = p.colon_type()?;
    let (mut inputs, results) = match ty.signature() {
        Some((inputs, results)) => (inputs.to_vec(), results.to_vec()),
        None => {
            let (inputs, results) = expand(ty);
            (inputs, [results, vec![control_type()]].concat())
        }
    };
    inputs.resize(operands.len().max(inputs.len()), control_type());
    op.results = SmallVec::from_vec(results);
    op.attrs = op.attrs.merged(&p.optional_dict()?);
    p.resolve_all(operands, &inputs, op)
}

/// Writes the `: type {attrs}` that ends a node: its first result's type if that says everything.
pub(crate) fn print_types(
    ir: &Body,
    node: Op,
    p: &mut Printer<'_>,
    is_short: bool,
    elided: &[&'static str],
) {
    p.text(" : ");
    if is_short {
        p.value_types(&ir.results(node)[..1])
    } else {
        p.op_signature(node)
    }
    p.attr_dict(node, elided);
}

/// Reads the operands and attributes of a `fetch` or a `yield`.
pub(crate) fn parse_terminator(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    p.typed_operands(op)?;
    op.attrs = p.optional_dict()?;
    Ok(())
}

pub(crate) fn print_terminator(ir: &Body, op: Op, p: &mut Printer<'_>) {
    p.typed_values(ir.operands(op));
    p.attr_dict(op, &[]);
}

/// Whether the first operand and the first result of `node` have one type.
pub(crate) fn keeps_type(ir: &Body, node: Op) -> bool {
    ir.ty(ir.operand(node, 0)) == ir.ty(ir.result(node, 0))
}

/// The name of a result of a node that has any number of outputs and then a control edge.
pub(crate) fn outputs_then_control(ir: &Body, node: Op, index: usize) -> Option<Cow<'static, str>> {
    if index + 1 == ir.results(node).len() {
        Some("control".into())
    } else {
        (index == 0).then_some("outputs".into())
    }
}

/// The name of a result of a node whose results each have one.
pub(crate) fn nth_name(names: &[&'static str], index: usize) -> Option<Cow<'static, str>> {
    names.get(index).map(|&name| name.into())
}

/// Adds a node with `data` and then `controls` as operands, and `outputs` and then a control edge
/// as results.
pub(crate) fn build_node<T: View>(
    b: &mut Builder<'_>,
    data: &[Value],
    controls: &[Value],
    outputs: &[Type],
    attrs: Dict,
) -> T {
    T::assume(b.op(
        T::DEF,
        &[data, controls].concat(),
        &[outputs, &[control_type()]].concat(),
        attrs,
    ))
}
