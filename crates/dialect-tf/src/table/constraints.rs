//! What the table can ask of an op's operands, results and attributes.

use crate::{attrs, types};
use atoll_ir_core::{Attr, Count, Type};

/// What one kind of op asks.
pub(crate) struct Constraints {
    /// A set for each operand, or for each list of them.
    pub(crate) operands: &'static [TypeSet],
    pub(crate) results: &'static [TypeSet],
    pub(super) regions: Count,
    /// A rule for each of the kind's properties, in their order.
    pub(crate) attrs: &'static [AttrRule],
}

impl Constraints {
    /// How many operands, results and regions an op may have.
    pub(super) const fn counts(&self) -> [Count; 3] {
        [count(self.operands), count(self.results), self.regions]
    }
}

const fn count(groups: &[TypeSet]) -> Count {
    let (mut singles, mut index) = (0, 0);
    while index < groups.len() {
        if groups[index] & LIST == 0 {
            singles += 1;
        }
        index += 1;
    }
    if singles as usize == groups.len() {
        Count::exactly(singles)
    } else {
        Count::at_least(singles)
    }
}

/// A set of tensor types: a bit for each element type, at its `DataType` number, and some flags.
pub(crate) type TypeSet = u64;

macro_rules! element_types {
    ($($name:ident = $number:literal),*) => {
        $(pub(super) const $name: TypeSet = 1 << $number;)*
        pub(super) const ALL_ELEMENTS: TypeSet = $($name)|*;
    };
}

element_types! {
    F32 = 1, F64 = 2, I32 = 3, U8 = 4, I16 = 5, I8 = 6, STRING = 7, C64 = 8, I64 = 9, BOOL = 10,
    QI8 = 11, QU8 = 12, QI32 = 13, BF16 = 14, QI16 = 15, QU16 = 16, U16 = 17, C128 = 18, F16 = 19,
    RESOURCE = 20, VARIANT = 21, U32 = 22, U64 = 23, F8E5M2 = 24, F8E4M3FN = 25, F8E4M3FNUZ = 26,
    F8E4M3B11FNUZ = 27, F8E5M2FNUZ = 28, I4 = 29, U4 = 30, I2 = 31, U2 = 32, F4E2M1FN = 33
}

pub(super) const FLOATS: TypeSet = BF16 | F16 | F32 | F64;
pub(super) const FLOAT8S: TypeSet = F8E5M2 | F8E4M3FN;
pub(super) const SIGNED: TypeSet = I8 | I16 | I32 | I64;
pub(super) const UNSIGNED: TypeSet = U8 | U16 | U32 | U64;
pub(super) const COMPLEX: TypeSet = C64 | C128;
pub(super) const QUANTIZED: TypeSet = QI8 | QI16 | QI32 | QU8 | QU16;
/// What most ops mean by any tensor. TensorFlow's verifier leaves out its six newest element types,
/// though its graphs can hold them.
pub(super) const DATA_TYPES: TypeSet = ALL_ELEMENTS;

/// Also the element types that are none of TensorFlow's.
pub(super) const OTHER_ELEMENTS: TypeSet = 1;
/// No references, which are otherwise as good as their targets.
pub(super) const NO_REFS: TypeSet = 1 << 60;
/// Only tensors of rank 0.
pub(super) const SCALAR: TypeSet = 1 << 61;
/// Any type, be it a tensor or not.
pub(super) const ANYTHING: TypeSet = 1 << 62;
/// The set is for any number of values.
pub(crate) const LIST: TypeSet = 1 << 63;

/// Whether an operand or a result of the type `ty` is in `set`.
#[inline]
pub(crate) fn allows(set: TypeSet, ty: Type) -> bool {
    let bits = match types::to_data_type(ty) {
        Some(number @ ..64) => 1 << number,
        Some(_) if set & NO_REFS != 0 => return false,
        Some(_) => 1 << types::to_data_type(types::drop_ref(ty)).unwrap_or(0),
        None => OTHER_ELEMENTS,
    };
    let has_shape = if set & SCALAR == 0 { ty.is_tensor() } else { ty.rank() == Some(0) };
    (has_shape && set & bits == bits) || set & ANYTHING != 0
}

/// `set` in words.
#[cold]
pub(crate) fn describe(set: TypeSet) -> String {
    let shape = if set & SCALAR == 0 { "a tensor" } else { "a tensor of rank 0" };
    let elements =
        (1..60).filter(|number| set >> number & 1 != 0).filter_map(types::from_data_type);
    match &Vec::from_iter(elements.map(Type::text))[..] {
        _ if set & OTHER_ELEMENTS != 0 => shape.to_owned(),
        all if all.len() > 24 => format!("{shape} of one of TensorFlow's data types"),
        [others @ .., last] if !others.is_empty() => {
            format!("{shape} of {} or {last}", others.join(", "))
        }
        one => format!("{shape} of {}", one.concat()),
    }
}

