//! Ops on handles: variables, tensor lists, tensor arrays and tables.

use super::dims::{self, join};
use super::{Node, refine};
use crate::types::{self, Dims};
use atoll_ir_core::{DYNAMIC, Type};
use smallvec::smallvec;

pub(super) fn read(node: &Node<'_>) -> Option<Type> {
    node.held(0)
}

pub(super) fn read_each(node: &Node<'_>, index: usize) -> Option<Dims> {
    Some(node.held(index)?.shape()?.into())
}

/// A gradient has the shape of its operand, or of what that holds if it is a variable.
pub(super) fn gradient(node: &Node<'_>, index: usize) -> Option<Dims> {
    if node.result_count() > node.operand_count() {
        return None;
    }
    let operand = node.ty(index)?;
    if types::is_resource(operand) { read_each(node, index) } else { node.dims(index) }
}

/// The shape of the shape of what a handle holds.
pub(super) fn held_rank(node: &Node<'_>) -> Option<Dims> {
    Some(smallvec![node.held(0)?.rank()? as i64])
}

pub(super) fn variable_shape(node: &Node<'_>) -> Option<Dims> {
    held_rank(node).or(Some(smallvec![DYNAMIC]))
}

/// The type of operands that stand for one value: for handles, what they hold as well.
pub(super) fn common_type(node: &Node<'_>) -> Option<Type> {
    let first = node.ty(0)?;
    let mut rest = (1..node.operand_count()).filter_map(|operand| node.ty(operand));
    rest.try_fold(first, |all, ty| types::shapes_compatible(all, ty).then(|| refine(all, ty)))
}

/// `handle` without what the handles inside it hold, which most shape functions forget.
pub(super) fn shallow(handle: Type) -> Type {
    match types::subtypes(handle) {
        &[held] => types::with_subtypes(handle, &[types::drop_subtypes(held)]),
        _ => handle,
    }
}

fn list_of(shape: Option<&[i64]>, element: Type) -> Type {
    Type::scalar(types::variant(&[Type::shaped(shape, element)]))
}

/// An empty list of elements whose shape an operand holds.
pub(super) fn new_list<const SHAPE: usize>(node: &Node<'_>) -> Option<Type> {
    let declared = types::subtypes(node.result(0)?).first().map(|held| held.element());
    match declared.or_else(|| node.attr("element_dtype")?.as_type()) {
        Some(element) => Some(list_of(node.shape_in(SHAPE).as_deref(), element)),
        None => Some(Type::scalar(types::variant(&[]))),
    }
}

/// A list of parts of operand 0, whose shape an operand holds.
pub(super) fn list_of_parts<const SHAPE: usize>(node: &Node<'_>) -> Option<Type> {
    Some(list_of(node.shape_in(SHAPE).as_deref(), node.ty(0)?.element()))
}

/// The list in operand 0, after the elements in operand `ITEM` are written to it.
pub(super) fn written_list<const ITEM: usize>(node: &Node<'_>) -> Option<Type> {
    let unknown = Type::unranked(node.ty(ITEM)?.element());
    Some(shallow(Type::scalar(types::variant(&[node.held(0).unwrap_or(unknown)]))))
}

/// A list of the rows of operand 0, if they fit the shape that it is given.
pub(super) fn list_of_rows(node: &Node<'_>) -> Option<Type> {
    if let (Some(whole), Some(given)) = (node.shape(0), node.shape_in(1)) {
        types::merge_dims(whole.get(1..)?, &given)?;
    }
    list_of_parts::<1>(node)
}

pub(super) fn set_item(node: &Node<'_>) -> Option<Type> {
    if let (Some(held), Some(item)) = (node.held(0).and_then(Type::shape), node.shape(2)) {
        types::merge_dims(held, item)?;
    }
    written_list::<2>(node)
}

/// As in TensorFlow, the element is refined only together with the list that remains.
pub(super) fn popped(node: &Node<'_>) -> Option<Type> {
    let rest = node.result(0)?;
    if refine(rest, same_list(node)?) == rest { None } else { node.held(0) }
}

/// A sum of lists holds nothing known unless their elements have a rank.
pub(super) fn sum(node: &Node<'_>) -> Option<Type> {
    let ty = shallow(common_type(node)?);
    let is_unranked = matches!(types::subtypes(ty), [held] if held.rank().is_none());
    Some(if is_unranked { types::drop_subtypes(ty) } else { ty })
}

pub(super) fn same_list(node: &Node<'_>) -> Option<Type> {
    Some(Type::scalar(types::variant(&[node.held(0)?])))
}

/// The shape of the elements of the list in operand 0, which operand `SHAPE` also holds.
pub(super) fn element<const SHAPE: usize>(node: &Node<'_>) -> Option<Dims> {
    match (node.held(0).and_then(Type::shape), node.shape_in(SHAPE)) {
        (Some(held), Some(given)) => types::merge_dims(held, &given),
        (held, given) => held.map(Dims::from_slice).or(given),
    }
}

