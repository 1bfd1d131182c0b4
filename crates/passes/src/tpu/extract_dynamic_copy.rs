//! Moves each copy of a dynamically shaped tensor from the host's launch to one on the TPU.
//!
//! ```text
//! %y = launch {"TPU_REPLICATED_HOST_0"} {      %a = launch {"TPU_REPLICATED_HOST_0"} { "tf.A"() }
//!   %a = "tf.A"()                         =>   %y = launch {"TPU_REPLICATED_CORE_0"} {
//!   "tf.TPUCopyWithDynamicShape"(%a, %n)         "tf.TPUCopyWithDynamicShape"(%a, %n)
//! }                                            }
//! ```

use crate::prelude::*;
use atoll_dialect_device::Launch;
use atoll_dialect_tpu::ops::CopyWithDynamicShape;
use atoll_dialect_tpu::{core_alias, host_alias};

/// `--tf-extract-tpu-copy-with-dynamic-shape-op`.
pub static EXTRACT_DYNAMIC_COPY: Pass = Pass::per_function(
    "tf-extract-tpu-copy-with-dynamic-shape-op",
    "Moves each `TPUCopyWithDynamicShape` that ends a host's launch into a launch on its TPU.",
    run,
);

const LOCAL_CPU: &str = "/job:localhost/replica:0/task:0/device:CPU:0";
const LOCAL_TPU: &str = "/job:localhost/replica:0/task:0/device:TPU:0";

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for copy in ir.snapshot::<CopyWithDynamicShape>() {
        let Some(launch) = ir.parent_op(copy).and_then(|op| ir.cast::<Launch>(op)) else {
            continue;
        };
        let end = ir.terminator(launch);
        if ir.result_users(copy).any(|user| user != end) {
            continue;
        }
        let device = match launch.device(ir) {
            host if *host == *host_alias(0) => core_alias(0),
            host if host == LOCAL_CPU => LOCAL_TPU.to_owned(),
            host => {
                return Err(ir
                    .error(copy, format_args!("is on \"{host}\", whose TPU is not known"))
                    .help(format!("launch it on \"{}\" or \"{LOCAL_CPU}\"", host_alias(0))));
            }
        };
        if ir.results(launch).len() != ir.operands(end).len() {
            return Err(ir.error(launch, "needs one result for each value that it returns"));
        }
        extract(ir, copy.op(), launch, device);
    }
    Ok(())
}

fn extract(ir: &mut Body, copy: Op, launch: Launch, device: String) {
    let end = ir.terminator(launch);
    let returned = ir.operands(end).to_vec();
    let is_kept: Vec<bool> = returned.iter().map(|&it| ir.defining_op(it) != Some(copy)).collect();
    for (index, &value) in returned.iter().enumerate().filter(|&(index, _)| !is_kept[index]) {
        ir.replace_uses(ir.result(launch, index), value);
    }
    ir.retain_operands(end, |index, _| is_kept[index]);
    ir.retain_results(launch, |index| is_kept[index]);

    let mut passed = HashMap::new();
    for (index, input) in ir.operands(copy).to_vec().into_iter().enumerate() {
        if ir.is_defined_inside(input, launch) {
            let outside = *passed.entry(input).or_insert_with(|| {
                ir.push_operand(end, input);
                ir.push_result(launch, ir.ty(input))
            });
            ir.set_operand(copy, index, outside);
        }
    }
    ir.move_after(copy, launch);
    Launch::wrap(ir, device, copy);
}
