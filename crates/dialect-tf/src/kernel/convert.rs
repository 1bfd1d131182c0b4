//! Between the IR's constants and types, and those of the kernels. Numbers are shared, not copied.

use crate::types::{self, Dims};
use atoll_ir_core::{Dense, FloatKind, Sign, Type, TypeKind};
use atoll_kernels::{DType, Result, Shape, Tensor, bail};

/// The tensor that a constant holds.
pub fn to_tensor(dense: &Dense) -> Result<Tensor> {
    let shape: Shape = dense.shape().iter().map(|&size| size as usize).collect();
    match (to_dtype(dense.ty()), dense.shared_bytes(), dense.strings()) {
        (Some(DType::String), _, Some(strings)) => {
            let strings = strings.iter().map(|text| bytes::Bytes::copy_from_slice(text));
            Tensor::from_strings(&shape, strings.collect())
        }
        (Some(dtype), Some(bytes), _) => Tensor::from_bytes(dtype, &shape, bytes.clone()),
        _ => bail!("elements of type {} are not supported", dense.ty().element()),
    }
}

/// The constant that holds a tensor.
pub fn to_dense(tensor: &Tensor) -> Dense {
    let shape: Dims = tensor.shape().iter().map(|&size| size as i64).collect();
    let ty = Type::tensor(&shape, to_type(tensor.dtype()));
    if tensor.dtype() == DType::String {
        return Dense::from_strings(ty, tensor.stored_strings().iter().map(|text| text[..].into()));
    }
    Dense::from_shared(ty, tensor.stored_bytes().clone())
}

/// The type of the elements of a tensor type, or of an element type. A reference stands for its target.
pub fn to_dtype(ty: Type) -> Option<DType> {
    let element = ty.element();
    Some(match *element.kind() {
        TypeKind::Int(1, _) => DType::Bool,
        TypeKind::Int(8, Sign::Unsigned) => DType::U8,
        TypeKind::Int(16, Sign::Unsigned) => DType::U16,
        TypeKind::Int(32, Sign::Unsigned) => DType::U32,
        TypeKind::Int(64, Sign::Unsigned) => DType::U64,
        TypeKind::Int(8, _) => DType::I8,
        TypeKind::Int(16, _) => DType::I16,
        TypeKind::Int(32, _) => DType::I32,
        TypeKind::Int(64, _) => DType::I64,
        TypeKind::Float(FloatKind::F8E5M2) => DType::F8E5M2,
        TypeKind::Float(FloatKind::F8E4M3FN) => DType::F8E4M3FN,
        TypeKind::Float(FloatKind::F16) => DType::F16,
        TypeKind::Float(FloatKind::BF16) => DType::BF16,
        TypeKind::Float(FloatKind::F32) => DType::F32,
        TypeKind::Float(FloatKind::F64) => DType::F64,
        _ if element == Type::COMPLEX64 => DType::C64,
        _ if element == Type::COMPLEX128 => DType::C128,
        _ if types::is_ref(element) => return to_dtype(types::drop_ref(element)),
        _ if types::is_string(element) => DType::String,
        _ => return None,
    })
}

/// The IR's element type.
pub fn to_type(dtype: DType) -> Type {
    match dtype {
        DType::Bool => Type::I1,
        DType::I8 => Type::I8,
        DType::I16 => Type::I16,
        DType::I32 => Type::I32,
        DType::I64 => Type::I64,
        DType::U8 => Type::U8,
        DType::U16 => Type::U16,
        DType::U32 => Type::U32,
        DType::U64 => Type::U64,
        DType::F8E5M2 => Type::new(TypeKind::Float(FloatKind::F8E5M2)),
        DType::F8E4M3FN => Type::new(TypeKind::Float(FloatKind::F8E4M3FN)),
        DType::F16 => Type::F16,
        DType::BF16 => Type::BF16,
        DType::F32 => Type::F32,
        DType::F64 => Type::F64,
        DType::C64 => Type::COMPLEX64,
        DType::C128 => Type::COMPLEX128,
        DType::String => types::string(),
    }
}
