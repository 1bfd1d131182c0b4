//! The table of `tf` ops. Its rows are generated; all of it is static data.

mod others;
mod result_names;
mod traits;

pub use others::op_def;
pub use traits::TfTraits;

use crate::effects::{Listed, Target};
use crate::{canonicalize, effects, fold, verify};
use atoll_ir_core::{Access, Body, Dict, Effects, Key, Kind, Op, OpDef, Traits, dict};

const NONE: Effects = Effects::None;
const UNKNOWN: Effects = Effects::Unknown;
const LISTED: Effects = Effects::Computed(effects::of);

macro_rules! table {
    ($($op:ident [$($trait:ident)*] [$($tf_trait:ident)*] $effects:ident
        [$($access:ident $resource:ident $target:ident $($index:literal)?),*]
        [$($property:literal),*];)*) => {
        /// A kind of op of the `tf` dialect, named as TensorFlow names it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[allow(missing_docs, non_camel_case_types)]
        #[non_exhaustive]
        pub enum Tf { $($op),* }

        pub(crate) const COUNT: usize = [$(Tf::$op),*].len();
        static KINDS: [Tf; COUNT] = [$(Tf::$op),*];
        static TRAITS: [TfTraits; COUNT] =
            [$(TfTraits::from_bits_retain(0 $(| TfTraits::$tf_trait.bits())*)),*];
        static DEFS: [OpDef; COUNT] = [$(define(
            concat!("tf.", stringify!($op)),
            Tf::$op,
            Traits::empty()$(.union(Traits::$trait))*,
            $effects,
            &[$($property),*],
        )),*];

        impl Tf {
            /// The effects that every op of the kind has.
            pub(crate) fn listed_effects(self) -> &'static [Listed] {
                match self {
                    $(Tf::$op => &[$(
                        Listed(Access::$access, effects::$resource, Target::$target$(($index))?)
                    ),*]),*
                }
            }
        }
    };
}

macro_rules! defaults {
    ($($op:ident [$($key:literal => $value:expr),*];)*) => {
        fn defaults(def: &OpDef) -> Dict {
            match KINDS[usize::from(def.id())] {
                $(Tf::$op => dict! { $($key => $value),* },)*
                _ => Dict::EMPTY,
            }
        }
    };
}

include!("ops.in");
include!("defaults.in");

const fn define(
    name: &'static str,
    kind: Tf,
    traits: Traits,
    effects: Effects,
    properties: &'static [Key],
) -> OpDef {
    let [operands, results, regions] = verify::counts(kind);
    let def = OpDef::new(name)
        .with_counts(operands, results, regions)
        .with_id(kind as u16)
        .with_traits(traits)
        .with_effects(effects)
        .with_properties(properties)
        .with_defaults(defaults)
        .with_verify(verify::verify)
        .with_verify_symbols(verify::verify_symbols)
        .with_fold(fold::fold)
        .with_canonicalize(canonicalize::canonicalize);
    match kind {
        Tf::Const => def.with_result_name(|_, _, _| Some("cst".into())),
        _ => def.with_result_name(result_names::result_name),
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
        TRAITS[self as usize]
    }
}

impl Kind for Tf {
    #[inline]
    fn def(self) -> &'static OpDef {
        Tf::def(self)
    }
}
