//! What each kind of op declares about its operands, results, regions and attributes.
//!
//! A row of `OPS` starts with three indices into `LISTS`: the mask of each group of operands, the
//! same for results, and the rule of each property. Three counts follow, of operands, results and
//! regions; each is twice the least number allowed, plus one if there may be more.

use super::check::{Check, ensure};
use crate::packed::{Lists, Strings};
use crate::{Tf, TfTraits, attrs, types};
use atoll_ir_core::ops::{OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES};
use atoll_ir_core::{Attr, Count, Key, Result, Type, Value};

include!("declared.in");

// The low bits of a mask are the numbers of the data types that it allows.
const OTHER_ELEMENTS: u64 = 1;
const REFERENCES: u64 = 1 << 60;
const SCALAR: u64 = 1 << 61;
const ANYTHING: u64 = 1 << 62;
const LIST: u64 = 1 << 63;

/// How many operands, results and regions an op of this kind may have.
pub(crate) const fn counts(kind: Tf) -> [Count; 3] {
    const fn count(packed: u16) -> Count {
        let least = packed as u32 / 2;
        if packed % 2 == 1 { Count::at_least(least) } else { Count::exactly(least) }
    }
    let [.., operands, results, regions] = OPS[kind as usize];
    [count(operands), count(results), count(regions)]
}

pub(super) fn verify(c: Check<'_>) -> Result {
    let [operands, results, properties, ..] = OPS[c.kind as usize];
    for (&key, &rule) in c.kind.def().properties().iter().zip(LISTS.get(properties)) {
        ATTRS[usize::from(rule)].verify(c, key)?;
    }
    let sizes = |flag, key| c.kind.traits().contains(flag).then_some(key);
    let operand_sizes = sizes(TfTraits::OPERAND_SEGMENTS, OPERAND_SEGMENT_SIZES);
    verify_groups(c, "operand", c.inputs, LISTS.get(operands), operand_sizes)?;
    let result_sizes = sizes(TfTraits::RESULT_SEGMENTS, RESULT_SEGMENT_SIZES);
    verify_groups(c, "result", c.outputs, LISTS.get(results), result_sizes)
}

#[inline]
fn verify_groups(
    c: Check<'_>,
    what: &str,
    values: &[Value],
    groups: &[u16],
    sizes_key: Option<Key>,
) -> Result {
    let masks = groups.iter().map(|&group| MASKS[usize::from(group)]);
    let sizes = sizes_key.map(|key| group_sizes(c, key, groups.len(), values.len())).transpose()?;
    // Without an attribute that says otherwise, the lists share the spare values equally.
    let lists = masks.clone().filter(|mask| mask & LIST != 0).count();
    let share = (values.len() + lists).saturating_sub(groups.len()).checked_div(lists);
    let mut values = c.types(values).enumerate();
    for (group, mask) in masks.enumerate() {
        let size = match &sizes {
            Some(sizes) => sizes[group] as usize,
            None => share.filter(|_| mask & LIST != 0).unwrap_or(1),
        };
        // The items of a long list mostly have one type.
        let mut last = None;
        for (index, ty) in values.by_ref().take(size) {
            ensure!(
                c,
                last.replace(ty) == Some(ty) || allows(mask, ty),
                "has {what} {index} of type `{ty}`, but needs {}",
                describe(mask)
            );
        }
    }
    Ok(())
}

/// The sizes in the attribute `key`, which must divide `total` values among `groups` groups.
fn group_sizes(c: Check<'_>, key: Key, groups: usize, total: usize) -> Result<Vec<i64>> {
    let sizes = c.attr(key).map_or(Some(vec![0; groups]), Attr::to_ints).unwrap_or_default();
    let is_size = |size: &i64| (0..=total as i64).contains(size);
    let divides = sizes.len() == groups
        && sizes.iter().all(is_size)
        && sizes.iter().sum::<i64>() == total as i64;
    ensure!(c, divides, "needs `{key}` to hold {groups} sizes that add up to {total}");
    Ok(sizes)
}

