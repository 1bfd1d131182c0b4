//! Kinds of op: a static definition with hooks, and a typed view of each op of the kind.

use crate::collections::HashMap;
use crate::intern::{self, intern, lock};
use crate::{
    Attr, Body, CallSite, Constants, Dict, Effects, Key, Module, NewOp, Op, Parser, Printer,
    RegionBranch, Result, ShapeFunction, Types, Value,
};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, Mutex};

/// Defines a kind of op and its typed view. The view must then implement [`Hooks`].
///
/// ```
/// use atoll_ir_core::{Count, Effects, Hooks, View, op};
///
/// op! {
///     /// Returns its operand.
///     pub struct Copy = "demo.copy";
/// }
///
/// impl Hooks for Copy {
///     const OPERANDS: Count = Count::exactly(1);
///     const RESULTS: Count = Count::exactly(1);
///     const EFFECTS: Effects = Effects::None;
/// }
///
/// assert_eq!(Copy::DEF.name(), "demo.copy");
/// ```
#[macro_export]
macro_rules! op {
    ($(#[$meta:meta])* $vis:vis struct $view:ident = $name:literal;) => {
        $crate::view! {
            $(#[$meta])*
            $vis struct $view = {
                static DEF: $crate::OpDef = $crate::OpDef::of::<$view>($name);
                &DEF
            };
        }
    };
}

/// Defines a typed view of a kind of op that is defined elsewhere, such as in a table.
#[macro_export]
macro_rules! view {
    ($($(#[$meta:meta])* $vis:vis struct $view:ident = $def:expr;)+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis struct $view($crate::Op);

        impl $crate::View for $view {
            const DEF: &'static $crate::OpDef = $def;

            #[inline]
            fn assume(op: $crate::Op) -> Self {
                $view(op)
            }
        }

        impl From<$view> for $crate::Op {
            #[inline]
            fn from(view: $view) -> $crate::Op {
                view.0
            }
        }
    )+};
}

/// A handle to an op that is known to be of one kind. Get one with [`Body::cast`].
///
/// Its accessors may assume that the op verifies.
pub trait View: Copy + Into<Op> {
    /// The kind.
    const DEF: &'static OpDef;

    /// Views `op` without checking its kind.
    fn assume(op: Op) -> Self;

    /// The untyped handle.
    #[inline]
    fn op(self) -> Op {
        self.into()
    }
}

/// Anything that names a kind of op.
pub trait Kind: Copy {
    /// The definition of the kind.
    fn def(self) -> &'static OpDef;
}

impl Kind for &'static OpDef {
    #[inline]
    fn def(self) -> &'static OpDef {
        self
    }
}

/// The behaviour of a kind of op. Everything has a cautious default.
pub trait Hooks: View {
    /// How many operands it takes. Counts are checked before `verify` runs.
    const OPERANDS: Count = Count::ANY;
    /// How many results it has.
    const RESULTS: Count = Count::ANY;
    /// How many regions it has.
    const REGIONS: Count = Count::NONE;
    /// Its structural properties.
    const TRAITS: Traits = Traits::empty();
    /// Its side effects.
    const EFFECTS: Effects = Effects::Unknown;
    /// The attributes that belong to the kind, which the generic form prints inside `<{...}>`.
    const PROPERTIES: &'static [Key] = &[];

    /// Checks the op. Ops in its regions have not been checked yet.
    fn verify(self, _ir: &Body) -> Result {
        Ok(())
    }

    /// Checks the op's references to symbols, once every op of the module has passed `verify`.
    fn verify_symbols(self, _ir: &Body, _module: &Module) -> Result {
        Ok(())
    }

    /// Reads what follows the op's name. Used with [`Traits::CUSTOM_SYNTAX`].
    ///
    /// What it makes may depend only on the text and on the types of the operands, as it is not
    /// called again for a line that differs only in the names of values.
    fn parse(parser: &mut Parser<'_>, op: &mut NewOp) -> Result {
        parser.refuse_custom_syntax(op)
    }

    /// Writes what follows the op's name. Used with [`Traits::CUSTOM_SYNTAX`].
    fn print(self, _ir: &Body, _printer: &mut Printer<'_>) {}

    /// The printed name of the group of results that starts at `index`, if one starts there.
    fn result_name(self, _ir: &Body, _index: usize) -> Option<Cow<'static, str>> {
        None
    }

    /// The printed name of the arguments of the entry blocks of the op's regions, if not `arg`.
    fn arg_name(self, _ir: &Body) -> Option<&'static str> {
        None
    }

    /// The functions that the op runs. The call graph, the inliner, shape inference and the
    /// analyses of resources follow it.
    fn call_site(self, _ir: &Body) -> Option<CallSite<'_>> {
        None
    }

    /// How the op runs its regions. Shape inference follows it.
    fn region_branch(self, _ir: &Body) -> Option<RegionBranch<'_>> {
        None
    }

    /// The op's shape function. What it gives only fills the gaps in the declared result types.
    fn infer_types(self, _ir: &Body, _known: &Constants) -> Option<Types> {
        None
    }

    /// Works out the results from what is `known`, and changes nothing. Folding replaces the op
    /// with them, and shape inference learns from them.
    fn evaluate(self, _ir: &Body, _known: &Constants) -> Fold {
        Fold::No
    }

    /// Folds the op, which may change it in place. [`Body::constant`] gives constant operands.
    fn fold(self, ir: &mut Body) -> Fold {
        self.evaluate(ir, &Constants::default())
    }

    /// Rewrites the op into a simpler form, and says whether anything changed.
    fn canonicalize(self, _ir: &mut Body) -> bool {
        false
    }
}

