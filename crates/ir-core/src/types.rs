//! Types: interned for the whole process, and compared by address.

use crate::intern::{self, intern, lock};
use crate::registry::TypeSyntax;
use crate::{Attr, AttrWriter, FloatKind, TypeDef};
use hashbrown::HashTable;
use std::fmt::{self, Write};
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex, OnceLock};

/// The size of a dimension that is not known, written `?`.
pub const DYNAMIC: i64 = -1;

/// The type of a value. Cheap to copy, compare, hash and print.
#[derive(Clone, Copy)]
pub struct Type(&'static TypeData);

struct TypeData {
    kind: TypeKind<'static>,
    /// Written when it is first wanted. Many types only pass through shape inference.
    text: OnceLock<Box<str>>,
}

/// The structure of a [`Type`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TypeKind<'a> {
    /// An integer with this many bits.
    Int(u32, Sign),
    /// A floating-point number.
    Float(FloatKind),
    /// `index`.
    Index,
    /// `none`.
    None,
    /// A complex number with parts of this type.
    Complex(Type),
    /// `tensor<...>`.
    Tensor {
        /// `None` when the rank is unknown. An unknown size is [`DYNAMIC`].
        shape: Option<&'a [i64]>,
        /// The type of each element.
        element: Type,
        /// What a dialect has to add, such as bounds on the sizes.
        encoding: Option<&'a Attr>,
    },
    /// `vector<...>`: its sizes, whether each is scalable, and the type of its elements.
    Vector(&'a [i64], &'a [bool], Type),
    /// `memref<...>`: the tensor with its shape and elements, then any layout and memory space.
    MemRef(Type, &'a [Attr]),
    /// The inputs and the results of a function.
    Function(&'a [Type], &'a [Type]),
    /// `tuple<...>`.
    Tuple(&'a [Type]),
    /// `!name<params>`, where the name starts with its dialect's.
    Dialect(&'a str, &'a [Type]),
    /// A type that a dialect reads and writes itself, and its parameters.
    Custom(&'static TypeDef, &'a [Attr]),
    /// A type that is carried through as this text.
    Opaque(&'a str),
}

/// How an integer type treats its top bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    /// `i32`: left to the op. TensorFlow reads these as signed.
    Signless,
    /// `si32`.
    Signed,
    /// `ui32`.
    Unsigned,
}

macro_rules! scalars {
    ($($name:ident $text:literal $kind:expr;)*) => {
        impl Type {$(
            #[doc = concat!("`", $text, "`.")]
            pub const $name: Type = {
                static DATA: TypeData = TypeData { kind: $kind, text: OnceLock::new() };
                Type(&DATA)
            };
        )*}
        const SCALARS: &[Type] = &[$(Type::$name),*];
    };
}

scalars! {
    I1 "i1" TypeKind::Int(1, Sign::Signless);
    I8 "i8" TypeKind::Int(8, Sign::Signless);
    I16 "i16" TypeKind::Int(16, Sign::Signless);
    I32 "i32" TypeKind::Int(32, Sign::Signless);
    I64 "i64" TypeKind::Int(64, Sign::Signless);
    U8 "ui8" TypeKind::Int(8, Sign::Unsigned);
    U16 "ui16" TypeKind::Int(16, Sign::Unsigned);
    U32 "ui32" TypeKind::Int(32, Sign::Unsigned);
    U64 "ui64" TypeKind::Int(64, Sign::Unsigned);
    F16 "f16" TypeKind::Float(FloatKind::F16);
    BF16 "bf16" TypeKind::Float(FloatKind::BF16);
    F32 "f32" TypeKind::Float(FloatKind::F32);
    F64 "f64" TypeKind::Float(FloatKind::F64);
    COMPLEX64 "complex<f32>" TypeKind::Complex(Type::F32);
    COMPLEX128 "complex<f64>" TypeKind::Complex(Type::F64);
    INDEX "index" TypeKind::Index;
    NONE "none" TypeKind::None;
}

impl Type {
    /// The one type with this structure.
    pub fn new(kind: TypeKind<'_>) -> Type {
        fn hash(kind: &TypeKind<'_>) -> u64 {
            foldhash::fast::FixedState::default().hash_one(kind)
        }
        static TYPES: LazyLock<Mutex<HashTable<Type>>> = LazyLock::new(|| {
            let mut table = HashTable::with_capacity(256);
            for &ty in SCALARS {
                table.insert_unique(hash(&ty.0.kind), ty, |ty: &Type| hash(&ty.0.kind));
            }
            Mutex::new(table)
        });
        let (code, mut types) = (hash(&kind), lock(&TYPES));
        let entry = types.entry(code, |ty| ty.0.kind.is_same(&kind), |ty| hash(&ty.0.kind));
        let entry = entry.or_insert_with(|| {
            intern::count(size_of::<TypeData>() + 2 * size_of::<Type>());
            Type(Box::leak(Box::new(TypeData { kind: kind.leak(), text: OnceLock::new() })))
        });
        *entry.get()
    }

    /// A ranked tensor.
    pub fn tensor(shape: &[i64], element: Type) -> Type {
        Type::shaped(Some(shape), element)
    }

    /// A tensor of rank 0.
    pub fn scalar(element: Type) -> Type {
        Type::shaped(Some(&[]), element)
    }

    /// A tensor of unknown rank.
    pub fn unranked(element: Type) -> Type {
        Type::shaped(None, element)
    }

    /// A tensor, unranked if `shape` is `None`.
    pub fn shaped(shape: Option<&[i64]>, element: Type) -> Type {
        Type::new(TypeKind::Tensor { shape, element, encoding: None })
    }

    /// The type of a function.
    pub fn function(inputs: &[Type], results: &[Type]) -> Type {
        Type::new(TypeKind::Function(inputs, results))
    }

    /// `!name<params>`.
    pub fn dialect(name: &str, params: &[Type]) -> Type {
        Type::new(TypeKind::Dialect(name, params))
    }

    /// A type of a kind that [`TypeDef::custom`] defines.
    pub fn custom(def: &'static TypeDef, params: &[Attr]) -> Type {
        Type::new(TypeKind::Custom(def, params))
    }

    /// The parameters, if this is a custom type of kind `def`.
    pub fn as_custom(self, def: &TypeDef) -> Option<&'static [Attr]> {
        match *self.kind() {
            TypeKind::Custom(own, params) if own == def => Some(params),
            _ => None,
        }
    }

    /// The structure, to match on.
    #[inline]
    pub fn kind(self) -> &'static TypeKind<'static> {
        &self.0.kind
    }

    /// How the type is written.
    #[inline]
    pub fn text(self) -> &'static str {
        self.0.text.get_or_init(|| {
            let text = self.0.kind.to_string();
            intern::count(text.len());
            text.into()
        })
    }

    /// Whether this is a tensor, ranked or not.
    #[inline]
    pub fn is_tensor(self) -> bool {
        matches!(self.kind(), TypeKind::Tensor { .. })
    }

    /// The element type of a tensor; any other type is its own element type.
    #[inline]
    pub fn element(self) -> Type {
        match self.kind() {
            TypeKind::Tensor { element, .. } => *element,
            _ => self,
        }
    }

    /// The dimensions of a ranked tensor.
    #[inline]
    pub fn shape(self) -> Option<&'static [i64]> {
        match self.kind() {
            TypeKind::Tensor { shape, .. } => *shape,
            _ => None,
        }
    }

    /// The rank of a ranked tensor.
    #[inline]
    pub fn rank(self) -> Option<usize> {
        self.shape().map(<[i64]>::len)
    }

    /// The dimensions of a tensor whose dimensions are all known.
    #[inline]
    pub fn static_shape(self) -> Option<&'static [i64]> {
        self.shape().filter(|shape| !shape.contains(&DYNAMIC))
    }

    /// The number of elements, if the shape is static and the number fits an `i64`.
    pub fn element_count(self) -> Option<i64> {
        let shape = self.static_shape()?;
        if shape.contains(&0) {
            return Some(0);
        }
        shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size))
    }

    /// The same shape with another element type. For a type that is no tensor, `element` itself.
    pub fn with_element(self, element: Type) -> Type {
        match *self.kind() {
            TypeKind::Tensor { element: old, .. } if old == element => self,
            TypeKind::Tensor { shape, encoding, .. } => {
                Type::new(TypeKind::Tensor { shape, element, encoding })
            }
            _ => element,
        }
    }

    /// A ranked tensor with the same element type.
    pub fn with_shape(self, shape: &[i64]) -> Type {
        Type::tensor(shape, self.element())
    }

    /// Whether this is an integer type, `i1` included.
    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self.kind(), TypeKind::Int(..))
    }

    /// Whether this is a `ui` integer type.
    #[inline]
    pub fn is_unsigned(self) -> bool {
        matches!(self.kind(), TypeKind::Int(_, Sign::Unsigned))
    }

    /// Whether this is a floating-point type.
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self.kind(), TypeKind::Float(_))
    }

    /// Whether this is a complex type.
    #[inline]
    pub fn is_complex(self) -> bool {
        matches!(self.kind(), TypeKind::Complex(_))
    }

    /// The size in bits of a number of this type.
    pub fn bit_width(self) -> Option<u32> {
        match *self.kind() {
            TypeKind::Int(width, _) => Some(width),
            TypeKind::Float(kind) => Some(kind.bit_width()),
            TypeKind::Index => Some(64),
            TypeKind::Complex(part) => Some(2 * part.bit_width()?),
            _ => None,
        }
    }

    /// The inputs and results of a function type.
    pub fn signature(self) -> Option<(&'static [Type], &'static [Type])> {
        match *self.kind() {
            TypeKind::Function(inputs, results) => Some((inputs, results)),
            _ => None,
        }
    }

    /// The name and parameters of a dialect's type.
    #[inline]
    pub fn as_dialect(self) -> Option<(&'static str, &'static [Type])> {
        match *self.kind() {
            TypeKind::Dialect(name, params) => Some((name, params)),
            _ => None,
        }
    }
}

