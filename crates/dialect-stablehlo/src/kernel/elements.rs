//! How each type of element is held in a tensor.
//!
//! The kernels lack the narrowest integers, most floats of eight bits or fewer, and quantized
//! numbers. Each is held as a wider type, and every result is rounded to the values that it has.

use crate::types::Quantized;
use atoll_ir_core::{Dense, FloatKind, Type, TypeKind};
use atoll_kernels::xla::{bits, broadcast_in_dim};
use atoll_kernels::{Binary, DType, Result, Shape, Tensor, Unary, bail, shape};

/// The type that holds the elements of `ty`.
pub fn dtype(ty: Type) -> Result<DType> {
    let element = ty.element();
    let by_sign = |signed, unsigned| if element.is_unsigned() { unsigned } else { signed };
    Ok(match *element.kind() {
        TypeKind::Int(1, _) => DType::Bool,
        TypeKind::Int(2..=8, _) => by_sign(DType::I8, DType::U8),
        TypeKind::Int(16, _) => by_sign(DType::I16, DType::U16),
        TypeKind::Int(32, _) => by_sign(DType::I32, DType::U32),
        TypeKind::Int(64, _) | TypeKind::Index => by_sign(DType::I64, DType::U64),
        TypeKind::Float(FloatKind::F8E5M2) => DType::F8E5M2,
        TypeKind::Float(FloatKind::F8E4M3FN) => DType::F8E4M3FN,
        TypeKind::Float(FloatKind::F16) => DType::F16,
        TypeKind::Float(FloatKind::BF16) => DType::BF16,
        TypeKind::Float(FloatKind::F64) => DType::F64,
        TypeKind::Float(_) => DType::F32,
        _ if element == Type::COMPLEX64 => DType::C64,
        _ if element == Type::COMPLEX128 => DType::C128,
        _ if Quantized::of(element).is_some() => DType::F32,
        _ => bail!("elements of type {element} are not supported"),
    })
}

/// Whether the elements of `ty` are held in their own bits.
pub(super) fn is_native(ty: Type) -> bool {
    let bits = ty.element().bit_width();
    bits == Some(1) || dtype(ty).is_ok_and(|dtype| bits == Some(8 * dtype.width() as u32))
}

/// The sizes of a type whose shape is static.
pub(super) fn sizes(ty: Type) -> Result<Shape> {
    match ty.static_shape() {
        Some(sizes) => shape::from_ints(sizes),
        None => bail!("the shape of its result, a {ty}, does not follow from its operands"),
    }
}

/// The tensor that a constant holds.
pub fn to_tensor(dense: &Dense) -> Result<Tensor> {
    let (ty, Some(bytes)) = (dense.ty(), dense.shared_bytes()) else { bail!("expected numbers") };
    if is_native(ty) {
        return Tensor::from_bytes(dtype(ty)?, &sizes(ty)?, bytes.clone());
    }
    from_bits(&Tensor::from_bytes(DType::U8, &sizes(ty)?, bytes.clone())?, ty)
}

/// The constant that holds a tensor as elements of type `element`, unless those are quantized.
pub fn to_dense(tensor: &Tensor, element: Type) -> Option<Dense> {
    let shape = Vec::from_iter(tensor.shape().iter().map(|&size| size as i64));
    let stored = if is_native(element) { tensor.clone() } else { to_bits(tensor, element).ok()? };
    let fits = Dense::element_width(element) == Some(stored.dtype().width());
    fits.then(|| Dense::from_shared(Type::tensor(&shape, element), stored.stored_bytes().clone()))
}

/// `x` as the nearest values that the elements of `ty` have.
pub fn round(x: Tensor, ty: Type) -> Result<Tensor> {
    match *ty.element().kind() {
        _ if is_native(ty) => Ok(x),
        TypeKind::Int(width, _) => bits::wrap(&x, width),
        TypeKind::Float(_) => from_bits(&to_bits(&x, ty)?, ty),
        _ => {
            let grid = Grid::of(ty, x.shape())?;
            grid.dequantize(&grid.quantize(&x)?)
        }
    }
}

/// The bits of each element of `x`, a `ty`, as an unsigned integer.
pub(super) fn to_bits(x: &Tensor, ty: Type) -> Result<Tensor> {
    match *ty.element().kind() {
        TypeKind::Int(width @ ..8, _) => bits::wrap(&x.cast(DType::U8)?, width),
        TypeKind::Float(kind) if !is_native(ty) => {
            let stored = if x.is_splat() { x.splat(&[])? } else { x.clone() };
            let codes = stored.to_floats()?.into_iter().map(|value| kind.encode(value) as u8);
            Tensor::from_vec(x.shape(), codes.collect())
        }
        _ if is_native(ty) => x.bitcast(unsigned(x.dtype().width())),
        _ => bail!("the bits of {} are not supported", ty.element()),
    }
}

/// Undoes [`to_bits`].
pub(super) fn from_bits(codes: &Tensor, ty: Type) -> Result<Tensor> {
    match *ty.element().kind() {
        TypeKind::Int(..) => round(codes.cast(dtype(ty)?)?, ty),
        TypeKind::Float(kind) if !is_native(ty) && kind.bit_width() <= 8 => {
            let stored = if codes.is_splat() { codes.splat(&[])? } else { codes.clone() };
            let values = stored.to_ints()?.into_iter().map(|code| kind.decode(code as u64) as f32);
            Tensor::from_vec(codes.shape(), values.collect())
        }
        _ if is_native(ty) => codes.cast(unsigned(dtype(ty)?.width()))?.bitcast(dtype(ty)?),
        _ => bail!("the bits of {} are not supported", ty.element()),
    }
}

pub(super) fn unsigned(width: usize) -> DType {
    match width {
        1 => DType::U8,
        2 => DType::U16,
        4 => DType::U32,
        _ => DType::U64,
    }
}

/// The values of a quantized type. Each tensor here broadcasts against one of that type.
pub(super) struct Grid {
    scale: Tensor,
    zero_point: Tensor,
    range: [f64; 2],
}

impl Grid {
    pub(super) fn of(ty: Type, shape: &[usize]) -> Result<Grid> {
        let quantized = Quantized::of(ty.element());
        let Some(((axis, steps), range)) = quantized.and_then(|it| it.steps().zip(it.range()))
        else {
            bail!("elements of type {} are not supported", ty.element());
        };
        if axis.map_or(Some(&1), |axis| shape.get(axis)) != Some(&steps.len()) {
            bail!("a tensor of shape {shape:?} does not suit the scales of {}", ty.element());
        }
        let column = |index: usize| {
            let values = Tensor::vector(steps.iter().map(|step| step[index] as f32).collect());
            axis.map_or_else(
                || values.reshape(&[]),
                |axis| broadcast_in_dim(&values, &[axis], shape),
            )
        };
        Ok(Grid { scale: column(0)?, zero_point: column(1)?, range })
    }

    fn quantize(&self, x: &Tensor) -> Result<Tensor> {
        let steps = x.div(&self.scale)?.add(&self.zero_point)?;
        let above = steps.binary(Binary::Maximum, &steps.constant(self.range[0])?)?;
        above.binary(Binary::Minimum, &steps.constant(self.range[1])?)?.unary(Unary::Round)
    }

    pub(super) fn dequantize(&self, stored: &Tensor) -> Result<Tensor> {
        stored.cast(DType::F32)?.sub(&self.zero_point)?.mul(&self.scale)
    }

    /// Whether the integers are unsigned, which the type of a constant need not say.
    pub(super) fn is_unsigned(&self) -> bool {
        self.range[0] >= 0.0
    }
}
