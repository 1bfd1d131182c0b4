//! TensorFlow's op registry: the inputs, outputs and attributes of every op that a graph can hold,
//! whether or not [`Tf`] has it.
//!
//! ```
//! use atoll_dialect_tf::signature::Signature;
//!
//! let matmul = Signature::find("MatMul").unwrap();
//! assert_eq!(Vec::from_iter(matmul.inputs().map(|input| input.name())), ["a", "b"]);
//! assert_eq!(matmul.attr("transpose_a").unwrap().default(), Some(false.into()));
//! ```

use crate::packed::{Lists, Strings};
use crate::{Tf, attrs, types};
use atoll_ir_core::{Attr, Body, Dense, Key, Op, Type};
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use std::{fmt, str::FromStr};

include!("registry.in");

/// What the registry declares for one op.
// Its name in `TEXT`; its inputs, outputs and attributes in `LISTS`; whether it is stateful.
#[derive(PartialEq, Eq)]
pub struct Signature([u16; 5]);

/// One input or output, which may stand for any number of tensors.
// Its name and those of its three attributes in `TEXT`; its data type; whether it is a reference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Arg(&'static [u16; 6]);

/// One attribute that an op declares.
// Its name, default and allowed types in `TEXT`; its kind; whether it is a list; whether it has a
// default.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct AttrSpec(&'static [u16; 6]);

/// What an attribute, or each item of a list attribute, holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum AttrKind {
    String,
    Int,
    Float,
    Bool,
    Type,
    Shape,
    Tensor,
    Func,
}

/// The attribute `key` of a `tf` op, or else the default that the registry gives it.
pub fn attr_or_default(ir: &Body, op: impl Into<Op>, key: &str) -> Option<Attr> {
    let op = op.into();
    ir.attr(op, key).cloned().or_else(|| Signature::of(ir, op)?.attr(key)?.default())
}

impl Tf {
    /// The registry's entry. Ops that exist only in MLIR, such as `tf.IfRegion`, have none.
    pub fn signature(self) -> Option<&'static Signature> {
        // One more than the index of the entry, once it has been searched for.
        static FOUND: [AtomicU16; crate::table::COUNT] = [const { AtomicU16::new(0) }; _];
        let found = &FOUND[self as usize];
        if found.load(Relaxed) == 0 {
            let index = Signature::index(&self.name()["tf.".len()..]);
            found.store(index.unwrap_or(SIGNATURES.len()) as u16 + 1, Relaxed);
        }
        SIGNATURES.get(usize::from(found.load(Relaxed)) - 1)
    }
}

impl Signature {
    /// The op with this name, such as `MatMul`.
    pub fn find(name: &str) -> Option<&'static Signature> {
        Signature::index(name).map(|index| &SIGNATURES[index])
    }

    fn index(name: &str) -> Option<usize> {
        SIGNATURES.binary_search_by(|op| op.name().cmp(name)).ok()
    }

    /// The entry for `op`, which need not be in the table of [`Tf`].
    pub fn of(ir: &Body, op: impl Into<Op>) -> Option<&'static Signature> {
        let op = op.into();
        Tf::of(ir, op)
            .map_or_else(|| Signature::find(ir.name(op).strip_prefix("tf.")?), Tf::signature)
    }

    /// Every op, in order of name.
    pub fn all() -> &'static [Signature] {
        &SIGNATURES
    }

    /// The name, such as `MatMul`.
    pub fn name(&self) -> &'static str {
        TEXT.get(self.0[0])
    }

    /// The inputs, in order.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = Arg> + Clone + use<> {
        LISTS.get(self.0[1]).iter().map(|&row| Arg(&ARGS[usize::from(row)]))
    }

    /// The outputs, in order.
    pub fn outputs(&self) -> impl ExactSizeIterator<Item = Arg> + Clone + use<> {
        LISTS.get(self.0[2]).iter().map(|&row| Arg(&ARGS[usize::from(row)]))
    }

    /// The attributes, in the order of their declaration.
    pub fn attrs(&self) -> impl ExactSizeIterator<Item = AttrSpec> + Clone + use<> {
        LISTS.get(self.0[3]).iter().map(|&row| AttrSpec(&ATTRS[usize::from(row)]))
    }

    /// The attribute called `name`.
    pub fn attr(&self, name: &str) -> Option<AttrSpec> {
        self.attrs().find(|attr| attr.name() == name)
    }

    /// Whether two runs on the same inputs may differ, or a run changes anything.
    pub fn is_stateful(&self) -> bool {
        self.0[4] != 0
    }
}

