//! The dialects that a parser, a verifier or a rewriter knows.

use crate::bytecode::{Decoders, Property};
use crate::{
    Attr, AttrDef, AttrWriter, Body, Builder, Caster, Constants, Inlining, Key, Module, Op, OpDef,
    OperandTypes, Parser, Result, ShapeFunction, Type, Types, Value, ops,
};
use std::sync::Arc;

/// A family of ops, types and attributes whose names share a prefix.
pub struct Dialect {
    name: &'static str,
    ops: &'static [&'static OpDef],
    find_op: fn(&str) -> Option<&'static OpDef>,
    pub(crate) is_open: bool,
    pub(crate) types: &'static [TypeDef],
    pub(crate) attrs: &'static [&'static AttrDef],
    pub(crate) constant: fn(&mut Builder<'_>, Attr, Type) -> Option<Value>,
    pub(crate) respell: fn(&str) -> Option<String>,
    pub(crate) verify_attrs: Option<fn(&Body, Op) -> Result>,
    pub(crate) verify_body: Option<fn(&Body) -> Result>,
    pub(crate) verify_module: Option<fn(&Module) -> Result>,
    pub(crate) prepare_module: fn(&mut Module),
    pub(crate) canonicalize_module: fn(&mut Module),
    pub(crate) property_layout: Option<fn(&OpDef, Key) -> Property>,
    pub(crate) decoders: Option<Decoders>,
    inlining: Option<&'static dyn Inlining>,
    caster: Option<Caster>,
    operand_types: fn(&Body, Op) -> OperandTypes,
    shape_function: Option<ShapeFunction>,
}

/// A kind of type. Definitions compare by name.
pub struct TypeDef {
    pub(crate) name: &'static str,
    pub(crate) syntax: TypeSyntax,
}

#[derive(Clone, Copy)]
pub(crate) enum TypeSyntax {
    /// An optional list of the types that the function accepts.
    Types(fn(Type) -> bool),
    Custom(fn(&mut Parser<'_>) -> Result<Vec<Attr>>, fn(&[Attr], &mut AttrWriter<'_>)),
}

impl TypeDef {
    /// `!name`, where the name starts with the dialect's. [`Type::dialect`] makes one.
    pub const fn plain(name: &'static str) -> Self {
        TypeDef::with_params(name, |_| false)
    }

    /// `!name<types>`, with any types that `accepts_param` takes. [`Type::dialect`] makes one.
    pub const fn with_params(name: &'static str, accepts_param: fn(Type) -> bool) -> Self {
        TypeDef { name, syntax: TypeSyntax::Types(accepts_param) }
    }

