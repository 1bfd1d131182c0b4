//! Attributes: constant data on ops. Cloning one copies no payload.

use crate::{AttrWriter, Dense, Dict, FunctionType, Loc, Parser, Resource, Result, Type, TypeKind};
use std::borrow::{Borrow, Cow};
use std::hash::{Hash, Hasher};
use std::{fmt, ops::Deref, sync::Arc};

/// A constant: a number, a string, a tensor, a symbol, or a container of more.
///
/// `From` makes one of a `bool`, an `i64`, an `i32`, a string, a [`Type`], a [`Dense`] or a [`Dict`].
#[derive(Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attr {
    /// Presence alone.
    Unit,
    /// `true` or `false`. An `i1` is always this, never an `Int`.
    Bool(bool),
    /// An integer, extended to 64 bits as its type says.
    Int(i64, Type),
    /// The bits of a float in its type's format. See [`Attr::float`] and [`Attr::as_float`].
    Float(u64, Type),
    /// A string, which need not be UTF-8.
    Str(Bytes),
    /// A type, but for that of a function.
    Type(Type),
    /// `(inputs) -> results`.
    FunctionType(FunctionType),
    /// `[a, b]`.
    Array(Arc<[Attr]>),
    /// `{a = b}`.
    Dict(Dict),
    /// `@name` or `@outer::@inner`.
    Symbol(SymbolRef),
    /// `dense<...> : tensor<...>`.
    Dense(Dense),
    /// `array<i32: 1, 2>`, held as a tensor of rank 1.
    DenseArray(Dense),
    /// `dense_resource<name> : tensor<...>`.
    Resource(Arc<Resource>),
    /// `distinct[number]<attribute>`, which differs from all that have another number.
    Distinct(u64, Arc<Attr>),
    /// `loc(...)`.
    Loc(Loc),
    /// An attribute that a dialect defines.
    Dialect(Arc<DialectAttr>),
    /// An attribute that is carried through as text, such as an affine map.
    Opaque(Arc<OpaqueAttr>),
}

/// A shared string of bytes.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bytes(Arc<[u8]>);

/// A reference to a symbol, through any modules that enclose it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SymbolRef(Arc<[Bytes]>);

/// `#dialect.name<...>`.
#[derive(PartialEq, Eq, Hash)]
pub struct DialectAttr {
    /// Its kind.
    pub def: &'static AttrDef,
    /// Its data, in a layout that the kind chooses.
    pub params: Box<[Attr]>,
}

/// Text that no registered dialect reads.
#[derive(PartialEq, Eq, Hash)]
pub struct OpaqueAttr {
    /// The attribute as written, without its type.
    pub text: Box<str>,
    /// The type after the colon, if any.
    pub ty: Option<Type>,
}

