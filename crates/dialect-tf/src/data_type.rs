//! The numbers of TensorFlow's `DataType`.

use crate::types::{drop_ref, is_ref, to_ref};
use atoll_ir_core::{FloatKind, Sign, Type, TypeKind};

/// What the number of a reference adds to that of its target.
const REF: i32 = 100;

macro_rules! data_types {
    (common: $($common:literal $constant:ident)*; $($number:literal $kind:ident($($part:tt)*);)*) => {
        fn element_of(number: i32) -> Option<Type> {
            Some(match number {
                $($common => Type::$constant,)*
                $($number => Type::new(data_types!(@make $kind $($part)*)),)*
                _ => return None,
            })
        }

        #[inline]
        fn number_of(element: Type) -> Option<i32> {
            $(if element == Type::$constant { return Some($common); })*
            match *element.kind() {
                $(data_types!(@match $kind $($part)*) => Some($number),)*
                _ => None,
            }
        }
    };
    (@make Dialect $name:literal) => { TypeKind::Dialect($name, &[]) };
    (@match Dialect $name:literal) => { TypeKind::Dialect($name, _) };
    (@$any:tt $kind:ident $($part:tt)*) => { TypeKind::$kind($($part)*) };
}

data_types! {
    common: 1 F32 3 I32 9 I64 10 I1 14 BF16 2 F64 19 F16 4 U8 5 I16 6 I8 17 U16 22 U32 23 U64
        8 COMPLEX64 18 COMPLEX128;
    20 Dialect("tf_type.resource");
    7 Dialect("tf_type.string");
    21 Dialect("tf_type.variant");
    11 Dialect("tf_type.qint8");
    12 Dialect("tf_type.quint8");
    13 Dialect("tf_type.qint32");
    15 Dialect("tf_type.qint16");
    16 Dialect("tf_type.quint16");
    24 Float(FloatKind::F8E5M2);
    25 Float(FloatKind::F8E4M3FN);
    26 Float(FloatKind::F8E4M3FNUZ);
    27 Float(FloatKind::F8E4M3B11FNUZ);
    28 Float(FloatKind::F8E5M2FNUZ);
    29 Int(4, Sign::Signless);
    30 Int(4, Sign::Unsigned);
    31 Int(2, Sign::Signless);
    32 Int(2, Sign::Unsigned);
    33 Float(FloatKind::F4E2M1FN);
}

/// The element type that a `DataType` number stands for, references included.
pub fn from_data_type(number: i32) -> Option<Type> {
    if number > REF { to_ref(element_of(number - REF)?) } else { element_of(number) }
}

/// The `DataType` number of an element type, or of the elements of a tensor.
#[inline]
pub fn to_data_type(ty: Type) -> Option<i32> {
    let element = ty.element();
    number_of(element).or_else(|| {
        is_ref(element).then(|| number_of(drop_ref(element))).flatten().map(|number| number + REF)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_round_trip() {
        let known = Vec::from_iter((-1..200).filter_map(|n| Some((n, from_data_type(n)?))));
        assert!(known.iter().all(|&(number, ty)| to_data_type(ty) == Some(number)));
        assert_eq!(known.len(), 66);
        assert_eq!(from_data_type(101).unwrap().text(), "!tf_type.f32ref");
    }
}