pub(super) fn stack(node: &Node<'_>) -> Option<Dims> {
    Some(join(&[&[node.int("num_elements")?], &element::<1>(node)?]))
}

pub(super) fn gather_list(node: &Node<'_>) -> Option<Dims> {
    Some(join(&[node.shape(1)?, &element::<2>(node)?]))
}

pub(super) fn concat_list(node: &Node<'_>) -> Option<Dims> {
    Some(join(&[&[DYNAMIC], element::<1>(node)?.get(1..)?]))
}

pub(super) fn resized_list(node: &Node<'_>) -> Option<Type> {
    let is_ranked = node.held(0).and_then(Type::shape).is_some();
    if is_ranked { same_list(node).map(shallow) } else { Some(Type::scalar(types::variant(&[]))) }
}

/// A variant that holds the operand, if there is only one.
pub(super) fn optional(node: &Node<'_>) -> Option<Type> {
    let held = if node.operand_count() == 1 { node.ty(0) } else { None };
    Some(shallow(Type::scalar(types::variant(held.as_slice()))))
}

pub(super) fn dequeue(node: &Node<'_>, result: usize) -> Option<Dims> {
    let held = Some(types::subtypes(node.ty(0)?)).filter(|all| all.len() == node.result_count())?;
    Some(held[result].shape()?.into())
}

pub(super) fn assign(node: &Node<'_>) -> Option<Dims> {
    if node.flag("validate_shape")? { node.merged([0, 1]) } else { node.dims(1) }
}

/// Whether operand 0 could be the handle of a tensor array, which has two elements.
pub(super) fn is_array(node: &Node<'_>) -> bool {
    matches!(node.sizes(0), Some([2 | DYNAMIC]))
}

pub(super) fn new_array(node: &Node<'_>) -> Option<Type> {
    let (shape, element) = (node.shape_attr("element_shape"), node.attr("dtype")?.as_type()?);
    let is_fixed = shape.as_ref().is_some_and(|shape| !shape.contains(&DYNAMIC));
    let held = [Type::shaped(shape.as_deref(), element)];
    let is_known = node.flag("identical_element_shapes")? || is_fixed;
    Some(Type::tensor(&[2], types::resource(if is_known { &held } else { &[] })))
}

pub(super) fn array_gradient(node: &Node<'_>) -> Option<Type> {
    Some(Type::tensor(&[2], node.ty(0)?.element()))
}

pub(super) fn gather_array(node: &Node<'_>) -> Option<Dims> {
    let held = node.held(0).map(|held| held.shape().map(Dims::from_slice));
    let element = held.unwrap_or_else(|| node.shape_attr("element_shape"))?;
    Some(join(&[&node.ranked(1, 1)?, &element]))
}

pub(super) fn look_up(node: &Node<'_>) -> Option<Dims> {
    let &[key, value] = types::subtypes(node.ty(0)?) else { return None };
    let keys = node.shape(1)?;
    Some(join(&[&keys[..keys.len().checked_sub(key.rank()?)?], value.shape()?]))
}

pub(super) fn decode_raw(node: &Node<'_>) -> Option<Dims> {
    let width = i64::from(node.result(0)?.element().bit_width()?.div_ceil(8));
    let length = if node.operand_count() > 1 { node.size_in(1) } else { DYNAMIC };
    Some(join(&[node.shape(0)?, &[dims::divide(length, width)?]]))
}

/// Parsed examples: sparse features, dense ones, then ragged ones.
pub(super) fn parse_example(node: &Node<'_>, result: usize) -> Option<Dims> {
    let groups = node.ints("resultSegmentSizes")?;
    let is_batched = groups.len() == 4;
    let batch = if is_batched { node.ranked(0, 1) } else { node.dims(0) };
    let mut index = result;
    for (group, &count) in groups.iter().enumerate() {
        if let Some(later) = index.checked_sub(usize::try_from(count).ok()?) {
            index = later;
            continue;
        }
        let rank = batch.as_ref().map_or(DYNAMIC, |batch| batch.len() as i64 + 1);
        return match group {
            0 => Some(smallvec![DYNAMIC, rank]),
            1 | 4 => Some(smallvec![DYNAMIC]),
            2 => Some(smallvec![rank]),
            3 => {
                let feature = node.attr("dense_shapes")?.as_array()?.get(index)?;
                Some(join(&[&batch?, &crate::attrs::as_shape(feature)??]))
            }
            _ => {
                let rows =
                    batch.filter(|batch| !batch.is_empty()).map(|batch| dims::product(&batch));
                Some(smallvec![dims::add(rows.unwrap_or(DYNAMIC), 1)])
            }
        };
    }
    None
}

/// A row of bytes for each row of the data, as many as the method makes.
pub(super) fn fingerprint(node: &Node<'_>) -> Option<Dims> {
    let is_known = node
        .tensor(1)
        .is_some_and(|name| name.len() == 1 && name.element_bytes(0) == b"farmhash64");
    Some(smallvec![node.size(0, 0), if is_known { 8 } else { DYNAMIC }])
}
