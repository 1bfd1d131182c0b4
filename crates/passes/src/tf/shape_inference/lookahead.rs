//! Types that follow from how a value is used: of variables, restored tensors and tensor lists.
//! A use may be refined after its value is visited, so these ops are watched while they are vague.

use super::scope::Scope;
use crate::prelude::*;
use atoll_dialect_tf::ops::{Cast, WhileRegion};

impl Scope<'_> {
    /// A variable that is only read and assigned holds what its reads and assignments say.
    pub fn look_at_accesses(&mut self, op: Op) {
        let (ir, handle) = (&*self.ir, self.ir.result(op, 0));
        let accessed = |user| match Tf::of(ir, user)? {
            Tf::AssignVariableOp => Some(ir.ty(ir.operand(user, 1))),
            Tf::ReadVariableOp => Some(ir.ty(ir.result(user, 0))),
            _ => None,
        };
        let Some(held) = ir.users(handle).map(accessed).collect::<Option<Vec<_>>>() else { return };
        for ty in held {
            self.refine(handle, Type::unranked(types::resource(&[ty])));
        }
        self.state.work.watch(op);
    }

    /// A restored tensor has the shape of the variable to which it is assigned.
    pub fn look_at_assignments(&mut self, op: Op) {
        for index in 0..self.ir.results(op).len() {
            let result = self.ir.result(op, index);
            if let Some(held) = assigned_variable(self.ir, result) {
                self.refine(result, held);
            }
        }
        self.state.work.watch(op);
    }

    /// A list holds elements of one static shape, if all that is written to it has that shape.
    pub fn look_at_writes(&mut self, op: Op) {
        self.state.work.watch(op);
        let is_filled = self.ir.is(op, Tf::TensorListFromTensor);
        let (list, given) = (self.ir.result(op, 0), self.ir.operand(op, usize::from(is_filled)));
        let mut writes = Writes::default();
        if is_filled && writes.add(row(self.ir.ty(self.ir.operand(op, 0)))).is_none() {
            return;
        }
        let is_uniform = writes.follow(self.ir, list).is_some();
        // Asking a list for its element shape must still give the shape that it was made with.
        for query in writes.queries {
            let asked = self.ir.result(query, 0);
            if self.ir.has_uses(asked) {
                let ty = self.ir.ty(given).with_element(self.ir.ty(asked).element());
                let is_same = ty == self.ir.ty(given);
                let answer = if is_same {
                    given
                } else {
                    Cast::build(&mut self.ir.before(query), given, ty)
                };
                if !is_same {
                    self.adopt(answer);
                }
                self.replace(asked, answer);
            }
        }
        if is_uniform && let Some(element) = writes.element {
            self.refine(list, Type::scalar(types::variant(&[element])));
        }
    }
}

/// The type held by a variable to which `value` is assigned, perhaps through casts and identities.
fn assigned_variable(ir: &Body, value: Value) -> Option<Type> {
    let mut values = vec![value];
    while let Some(value) = values.pop() {
        for user in ir.users(value) {
            match Tf::of(ir, user) {
                Some(Tf::Cast | Tf::Identity) => values.push(ir.result(user, 0)),
                Some(Tf::AssignVariableOp) => {
                    return types::subtypes(ir.ty(ir.operand(user, 0))).first().copied();
                }
                _ => {}
            }
        }
    }
    None
}

/// The type of a slice along the first dimension.
fn row(ty: Type) -> Option<Type> {
    Some(ty.with_shape(ty.shape()?.get(1..)?))
}

/// What happens to a list and to the lists that are made of it.
#[derive(Default)]
struct Writes {
    element: Option<Type>,
    /// The ops that ask for the shape of an element.
    queries: Vec<Op>,
}

impl Writes {
    /// Gives up at an element of another shape, or at an op that might write one.
    fn follow(&mut self, ir: &Body, list: Value) -> Option<()> {
        let mut lists = IndexSet::<Value>::from_iter([list]);
        let mut next = 0;
        while let Some(&list) = lists.get_index(next) {
            next += 1;
            for Use { op, index } in ir.uses(list) {
                let operand = |index| ir.ty(ir.operand(op, index));
                let result = |op: Op, index: usize| ir.results(op).get(index).copied();
                match Tf::of(ir, op)? {
                    Tf::TensorListPushBack => self.add(Some(operand(1)))?,
                    Tf::TensorListSetItem => self.add(Some(operand(2)))?,
                    Tf::TensorListScatterIntoExistingList => self.add(row(operand(1)))?,
                    Tf::TensorListResize
                    | Tf::TensorListPopBack
                    | Tf::Identity
                    | Tf::IdentityN
                    | Tf::StopGradient => {}
                    Tf::WhileRegion => {
                        let op = ir.cast::<WhileRegion>(op)?;
                        let blocks = [op.cond_block(ir), op.body_block(ir)];
                        lists.extend(blocks.iter().filter_map(|&block| ir.args(block).get(index)));
                        continue;
                    }
                    Tf::Yield => {
                        lists.extend(result(ir.parent_op(op)?, index));
                        continue;
                    }
                    Tf::TensorListElementShape => {
                        self.queries.push(op);
                        continue;
                    }
                    Tf::TensorListConcatV2
                    | Tf::TensorListGather
                    | Tf::TensorListGetItem
                    | Tf::TensorListLength
                    | Tf::TensorListStack => continue,
                    _ => return None,
                }
                lists.extend(result(op, if ir.is(op, Tf::IdentityN) { index } else { 0 }));
            }
        }
        Some(())
    }

    fn add(&mut self, element: Option<Type>) -> Option<()> {
        let element = element.filter(|element| element.static_shape().is_some())?;
        (*self.element.get_or_insert(element) == element).then_some(())
    }
}
