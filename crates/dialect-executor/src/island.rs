//! `tf_executor.island` with its `yield`, and `ControlTrigger`.

use crate::prelude::*;
use atoll_ir_core::Fold;
use smallvec::SmallVec;

op! {
    /// Runs the ops of its body in order, once every control input has fired.
    pub struct Island = "tf_executor.island";
}

impl Island {
    /// Adds an island that waits for `controls`. `body` adds its ops and returns its outputs.
    pub fn build<R: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        controls: &[Value],
        body: impl FnOnce(&mut Builder<'_>) -> R,
    ) -> Self {
        let island = b.op(Self::DEF, controls, &[], Dict::EMPTY);
        let block = b.add_body(island, &[]);
        let outputs = body(&mut b.at_end(block));
        Yield::build(&mut b.at_end(block), outputs.as_ref());
        for &output in outputs.as_ref() {
            let ty = b.ty(output);
            b.push_result(island, ty);
        }
        b.push_result(island, control_type());
        Island(island)
    }

    /// Adds an island that waits for `controls`, and moves `op` into it. All the uses of the op's
    /// results become uses of the island's outputs, and the island takes the op's location.
    pub fn wrap(b: &mut Builder<'_>, controls: &[Value], op: Op) -> Self {
        let results: SmallVec<[Value; 4]> = b.results(op).into();
        let mut types = b.types(&results);
        types.push(control_type());
        let (island, loc) = (b.op(Self::DEF, controls, &types, Dict::EMPTY), b.loc(op).clone());
        b.set_loc(island, loc);
        for (index, &result) in results.iter().enumerate() {
            let output = b.result(island, index);
            b.replace_uses(result, output);
        }
        b.detach(op);
        let region = b.wrap_in_region(op, Yield::DEF);
        b.attach_region(island, region);
        Island(island)
    }

    /// The results that carry data: all but the trailing control edge.
    #[inline]
    pub fn outputs(self, ir: &Body) -> &[Value] {
        ir.results(self).split_last().map_or(&[], |(_control, outputs)| outputs)
    }

    /// The control edge that fires when the island has run.
    #[inline]
    pub fn control(self, ir: &Body) -> Value {
        ir.result(self, self.outputs(ir).len())
    }

    /// The op that ends the island.
    #[inline]
    pub fn yield_op(self, ir: &Body) -> Yield {
        Yield(ir.terminator(self))
    }

    /// The island's one op, if it has just one, whatever it yields. This takes constant time, so
    /// it is the one to ask for each edge.
    #[inline]
    pub fn only_op(self, ir: &Body) -> Option<Op> {
        let first = ir.first_op(ir.body(self))?;
        ir.next_op(ir.next_op(first)?).is_none().then_some(first)
    }

    /// The island's one op, if it has just one and yields exactly its results, which are compared.
    #[inline]
    pub fn wrapped_op(self, ir: &Body) -> Option<Op> {
        self.only_op(ir).filter(|&op| ir.results(op) == ir.operands(self.yield_op(ir)))
    }

    /// The op that a node of a graph stands for: the one that it wraps, or else the node itself.
    #[inline]
    pub fn op_of(ir: &Body, node: Op) -> Op {
        ir.cast::<Island>(node).and_then(|island| island.wrapped_op(ir)).unwrap_or(node)
    }
}

impl Hooks for Island {
    const RESULTS: Count = Count::at_least(1);
    const REGIONS: Count = Count::exactly(1);
    const TRAITS: Traits =
        Traits::CUSTOM_SYNTAX.union(Traits::SINGLE_BLOCK).union(Traits::KEEPS_CONSTANTS);

