//! The ops of StableHLO. `atoll_dialect_stablehlo::kernel` computes those on tensors.

use crate::array::{Array, LARGE, NEEDS_ELEMENTS, element_count};
use crate::call::{Builtin, Call, Outputs, one};
use crate::key::Key;
use crate::value::Value;
use crate::{sampling, stand_in};
use atoll_dialect_stablehlo::kernel::{self, Outside};
use atoll_dialect_stablehlo::{Code, Hlo};
use atoll_ir_core::Type;
use atoll_kernels::{Error, Result, Tensor};

pub(super) fn find(op: Hlo<'_>) -> Option<Builtin> {
    Some(match op.code {
        Code::AfterAll | Code::CreateToken => |_| one(Value::Opaque(Key::of("token"))),
        Code::OptimizationBarrier => |call| Ok(std::mem::take(&mut call.inputs)),
        Code::Tuple => |call| one(Value::Tuple(std::mem::take(&mut call.inputs).into())),
        Code::GetTupleElement => tuple_element,
        _ if kernel::has_kernel(op) => compute,
        _ => return None,
    })
}

/// Why `call` cannot be computed.
pub(super) fn missing(call: &Call<'_>) -> Error {
    match Hlo::of(call.ir, call.op).and_then(|op| op.attr("call_target_name")) {
        Some(target) => Error::new(format_args!("has no kernel for the target {target}")),
        None => Error::new("has no kernel"),
    }
}

fn tuple_element(call: &mut Call<'_>) -> Outputs {
    let (tuple, index) = (call.input(0)?, call.int_attr("index")?);
    match tuple {
        Value::Tuple(items) if (index as usize) < items.len() => one(items[index as usize].clone()),
        _ => Err(tuple.is_not("a tuple")),
    }
}

/// The inputs of `call` are its operands, and then the values that its regions capture.
fn compute(call: &mut Call<'_>) -> Outputs {
    let op = Hlo::of(call.ir, call.op).expect("only an op with a code has this kernel");
    if call.state.world.recipe.is_sampled
        && let Some(results) = sampled(op, call)?
    {
        return Ok(results);
    }
    // They are moved, so that an update can be made in place.
    let inputs = std::mem::take(&mut call.inputs).into_iter().map(|input| input.tensor());
    let mut operands: Vec<Tensor> = inputs.collect::<Result<_>>()?;
    let captured = op.ir.captured_values(op.ir.regions(op.op)).into_iter();

    let mut outside = Outside::default();
    outside.captured = captured.zip(operands.split_off(op.operands().len())).collect();
    outside.module = Some(call.module);
    outside.replica = call.place.replica.unwrap_or(0);
    outside.max_steps = call.max_steps;
    if op.code == Code::Rng {
        let stream = Key::of("rng").with(call.state.world.recipe.seed);
        outside.seed = stream.with(call.state.count(stream, 1)).0;
    }
    Ok(kernel::run(op, operands, &outside)?.into_iter().map(Value::from).collect())
}

/// The results in a sampled run, by the rules of [`sampling`], unless they are to be computed.
fn sampled(op: Hlo<'_>, call: &mut Call<'_>) -> Result<Option<Vec<Value>>> {
    use Code::*;
    let has_sample = call.inputs.iter().any(|input| input.array().is_ok_and(Array::is_sample));
    let is_small = |ty: &Type| ty.element_count().is_some_and(|count| count as usize <= LARGE);
    let declared = op.ir.result_types(op.op);
    let is_given = matches!(op.code, Constant | ChloConstant | CustomCall);
    if !has_sample && (is_given || declared.iter().all(is_small)) {
        return Ok(None);
    }
    let inputs = call.inputs.clone();
    let arrays: Vec<&Array> = inputs.iter().map(Value::array).collect::<Result<_>>()?;
    let outline = |array: &&Array| match array.len() {
        ..=LARGE => array.to_tensor(),
        _ => Tensor::zeros(array.dtype(), array.shape()),
    };
    let outlines: Vec<Tensor> =
        arrays[..op.operands().len()].iter().map(outline).collect::<Result<_>>()?;
    let types = match op.code {
        GetDimensionSize => {
            return one(kernel::run(op, outlines, &Outside::default())?.remove(0)).map(Some);
        }
        CustomCall => declared,
        _ => kernel::result_types(op, &outlines)?,
    };
    let shapes: Option<Vec<Vec<usize>>> = types.iter().map(|&ty| sampling::sizes(ty)).collect();
    let shapes = shapes.ok_or_else(|| Error::new(NEEDS_ELEMENTS))?;

    let is_elementwise = op.code.is_elementwise() || op.code.without_broadcast().is_some();
    let is_splat = |array: &&Array| array.numbers().is_splat() || array.len() == 1;
    let stays_small = is_elementwise && arrays.iter().all(is_splat)
        || shapes.iter().all(|shape| element_count(shape) <= sampling::most_exact(&arrays));
    if !has_sample && stays_small {
        return Ok(None);
    }
    if is_elementwise {
        let lanes: Vec<Tensor> = arrays.iter().map(|it| it.lanes()).collect::<Result<_>>()?;
        return one(Array::sample(&shapes[0], kernel::run_on_elements(op, &lanes)?)).map(Some);
    }
    // `shlo-simplify` drops such ops, so they must not get a stand-in of their own.
    let only_moves = match op.code {
        Broadcast
        | BroadcastInDim
        | DynamicBroadcastInDim
        | DynamicReshape
        | Reshape
        | Transpose => true,
        Concatenate | Slice => arrays[0].shape() == shapes[0],
        BitcastConvert => op.ir.ty(op.operands()[0]).element() == types[0].element(),
        _ => false,
    };
    if only_moves {
        return one(sampling::view(arrays[0], &shapes[0])?).map(Some);
    }

    call.state.trace.sampled.insert(call.event.site.name);
    call.state.world.has_samples = true;
    if matches!(op.code, Convolution | Dot | DotGeneral | DynamicConv | Einsum | ChloRaggedDot) {
        call.state.trace.work += sampling::product_work(&arrays[..2], &shapes);
    }
    let inside = op.ir.nested(op.op).map(|inner| (op.ir.name(inner), op.ir.attrs(inner)));
    let label = inside.fold(stand_in::label(call), |label, (name, attrs)| {
        label.with_bytes(name).with_bytes(attrs.to_string())
    });
    stand_in::results(call, label, &inputs, &types).map(Some)
}
