//! The ops that make, read and update a buffer. Its type is always static, with a rank above 0.

use crate::prelude::*;
use atoll_dialect_tf::ops::{
    AddV2, AssignVariable, BroadcastTo, Cast, ConcatV2, Const, GatherV2, Identity, LocalVariable,
    LogicalOr, ReadVariable, Reshape, Slice, Sub, TensorScatterUpdate, XlaDynamicUpdateSlice,
    constant_ints,
};

/// Adds ops on buffers. An index or a length is a `tensor<1xi32>`.
pub(super) struct Emitter<'a>(pub Builder<'a>);

/// The sizes of `buffer`, with `count` as the first.
pub(super) fn rows(buffer: Type, count: i64) -> Vec<i64> {
    [&[count], element_shape(buffer)].concat()
}

pub(super) fn capacity(buffer: Type) -> i64 {
    buffer.shape().and_then(<[i64]>::first).copied().unwrap_or(DYNAMIC)
}

pub(super) fn element_shape(buffer: Type) -> &'static [i64] {
    buffer.shape().and_then(|shape| shape.get(1..)).unwrap_or_default()
}

impl Emitter<'_> {
    pub(super) fn identity(&mut self, value: Value) -> Value {
        Identity::build(&mut self.0, value)
    }

    pub(super) fn constant(&mut self, value: Dense) -> Value {
        Const::build(&mut self.0, value)
    }

    pub(super) fn scalar(&mut self, value: i64) -> Value {
        self.constant(Dense::scalar(Type::I32, value))
    }

    pub(super) fn vector(&mut self, values: &[i64]) -> Value {
        self.constant(Dense::vector(Type::I32, values))
    }

    pub(super) fn reshape(&mut self, value: Value, shape: &[i64]) -> Value {
        let (sizes, ty) = (self.vector(shape), self.0.ty(value).with_shape(shape));
        Reshape::build(&mut self.0, value, sizes, ty).output(&self.0)
    }

    pub(super) fn increment(&mut self, length: Value) -> Value {
        let one = self.vector(&[1]);
        AddV2::build(&mut self.0, length, one).z(&self.0)
    }

    pub(super) fn decrement(&mut self, length: Value) -> Value {
        let one = self.vector(&[1]);
        Sub::build(&mut self.0, length, one).z(&self.0)
    }

    pub(super) fn zeros(&mut self, buffer: Type) -> Value {
        let mut zero = self.scalar(0);
        if buffer.element() != Type::I32 {
            zero = Cast::build_bare(&mut self.0, zero, Type::scalar(buffer.element()));
        }
        let sizes = self.vector(buffer.shape().unwrap_or_default());
        BroadcastTo::build(&mut self.0, zero, sizes, buffer).output(&self.0)
    }

    /// A variable that only this function knows.
    pub(super) fn variable(&mut self, stored: Type) -> Value {
        LocalVariable::build(&mut self.0, Type::scalar(types::resource(&[stored])))
            .resource(&self.0)
    }

    pub(super) fn read(&mut self, variable: Value) -> Value {
        let ty = stored(&self.0, variable);
        ReadVariable::build(&mut self.0, variable, ty).value(&self.0)
    }

    pub(super) fn write(&mut self, variable: Value, value: Value) {
        AssignVariable::build_bare(&mut self.0, variable, value);
    }

    /// The element at `index`, as a buffer of one.
    pub(super) fn row(&mut self, buffer: Value, index: Value) -> Value {
        let ty = self.0.ty(buffer);
        let sizes = self.vector(&rows(ty, 1));
        let start = self.corner(ty, index);
        self.slice(buffer, start, sizes, ty.with_shape(&rows(ty, 1)))
    }

    pub(super) fn get(&mut self, buffer: Value, index: Value) -> Value {
        let row = self.row(buffer, index);
        self.reshape(row, element_shape(self.0.ty(buffer)))
    }

    /// `element` as a buffer of one.
    pub(super) fn make_row(&mut self, buffer: Value, element: Value) -> Value {
        self.reshape(element, &rows(self.0.ty(buffer), 1))
    }

    pub(super) fn set_row(&mut self, buffer: Value, index: Value, row: Value) -> Value {
        let ty = self.0.ty(buffer);
        let start = self.corner(ty, index);
        XlaDynamicUpdateSlice::build(&mut self.0, buffer, row, start, ty).output(&self.0)
    }

    pub(super) fn set(&mut self, buffer: Value, index: Value, element: Value) -> Value {
        let row = self.make_row(buffer, element);
        self.set_row(buffer, index, row)
    }

    pub(super) fn add(&mut self, a: Value, b: Value) -> Value {
        if self.0.ty(a).element() == Type::I1 {
            LogicalOr::build(&mut self.0, a, b).z(&self.0)
        } else {
            AddV2::build(&mut self.0, a, b).z(&self.0)
        }
    }

    pub(super) fn gather(&mut self, buffer: Value, indices: Value) -> Value {
        let (ty, count) = (self.0.ty(buffer), capacity(self.0.ty(indices)));
        let result = ty.with_shape(&rows(ty, count));
        let Some(first) = first_of_run(&self.0, indices) else {
            let axis = self.scalar(0);
            return GatherV2::build(&mut self.0, buffer, indices, axis, result).output(&self.0);
        };
        let start = self.constant_corner(ty, first);
        let sizes = self.vector(&rows(ty, count));
        self.slice(buffer, start, sizes, result)
    }

    /// Sets the element that each row of `indices` names to that row of `updates`.
    pub(super) fn scatter(&mut self, buffer: Value, indices: Value, updates: Value) -> Value {
        let (ty, b) = (self.0.ty(buffer), &mut self.0);
        TensorScatterUpdate::build(b, buffer, indices, updates, ty)
            .set_bad_indices_policy(b, "")
            .output(b)
    }

    /// Adds each row of `updates` to the element that `indices` names, which may repeat.
    pub(super) fn scatter_add(
        &mut self,
        mut buffer: Value,
        indices: Value,
        updates: Value,
    ) -> Value {
        let ty = self.0.ty(buffer);
        if self.0.ty(updates) == ty && first_of_run(&self.0, indices) == Some(0) {
            return self.add(buffer, updates);
        }
        let (sizes, row) = (self.vector(&rows(ty, 1)), ty.with_shape(&rows(ty, 1)));
        for position in 0..capacity(self.0.ty(indices)) {
            let at = self.vector(&[position]);
            let one = self.vector(&[1]);
            let index = self.slice(indices, at, one, self.0.ty(one));
            let old = self.row(buffer, index);
            let start = self.constant_corner(ty, position);
            let update = self.slice(updates, start, sizes, row);
            let sum = self.add(old, update);
            buffer = self.set_row(buffer, index, sum);
        }
        buffer
    }

    fn slice(&mut self, tensor: Value, start: Value, sizes: Value, ty: Type) -> Value {
        Slice::build(&mut self.0, tensor, start, sizes, ty).output(&self.0)
    }

    /// The coordinates at which the element at `index` starts.
    fn corner(&mut self, buffer: Type, index: Value) -> Value {
        let rank = element_shape(buffer).len();
        if rank == 0 {
            return index;
        }
        let (zeros, axis) = (self.vector(&vec![0; rank]), self.scalar(0));
        let ty = Type::tensor(&[rank as i64 + 1], Type::I32);
        ConcatV2::build(&mut self.0, &[index, zeros], axis, ty).output(&self.0)
    }

    fn constant_corner(&mut self, buffer: Type, index: i64) -> Value {
        self.vector(&[vec![index], vec![0; element_shape(buffer).len()]].concat())
    }
}

/// The type of what a variable of ours holds.
pub(super) fn stored(ir: &Body, variable: Value) -> Type {
    types::subtypes(ir.ty(variable))[0]
}

/// The first of `indices`, if they are constants that count up by one.
fn first_of_run(ir: &Body, indices: Value) -> Option<i64> {
    if ir.ty(indices).rank() != Some(1) {
        return None;
    }
    let indices = constant_ints(ir, indices)?;
    let is_run = indices.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
    if is_run { indices.first().copied() } else { None }
}
