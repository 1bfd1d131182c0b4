//! The table of `tf` ops, which is all static data. `generated.rs` has an entry for each:
//!
//! ```text
//! AssignVariableOp {
//!     operands RESOURCE, DATA_TYPES;                  // The types that each may have.
//!     attr validate_shape: Bool;                      // A property, and its rule.
//!     effects LISTED [Write VARIABLE Operand 0];      // Or NONE, or UNKNOWN.
//! }
//! ```
//!
//! `results` and `regions` are like `operands`, `traits` has [`TfTraits`] and `structure` [`Traits`]. An
//! `attr` that ends in `.or(value)` is filled in when an op is read without it.

pub(crate) mod constraints;
mod others;
mod result_names;
mod traits;

pub(crate) use others::REF_IDENTITY;
pub use others::op_def;
pub use traits::TfTraits;

use crate::effects::{Listed, Target};
use crate::{canonicalize, effects, fold, interfaces, verify};
use atoll_ir_core::bytecode::Property;
use atoll_ir_core::ops::{OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES};
use atoll_ir_core::{Access, Body, Count, Dict, Effects, Key, Kind, Op, OpDef, Traits};
use constraints::Literal::{Flag, Text};
use constraints::*;

const NONE: Effects = Effects::None;
const UNKNOWN: Effects = Effects::Unknown;
const LISTED: Effects = Effects::Computed(effects::of);

// Each entry is matched on its own: one pattern for the whole table takes quadratic time.
macro_rules! table {
    ($($op:ident $entry:tt)*) => {
        /// A kind of op of the `tf` dialect, named as TensorFlow names it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[allow(missing_docs, non_camel_case_types)]
        #[non_exhaustive]
        pub enum Tf { $($op),* }

        pub(crate) const COUNT: usize = [$(Tf::$op),*].len();
        static KINDS: [Tf; COUNT] = [$(Tf::$op),*];
        static ENTRIES: [Entry; COUNT] = [$(entry! $entry),*];
        static DEFS: [OpDef; COUNT] = [$(define(concat!("tf.", stringify!($op)), Tf::$op)),*];
    };
}

macro_rules! entry {
    (
        $(operands $($operands:expr),+;)?
        $(results $($results:expr),+;)?
        $(regions $count:ident($regions:literal);)?
        $(attr $key:ident: $ty:ident $(.$rule:ident($($bound:expr)?))*;)*
        $(structure $($structure:ident)|+;)?
        $(traits $($trait:ident)|+;)?
        effects $effects:ident $([$($access:ident $resource:ident $target:ident $($at:literal)?),*])?;
    ) => {
        Entry {
            constraints: Constraints {
                operands: &[$($($operands),+)?],
                results: &[$($($results),+)?],
                regions: [$(Count::$count($regions),)? Count::NONE][0],
                attrs: &[$(AttrRule::new(AttrType::$ty)$(.$rule($($bound)?))*),*],
            },
            properties: &[$(stringify!($key)),*],
            structure: Traits::empty()$($(.union(Traits::$structure))+)?,
            traits: TfTraits::empty()$($(.union(TfTraits::$trait))+)?,
            effects: $effects,
            listed: &[$($(Listed(Access::$access, effects::$resource, Target::$target$(($at))?)),*)?],
        }
    };
}

struct Entry {
    constraints: Constraints,
    properties: &'static [Key],
    structure: Traits,
    traits: TfTraits,
    effects: Effects,
    /// The effects that every op of the kind has.
    listed: &'static [Listed],
}

include!("generated.rs");

