//! Lifts accesses out of the functions of an `If`, a `Case`, a `While` or a call. A variable that is
//! an argument becomes its value, and its last write becomes a result.

use super::accesses::{Plain, classify};
use super::{adapts_to_types, is_handle, order};
use crate::prelude::*;
use crate::tf::callees::{self, Users};
use atoll_dialect_tf::ops::{AssignVariable, ReadVariable};

/// What becomes of an argument.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// It is no variable, or one that some other op needs.
    Stays,
    /// It is a variable that nothing accesses.
    Dropped,
    Lifted {
        ty: Type,
        is_written: bool,
    },
}

/// A function that takes values where another takes variables.
struct LiftedCallee {
    func: Func,
    fates: Vec<Fate>,
    /// The arguments whose new values are the last results.
    written: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Functions {
    /// Whether they run as part of clusters.
    pub are_in_clusters: bool,
    users: Option<Users>,
    callees: HashMap<Func, Option<LiftedCallee>>,
}

impl Functions {
    pub fn in_clusters() -> Self {
        Functions { are_in_clusters: true, ..Functions::default() }
    }

    pub fn lift_branches(&mut self, module: &mut Module, ir: &mut Body, op: Op) {
        let Some(mut funcs) = callees::branches(module, ir, op) else { return };
        let Some(fates) = fates(module, &funcs, ir.operands(op).len().saturating_sub(1)) else {
            return;
        };
        self.unshare(module, ir, op, &mut funcs);
        let mut written = lifted_in_order(&fates, 0);
        written.retain(|&index| matches!(fates[index], Fate::Lifted { is_written: true, .. }));
        for &func in &funcs {
            return_new_values(&mut module[func], &fates, &written);
        }
        let results = module[funcs[0]].func_results();
        pass_values(ir, op, 1, &fates, &written, results);
        for (index, &ty) in results.iter().enumerate() {
            if funcs.iter().all(|&func| module[func].func_results().get(index) == Some(&ty)) {
                take_type(ir, op, index, ty);
            }
        }
    }

    pub fn lift_call(&mut self, module: &mut Module, ir: &mut Body, op: Op) {
        let Some(func) = module.callee(ir, op, keys::F) else { return };
        let count = ir.operands(op).len();
        let users = &mut self.users;
        let lifted = self.callees.entry(func).or_insert_with(|| {
            callees::is_plain(&module[func]).then_some(())?;
            let fates = fates(module, &[func], count)?;
            let mut copy = callees::private_copy(&module[func], "_resource_lifted");
            let mut written = written(&fates);
            written.sort_by_cached_key(|&i| write_of(&copy, i).map(|write| copy.order_key(write)));
            return_new_values(&mut copy, &fates, &written);
            users.iter_mut().for_each(|users| users.note(module, &copy));
            Some(LiftedCallee { func: module.add(copy), fates, written })
        });
        let Some(LiftedCallee { func, fates, written }) = lifted else { return };
        ir.set_attr(op, keys::F, Attr::symbol(module[*func].func_name()));
        let results = module[*func].func_results();
        pass_values(ir, op, 0, fates, written, results);
        results.iter().enumerate().for_each(|(index, &ty)| take_type(ir, op, index, ty));
    }

