//! The `cf` dialect: branches between blocks.

use super::OPERAND_SEGMENT_SIZES;
use super::prelude::*;
use crate::bytecode::Property;
use crate::{Block, Op};

pub(super) static DIALECT: Dialect = Dialect::new("cf", &[Branch::DEF, CondBranch::DEF])
    .with_unknown_ops()
    .with_inlining(&AlwaysInline)
    .with_property_layout(|_, key| {
        if key == OPERAND_SEGMENT_SIZES { Property::Sizes(3) } else { Property::Optional }
    });

const BRANCH_TRAITS: Traits = Traits::CUSTOM_SYNTAX.union(Traits::TERMINATOR).union(Traits::BRANCH);

op! {
    /// Goes to a block, with values for its arguments.
    pub struct Branch = "cf.br";
}

impl Branch {
    /// Adds a branch to `target`.
    pub fn build(b: &mut Builder<'_>, target: Block, args: &[Value]) -> Self {
        let op = b.op(Self::DEF, args, &[], Dict::EMPTY);
        b.set_successors(op, vec![target]);
        Branch(op)
    }
}

impl Hooks for Branch {
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = BRANCH_TRAITS;
    const EFFECTS: Effects = Effects::None;

    fn verify(self, ir: &Body) -> Result {
        verify_edges(ir, self.op(), &[ir.operands(self)])
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        parse_edge(p, op)?;
        p.optional_dict().map(|attrs| op.attrs = attrs)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        print_edge(p, ir.successors(self)[0], ir.operands(self));
        p.attr_dict(self, &[]);
    }
}

op! {
    /// Goes to one of two blocks, as its first operand says.
    pub struct CondBranch = "cf.cond_br";
}

impl CondBranch {
    /// Adds a branch to the first of `edges` if `condition` holds, and else to the second. Each is a
    /// block, with values for its arguments.
    pub fn build(b: &mut Builder<'_>, condition: Value, edges: [(Block, &[Value]); 2]) -> Self {
        let [(on_true, true_args), (on_false, false_args)] = edges;
        let sizes = [1, true_args.len() as i64, false_args.len() as i64];
        let attrs = dict! { OPERAND_SEGMENT_SIZES => Attr::dense_array(Type::I32, &sizes) };
        let op = b.op(Self::DEF, &[&[condition], true_args, false_args].concat(), &[], attrs);
        b.set_successors(op, vec![on_true, on_false]);
        CondBranch(op)
    }

    /// The values for the arguments of the block taken when true, and when false.
    pub fn args(self, ir: &Body) -> [&[Value]; 2] {
        let sizes =
            ir.attr(self, OPERAND_SEGMENT_SIZES).and_then(Attr::to_ints).unwrap_or_default();
        let on_true = sizes.get(1).map_or(0, |&size| size as usize);
        let args = &ir.operands(self)[1..];
        args.split_at(on_true.min(args.len())).into()
    }
}

impl Hooks for CondBranch {
    const OPERANDS: Count = Count::at_least(1);
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = BRANCH_TRAITS;
    const EFFECTS: Effects = Effects::None;
    const PROPERTIES: &'static [Key] = &["branch_weights", OPERAND_SEGMENT_SIZES];

    fn verify(self, ir: &Body) -> Result {
        ir.expect_types(self, "condition", &ir.operands(self)[..1], &[Type::I1], "a branch")?;
        verify_edges(ir, self.op(), &self.args(ir))
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let condition = p.operand()?;
        op.operands.push(p.resolve(condition, Type::I1)?);
        let mut sizes = [1; 3];
        for size in &mut sizes[1..] {
            p.expect(",")?;
            *size = parse_edge(p, op)? as i64;
        }
        op.attrs =
            p.optional_dict()?.with(OPERAND_SEGMENT_SIZES, Attr::dense_array(Type::I32, &sizes));
        Ok(())
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.value(ir.operand(self, 0));
        for (&target, args) in ir.successors(self).iter().zip(self.args(ir)) {
            p.text(",");
            print_edge(p, target, args);
        }
        p.attr_dict(self, &[OPERAND_SEGMENT_SIZES]);
    }

    fn canonicalize(self, ir: &mut Body) -> bool {
        let Some(condition) = ir.constant(ir.operand(self, 0)).and_then(Attr::as_bool) else {
            return false;
        };
        let taken = usize::from(!condition);
        let (target, args) = (ir.successors(self)[taken], self.args(ir)[taken].to_vec());
        Branch::build(&mut ir.before(self), target, &args);
        ir.erase(self);
        true
    }
}

fn verify_edges(ir: &Body, op: Op, args: &[&[Value]]) -> Result {
    if ir.successors(op).len() != args.len() {
        return Err(ir.error(op, format_args!("needs {} successor(s)", args.len())));
    }
    for (&target, args) in ir.successors(op).iter().zip(args) {
        ir.expect_types(op, "argument", args, &ir.types(ir.args(target)), "its target")?;
    }
    Ok(())
}

/// Reads `^block(%a : t)`, and returns the number of arguments.
fn parse_edge(p: &mut Parser<'_>, op: &mut NewOp) -> Result<usize> {
    op.successors.push(p.successor()?);
    let before = op.operands.len();
    if p.eat("(") {
        p.typed_operands(op)?;
        p.expect(")")?;
    }
    Ok(op.operands.len() - before)
}

fn print_edge(p: &mut Printer<'_>, target: Block, args: &[Value]) {
    p.text(" ");
    p.successor(target);
    if !args.is_empty() {
        p.text("(");
        p.values(args);
        p.text(" : ");
        p.value_types(args);
        p.text(")");
    }
}
