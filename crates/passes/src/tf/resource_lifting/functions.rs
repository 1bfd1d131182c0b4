//! Lifts accesses out of the functions of an `If`, a `Case`, a `While` or a call. A variable that is
//! an argument becomes its value, and its last write becomes a result.

use super::handles::{adapts_to_types, condition_writes, is_handle};
use super::order;
use crate::prelude::*;
use crate::tf::callees::{self, Users};
use atoll_dialect_tf::ops::{AssignVariable, ReadVariable};

/// What becomes of an argument.
#[derive(Clone, Copy, PartialEq)]
enum ArgPlan {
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
    plans: Vec<ArgPlan>,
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
    pub(super) fn in_clusters() -> Self {
        Functions { are_in_clusters: true, ..Functions::default() }
    }

    pub(super) fn lift_branches(&mut self, module: &mut Module, ir: &mut Body, op: Op) {
        let Some(mut funcs) = callees::branches(module, ir, op) else { return };
        let Some(plans) = plans(module, &funcs, ir.operands(op).len().saturating_sub(1)) else {
            return;
        };
        self.unshare(module, ir, op, &mut funcs);
        let mut written = lifted_in_order(&plans, 0);
        written.retain(|&index| matches!(plans[index], ArgPlan::Lifted { is_written: true, .. }));
        for &func in &funcs {
            return_new_values(&mut module[func], &plans, &written);
        }
        let results = module[funcs[0]].func_results();
        pass_values(ir, op, 1, &plans, &written, results);
        for (index, &ty) in results.iter().enumerate() {
            if funcs.iter().all(|&func| module[func].func_results().get(index) == Some(&ty)) {
                take_type(ir, op, index, ty);
            }
        }
    }

    pub(super) fn lift_call(&mut self, module: &mut Module, ir: &mut Body, op: Op) {
        let Some(func) = module.callee(ir, op, keys::F) else { return };
        let count = ir.operands(op).len();
        let users = &mut self.users;
        let lifted = self.callees.entry(func).or_insert_with(|| {
            if !callees::is_plain(&module[func]) {
                return None;
            }
            let plans = plans(module, &[func], count)?;
            let mut copy = callees::private_copy(&module[func], "_resource_lifted");
            let mut written = written(&plans);
            written.sort_by_cached_key(|&i| write_of(&copy, i).map(|write| copy.order_key(write)));
            return_new_values(&mut copy, &plans, &written);
            if let Some(users) = users {
                users.note(module, &copy);
            }
            Some(LiftedCallee { func: module.add(copy), plans, written })
        });
        let Some(LiftedCallee { func, plans, written }) = lifted else { return };
        ir.set_attr(op, keys::F, Attr::symbol(module[*func].func_name()));
        let results = module[*func].func_results();
        pass_values(ir, op, 0, plans, written, results);
        for (index, &ty) in results.iter().enumerate() {
            take_type(ir, op, index, ty);
        }
    }

    pub(super) fn lift_loop(&mut self, module: &mut Module, ir: &mut Body, op: Op) -> Result {
        let Some(mut funcs) = callees::branches(module, ir, op) else { return Ok(()) };
        let Some(plans) = plans(module, &funcs, ir.operands(op).len()) else { return Ok(()) };
        let mut written = written(&plans);
        if written.iter().any(|&index| write_of(&module[funcs[0]], index).is_some()) {
            return Err(condition_writes(ir, op));
        }
        self.unshare(module, ir, op, &mut funcs);
        let &[cond, body] = funcs.as_slice() else { return Ok(()) };
        let is_kept = |index: usize| plans.get(index) != Some(&ArgPlan::Dropped);

        let body = &mut module[body];
        let (end, new_values) = (body.terminator(body.root()), take_values(body, &plans, &written));
        for (&i, value) in written.iter().zip(new_values) {
            body.set_operand(end, i, value);
        }
        let results = body.operand_types(end);
        // A variable that is given its own value back needs no write.
        written.retain(|&index| body.operand(end, index) != body.func_args()[index]);
        body.retain_func_results(is_kept);
        finish(body, &plans);
        take_values(&mut module[cond], &plans, &[]);
        finish(&mut module[cond], &plans);

        for (index, (plan, ty)) in plans.iter().zip(results).enumerate() {
            match plan {
                ArgPlan::Lifted { .. } => ir.set_type(ir.result(op, index), ty),
                ArgPlan::Stays => take_type(ir, op, index, ty),
                ArgPlan::Dropped => {}
            }
        }
        let writes = written.iter().map(|&i| (i, ir.result(op, i))).collect();
        ir.retain_results(op, is_kept);
        access_around(ir, op, 0, &plans, &writes);
        Ok(())
    }

