//! Tensor lists and optionals.

use crate::array::Array;
use crate::call::{Builtin, Call, Outputs, one};
use crate::value::{List, Value};
use atoll_dialect_tf::kernel::to_dtype;
use atoll_dialect_tf::types;
use atoll_ir_core::Type;
use atoll_kernels::{Binary, DType, Error, Result, Tensor};
use std::rc::Rc;

/// No list or tensor array is longer.
const MAX_ITEMS: usize = 1 << 24;

pub(super) fn find(kind: &str) -> Option<Builtin> {
    Some(match kind {
        "EmptyTensorList" => |call| one(new_list(call, Vec::new(), 0)?),
        "TensorListReserve" => |call| one(new_list(call, vec![None; length(call.size(1)?)?], 0)?),
        "TensorListFromTensor" => |call| one(new_list(call, set(call.array(0)?.unstack()?), 1)?),
        "TensorListSplit" => {
            |call| one(new_list(call, set(call.array(0)?.split(0, &call.sizes(2)?)?), 1)?)
        }
        "TensorListScatter" | "TensorListScatterV2" => |call| {
            let count = if call.inputs.len() > 3 { call.int(3)?.max(0) as usize } else { 0 };
            scatter(new_list(call, vec![None; length(count)?], 2)?, call, 0)
        },
        "TensorListScatterIntoExistingList" => |call| scatter(take_list(call)?, call, 1),
        "TensorListPushBack" => |call| {
            let mut list = take_list(call)?;
            list.items.push(Some(call.take(1)?));
            one(list)
        },
        "TensorListPopBack" => |call| {
            let mut list = take_list(call)?;
            let last =
                list.items.len().checked_sub(1).ok_or_else(|| Error::new("has an empty list"))?;
            let item = item(&list, last, call, 1)?;
            list.items.pop();
            Ok(vec![list.into(), item])
        },
        "TensorListGetItem" => |call| one(item(list(call, 0)?, call.size(1)?, call, 2)?),
        "TensorListSetItem" => set_item,
        "TensorListLength" => |call| one(Tensor::scalar(list(call, 0)?.items.len() as i32)),
        "TensorListElementShape" => |call| {
            let dtype = call.result_dtype(0)?;
            one(match &list(call, 0)?.item_shape {
                Some(sizes) => Tensor::from_ints(dtype, &[sizes.len()], sizes)?,
                None => Tensor::from_ints(dtype, &[], &[-1])?,
            })
        },
        "TensorListResize" => |call| {
            let mut list = take_list(call)?;
            list.items.resize(length(call.size(1)?)?, None);
            one(list)
        },
        "TensorListConcatLists" => |call| {
            let mut first = take_list(call)?;
            first.items.extend_from_slice(&list(call, 1)?.items);
            one(first)
        },
        "TensorListStack" => |call| stack(call, &Vec::from_iter(0..list(call, 0)?.items.len()), 1),
        "TensorListGather" => |call| stack(call, &call.sizes(1)?, 2),
        "TensorListConcat" | "TensorListConcatV2" => |call| {
            let list = list(call, 0)?;
            concat(&arrays(list, &Vec::from_iter(0..list.items.len()), call, 1)?, call)
        },
        "OptionalFromValue" => |call| one(Value::Optional(Some(call.inputs[..].into()))),
        "OptionalNone" => |_| one(Value::Optional(None)),
        "OptionalHasValue" => |call| one(Tensor::scalar(optional(call)?.is_some())),
        "OptionalGetValue" => |call| {
            let values = optional(call)?.ok_or_else(|| Error::new("has an empty optional"))?;
            Ok(values.to_vec())
        },
        _ => return None,
    })
}