    pub fn lift_loop(&mut self, module: &mut Module, ir: &mut Body, op: Op) -> Result {
        let Some(mut funcs) = callees::branches(module, ir, op) else { return Ok(()) };
        let Some(fates) = fates(module, &funcs, ir.operands(op).len()) else { return Ok(()) };
        let mut written = written(&fates);
        if written.iter().any(|&index| write_of(&module[funcs[0]], index).is_some()) {
            return Err(super::condition_writes(ir, op));
        }
        self.unshare(module, ir, op, &mut funcs);
        let &[cond, body] = funcs.as_slice() else { return Ok(()) };
        let is_kept = |index: usize| fates.get(index) != Some(&Fate::Dropped);

        let body = &mut module[body];
        let (end, new_values) = (body.terminator(body.root()), take_values(body, &fates, &written));
        written.iter().zip(new_values).for_each(|(&i, value)| body.set_operand(end, i, value));
        let results = body.operand_types(end);
        // A variable that is given its own value back needs no write.
        written.retain(|&index| body.operand(end, index) != body.func_args()[index]);
        body.retain_func_results(is_kept);
        finish(body, &fates);
        take_values(&mut module[cond], &fates, &[]);
        finish(&mut module[cond], &fates);

        for (index, (fate, ty)) in fates.iter().zip(results).enumerate() {
            match fate {
                Fate::Lifted { .. } => ir.set_type(ir.result(op, index), ty),
                Fate::Stays => take_type(ir, op, index, ty),
                Fate::Dropped => {}
            }
        }
        let writes = written.iter().map(|&i| (i, ir.result(op, i))).collect();
        ir.retain_results(op, is_kept);
        surround(ir, op, 0, &fates, &writes);
        Ok(())
    }

