//! Rewrites of ops that move elements, or only look at shapes.

use super::draft::{
    Draft, Rewritten, attrs_or_defaults, can_stand_for, made_by, operands, replace, result_type,
};
use crate::ops::{Const, constant_tensor};
use crate::{Tf, TfTraits, types};
use atoll_ir_core::{Body, Dense, Dict, Op, Type, Value, dict};

/// A bitcast to the same element type does nothing, and two in a row are one.
pub(super) fn shorten_bitcast(ir: &mut Body, op: Op) -> Rewritten {
    let [input] = operands(ir, op)?;
    if ir.ty(input).element() == result_type(ir, op).element() {
        return can_stand_for(ir, ir.result(op, 0), ir.ty(input))
            .then(|| ir.replace_op(op, &[input]));
    }
    let [source] = made_by(ir, input, Tf::Bitcast)?;
    replace(ir, op, Tf::Bitcast, &[source])
}

/// Two reshapes in a row are one, and a reshape to a tensor's own shape does nothing.
pub(super) fn shorten_reshape(ir: &mut Body, op: Op) -> Rewritten {
    let [input, shape] = operands(ir, op)?;
    if let Some([source, _]) = made_by(ir, input, Tf::Reshape) {
        return replace(ir, op, Tf::Reshape, &[source, shape]);
    }
    (made_by(ir, shape, Tf::Shape) == Some([input]) && ir.ty(input) == result_type(ir, op))
        .then(|| ir.replace_op(op, &[input]))
}

/// Packing one tensor of known shape is a reshape.
pub(super) fn pack_of_one(ir: &mut Body, op: Op) -> Rewritten {
    let [input] = operands(ir, op)?;
    let shape = ir.ty(input).static_shape().and(result_type(ir, op).static_shape())?;
    shape.iter().all(|&size| i32::try_from(size).is_ok()).then_some(())?;
    let mut draft = Draft::new(ir, op);
    let shape = draft.constant(Dense::vector(Type::I32, shape));
    draft.finish(Tf::Reshape, &[input, shape], &Dict::EMPTY)
}

/// A cast of a handle that is only read is not needed.
pub(super) fn read_through_cast(ir: &mut Body, op: Op) -> Rewritten {
    let [cast] = operands(ir, op)?;
    let [handle] = made_by(ir, cast, Tf::Cast)?;
    for_all_users(ir, cast, Tf::ReadVariableOp, |ir, read| {
        replace(ir, read, Tf::ReadVariableOp, &[handle])
    })
}

/// A list that is made from a tensor and only indexed is not needed.
pub(super) fn gather_from_tensor(ir: &mut Body, op: Op) -> Rewritten {
    let list = ir.operand(op, 0);
    let [tensor, _] = made_by(ir, list, Tf::TensorListFromTensor)?;
    for_all_users(ir, list, Tf::TensorListGetItem, |ir, get| {
        let index = ir.operand(get, 1);
        let mut draft = Draft::new(ir, get);
        let axis = draft.constant(Dense::scalar(Type::I32, 0));
        draft.finish(Tf::GatherV2, &[tensor, index, axis], &dict! { "batch_dims" => 0_i64 })
    })
}

/// Rewrites the users of `value` if all are of one kind. Doing all at once checks that only once.
fn for_all_users(
    ir: &mut Body,
    value: Value,
    kind: Tf,
    rewrite: impl Fn(&mut Body, Op) -> Rewritten,
) -> Rewritten {
    let users: Option<Vec<Op>> = ir.users(value).map(|op| ir.is(op, kind).then_some(op)).collect();
    users?
        .into_iter()
        .fold(None, |done, op| if ir.is_live(op) { rewrite(ir, op).or(done) } else { done })
}

