//! The tensor arrays and the stacks of TensorFlow 1. Their flow values order them, so their
//! accesses are not looked at for races.

use super::lists::{concat, length};
use crate::array::Array;
use crate::call::{Builtin, Call, Outputs, one};
use crate::state::{Content, Items};
use crate::value::{ResourceId, Value};
use atoll_dialect_tf::attrs;
use atoll_kernels::{Binary, Error, Result, Tensor};

pub(super) fn find(kind: &str) -> Option<Builtin> {
    Some(match kind {
        "TensorArrayV3" => create,
        "TensorArrayGradV3" | "TensorArrayGradWithShape" => gradient,
        "TensorArrayWriteV3" => |call| write(call, &[call.size(1)?], vec![call.array(2)?]),
        "TensorArrayScatterV3" => |call| write(call, &call.sizes(1)?, call.array(2)?.unstack()?),
        "TensorArraySplitV3" => |call| {
            let parts = call.array(1)?.split(0, &call.sizes(2)?)?;
            write(call, &Vec::from_iter(0..parts.len()), parts)
        },
        "TensorArrayReadV3" => |call| one(read(call, &[call.size(1)?])?.swap_remove(0)),
        "TensorArrayGatherV3" => |call| match &read(call, &call.sizes(1)?)?[..] {
            [] => {
                let shape = [vec![0], declared_shape(call).unwrap_or_default()].concat();
                one(Tensor::zeros(call.result_dtype(0)?, &shape)?)
            }
            rows => one(Array::stack(rows)?),
        },
        "TensorArrayConcatV3" => |call| {
            let all = Vec::from_iter(0..items(call)?.0.len());
            concat(&read(call, &all)?, call)
        },
        "TensorArraySizeV3" => |call| one(Tensor::scalar(items(call)?.0.len() as i32)),
        "TensorArrayCloseV3" | "StackCloseV2" => |_| Ok(Vec::new()),
        "StackV2" => |call| one(Value::Handle(add(call, Vec::new(), Items::default()))),
        "StackPushV2" => |call| {
            let item = call.array(1)?;
            items(call)?.0.push(Some(item.clone()));
            one(item)
        },
        "StackPopV2" => |call| {
            one(items(call)?.0.pop().flatten().ok_or_else(|| Error::new("has an empty stack"))?)
        },
        _ => return None,
    })
}

fn flow() -> Value {
    Tensor::scalar(0.0_f32).into()
}

fn add(call: &mut Call<'_>, items: Vec<Option<Array>>, rules: Items) -> ResourceId {
    let id = call.state.local(call.kind(), None);
    call.state.resources[id.0].content = Content::Items(items, rules);
    id
}

fn items<'c>(call: &'c mut Call<'_>) -> Result<(&'c mut Vec<Option<Array>>, Items)> {
    let id = call.input(0)?.handle()?;
    match &mut call.state.resources[id.0].content {
        Content::Items(items, rules) => Ok((items, *rules)),
        _ => Err(Error::new("needs a tensor array or a stack that this run has made")),
    }
}

fn declared_shape(call: &Call<'_>) -> Option<Vec<usize>> {
    let sizes = attrs::as_shape(&call.attr("element_shape")?)??;
    sizes.into_iter().map(|size| size.try_into().ok()).collect()
}

fn create(call: &mut Call<'_>) -> Outputs {
    // An item of a known shape can be read before it is written.
    let dtype = call.attr("dtype").and_then(|ty| atoll_dialect_tf::kernel::to_dtype(ty.as_type()?));
    let blank = dtype.zip(declared_shape(call)).map(|(dtype, shape)| Tensor::zeros(dtype, &shape));
    let items = vec![blank.transpose()?.map(Array::Exact); length(call.size(0)?)?];
    let rules = Items { can_grow: call.flag("dynamic_size"), accumulates: false };
    Ok(vec![Value::Handle(add(call, items, rules)), flow()])
}

/// The array of gradients that the op's `source` has for an array. It starts out as zeros.
fn gradient(call: &mut Call<'_>) -> Outputs {
    let source = call.ir.str_attr(call.op, "source").unwrap_or_default();
    let key = (call.input(0)?.handle()?, source.to_owned());
    let id = match call.state.gradients.get(&key) {
        Some(&id) => id,
        None => {
            let zeros = |item: &Array| Tensor::zeros(item.dtype(), item.shape()).map(Array::Exact);
            let blanks = items(call)?.0.iter().map(|item| item.as_ref().map(zeros).transpose());
            let blanks = blanks.collect::<Result<_>>()?;
            let id = add(call, blanks, Items { can_grow: true, accumulates: true });
            call.state.gradients.insert(key, id);
            id
        }
    };
    Ok(vec![Value::Handle(id), flow()])
}

fn write(call: &mut Call<'_>, indices: &[usize], values: Vec<Array>) -> Outputs {
    let (items, rules) = items(call)?;
    for (&index, value) in indices.iter().zip(values) {
        if index >= items.len() {
            if !rules.can_grow {
                return Err(Error::new(format!("writes item {index} of {}", items.len())));
            }
            items.resize(length(index + 1)?, None);
        }
        items[index] = Some(match &items[index] {
            Some(old) if rules.accumulates => old.binary(Binary::Add, &value)?,
            _ => value,
        });
    }
    one(flow())
}

fn read(call: &mut Call<'_>, indices: &[usize]) -> Result<Vec<Array>> {
    let items = &*items(call)?.0;
    let like = items.iter().flatten().next();
    let item = |&index: &usize| match (items.get(index), like) {
        (Some(Some(item)), _) => Ok(item.clone()),
        (Some(None), Some(like)) => Tensor::zeros(like.dtype(), like.shape()).map(Array::Exact),
        _ => {
            Err(Error::new(format!("reads item {index} of {}, which is not written", items.len())))
        }
    };
    indices.iter().map(item).collect()
}