/// Runs an op that has a kernel for tensors, on operands that are not all tensors.
pub(super) fn on_variants(call: &mut Call<'_>) -> Outputs {
    match call.kind() {
        "Cast" | "EnsureShape" | "Reshape" => one(call.take(0)?),
        "Shape" => one(Tensor::zeros(call.result_dtype(0)?, &[0])?),
        "Select" | "SelectV2" => one(call.take(if call.tensor(0)?.to_bool()? { 1 } else { 2 })?),
        "ZerosLike" => one(zeros_like(call.input(0)?)?),
        "AddN" | "Add" | "AddV2" => {
            let first = call.take(0)?;
            one(call.inputs[1..].iter().try_fold(first, |sum, term| add(&sum, term))?)
        }
        _ => {
            let other = call.inputs.iter().find(|input| input.array().is_err());
            Err(other.unwrap_or(&Value::Dead).is_not("a tensor"))
        }
    }
}

/// Recurses as deep as variants nest, which the program's types bound.
fn zeros_like(value: &Value) -> Result<Value> {
    Ok(match value {
        Value::Array(array) => Tensor::zeros(array.dtype(), array.shape())?.into(),
        Value::List(list) => {
            let items = list.items.iter().map(|item| item.as_ref().map(zeros_like).transpose());
            List { items: items.collect::<Result<_>>()?, ..List::clone(list) }.into()
        }
        Value::Optional(Some(items)) => {
            Value::Optional(Some(items.iter().map(zeros_like).collect::<Result<_>>()?))
        }
        _ => value.clone(),
    })
}

fn add(a: &Value, b: &Value) -> Result<Value> {
    Ok(match (a, b) {
        (Value::Array(a), Value::Array(b)) => a.binary(Binary::Add, b)?.into(),
        (Value::List(a), Value::List(b)) if a.items.len() == b.items.len() => {
            let sums = a.items.iter().zip(&b.items).map(|items| match items {
                (Some(a), Some(b)) => add(a, b).map(Some),
                (a, b) => Ok(a.clone().or_else(|| b.clone())),
            });
            List { items: sums.collect::<Result<_>>()?, ..List::clone(a) }.into()
        }
        (Value::Optional(Some(a)), Value::Optional(Some(b))) => {
            let sums = a.iter().zip(b.iter()).map(|(a, b)| add(a, b));
            Value::Optional(Some(sums.collect::<Result<_>>()?))
        }
        (Value::Optional(None), Value::Optional(None)) => a.clone(),
        _ => return Err(Error::new(format!("cannot add {} to {} like it", b.kind(), a.kind()))),
    })
}

pub(super) fn length(count: usize) -> Result<usize> {
    if count > MAX_ITEMS {
        return Err(Error::new(format!("asks for {count} items, and the limit is {MAX_ITEMS}")));
    }
    Ok(count)
}

/// The results of a concatenation of `parts`: the tensor, and the length of each part.
pub(super) fn concat(parts: &[Array], call: &Call<'_>) -> Outputs {
    let lengths = parts.iter().map(|part| part.shape().first().map_or(0, |&size| size as i64));
    let whole = match parts {
        [] => Tensor::zeros(call.result_dtype(0)?, &[0])?.into(),
        _ => Array::concat(parts, 0)?,
    };
    Ok(vec![whole.into(), Tensor::vector(lengths.collect()).into()])
}

fn set(arrays: Vec<Array>) -> Vec<Option<Value>> {
    arrays.into_iter().map(|array| Some(array.into())).collect()
}

/// `shape` is the index of the operand that has the shape of an item.
fn new_list(call: &Call<'_>, items: Vec<Option<Value>>, shape: usize) -> Result<List> {
    let held = call.result_type(0).and_then(|ty| types::subtypes(ty).first().copied());
    let element = held.or_else(|| call.attr("element_dtype")?.as_type());
    Ok(List { items, dtype: element.and_then(to_dtype), item_shape: partial_shape(call, shape)? })
}

fn partial_shape(call: &Call<'_>, index: usize) -> Result<Option<Vec<i64>>> {
    match call.inputs.get(index).map(Value::tensor).transpose()? {
        Some(sizes) if sizes.rank() == 1 => sizes.to_ints().map(Some),
        _ => Ok(None),
    }
}