/// What one attribute must be.
pub(crate) struct AttrRule {
    ty: AttrType,
    pub(super) is_required: bool,
    /// The least value of an integer, or the least length of an array.
    least: Option<i8>,
    /// The strings allowed, or none if any is.
    choices: &'static [&'static str],
    default: Option<Literal>,
}

/// What an op gets when it is read without an attribute.
#[derive(Clone, Copy)]
pub(super) enum Literal {
    Flag(bool),
    Text(&'static str),
}

impl AttrRule {
    pub(super) const fn new(ty: AttrType) -> Self {
        AttrRule { ty, is_required: false, least: None, choices: &[], default: None }
    }

    pub(super) const fn required(self) -> Self {
        AttrRule { is_required: true, ..self }
    }

    pub(super) const fn at_least(self, least: i8) -> Self {
        AttrRule { least: Some(least), ..self }
    }

    pub(super) const fn one_of(self, choices: &'static [&'static str]) -> Self {
        AttrRule { choices, ..self }
    }

    pub(super) const fn or(self, default: Literal) -> Self {
        AttrRule { default: Some(default), ..self }
    }

    pub(super) fn default(&self) -> Option<Attr> {
        Some(match self.default? {
            Literal::Flag(flag) => flag.into(),
            Literal::Text(text) => text.into(),
        })
    }

    /// Whether an op may have this value for the attribute, or none.
    #[inline]
    pub(crate) fn allows(&self, attr: Option<&Attr>) -> bool {
        let Some(attr) = attr else { return !self.is_required };
        let least = self.least.map_or(i64::MIN, i64::from);
        self.ty.allows(attr)
            && match attr {
                Attr::Int(value, _) => *value >= least,
                Attr::Array(items) => items.len() as i64 >= least,
                Attr::Str(text) if !self.choices.is_empty() => {
                    self.choices.iter().any(|&choice| *text == *choice)
                }
                _ => true,
            }
    }

    /// The rule in words.
    #[cold]
    pub(crate) fn describe(&self) -> String {
        match (self.ty, self.least) {
            _ if !self.choices.is_empty() => format!("one of \"{}\"", self.choices.join("\", \"")),
            (AttrType::I32 | AttrType::I64, Some(least)) => {
                format!("{} of at least {least}", self.ty.words())
            }
            (ty, Some(least)) => format!("{} with at least {least} item(s)", ty.words()),
            (ty, None) => ty.words().to_owned(),
        }
    }
}

macro_rules! attr_types {
    ($attr:ident; $($kind:ident $words:literal $test:expr;)*) => {
        #[derive(Clone, Copy)]
        pub(super) enum AttrType { $($kind),* }

        impl AttrType {
            fn allows(self, $attr: &Attr) -> bool {
                match self { $(AttrType::$kind => $test),* }
            }

            fn words(self) -> &'static str {
                match self { $(AttrType::$kind => $words),* }
            }
        }
    };
}

attr_types! {
    attr;
    Unit "no value" *attr == Attr::Unit;
    Bool "a boolean" attr.as_bool().is_some();
    I32 "an `i32`" matches!(attr, Attr::Int(_, ty) if *ty == Type::I32);
    I64 "an `i64`" matches!(attr, Attr::Int(_, ty) if *ty == Type::I64);
    F32 "an `f32`" matches!(attr, Attr::Float(_, ty) if *ty == Type::F32);
    Str "a string" attr.as_bytes().is_some();
    Type "a type" attr.as_type().is_some();
    Shape "a shape" attrs::is_shape(attr);
    Name "a symbol of this module" attr.as_symbol().is_some();
    Symbol "a symbol" matches!(attr, Attr::Symbol(_));
    Tensor "a tensor" attr.ty().is_some_and(Type::is_tensor);
    Sizes "an `array<i32>`" is_dense_array(attr, Type::I32);
    Bools "an `array<i1>`" is_dense_array(attr, Type::I1);
    Array "an array" attr.as_array().is_some();
    I32s "an array of `i32`" AttrType::I32.allows_each(attr);
    I64s "an array of `i64`" AttrType::I64.allows_each(attr);
    F32s "an array of `f32`" AttrType::F32.allows_each(attr);
    Strs "an array of strings" AttrType::Str.allows_each(attr);
    Types "an array of types" AttrType::Type.allows_each(attr);
    Shapes "an array of shapes" AttrType::Shape.allows_each(attr);
    Symbols "an array of symbols" AttrType::Symbol.allows_each(attr);
    Dicts "an array of dictionaries"
        attr.as_array().is_some_and(|items| items.iter().all(|item| item.as_dict().is_some()));
}

impl AttrType {
    fn allows_each(self, attr: &Attr) -> bool {
        attr.as_array().is_some_and(|items| items.iter().all(|item| self.allows(item)))
    }
}

fn is_dense_array(attr: &Attr, element: Type) -> bool {
    matches!(attr, Attr::DenseArray(dense) if dense.ty().element() == element)
}
