//! Types that follow from how a value is used: of variables, restored tensors and tensor lists.
//! A use may be refined after its value is visited, so these ops are watched while their types are not fully known.

use super::scope::Scope;
use crate::prelude::*;
use atoll_dialect_tf::ops::{
    AssignVariable, Cast, IdentityN, ReadVariable, TensorListElementShape, TensorListFromTensor,
    TensorListPushBack, TensorListScatterIntoExistingList, TensorListSetItem, VarHandle,
    WhileRegion,
};

impl Scope<'_> {
    /// A variable that is only read and assigned holds what its reads and assignments say.
    pub(super) fn infer_from_accesses(&mut self, op: VarHandle) {
        let (ir, handle) = (&*self.ir, op.resource(self.ir));
        let accessed = |user| match ir.cast::<AssignVariable>(user) {
            Some(write) => Some(ir.ty(write.value(ir))),
            None => Some(ir.ty(ir.cast::<ReadVariable>(user)?.value(ir))),
        };
        let Some(held) = ir.users(handle).map(accessed).collect::<Option<Vec<_>>>() else { return };
        for ty in held {
            self.refine(handle, Type::unranked(types::resource(&[ty])));
        }
        self.state.work.watch(op.op());
    }

    /// A restored tensor has the shape of the variable to which it is assigned.
    pub(super) fn infer_from_assignments(&mut self, op: Op) {
        for index in 0..self.ir.results(op).len() {
            let result = self.ir.result(op, index);
            if let Some(held) = assigned_variable(self.ir, result) {
                self.refine(result, held);
            }
        }
        self.state.work.watch(op);
    }

    /// A list holds elements of one static shape, if all that is written to it has that shape.
    pub(super) fn infer_from_writes(&mut self, op: Op) {
        self.state.work.watch(op);
        let mut writes = Writes::default();
        let (list, given) = match self.ir.cast::<TensorListFromTensor>(op) {
            Some(filled) => {
                if writes.add(row(self.ir.ty(filled.tensor(self.ir)))).is_none() {
                    return;
                }
                (filled.output_handle(self.ir), filled.element_shape(self.ir))
            }
            // The ops that make an empty list take the shape of an element first.
            None => (self.ir.result(op, 0), self.ir.operand(op, 0)),
        };
        let is_uniform = writes.follow(self.ir, list).is_some();
        // Asking a list for its element shape must still give the shape that it was made with.
        for query in writes.queries {
            let asked = query.element_shape(self.ir);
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
                Some(Tf::Cast | Tf::Identity) => values.extend(ir.results(user)),
                Some(Tf::AssignVariableOp) => {
                    let variable = AssignVariable::assume(user).resource(ir);
                    return types::subtypes(ir.ty(variable)).first().copied();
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
    queries: Vec<TensorListElementShape>,
}

impl Writes {
    /// Gives up at an element of another shape, or at an op that might write one.
    fn follow(&mut self, ir: &Body, list: Value) -> Option<()> {
        let mut lists = IndexSet::<Value>::from_iter([list]);
        let mut next = 0;
        while let Some(&list) = lists.get_index(next) {
            next += 1;
            for Use { op, index } in ir.uses(list) {
                let result = |op: Op, index: usize| ir.results(op).get(index).copied();
                match Tf::of(ir, op)? {
                    Tf::TensorListPushBack => {
                        self.add(Some(ir.ty(TensorListPushBack::assume(op).tensor(ir))))?
                    }
                    Tf::TensorListSetItem => {
                        self.add(Some(ir.ty(TensorListSetItem::assume(op).item(ir))))?
                    }
                    Tf::TensorListScatterIntoExistingList => {
                        let rows = TensorListScatterIntoExistingList::assume(op).tensor(ir);
                        self.add(row(ir.ty(rows)))?;
                    }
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
                        self.queries.push(View::assume(op));
                        continue;
                    }
                    Tf::TensorListConcatV2
                    | Tf::TensorListGather
                    | Tf::TensorListGetItem
                    | Tf::TensorListLength
                    | Tf::TensorListStack => continue,
                    _ => return None,
                }
                lists.extend(result(op, if ir.isa::<IdentityN>(op) { index } else { 0 }));
            }
        }
        Some(())
    }

    fn add(&mut self, element: Option<Type>) -> Option<()> {
        let element = element.filter(|element| element.static_shape().is_some())?;
        (*self.element.get_or_insert(element) == element).then_some(())
    }
}
