//! Erases the identities in clusters, and in the functions that clusters call:
//! `cluster { "tf.A"("tf.Identity"(%x)) }` becomes `cluster { "tf.A"(%x) }`.

use crate::prelude::*;
use atoll_dialect_device::Cluster;
use atoll_dialect_tf::ops;

/// `--tf-tpu-identity-pruning`.
pub static IDENTITY_PRUNING: Pass = Pass::per_module(
    "tf-tpu-identity-pruning",
    "Erases the identities in clusters and in the functions that they call.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let mut pending: Vec<(Func, Op)> = Vec::new();
    for (func, ir) in module.bodies() {
        let outermost = |&op: &Cluster| !ir.ancestors(op).any(|outer| ir.isa::<Cluster>(outer));
        pending.extend(ir.snapshot().into_iter().filter(outermost).map(|op| (func, op.into())));
    }
    let mut seen = HashSet::new();
    while let Some((func, scope)) = pending.pop() {
        let (ir, mut identities) = (&module[func], Vec::new());
        for op in ir.nested(scope) {
            if ops::is_identity(ir, op) {
                identities.push(op);
            } else if let Some(callee) = ops::callee(ir, op).and_then(|it| module.lookup(it.root()))
                && seen.insert(callee)
            {
                pending.push((callee, module[callee].root()));
            }
        }
        let ir = &mut module[func];
        for op in identities {
            let inputs = ir.operands(op).to_vec();
            if inputs.len() == ir.results(op).len() {
                ir.replace_op(op, &inputs);
            }
        }
    }
    Ok(())
}
