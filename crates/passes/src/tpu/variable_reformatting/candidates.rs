//! Finds a loop's TPU program, and the variables that nothing else in the loop sees.

use crate::prelude::*;
use crate::tpu::visible::is_visible_at;
use atoll_dialect_device::{Launch, Replicate};
use atoll_dialect_tf::ops::{WhileRegion, is_identity};
use atoll_dialect_tpu::ops::{Compile, ExecuteAndUpdate};

/// A loop whose body runs one replicated program, on one core in each replica.
pub(super) struct Step {
    pub while_op: WhileRegion,
    pub replicate: Replicate,
    pub execute: ExecuteAndUpdate,
    /// The launch around `execute`.
    pub launch: Launch,
    pub compile: Compile,
}

/// A variable whose layout may change.
pub(super) struct Variable {
    /// Its index among the program's arguments.
    pub arg: usize,
    /// Its handle in each replica, from outside the loop. There is just one if it is packed.
    pub handles: Vec<Value>,
}

impl Step {
    pub(super) fn of(ir: &Body, while_op: WhileRegion) -> Option<Step> {
        let body = ir.walk_region(ir.block_region(while_op.body_block(ir))?);
        let replicate: Replicate = only(body.filter_map(|op| ir.cast(op)))?;
        let (launch, execute) = only(ir.nested(replicate).filter_map(|op| wrapped(ir, op)))?;
        let execute: ExecuteAndUpdate = execute;
        let key = sources(ir, execute.key(ir)).last()?;
        let (_, compile) = wrapped::<Compile>(ir, ir.defining_op(key)?)?;
        let results = ir.results(ir.parent_op(compile)?).len();
        (results > 1).then_some(Step { while_op, replicate, execute, launch, compile })
    }

    /// The program's key, as it leaves the launch that compiles it.
    pub(super) fn key(&self, ir: &Body) -> Value {
        ir.result(ir.parent_op(self.compile).expect("it is in a launch"), 1)
    }

    /// The mirrored variables that only the program uses within the loop, in its order.
    pub(super) fn variables(&self, ir: &Body) -> Vec<Variable> {
        let mirrored = ir.attr(self.replicate, keys::MIRRORED_VARIABLE_INDICES);
        let mirrored: HashSet<i64> =
            mirrored.and_then(Attr::to_ints).into_iter().flatten().collect();
        let variable = |(arg, &value): (usize, &Value)| {
            let source = sources(ir, value).find(|&it| !is_forwarded(ir, it))?;
            let index = ir.index_of(source);
            let is_candidate = ir.defining_op(source).is_none()
                && ir.value_block(source) == Some(ir.body(self.replicate))
                && ir.only_use(source).is_some()
                && mirrored.contains(&(index as i64))
                && has_reformattable_type(ir.ty(value));
            let operands = is_candidate.then(|| self.replicate.arg_operands(ir, index))?;
            let handles = operands.iter().map(|&it| self.outer_handle(ir, it));
            Some(Variable { arg, handles: handles.collect::<Option<_>>()? })
        };
        self.execute.args(ir).iter().enumerate().filter_map(variable).collect()
    }

    /// The handle from outside the loop that `operand` is, if the loop has no other use for it.
    fn outer_handle(&self, ir: &Body, operand: Value) -> Option<Value> {
        let mut user = Op::from(self.replicate);
        let mut handle = operand;
        while is_forwarded(ir, handle) {
            user = ir.defining_op(handle)?;
            handle = ir.operand(user, ir.index_of(handle));
        }
        let while_op = Op::from(self.while_op);
        let is_harmless = |op: Op| {
            [user, while_op, self.replicate.into()].contains(&op) || !ir.is_inside(op, while_op)
        };
        (is_visible_at(ir, handle, while_op) && ir.users(handle).all(is_harmless)).then_some(handle)
    }
}

/// XLA changes the layout of no 64-bit tensor, and must know what a variable holds.
fn has_reformattable_type(ty: Type) -> bool {
    types::is_resource(ty)
        && matches!(types::subtypes(ty), [held] if held.element().bit_width() != Some(64))
}

/// `value`, and then each value that it is an identity of.
fn sources(ir: &Body, value: Value) -> impl Iterator<Item = Value> {
    std::iter::successors(Some(value), |&value| identity_input(ir, value))
}

fn identity_input(ir: &Body, value: Value) -> Option<Value> {
    let op = ir.defining_op(value)?;
    if is_identity(ir, op) { ir.operands(op).get(ir.index_of(value)).copied() } else { None }
}

/// Whether `value` is an identity that has one use.
fn is_forwarded(ir: &Body, value: Value) -> bool {
    ir.only_use(value).is_some() && identity_input(ir, value).is_some()
}

fn wrapped<T: View>(ir: &Body, op: Op) -> Option<(Launch, T)> {
    let launch = ir.cast::<Launch>(op)?;
    Some((launch, ir.cast(launch.wrapped_op(ir)?)?))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    match (items.next(), items.next()) {
        (first, None) => first,
        _ => None,
    }
}