/// A kind of [`DialectAttr`].
pub struct AttrDef {
    pub(crate) name: &'static str,
    pub(crate) parse: fn(&mut Parser<'_>) -> Result<Vec<Attr>>,
    pub(crate) print: fn(&[Attr], &mut AttrWriter<'_>),
    pub(crate) is_enclosed: bool,
}

impl AttrDef {
    /// Defines `#name`. The hooks read and write what follows the name, angle brackets included.
    pub const fn new(
        name: &'static str,
        parse: fn(&mut Parser<'_>) -> Result<Vec<Attr>>,
        print: fn(&[Attr], &mut AttrWriter<'_>),
    ) -> Self {
        AttrDef { name, parse, print, is_enclosed: false }
    }

    /// Writes it as `#dialect<name ...>`, which it needs if what follows the name is not in angle
    /// brackets. Both forms are always read.
    pub const fn enclosed(mut self) -> Self {
        self.is_enclosed = true;
        self
    }
}

impl Attr {
    /// An integer of type `ty`, wrapped to its width.
    pub fn int(value: i64, ty: Type) -> Attr {
        if ty == Type::I1 { Attr::Bool(value & 1 != 0) } else { Attr::Int(wrap(value, ty), ty) }
    }

    /// The nearest float of type `ty`, or of `f64` if that is no float type.
    pub fn float(value: f64, ty: Type) -> Attr {
        match ty.kind() {
            TypeKind::Float(kind) => Attr::Float(kind.encode(value), ty),
            _ => Attr::Float(value.to_bits(), Type::F64),
        }
    }

    /// A string.
    pub fn string(text: impl Into<Bytes>) -> Attr {
        Attr::Str(text.into())
    }

    /// `@name`.
    pub fn symbol(name: impl Into<Bytes>) -> Attr {
        Attr::Symbol(SymbolRef::new(name.into(), []))
    }

    /// An array of anything that converts: `Attr::array([1i64, 2])`, `Attr::array(["a", "b"])`.
    pub fn array<T: Into<Attr>>(items: impl IntoIterator<Item = T>) -> Attr {
        Attr::Array(items.into_iter().map(Into::into).collect())
    }

    /// `array<element: ...>` of integers.
    pub fn dense_array(element: Type, values: &[i64]) -> Attr {
        Attr::DenseArray(Dense::vector(element, values))
    }

    /// An attribute of a dialect.
    pub fn dialect(def: &'static AttrDef, params: impl Into<Box<[Attr]>>) -> Attr {
        Attr::Dialect(Arc::new(DialectAttr { def, params: params.into() }))
    }

    /// An attribute that is carried through as `text`.
    pub fn opaque(text: impl Into<Box<str>>, ty: Option<Type>) -> Attr {
        Attr::Opaque(Arc::new(OpaqueAttr { text: text.into(), ty }))
    }

    /// The type of a number or a tensor.
    pub fn ty(&self) -> Option<Type> {
        match self {
            Attr::Bool(_) => Some(Type::I1),
            Attr::Int(_, ty) | Attr::Float(_, ty) => Some(*ty),
            Attr::Dense(dense) => Some(dense.ty()),
            Attr::Resource(resource) => Some(resource.ty),
            Attr::Opaque(opaque) => opaque.ty,
            _ => None,
        }
    }

    /// The value of a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Attr::Bool(value) = self { Some(*value) } else { None }
    }

    /// The value of an integer of any width above 1.
    pub fn as_int(&self) -> Option<i64> {
        if let Attr::Int(value, _) = self { Some(*value) } else { None }
    }

    /// The value of a float.
    pub fn as_float(&self) -> Option<f64> {
        let Attr::Float(bits, ty) = self else { return None };
        if let TypeKind::Float(kind) = ty.kind() { Some(kind.decode(*bits)) } else { None }
    }

    /// The bytes of a string.
    pub fn as_bytes(&self) -> Option<&Bytes> {
        if let Attr::Str(bytes) = self { Some(bytes) } else { None }
    }

    /// The text of a string that is UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        self.as_bytes()?.as_str()
    }

    /// The type that a type attribute holds.
    pub fn as_type(&self) -> Option<Type> {
        match self {
            Attr::Type(ty) => Some(*ty),
            Attr::FunctionType(ty) => Some(Type::function(ty.inputs(), ty.results())),
            _ => None,
        }
    }

    /// The type of a function.
    #[inline]
    pub fn as_function_type(&self) -> Option<&FunctionType> {
        if let Attr::FunctionType(ty) = self { Some(ty) } else { None }
    }

    /// The items of an array.
    pub fn as_array(&self) -> Option<&[Attr]> {
        if let Attr::Array(items) = self { Some(items) } else { None }
    }

    /// The values of `[1, 2]`, of `array<i64: 1, 2>` or of a tensor of integers.
    pub fn to_ints(&self) -> Option<Vec<i64>> {
        match self {
            Attr::Array(items) => items.iter().map(Attr::as_int).collect(),
            Attr::Dense(dense) | Attr::DenseArray(dense) => dense.to_ints(),
            _ => None,
        }
    }

    /// The entries of a dictionary.
    pub fn as_dict(&self) -> Option<&Dict> {
        if let Attr::Dict(dict) = self { Some(dict) } else { None }
    }

    /// The name in `@name`. A nested reference gives `None`.
    pub fn as_symbol(&self) -> Option<&Bytes> {
        match self {
            Attr::Symbol(symbol) if symbol.nested().is_empty() => Some(symbol.root()),
            _ => None,
        }
    }

    /// A reference to a symbol, nested or not.
    pub fn as_symbol_ref(&self) -> Option<&SymbolRef> {
        if let Attr::Symbol(symbol) = self { Some(symbol) } else { None }
    }

    /// The elements of a tensor.
    pub fn as_dense(&self) -> Option<&Dense> {
        if let Attr::Dense(dense) = self { Some(dense) } else { None }
    }

    /// The parameters of an attribute of kind `def`.
    pub fn as_dialect(&self, def: &'static AttrDef) -> Option<&[Attr]> {
        match self {
            Attr::Dialect(attr) if attr.def == def => Some(&attr.params),
            _ => None,
        }
    }

    /// Calls `visit` on each symbol reference, at any depth.
    pub fn for_each_symbol<'a>(&'a self, visit: &mut dyn FnMut(&'a SymbolRef)) {
        match self {
            Attr::Symbol(symbol) => visit(symbol),
            Attr::Dict(dict) => dict.for_each_symbol(visit),
            _ => {
                for part in self.parts() {
                    part.for_each_symbol(visit);
                }
            }
        }
    }

    /// The attributes directly inside this one, unless it is a dictionary.
    #[inline]
    pub(crate) fn parts(&self) -> &[Attr] {
        match self {
            Attr::Array(items) => items,
            Attr::Dialect(attr) => &attr.params,
            Attr::Distinct(_, inner) => std::slice::from_ref(inner),
            _ => &[],
        }
    }

    /// What its alias starts with, if it is printed through one.
    #[inline]
    pub(crate) fn alias_stem(&self) -> Option<&'static str> {
        match self {
            Attr::Distinct(_, inner) if **inner != Attr::Unit => Some("distinct"),
            Attr::Opaque(attr) if attr.text.starts_with("affine_map<") => Some("map"),
            Attr::Opaque(attr) if attr.text.starts_with("affine_set<") => Some("set"),
            _ => None,
        }
    }

    /// About how many bytes it keeps alive beside its own.
    pub(crate) fn heap_size(&self) -> usize {
        let with_own = |attr: &Attr| size_of::<Attr>() + attr.heap_size();
        match self {
            Attr::Str(bytes) => bytes.len(),
            Attr::Opaque(opaque) => opaque.text.len(),
            Attr::Dict(dict) => dict.iter().map(|(_, value)| with_own(value)).sum(),
            Attr::Dense(dense) | Attr::DenseArray(dense) => match dense.strings() {
                Some(strings) => strings.iter().map(|string| string.len()).sum(),
                None => dense.bytes().map_or(0, <[u8]>::len),
            },
            _ => self.parts().iter().map(with_own).sum(),
        }
    }

    /// A copy with the symbol references that `replace` answers for replaced; `None` if there is none.
    pub fn map_symbols(&self, replace: &mut dyn FnMut(&SymbolRef) -> Option<Attr>) -> Option<Attr> {
        let mut map_all = |items: &[Attr]| {
            let mut copy: Option<Vec<Attr>> = None;
            for (i, item) in items.iter().enumerate() {
                if let Some(new) = item.map_symbols(replace) {
                    copy.get_or_insert_with(|| items.to_vec())[i] = new;
                }
            }
            copy
        };
        match self {
            Attr::Array(items) => map_all(items).map(Attr::array),
            Attr::Dialect(attr) => map_all(&attr.params).map(|new| Attr::dialect(attr.def, new)),
            Attr::Distinct(id, inner) => {
                Some(Attr::Distinct(*id, inner.map_symbols(replace)?.into()))
            }
            Attr::Symbol(symbol) => replace(symbol),
            Attr::Dict(dict) => dict.map_symbols(replace).map(Attr::Dict),
            _ => None,
        }
    }
}

/// Cuts `value` to the width of the integer type `ty`, and extends it again.
pub(crate) fn wrap(value: i64, ty: Type) -> i64 {
    match *ty.kind() {
        TypeKind::Int(0, _) => 0,
        TypeKind::Int(width @ 1..64, _) if ty.is_unsigned() || ty == Type::I1 => {
            (value as u64 & ((1 << width) - 1)) as i64
        }
        TypeKind::Int(width @ 1..64, _) => (value << (64 - width)) >> (64 - width),
        _ => value,
    }
}

impl SymbolRef {
    /// `@root::@nested...`.
    pub fn new(root: Bytes, nested: impl IntoIterator<Item = Bytes>) -> Self {
        SymbolRef(std::iter::once(root).chain(nested).collect())
    }

