//! Turns each launched function into a call that TensorFlow can run:
//! `launch_func @f(%x) {device = "gpu"}` becomes `"tf.PartitionedCall"(%x) {f = @f, device = "gpu"}`.

use crate::prelude::*;
use atoll_dialect_device::LaunchFunc;
use atoll_dialect_tf::ops::PartitionedCall;

/// `--tf-device-convert-launch-func-to-tf-call`.
pub static LAUNCH_FUNC_TO_CALL: Pass = Pass::per_body(
    "tf-device-convert-launch-func-to-tf-call",
    "Replaces each `tf_device.launch_func` with a call on the same device.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for launch in ir.snapshot::<LaunchFunc>() {
        let callee = Attr::symbol(launch.callee(ir).clone());
        let (args, results) = (ir.operands(launch).to_vec(), ir.result_types(launch));
        let call = PartitionedCall::build(&mut ir.before(launch), callee, &args, &results);
        if let Some(device) = ir.attr(launch, keys::DEVICE).cloned() {
            ir.set_attr(call, keys::DEVICE, device);
        }
        ir.replace_with_op(launch, call);
    }
    Ok(())
}
