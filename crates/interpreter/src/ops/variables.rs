//! Resource variables, and the reference variables of TensorFlow 1.

use crate::array::Array;
use crate::call::{Builtin, Call, Outputs, one, to_size};
use crate::state::Content;
use crate::tiles;
use crate::value::Value;
use atoll_dialect_tf::{Tf, attrs, kernel, types};
use atoll_ir_core::{Body, Loc, Type};
use atoll_kernels::{Binary, Error, Tensor, index};

pub(super) fn find(kind: &str) -> Option<Builtin> {
    Some(match kind {
        "VarHandleOp" => |call| {
            let held = call.result_type(0).and_then(|ty| types::subtypes(ty).first().copied());
            let id = call.named_resource(held);
            // Each replica that opens a variable by its name gets the same one.
            let is_named = call.state.named.get(&call.state.resources[id.0].name) == Some(&id);
            let is_shared = is_named && call.place.cluster.is_some();
            one(if is_shared { Value::Broadcast(id) } else { Value::Handle(id) })
        },
        "MlirLocalVarOp" => |call| {
            let held = call.result_type(0).and_then(|ty| types::subtypes(ty).first().copied());
            one(Value::Handle(call.state.local("a local variable", held)))
        },
        "Variable" | "VariableV2" => {
            |call| one(Value::Ref(call.named_resource(declared_type(call))))
        }
        "TemporaryVariable" => {
            |call| one(Value::Ref(call.state.local("a temporary variable", declared_type(call))))
        }
        "ReadVariableOp" | "DestroyTemporaryVariable" => {
            |call| one(call.read(0, call.result_type(0))?)
        }
        "_ReadVariablesOp" => {
            |call| (0..call.inputs.len()).map(|it| call.read(it, call.result_type(it))).collect()
        }
        "AssignVariableOp" | "Assign" => |call| {
            let value = call.take(1)?;
            store(call, value)
        },
        "AssignAddVariableOp" | "AssignAdd" => |call| update(call, Binary::Add),
        "AssignSubVariableOp" | "AssignSub" => |call| update(call, Binary::Sub),
        // A variable that the run has not written has a value from before it.
        "VarIsInitializedOp" | "IsVariableInitialized" => |_| one(Tensor::scalar(true)),
        "VariableShape" => variable_shape,
        "DestroyResourceOp" => |call| {
            let id = call.touch(0, true)?;
            call.state.resources[id.0].content = Content::Initial;
            Ok(Vec::new())
        },
        "CountUpTo" | "ResourceCountUpTo" => count_up_to,
        "ResourceGather" => |call| {
            let batch_dims = to_size(call.int_attr("batch_dims")?)?;
            one(read_array(call)?.gather(&call.array(1)?, batch_dims, batch_dims)?)
        },
        "ResourceGatherNd" => {
            |call| one(index::gather_nd(&read_array(call)?.to_tensor()?, &call.tensor(1)?)?)
        }
        "ReadVariableXlaSplitND" => |call| {
            let tiles = tiles::cut(&read_array(call)?, &call.sizes_attr("num_splits")?)?;
            Ok(tiles.into_iter().map(Value::Array).collect())
        },
        "AssignVariableXlaConcatND" => assign_tiles,
        "ResourceStridedSliceAssign" | "StridedSliceAssign" => assign_slice,
        _ => return scatter_rule(kind).map(|_| scatter as Builtin),
    })
}

/// The type of a reference variable, of which its attribute may say more than its result.
fn declared_type(call: &Call<'_>) -> Option<Type> {
    let ty = call.result_type(0)?;
    let shape = call.attr("shape").and_then(|shape| attrs::as_shape(&shape).flatten());
    Some(shape.map_or(ty, |shape| ty.with_shape(&shape)))
}

/// The value of the first operand, whose elements are like those of the last.
fn read_array(call: &mut Call<'_>) -> atoll_kernels::Result<Array> {
    let last = call.ir.operands(call.op).last().map(|&operand| call.ir.ty(operand));
    let like = call.result_type(0).or(last).map(|ty| Type::unranked(ty.element()));
    call.read(0, like)?.array().cloned()
}