    fn region_branch(self, _: &Body) -> Option<RegionBranch<'_>> {
        Some(RegionBranch::transparent())
    }

    fn verify(self, ir: &Body) -> Result {
        verify_node(ir, self, 0)?;
        let block = ir.body(self);
        if !ir.args(block).is_empty() {
            return Err(ir.error(self, "cannot have block arguments"));
        }
        let end = ir.block_terminator(block);
        if !ir.isa::<Yield>(end) {
            return Err(ir.error(end, "cannot end an island; `tf_executor.yield` does"));
        }
        if let (&[yielded], &[output, _]) = (ir.operands(end), ir.results(self))
            && ir.ty(yielded) == ir.ty(output)
            && !is_control(ir, output)
        {
            return Ok(());
        }
        if let Some(index) = ir.operands(end).iter().position(|&operand| is_control(ir, operand)) {
            return Err(
                ir.error(end, format_args!("cannot yield a control edge, as operand {index} is"))
            );
        }
        ir.expect_types(
            end,
            "operand",
            ir.operands(end),
            &ir.types(self.outputs(ir)),
            "the island's output list",
        )
    }

    /// An island with no ops only passes on a control edge, or a value, or nothing.
    fn fold(self, ir: &mut Body) -> Fold {
        let end = self.yield_op(ir);
        match ir.operands(self) {
            &[input] if ir.operands(end).is_empty() && ir.prev_op(end).is_none() => {
                Fold::value(input)
            }
            _ => Fold::No,
        }
    }

    fn canonicalize(self, ir: &mut Body) -> bool {
        let (end, control) = (self.yield_op(ir), self.control(ir));
        if ir.prev_op(end).is_some() {
            return false;
        }
        match (ir.operands(self), ir.operands(end)) {
            ([], []) => drop_control_edges(ir, control),
            ([], [_]) if !ir.has_uses(control) => ir.forward_results(self, end),
            _ => return false,
        }
        ir.erase(self);
        true
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        if p.eat("(") {
            p.operands_of_type(control_type(), op)?;
            p.expect(")")?;
        }
        let region;
        if p.eat_keyword("wraps") {
            let inner = p.generic_op()?;
            region = p.ir().wrap_in_region(inner, Yield::DEF);
            op.loc = p.ir().loc(inner).clone();
            let ir = &*p.ir();
            for &value in ir.results(inner) {
                op.results.push(ir.ty(value));
            }
        } else {
            region = p.region(&[])?;
            p.ensure_terminator(region, Yield::DEF, &op.loc);
            let ir = p.ir();
            op.results = ir.operand_types(ir.block_terminator(ir.blocks(region)[0]));
        }
        op.results.push(control_type());
        op.regions.push(region);
        p.optional_dict().map(|attrs| op.attrs = attrs)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        if !ir.operands(self).is_empty() {
            p.text("(");
            p.values(ir.operands(self));
            p.text(")");
        }
        // The short form has room for one location and none for attributes.
        let is_plain = |&op: &Op| {
            ir.attrs(self).is_empty()
                && ir.loc(op) == ir.loc(self)
                && ir.loc(self.yield_op(ir)) == ir.loc(self)
        };
        if let Some(op) = self.wrapped_op(ir).filter(is_plain) {
            p.text(" wraps ");
            return p.generic_op(op);
        }
        p.text(" ");
        p.region(ir.regions(self)[0]);
        p.attr_dict(self, &[]);
    }

    fn result_name(self, ir: &Body, index: usize) -> Option<Cow<'static, str>> {
        outputs_then_control(ir, self.op(), index)
    }
}

op! {
    /// Ends an island with its outputs.
    pub struct Yield = "tf_executor.yield";
}

impl Yield {
    /// Adds a yield of `values`.
    pub fn build(b: &mut Builder<'_>, values: &[Value]) -> Self {
        Yield(b.op(Self::DEF, values, &[], Dict::EMPTY))
    }
}

impl Hooks for Yield {
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX.union(Traits::TERMINATOR);

    fn verify(self, ir: &Body) -> Result {
        ir.expect_parent::<Island>(self).map(drop)
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        parse_terminator(p, op)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        print_terminator(ir, self.op(), p);
    }
}

op! {
    /// Fires once its control inputs have, even those from a branch that was not taken.
    pub struct ControlTrigger = "tf_executor.ControlTrigger";
}

impl ControlTrigger {
    /// Adds a trigger that waits for `controls`.
    pub fn build(b: &mut Builder<'_>, controls: &[Value]) -> Self {
        build_node(b, &[], controls, &[], Dict::EMPTY)
    }
}

impl Hooks for ControlTrigger {
    const RESULTS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;

    fn verify(self, ir: &Body) -> Result {
        verify_node(ir, self, 0)
    }

    /// A trigger that waits for nothing has always fired.
    fn canonicalize(self, ir: &mut Body) -> bool {
        if !ir.operands(self).is_empty() {
            return false;
        }
        drop_control_edges(ir, ir.result(self, 0));
        ir.erase(self);
        true
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        // With no operands, the next line's result names must not be taken for some.
        if !p.is_at_result_names() {
            p.operands_of_type(control_type(), op)?;
        }
        op.results.push(control_type());
        p.optional_dict().map(|attrs| op.attrs = attrs)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.values(ir.operands(self));
        p.attr_dict(self, &[]);
    }
}
