//! Passes a cluster the old value of each variable that it only writes, so that the program can
//! later update the variable in place.
//!
//! ```text
//! %new = cluster_func @f(%x)              %old = "tf.ReadVariableOp"(%v)
//! "tf.AssignVariableOp"(%v, %new)    =>   %new = cluster_func @f(%x, %old)
//!                                         "tf.AssignVariableOp"(%v, %new)
//! ```

use super::visible::is_visible_at;
use crate::prelude::*;
use atoll_dialect_device::{ClusterFunc, Replicate};
use atoll_dialect_tf::ops::{AssignVariable, ReadVariable};

/// `--tf-tpu-resource-read-for-write`.
pub static READ_FOR_WRITE: Pass = Pass::per_module(
    "tf-tpu-resource-read-for-write",
    "Passes each cluster the old values of the variables that it only writes.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    for func in module.funcs() {
        let calls = module[func].snapshot::<ClusterFunc>();
        if calls.is_empty() {
            continue;
        }
        let ir = &module[func];
        let replicates = ir.snapshot::<Replicate>();
        let replicated =
            replicates.iter().flat_map(|&op| variables_read_by(ir, op.into())).collect();
        for call in calls {
            let added = add_reads(&mut module[func], call, &replicated);
            if added.is_empty() {
                continue;
            }
            let ir = &module[func];
            let callee = module.lookup(call.callee(ir)).filter(|&it| !module[it].is_declaration());
            let callee =
                callee.ok_or_else(|| ir.error(call, "must call a function with a body"))?;
            let callee = &mut module[callee];
            let (entry, loc) = (callee.body(callee.root()), callee.loc(callee.root()).clone());
            for ty in added {
                callee.add_arg(entry, ty, loc.clone());
            }
            callee.sync_func_type();
        }
    }
    Ok(())
}

fn variables_read_by(ir: &Body, op: Op) -> impl Iterator<Item = Value> {
    ir.operands(op).iter().filter_map(|&it| Some(ir.defined_by::<ReadVariable>(it)?.resource(ir)))
}

/// Adds an operand to `call` for each variable that it writes once and does not read, and returns
/// their types. The variables in `replicated` count as read, and one whose handle is made after
/// the call is left as it is.
fn add_reads(ir: &mut Body, call: ClusterFunc, replicated: &HashSet<Value>) -> Vec<Type> {
    let read: HashSet<Value> = variables_read_by(ir, call.into()).collect();
    let written_by = |at: Use| {
        let write = ir.cast::<AssignVariable>(at.op)?;
        (write.value(ir) == ir.operand(at.op, at.index)).then(|| write.resource(ir))
    };
    let mut writes = HashMap::<Value, usize>::new();
    for variable in ir.results(call).iter().flat_map(|&it| ir.uses(it)).filter_map(written_by) {
        *writes.entry(variable).or_default() += 1;
    }
    let unread: Vec<(Value, Type)> = (ir.results(call).iter())
        .filter_map(|&result| Some((written_by(ir.only_use(result)?)?, ir.ty(result))))
        .filter(|(it, _)| writes[it] == 1 && !read.contains(it) && !replicated.contains(it))
        .filter(|&(it, _)| is_visible_at(ir, it, call.into()))
        .collect();
    for &(variable, ty) in &unread {
        let loc = ir.value_loc(variable).clone();
        let old = ReadVariable::build(&mut ir.before(call).located(loc), variable, ty);
        ir.push_operand(call, old.value(ir));
    }
    unread.into_iter().map(|(_, ty)| ty).collect()
}
