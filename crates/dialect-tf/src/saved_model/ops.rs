//! The ops of a saved model. They live in [`Module::top`].

use super::marks::exported_names;
use crate::types;
use atoll_ir_core::ops::{SYM_NAME, VALUE};
use atoll_ir_core::{
    Attr, Body, Builder, Bytes, Count, Dense, Hooks, Key, Module, Result, Traits, Type, View, dict,
    op,
};

const TYPE: Key = "type";
pub(super) const IS_MUTABLE: Key = "is_mutable";
const FILENAME: Key = "filename";
const INITIALIZERS: Key = "initializers";

op! {
    /// A variable or a constant of the model.
    pub struct GlobalTensor = "tf_saved_model.global_tensor";
}

impl GlobalTensor {
    /// Adds a global of type `ty`. One without a value gets it when the model is loaded.
    pub fn build(
        b: &mut Builder<'_>,
        name: &Bytes,
        ty: Type,
        value: Option<Dense>,
        is_mutable: bool,
    ) -> Self {
        let mut attrs = vec![(SYM_NAME, name.into()), (TYPE, ty.into())];
        attrs.extend(value.map(|value| (VALUE, value.into())));
        attrs.extend(is_mutable.then_some((IS_MUTABLE, Attr::Unit)));
        GlobalTensor(b.op(Self::DEF, &[], &[], attrs.into_iter().collect()))
    }

    /// The type of the tensor.
    pub fn ty(self, ir: &Body) -> Type {
        ir.attr(self, TYPE).and_then(Attr::as_type).unwrap_or(Type::NONE)
    }

    /// The type of an argument that is bound to it.
    pub fn handle_type(self, ir: &Body) -> Type {
        Type::scalar(types::resource(&[self.ty(ir)]))
    }

    /// Its first value.
    pub fn value(self, ir: &Body) -> Option<&Attr> {
        ir.attr(self, VALUE)
    }

    /// Whether it may be written.
    pub fn is_mutable(self, ir: &Body) -> bool {
        ir.has_attr(self, IS_MUTABLE)
    }

    /// Declares that it is never written. Its shape must be static.
    pub fn make_immutable(self, ir: &mut Body) {
        ir.remove_attr(self, IS_MUTABLE);
    }
}

impl Hooks for GlobalTensor {
    const OPERANDS: Count = Count::NONE;
    const RESULTS: Count = Count::NONE;
    const PROPERTIES: &'static [Key] = &[IS_MUTABLE, SYM_NAME, TYPE, VALUE];

    fn verify(self, ir: &Body) -> Result {
        ir.expect_attr(self, SYM_NAME, "a string", Attr::as_bytes)?;
        let ty = ir.expect_attr(self, TYPE, "a tensor type", |attr| {
            attr.as_type().filter(|ty| ty.is_tensor())
        })?;
        if ir.has_attr(self, VALUE) {
            let given = ir.expect_attr(self, VALUE, "a tensor", |attr| {
                attr.ty().filter(|ty| ty.is_tensor())
            })?;
            if !types::shapes_compatible(ty, given) {
                return Err(ir.error(
                    self,
                    format_args!("has the type `{ty}`, but a value of type `{given}`"),
                ));
            }
        }
        if self.is_mutable(ir) {
            return ir.expect_attr(self, IS_MUTABLE, "no value", |attr| {
                (*attr == Attr::Unit).then_some(())
            });
        }
        match ty.static_shape() {
            Some(_) => Ok(()),
            None => Err(ir
                .error(self, format_args!("is immutable, so it needs a static shape, not `{ty}`"))),
        }
    }
}

op! {
    /// A file that comes with the model. An argument that is bound to it holds the file's path.
    pub struct Asset = "tf_saved_model.asset";
}

impl Asset {
    /// Adds an asset.
    pub fn build(b: &mut Builder<'_>, name: &Bytes, filename: &Bytes) -> Self {
        Asset(b.op(Self::DEF, &[], &[], dict! { SYM_NAME => name, FILENAME => filename }))
    }

    /// The path of the file within the model's folder.
    pub fn filename(self, ir: &Body) -> &[u8] {
        ir.bytes_attr(self, FILENAME).map_or(&[], |name| name)
    }
}

impl Hooks for Asset {
    const OPERANDS: Count = Count::NONE;
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = Traits::SYMBOL;
    const PROPERTIES: &'static [Key] = &[FILENAME, SYM_NAME];

    fn verify(self, ir: &Body) -> Result {
        ir.expect_attr(self, FILENAME, "a string", Attr::as_bytes)?;
        ir.expect_attr(self, SYM_NAME, "a string", Attr::as_bytes).map(drop)
    }
}

op! {
    /// Lists the exported functions that run, in order, when the model is loaded.
    pub struct SessionInitializer = "tf_saved_model.session_initializer";
}

impl SessionInitializer {
    /// Adds the op.
    pub fn build(b: &mut Builder<'_>, functions: &[Bytes]) -> Self {
        let op = SessionInitializer(b.op(Self::DEF, &[], &[], dict! {}));
        op.set_functions(b, functions);
        op
    }

    /// The initializer of `module`.
    pub fn of(module: &Module) -> Option<Self> {
        module.top().snapshot().first().copied()
    }

    /// The names of the functions.
    pub fn functions(self, ir: &Body) -> impl Iterator<Item = &Bytes> {
        ir.array_attr(self, INITIALIZERS).into_iter().flatten().filter_map(Attr::as_symbol)
    }

    /// Sets the names of the functions.
    pub fn set_functions(self, ir: &mut Body, functions: &[Bytes]) {
        ir.set_attr(self, INITIALIZERS, Attr::array(functions.iter().map(Attr::symbol)));
    }
}

impl Hooks for SessionInitializer {
    const OPERANDS: Count = Count::NONE;
    const RESULTS: Count = Count::NONE;
    const PROPERTIES: &'static [Key] = &[INITIALIZERS];

    fn verify(self, ir: &Body) -> Result {
        ir.expect_attr(self, INITIALIZERS, "an array of symbols", |attr| {
            attr.as_array()?.iter().all(|item| item.as_symbol().is_some()).then_some(())
        })?;
        match ir.snapshot::<Self>().first() {
            Some(&first) if first != self => {
                Err(ir.error(self, "may appear only once").note(ir.loc(first), "the first is here"))
            }
            _ => Ok(()),
        }
    }

    fn verify_symbols(self, ir: &Body, module: &Module) -> Result {
        for name in self.functions(ir) {
            let fault = match module.lookup(name).map(|func| &module[func]) {
                None => "is no function of this module",
                Some(function) if !function.func_results().is_empty() => "must not have results",
                Some(function) if exported_names(function, function.root()).len() != 1 => {
                    "must be exported under exactly one name"
                }
                Some(_) => continue,
            };
            return Err(ir.error(self, format_args!("lists `@{name}`, which {fault}")));
        }
        Ok(())
    }
}
