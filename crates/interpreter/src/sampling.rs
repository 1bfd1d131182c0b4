//! Runs a stateless op in a run whose large tensors are [samples](Array::Sample).
//!
//! An op on exact operands is computed, unless it would blow them up into a large tensor. So
//! whatever a pass can fold has the same value before and after.

use crate::array::{Array, LARGE, NEEDS_ELEMENTS, broadcast_shape, element_count};
use crate::call::{Call, Outputs, one, to_size};
use crate::stand_in;
use crate::value::Value;
use atoll_dialect_tf::kernel::Kernel;
use atoll_dialect_tf::{Tf, TfTraits};
use atoll_ir_core::Type;
use atoll_kernels::{Binary, DType, Error, Result, Tensor, layout};

/// A multiply-add in a matrix product is this much cheaper than writing an element.
const PRODUCT_DISCOUNT: f64 = 32.0;

pub(crate) fn run(kernel: Kernel, call: &mut Call<'_>, inputs: &[&Array]) -> Outputs {
    let has_sample = inputs.iter().any(|input| input.is_sample());
    let limit = most_exact(inputs);
    match call.kind() {
        "Const" | "Fill" => return exactly(kernel, call, inputs),
        "Shape" | "ShapeN" | "Size" | "Rank" | "ZerosLike" | "OnesLike" => {
            let zeros = inputs.iter().map(|input| Tensor::zeros(input.dtype(), input.shape()));
            let zeros: Vec<Tensor> = zeros.collect::<Result<_>>()?;
            return Ok(values(kernel.run(call.ir, call.op, &zeros)?));
        }
        "BiasAdd" | "BiasAddV1" if has_sample => {
            let lanes = inputs[0].lanes()?.add(&inputs[1].lanes()?)?;
            return one(Array::sample(inputs[0].shape(), lanes));
        }
        _ => {}
    }
    if is_elementwise(call) {
        let shape = broadcast_shape(inputs);
        let is_splat = |input: &&Array| input.numbers().is_splat() || input.len() == 1;
        if !has_sample && (element_count(&shape) <= limit || inputs.iter().all(is_splat)) {
            return exactly(kernel, call, inputs);
        }
        let lanes: Vec<Tensor> = inputs.iter().map(|input| input.lanes()).collect::<Result<_>>()?;
        let results = kernel.run(call.ir, call.op, &lanes)?;
        return Ok(results.into_iter().map(|lanes| Array::sample(&shape, lanes).into()).collect());
    }
    let mut types = stand_in::result_types(call);
    // A kernel may keep what it likes in this last result, so no shape function knows its size.
    if let ("FusedBatchNormV3", Some(scratch)) = (call.kind(), types.last_mut()) {
        *scratch = scratch.with_shape(&[0]);
    }
    let is_small = |ty: &Type| ty.element_count().is_none_or(|count| count as usize <= limit);
    if !has_sample && types.iter().all(is_small) {
        return exactly(kernel, call, inputs);
    }
    let shapes: Option<Vec<Vec<usize>>> = types.iter().map(|&ty| sizes(ty)).collect();
    let shapes = shapes.ok_or_else(|| Error::new(NEEDS_ELEMENTS))?;
    if let Some(results) = rearrange(call, inputs, &shapes)? {
        return Ok(results.into_iter().map(Value::Array).collect());
    }
    call.state.trace.sampled.insert(call.event.site.name);
    call.state.world.has_samples = true;
    if ["MatMul", "Conv", "Einsum", "Dot"].iter().any(|word| call.kind().contains(word)) {
        call.state.trace.work += product_work(inputs, &shapes);
    }
    let operands: Vec<Value> = inputs.iter().map(|input| narrowed(input)).collect::<Result<_>>()?;
    stand_in::results(call, stand_in::label(call), &operands, &types)
}

/// `array` in bfloat16, if that loses nothing. A stand-in then gives the same numbers for an op in
/// bfloat16 as for that op between casts to float32 and back, which is how `to-cpu` writes it.
fn narrowed(array: &Array) -> Result<Value> {
    if array.dtype() == DType::F32 {
        let narrow = Array::elementwise(&[array], |x| x[0].cast(DType::BF16))?;
        if narrow.numbers().cast(DType::F32)? == *array.numbers() {
            return Ok(narrow.into());
        }
    }
    Ok(array.clone().into())
}

/// The most elements that a result of these exact operands has, if it is to be computed.
pub(crate) fn most_exact(inputs: &[&Array]) -> usize {
    let stored = inputs.iter().filter(|input| !input.numbers().is_splat());
    LARGE.max(2 * stored.map(|input| input.numbers().len()).sum::<usize>())
}

