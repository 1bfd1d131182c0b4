//! Ops that talk to the runtime or to the outside: feeds, prints, summaries, and a TPU's plumbing.
//! None of them touches a file.

use crate::array::Array;
use crate::call::{Builtin, Call, Outputs, one};
use crate::stand_in;
use crate::tiles;
use crate::value::{Partitioned, Value};
use crate::world::Role;
use atoll_dialect_tf::{attrs, kernel};
use atoll_ir_core::ops::VALUE;
use atoll_kernels::{DType, Error, Result, Tensor};
use std::rc::Rc;

pub(super) fn find(kind: &str) -> Option<Builtin> {
    Some(match kind {
        "Placeholder" | "PlaceholderV2" => placeholder,
        "arith.constant" => |call| {
            let dense = call.ir.attr(call.op, VALUE).and_then(|value| value.as_dense());
            one(kernel::to_tensor(dense.ok_or_else(|| Error::new("needs to be a tensor"))?)?)
        },
        "Assert" => assert,
        "Print" => |call| {
            stand_in::record_effect(call);
            one(call.take(0)?)
        },
        "ConsumeMutexLock" => |_| Ok(Vec::new()),
        "SummaryWriter" | "MutexV2" => |call| one(Value::Handle(call.named_resource(None))),
        "CreateSummaryFileWriter"
        | "FlushSummaryWriter"
        | "CloseSummaryWriter"
        | "WriteSummary"
        | "WriteScalarSummary"
        | "WriteHistogramSummary"
        | "WriteImageSummary"
        | "WriteAudioSummary"
        | "WriteGraphSummary"
        | "WriteRawProtoSummary" => |call| {
            call.touch(0, true)?;
            stand_in::record_effect(call);
            Ok(Vec::new())
        },
        "PrintV2" | "SaveV2" | "MergeV2Checkpoints" | "WriteFile" => |call| {
            stand_in::record_effect(call);
            Ok(Vec::new())
        },
        "TPUCompilationResult" | "ConfigureDistributedTPU" => |_| one(Tensor::string("")),
        "_XlaCompileMlirPlaceholderProgramKey" => |_| one(Tensor::zeros(DType::String, &[3])?),
        "_TPUDeviceOrdinalPlaceholder" => |_| one(Tensor::scalar(0_i64)),
        "TPUOrdinalSelector" => |_| one(Tensor::vector(vec![0_i32])),
        "TPUGetLayoutOp" => |_| one(Tensor::zeros(DType::I64, &[1])?),
        "XlaReplicaId" => |call| one(Tensor::scalar(call.place.replica.unwrap_or(0) as i32)),
        "TPUDummyInput" => |call| {
            let shape = call.state.world.shape(shaped_result(call)?);
            one(Tensor::zeros(call.result_dtype(0)?, &shape)?)
        },
        // It changes the layout of variables that live on a TPU, so nothing may look at them meanwhile.
        "TPUReshardVariables" => |call| {
            for index in 0..call.inputs.len().saturating_sub(2) {
                let id = call.state.copy_at(call.input(index)?.handle()?, call.place);
                let variable = &call.state.resources[id.0];
                let is_on_tpu =
                    variable.tpu.is_some() || variable.is_packed || variable.first_copy.is_some();
                call.state.note_access(id, &call.event, is_on_tpu);
            }
            Ok(Vec::new())
        },
        "TPUPartitionedInput" | "TPUPartitionedInputV2" => join_parts,
        "TPUPartitionedOutput" | "TPUPartitionedOutputV2" => |call| {
            let (whole, count) = (call.array(0)?, call.result_count());
            let parts = match &tile_counts(call, count)?[..] {
                [] => vec![whole; count],
                counts => tiles::cut(&whole, counts)?,
            };
            Ok(parts.into_iter().map(Value::Array).collect())
        },
        "CollectiveAssignGroupV2" => assign_group,
        _ => return None,
    })
}

/// The type of the op's result, with what its attribute `shape` adds.
fn shaped_result(call: &Call<'_>) -> Result<atoll_ir_core::Type> {
    let ty = call.result_type(0).ok_or_else(|| Error::new("needs a result"))?;
    let shape = call.attr("shape").and_then(|shape| attrs::as_shape(&shape).flatten());
    Ok(shape.map_or(ty, |shape| ty.with_shape(&shape)))
}

fn placeholder(call: &mut Call<'_>) -> Outputs {
    let (name, ty) =
        (call.node_name().unwrap_or_else(|| "placeholder".into()), shaped_result(call)?);
    one(call.state.world.array(&name, Some(ty), Role::Input)?)
}

fn assert(call: &mut Call<'_>) -> Outputs {
    let condition = call.array(0)?;
    if condition.is_sample() || condition.numbers().to_bool()? {
        return Ok(Vec::new());
    }
    let mut text = "fails".to_owned();
    for data in call.inputs[1..].iter().filter_map(|input| input.tensor().ok()) {
        for line in data.strings().iter().flat_map(|lines| lines.first()) {
            text += &format!(": {}", line.escape_ascii());
        }
    }
    Err(Error::new(text))
}

/// The number of tiles along each dimension, of `count` in all. Copies have none.
fn tile_counts(call: &Call<'_>, count: usize) -> Result<Vec<usize>> {
    if call.kind().ends_with("V2") {
        return call.sizes_attr("partition_dims");
    }
    let Ok(axis) = u8::try_from(call.int_attr("partition_dim")?) else { return Ok(Vec::new()) };
    Ok([vec![1; axis.into()], vec![count]].concat())
}

fn join_parts(call: &mut Call<'_>) -> Outputs {
    let counts = tile_counts(call, call.inputs.len())?;
    let (mut parts, first) = (call.inputs.clone(), call.input(0)?.clone());
    if call.flag("is_packed") {
        parts = vec![first.clone(); super::lists::length(crate::array::element_count(&counts))?];
    }
    if matches!(first, Value::Handle(_)) {
        if counts.is_empty() {
            call.state.mirror(&parts)?;
        }
        let parts = parts.iter().map(Value::handle).collect::<Result<_>>()?;
        return one(Value::Partitioned(Rc::new(Partitioned { parts, tiles: counts })));
    }
    if counts.is_empty() {
        return one(first);
    }
    let parts: Result<Vec<Array>> = parts.iter().map(|part| part.array().cloned()).collect();
    one(tiles::join(parts?, &counts)?)
}

fn assign_group(call: &mut Call<'_>) -> Outputs {
    let (groups, device) = (call.tensor(0)?, call.int(1)?);
    let size = groups.shape().last().copied().unwrap_or(1);
    let position = groups.to_ints()?.iter().position(|&member| member == device);
    let position =
        position.ok_or_else(|| Error::new(format!("has no group for device {device}")))?;
    let key = call.int(2)?.wrapping_add((position / size) as i64);
    Ok(vec![Tensor::scalar(size as i32).into(), Tensor::scalar(key as i32).into()])
}