/// The shapes that are known become constants, and a `ShapeN` of one tensor is a `Shape`.
pub(super) fn split_known_shapes(ir: &mut Body, op: Op) -> Rewritten {
    let known_shape = |(&input, &result): (&Value, &Value)| {
        let shape = Dense::vector(ir.ty(result).element(), ir.ty(input).static_shape()?);
        can_stand_for(ir, result, shape.ty()).then_some(shape)
    };
    let known: Vec<Option<Dense>> =
        ir.operands(op).iter().zip(ir.results(op)).map(known_shape).collect();
    if known.len() != 1 && known.iter().all(Option::is_none) {
        return None;
    }
    let unknown = |values: &[Value]| -> Vec<Value> {
        values.iter().zip(&known).filter(|(_, shape)| shape.is_none()).map(|(&v, _)| v).collect()
    };
    let (inputs, mut results) = (unknown(ir.operands(op)), unknown(ir.results(op)));
    for (index, shape) in known.into_iter().enumerate() {
        if let Some(shape) = shape {
            let constant = Const::build(&mut ir.before(op), shape);
            ir.replace_uses(ir.result(op, index), constant);
        }
    }
    if !inputs.is_empty() {
        let kind = if inputs.len() == 1 { Tf::Shape } else { Tf::ShapeN };
        let types = ir.types(&results);
        let rest = ir.before(op).op(kind, &inputs, &types, Dict::EMPTY);
        for (index, old) in results.drain(..).enumerate() {
            ir.replace_uses(old, ir.result(rest, index));
        }
    }
    ir.erase(op);
    Some(())
}

/// An op that broadcasts to the same shape anyway takes the input of a tile.
pub(super) fn broadcast_instead(ir: &mut Body, op: Op, kind: Tf) -> Rewritten {
    kind.traits().contains(TfTraits::BROADCASTS).then_some(())?;
    let (index, input) = ir.operands(op).iter().enumerate().find_map(|(index, &tiled)| {
        let [input, multiples] = operands(ir, ir.defined_by_kind(tiled, Tf::Tile)?)?;
        let (shape, multiples) = (ir.ty(input).shape()?, constant_tensor(ir, multiples)?);
        ir.ty(tiled).rank()?;
        let only_broadcasts = multiples.len() == shape.len()
            && (0..shape.len()).all(|axis| shape[axis] == 1 || multiples.int(axis) == Some(1));
        keeps_its_shape(ir, op, index, shape).filter(|()| only_broadcasts).map(|()| (index, input))
    })?;
    ir.set_operand(op, index, input);
    Some(())
}

/// Whether `user` would broadcast to its declared shape if operand `index` had `shape`.
fn keeps_its_shape(ir: &Body, user: Op, index: usize, shape: &[i64]) -> Option<()> {
    let mut dims = types::Dims::from(shape);
    for (_, &other) in ir.operands(user).iter().enumerate().filter(|&(at, _)| at != index) {
        dims = types::broadcast_dims(&dims, ir.ty(other).static_shape()?)?;
    }
    (*dims == *result_type(ir, user).static_shape()?).then_some(())
}

/// One elementwise op on every part of an unpacked tensor becomes one on the whole.
pub(super) fn apply_before_unpack(ir: &mut Body, op: Op) -> Rewritten {
    let [input] = operands(ir, op)?;
    let kind = Tf::of(ir, ir.result_users(op).next()?)?;
    let is_hoistable = |user: Op| {
        ir.is(user, kind) && can_stand_for(ir, ir.result(user, 0), ir.ty(ir.operand(user, 0)))
    };
    if !kind.traits().contains(TfTraits::CWISE_UNARY) || !ir.result_users(op).all(is_hoistable) {
        return None;
    }
    let users: Vec<Op> = ir.result_users(op).collect();
    let (ty, attrs) = (types::drop_ref(ir.ty(input)), attrs_or_defaults(ir, op, &["axis"]));
    let mut draft = Draft::new(ir, op);
    let whole = draft.value(kind, &[input], ty, &Dict::EMPTY);
    draft.finish(Tf::Unpack, &[whole], &attrs)?;
    users.into_iter().for_each(|user| ir.replace_op(user, &[ir.operand(user, 0)]));
    Some(())
}