bitflags::bitflags! {
    /// Structural properties of a kind of op.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// Ends a block.
        const TERMINATOR = 1;
        /// Has no operands, and returns its `value` attribute.
        const CONSTANT = 1 << 1;
        /// The order of its operands does not matter.
        const COMMUTATIVE = 1 << 2;
        /// Its regions use no value from outside.
        const ISOLATED = 1 << 3;
        /// Each of its regions has exactly one block.
        const SINGLE_BLOCK = 1 << 4;
        /// Its blocks need no terminator.
        const NO_TERMINATOR = 1 << 5;
        /// Folding leaves constants inside its regions, and does not hoist them out.
        const KEEPS_CONSTANTS = 1 << 6;
        /// Defines the symbol named by its `sym_name`.
        const SYMBOL = 1 << 7;
        /// Has a form of its own in text.
        const CUSTOM_SYNTAX = 1 << 8;
        /// May pass control to other blocks.
        const BRANCH = 1 << 9;
        /// No dialect defines it, so nothing is known of it.
        const UNREGISTERED = 1 << 10;
        /// Returns its one operand, in the same shape, with another type.
        const CAST = 1 << 11;
        /// If it has no region, `verify` looks only at its attributes, its types and the constants among
        /// its operands. Of many ops that are alike in those, one is then checked.
        const LOCAL_RULES = 1 << 12;
    }
}

/// How many operands, results or regions a kind of op allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    pub(crate) min: u32,
    pub(crate) max: u32,
}

impl Count {
    /// Zero.
    pub const NONE: Count = Count::exactly(0);
    /// Any number.
    pub const ANY: Count = Count::at_least(0);

    /// Exactly `n`.
    pub const fn exactly(n: u32) -> Count {
        Count { min: n, max: n }
    }

    /// `n` or more.
    pub const fn at_least(n: u32) -> Count {
        Count { min: n, max: u32::MAX }
    }

    /// From `min` to `max`, both included.
    pub const fn between(min: u32, max: u32) -> Count {
        Count { min, max }
    }
}

/// What folding made of an op.
pub enum Fold {
    /// Nothing.
    No,
    /// The op was changed, and stays.
    InPlace,
    /// Each result is known.
    To(SmallVec<[Folded; 1]>),
}

/// What one result folds to.
#[derive(Clone, Debug)]
pub enum Folded {
    /// A value that already exists.
    Value(Value),
    /// A constant.
    Attr(Attr),
}

impl Fold {
    /// The only result is `value`.
    pub fn value(value: Value) -> Fold {
        Fold::To(SmallVec::from_buf([Folded::Value(value)]))
    }

