//! Changing the types in one function, so that it stays valid and whatever depends on a type is
//! visited again.

use super::worklist::Worklist;
use atoll_dialect_tf::shape;
use atoll_ir_core::ops::{func, tensor};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Caster, Constants, OperandTypes, Registry};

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
    pub(super) fn new(ir: &Body) -> Self {
        let mut returns = ir.func_returns();
        let (first, second) = (returns.next(), returns.next());
        State {
            work: Worklist::new(ir),
            constants: Constants::default(),
            exit: if second.is_none() { first } else { None },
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
    pub registry: &'a Registry,
    /// The cast between ops whose dialects have none.
    pub caster: Caster,
}

impl Scope<'_> {
    /// Adds to the type of a result what `found` says about it.
    pub(super) fn refine(&mut self, result: Value, found: Type) {
        self.retype(result, shape::refine(self.ir.ty(result), found));
    }

    /// Refines the results of `op`, each with the type in its place.
    pub(super) fn refine_results(&mut self, op: Op, found: &[Type]) {
        for (index, &ty) in found.iter().enumerate().take(self.ir.results(op).len()) {
            self.refine(self.ir.result(op, index), ty);
        }
    }

    /// Gives a result another type. Users that depend on the old one get it through a cast.
    /// TensorFlow makes no such cast for strings, handles and its other types: those stay as they are.
    pub(super) fn retype(&mut self, result: Value, ty: Type) {
        let ir = &*self.ir;
        let needs_cast = |user: Op| self.is_strict(user) && !ir.isa::<func::Return>(user);
        let is_held = || ty.element().as_dialect().is_some() && ir.users(result).any(needs_cast);
        if ir.ty(result) != ty && !is_held() {
            self.force_type(result, ty);
        }
    }

    /// [`Scope::retype`] for a result of any type.
    pub(super) fn force_type(&mut self, result: Value, ty: Type) {
        if self.ir.ty(result) != ty {
            self.state.has_changed |= self.set_type(result, ty, |it| it != OperandTypes::Refinable);
        }
    }

    /// Gives new types to the arguments of `block`, and says whether any differs.
    pub(super) fn set_args(&mut self, block: Block, types: &[Type]) -> bool {
        let mut differs = false;
        for (index, &ty) in types.iter().enumerate().take(self.ir.args(block).len()) {
            let arg = self.ir.args(block)[index];
            if self.ir.ty(arg) != ty {
                differs |= self.set_type(arg, ty, |it| it == OperandTypes::Exact);
            }
        }
        differs
    }

    /// Gives new types to the arguments of the function.
    pub(super) fn set_inputs(&mut self, types: &[Type]) {
        if self.set_args(self.ir.body(self.ir.root()), types) {
            let inputs = self.ir.types(self.ir.func_args());
            self.ir.set_func_type(&inputs, self.ir.func_type().results());
        }
    }

    /// Says whether the type changed. It does not if a user needs a cast that no dialect has.
    fn set_type(&mut self, value: Value, ty: Type, needs_cast: fn(OperandTypes) -> bool) -> bool {
        let (old, exit, registry) = (self.ir.ty(value), self.state.exit, self.registry);
        let needs_cast = |ir: &Body, user: Op| {
            Some(user) != exit && needs_cast(registry.operand_types(ir, user))
        };
        let strict_user = self.ir.users(value).find(|&user| needs_cast(self.ir, user));
        if let Some(user) = strict_user {
            let ops = self.ir.defining_op(value).into_iter().chain([user]);
            let Some(caster) = self.find_caster(ops, ty, old) else { return false };
            self.ir.set_type(value, ty);
            let mut b = match self.ir.owner(value) {
                Owner::Op(op) => self.ir.after(op),
                Owner::Block(block) => self.ir.at_start(block),
            };
            let cast = (caster.build)(&mut b, value, old);
            let cast_op = self.ir.defining_op(cast);
            self.ir.replace_uses_if(value, cast, |ir, at| {
                Some(at.op) != cast_op && needs_cast(ir, at.op)
            });
            self.adopt(cast);
        }
        self.ir.set_type(value, ty);
        self.mark_users(value);
        true
    }

    /// The cast between two types, of the dialect of one of `ops` if there is such a one.
    fn find_caster(
        &self,
        ops: impl IntoIterator<Item = Op>,
        from: Type,
        to: Type,
    ) -> Option<Caster> {
        let own = ops.into_iter().find_map(|op| self.registry.caster(self.ir, op, from, to));
        own.or_else(|| {
            [self.caster, tensor::Cast::CASTER].into_iter().find(|it| (it.accepts)(from, to))
        })
    }

    /// Whether `user` gains nothing from an operand whose type has become more precise.
    pub(super) fn is_strict(&self, user: Op) -> bool {
        self.registry.operand_types(self.ir, user) != OperandTypes::Refinable
    }

    /// The constant that `value` is known to hold.
    pub(super) fn constant(&self, value: Value) -> Option<Attr> {
        self.state.constants.get(self.ir, value).cloned()
    }

    /// Notes that `value` holds `constant`, if there is one.
    pub(super) fn record(&mut self, value: Value, constant: Option<Attr>) {
        if constant.is_some_and(|constant| self.state.constants.insert(value, constant)) {
            self.mark_users(value);
        }
    }

    pub(super) fn has_refinable_results(&self, op: Op) -> bool {
        self.ir.results(op).iter().any(|&result| shape::can_refine(self.ir.ty(result)))
    }

    pub(super) fn apply_shape_function(&mut self, op: Op) {
        if self.has_refinable_results(op)
            && let Some(found) = self.registry.infer_types(self.ir, op, &self.state.constants)
        {
            self.refine_results(op, &found);
        }
    }

    /// Takes on the new op that defines `value`.
    pub(super) fn adopt(&mut self, value: Value) {
        if let Some(op) = self.ir.defining_op(value) {
            self.state.work.add(op);
            self.state.work.watch(op);
        }
    }

    /// Asks for a visit to the ops that use `value`. A terminator stands for its parent.
    pub(super) fn mark_users(&mut self, value: Value) {
        for user in self.ir.users(value) {
            let is_end = self.ir.has_trait(user, Traits::TERMINATOR);
            let parent = if is_end { self.ir.parent_op(user) } else { None };
            self.state.work.mark(parent.unwrap_or(user));
        }
    }

    /// Makes the users of `old` use `new`.
    pub(super) fn replace(&mut self, old: Value, new: Value) {
        let ty = self.ir.ty(old);
        self.set_type(old, self.ir.ty(new), |it| it == OperandTypes::Exact);
        self.ir.replace_uses(old, new);
        self.ir.set_type(old, ty);
    }

    /// Declares the types that the function returns, and says whether they are new. A cast that
    /// only hides what is known about a returned value goes.
    pub(super) fn update_results(&mut self) -> bool {
        let Some(exit) = self.state.exit else { return false };
        for index in 0..self.ir.operands(exit).len() {
            let returned = self.ir.operand(exit, index);
            let cast =
                self.ir.defining_op(returned).filter(|&op| self.ir.has_trait(op, Traits::CAST));
            let Some(cast) = cast else { continue };
            let input = self.ir.operand(cast, 0);
            let ty = shape::refine(self.ir.ty(returned), self.ir.ty(input));
            if ty == self.ir.ty(returned) {
                continue;
            }
            let mut new = input;
            if ty != self.ir.ty(input) {
                let Some(caster) = self.find_caster([cast], self.ir.ty(input), ty) else {
                    continue;
                };
                new = (caster.build)(&mut self.ir.before(exit), input, ty);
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
            self.ir.set_func_type(self.ir.func_type().inputs(), &results);
        }
        are_new
    }
}