const fn define(name: &'static str, kind: Tf) -> OpDef {
    let Entry { ref constraints, properties, structure, traits, effects, .. } =
        ENTRIES[kind as usize];
    let [operands, results, regions] = constraints.counts();
    // A yield has rules about its parent.
    let structure =
        if matches!(kind, Tf::Yield) { structure } else { structure.union(Traits::LOCAL_RULES) };
    let def = OpDef::new(name)
        .with_counts(operands, results, regions)
        .with_id(kind as u16)
        .with_traits(structure)
        .with_effects(effects)
        .with_properties(properties)
        .with_defaults(defaults)
        .with_result_name(result_names::result_name)
        .with_verify(verify::verify)
        .with_verify_symbols(verify::verify_symbols)
        .with_evaluate(interfaces::evaluate)
        .with_fold(fold::fold)
        .with_canonicalize(canonicalize::canonicalize);
    match kind {
        Tf::Const => def.with_result_name(|_, _, _| Some("cst".into())),
        Tf::Cast => def.with_traits(structure.union(Traits::CAST)),
        Tf::IfRegion | Tf::CaseRegion | Tf::WhileRegion => {
            def.with_region_branch(interfaces::region_branch)
        }
        Tf::If | Tf::Case | Tf::While => def.with_call_site(interfaces::call_site),
        _ if traits.contains(TfTraits::CALL) => def.with_call_site(interfaces::call_site),
        _ => def,
    }
}

fn defaults(def: &OpDef) -> Dict {
    let rules = def.properties().iter().zip(ENTRIES[usize::from(def.id())].constraints.attrs);
    rules.filter_map(|(&key, rule)| Some((key, rule.default()?))).collect()
}

/// How bytecode stores the property `key`.
pub(crate) fn property_layout(def: &OpDef, key: Key) -> Property {
    let Some(Entry { constraints, .. }) = ENTRIES.get(usize::from(def.id())) else {
        return Property::Optional;
    };
    let mut rules = def.properties().iter().zip(constraints.attrs);
    match key {
        OPERAND_SEGMENT_SIZES => Property::Sizes(constraints.operands.len()),
        RESULT_SEGMENT_SIZES => Property::Sizes(constraints.results.len()),
        _ => Property::required_if(rules.any(|(&own, rule)| own == key && rule.is_required)),
    }
}

impl Tf {
    /// The kind of `op`, if it is in the table.
    #[inline]
    pub fn of(ir: &Body, op: impl Into<Op>) -> Option<Tf> {
        Tf::from_def(ir.def(op))
    }

    /// The kind that `def` defines, if it is in the table.
    #[inline]
    pub fn from_def(def: &'static OpDef) -> Option<Tf> {
        DEFS.as_ptr_range().contains(&std::ptr::from_ref(def)).then(|| KINDS[usize::from(def.id())])
    }

    /// The kind with this full name, such as `tf.AddV2`.
    pub fn from_name(name: &str) -> Option<Tf> {
        DEFS.binary_search_by(|def| def.name().cmp(name)).ok().map(|index| KINDS[index])
    }

    /// Every kind, in order of name.
    pub fn all() -> &'static [Tf] {
        &KINDS
    }

    /// The definition of the kind.
    #[inline]
    pub const fn def(self) -> &'static OpDef {
        &DEFS[self as usize]
    }

    /// The full name, such as `tf.AddV2`.
    pub fn name(self) -> &'static str {
        self.def().name()
    }

    /// Whether XLA can compile ops of this kind.
    pub fn is_compiled_by_xla(self) -> bool {
        self.traits().contains(TfTraits::COMPILED_BY_XLA)
    }

    /// What TensorFlow declares about the kind.
    #[inline]
    pub fn traits(self) -> TfTraits {
        ENTRIES[self as usize].traits
    }

    #[inline]
    pub(crate) fn constraints(self) -> &'static Constraints {
        &ENTRIES[self as usize].constraints
    }

    /// The effects that every op of the kind has.
    pub(crate) fn listed_effects(self) -> &'static [Listed] {
        ENTRIES[self as usize].listed
    }
}

impl Kind for Tf {
    #[inline]
    fn def(self) -> &'static OpDef {
        Tf::def(self)
    }
}
