//! The types of the `tf_type` dialect, and the ways in which TensorFlow compares and joins types.

use atoll_ir_core::{DYNAMIC, Dialect, FloatKind, Sign, Type, TypeDef, TypeKind};
use smallvec::SmallVec;
use std::sync::LazyLock;

pub use crate::data_type::{from_data_type, to_data_type};

/// The sizes of a tensor's dimensions.
pub type Dims = SmallVec<[i64; 6]>;

const STRING: &str = "tf_type.string";
const RESOURCE: &str = "tf_type.resource";
const VARIANT: &str = "tf_type.variant";

macro_rules! tf_types {
    (plain: $($plain:literal)*; refs: $($reference:literal $target:expr,)*) => {
        /// The `tf_type` dialect.
        pub static DIALECT: Dialect = Dialect::new("tf_type", &[])
            .with_older_spellings(crate::older::respell).with_attrs(&crate::attrs::ALL).with_types(&[
            TypeDef::with_params(RESOURCE, is_tf_tensor),
            TypeDef::with_params(VARIANT, is_tf_tensor),
            $(TypeDef::plain(concat!("tf_type.", $plain)),)*
            $(TypeDef::plain(concat!("tf_type.", $reference)),)*
        ]);

        /// Each reference type, and the type that it refers to.
        static REFS: LazyLock<Vec<(Type, Type)>> =
            LazyLock::new(|| vec![$((Type::dialect(concat!("tf_type.", $reference), &[]), $target)),*]);
    };
}

tf_types! {
    plain: "string" "qint8" "qint16" "qint32" "quint8" "quint16" "control" "tensor";
    refs:
        "f32ref" Type::F32,
        "f64ref" Type::F64,
        "halfref" Type::F16,
        "bfloat16ref" Type::BF16,
        "float8e4m3fnref" Type::new(TypeKind::Float(FloatKind::F8E4M3FN)),
        "float8e5m2ref" Type::new(TypeKind::Float(FloatKind::F8E5M2)),
        "float8e4m3fnuzref" Type::new(TypeKind::Float(FloatKind::F8E4M3FNUZ)),
        "float8e4m3b11fnuzref" Type::new(TypeKind::Float(FloatKind::F8E4M3B11FNUZ)),
        "float8e5m2fnuzref" Type::new(TypeKind::Float(FloatKind::F8E5M2FNUZ)),
        "float4e2m1fnref" Type::new(TypeKind::Float(FloatKind::F4E2M1FN)),
        "boolref" Type::I1,
        "int2ref" Type::new(TypeKind::Int(2, Sign::Signless)),
        "uint2ref" Type::new(TypeKind::Int(2, Sign::Unsigned)),
        "int4ref" Type::new(TypeKind::Int(4, Sign::Signless)),
        "int8ref" Type::I8,
        "int16ref" Type::I16,
        "int32ref" Type::I32,
        "int64ref" Type::I64,
        "uint4ref" Type::new(TypeKind::Int(4, Sign::Unsigned)),
        "uint8ref" Type::U8,
        "uint16ref" Type::U16,
        "uint32ref" Type::U32,
        "uint64ref" Type::U64,
        "complex64ref" Type::COMPLEX64,
        "complex128ref" Type::COMPLEX128,
        "qint8ref" Type::dialect("tf_type.qint8", &[]),
        "qint16ref" Type::dialect("tf_type.qint16", &[]),
        "qint32ref" Type::dialect("tf_type.qint32", &[]),
        "quint8ref" Type::dialect("tf_type.quint8", &[]),
        "quint16ref" Type::dialect("tf_type.quint16", &[]),
        "stringref" string(),
        "resourceref" resource(&[]),
        "variantref" variant(&[]),
}

/// `!tf_type.string`.
pub fn string() -> Type {
    Type::dialect(STRING, &[])
}

/// `!tf_type.resource<subtypes>`.
pub fn resource(subtypes: &[Type]) -> Type {
    Type::dialect(RESOURCE, subtypes)
}

/// `!tf_type.variant<subtypes>`.
pub fn variant(subtypes: &[Type]) -> Type {
    Type::dialect(VARIANT, subtypes)
}

/// The name of the element type of `ty`, if a dialect defines it.
#[inline]
fn element_name(ty: Type) -> Option<&'static str> {
    ty.element().as_dialect().map(|(name, _)| name)
}

/// Whether `ty` is a string or a tensor of them.
pub fn is_string(ty: Type) -> bool {
    element_name(ty) == Some(STRING)
}

/// Whether `ty` is a resource or a tensor of them.
#[inline]
pub fn is_resource(ty: Type) -> bool {
    element_name(ty) == Some(RESOURCE)
}

/// Whether `ty` is a variant or a tensor of them.
#[inline]
pub fn is_variant(ty: Type) -> bool {
    element_name(ty) == Some(VARIANT)
}

/// Whether `ty` is a reference or a tensor of them.
#[inline]
pub fn is_ref(ty: Type) -> bool {
    element_name(ty).is_some_and(|name| name.ends_with("ref"))
}