pub(crate) fn exactly(kernel: Kernel, call: &Call<'_>, inputs: &[&Array]) -> Outputs {
    let tensors = Vec::from_iter(inputs.iter().map(|input| input.numbers().clone()));
    Ok(values(kernel.run(call.ir, call.op, &tensors)?))
}

fn values(tensors: Vec<Tensor>) -> Vec<Value> {
    tensors.into_iter().map(Value::from).collect()
}

pub(crate) fn sizes(ty: Type) -> Option<Vec<usize>> {
    Some(ty.static_shape()?.iter().map(|&size| size as usize).collect())
}

#[rustfmt::skip]
fn is_elementwise(call: &Call<'_>) -> bool {
    let traits = TfTraits::CWISE_UNARY | TfTraits::CWISE_BINARY | TfTraits::BROADCASTS;
    Tf::of(call.ir, call.op).is_some_and(|kind| kind.traits().intersects(traits)) || matches!(
        call.kind(),
        "Abs" | "AddN" | "Cast" | "Ceil" | "CheckNumerics" | "ClipByValue" | "Cos" | "Elu" | "EluGrad"
            | "Equal" | "Erf" | "Erfc" | "Exp" | "Expm1" | "Floor" | "Inv" | "IsFinite" | "IsInf" | "IsNan"
            | "LeakyRelu" | "LeakyReluGrad" | "Log" | "Log1p" | "LogicalNot" | "Neg" | "NotEqual"
            | "Reciprocal" | "ReciprocalGrad" | "Relu" | "Relu6" | "Relu6Grad" | "ReluGrad" | "Round"
            | "Rsqrt" | "RsqrtGrad" | "SelectV2" | "Selu" | "SeluGrad" | "Sigmoid" | "SigmoidGrad" | "Sign"
            | "Sin" | "Softplus" | "SoftplusGrad" | "Sqrt" | "SqrtGrad" | "Square" | "Tanh" | "TanhGrad"
    )
}

/// The results of an op that moves elements. Passes add and drop such ops, and spell the ops on
/// variables with them, so they must not get a stand-in of their own.
fn rearrange(
    call: &mut Call<'_>,
    inputs: &[&Array],
    shapes: &[Vec<usize>],
) -> Result<Option<Vec<Array>>> {
    let axis = |operand: usize, of: &Array| {
        let axis = call.int(operand)?;
        to_size(if axis < 0 { axis + of.shape().len() as i64 } else { axis })
    };
    let (Some(&first), Some(shape)) = (inputs.first(), shapes.first()) else { return Ok(None) };
    let result = match call.kind() {
        "BroadcastTo" | "Tile" | "Transpose" => view(first, shape)?,
        "Reshape" | "ExpandDims" | "Squeeze" | "EnsureShape" | "Slice" | "StridedSlice" | "Pad"
        | "Sum" | "Mean" | "Max" | "Min" | "Prod" | "Pack" | "Unpack"
            if first.len() == element_count(shape) =>
        {
            view(first, shape)?
        }
        "Split" => {
            return inputs[1].split_evenly(axis(0, inputs[1])?, shapes.len()).map(Some);
        }
        "ConcatV2" => {
            let parts = Vec::from_iter(inputs[..inputs.len() - 1].iter().map(|&part| part.clone()));
            Array::concat(&parts, axis(parts.len(), first)?)?
        }
        "GatherV2" => {
            let batch_dims = to_size(call.int_attr("batch_dims")?)?;
            first.gather(inputs[1], axis(2, first)?, batch_dims)?
        }
        "TensorScatterAdd" => first.scatter_sample(inputs[1], inputs[2], Some(Binary::Add))?,
        "TensorScatterUpdate" => first.scatter_sample(inputs[1], inputs[2], None)?,
        _ => return Ok(None),
    };
    Ok(Some(vec![result]))
}

pub(crate) fn view(array: &Array, shape: &[usize]) -> Result<Array> {
    let lanes = array.lanes()?;
    if !array.is_sample() && (array.numbers().is_splat() || array.len() == 1) {
        let element = layout::slice(&lanes, &[0], &[1])?.reshape(&[])?;
        return layout::broadcast_to(&element, shape).map(Array::Exact);
    }
    Ok(Array::sample(shape, lanes))
}

/// Roughly what a product costs. For matrices, the three sizes multiply to its square.
pub(crate) fn product_work(inputs: &[&Array], shapes: &[Vec<usize>]) -> u64 {
    let counts =
        inputs.iter().map(|input| input.len()).chain(shapes.iter().map(|it| element_count(it)));
    (counts.map(|count| count as f64).product::<f64>().sqrt() / PRODUCT_DISCOUNT) as u64
}
