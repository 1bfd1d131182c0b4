//! Rewrites of ops that move elements, or only look at shapes.

use super::replace::{Rewritten, can_stand_for, replace, result_type};
use crate::ops::{
    Bitcast, Cast, Const, GatherV2, Pack, ReadVariable, Reshape, Shape, ShapeN,
    TensorListFromTensor, TensorListGetItem, Tile, Unpack, constant_tensor,
};
use crate::{Tf, TfTraits, types};
use atoll_ir_core::{Body, Dense, Dict, Op, Type, Value, View};

/// A bitcast to the same element type does nothing, and two in a row are one.
pub(super) fn shorten_bitcast(ir: &mut Body, op: Bitcast) -> Rewritten {
    let (input, ty) = (op.input(ir), result_type(ir, op));
    if ir.ty(input).element() == ty.element() {
        return can_stand_for(ir, op.output(ir), ir.ty(input)).then(|| ir.replace_op(op, &[input]));
    }
    let source = ir.defined_by::<Bitcast>(input)?.input(ir);
    replace(ir, op, |b| Bitcast::build(b, source, ty))
}

/// Two reshapes in a row are one, and a reshape to a tensor's own shape does nothing.
pub(super) fn shorten_reshape(ir: &mut Body, op: Reshape) -> Rewritten {
    let (input, shape, ty) = (op.tensor(ir), op.shape(ir), result_type(ir, op));
    if let Some(first) = ir.defined_by::<Reshape>(input) {
        let source = first.tensor(ir);
        return replace(ir, op, |b| Reshape::build(b, source, shape, ty));
    }
    let is_own_shape = ir.defined_by::<Shape>(shape)?.input(ir) == input;
    (is_own_shape && ir.ty(input) == ty).then(|| ir.replace_op(op, &[input]))
}

/// Packing one tensor of known shape is a reshape.
pub(super) fn pack_of_one(ir: &mut Body, op: Pack) -> Rewritten {
    let &[input] = op.values(ir) else { return None };
    let ty = result_type(ir, op);
    let shape = ir.ty(input).static_shape().and(ty.static_shape())?;
    if shape.iter().any(|&size| i32::try_from(size).is_err()) {
        return None;
    }
    replace(ir, op, |b| {
        let shape = Const::build(b, Dense::vector(Type::I32, shape));
        Reshape::build(b, input, shape, ty)
    })
}

/// A cast of a handle that is only read is not needed.
pub(super) fn read_through_cast(ir: &mut Body, op: ReadVariable) -> Rewritten {
    let cast = op.resource(ir);
    let handle = ir.defined_by::<Cast>(cast)?.x(ir);
    rewrite_all_users(ir, cast, |ir, read: ReadVariable| {
        let ty = result_type(ir, read);
        replace(ir, read, |b| ReadVariable::build(b, handle, ty))
    })
}

/// A list that is made from a tensor and only indexed is not needed.
pub(super) fn gather_from_tensor(ir: &mut Body, op: TensorListGetItem) -> Rewritten {
    let list = op.input_handle(ir);
    let tensor = ir.defined_by::<TensorListFromTensor>(list)?.tensor(ir);
    rewrite_all_users(ir, list, |ir, get: TensorListGetItem| {
        let (index, ty) = (get.index(ir), result_type(ir, get));
        replace(ir, get, |b| {
            let axis = Const::build(b, Dense::scalar(Type::I32, 0));
            GatherV2::build(b, tensor, index, axis, ty).set_batch_dims(b, 0)
        })
    })
}

/// Rewrites the users of `value` if all are a `T`. Doing all at once checks that only once.
fn rewrite_all_users<T: View>(
    ir: &mut Body,
    value: Value,
    rewrite: impl Fn(&mut Body, T) -> Rewritten,
) -> Rewritten {
    let users: Vec<T> = ir.users(value).map(|user| ir.cast(user)).collect::<Option<_>>()?;
    let mut rewritten = None;
    for user in users {
        if ir.is_live(user) {
            rewritten = rewrite(ir, user).or(rewritten);
        }
    }
    rewritten
}