/// Whether `ty` is a tensor whose elements TensorFlow has a data type for.
pub fn is_tf_tensor(ty: Type) -> bool {
    let element = ty.element();
    let is_number = element.is_int() || element.is_float() || element.is_complex();
    ty.is_tensor()
        && (is_number || element_name(ty).is_some_and(|name| name.starts_with("tf_type.")))
}

/// The types inside a resource or a variant, or inside a tensor of them.
#[inline]
pub fn subtypes(ty: Type) -> &'static [Type] {
    ty.element().as_dialect().map_or(&[], |(_, params)| params)
}

/// `ty`, a resource or a variant or a tensor of them, with other subtypes. Other types stay.
pub fn with_subtypes(ty: Type, subtypes: &[Type]) -> Type {
    match element_name(ty) {
        Some(name @ (RESOURCE | VARIANT)) => ty.with_element(Type::dialect(name, subtypes)),
        _ => ty,
    }
}

/// `ty` without the types inside its resources or variants.
pub fn drop_subtypes(ty: Type) -> Type {
    if subtypes(ty).is_empty() { ty } else { with_subtypes(ty, &[]) }
}

/// `ty` with a reference element type replaced by what it refers to.
#[inline]
pub fn drop_ref(ty: Type) -> Type {
    if !is_ref(ty) {
        return ty;
    }
    REFS.iter().find(|pair| pair.0 == ty.element()).map_or(ty, |pair| ty.with_element(pair.1))
}

/// `ty` with its element type replaced by a reference to it, if there is such a type.
pub fn to_ref(ty: Type) -> Option<Type> {
    let element = drop_subtypes(ty.element());
    REFS.iter()
        .find(|pair| pair.1 == element || pair.0 == element)
        .map(|pair| ty.with_element(pair.0))
}

/// The sizes that two shapes of one tensor imply, or `None` if they contradict each other.
pub fn merge_dims(a: &[i64], b: &[i64]) -> Option<Dims> {
    let merge = |(&a, &b): (&i64, &i64)| {
        if a == DYNAMIC { Some(b) } else { (b == DYNAMIC || a == b).then_some(a) }
    };
    if a.len() == b.len() { a.iter().zip(b).map(merge).collect() } else { None }
}

/// Whether one tensor could have the shapes of both `a` and `b`.
pub fn shapes_compatible(a: Type, b: Type) -> bool {
    a.is_tensor() == b.is_tensor()
        && a.shape().zip(b.shape()).is_none_or(|(a, b)| merge_dims(a, b).is_some())
}

/// The most precise type of a value that has both types, or `None` if no value has.
///
/// A reference in `a` also matches what it refers to.
pub fn merge(a: Type, b: Type) -> Option<Type> {
    if a == b {
        return Some(a);
    }
    if a.is_tensor() != b.is_tensor() {
        return None;
    }
    let element = merge_elements(a.element(), b.element())?;
    Some(match (a.shape(), b.shape()) {
        (Some(a), Some(b)) => Type::tensor(&merge_dims(a, b)?, element),
        (Some(_), None) => a.with_element(element),
        (None, _) => b.with_element(element),
    })
}

fn merge_elements(a: Type, b: Type) -> Option<Type> {
    let a = if a == b { a } else { drop_ref(a) };
    if a == b {
        return Some(a);
    }
    let ((name, left), (other, right)) = a.as_dialect().zip(b.as_dialect())?;
    match (left, right) {
        _ if name != other => None,
        // The contents of a variant may change type as a program runs.
        _ if name == VARIANT => Some(a),
        (_, []) => Some(a),
        ([], _) => Some(b),
        _ if left.len() != right.len() => None,
        _ => {
            let merged = left
                .iter()
                .zip(right)
                .map(|(&a, &b)| if is_ref(a) && !is_ref(b) { None } else { merge(a, b) });
            Some(Type::dialect(name, &merged.collect::<Option<SmallVec<[Type; 2]>>>()?))
        }
    }
}

/// Whether some value has all of `types`, so that casts between them can succeed. References count
/// as what they refer to.
pub fn cast_compatible(types: &[Type]) -> bool {
    let mut types = types.iter().map(|&ty| drop_ref(ty));
    types.next().is_none_or(|first| types.try_fold(first, merge).is_some())
}

/// The sizes that result from broadcasting two shapes, or `None` if they do not broadcast.
pub fn broadcast_dims(a: &[i64], b: &[i64]) -> Option<Dims> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut dims = Dims::from_slice(long);
    for (size, &other) in dims[long.len() - short.len()..].iter_mut().zip(short) {
        *size = match (*size, other) {
            (size, 1) | (1, size) => size,
            (size, DYNAMIC) | (DYNAMIC, size) => {
                if size > 1 {
                    size
                } else {
                    DYNAMIC
                }
            }
            (size, other) if size == other => size,
            _ => return None,
        };
    }
    Some(dims)
}

/// The type that results from broadcasting two tensors of one element type.
pub fn broadcast(a: Type, b: Type) -> Option<Type> {
    if a.element() != b.element() {
        return None;
    }
    match (a.shape(), b.shape()) {
        _ if a == b || !b.is_tensor() => Some(a),
        _ if !a.is_tensor() => Some(b),
        (Some(left), Some(right)) => Some(a.with_shape(&broadcast_dims(left, right)?)),
        _ => Some(Type::unranked(a.element())),
    }
}