/// Writes the first operand. An op on a reference also returns it.
fn store(call: &mut Call<'_>, value: impl Into<Value>) -> Outputs {
    call.write(0, value)?;
    Ok(call.inputs[..call.result_count().min(1)].to_vec())
}

fn update(call: &mut Call<'_>, op: Binary) -> Outputs {
    let change = call.array(1)?;
    let old = call.read(0, Some(change.ty()))?;
    call.state.trace.work += change.len() as u64;
    store(call, old.array()?.binary(op, &change)?)
}

fn variable_shape(call: &mut Call<'_>) -> Outputs {
    let value = call.read(0, None)?;
    let sizes = Vec::from_iter(value.array()?.shape().iter().map(|&size| size as i64));
    one(Tensor::from_ints(call.result_dtype(0)?, &[sizes.len()], &sizes)?)
}

fn count_up_to(call: &mut Call<'_>) -> Outputs {
    let (old, limit) = (read_array(call)?.to_tensor()?, call.int_attr("limit")?);
    if old.to_int()? >= limit {
        return Err(Error::new(format!("has reached its limit of {limit}")));
    }
    call.write(0, old.add(&Tensor::full(old.dtype(), &[], 1.0)?)?)?;
    one(old)
}

fn assign_tiles(call: &mut Call<'_>) -> Outputs {
    let parts: Result<Vec<Array>, _> = (1..call.inputs.len()).map(|it| call.array(it)).collect();
    let mut whole = tiles::join(parts?, &call.sizes_attr("num_concats")?)?;
    for (axis, padding) in call.sizes_attr("paddings")?.into_iter().enumerate() {
        let size = whole.shape().get(axis).map_or(0, |size| size.saturating_sub(padding));
        whole = tiles::resize(&whole, axis, size)?;
    }
    store(call, whole)
}

/// Runs the op that has the same operands and attributes, but takes and returns a tensor.
fn assign_slice(call: &mut Call<'_>) -> Outputs {
    let mut operands = vec![read_array(call)?];
    for index in 1..call.inputs.len() {
        operands.push(call.array(index)?);
    }
    let types = Vec::from_iter(operands.iter().map(Array::ty));
    let mut scratch = Body::function("", &types, &[], Loc::Unknown);
    let (entry, args) = (scratch.body(scratch.root()), scratch.func_args().to_vec());
    let (kind, attrs) = (Tf::TensorStridedSliceUpdate, call.ir.attrs(call.op).clone());
    let op = scratch.at_end(entry).op(kind, &args, &types[..1], attrs);
    let kernel = kernel::find(kind).ok_or_else(|| Error::new("has no kernel"))?;
    let tensors: Result<Vec<Tensor>, _> = operands.iter().map(Array::to_tensor).collect();
    store(call, kernel.run(&scratch, op, &tensors?)?.swap_remove(0))
}

/// Whether the indices of a scatter op are coordinates, and how it combines old and new.
fn scatter_rule(kind: &str) -> Option<(bool, Option<Binary>)> {
    let rule = kind.strip_prefix("Resource").unwrap_or(kind).strip_prefix("Scatter")?;
    let combine = match rule.strip_prefix("Nd").unwrap_or(rule) {
        "Update" => None,
        "Add" => Some(Binary::Add),
        "Sub" => Some(Binary::Sub),
        "Mul" => Some(Binary::Mul),
        "Div" => Some(Binary::Div),
        "Min" => Some(Binary::Minimum),
        "Max" => Some(Binary::Maximum),
        _ => return None,
    };
    Some((rule.starts_with("Nd"), combine))
}

fn scatter(call: &mut Call<'_>) -> Outputs {
    let (is_nd, combine) = scatter_rule(call.kind()).expect("only scatter ops get this kernel");
    let (old, indices, updates) = (read_array(call)?, call.array(1)?, call.array(2)?);
    if old.is_sample() || indices.is_sample() || updates.is_sample() {
        return store(call, old.scatter_sample(&indices, &updates, combine)?);
    }
    let scatter = if is_nd { index::scatter_nd } else { index::scatter };
    store(call, scatter(old.numbers(), indices.numbers(), updates.numbers(), combine)?)
}