impl Arg {
    /// The name.
    pub fn name(self) -> &'static str {
        TEXT.get(self.0[0])
    }

    /// The attribute that holds its data type.
    pub fn type_attr(self) -> Option<Key> {
        self.key(1)
    }

    /// The attribute that says how many tensors of one type it stands for.
    pub fn number_attr(self) -> Option<Key> {
        self.key(2)
    }

    /// The attribute that lists the data type of each tensor it stands for.
    pub fn type_list_attr(self) -> Option<Key> {
        self.key(3)
    }

    /// Its data type, if that is fixed; never a reference. See [`types::from_data_type`].
    pub fn data_type(self) -> Option<i32> {
        (self.0[4] != 0).then(|| self.0[4].into())
    }

    /// Whether it is a reference to a tensor of its data type.
    pub fn is_ref(self) -> bool {
        self.0[5] != 0
    }

    /// Whether it stands for a list of tensors.
    pub fn is_list(self) -> bool {
        self.0[2] != 0 || self.0[3] != 0
    }

    fn key(self, field: usize) -> Option<Key> {
        (self.0[field] != 0).then(|| TEXT.get(self.0[field]))
    }
}

impl AttrSpec {
    /// The name.
    pub fn name(self) -> Key {
        TEXT.get(self.0[0])
    }

    /// What it holds, or what each of its items does.
    pub fn kind(self) -> AttrKind {
        use AttrKind::*;
        [String, Int, Float, Bool, Type, Shape, Tensor, Func][usize::from(self.0[3])]
    }

    /// Whether it is a list.
    pub fn is_list(self) -> bool {
        self.0[4] != 0
    }

    /// Whether a node may leave it out.
    pub fn has_default(self) -> bool {
        self.0[5] != 0
    }

    /// The default, as importing a graph would write it: an `i64`, an `f32`, an array and so on.
    /// The default `DT_INVALID` of a few type attributes has no such form.
    pub fn default(self) -> Option<Attr> {
        let text = TEXT.get(self.0[1]);
        if !self.has_default() {
            return None;
        }
        if !self.is_list() {
            return decode(self.kind(), text);
        }
        let items = text.split_terminator(';').map(|item| decode(self.kind(), item));
        items.collect::<Option<_>>().map(Attr::Array)
    }

    /// The data types that a type attribute may hold. If there are none, it may hold any.
    pub fn allowed_types(self) -> impl Iterator<Item = i32> + Clone {
        numbers(TEXT.get(self.0[2]))
    }
}

fn decode(kind: AttrKind, text: &str) -> Option<Attr> {
    let element = |text: &str| types::from_data_type(text.parse().ok()?);
    Some(match kind {
        AttrKind::String => text.into(),
        AttrKind::Int => text.parse::<i64>().ok()?.into(),
        AttrKind::Float => Attr::float(text.parse().ok()?, Type::F32),
        AttrKind::Bool => (text == "1").into(),
        AttrKind::Type => element(text)?.into(),
        AttrKind::Shape if text == "*" => attrs::shape(None),
        AttrKind::Shape => attrs::shape(Some(&Vec::from_iter(numbers(text)))),
        AttrKind::Tensor => {
            let (data_type, rest) = text.split_once(':')?;
            let (shape, values) = rest.split_once(':')?;
            let ty = Type::tensor(&Vec::from_iter(numbers(shape)), element(data_type)?);
            Dense::from_ints(ty, numbers(values)).into()
        }
        AttrKind::Func => Attr::symbol(text),
    })
}

fn numbers<T: FromStr>(text: &str) -> impl Iterator<Item = T> + Clone {
    text.split(' ').filter_map(|number| number.parse().ok())
}

macro_rules! debug_as_name {
    ($($ty:ty)*) => {$(
        impl fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())
            }
        }
    )*};
}

debug_as_name!(Signature Arg AttrSpec);

#[cfg(test)]
mod tests {
    use super::*;

    fn default(op: &str, key: &str) -> String {
        Signature::find(op).unwrap().attr(key).unwrap().default().unwrap().to_string()
    }

    #[test]
    fn every_op_is_found_by_name() {
        assert!(Signature::all().iter().all(|op| Signature::find(op.name()) == Some(op)));
        assert_eq!(Tf::IfRegion.signature(), None);
    }

    #[test]
    fn defaults_of_each_kind() {
        assert_eq!(default("Conv2D", "dilations"), "[1, 1, 1, 1]");
        assert_eq!(default("Conv2D", "explicit_paddings"), "[]");
        assert_eq!(default("Conv2D", "data_format"), "\"NHWC\"");
        assert_eq!(default("LeakyRelu", "alpha"), "2.000000e-01 : f32");
        assert_eq!(default("Shape", "out_type"), "i32");
        assert_eq!(default("Placeholder", "shape"), "#tf_type.shape<*>");
        assert_eq!(default("ImageSummary", "bad_color"), "dense<[255, 0, 0, 255]> : tensor<4xui8>");
    }

    #[test]
    fn lists_and_references() {
        let values = Tf::Pack.signature().unwrap().inputs().next().unwrap();
        assert_eq!((values.type_attr(), values.number_attr()), (Some("T"), Some("N")));
        assert!(Tf::Assign.signature().unwrap().inputs().next().unwrap().is_ref());
    }
}
