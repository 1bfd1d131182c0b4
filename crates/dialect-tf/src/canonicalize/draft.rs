//! Builds the replacement of an op, and gives up cleanly if it turns out not to be valid.

use crate::ops::{Const, is_tf_op};
use crate::{Tf, keys, signature, verify};
use atoll_ir_core::{Body, Dense, Dict, Key, Op, Type, Value};
use smallvec::SmallVec;

/// `Some` if the IR changed.
pub(super) type Rewritten = Option<()>;

/// New ops, placed before the op that they are to replace.
pub(super) struct Draft<'a> {
    pub ir: &'a mut Body,
    old: Op,
    inherited: Dict,
    added: SmallVec<[Op; 4]>,
}

impl<'a> Draft<'a> {
    pub fn new(ir: &'a mut Body, old: Op) -> Self {
        let inherited =
            ir.attrs(old).filtered(|key, _| key == keys::DEVICE || key.starts_with('_'));
        Draft { ir, old, inherited, added: SmallVec::new() }
    }

    /// Adds a constant, which inherits nothing.
    pub fn constant(&mut self, tensor: Dense) -> Value {
        let value = Const::build(&mut self.ir.before(self.old), tensor);
        self.added.extend(self.ir.defining_op(value));
        value
    }

    pub fn op(&mut self, kind: Tf, operands: &[Value], types: &[Type], attrs: &Dict) -> Op {
        let op = self.ir.before(self.old).op(kind, operands, types, self.inherited.merged(attrs));
        self.added.push(op);
        op
    }

    pub fn value(&mut self, kind: Tf, operands: &[Value], ty: Type, attrs: &Dict) -> Value {
        let op = self.op(kind, operands, &[ty], attrs);
        self.ir.result(op, 0)
    }

    /// Whether every new op verifies. If not, as when the new kind takes fewer element types than
    /// the old, they are all erased.
    pub fn check(&mut self) -> Rewritten {
        if self.added.iter().all(|&op| verify::verify(self.ir, op).is_ok()) {
            return Some(());
        }
        self.added.drain(..).rev().for_each(|op| self.ir.erase(op));
        None
    }

    /// Replaces the old op with one that has the same result types.
    pub fn finish(mut self, kind: Tf, operands: &[Value], attrs: &Dict) -> Rewritten {
        let types = self.ir.result_types(self.old);
        let new = self.op(kind, operands, &types, attrs);
        self.check().map(|()| self.ir.replace_with_op(self.old, new))
    }
}

/// Replaces `op` with one op that has no attributes of its own.
pub(super) fn replace(ir: &mut Body, op: Op, kind: Tf, operands: &[Value]) -> Rewritten {
    Draft::new(ir, op).finish(kind, operands, &Dict::EMPTY)
}

/// The attributes of `op` with these keys, or their defaults.
pub(super) fn attrs_or_defaults(ir: &Body, op: Op, keys: &[Key]) -> Dict {
    keys.iter().filter_map(|&key| Some((key, signature::attr_or_default(ir, op, key)?))).collect()
}

/// Whether a value of type `ty` can stand for `old`. Only `tf` ops accept a change of type.
pub(super) fn can_stand_for(ir: &Body, old: Value, ty: Type) -> bool {
    ir.ty(old) == ty || ir.users(old).all(|user| is_tf_op(ir, user))
}

/// The operands of `op`, if there are `N`.
pub(super) fn operands<const N: usize>(ir: &Body, op: Op) -> Option<[Value; N]> {
    ir.operands(op).try_into().ok()
}

/// The operands of the op that defines `value`, if it is of this kind.
pub(super) fn made_by<const N: usize>(ir: &Body, value: Value, kind: Tf) -> Option<[Value; N]> {
    operands(ir, ir.defined_by_kind(value, kind)?)
}

pub(super) fn result_type(ir: &Body, op: Op) -> Type {
    ir.ty(ir.result(op, 0))
}

/// The scalar zero, or the empty string.
pub(super) fn zero(element: Type) -> Option<Dense> {
    let ty = Type::scalar(element);
    match crate::types::is_string(element) {
        true => Some(Dense::from_strings(ty, ["".into()])),
        false => Some(Dense::from_bytes(ty, vec![0; Dense::element_width(element)?])),
    }
}
