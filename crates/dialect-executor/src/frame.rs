//! The nodes of a TensorFlow 1 loop: `Enter`, `Exit`, `LoopCond` and the halves of `NextIteration`.

use crate::branch::expect_tensor_of;
use crate::prelude::*;
use atoll_dialect_tf::keys::PARALLEL_ITERATIONS;

const DEFAULT_PARALLEL_ITERATIONS: i64 = 10;
const OUTPUT_NAMES: &[&str] = &["output", "control"];

op! {
    /// Passes a value into the frame of a loop.
    pub struct Enter = "tf_executor.Enter";
}

impl Enter {
    /// The name of the loop's frame.
    pub const FRAME_NAME: Key = "frame_name";
    /// Whether every iteration sees this same value.
    pub const IS_CONSTANT: Key = "is_constant";

    /// Adds an entry of `data` into `frame`.
    pub fn build(
        b: &mut Builder<'_>,
        data: Value,
        frame: Bytes,
        is_constant: bool,
        controls: &[Value],
    ) -> Self {
        let ty = b.ty(data);
        build_node(
            b,
            &[data],
            controls,
            &[ty],
            Self::attrs(frame, DEFAULT_PARALLEL_ITERATIONS, is_constant),
        )
    }

    /// The value outside the frame.
    pub fn data(self, ir: &Body) -> Value {
        ir.operand(self, 0)
    }

    /// The value inside the frame.
    pub fn output(self, ir: &Body) -> Value {
        ir.result(self, 0)
    }

    fn attrs(frame: Bytes, iterations: i64, is_constant: bool) -> Dict {
        dict! { Self::FRAME_NAME => frame, Self::IS_CONSTANT => is_constant, PARALLEL_ITERATIONS => iterations }
    }
}

impl Hooks for Enter {
    const OPERANDS: Count = Count::at_least(1);
    const RESULTS: Count = Count::exactly(2);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
    const PROPERTIES: &'static [Key] = &[Self::FRAME_NAME, Self::IS_CONSTANT, PARALLEL_ITERATIONS];

    fn verify(self, ir: &Body) -> Result {
        verify_node(ir, self, 1)?;
        ir.expect_attr(self, Self::FRAME_NAME, "a string", Attr::as_bytes)?;
        verify_forwards(ir, self, 0)
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let operands = p.operand_list()?;
        p.expect_keyword("frame")?;
        let frame = p.string()?;
        let iterations = if p.eat_keyword(PARALLEL_ITERATIONS) {
            p.integer()?
        } else {
            DEFAULT_PARALLEL_ITERATIONS
        };
        op.attrs = Self::attrs(frame, iterations, p.eat_keyword("constant"));
        parse_types(p, op, &operands, one_to_one)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.values(ir.operands(self));
        p.text(" frame ");
        p.attrs().string(ir.bytes_attr(self, Self::FRAME_NAME).map_or(&[], |name| name));
        if let Some(count) = ir
            .int_attr(self, PARALLEL_ITERATIONS)
            .filter(|&count| count != DEFAULT_PARALLEL_ITERATIONS)
        {
            p.text(&format!(" parallel_iterations {count}"));
        }
        if ir.bool_attr(self, Self::IS_CONSTANT) == Some(true) {
            p.text(" constant ");
        }
        print_types(ir, self.op(), p, keeps_type(ir, self.op()), Self::PROPERTIES);
    }

    fn result_name(self, _: &Body, index: usize) -> Option<Cow<'static, str>> {
        nth_name(OUTPUT_NAMES, index)
    }
}

op! {
    /// Passes a value out of the frame of a loop.
    pub struct Exit = "tf_executor.Exit";
}

impl Exit {
    /// Adds an exit of `data`.
    pub fn build(b: &mut Builder<'_>, data: Value, controls: &[Value]) -> Self {
        let ty = b.ty(data);
        build_node(b, &[data], controls, &[ty], Dict::EMPTY)
    }

    /// The value inside the frame.
    pub fn data(self, ir: &Body) -> Value {
        ir.operand(self, 0)
    }

    /// The value outside the frame.
    pub fn output(self, ir: &Body) -> Value {
        ir.result(self, 0)
    }
}

impl Hooks for Exit {
    const OPERANDS: Count = Count::at_least(1);
    const RESULTS: Count = Count::exactly(2);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;

    fn verify(self, ir: &Body) -> Result {
        verify_node(ir, self, 1)?;
        verify_forwards(ir, self, 0)
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let operands = p.operand_list()?;
        parse_types(p, op, &operands, one_to_one)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.values(ir.operands(self));
        print_types(ir, self.op(), p, true, &[]);
    }

    fn result_name(self, _: &Body, index: usize) -> Option<Cow<'static, str>> {
        nth_name(OUTPUT_NAMES, index)
    }
}

op! {
    /// Marks the boolean that decides whether a loop goes on.
    pub struct LoopCond = "tf_executor.LoopCond";
}

