//! Gives each op the first of the listed devices that runs it as it is, or else the CPU.
//!
//! ```text
//! tfl.add %a, %b   =>   tfl.add %a, %b {tac.device = "GPU", tac.inference_type = "FLOAT"}
//! ```

use super::hardware::{Device, HARDWARE, Hardware, does_work};
use crate::prelude::*;
use atoll_dialect_lite::ops::ControlNode;
use atoll_dialect_lite::{InferenceType, keys};

/// `--tfl-target-annotation`.
pub static TARGET_ANNOTATION: Pass = Pass::per_module(
    "tfl-target-annotation",
    "Gives each TFLite op a device and an inference type.",
    run,
)
.with_options(&[DEVICES, HARDWARE]);

const DEVICES: PassOption = PassOption::text(
    "device-specs",
    "",
    "The devices in order of preference, with commas between.",
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let hardware = Hardware::of_pass(cx, module)?;
    let devices =
        cx.list(&DEVICES).map(|name| hardware.get(name).map_err(|fault| module.error(fault)));
    let devices = devices.collect::<Result<Vec<&Device>>>()?;
    for ir in module.bodies_mut() {
        let is_wanted = |&op: &Op| {
            does_work(ir, op)
                && !ir.isa::<ControlNode>(op)
                && !ir.has_attr(op, keys::SKIP_ANNOTATION)
        };
        for op in Vec::from_iter(ir.all_ops().filter(is_wanted)) {
            let numbers = InferenceType::of(ir, op);
            let runs_it = |device: &&Device| {
                device.has_kernel(ir, op)
                    && device.target(numbers).is_some_and(|it| it.inference_type == numbers)
            };
            let device = devices.iter().copied().find(runs_it).unwrap_or(hardware.host());
            ir.set_attr(op, keys::DEVICE, device.name());
            ir.set_attr(op, keys::INFERENCE_TYPE, numbers.name());
        }
    }
    Ok(())
}
