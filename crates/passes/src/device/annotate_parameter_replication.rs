//! Marks the arguments of a replicated cluster's function that are equal in all replicas.
//!
//! ```text
//! replicate([%a, %b] as %x) {
//!   cluster_func @f(%x, %c)     =>   func @f(%x, %c {mhlo.is_same_data_across_replicas = true})
//! }
//! ```

use crate::prelude::*;
use atoll_dialect_device::{ClusterFunc, FUNC, Replicate};

/// `--tf-annotate-parameter-replication`.
pub static ANNOTATE_PARAMETER_REPLICATION: Pass = Pass::per_module(
    "tf-annotate-parameter-replication",
    "Marks the arguments of replicated clusters that all replicas share.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    for func in module.funcs() {
        for call in module[func].snapshot::<ClusterFunc>() {
            let ir = &module[func];
            let (Some(replicate), Some(callee)) =
                (ir.enclosing::<Replicate>(call), module.callee(ir, call, FUNC))
            else {
                continue;
            };
            let shared = shared_operands(ir, call, replicate);
            let marks = shared.into_iter().map(|index| (index, Attr::Bool(true)));
            super::shared::set_arg_attrs(&mut module[callee], keys::IS_SAME_ACROSS_REPLICAS, marks);
        }
    }
    Ok(())
}

/// The indices of the operands that come from outside `replicate`, or from a mirrored variable.
fn shared_operands(ir: &Body, call: ClusterFunc, replicate: Replicate) -> Vec<usize> {
    let mirrored = ir.attr(replicate, keys::MIRRORED_VARIABLE_INDICES).and_then(Attr::to_ints);
    let mirrored: HashSet<i64> = mirrored.into_iter().flatten().collect();
    let is_shared = |value| {
        if ir.owner(value) == Owner::Block(ir.body(replicate)) {
            mirrored.contains(&(ir.index_of(value) as i64))
        } else {
            !ir.is_defined_inside(value, replicate)
        }
    };
    let operands = ir.operands(call);
    (0..operands.len()).filter(|&index| is_shared(origin(ir, operands[index]))).collect()
}

/// What `value` is a copy or a reading of.
fn origin(ir: &Body, mut value: Value) -> Value {
    while let Some(op) = ir.defining_op(value) {
        let passes_on =
            matches!(Tf::of(ir, op), Some(Tf::Identity | Tf::IdentityN | Tf::ReadVariableOp));
        match ir.operands(op).get(ir.index_of(value)) {
            Some(&operand) if passes_on => value = operand,
            _ => break,
        }
    }
    value
}
