//! `ml_program.global`.

use atoll_ir_core::ops::{SYM_NAME, SYM_VISIBILITY, VALUE};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Count, Hooks, Key, NewOp, Parser, Printer, op};

pub(crate) const IS_MUTABLE: Key = "is_mutable";
const TYPE: Key = "type";
const VISIBILITIES: [&str; 3] = ["public", "private", "nested"];

op! {
    /// A variable or a constant of a module: `ml_program.global private mutable @v(0 : i32) : i32`.
    pub struct Global = "ml_program.global";
}

impl Global {
    /// Adds a private global. One that is not mutable needs a first `value`.
    pub fn build(
        b: &mut Builder<'_>,
        name: &Bytes,
        ty: Type,
        value: Option<Attr>,
        is_mutable: bool,
    ) -> Self {
        let mut attrs = vec![
            (SYM_NAME, Attr::string(name.clone())),
            (SYM_VISIBILITY, Attr::string("private")),
            (TYPE, ty.into()),
        ];
        attrs.extend(value.map(|value| (VALUE, value)));
        if is_mutable {
            attrs.push((IS_MUTABLE, Attr::Unit));
        }
        Global(b.op(Self::DEF, &[], &[], Dict::from_entries(attrs)))
    }

    /// Lets those outside the module refer to it.
    pub fn make_public(self, ir: &mut Body) {
        ir.set_attr(self, SYM_VISIBILITY, "public");
    }

    /// The type of what it holds.
    pub fn ty(self, ir: &Body) -> Type {
        ir.attr(self, TYPE).and_then(Attr::as_type).expect("the op verifies")
    }

    /// Whether it may be written.
    pub fn is_mutable(self, ir: &Body) -> bool {
        ir.has_attr(self, IS_MUTABLE)
    }
}

impl Hooks for Global {
    const OPERANDS: Count = Count::NONE;
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX.union(Traits::SYMBOL);
    const PROPERTIES: &'static [Key] = &[IS_MUTABLE, SYM_NAME, SYM_VISIBILITY, TYPE, VALUE];

    fn verify(self, ir: &Body) -> Result {
        ir.expect_attr(self, SYM_NAME, "a string", Attr::as_bytes)?;
        ir.expect_attr(self, TYPE, "a type", Attr::as_type)?;
        if ir.has_attr(self, SYM_VISIBILITY) {
            ir.expect_attr(self, SYM_VISIBILITY, "`public`, `private` or `nested`", |attr| {
                attr.as_str().filter(|text| VISIBILITIES.contains(text))
            })?;
        }
        if !self.is_mutable(ir) && !ir.has_attr(self, VALUE) {
            return Err(ir.error(self, "is not mutable, so it needs a value"));
        }
        Ok(())
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let Some(visibility) = VISIBILITIES.into_iter().find(|word| p.eat_keyword(word)) else {
            return Err(p.expected("`public`, `private` or `nested`"));
        };
        let mut attrs = vec![(SYM_VISIBILITY, Attr::string(visibility))];
        if p.eat_keyword("mutable") {
            attrs.push((IS_MUTABLE, Attr::Unit));
        }
        attrs.push((SYM_NAME, Attr::string(p.symbol_name()?)));
        if p.eat("(") {
            attrs.push((VALUE, p.attr()?));
            p.expect(")")?;
        }
        attrs.push((TYPE, p.colon_type()?.into()));
        op.attrs = p.optional_dict()?.merged(&Dict::from_entries(attrs));
        Ok(())
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.text(ir.str_attr(self, SYM_VISIBILITY).unwrap_or("public"));
        p.text(if self.is_mutable(ir) { " mutable " } else { " " });
        p.attrs().symbol(ir.bytes_attr(self, SYM_NAME).map_or(&[], |name| name));
        if let Some(value) = ir.attr(self, VALUE) {
            p.text("(");
            p.attrs().attr(value);
            p.text(")");
        }
        p.text(" : ");
        p.attrs().attr(ir.attr(self, TYPE).unwrap_or(&Attr::Unit));
        p.attr_dict(self, Self::PROPERTIES);
    }
}
