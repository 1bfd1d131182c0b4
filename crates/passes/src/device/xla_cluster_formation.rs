//! Makes a cluster of each outermost call that XLA must compile.
//!
//! ```text
//! %y = "tf.PartitionedCall"(%x)           =>   %y = cluster {
//!   {_xla_compile_device_type = "CPU"}           "tf.PartitionedCall"(%x)
//!                                              }
//! ```

use crate::prelude::*;
use atoll_dialect_device::{Cluster, ClusterFunc};
use atoll_ir_core::ops::func;
use std::collections::VecDeque;

/// `--tf-xla-cluster-formation`.
pub static XLA_CLUSTER_FORMATION: Pass = Pass::per_module(
    "tf-xla-cluster-formation",
    "Wraps each outermost call that is marked for compilation in a cluster.",
    run,
);

/// The functions that are run from outside the module.
pub(super) fn entry_functions(module: &Module) -> Vec<Func> {
    let is_entry = |ir: &Body| {
        [keys::ENTRY_FUNCTION, "tf_saved_model.initializer_type"]
            .iter()
            .any(|key| ir.has_attr(ir.root(), key))
    };
    module.bodies().filter(|(_, ir)| is_entry(ir)).map(|(func, _)| func).collect()
}

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let mut queue = VecDeque::from(entry_functions(module));
    let mut seen: HashSet<Func> = queue.iter().copied().collect();
    while let Some(func) = queue.pop_front() {
        let (ir, mut compiled, mut plain) = (&module[func], Vec::new(), Vec::new());
        for op in ir.all_ops() {
            if matches!(Tf::of(ir, op), Some(Tf::PartitionedCall | Tf::StatefulPartitionedCall)) {
                if ir.has_attr(op, keys::COMPILE_DEVICE_TYPE) {
                    compiled.push(op);
                    continue;
                }
                plain.extend(module.callee(ir, op, keys::F));
            }
            if !is_entered(ir, op) {
                continue;
            }
            let callees =
                ir.attrs(op).iter().filter_map(|(_, attr)| module.lookup(attr.as_symbol()?));
            queue.extend(callees.filter(|&callee| seen.insert(callee)));
        }
        for call in compiled {
            wrap_in_cluster(&mut module[func], call);
        }
        // The runtime places and partitions what such a call runs, so it must stay a call.
        for callee in plain {
            let ir = &mut module[callee];
            ir.set_attr(ir.root(), "tf._noinline", true);
        }
    }
    Ok(())
}

/// Whether TensorFlow looks for calls in the functions of `op`. Those of a dataset, for one, are
/// compiled when they run.
fn is_entered(ir: &Body, op: Op) -> bool {
    use Tf::*;
    match Tf::of(ir, op) {
        Some(If | While | LegacyCall | PartitionedCall | StatefulPartitionedCall) => true,
        Some(TPUPartitionedCall | BatchFunction) => true,
        _ => ir.isa::<func::Call>(op) || ir.isa::<ClusterFunc>(op),
    }
}

fn wrap_in_cluster(ir: &mut Body, call: Op) {
    let mut attrs = super::shared::placement_attrs(ir, call).with(keys::ALLOW_SOFT_PLACEMENT, true);
    if let Some(callee) = ir.symbol_attr(call, keys::F) {
        attrs = attrs.with(keys::OUTLINED_FUNCTION_NAME, callee);
    }
    Cluster::wrap(ir, attrs, call);
}
