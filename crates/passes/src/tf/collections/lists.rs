//! A tensor list becomes two values: a buffer and a length.
//!
//! ```text
//! %a = "tf.EmptyTensorList"(%shape, %max)           %a = zeros;  %n = 0
//! %b = "tf.TensorListPushBack"(%a, %x)        =>    %b = %a with %x at %n;  %m = %n + 1
//! %k = "tf.TensorListLength"(%b)                    %k = %m
//! ```

use super::buffer::{capacity, element_shape};
use super::{Collection, Family, Mode, Site, walk};
use crate::prelude::*;
use atoll_dialect_tf::ops::{
    EmptyTensorList, TensorListElementShape, TensorListFromTensor, TensorListGather,
    TensorListGetItem, TensorListLength, TensorListPopBack, TensorListPushBack, TensorListReserve,
    TensorListScatterIntoExistingList, TensorListSetItem, TensorListStack, constant_ints,
};

/// `--tf-tensor-list-ops-decomposition`.
pub static TENSOR_LIST_DECOMPOSITION: Pass = Pass::per_module(
    "tf-tensor-list-ops-decomposition",
    "Replaces each tensor list with a buffer and a length.",
    |module, _| walk::run(module, &LISTS),
);

static LISTS: Family = Family {
    noun: "tensor list",
    suffix: "_tensorlist_decomposed",
    is_value: true,
    hides_callees: true,
    skips_nested_identities: false,
    rewrite,
    companions: Site::all_companions,
};

fn rewrite(site: &mut Site<'_>, kind: Tf) -> Result {
    match kind {
        Tf::EmptyTensorList => empty(site, site.view()),
        Tf::TensorListReserve => reserve(site, site.view()),
        Tf::TensorListFromTensor => from_tensor(site, site.view()),
        Tf::TensorListPushBack => push(site, site.view()),
        Tf::TensorListPopBack => pop(site, site.view()),
        Tf::TensorListGetItem => get(site, site.view()),
        Tf::TensorListSetItem => set(site, site.view()),
        Tf::TensorListLength => length(site, site.view()),
        Tf::TensorListElementShape => shape_of_elements(site, site.view()),
        Tf::TensorListGather => gather(site, site.view()),
        Tf::TensorListScatterIntoExistingList => scatter(site, site.view()),
        Tf::TensorListStack => stack(site, site.view()),
        _ => other(site, kind),
    }
}

fn empty(site: &mut Site<'_>, op: EmptyTensorList) -> Result {
    let element = element_type(site.ir, op.handle(site.ir), op.element_shape(site.ir));
    create(site, element, op.max_num_elements(site.ir), Mode::Plain)
}

fn reserve(site: &mut Site<'_>, op: TensorListReserve) -> Result {
    let element = element_type(site.ir, op.handle(site.ir), op.element_shape(site.ir));
    create(site, element, op.num_elements(site.ir), Mode::FixedLength)
}

fn create(site: &mut Site<'_>, element: Option<Type>, count: Value, mode: Mode) -> Result {
    let element = element.ok_or_else(|| site.unknown_elements())?;
    let ty = site.buffer_type(count, element)?;
    let mut e = site.emit();
    let buffer = e.zeros(ty);
    let length = if mode == Mode::Plain { e.vector(&[0]) } else { e.reshape(count, &[1]) };
    site.known.insert(buffer, Collection::with_length(length, mode));
    site.finish(&[buffer])
}

/// The static type of the elements, from the type of the list or else from a constant shape.
fn element_type(ir: &Body, list: Value, shape: Value) -> Option<Type> {
    let &[declared] = types::subtypes(ir.ty(list)) else { return None };
    if declared.static_shape().is_some() {
        return Some(declared);
    }
    let sizes = constant_ints(ir, shape).filter(|sizes| sizes.iter().all(|&size| size >= 0))?;
    Some(declared.with_shape(&sizes))
}

fn from_tensor(site: &mut Site<'_>, op: TensorListFromTensor) -> Result {
    let tensor = op.tensor(site.ir);
    let ty = site.checked(site.ir.ty(tensor))?;
    let mut e = site.emit();
    let buffer = e.identity(tensor);
    let length = e.vector(&[capacity(ty)]);
    site.known.insert(buffer, Collection::with_length(length, Mode::FixedLength));
    site.finish(&[buffer])
}