/// The shapes that are known become constants, and a `ShapeN` of one tensor is a `Shape`.
pub(super) fn split_known_shapes(ir: &mut Body, op: ShapeN) -> Rewritten {
    let known_shape = |(&input, &result): (&Value, &Value)| {
        let shape = Dense::vector(ir.ty(result).element(), ir.ty(input).static_shape()?);
        can_stand_for(ir, result, shape.ty()).then_some(shape)
    };
    let known: Vec<Option<Dense>> =
        op.input(ir).iter().zip(op.output(ir)).map(known_shape).collect();
    if known.len() != 1 && known.iter().all(Option::is_none) {
        return None;
    }
    let unknown = |values: &[Value]| -> Vec<Value> {
        values.iter().zip(&known).filter(|(_, shape)| shape.is_none()).map(|(&v, _)| v).collect()
    };
    let (inputs, results) = (unknown(op.input(ir)), unknown(op.output(ir)));
    for (index, shape) in known.into_iter().enumerate() {
        if let Some(shape) = shape {
            let constant = Const::build(&mut ir.before(op), shape);
            ir.replace_uses(op.output(ir)[index], constant);
        }
    }
    if !inputs.is_empty() {
        let types = ir.types(&results);
        let b = &mut ir.before(op);
        let rest = match inputs[..] {
            [input] => Shape::build(b, input, types[0]).op(),
            _ => ShapeN::build(b, &inputs, &types).op(),
        };
        for (index, old) in results.into_iter().enumerate() {
            ir.replace_uses(old, ir.result(rest, index));
        }
    }
    ir.erase(op);
    Some(())
}

/// An op that broadcasts to the same shape anyway takes the input of a tile.
pub(super) fn broadcast_instead(ir: &mut Body, op: Op, kind: Tf) -> Rewritten {
    if !kind.traits().contains(TfTraits::BROADCASTS) {
        return None;
    }
    let (index, input) = ir.operands(op).iter().enumerate().find_map(|(index, &tiled)| {
        let tile = ir.defined_by::<Tile>(tiled)?;
        let (input, multiples) = (tile.input(ir), tile.multiples(ir));
        let (shape, multiples) = (ir.ty(input).shape()?, constant_tensor(ir, multiples)?);
        ir.ty(tiled).rank()?;
        let only_broadcasts = multiples.len() == shape.len()
            && (0..shape.len()).all(|axis| shape[axis] == 1 || multiples.int(axis) == Some(1));
        let keeps_shape =
            *broadcast_shape(ir, op, index, shape)? == *result_type(ir, op).static_shape()?;
        (only_broadcasts && keeps_shape).then_some((index, input))
    })?;
    ir.set_operand(op, index, input);
    Some(())
}

/// The shape that the operands of `user` would broadcast to, if the one at `index` had `shape`.
fn broadcast_shape(ir: &Body, user: Op, index: usize, shape: &[i64]) -> Option<types::Dims> {
    let mut dims = types::Dims::from(shape);
    for (_, &other) in ir.operands(user).iter().enumerate().filter(|&(at, _)| at != index) {
        dims = types::broadcast_dims(&dims, ir.ty(other).static_shape()?)?;
    }
    Some(dims)
}

/// One elementwise op on every part of an unpacked tensor becomes one on the whole.
pub(super) fn apply_before_unpack(ir: &mut Body, op: Unpack) -> Rewritten {
    let kind = Tf::of(ir, ir.result_users(op).next()?)?;
    let is_hoistable = |user: Op| {
        ir.is(user, kind) && can_stand_for(ir, ir.result(user, 0), ir.ty(ir.operand(user, 0)))
    };
    if !kind.traits().contains(TfTraits::CWISE_UNARY) || !ir.result_users(op).all(is_hoistable) {
        return None;
    }
    let users: Vec<Op> = ir.result_users(op).collect();
    let (input, axis, parts) = (op.value(ir), op.axis(ir), ir.result_types(op));
    let ty = types::drop_ref(ir.ty(input));
    replace(ir, op, |b| {
        let whole = b.value(kind, &[input], ty, Dict::EMPTY);
        Unpack::build(b, whole, &parts).set_axis(b, axis)
    })?;
    for user in users {
        ir.replace_op(user, &[ir.operand(user, 0)]);
    }
    Some(())
}
