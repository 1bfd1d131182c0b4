//! Removes from the ops inside a cluster, and from the functions that they call, the attributes
//! that the cluster now stands for.
//!
//! ```text
//! cluster { "tf.Abs"(%x) {_replication_info = "c", device = "/TPU:0"} }
//!   =>   cluster { "tf.Abs"(%x) }
//! ```

use crate::prelude::*;
use atoll_dialect_device::{Cluster, Launch};
use atoll_dialect_tf::ops;

/// `--tf-tpu-cleanup-cluster-attributes`.
pub static CLEANUP_CLUSTER_ATTRIBUTES: Pass = Pass::per_module(
    "tf-tpu-cleanup-cluster-attributes",
    "Removes replication, colocation and device attributes from the ops inside clusters.",
    |module, _| {
        clean_module(module);
        Ok(())
    },
);

fn clean_module(module: &mut Module) {
    for nested in module.nested_modules_mut() {
        clean_module(nested);
    }
    let mut callees = IndexSet::default();
    let mut clean_clusters = |ir: &mut Body| {
        for cluster in ir.snapshot::<Cluster>() {
            clean(ir, cluster.op(), &mut callees);
        }
    };
    clean_clusters(module.top_mut());
    for ir in module.bodies_mut() {
        clean_clusters(ir);
    }
    let mut next = 0;
    while let Some(name) = callees.get_index(next) {
        if let Some(func) = module.lookup(name) {
            let ir = &mut module[func];
            clean(ir, ir.root(), &mut callees);
        }
        next += 1;
    }
}

/// Cleans the ops inside `outer`, and notes the functions that they call.
fn clean(ir: &mut Body, outer: Op, callees: &mut IndexSet<Bytes>) {
    let (mut stale, may_call) = (Vec::new(), ir.may_name_symbols());
    for op in ir.nested(outer) {
        if may_call && let Some(callee) = ops::callee(ir, op) {
            callees.insert(callee.root().clone());
        }
        if ir.attrs(op).iter().any(|(key, value)| is_stale(ir, op, key, value)) {
            stale.push(op);
        }
    }
    for op in stale {
        ir.set_attrs(op, ir.attrs(op).filtered(|key, value| !is_stale(ir, op, key, value)));
    }
}

fn is_stale(ir: &Body, op: Op, key: &str, value: &Attr) -> bool {
    match key {
        keys::REPLICATION_INFO | keys::COMPILE_DEVICE_TYPE | keys::CLASS => true,
        // A logical core says where in the replica an op runs, which the cluster does not.
        keys::DEVICE if !ir.isa::<Launch>(op) => {
            value.as_bytes().is_some_and(|it| !it.to_str_lossy().contains("TPU_REPLICATED_CORE"))
        }
        _ => false,
    }
}
