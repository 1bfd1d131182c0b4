//! The tensor for a type, or for a constant.

use super::tables::Tables;
use crate::attrs::{External, Sparsity};
use crate::file::elements;
use crate::file::record::{Outcome, Record};
use crate::quant::{
    Granularity, Quantization, ZERO_SCALE, as_calibrated, storage_type, with_storage,
};
use crate::{keys, schema};
use atoll_dialect_tf::types;
use atoll_ir_core::ops::VALUE;
use atoll_ir_core::prelude::*;

pub(super) fn of_type(ty: Type) -> Outcome<Record> {
    if !ty.is_tensor() {
        return Err(format!("has a value of type `{ty}`, but a .tflite file holds only tensors"));
    }
    let shape = ty.shape().unwrap_or_default();
    if shape.iter().any(|&size| size > i32::MAX.into()) {
        return Err(format!("has a value of type `{ty}`, whose sizes do not fit 32 bits"));
    }
    // Until it is resized, a size that is not known is 1.
    let mut tensor = Record::new(&schema::TENSOR).with("has_rank", ty.shape().is_some());
    tensor.set_ints("shape", &Vec::from_iter(shape.iter().map(|size| size.abs())));
    if shape.contains(&DYNAMIC) {
        tensor.set_ints("shape_signature", shape);
    }
    let mut element = ty.element();
    if let Some(quantization) = Quantization::of(element) {
        let mut record = Record::new(&schema::QUANTIZATION_PARAMETERS)
            .with_ints("zero_point", &quantization.zero_points);
        let stored = |scale| if scale == ZERO_SCALE { 0.0 } else { scale };
        record.set_floats("scale", quantization.scales.into_iter().map(stored));
        match quantization.granularity {
            Granularity::Tensor => {}
            Granularity::Axis(axis) => record.set("quantized_dimension", axis),
            Granularity::Blocks { .. } => {
                return Err("has scales for blocks, which Atoll cannot write".into());
            }
        }
        tensor.set("quantization", record);
        element = quantization.storage;
    } else if let Some((expressed, bounds)) = as_calibrated(element) {
        set_bounds(&mut tensor, &[bounds], 0);
        element = expressed;
    } else if types::is_variant(element) {
        let mut subtypes = Vec::new();
        for subtype in types::subtypes(element) {
            let record =
                Record::new(&schema::VARIANT_SUB_TYPE).with("has_rank", subtype.shape().is_some());
            let record = record.with("type", elements::number_of_type(subtype.element())?);
            subtypes.push(record.with_ints("shape", subtype.shape().unwrap_or_default()));
        }
        tensor.set("variant_tensors", subtypes);
    }
    Ok(tensor.with("type", elements::number_of_type(element)?))
}

/// Records the ranges that a tensor of floats was seen to have.
pub(super) fn set_bounds(tensor: &mut Record, bounds: &[[f64; 2]], axis: i64) {
    let mut record =
        Record::new(&schema::QUANTIZATION_PARAMETERS).with("quantized_dimension", axis);
    record.set_floats("min", bounds.iter().map(|[least, _]| *least));
    record.set_floats("max", bounds.iter().map(|[_, most]| *most));
    tensor.set("quantization", record);
}

/// The tensor for the constant `op`. A variable has no data.
pub(super) fn of_constant(
    ir: &Body,
    op: Op,
    is_variable: bool,
    tables: &mut Tables,
) -> Outcome<Record> {
    let (mut ty, value) = (ir.ty(ir.result(op, 0)), ir.attr(op, VALUE));
    if let (None, Some(shape)) = (ty.static_shape(), value.and_then(|it| it.ty()?.shape())) {
        ty = ty.with_shape(shape);
    }
    let mut tensor = of_type(ty)?;
    if is_variable {
        return Ok(tensor.with("is_variable", true));
    }
    if let Some(external) = ir.attr(op, keys::EXTERNAL_BUFFER).and_then(External::of) {
        return Ok(tensor.with(
            "external_buffer",
            tables.external(external, ir.int_attr(op, keys::EXTERNAL_ID)),
        ));
    }
    let sparsity = ir.attr(op, keys::SPARSITY).and_then(Sparsity::of);
    let blob = match ir.attr(op, keys::COMPRESSED_DATA).or(value) {
        Some(Attr::Dense(dense))
            if sparsity.is_some() || dense.ty().element_count() == ty.element_count() =>
        {
            elements::write(dense, storage_type(ty).unwrap_or(ty.element()))?
        }
        Some(Attr::Dense(dense)) => {
            return Err(format!("holds `{}`, but returns `{ty}`", dense.ty()));
        }
        other => {
            let blob = if let Some(Attr::Opaque(opaque)) = other {
                elements::write_opaque(&opaque.text)
            } else {
                None
            };
            blob.ok_or("has a value that a .tflite file cannot hold")?
        }
    };
    if let Some(sparsity) = sparsity {
        tensor.set("sparsity", write_sparsity(&sparsity));
    }
    Ok(tensor.with("buffer", tables.buffer(blob)))
}

/// The tensor for the dense, quantized constant `op`, with 64 bits for each element.
pub(super) fn widened(ir: &Body, op: Op, tables: &mut Tables) -> Outcome<Record> {
    let ty = with_storage(ir.ty(ir.result(op, 0)), Type::I64);
    let dense = ir.attr(op, VALUE).and_then(Attr::as_dense);
    let dense = dense.filter(|dense| Some(dense.shape()) == ty.shape());
    let ints = dense.and_then(|it| it.splat_int().map(|int| vec![int]).or_else(|| it.to_ints()));
    let ints = ints.ok_or_else(|| format!("needs integers in the shape of `{ty}`"))?;
    let blob = elements::write(&Dense::from_ints(ty.with_element(Type::I64), ints), Type::I64)?;
    Ok(of_type(ty)?.with("buffer", tables.buffer(blob)))
}

fn write_sparsity(sparsity: &Sparsity) -> Record {
    let narrowest = |ints: &[i64]| {
        let fits = |most: u16| ints.iter().all(|int| (0..=most.into()).contains(int));
        let table = match (fits(u8::MAX.into()), fits(u16::MAX)) {
            (true, _) => &schema::UINT8VECTOR,
            (_, true) => &schema::UINT16VECTOR,
            _ => &schema::INT32VECTOR,
        };
        Record::new(table).with_ints("values", ints)
    };
    let mut dimensions = Vec::new();
    for it in &sparsity.dimensions {
        let mut record = Record::new(&schema::DIMENSION_METADATA).with("format", it.is_sparse);
        if it.is_sparse {
            record = record
                .with("array_segments", narrowest(&it.segments))
                .with("array_indices", narrowest(&it.indices));
        }
        dimensions.push(record.with("dense_size", it.dense_size));
    }
    Record::new(&schema::SPARSITY_PARAMETERS)
        .with_ints("traversal_order", &sparsity.traversal_order)
        .with_ints("block_map", &sparsity.block_map)
        .with("dim_metadata", dimensions)
}
