//! The parts of an entry in the table of kernels.

use atoll_dialect_tf::types;
use atoll_ir_core::Type;

/// The op, the types that each of its attributes may name, and what it must know of its inputs.
pub(super) type Row =
    (&'static str, &'static [(&'static str, DataTypes)], &'static [(&'static str, Need)]);

/// What a kernel must know of an operand while XLA compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    /// It makes do without the value, though its result may then have a dynamic shape.
    Nothing,
    /// An upper bound.
    Bound,
    Value,
}

/// A set of TensorFlow's `DataType` numbers.
#[derive(Clone, Copy)]
pub(crate) struct DataTypes(u64);

impl DataTypes {
    pub(super) const fn of(mut numbers: &[u32]) -> DataTypes {
        let mut bits = 0;
        while let [number, rest @ ..] = numbers {
            bits |= 1 << *number;
            numbers = rest;
        }
        DataTypes(bits)
    }

    /// The types that are in all of `sets`.
    pub(super) fn common(sets: impl Iterator<Item = DataTypes>) -> DataTypes {
        DataTypes(sets.fold(u64::MAX, |bits, set| bits & set.0))
    }

    /// Whether the elements of `ty` are of one of these types.
    pub(crate) fn contains(self, ty: Type) -> bool {
        types::to_data_type(types::drop_ref(ty.element())).is_some_and(|number| self.has(number))
    }

    pub(crate) fn elements(self) -> impl Iterator<Item = Type> {
        (0..64).filter(move |&number| self.has(number)).filter_map(types::from_data_type)
    }

    fn has(self, number: i32) -> bool {
        (0..64).contains(&number) && (self.0 >> number) & 1 == 1
    }
}