fn list<'c>(call: &'c Call<'_>, index: usize) -> Result<&'c List> {
    match call.input(index)? {
        Value::List(list) => Ok(list),
        other => Err(other.is_not("a tensor list")),
    }
}

/// The first operand, which is copied only if another op still needs it.
fn take_list(call: &mut Call<'_>) -> Result<List> {
    match call.take(0)? {
        Value::List(list) => Ok(Rc::unwrap_or_clone(list)),
        other => Err(other.is_not("a tensor list")),
    }
}

fn optional(call: &Call<'_>) -> Result<Option<Rc<[Value]>>> {
    match call.input(0)? {
        Value::Optional(values) => Ok(values.clone()),
        other => Err(other.is_not("an optional")),
    }
}

fn out_of_range(index: usize, list: &List) -> Error {
    Error::new(format!("asks for item {index} of a list of {}", list.items.len()))
}

fn item(list: &List, index: usize, call: &Call<'_>, shape: usize) -> Result<Value> {
    match list.items.get(index).ok_or_else(|| out_of_range(index, list))? {
        Some(value) => Ok(value.clone()),
        None => blank(list, call, shape).map(Value::from),
    }
}

/// The zeros that an item holds before it is set. Any source may know a part of their shape.
fn blank(list: &List, call: &Call<'_>, shape: usize) -> Result<Tensor> {
    let other = list.items.iter().flatten().find_map(|item| item.array().ok());
    let mut sizes = other.and_then(|other| other.ty().shape()).map(<[i64]>::to_vec);
    for declared in [list.item_shape.clone(), partial_shape(call, shape)?].into_iter().flatten() {
        let merged = sizes.as_ref().and_then(|sizes| types::merge_dims(sizes, &declared));
        sizes = Some(merged.map_or(declared, |merged| merged.to_vec()));
    }
    let sizes: Option<Vec<usize>> =
        sizes.and_then(|sizes| sizes.into_iter().map(|size| size.try_into().ok()).collect());
    let sizes =
        sizes.ok_or_else(|| Error::new("reads an item that is not set and has no known shape"))?;
    let returned = (0..call.result_count())
        .find_map(|index| call.result_type(index).map(Type::element).and_then(to_dtype));
    Tensor::zeros(returned.or(list.dtype).unwrap_or(DType::F32), &sizes)
}

fn arrays(list: &List, indices: &[usize], call: &Call<'_>, shape: usize) -> Result<Vec<Array>> {
    let mut zeros = None;
    let mut arrays = Vec::with_capacity(indices.len());
    for &index in indices {
        arrays.push(
            match (list.items.get(index).ok_or_else(|| out_of_range(index, list))?, &zeros) {
                (Some(item), _) => item.array()?.clone(),
                (None, Some(zeros)) => Array::clone(zeros),
                (None, None) => zeros.insert(blank(list, call, shape)?.into()).clone(),
            },
        );
    }
    Ok(arrays)
}

fn stack(call: &Call<'_>, indices: &[usize], shape: usize) -> Outputs {
    let list = list(call, 0)?;
    if indices.is_empty() {
        let item = blank(list, call, shape)?;
        return one(Tensor::zeros(item.dtype(), &[&[0], item.shape()].concat())?);
    }
    one(Array::stack(&arrays(list, indices, call, shape)?)?)
}

fn set_item(call: &mut Call<'_>) -> Outputs {
    let (mut list, index) = (take_list(call)?, call.size(1)?);
    if index >= list.items.len() {
        if !call.flag("resize_if_index_out_of_bounds") {
            return Err(out_of_range(index, &list));
        }
        list.items.resize(length(index + 1)?, None);
    }
    list.items[index] = Some(call.take(2)?);
    one(list)
}

/// `rows` is the index of the operand to put into `list`. The next says where.
fn scatter(mut list: List, call: &Call<'_>, rows: usize) -> Outputs {
    for (row, index) in call.array(rows)?.unstack()?.into_iter().zip(call.sizes(rows + 1)?) {
        list.items.resize(list.items.len().max(length(index + 1)?), None);
        list.items[index] = Some(row.into());
    }
    one(list)
}
