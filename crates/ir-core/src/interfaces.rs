//! What an op or a dialect tells the passes that work on any dialect.
//!
//! An op implements its interfaces in [`Hooks`](crate::Hooks), and a dialect in
//! [`Dialect`](crate::Dialect). A pass leaves alone whatever implements none.

use crate::{Attr, Body, Builder, Fold, Op, SymbolRef, Type, Value, nearby};
use smallvec::SmallVec;

/// The types of an op's operands or results.
pub type Types = SmallVec<[Type; 4]>;

/// How an op runs its regions, or the functions that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// It runs its only one once, and returns what that does.
    Once,
    /// It runs one of them, and returns what that does.
    OneOf,
    /// It runs each once, and returns what they do, one after another.
    All,
    /// It runs the second for as long as the first says so. Both take the loop's values, and the
    /// second returns their next state.
    While {
        /// Whether each value has, in every iteration, the shape that it starts with.
        keeps_shapes: bool,
    },
}

/// The call interface: the functions that an op runs.
#[derive(Clone)]
#[non_exhaustive]
pub struct CallSite<'a> {
    /// How it runs them.
    pub flow: Flow,
    /// The functions.
    pub callees: SmallVec<[&'a SymbolRef; 2]>,
    /// What each function is called with.
    pub args: &'a [Value],
}

impl<'a> CallSite<'a> {
    /// A plain call of the symbol `callee`, if that is one.
    pub fn once(callee: &'a Attr, args: &'a [Value]) -> Option<Self> {
        CallSite::new(Flow::Once, [callee], args)
    }

    /// Control flow among `callees`, if all of them are symbols.
    pub fn new(
        flow: Flow,
        callees: impl IntoIterator<Item = &'a Attr>,
        args: &'a [Value],
    ) -> Option<Self> {
        let callees = callees.into_iter().map(Attr::as_symbol_ref).collect::<Option<_>>()?;
        Some(CallSite { flow, callees, args })
    }

    /// The function of a plain call: one that runs one function once.
    pub fn callee(&self) -> Option<&'a SymbolRef> {
        if let (Flow::Once, &[callee]) = (self.flow, &*self.callees) { Some(callee) } else { None }
    }
}

/// The region branch interface: how values enter and leave an op's regions. Each region is one
/// block, which returns the operands of its terminator.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct RegionBranch<'a> {
    /// How it runs them.
    pub flow: Flow,
    /// What the arguments of each block start as.
    pub args: &'a [Value],
    /// See [`RegionBranch::transparent`].
    pub is_transparent: bool,
}

impl<'a> RegionBranch<'a> {
    /// Regions that run as `flow` says, and start with `args`.
    pub fn new(flow: Flow, args: &'a [Value]) -> Self {
        RegionBranch { flow, args, is_transparent: false }
    }

    /// One region that only groups ops. The op's leading results are the values that the region
    /// returns: they have exactly the same types, and hold the same constants.
    pub fn transparent() -> Self {
        RegionBranch { flow: Flow::Once, args: &[], is_transparent: true }
    }
}

/// The constants that values are known to hold. The default knows the results of constant ops.
#[derive(Clone, Default)]
pub struct Constants(hashbrown::HashMap<Value, Attr, nearby::State>);

impl Constants {
    /// The constant that `value` holds.
    #[inline]
    pub fn get<'a>(&'a self, ir: &'a Body, value: Value) -> Option<&'a Attr> {
        ir.constant(value).or_else(|| self.0.get(&value))
    }

    /// Whether a constant has been inserted for `value`.
    #[inline]
    pub fn contains(&self, value: Value) -> bool {
        self.0.contains_key(&value)
    }

    /// Notes that `value` holds `constant`, and says whether it had none before.
    pub fn insert(&mut self, value: Value, constant: Attr) -> bool {
        self.0.insert(value, constant).is_none()
    }
}

/// Gives the types that the results of an op have at least, if the op's operands say anything.
pub type ShapeFunction = fn(&Body, Op, &Constants) -> Option<Types>;

/// Whether an op lets the types of its operands become more precise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandTypes {
    /// It may be invalid with other types, so it goes on getting the old ones, through casts.
    Exact,
    /// It stays valid, but gains nothing. It gets a cast where another op's result is refined, and
    /// none where an argument is.
    Unchecked,
    /// It stays valid, and passes the better types on to its regions and its callees.
    Refinable,
}

/// How a dialect gives a value another type.
#[derive(Clone, Copy)]
pub struct Caster {
    /// Whether it can go from the first type to the second.
    pub accepts: fn(Type, Type) -> bool,
    /// Adds the cast, and returns its result.
    pub build: fn(&mut Builder<'_>, Value, Type) -> Value,
}

/// What the inliner may do with a dialect's ops. The defaults allow all that is usually sound.
pub trait Inlining: Sync {
    /// Whether `call`, which is one of the dialect's, may be replaced by the body of `callee`.
    fn can_inline(&self, _ir: &Body, _call: Op, _callee: &Body) -> bool {
        true
    }

    /// Whether `op` may move into another function.
    fn can_move(&self, _ir: &Body, _op: Op) -> bool {
        true
    }

    /// Whether there may be several copies of `op`.
    fn can_copy(&self, _ir: &Body, _op: Op) -> bool {
        true
    }

    /// Whether the regions of `op` take the ops of any function that is one block.
    fn can_hold(&self, ir: &Body, op: Op) -> bool {
        ir.region_branch(op).is_some()
    }

    /// Adjusts `copies`, which are about to replace `call`. Every dialect sees every call.
    fn adjust(&self, _ir: &mut Body, _call: Op, _copies: &[Op]) {}
}

/// [`Inlining`] with all its defaults.
pub struct AlwaysInline;

impl Inlining for AlwaysInline {}

impl Body {
    /// The functions that `op` runs. See [`Hooks::call_site`](crate::Hooks::call_site).
    #[inline]
    pub fn call_site(&self, op: impl Into<Op>) -> Option<CallSite<'_>> {
        let op = op.into();
        (self.def(op).call_site)(self, op)
    }

    /// How `op` runs its regions. See [`Hooks::region_branch`](crate::Hooks::region_branch).
    #[inline]
    pub fn region_branch(&self, op: impl Into<Op>) -> Option<RegionBranch<'_>> {
        let op = op.into();
        (self.def(op).region_branch)(self, op)
    }

    /// What the results of `op` are, given `known`. See [`Hooks::evaluate`](crate::Hooks::evaluate).
    #[inline]
    pub fn evaluate(&self, op: impl Into<Op>, known: &Constants) -> Fold {
        let op = op.into();
        (self.def(op).evaluate)(self, op, known)
    }
}
