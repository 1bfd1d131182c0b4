//! Turns a TPU program into ops and attributes that survive as a GraphDef, for the older compiler.
//!
//! ```text
//! func @main(%x {mhlo.sharding = S}) {          func @main(%x) {
//!   %y = "tf._XlaHostComputeMlir"(%x)     =>      %y = "tf.XlaHostCompute"("tf.XlaSharding"(%x))
//!   "tf.XlaSendToHost"(%y) {key = "k"}            "tf.XlaSendToHost"(%y) {key = "k_dtoh_0"}
//! }                                             }
//! ```
//!
//! Each op that talks to the host also gets a name, and that of the one before it.

mod host_compute;
mod tokens;

use crate::prelude::*;
use atoll_dialect_tpu::ops::{CHANNEL_KEY, XlaSharding};
use atoll_ir_core::rewrite::Greedy;

/// `--prepare-tpu-computation-for-tf-export`.
pub static PREPARE_FOR_EXPORT: Pass = Pass::per_module(
    "prepare-tpu-computation-for-tf-export",
    "Rewrites a TPU program's shardings and host transfers into forms that a GraphDef can hold.",
    run,
);

const ARG_SHARDING: &str = "mhlo.sharding";

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    for ir in module.bodies_mut() {
        shard_args_by_ops(ir);
        suffix_keys(ir, Tf::XlaSendToHost, b"_dtoh_0");
        suffix_keys(ir, Tf::XlaRecvFromHost, b"_htod_0");
    }
    host_compute::convert_all(module)?;
    for ir in module.bodies_mut() {
        Greedy::new(cx.registry()).run(ir, &mut |_, _| false);
    }
    tokens::chain(module)
}

fn shard_args_by_ops(ir: &mut Body) {
    let attrs = ir.all_arg_attrs();
    if !attrs.iter().any(|attrs| attrs.contains(ARG_SHARDING)) {
        return;
    }
    ir.set_all_arg_attrs(attrs.iter().map(|attrs| attrs.without(ARG_SHARDING)).collect());
    let Some(first) = ir.entry_block().and_then(|entry| ir.first_op(entry)) else { return };
    for (attrs, arg) in attrs.iter().zip(ir.func_args().to_vec()) {
        let sharding = attrs.get(ARG_SHARDING).and_then(Attr::as_bytes);
        if let Some(sharding) = sharding.filter(|sharding| !sharding.is_empty()) {
            let loc = ir.loc(ir.root()).clone();
            let sharded = XlaSharding::build(&mut ir.before(first).located(loc), arg, sharding);
            ir.replace_uses_if(arg, sharded, |ir, it| Some(it.op) != ir.defining_op(sharded));
        }
    }
}

/// The older compiler expects a channel's key to end in its direction.
fn suffix_keys(ir: &mut Body, kind: Tf, suffix: &[u8]) {
    for op in ir.snapshot_of(&[kind]) {
        if let Some(key) = ir.bytes_attr(op, CHANNEL_KEY) {
            ir.set_attr(op, CHANNEL_KEY, Bytes::from([key, suffix].concat()));
        }
    }
}