    pub(super) fn unshare(
        &mut self,
        module: &mut Module,
        ir: &mut Body,
        op: Op,
        funcs: &mut [Func],
    ) {
        let users = self.users.get_or_insert_with(|| {
            let mut users = Users::count(module);
            users.note(module, ir);
            users
        });
        users.unshare(module, ir, op, funcs);
    }
}

/// The plan of each of the `count` arguments that `funcs` share, if any of them changes.
fn plans(module: &Module, funcs: &[Func], count: usize) -> Option<Vec<ArgPlan>> {
    let mut plans = vec![ArgPlan::Dropped; count];
    for ir in funcs.iter().map(|&func| &module[func]) {
        if ir.func_args().len() != count {
            return None;
        }
        for (plan, &arg) in plans.iter_mut().zip(ir.func_args()) {
            *plan = match (*plan, plan_of(ir, arg)) {
                (ArgPlan::Stays, _) | (_, ArgPlan::Stays) => ArgPlan::Stays,
                (ArgPlan::Dropped, other) | (other, ArgPlan::Dropped) => other,
                (
                    ArgPlan::Lifted { ty: a, is_written: x },
                    ArgPlan::Lifted { ty: b, is_written: y },
                ) => ArgPlan::Lifted { ty: types::merge(a, b).unwrap_or(a), is_written: x || y },
            };
        }
    }
    plans.iter().any(|&plan| plan != ArgPlan::Stays).then_some(plans)
}

fn plan_of(ir: &Body, arg: Value) -> ArgPlan {
    if !is_handle(ir, arg) {
        return ArgPlan::Stays;
    }
    let (mut read, mut written) = (None, None);
    for user in ir.users(arg) {
        if ir.parent_op(user) != Some(ir.root()) {
            return ArgPlan::Stays;
        }
        if let Some(op) = ir.cast::<ReadVariable>(user) {
            read = Some(ir.ty(op.value(ir)));
        } else if let Some(op) = ir.cast::<AssignVariable>(user)
            && op.value(ir) != arg
        {
            written = Some(ir.ty(op.value(ir)));
        } else if user != ir.terminator(ir.root()) {
            return ArgPlan::Stays;
        }
    }
    read.or(written)
        .map_or(ArgPlan::Dropped, |ty| ArgPlan::Lifted { ty, is_written: written.is_some() })
}

fn written(plans: &[ArgPlan]) -> Vec<usize> {
    (0..plans.len())
        .filter(|&i| matches!(plans[i], ArgPlan::Lifted { is_written: true, .. }))
        .collect()
}

fn write_of(ir: &Body, index: usize) -> Option<Op> {
    ir.users(ir.func_args()[index]).find(|&user| ir.isa::<AssignVariable>(user))
}

