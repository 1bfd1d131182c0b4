//! Reads the notation of `generated.rs`, one op at a time.
//!
//! ```text
//! Pack(values: N * T) -> (output: T)
//!     N: int
//!     T: type
//!     axis: int = 0
//! ```
//!
//! A tensor's type is an attribute or a constant such as `DT_FLOAT`. `N * T` is a list of one type,
//! `each T` a list with the types in `T`, and `ref T` a reference. The head may end in `stateful`.
//! The text is our own, and a test reads all of it, so a fault in it is a panic.

use crate::{attrs, types};
use atoll_ir_core::{Attr, Dense, Key, Type};

/// The names of the data types that the registry mentions, in order of number.
#[rustfmt::skip]
const DATA_TYPES: [&str; 24] = [
    "DT_INVALID", "DT_FLOAT", "DT_DOUBLE", "DT_INT32", "DT_UINT8", "DT_INT16", "DT_INT8",
    "DT_STRING", "DT_COMPLEX64", "DT_INT64", "DT_BOOL", "DT_QINT8", "DT_QUINT8", "DT_QINT32",
    "DT_BFLOAT16", "DT_QINT16", "DT_QUINT16", "DT_UINT16", "DT_COMPLEX128", "DT_HALF",
    "DT_RESOURCE", "DT_VARIANT", "DT_UINT32", "DT_UINT64",
];

/// One input or output, which may stand for any number of tensors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arg {
    name: &'static str,
    ty: ArgType,
    number_attr: Option<Key>,
    is_ref: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ArgType {
    Fixed(i32),
    Attr(Key),
    ListAttr(Key),
}

/// One attribute that an op declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttrSpec {
    name: Key,
    kind: AttrKind,
    is_list: bool,
    default: Option<&'static str>,
}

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

/// `text` before and after the first `separator`.
pub(super) fn cut(text: &'static str, separator: char) -> (&'static str, &'static str) {
    text.split_once(separator).expect("the registry is well formed")
}

impl Arg {
    /// Reads `name: type, name: type`.
    pub(super) fn parse_all(text: &'static str) -> Box<[Arg]> {
        text.split_terminator(',').map(Arg::parse).collect()
    }

    fn parse(text: &'static str) -> Arg {
        let (name, text) = cut(text.trim_start(), ':');
        let mut words = text.rsplit(' ');
        let last = words.next().expect("the registry is well formed");
        let ty = data_type(last).map_or(ArgType::Attr(last), ArgType::Fixed);
        let mut arg = Arg { name, ty, number_attr: None, is_ref: false };
        while let Some(word) = words.next() {
            match word {
                "each" => arg.ty = ArgType::ListAttr(last),
                "*" => arg.number_attr = words.next(),
                "ref" => arg.is_ref = true,
                _ => assert!(word.is_empty(), "the registry is well formed"),
            }
        }
        arg
    }

    /// The name.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The attribute that holds its data type.
    pub fn type_attr(self) -> Option<Key> {
        if let ArgType::Attr(key) = self.ty { Some(key) } else { None }
    }

    /// The attribute that says how many tensors of one type it stands for.
    pub fn number_attr(self) -> Option<Key> {
        self.number_attr
    }

    /// The attribute that lists the data type of each tensor it stands for.
    pub fn type_list_attr(self) -> Option<Key> {
        if let ArgType::ListAttr(key) = self.ty { Some(key) } else { None }
    }

    /// Its data type, if that is fixed; never a reference. See [`types::from_data_type`].
    pub fn data_type(self) -> Option<i32> {
        if let ArgType::Fixed(number) = self.ty { Some(number) } else { None }
    }

    /// Whether it is a reference to a tensor of its data type.
    pub fn is_ref(self) -> bool {
        self.is_ref
    }

    /// Whether it stands for a list of tensors.
    pub fn is_list(self) -> bool {
        self.number_attr.is_some() || matches!(self.ty, ArgType::ListAttr(_))
    }
}

impl AttrSpec {
    /// Reads `name: kind` or `name: kind = default`.
    pub(super) fn parse(line: &'static str) -> AttrSpec {
        let (name, rest) = cut(line.trim_start(), ':');
        let (kind, default) = match rest.split_once('=') {
            Some((kind, default)) => (kind.trim(), Some(default.trim_start())),
            None => (rest.trim(), None),
        };
        let item = kind.strip_prefix("list(").and_then(|item| item.strip_suffix(')'));
        let kind = match item.unwrap_or(kind) {
            "string" => AttrKind::String,
            "int" => AttrKind::Int,
            "float" => AttrKind::Float,
            "bool" => AttrKind::Bool,
            "type" => AttrKind::Type,
            "shape" => AttrKind::Shape,
            "tensor" => AttrKind::Tensor,
            "func" => AttrKind::Func,
            other => unreachable!("the registry has no kind of attribute called `{other}`"),
        };
        AttrSpec { name, kind, is_list: item.is_some(), default }
    }

    /// The name.
    pub fn name(self) -> Key {
        self.name
    }

    /// What it holds, or what each of its items does.
    pub fn kind(self) -> AttrKind {
        self.kind
    }

    /// Whether it is a list.
    pub fn is_list(self) -> bool {
        self.is_list
    }

    /// Whether a node may leave it out.
    pub fn has_default(self) -> bool {
        self.default.is_some()
    }

    /// The default, as importing a graph would write it: an `i64`, an `f32`, an array and so on.
    pub fn default(self) -> Option<Attr> {
        let text = self.default?;
        if !self.is_list {
            return literal(self.kind, text);
        }
        let items = between(text, '[', ']')?.split_terminator(", ");
        items.map(|item| literal(self.kind, item)).collect::<Option<_>>().map(Attr::Array)
    }
}

fn literal(kind: AttrKind, text: &str) -> Option<Attr> {
    Some(match kind {
        AttrKind::String => between(text, '\'', '\'')?.replace("\\n", "\n").into(),
        AttrKind::Int => text.parse::<i64>().ok()?.into(),
        AttrKind::Float => Attr::float(text.parse::<f32>().ok()?.into(), Type::F32),
        AttrKind::Bool => text.parse::<bool>().ok()?.into(),
        AttrKind::Type => types::from_data_type(data_type(text)?)?.into(),
        AttrKind::Shape if text == "unknown" => attrs::shape(None),
        AttrKind::Shape => attrs::shape(Some(&numbers(between(text, '<', '>')?)?)),
        // `DT_UINT8 <2> 0 255`
        AttrKind::Tensor => {
            let (element, rest) = text.split_once(" <")?;
            let (shape, values) = rest.split_once('>')?;
            let ty = Type::tensor(&numbers(shape)?, types::from_data_type(data_type(element)?)?);
            Dense::from_ints(ty, numbers(values)?).into()
        }
        AttrKind::Func => return None,
    })
}

fn data_type(name: &str) -> Option<i32> {
    DATA_TYPES.iter().position(|&known| known == name).map(|number| number as i32)
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

fn numbers(text: &str) -> Option<Vec<i64>> {
    text.split_whitespace().map(|number| number.parse().ok()).collect()
}