impl TypeKind<'_> {
    /// `==`, without `memcmp`: given the dangling pointer of an empty shape, that is very slow on
    /// processors with masked loads.
    fn is_same(&self, other: &TypeKind<'_>) -> bool {
        match (*self, *other) {
            (
                TypeKind::Tensor { shape: Some(a), element, encoding: None },
                TypeKind::Tensor { shape: Some(b), element: theirs, encoding: None },
            ) => element == theirs && a.iter().eq(b),
            _ => self == other,
        }
    }

    fn leak(self) -> TypeKind<'static> {
        fn keep<T: Clone>(items: &[T]) -> &'static [T] {
            intern::count(size_of_val(items));
            items.to_vec().leak()
        }
        fn keep_attrs(attrs: &[Attr]) -> &'static [Attr] {
            intern::count(attrs.iter().map(Attr::heap_size).sum());
            keep(attrs)
        }
        match self {
            TypeKind::Int(width, sign) => TypeKind::Int(width, sign),
            TypeKind::Float(kind) => TypeKind::Float(kind),
            TypeKind::Index => TypeKind::Index,
            TypeKind::None => TypeKind::None,
            TypeKind::Complex(part) => TypeKind::Complex(part),
            TypeKind::Tensor { shape, element, encoding } => {
                let encoding = encoding.map(|attr| &keep_attrs(std::slice::from_ref(attr))[0]);
                TypeKind::Tensor { shape: shape.map(keep), element, encoding }
            }
            TypeKind::Vector(shape, scalable, element) => {
                TypeKind::Vector(keep(shape), keep(scalable), element)
            }
            TypeKind::MemRef(tensor, attrs) => TypeKind::MemRef(tensor, keep_attrs(attrs)),
            TypeKind::Custom(def, params) => TypeKind::Custom(def, keep_attrs(params)),
            TypeKind::Function(inputs, results) => TypeKind::Function(keep(inputs), keep(results)),
            TypeKind::Tuple(types) => TypeKind::Tuple(keep(types)),
            TypeKind::Dialect(name, params) => TypeKind::Dialect(intern(name), keep(params)),
            TypeKind::Opaque(text) => TypeKind::Opaque(intern(text)),
        }
    }
}

