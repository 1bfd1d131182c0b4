//! The type of a tensor, and what its quantization says.

use crate::file::elements::type_of_number;
use crate::file::record::{Outcome, Record};
use crate::quant::{self, Granularity, Quantization};
use crate::schema::BLOCKWISE_QUANTIZATION;
use atoll_dialect_tf::types;
use atoll_ir_core::{DYNAMIC, Type};

/// The type of a tensor that is no constant.
pub(super) fn of_value(tensor: &Record) -> Outcome<Type> {
    if blocks(tensor).is_some() {
        return Err("it has scales for blocks, which only a constant can have".into());
    }
    let shape = match tensor.ints("shape_signature") {
        signature if signature.is_empty() => tensor.ints("shape"),
        signature => signature,
    };
    shaped(&shape, tensor.int("has_rank") != 0, element(tensor)?)
}

pub(super) fn of_constant(tensor: &Record) -> Outcome<Type> {
    shaped(&tensor.ints("shape"), true, element(tensor)?)
}

/// The type of a tensor that only describes a value inside an op. A float keeps its range.
pub(super) fn of_intermediate(tensor: &Record) -> Outcome<Type> {
    let ty = of_value(tensor)?;
    Ok(match bounds(tensor, ty) {
        Some((bounds, _)) => ty.with_element(quant::calibrated(ty.element(), bounds[0])),
        None => ty,
    })
}

/// The ranges that a float tensor of type `ty` was seen to have, and the axis that they are along.
pub(super) fn bounds(tensor: &Record, ty: Type) -> Option<(Vec<[f64; 2]>, i64)> {
    let quantization = tensor.one("quantization")?;
    let pairs = quantization.floats("min").into_iter().zip(quantization.floats("max"));
    let bounds = Vec::from_iter(pairs.map(<[f64; 2]>::from));
    (ty.element().is_float() && !bounds.is_empty())
        .then(|| (bounds, quantization.int("quantized_dimension")))
}

/// The quantization of a tensor that has a scale for each block, and its details.
pub(super) fn blocks(tensor: &Record) -> Option<(&Record, &Record)> {
    let quantization = tensor.one("quantization")?;
    Some((
        quantization,
        quantization.one("details").filter(|it| it.table.is(&BLOCKWISE_QUANTIZATION))?,
    ))
}

/// Older files cannot tell a scalar from a tensor of unknown rank.
fn shaped(shape: &[i64], has_rank: bool, element: Type) -> Outcome<Type> {
    if let Some(size) = shape.iter().find(|&&size| size < DYNAMIC) {
        return Err(format!("its shape has the size {size}"));
    }
    Ok(Type::shaped((has_rank || !shape.is_empty()).then_some(shape), element))
}

fn element(tensor: &Record) -> Outcome<Type> {
    let storage = type_of_number(tensor.int("type"))?;
    if types::is_variant(storage) {
        let subtype = |it: &Record| {
            shaped(&it.ints("shape"), it.int("has_rank") != 0, type_of_number(it.int("type"))?)
        };
        return Ok(types::variant(
            &tensor.many("variant_tensors").iter().map(subtype).collect::<Outcome<Vec<_>>>()?,
        ));
    }
    let Some(record) = tensor.one("quantization") else { return Ok(storage) };
    if record.one("details").is_some_and(|it| !it.table.is(&BLOCKWISE_QUANTIZATION)) {
        return Err("it has a custom quantization, which Atoll cannot read".into());
    }
    let (mut scales, mut zero_points) = (record.floats("scale"), record.ints("zero_point"));
    if scales.is_empty() || zero_points.is_empty() || !storage.is_int() || storage == Type::U64 {
        return Ok(storage);
    }
    if let [shared] = *zero_points {
        zero_points = vec![shared; scales.len()];
    }
    if zero_points.len() != scales.len() {
        return Err(format!(
            "it has {} scales, but {} zero points",
            scales.len(),
            zero_points.len()
        ));
    }
    for scale in &mut scales {
        if !(*scale >= 0.0 && scale.is_finite()) {
            return Err(format!("it has the scale {scale}"));
        }
        // A channel of zeros can have it, and so can a tensor that was never quantized.
        if *scale == 0.0 {
            *scale = quant::ZERO_SCALE;
        }
    }
    let granularity = match record.int("quantized_dimension") {
        _ if scales.len() == 1 => Granularity::Tensor,
        axis @ 0.. => Granularity::Axis(axis),
        axis => return Err(format!("its scales are along the axis {axis}")),
    };
    let range = quant::full_range(storage);
    Ok(Quantization { storage, range, expressed: Type::F32, granularity, scales, zero_points }
        .to_type())
}