impl LoopCond {
    /// Adds a mark on `condition`.
    pub fn build(b: &mut Builder<'_>, condition: Value, controls: &[Value]) -> Self {
        let ty = b.ty(condition);
        build_node(b, &[condition], controls, &[ty], Dict::EMPTY)
    }

    /// The boolean that it marks.
    pub fn condition(self, ir: &Body) -> Value {
        ir.operand(self, 0)
    }

    /// The same boolean, for the loop's switches.
    pub fn output(self, ir: &Body) -> Value {
        ir.result(self, 0)
    }
}

impl Hooks for LoopCond {
    const OPERANDS: Count = Count::at_least(1);
    const RESULTS: Count = Count::exactly(2);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;

    fn verify(self, ir: &Body) -> Result {
        verify_node(ir, self, 1)?;
        expect_tensor_of(ir, self.op(), ir.operand(self, 0), Type::I1, "operand")?;
        expect_tensor_of(ir, self.op(), ir.result(self, 0), Type::I1, "result")
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        Exit::parse(p, op)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.values(ir.operands(self));
        print_types(ir, self.op(), p, keeps_type(ir, self.op()), &[]);
    }

    fn result_name(self, _: &Body, index: usize) -> Option<Cow<'static, str>> {
        nth_name(OUTPUT_NAMES, index)
    }
}

op! {
    /// Gives the value that its sink took in the iteration before. The pair is one node of the
    /// graph, split so that the IR has no cycle.
    pub struct NextIterationSource = "tf_executor.NextIteration.Source";
}

impl NextIterationSource {
    /// Adds a source of values of type `ty`. It verifies once it has a sink.
    pub fn build(b: &mut Builder<'_>, ty: Type) -> Self {
        build_node(b, &[], &[], &[ty, token_type()], Dict::EMPTY)
    }

    /// The value from the iteration before.
    pub fn output(self, ir: &Body) -> Value {
        ir.result(self, 0)
    }

    /// The value that ties it to its sink.
    pub fn token(self, ir: &Body) -> Value {
        ir.result(self, 1)
    }

    /// The other half.
    pub fn sink(self, ir: &Body) -> Option<NextIterationSink> {
        ir.cast(ir.only_use(self.token(ir))?.op)
    }
}

impl Hooks for NextIterationSource {
    const OPERANDS: Count = Count::NONE;
    const RESULTS: Count = Count::exactly(3);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;

    fn verify(self, ir: &Body) -> Result {
        verify_node(ir, self, 0)?;
        ir.expect_types(self, "token", &[self.token(ir)], &[token_type()], "a source")?;
        self.sink(ir)
            .map(drop)
            .ok_or_else(|| ir.error(self, "needs its token used once, by a `NextIteration.Sink`"))
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        parse_types(p, op, &[], |ty| (Vec::new(), vec![ty, token_type()]))
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        print_types(ir, self.op(), p, true, &[]);
    }

    fn result_name(self, _: &Body, index: usize) -> Option<Cow<'static, str>> {
        nth_name(&["output", "token", "control"], index)
    }
}

op! {
    /// Takes the value that its source gives in the next iteration.
    pub struct NextIterationSink = "tf_executor.NextIteration.Sink";
}

impl NextIterationSink {
    /// Adds the sink of `source`.
    pub fn build(
        b: &mut Builder<'_>,
        source: NextIterationSource,
        data: Value,
        controls: &[Value],
    ) -> Self {
        let operands = [&[source.token(b), data], controls].concat();
        NextIterationSink(b.op(Self::DEF, &operands, &[], Dict::EMPTY))
    }

    /// The value for the next iteration.
    pub fn data(self, ir: &Body) -> Value {
        ir.operand(self, 1)
    }

    /// The other half.
    pub fn source(self, ir: &Body) -> Option<NextIterationSource> {
        ir.defined_by(ir.operand(self, 0))
    }
}

impl Hooks for NextIterationSink {
    const OPERANDS: Count = Count::at_least(2);
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;

    fn verify(self, ir: &Body) -> Result {
        verify_node(ir, self, 2)?;
        let source = self
            .source(ir)
            .ok_or_else(|| ir.error(self, "needs the token of a `NextIteration.Source`"))?;
        ir.expect_types(
            self,
            "input",
            &ir.operands(self)[1..2],
            &ir.result_types(source)[..1],
            "its source",
        )
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        p.expect("[")?;
        let token = p.operand()?;
        p.expect("]")?;
        let mut operands = p.operand_list()?;
        operands.insert(0, token);
        parse_types(p, op, &operands, |ty| (vec![token_type(), ty], Vec::new()))?;
        op.results.clear();
        Ok(())
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text("[");
        p.value(ir.operand(self, 0));
        p.text("] ");
        p.values(&ir.operands(self)[1..]);
        p.colon_type(ir.ty(ir.operand(self, 1)));
        p.attr_dict(self, &[]);
    }
}

fn one_to_one(ty: Type) -> (Vec<Type>, Vec<Type>) {
    (vec![ty], vec![ty])
}