    /// The first name.
    pub fn root(&self) -> &Bytes {
        &self.0[0]
    }

    /// The names after the first.
    pub fn nested(&self) -> &[Bytes] {
        &self.0[1..]
    }

    /// The last name.
    pub fn leaf(&self) -> &Bytes {
        &self.0[self.0.len() - 1]
    }
}

impl Bytes {
    /// The text, if it is UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        std::str::from_utf8(&self.0).ok()
    }

    /// The text, with anything that is not UTF-8 replaced.
    pub fn to_str_lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }
}

macro_rules! conversions {
    ($($from:ty => $to:ty: $convert:expr;)*) => {$(
        impl From<$from> for $to {
            fn from(value: $from) -> $to {
                $convert(value)
            }
        }
    )*};
}

conversions! {
    &[u8] => Bytes: |bytes: &[u8]| Bytes(bytes.into());
    Vec<u8> => Bytes: |bytes: Vec<u8>| Bytes(bytes.into());
    &str => Bytes: |text: &str| text.as_bytes().into();
    String => Bytes: |text: String| text.as_bytes().into();
    &Bytes => Bytes: Bytes::clone;
    bool => Attr: Attr::Bool;
    i64 => Attr: |value| Attr::Int(value, Type::I64);
    i32 => Attr: |value| Attr::Int(i64::from(value), Type::I32);
    &str => Attr: Attr::string;
    String => Attr: Attr::string;
    Bytes => Attr: Attr::Str;
    &Bytes => Attr: Attr::string;
    &Attr => Attr: Attr::clone;
    FunctionType => Attr: Attr::FunctionType;
    Dense => Attr: Attr::Dense;
    Dict => Attr: Attr::Dict;
}

impl From<Type> for Attr {
    fn from(ty: Type) -> Attr {
        match ty.signature() {
            Some((inputs, results)) => FunctionType::new(inputs, results).into(),
            None => Attr::Type(ty),
        }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Borrow<[u8]> for Bytes {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl PartialEq<str> for Bytes {
    fn eq(&self, text: &str) -> bool {
        **self == *text.as_bytes()
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_str_lossy())
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.escape_ascii())
    }
}

impl fmt::Debug for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for AttrDef {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for AttrDef {}

impl Hash for AttrDef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}
