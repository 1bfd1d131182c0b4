//! The ops without regions of their own, as a generated table.

mod row;

pub(crate) use row::{AttrKind, Condition, Group, Row, Shapes};

use crate::schema;
use atoll_ir_core::{OpDef, Traits, Type};
use row::{
    AttrKind::*, BLANK, Condition::*, OPTIONAL, STATE, Shapes::*, TENSOR, optional, required,
    traits,
};

const MIN: i32 = i32::MIN;
const MAX: i32 = i32::MAX;

macro_rules! table {
    ($($op:ident $name:literal { $($key:literal: $rule:expr;)* $($field:ident = $value:expr;)* })*) => {
        /// A kind of `tfl` op.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Tfl {$(
            #[doc = concat!("`tfl.", $name, "`.")]
            $op,
        )*}

        impl Tfl {
            /// Every kind, in order of name.
            pub const ALL: &[Tfl] = &[$(Tfl::$op),*];
        }

        static ROWS: [Row; Tfl::ALL.len()] = [$(Row {
            name: concat!("tfl.", $name),
            keys: &[$($key),*],
            attrs: &[$($rule),*],
            $($field: $value,)*
            ..BLANK
        }),*];
    };
}

include!("generated.rs");

impl Tfl {
    /// The kind that `def` defines, if it is in the table.
    pub fn of(def: &OpDef) -> Option<Tfl> {
        let index = usize::from(def.id()).checked_sub(1)?;
        if def.dialect() == "tfl" { Tfl::ALL.get(index).copied() } else { None }
    }

    /// The kind with this full name, such as `tfl.conv_2d`.
    pub fn named(name: &str) -> Option<Tfl> {
        ROWS.binary_search_by_key(&name, |row| row.name).ok().map(|index| Tfl::ALL[index])
    }

    /// Whether it is a constant of any sort: dense or sparse, quantized or not, or `none`.
    pub fn is_constant(self) -> bool {
        use Tfl::*;
        matches!(
            self,
            NoValue
                | PseudoConst
                | PseudoQconst
                | PseudoSparseConst
                | PseudoSparseQconst
                | ExternalConst
        )
    }

    pub(crate) const fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}