impl fmt::Display for TypeKind<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            TypeKind::Int(width, Sign::Signless) => write!(f, "i{width}"),
            TypeKind::Int(width, Sign::Signed) => write!(f, "si{width}"),
            TypeKind::Int(width, Sign::Unsigned) => write!(f, "ui{width}"),
            TypeKind::Float(kind) => f.write_str(kind.name()),
            TypeKind::Index => f.write_str("index"),
            TypeKind::None => f.write_str("none"),
            TypeKind::Complex(part) => write!(f, "complex<{part}>"),
            TypeKind::Tensor { shape, element, encoding } => {
                f.write_str(if shape.is_some() { "tensor<" } else { "tensor<*x" })?;
                for &size in shape.unwrap_or_default() {
                    if size == DYNAMIC { f.write_str("?x")? } else { write!(f, "{size}x")? }
                }
                f.write_str(element.text())?;
                if let Some(encoding) = encoding {
                    write!(f, ", {encoding}")?;
                }
                f.write_char('>')
            }
            TypeKind::Vector(shape, scalable, element) => {
                f.write_str("vector<")?;
                for (size, &is_scalable) in shape.iter().zip(scalable) {
                    if is_scalable { write!(f, "[{size}]x")? } else { write!(f, "{size}x")? }
                }
                write!(f, "{element}>")
            }
            TypeKind::MemRef(tensor, attrs) => {
                let inside =
                    tensor.text().strip_prefix("tensor<").and_then(|it| it.strip_suffix('>'));
                write!(f, "memref<{}", inside.unwrap_or_default())?;
                for attr in attrs {
                    write!(f, ", {}", AttrWriter::render(|w| w.item(attr)))?;
                }
                f.write_char('>')
            }
            TypeKind::Custom(def, params) => match def.syntax {
                TypeSyntax::Custom(_, print) => {
                    write!(f, "!{}{}", def.name, AttrWriter::render(|w| print(params, w)))
                }
                TypeSyntax::Types(_) => write!(f, "!{}", def.name),
            },
            TypeKind::Function(inputs, [result]) if result.signature().is_none() => {
                write!(f, "({}) -> {result}", List(inputs))
            }
            TypeKind::Function(inputs, results) => {
                write!(f, "({}) -> ({})", List(inputs), List(results))
            }
            TypeKind::Tuple(types) => write!(f, "tuple<{}>", List(types)),
            TypeKind::Dialect(name, []) => write!(f, "!{name}"),
            TypeKind::Dialect(name, params) => write!(f, "!{name}<{}>", List(params)),
            TypeKind::Opaque(text) => f.write_str(text),
        }
    }
}

struct List<'a>(&'a [Type]);

impl fmt::Display for List<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (i, ty) in self.0.iter().enumerate() {
            f.write_str(if i == 0 { "" } else { ", " })?;
            f.write_str(ty.text())?;
        }
        Ok(())
    }
}

impl PartialEq for Type {
    #[inline]
    fn eq(&self, other: &Type) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Type {}

impl Hash for Type {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}