#[inline]
fn allows(mask: u64, ty: Type) -> bool {
    let bits = match types::to_data_type(ty) {
        Some(number @ ..64) => 1 << number,
        Some(_) => REFERENCES | 1 << types::to_data_type(types::drop_ref(ty)).unwrap_or(0),
        None => OTHER_ELEMENTS,
    };
    let has_shape = if mask & SCALAR == 0 { ty.is_tensor() } else { ty.rank() == Some(0) };
    (has_shape && mask & bits == bits) || mask & ANYTHING != 0
}

#[cold]
fn describe(mask: u64) -> String {
    let shape = if mask & SCALAR == 0 { "a tensor" } else { "a tensor of rank 0" };
    let elements =
        (1..60).filter(|number| mask >> number & 1 != 0).filter_map(types::from_data_type);
    match &Vec::from_iter(elements.map(Type::text))[..] {
        _ if mask & OTHER_ELEMENTS != 0 => shape.to_owned(),
        all if all.len() > 24 => format!("{shape} of one of TensorFlow's data types"),
        [others @ .., last] if !others.is_empty() => {
            format!("{shape} of {} or {last}", others.join(", "))
        }
        one => format!("{shape} of {}", one.concat()),
    }
}

/// What one attribute must be.
struct AttrRule {
    kind: Kind,
    is_required: bool,
    /// The least value of an integer, or the least length of an array.
    least: Option<i8>,
    /// An index into `CHOICES`: the strings allowed, with `|` between, or nothing if any is.
    choices: u16,
}

impl AttrRule {
    const fn new(kind: Kind, is_required: bool, least: Option<i8>, choices: u16) -> Self {
        AttrRule { kind, is_required, least, choices }
    }

    #[inline]
    fn verify(&self, c: Check<'_>, key: Key) -> Result {
        let fits = c.attr(key).map_or(!self.is_required, |attr| self.allows(attr));
        ensure!(c, fits, "needs {} as its attribute `{key}`", self.describe());
        Ok(())
    }

    fn allows(&self, attr: &Attr) -> bool {
        let least = self.least.map_or(i64::MIN, i64::from);
        self.kind.allows(attr)
            && match attr {
                Attr::Int(value, _) => *value >= least,
                Attr::Array(items) => items.len() as i64 >= least,
                Attr::Str(text) if self.choices != 0 => {
                    CHOICES.get(self.choices).split('|').any(|choice| *text == *choice)
                }
                _ => true,
            }
    }

    #[cold]
    fn describe(&self) -> String {
        match (self.kind, self.least) {
            _ if self.choices != 0 => {
                format!("one of \"{}\"", CHOICES.get(self.choices).replace('|', "\", \""))
            }
            (Kind::I32 | Kind::I64, Some(least)) => {
                format!("{} of at least {least}", self.kind.words())
            }
            (kind, Some(least)) => format!("{} with at least {least} item(s)", kind.words()),
            (kind, None) => kind.words().to_owned(),
        }
    }
}

macro_rules! kinds {
    ($attr:ident; $($kind:ident $words:literal $test:expr;)*) => {
        #[derive(Clone, Copy)]
        enum Kind { $($kind),* }

        impl Kind {
            fn allows(self, $attr: &Attr) -> bool {
                match self { $(Kind::$kind => $test),* }
            }

            fn words(self) -> &'static str {
                match self { $(Kind::$kind => $words),* }
            }
        }
    };
}

kinds! {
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
    I32s "an array of `i32`" Kind::I32.allows_each(attr);
    I64s "an array of `i64`" Kind::I64.allows_each(attr);
    F32s "an array of `f32`" Kind::F32.allows_each(attr);
    Strs "an array of strings" Kind::Str.allows_each(attr);
    Types "an array of types" Kind::Type.allows_each(attr);
    Shapes "an array of shapes" Kind::Shape.allows_each(attr);
    Symbols "an array of symbols" Kind::Symbol.allows_each(attr);
    Dicts "an array of dictionaries"
        attr.as_array().is_some_and(|items| items.iter().all(|item| item.as_dict().is_some()));
}

impl Kind {
    fn allows_each(self, attr: &Attr) -> bool {
        attr.as_array().is_some_and(|items| items.iter().all(|item| self.allows(item)))
    }
}

fn is_dense_array(attr: &Attr, element: Type) -> bool {
    matches!(attr, Attr::DenseArray(dense) if dense.ty().element() == element)
}
