//! Changing the types in one function, so that it stays valid and whatever depends on a type is
//! visited again.

use super::constants::Constants;
use super::worklist::Worklist;
use crate::prelude::*;
use atoll_dialect_device as device;
use atoll_dialect_tf::ops::{self, Cast};
use atoll_dialect_tf::shape;
use atoll_ir_core::ops::{func, tensor};

/// What is kept about a function between visits.
pub(super) struct State {
    pub work: Worklist,
    pub constants: Constants,
    /// The function's `return`, if it has exactly one.
    pub exit: Option<Op>,
    /// Whether this round has refined a type.
    pub has_changed: bool,
    pub rounds: i64,
    /// Whether the function is on the stack.
    pub is_active: bool,
    pub is_queued: bool,
}

impl State {
    pub fn new(ir: &Body) -> Self {
        let mut returns = ir.func_returns();
        State {
            work: Worklist::new(ir),
            constants: Constants::default(),
            exit: returns.next().filter(|_| returns.next().is_none()),
            has_changed: false,
            rounds: 0,
            is_active: false,
            is_queued: true,
        }
    }
}

pub(super) struct Scope<'a> {
    pub ir: &'a mut Body,
    pub state: &'a mut State,
}

impl Scope<'_> {
    /// Adds to the type of a result what `found` says about it.
    pub fn refine(&mut self, result: Value, found: Type) {
        self.retype(result, shape::refine(self.ir.ty(result), found));
    }

    /// Refines the results of `op`, each with the type in its place.
    pub fn refine_results(&mut self, op: Op, found: &[Type]) {
        for (index, &ty) in found.iter().enumerate().take(self.ir.results(op).len()) {
            self.refine(self.ir.result(op, index), ty);
        }
    }

    /// Gives a result another type. Users that depend on the old one get it through a cast.
    /// TensorFlow makes no such cast for strings, handles and its other types: those stay as they are.
    pub fn retype(&mut self, result: Value, ty: Type) {
        let ir = &*self.ir;
        let needs_cast = |user: Op| is_strict(ir, user) && !ir.isa::<func::Return>(user);
        let is_held = || ty.element().as_dialect().is_some() && ir.users(result).any(needs_cast);
        if ir.ty(result) != ty && !is_held() {
            self.force_type(result, ty);
        }
    }

    /// [`Scope::retype`] for a result of any type.
    pub fn force_type(&mut self, result: Value, ty: Type) {
        if self.ir.ty(result) != ty {
            self.state.has_changed = true;
            self.set_type(result, ty, is_strict);
        }
    }

    /// Gives new types to the arguments of `block`, and says whether any differs.
    pub fn set_args(&mut self, block: Block, types: &[Type]) -> bool {
        let mut differs = false;
        for (index, &ty) in types.iter().enumerate().take(self.ir.args(block).len()) {
            let arg = self.ir.args(block)[index];
            if self.ir.ty(arg) != ty {
                differs = true;
                self.set_type(arg, ty, needs_exact_type);
            }
        }
        differs
    }

    /// Gives new types to the arguments of the function.
    pub fn set_inputs(&mut self, types: &[Type]) {
        if self.set_args(self.ir.body(self.ir.root()), types) {
            self.ir.set_func_type(&self.ir.types(self.ir.func_args()), self.ir.func_results());
        }
    }

    fn set_type(&mut self, value: Value, ty: Type, needs_cast: fn(&Body, Op) -> bool) {
        let (old, exit) = (self.ir.ty(value), self.state.exit);
        let needs_cast = |ir: &Body, user: Op| Some(user) != exit && needs_cast(ir, user);
        self.ir.set_type(value, ty);
        if self.ir.users(value).any(|user| needs_cast(self.ir, user)) {
            let mut b = match self.ir.owner(value) {
                Owner::Op(op) => self.ir.after(op),
                Owner::Block(block) => self.ir.at_start(block),
            };
            let cast = Cast::build(&mut b, value, old);
            self.ir.replace_uses_if(value, cast, |ir, at| needs_cast(ir, at.op));
            self.adopt(cast);
        }
        self.mark_users(value);
    }

    /// Takes on the new op that defines `value`.
    pub fn adopt(&mut self, value: Value) {
        if let Some(op) = self.ir.defining_op(value) {
            self.state.work.add(op);
            self.state.work.watch(op);
        }
    }

    /// Asks for a visit to the ops that use `value`. A terminator stands for its parent.
    pub fn mark_users(&mut self, value: Value) {
        for user in self.ir.users(value) {
            let is_end = self.ir.has_trait(user, Traits::TERMINATOR);
            self.state.work.mark(self.ir.parent_op(user).filter(|_| is_end).unwrap_or(user));
        }
    }

    /// Makes the users of `old` use `new`.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.set_type(old, self.ir.ty(new), needs_exact_type);
        self.ir.replace_uses(old, new);
    }

    /// Declares the types that the function returns, and says whether they are new. A cast that
    /// only hides what is known about a returned value goes.
    pub fn update_results(&mut self) -> bool {
        let Some(exit) = self.state.exit else { return false };
        for index in 0..self.ir.operands(exit).len() {
            let returned = self.ir.operand(exit, index);
            let cast = self.ir.defining_op(returned).filter(|&op| is_cast(self.ir, op));
            let Some(cast) = cast else { continue };
            let input = self.ir.operand(cast, 0);
            let ty = shape::refine(self.ir.ty(returned), self.ir.ty(input));
            if ty == self.ir.ty(returned) {
                continue;
            }
            let is_needed = ty != self.ir.ty(input);
            let new =
                if is_needed { Cast::build(&mut self.ir.before(exit), input, ty) } else { input };
            if is_needed {
                self.adopt(new);
            }
            self.ir.set_operand(exit, index, new);
            if !self.ir.has_uses(returned) {
                self.ir.erase(cast);
            }
        }
        let results = self.ir.operand_types(exit);
        let are_new = *results != *self.ir.func_results();
        if are_new {
            self.ir.set_func_type(self.ir.func_inputs(), &results);
        }
        are_new
    }
}

pub(super) fn is_cast(ir: &Body, op: Op) -> bool {
    ir.is(op, Tf::Cast) || ir.isa::<tensor::Cast>(op)
}

/// Whether `user` is not known to accept an operand whose type has become more precise.
pub(super) fn is_strict(ir: &Body, user: Op) -> bool {
    if ops::is_tf_op(ir, user) || ir.def(user).dialect() == "tf_executor" {
        return false;
    }
    !ir.isa::<device::Return>(user) || needs_exact_type(ir, user)
}

/// Whether `user` would be invalid with an operand of any other type.
fn needs_exact_type(ir: &Body, user: Op) -> bool {
    let is_in_parallel =
        || ir.parent_op(user).is_some_and(|op| ir.isa::<device::ParallelExecute>(op));
    ir.isa::<func::Call>(user)
        || ir.isa::<func::Return>(user)
        || !ir.successors(user).is_empty()
        || (ir.isa::<device::Return>(user) && is_in_parallel())
}