    pub fn unshare(&mut self, module: &mut Module, ir: &mut Body, op: Op, funcs: &mut [Func]) {
        let users = self.users.get_or_insert_with(|| {
            let mut users = Users::count(module);
            users.note(module, ir);
            users
        });
        users.unshare(module, ir, op, funcs);
    }
}

/// The fate of each of the `count` arguments that `funcs` share, if any of them changes.
fn fates(module: &Module, funcs: &[Func], count: usize) -> Option<Vec<Fate>> {
    let mut fates = vec![Fate::Dropped; count];
    for ir in funcs.iter().map(|&func| &module[func]) {
        (ir.func_args().len() == count).then_some(())?;
        for (fate, &arg) in fates.iter_mut().zip(ir.func_args()) {
            *fate = match (*fate, fate_of(ir, arg)) {
                (Fate::Stays, _) | (_, Fate::Stays) => Fate::Stays,
                (Fate::Dropped, other) | (other, Fate::Dropped) => other,
                (Fate::Lifted { ty: a, is_written: x }, Fate::Lifted { ty: b, is_written: y }) => {
                    Fate::Lifted { ty: types::merge(a, b).unwrap_or(a), is_written: x || y }
                }
            };
        }
    }
    fates.iter().any(|&fate| fate != Fate::Stays).then_some(fates)
}

fn fate_of(ir: &Body, arg: Value) -> Fate {
    if !is_handle(ir, arg) {
        return Fate::Stays;
    }
    let (mut read, mut written) = (None, None);
    for user in ir.users(arg) {
        match classify(ir, user) {
            _ if ir.parent_op(user) != Some(ir.root()) => return Fate::Stays,
            Some(Plain::Read { .. }) => read = Some(ir.ty(ir.result(user, 0))),
            Some(Plain::Write { value, .. }) if value != arg => written = Some(ir.ty(value)),
            None if user == ir.terminator(ir.root()) => {}
            _ => return Fate::Stays,
        }
    }
    read.or(written).map_or(Fate::Dropped, |ty| Fate::Lifted { ty, is_written: written.is_some() })
}

fn written(fates: &[Fate]) -> Vec<usize> {
    (0..fates.len())
        .filter(|&i| matches!(fates[i], Fate::Lifted { is_written: true, .. }))
        .collect()
}

fn write_of(ir: &Body, index: usize) -> Option<Op> {
    ir.users(ir.func_args()[index]).find(|&user| ir.is(user, Tf::AssignVariableOp))
}

/// Makes each lifted argument stand for the variable's value. Returns the last value of each of
/// `written`.
fn take_values(ir: &mut Body, fates: &[Fate], written: &[usize]) -> Vec<Value> {
    for (index, fate) in fates.iter().enumerate() {
        let Fate::Lifted { ty, .. } = *fate else { continue };
        let arg = ir.func_args()[index];
        let reads: Vec<Op> = ir.users(arg).filter(|&op| ir.isa::<ReadVariable>(op)).collect();
        reads.into_iter().for_each(|read| ir.replace_op(read, &[arg]));
        ir.set_type(arg, ty);
    }
    let mut values = Vec::with_capacity(written.len());
    for &index in written {
        let arg = ir.func_args()[index];
        let is_write = |at: &Use| at.index == 0 && ir.isa::<AssignVariable>(at.op);
        let write = ir.uses(arg).find(is_write).map(|at| at.op);
        values.push(write.map_or(arg, |write| ir.operand(write, 1)));
        write.inspect(|&write| ir.erase(write));
    }
    values
}

/// Makes a branch or a callee return no variables, and the new values of `written` instead.
fn return_new_values(ir: &mut Body, fates: &[Fate], written: &[usize]) {
    let is_data: Vec<bool> = callees::returned(ir).iter().map(|&v| !is_handle(ir, v)).collect();
    ir.retain_func_results(|index| is_data[index]);
    let end = ir.terminator(ir.root());
    take_values(ir, fates, written).into_iter().for_each(|value| ir.push_operand(end, value));
    finish(ir, fates);
}

fn finish(ir: &mut Body, fates: &[Fate]) {
    ir.retain_func_args(|index| fates[index] != Fate::Dropped);
    ir.sync_func_type();
}

/// Fits a branch op or a call to functions that [`return_new_values`] has changed.
fn pass_values(
    ir: &mut Body,
    op: Op,
    first_arg: usize,
    fates: &[Fate],
    written: &[usize],
    results: &[Type],
) {
    let is_data: Vec<bool> = ir.results(op).iter().map(|&value| !is_handle(ir, value)).collect();
    ir.retain_results(op, |index| is_data[index]);
    let new = written.iter().zip(&results[results.len() - written.len()..]);
    let writes = new.map(|(&index, &ty)| (index, ir.push_result(op, ty))).collect();
    surround(ir, op, first_arg, fates, &writes);
}

/// Gives a result of `op` the type that its functions return, if its users can bear that.
fn take_type(ir: &mut Body, op: Op, index: usize, ty: Type) {
    let Some(&result) = ir.results(op).get(index) else { return };
    if types::merge(ir.ty(result), ty).is_some() && adapts_to_types(ir, result) {
        ir.set_type(result, ty);
    }
}

/// Reads the lifted variables before `op` and passes their values. After it, gives each argument
/// in `writes` its new value.
fn surround(
    ir: &mut Body,
    op: Op,
    first_arg: usize,
    fates: &[Fate],
    writes: &HashMap<usize, Value>,
) {
    for index in lifted_in_order(fates, first_arg) {
        let Fate::Lifted { ty, .. } = fates[index] else { continue };
        let variable = ir.operand(op, first_arg + index);
        let value = ReadVariable::build(&mut ir.before(op), variable, ty).value(ir);
        ir.set_operand(op, first_arg + index, value);
        if let Some(&new) = writes.get(&index) {
            ir.after(op).op(Tf::AssignVariableOp, &[variable, new], &[], Dict::EMPTY);
        }
    }
    ir.retain_operands(op, |i, _| {
        i < first_arg || fates.get(i - first_arg) != Some(&Fate::Dropped)
    });
}

/// The lifted arguments, in TensorFlow's order for an op whose arguments start at `first_arg`.
fn lifted_in_order(fates: &[Fate], first_arg: usize) -> Vec<usize> {
    let kept = (0..fates.len()).filter(|&index| fates[index] != Fate::Dropped);
    let lifted = kept.enumerate().filter(|&(_, index)| fates[index] != Fate::Stays);
    let ordered = order::by_position(lifted.map(|item| (item.0, item)));
    if first_arg == 0 {
        return ordered.into_iter().map(|(_, index)| index).collect();
    }
    order::by_position(ordered.into_iter().map(|(position, index)| (first_arg + position, index)))
}