/// Makes each lifted argument stand for the variable's value. Returns the last value of each of
/// `written`.
fn take_values(ir: &mut Body, plans: &[ArgPlan], written: &[usize]) -> Vec<Value> {
    for (index, plan) in plans.iter().enumerate() {
        let ArgPlan::Lifted { ty, .. } = *plan else { continue };
        let arg = ir.func_args()[index];
        let reads: Vec<Op> = ir.users(arg).filter(|&op| ir.isa::<ReadVariable>(op)).collect();
        for read in reads {
            ir.replace_op(read, &[arg]);
        }
        ir.set_type(arg, ty);
    }
    let mut values = Vec::with_capacity(written.len());
    for &index in written {
        let arg = ir.func_args()[index];
        let as_write = |user| ir.cast::<AssignVariable>(user).filter(|it| it.resource(ir) == arg);
        let write = ir.users(arg).find_map(as_write);
        values.push(write.map_or(arg, |write| write.value(ir)));
        if let Some(write) = write {
            ir.erase(write);
        }
    }
    values
}

/// Makes a branch or a callee return no variables, and the new values of `written` instead.
fn return_new_values(ir: &mut Body, plans: &[ArgPlan], written: &[usize]) {
    let is_data: Vec<bool> = callees::returned(ir).iter().map(|&v| !is_handle(ir, v)).collect();
    ir.retain_func_results(|index| is_data[index]);
    let end = ir.terminator(ir.root());
    for value in take_values(ir, plans, written) {
        ir.push_operand(end, value);
    }
    finish(ir, plans);
}

fn finish(ir: &mut Body, plans: &[ArgPlan]) {
    ir.retain_func_args(|index| plans[index] != ArgPlan::Dropped);
    ir.sync_func_type();
}

/// Fits a branch op or a call to functions that [`return_new_values`] has changed.
fn pass_values(
    ir: &mut Body,
    op: Op,
    first_arg: usize,
    plans: &[ArgPlan],
    written: &[usize],
    results: &[Type],
) {
    let is_data: Vec<bool> = ir.results(op).iter().map(|&value| !is_handle(ir, value)).collect();
    ir.retain_results(op, |index| is_data[index]);
    let new = written.iter().zip(&results[results.len() - written.len()..]);
    let writes = new.map(|(&index, &ty)| (index, ir.push_result(op, ty))).collect();
    access_around(ir, op, first_arg, plans, &writes);
}

/// Gives a result of `op` the type that its functions return, if its users accept that.
fn take_type(ir: &mut Body, op: Op, index: usize, ty: Type) {
    let Some(&result) = ir.results(op).get(index) else { return };
    if types::merge(ir.ty(result), ty).is_some() && adapts_to_types(ir, result) {
        ir.set_type(result, ty);
    }
}

/// Reads the lifted variables before `op` and passes their values. After it, gives each argument
/// in `writes` its new value.
fn access_around(
    ir: &mut Body,
    op: Op,
    first_arg: usize,
    plans: &[ArgPlan],
    writes: &HashMap<usize, Value>,
) {
    for index in lifted_in_order(plans, first_arg) {
        let ArgPlan::Lifted { ty, .. } = plans[index] else { continue };
        let variable = ir.operand(op, first_arg + index);
        let value = ReadVariable::build(&mut ir.before(op), variable, ty).value(ir);
        ir.set_operand(op, first_arg + index, value);
        if let Some(&new) = writes.get(&index) {
            AssignVariable::build_bare(&mut ir.after(op), variable, new);
        }
    }
    ir.retain_operands(op, |i, _| {
        i < first_arg || plans.get(i - first_arg) != Some(&ArgPlan::Dropped)
    });
}

/// The lifted arguments, in TensorFlow's order for an op whose arguments start at `first_arg`.
fn lifted_in_order(plans: &[ArgPlan], first_arg: usize) -> Vec<usize> {
    let kept = (0..plans.len()).filter(|&index| plans[index] != ArgPlan::Dropped);
    let lifted = kept.enumerate().filter(|&(_, index)| plans[index] != ArgPlan::Stays);
    let ordered = order::by_position(lifted.map(|item| (item.0, item)));
    if first_arg == 0 {
        return ordered.into_iter().map(|(_, index)| index).collect();
    }
    order::by_position(ordered.into_iter().map(|(position, index)| (first_arg + position, index)))
}