    /// The only result is this constant.
    pub fn attr(constant: impl Into<Attr>) -> Fold {
        Fold::To(SmallVec::from_buf([Folded::Attr(constant.into())]))
    }
}

/// The definition of a kind of op. Definitions are statics, and compare by address.
pub struct OpDef {
    name: &'static str,
    dialect: &'static str,
    id: u16,
    traits: Traits,
    effects: Effects,
    properties: &'static [Key],
    defaults: fn(&OpDef) -> Dict,
    pub(crate) modernize: fn(&OpDef, Dict) -> Dict,
    pub(crate) counts: [Count; 3],
    pub(crate) verify: fn(&Body, Op) -> Result,
    pub(crate) verify_symbols: fn(&Body, Op, &Module) -> Result,
    pub(crate) parse: fn(&mut Parser<'_>, &mut NewOp) -> Result,
    pub(crate) print: fn(&Body, Op, &mut Printer<'_>),
    pub(crate) result_name: fn(&Body, Op, usize) -> Option<Cow<'static, str>>,
    pub(crate) arg_name: fn(&Body, Op) -> Option<&'static str>,
    pub(crate) call_site: fn(&Body, Op) -> Option<CallSite<'_>>,
    pub(crate) region_branch: fn(&Body, Op) -> Option<RegionBranch<'_>>,
    pub(crate) infer_types: ShapeFunction,
    pub(crate) evaluate: fn(&Body, Op, &Constants) -> Fold,
    pub(crate) fold: fn(&mut Body, Op) -> Fold,
    pub(crate) canonicalize: fn(&mut Body, Op) -> bool,
}

macro_rules! setters {
    ($($(#[$doc:meta])* $method:ident sets $field:ident: $ty:ty;)*) => {$(
        $(#[$doc])*
        pub const fn $method(mut self, $field: $ty) -> Self {
            self.$field = $field;
            self
        }
    )*};
}

impl OpDef {
    /// The definition that `T`'s hooks describe. [`op!`](crate::op) calls this.
    pub const fn of<T: Hooks>(name: &'static str) -> OpDef {
        OpDef {
            traits: T::TRAITS,
            effects: T::EFFECTS,
            properties: T::PROPERTIES,
            counts: [T::OPERANDS, T::RESULTS, T::REGIONS],
            verify: |ir, op| T::assume(op).verify(ir),
            verify_symbols: |ir, op, module| T::assume(op).verify_symbols(ir, module),
            parse: T::parse,
            print: |ir, op, printer| T::assume(op).print(ir, printer),
            result_name: |ir, op, index| T::assume(op).result_name(ir, index),
            arg_name: |ir, op| T::assume(op).arg_name(ir),
            call_site: |ir, op| T::assume(op).call_site(ir),
            region_branch: |ir, op| T::assume(op).region_branch(ir),
            infer_types: |ir, op, known| T::assume(op).infer_types(ir, known),
            evaluate: |ir, op, known| T::assume(op).evaluate(ir, known),
            fold: |ir, op| T::assume(op).fold(ir),
            canonicalize: |ir, op| T::assume(op).canonicalize(ir),
            ..OpDef::new(name)
        }
    }

    /// A definition that allows anything, for a table to refine with the `with_` methods.
    pub const fn new(name: &'static str) -> OpDef {
        let mut dot = 0;
        while dot < name.len() && name.as_bytes()[dot] != b'.' {
            dot += 1;
        }
        OpDef {
            name,
            dialect: name.split_at(dot).0,
            id: 0,
            traits: Traits::empty(),
            effects: Effects::Unknown,
            properties: &[],
            defaults: |_| Dict::EMPTY,
            modernize: |_, attrs| attrs,
            counts: [Count::ANY; 3],
            verify: |_, _| Ok(()),
            verify_symbols: |_, _, _| Ok(()),
            parse: |parser, op| parser.refuse_custom_syntax(op),
            print: |_, _, _| {},
            result_name: |_, _, _| None,
            arg_name: |_, _| None,
            call_site: |_, _| None,
            region_branch: |_, _| None,
            infer_types: |_, _, _| None,
            evaluate: |_, _, _| Fold::No,
            fold: |ir, op| ir.evaluate(op, &Constants::default()),
            canonicalize: |_, _| false,
        }
    }

    /// The one definition that stands for ops called `name` that no dialect defines.
    pub fn unregistered(name: &str) -> &'static OpDef {
        static DEFS: LazyLock<Mutex<HashMap<&str, &OpDef>>> = LazyLock::new(Mutex::default);
        let name = intern(name);
        lock(&DEFS).entry(name).or_insert_with(|| {
            intern::count(size_of::<OpDef>());
            Box::leak(Box::new(OpDef::new(name).with_traits(Traits::UNREGISTERED)))
        })
    }

    /// Sets how many operands, results and regions are allowed.
    pub const fn with_counts(mut self, operands: Count, results: Count, regions: Count) -> Self {
        self.counts = [operands, results, regions];
        self
    }

    setters! {
        /// Sets a number by which the dialect finds the op in its own tables.
        with_id sets id: u16;
        /// See [`Hooks::TRAITS`].
        with_traits sets traits: Traits;
        /// See [`Hooks::EFFECTS`].
        with_effects sets effects: Effects;
        /// See [`Hooks::PROPERTIES`].
        with_properties sets properties: &'static [Key];
        /// Sets the properties that an op gets when its generic form leaves them out.
        with_defaults sets defaults: fn(&OpDef) -> Dict;
        /// Sets what gives today's attributes for a generic form that an older version wrote.
        with_modernize sets modernize: fn(&OpDef, Dict) -> Dict;
        /// See [`Hooks::verify`].
        with_verify sets verify: fn(&Body, Op) -> Result;
        /// See [`Hooks::verify_symbols`].
        with_verify_symbols sets verify_symbols: fn(&Body, Op, &Module) -> Result;
        /// See [`Hooks::result_name`].
        with_result_name sets result_name: fn(&Body, Op, usize) -> Option<Cow<'static, str>>;
        /// See [`Hooks::arg_name`].
        with_arg_name sets arg_name: fn(&Body, Op) -> Option<&'static str>;
        /// See [`Hooks::parse`].
        with_parse sets parse: fn(&mut Parser<'_>, &mut NewOp) -> Result;
        /// See [`Hooks::print`].
        with_print sets print: fn(&Body, Op, &mut Printer<'_>);
        /// See [`Hooks::call_site`].
        with_call_site sets call_site: fn(&Body, Op) -> Option<CallSite<'_>>;
        /// See [`Hooks::region_branch`].
        with_region_branch sets region_branch: fn(&Body, Op) -> Option<RegionBranch<'_>>;
        /// See [`Hooks::infer_types`].
        with_infer_types sets infer_types: ShapeFunction;
        /// See [`Hooks::evaluate`].
        with_evaluate sets evaluate: fn(&Body, Op, &Constants) -> Fold;
        /// See [`Hooks::fold`].
        with_fold sets fold: fn(&mut Body, Op) -> Fold;
        /// See [`Hooks::canonicalize`].
        with_canonicalize sets canonicalize: fn(&mut Body, Op) -> bool;
    }

    /// The full name, such as `func.call`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The part of the name before its first dot.
    pub const fn dialect(&self) -> &'static str {
        self.dialect
    }

    /// The number given to [`OpDef::with_id`].
    pub const fn id(&self) -> u16 {
        self.id
    }

    /// See [`Hooks::TRAITS`].
    pub const fn traits(&self) -> Traits {
        self.traits
    }

    /// See [`Hooks::EFFECTS`].
    pub const fn effects(&self) -> Effects {
        self.effects
    }

    /// See [`Hooks::PROPERTIES`].
    pub const fn properties(&self) -> &'static [Key] {
        self.properties
    }

    /// The properties that an op gets when its generic form leaves them out.
    pub fn defaults(&self) -> Dict {
        (self.defaults)(self)
    }

    /// Whether a dialect defines the kind.
    pub const fn is_registered(&self) -> bool {
        !self.traits.contains(Traits::UNREGISTERED)
    }
}

impl PartialEq for OpDef {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for OpDef {}

impl Hash for OpDef {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl std::fmt::Debug for OpDef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
