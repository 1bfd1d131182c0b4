//! `tfl.control_node`, which gives ops an order that their data does not.

use super::control_flow::Yield;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Count, Effects, Hooks, NewOp, Parser, Printer, RegionBranch, op};
use std::borrow::Cow;

/// The name of the type of a control edge.
pub(crate) const CONTROL: &str = "tfl.control";

fn control_type() -> Type {
    Type::dialect(CONTROL, &[])
}

op! {
    /// Runs its body after the nodes whose control edges it takes. Its last result is its own edge.
    pub struct ControlNode = "tfl.control_node";
}

impl ControlNode {
    /// Puts `op` into a node that waits for `controls`, and that takes its place and its uses.
    pub fn wrap(ir: &mut Body, op: Op, controls: &[Value]) -> Self {
        let mut types = ir.result_types(op);
        types.push(control_type());
        let node = ControlNode(ir.before(op).op(Self::DEF, controls, &types, Dict::EMPTY));
        let outputs = node.outputs(ir).to_vec();
        ir.replace_results(op, &outputs);
        ir.detach(op);
        let region = ir.wrap_in_region(op, Yield::DEF);
        ir.attach_region(node.op(), region);
        node
    }

    /// The results that carry data.
    pub fn outputs(self, ir: &Body) -> &[Value] {
        ir.results(self).split_last().map_or(&[], |(_control, outputs)| outputs)
    }

    /// The edge for later nodes to wait for.
    pub fn control(self, ir: &Body) -> Value {
        ir.result(self, self.outputs(ir).len())
    }

    /// The node's op, if it has only one and yields just its results.
    pub fn wrapped_op(self, ir: &Body) -> Option<Op> {
        let end = ir.terminator(self);
        let op = ir.prev_op(end)?;
        (ir.prev_op(op).is_none() && ir.operands(end) == ir.results(op)).then_some(op)
    }
}

impl Hooks for ControlNode {
    const RESULTS: Count = Count::at_least(1);
    const REGIONS: Count = Count::exactly(1);
    const TRAITS: Traits =
        Traits::CUSTOM_SYNTAX.union(Traits::SINGLE_BLOCK).union(Traits::KEEPS_CONSTANTS);
    const EFFECTS: Effects = Effects::OfBody;

    fn verify(self, ir: &Body) -> Result {
        let mut edges = ir.operands(self).iter().copied().chain([self.control(ir)]);
        if edges.any(|edge| ir.ty(edge) != control_type()) {
            return Err(ir.error(self, "needs control edges as its operands and its last result"));
        }
        if !ir.args(ir.body(self)).is_empty() {
            return Err(ir.error(self, "takes no arguments in its region"));
        }
        let end: Yield = ir.expect_terminator(self)?;
        ir.expect_types(end, "operand", ir.operands(end), &ir.types(self.outputs(ir)), "the node")
    }

    fn region_branch(self, _: &Body) -> Option<RegionBranch<'_>> {
        Some(RegionBranch::transparent())
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        if p.peek() == Some(b'(') {
            let edges = p.enclosed_operands()?;
            p.resolve_all(&edges, &vec![control_type(); edges.len()], op)?;
        }
        let region = if p.eat_keyword("controls") {
            let inner = p.generic_op()?;
            op.loc = p.ir().loc(inner).clone();
            p.ir().wrap_in_region(inner, Yield::DEF)
        } else {
            let region = p.region(&[])?;
            p.ensure_terminator(region, Yield::DEF, &op.loc);
            region
        };
        let ir = p.ir();
        op.results = ir.operand_types(ir.block_terminator(ir.blocks(region)[0]));
        op.results.push(control_type());
        op.regions.push(region);
        op.attrs = p.optional_dict()?;
        Ok(())
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        if let edges @ [_, ..] = ir.operands(self) {
            p.text("(");
            p.values(edges);
            p.text(")");
        }
        match self.wrapped_op(ir) {
            Some(op) if ir.attrs(self).is_empty() && ir.loc(op) == ir.loc(self) => {
                p.text(" controls ");
                p.generic_op(op);
            }
            _ => {
                p.text(" ");
                p.region(ir.regions(self)[0]);
                p.attr_dict(self, &[]);
            }
        }
    }

    fn result_name(self, ir: &Body, index: usize) -> Option<Cow<'static, str>> {
        match index {
            _ if index + 1 == ir.results(self).len() => Some("control".into()),
            0 => Some("outputs".into()),
            _ => None,
        }
    }
}