fn push(site: &mut Site<'_>, op: TensorListPushBack) -> Result {
    let (list, element) = (op.input_handle(site.ir), op.tensor(site.ir));
    let length = changing_length(site, list)?;
    let mut e = site.emit();
    let buffer = e.set(list, length, element);
    let length = e.increment(length);
    site.known.insert(buffer, Collection::with_length(length, Mode::Plain));
    site.finish(&[buffer])
}

fn pop(site: &mut Site<'_>, op: TensorListPopBack) -> Result {
    let list = op.input_handle(site.ir);
    let length = changing_length(site, list)?;
    let mut e = site.emit();
    let buffer = e.identity(list);
    let length = e.decrement(length);
    let element = e.get(buffer, length);
    site.known.insert(buffer, Collection::with_length(length, Mode::Plain));
    site.finish(&[buffer, element])
}

fn changing_length(site: &Site<'_>, list: Value) -> Result<Value> {
    let list = site.collection(list)?;
    if list.mode == Mode::FixedLength {
        let error = site.error("changes the length of a list that was made with a fixed one");
        return Err(error.help("start from `tf.EmptyTensorList`"));
    }
    Ok(list.length())
}

fn get(site: &mut Site<'_>, op: TensorListGetItem) -> Result {
    let (list, index) = (op.input_handle(site.ir), op.index(site.ir));
    site.collection(list)?;
    let mut e = site.emit();
    let index = e.reshape(index, &[1]);
    let element = e.get(list, index);
    site.finish(&[element])
}

fn set(site: &mut Site<'_>, op: TensorListSetItem) -> Result {
    let (list, index, element) = (op.input_handle(site.ir), op.index(site.ir), op.item(site.ir));
    let known = site.collection(list)?;
    let mut e = site.emit();
    let index = e.reshape(index, &[1]);
    let buffer = e.set(list, index, element);
    site.known.insert(buffer, known);
    site.finish(&[buffer])
}

fn length(site: &mut Site<'_>, op: TensorListLength) -> Result {
    let list = op.input_handle(site.ir);
    let (known, ty) = (site.collection(list)?, site.ir.ty(list));
    let length = match known.mode {
        Mode::FixedLength => site.emit().scalar(capacity(ty)),
        _ => site.emit().reshape(known.length(), &[]),
    };
    site.finish(&[length])
}

fn shape_of_elements(site: &mut Site<'_>, op: TensorListElementShape) -> Result {
    let (list, result) = (op.input_handle(site.ir), op.element_shape(site.ir));
    site.collection(list)?;
    let size = Some(site.ir.ty(result).element()).filter(|ty| ty.is_int()).unwrap_or(Type::I32);
    let sizes = Dense::vector(size, element_shape(site.ir.ty(list)));
    let shape = site.emit().constant(sizes);
    site.finish(&[shape])
}

fn stack(site: &mut Site<'_>, op: TensorListStack) -> Result {
    let list = op.input_handle(site.ir);
    site.collection(list)?;
    site.finish(&[list])
}

fn gather(site: &mut Site<'_>, op: TensorListGather) -> Result {
    let (list, indices) = (op.input_handle(site.ir), op.indices(site.ir));
    site.collection(list)?;
    let elements = site.emit().gather(list, indices);
    site.finish(&[elements])
}

fn scatter(site: &mut Site<'_>, op: TensorListScatterIntoExistingList) -> Result {
    let (list, elements, indices) =
        (op.input_handle(site.ir), op.tensor(site.ir), op.indices(site.ir));
    let known = site.collection(list)?;
    let count = site.ir.ty(indices).element_count().unwrap_or(DYNAMIC);
    let mut e = site.emit();
    let indices = e.reshape(indices, &[count, 1]);
    let buffer = e.scatter(list, indices, elements);
    site.known.insert(buffer, known);
    site.finish(&[buffer])
}

/// Sums and zeros of lists work on buffers as they are. No other op on lists does.
fn other(site: &mut Site<'_>, kind: Tf) -> Result {
    let (ir, op) = (&mut *site.ir, site.op);
    let list =
        ir.operands(op).first().and_then(|list| Some((*list, site.known.get(list)?.clone())));
    match (list, kind, ir.results(op)) {
        (Some((list, known)), Tf::AddN | Tf::ZerosLike, &[result]) => {
            ir.set_type(result, ir.ty(list));
            site.known.insert(result, known);
            Ok(())
        }
        (Some(_), Tf::TensorListConcatV2 | Tf::TensorListResize, _) => {
            Err(site.error("has no form that works on a buffer of fixed size"))
        }
        _ => Ok(()),
    }
}
