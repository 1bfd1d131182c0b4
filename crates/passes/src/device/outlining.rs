//! Moves the body of each cluster or launch into a function, which takes what the body captures.
//!
//! ```text
//! %y = "tf_device.cluster"() ({       %y = "tf_device.cluster_func"(%x) <{func = @_func}>
//!   %a = "tf.Abs"(%x)            =>   ...
//!   tf_device.return %a               func.func private @_func(%x) { return "tf.Abs"(%x) }
//! })
//! ```

use crate::outline::outline;
use crate::prelude::*;
use atoll_dialect_device::{Cluster, ClusterFunc, FUNC, Launch, LaunchFunc};
use atoll_ir_core::OpDef;

/// `--tf-device-cluster-outlining`.
pub static CLUSTER_OUTLINING: Pass = Pass::per_module(
    "tf-device-cluster-outlining",
    "Replaces each cluster with a call of a new function.",
    |module, _| outline_all(module, Cluster::DEF, ClusterFunc::DEF),
);

/// `--tf-device-launch-outlining`.
pub static LAUNCH_OUTLINING: Pass = Pass::per_module(
    "tf-device-launch-outlining",
    "Replaces each launch with a call of a new function.",
    |module, _| outline_all(module, Launch::DEF, LaunchFunc::DEF),
)
.with_options(&[PassOption::flag(
    "globally-unique-func-names",
    true,
    "Has no effect: names are always unique within the module.",
)]);

fn outline_all(module: &mut Module, kind: &'static OpDef, call_kind: &'static OpDef) -> Result {
    for func in module.funcs() {
        for op in module[func].snapshot_of(&[kind]) {
            let ir = &module[func];
            let captured: Vec<Value> = ir.captured_values(ir.regions(op)).into_iter().collect();
            let name = ir.bytes_attr(op, keys::OUTLINED_FUNCTION_NAME).cloned();
            let name = name.unwrap_or_else(|| "_func".into());
            let callee = module.add(outline(ir, ir.regions(op)[0], &captured, name));

            let (callee, ir) = (Attr::symbol(module[callee].func_name()), &mut module[func]);
            let attrs = ir.attrs(op).without(keys::OUTLINED_FUNCTION_NAME).with(FUNC, callee);
            let results = ir.result_types(op);
            let call = ir.before(op).op(call_kind, &captured, &results, attrs);
            ir.replace_with_op(op, call);
        }
    }
    Ok(())
}