    /// A type with any parameters. The hooks read and write what follows the name, angle brackets
    /// included. [`Type::custom`] makes one.
    pub const fn custom(
        name: &'static str,
        parse: fn(&mut Parser<'_>) -> Result<Vec<Attr>>,
        print: fn(&[Attr], &mut AttrWriter<'_>),
    ) -> Self {
        TypeDef { name, syntax: TypeSyntax::Custom(parse, print) }
    }
}

impl PartialEq for TypeDef {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for TypeDef {}

impl std::hash::Hash for TypeDef {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl std::fmt::Debug for TypeDef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

impl Dialect {
    /// A dialect with these ops.
    pub const fn new(name: &'static str, ops: &'static [&'static OpDef]) -> Self {
        Dialect {
            name,
            ops,
            find_op: |_| None,
            is_open: false,
            types: &[],
            attrs: &[],
            constant: |_, _, _| None,
            respell: |_| None,
            verify_attrs: None,
            verify_body: None,
            verify_module: None,
            prepare_module: |_| {},
            canonicalize_module: |_| {},
            property_layout: None,
            decoders: None,
            inlining: None,
            caster: None,
            operand_types: |_, _| OperandTypes::Exact,
            shape_function: None,
        }
    }

    /// Adds the ops of a table, which `find_op` searches by full name.
    pub const fn with_op_table(mut self, find_op: fn(&str) -> Option<&'static OpDef>) -> Self {
        self.find_op = find_op;
        self
    }

    /// Accepts ops that the dialect does not define, and carries them through.
    pub const fn with_unknown_ops(mut self) -> Self {
        self.is_open = true;
        self
    }

    /// Adds types.
    pub const fn with_types(mut self, types: &'static [TypeDef]) -> Self {
        self.types = types;
        self
    }

    /// Adds attributes.
    pub const fn with_attrs(mut self, attrs: &'static [&'static AttrDef]) -> Self {
        self.attrs = attrs;
        self
    }

    /// Sets how a constant that one of the dialect's ops folded to becomes an op.
    pub const fn with_constants(
        mut self,
        build: fn(&mut Builder<'_>, Attr, Type) -> Option<Value>,
    ) -> Self {
        self.constant = build;
        self
    }

    /// Sets what gives today's spelling of something that older versions wrote otherwise. It is
    /// asked about the names of unknown types and attributes (`!old.name`, `#old.name`), and about
    /// `opaque<"old", "0x...">`.
    pub const fn with_older_spellings(mut self, respell: fn(&str) -> Option<String>) -> Self {
        self.respell = respell;
        self
    }

    /// Adds a check of the dialect's attributes, which runs after an op's own. It sees every op that
    /// has, at any depth, an attribute whose name starts with the dialect's, and may see others.
    pub const fn with_attr_check(mut self, check: fn(&Body, Op) -> Result) -> Self {
        self.verify_attrs = Some(check);
        self
    }

    /// Adds a check of each body, which runs once its ops have passed their own. With it, a dialect
    /// can hold the ops of another to further rules.
    pub const fn with_body_check(mut self, check: fn(&Body) -> Result) -> Self {
        self.verify_body = Some(check);
        self
    }

    /// Adds a check of each whole module, which runs after those of its ops.
    pub const fn with_module_check(mut self, check: fn(&Module) -> Result) -> Self {
        self.verify_module = Some(check);
        self
    }

    /// Adds a step before ops are simplified, which can tell them what only their module knows.
    pub const fn with_module_preparation(mut self, prepare: fn(&mut Module)) -> Self {
        self.prepare_module = prepare;
        self
    }

    /// Adds a simplification of each whole module, which runs after those of its ops.
    pub const fn with_module_canonicalizer(mut self, simplify: fn(&mut Module)) -> Self {
        self.canonicalize_module = simplify;
        self
    }

    /// Sets how bytecode stores each property of each op. Without it, only bytecode that names its
    /// properties can be read.
    pub const fn with_property_layout(mut self, layout: fn(&OpDef, Key) -> Property) -> Self {
        self.property_layout = Some(layout);
        self
    }

    /// Sets how to read the attributes and the types that bytecode does not store as text.
    pub const fn with_decoders(mut self, decoders: Decoders) -> Self {
        self.decoders = Some(decoders);
        self
    }

    /// Sets what the inliner may do. Without it, the dialect's calls stay, and so do all calls of
    /// functions that hold its ops.
    pub const fn with_inlining(mut self, inlining: &'static dyn Inlining) -> Self {
        self.inlining = Some(inlining);
        self
    }

    /// Sets the cast that goes between the dialect's ops and values of other types than they had.
    pub const fn with_caster(mut self, caster: Caster) -> Self {
        self.caster = Some(caster);
        self
    }

    /// Sets which of its ops let their operands be refined. Without it, none does.
    pub const fn with_operand_types(mut self, of: fn(&Body, Op) -> OperandTypes) -> Self {
        self.operand_types = of;
        self
    }

    /// Adds a shape function that is asked about the ops of any dialect whose own has no answer.
    pub const fn with_shape_function(mut self, infer: ShapeFunction) -> Self {
        self.shape_function = Some(infer);
        self
    }

    /// Adds the op that holds `value` as a `ty`, if it has one. See [`Dialect::with_constants`].
    pub fn build_constant(&self, b: &mut Builder<'_>, value: Attr, ty: Type) -> Option<Value> {
        (self.constant)(b, value, ty)
    }

    /// The prefix of its names.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// See [`Dialect::with_inlining`].
    pub const fn inlining(&self) -> Option<&'static dyn Inlining> {
        self.inlining
    }
}

/// A set of dialects. Cheap to clone.
#[derive(Clone)]
pub struct Registry {
    dialects: Arc<Vec<&'static Dialect>>,
    allows_unregistered: bool,
}

impl Registry {
    /// The dialects of this crate: `builtin`, `func`, `arith`, `cf` and `tensor`.
    pub fn new() -> Self {
        Registry { dialects: Arc::new(ops::DIALECTS.to_vec()), allows_unregistered: false }
    }

    /// Adds `dialects`, skipping those that are there.
    pub fn with(mut self, dialects: &[&'static Dialect]) -> Self {
        for &dialect in dialects {
            if self.dialect(dialect.name).is_none() {
                Arc::make_mut(&mut self.dialects).push(dialect);
            }
        }
        self
    }

    /// Sets whether ops, types and attributes of other dialects are carried through or refused.
    pub fn allow_unregistered(mut self, allow: bool) -> Self {
        self.allows_unregistered = allow;
        self
    }

    /// Whether ops of other dialects are carried through.
    pub(crate) fn allows_unregistered(&self) -> bool {
        self.allows_unregistered
    }

    /// The dialect called `name`.
    pub fn dialect(&self, name: &str) -> Option<&'static Dialect> {
        // Passes ask this for each op, and the names are too short to be worth a `memcmp`.
        let is_same = |own: &str| own.len() == name.len() && own.bytes().eq(name.bytes());
        self.dialects.iter().copied().find(|dialect| is_same(dialect.name))
    }

    /// The registered op with this full name.
    pub fn op(&self, name: &str) -> Option<&'static OpDef> {
        let dialect = self.dialect(name.split_once('.')?.0)?;
        dialect
            .ops
            .iter()
            .copied()
            .find(|def| def.name() == name)
            .or_else(|| (dialect.find_op)(name))
    }

    /// The dialects, in the order in which they were added.
    pub fn dialects(&self) -> &[&'static Dialect] {
        &self.dialects
    }

    /// What the dialect of `op` lets the inliner do.
    pub fn inlining(&self, ir: &Body, op: Op) -> Option<&'static dyn Inlining> {
        self.dialect(ir.def(op).dialect())?.inlining
    }

    /// The cast of the dialect of `op`, if it has one that goes between these types.
    pub fn caster(&self, ir: &Body, op: Op, from: Type, to: Type) -> Option<Caster> {
        self.dialect(ir.def(op).dialect())?.caster.filter(|caster| (caster.accepts)(from, to))
    }

    /// Whether `op` lets its operands be refined.
    pub fn operand_types(&self, ir: &Body, op: Op) -> OperandTypes {
        if !ir.successors(op).is_empty() {
            return OperandTypes::Exact;
        }
        match self.dialect(ir.def(op).dialect()) {
            Some(dialect) => (dialect.operand_types)(ir, op),
            None => OperandTypes::Unchecked,
        }
    }

    /// What the shape function of `op`, or else that of any dialect, says about its results.
    pub fn infer_types(&self, ir: &Body, op: Op, known: &Constants) -> Option<Types> {
        let others = self.dialects.iter().filter_map(|dialect| dialect.shape_function);
        [ir.def(op).infer_types].into_iter().chain(others).find_map(|infer| infer(ir, op, known))
    }
}

impl Default for Registry {
    fn default() -> Self {
        Registry::new()
    }
}
