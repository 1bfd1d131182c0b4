//! The `builtin` dialect.

use super::prelude::*;
use super::{SYM_NAME, SYM_VISIBILITY};
use crate::bytecode::Property;
use crate::{Inlining, Op};

pub(super) static DIALECT: Dialect = Dialect::new("builtin", &[ModuleOp::DEF, UnrealizedCast::DEF])
    .with_inlining(&CastsOnly)
    .with_operand_types(|_, _| OperandTypes::Unchecked)
    .with_property_layout(|_, _| Property::Optional);

struct CastsOnly;

impl Inlining for CastsOnly {
    fn can_move(&self, ir: &Body, op: Op) -> bool {
        ir.isa::<UnrealizedCast>(op)
    }
}

op! {
    /// The root of a [`Module`](crate::Module).
    pub struct ModuleOp = "builtin.module";
}

impl Hooks for ModuleOp {
    const OPERANDS: Count = Count::NONE;
    const RESULTS: Count = Count::NONE;
    const REGIONS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX
        .union(Traits::ISOLATED)
        .union(Traits::SINGLE_BLOCK)
        .union(Traits::NO_TERMINATOR);
    const PROPERTIES: &'static [Key] = &[SYM_NAME, SYM_VISIBILITY];

    fn verify(self, ir: &Body) -> Result {
        if !ir.args(ir.body(self)).is_empty() {
            return Err(ir.error(self, "cannot have block arguments"));
        }
        if ir.has_attr(self, SYM_NAME) {
            ir.expect_attr(self, SYM_NAME, "a string", Attr::as_bytes)?;
        }
        match ir
            .attrs(self)
            .iter()
            .find(|(key, _)| !key.contains('.') && !Self::PROPERTIES.contains(key))
        {
            Some((key, _)) => Err(ir.error(
                self,
                format_args!("has the attribute `{key}`, which lacks a dialect's prefix"),
            )),
            None => Ok(()),
        }
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        if p.peek() == Some(b'@') {
            op.attrs = dict! { SYM_NAME => p.symbol_name()? };
        }
        if p.eat_keyword("attributes") {
            op.attrs = p.dict()?.merged(&op.attrs);
        }
        let region = p.region(&[])?;
        if p.ir().blocks(region).is_empty() {
            p.ir().add_block(region);
        }
        op.regions.push(region);
        Ok(())
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        if let Some(name) = ir.bytes_attr(self, SYM_NAME) {
            p.text(" ");
            p.attrs().symbol(name);
        }
        p.prefixed_dict(" attributes ", ir.attrs(self), &[SYM_NAME]);
        p.text(" ");
        p.region(ir.regions(self)[0]);
    }
}

op! {
    /// Gives values other types, with no meaning of its own.
    pub struct UnrealizedCast = "builtin.unrealized_conversion_cast";
}

impl Hooks for UnrealizedCast {
    const RESULTS: Count = Count::at_least(1);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
    const EFFECTS: Effects = Effects::None;

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        p.typed_operands(op)?;
        p.expect_keyword("to")?;
        op.results = p.type_list()?;
        op.attrs = p.optional_dict()?;
        Ok(())
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.typed_values(ir.operands(self));
        p.text(" to ");
        p.value_types(ir.results(self));
        p.attr_dict(self, &[]);
    }

    /// A cast to the same types, or back to what an earlier cast started from, does nothing.
    fn fold(self, ir: &mut Body) -> Fold {
        let inputs = ir.operands(self);
        let earlier = inputs.first().and_then(|&input| ir.defined_by::<Self>(input));
        let origin = earlier
            .filter(|&earlier| ir.results(earlier) == inputs)
            .map(|earlier| ir.operands(earlier));
        match [Some(inputs), origin]
            .into_iter()
            .flatten()
            .find(|values| ir.types(values) == ir.result_types(self))
        {
            Some(values) => Fold::To(values.iter().copied().map(crate::Folded::Value).collect()),
            None => Fold::No,
        }
    }
}
