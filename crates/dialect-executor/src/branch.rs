//! The nodes of a TensorFlow 1 conditional: `Switch`, `_SwitchN` and `Merge`.

use crate::prelude::*;
use atoll_ir_core::limits::MAX_RESULTS;

op! {
    /// Passes its data to its second output if its predicate holds, and else to its first.
    pub struct Switch = "tf_executor.Switch";
}

impl Switch {
    /// Adds a switch of `data` on `predicate`.
    pub fn build(b: &mut Builder<'_>, data: Value, predicate: Value, controls: &[Value]) -> Self {
        let ty = b.ty(data);
        build_node(b, &[data, predicate], controls, &[ty, ty], Dict::EMPTY)
    }

    /// The value that it passes on.
    pub fn data(self, ir: &Body) -> Value {
        ir.operand(self, 0)
    }

    /// The boolean that picks the output.
    pub fn predicate(self, ir: &Body) -> Value {
        ir.operand(self, 1)
    }

    /// The output that is live when the predicate is `value`.
    pub fn output(self, ir: &Body, value: bool) -> Value {
        ir.result(self, value.into())
    }
}

impl Hooks for Switch {
    const OPERANDS: Count = Count::at_least(2);
    const RESULTS: Count = Count::exactly(3);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;

    fn verify(self, ir: &Body) -> Result {
        verify_node(ir, self, 2)?;
        expect_tensor_of(ir, self.op(), self.predicate(ir), Type::I1, "predicate")?;
        verify_forwards(ir, self, 0)?;
        verify_forwards(ir, self, 1)
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let operands = p.operand_list()?;
        parse_types(p, op, &operands, |ty| (vec![ty, Type::scalar(Type::I1)], vec![ty, ty]))
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.values(ir.operands(self));
        let ty = ir.ty(ir.operand(self, 0));
        let is_short =
            ir.result_types(self)[..2] == [ty, ty] && ir.ty(ir.operand(self, 1)).rank().is_some();
        print_types(ir, self.op(), p, is_short, &[]);
    }

    fn result_name(self, _: &Body, index: usize) -> Option<Cow<'static, str>> {
        nth_name(&["falseOutput", "trueOutput", "control"], index)
    }
}

op! {
    /// Passes its data to the output that its index names.
    pub struct SwitchN = "tf_executor._SwitchN";
}

impl SwitchN {
    /// How many outputs it has.
    pub const NUM_OUTS: Key = "num_outs";

    /// Adds a switch of `data` among `count` outputs.
    pub fn build(
        b: &mut Builder<'_>,
        data: Value,
        index: Value,
        count: usize,
        controls: &[Value],
    ) -> Self {
        let outputs = vec![b.ty(data); count];
        build_node(b, &[data, index], controls, &outputs, dict! { Self::NUM_OUTS => count as i64 })
    }

    /// The value that it passes on.
    pub fn data(self, ir: &Body) -> Value {
        ir.operand(self, 0)
    }

    /// The number of the output that is live.
    pub fn index(self, ir: &Body) -> Value {
        ir.operand(self, 1)
    }

    /// The results that carry data.
    pub fn outputs(self, ir: &Body) -> &[Value] {
        ir.results(self).split_last().map_or(&[], |(_control, outputs)| outputs)
    }
}

impl Hooks for SwitchN {
    const OPERANDS: Count = Count::at_least(2);
    const RESULTS: Count = Count::at_least(2);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
    const PROPERTIES: &'static [Key] = &[Self::NUM_OUTS];

    fn verify(self, ir: &Body) -> Result {
        verify_node(ir, self, 2)?;
        expect_tensor_of(ir, self.op(), self.index(ir), Type::I32, "index")?;
        let (declared, outputs) = (
            ir.expect_attr(self, Self::NUM_OUTS, "an integer", Attr::as_int)?,
            self.outputs(ir).len(),
        );
        if declared != outputs as i64 {
            return Err(
                ir.error(self, format_args!("has {outputs} outputs, but `num_outs` is {declared}"))
            );
        }
        let from = ir.ty(self.data(ir));
        for &to in self.outputs(ir) {
            verify_forwards_loosely(ir, self.op(), from, ir.ty(to))?;
        }
        Ok(())
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let mut operands = p.operand_list()?;
        p.expect_keyword("of")?;
        let count = p.integer()?;
        if !(0..MAX_RESULTS as i64).contains(&count) {
            return Err(Diagnostic::error(
                op.loc.clone(),
                format!("a switch has fewer than {MAX_RESULTS} outputs"),
            ));
        }
        if p.peek() == Some(b'(') {
            operands.extend(p.enclosed_operands()?);
        }
        op.attrs = dict! { Self::NUM_OUTS => count };
        parse_types(p, op, &operands, |ty| {
            (vec![ty, Type::scalar(Type::I32)], vec![ty; count as usize])
        })
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        let (data, controls) = ir.operands(self).split_at(2);
        p.text(" ");
        p.values(data);
        p.text(&format!(" of {}", ir.results(self).len() - 1));
        if !controls.is_empty() {
            p.text(" (");
            p.values(controls);
            p.text(")");
        }
        print_types(ir, self.op(), p, true, &[Self::NUM_OUTS]);
    }

    fn result_name(self, ir: &Body, index: usize) -> Option<Cow<'static, str>> {
        outputs_then_control(ir, self.op(), index)
    }
}

op! {
    /// Passes on whichever of its data inputs is live, and that input's index.
    pub struct Merge = "tf_executor.Merge";
}

impl Merge {
    /// Adds a merge of `inputs` into a value of type `ty`.
    pub fn build(b: &mut Builder<'_>, inputs: &[Value], ty: Type, controls: &[Value]) -> Self {
        build_node(b, inputs, controls, &[ty, Type::scalar(Type::I32)], Dict::EMPTY)
    }

    /// The value of the live input.
    pub fn output(self, ir: &Body) -> Value {
        ir.result(self, 0)
    }

    /// The place of the live input among the operands.
    pub fn value_index(self, ir: &Body) -> Value {
        ir.result(self, 1)
    }
}

impl Hooks for Merge {
    const OPERANDS: Count = Count::at_least(1);
    const RESULTS: Count = Count::exactly(3);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;

    fn verify(self, ir: &Body) -> Result {
        let (inputs, to) = (data_inputs(ir, self), ir.ty(self.output(ir)));
        verify_node(ir, self, inputs.len())?;
        if inputs.is_empty() {
            return Err(ir.error(self, "needs an input that carries data"));
        }
        expect_tensor_of(ir, self.op(), self.value_index(ir), Type::I32, "second result")?;
        for &from in inputs {
            verify_forwards_loosely(ir, self.op(), ir.ty(from), to)?;
        }
        Ok(())
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let operands = p.operand_list()?;
        parse_types(p, op, &operands, |ty| (vec![ty, ty], vec![ty, Type::scalar(Type::I32)]))
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.values(ir.operands(self));
        let ty = ir.ty(ir.result(self, 0));
        print_types(ir, self.op(), p, ir.types(data_inputs(ir, self))[..] == [ty, ty], &[]);
    }

    fn result_name(self, _: &Body, index: usize) -> Option<Cow<'static, str>> {
        nth_name(&["output", "value_index", "control"], index)
    }
}

pub(crate) fn expect_tensor_of(
    ir: &Body,
    node: Op,
    value: Value,
    element: Type,
    role: &str,
) -> Result {
    let ty = ir.ty(value);
    if ty.is_tensor() && ty.element() == element {
        return Ok(());
    }
    Err(ir.error(node, format_args!("needs a tensor of `{element}` as its {role}, not a `{ty}`")))
}
