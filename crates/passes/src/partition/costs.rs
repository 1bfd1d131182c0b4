//! Estimates what each op, or each function, costs on its device.
//!
//! ```text
//! tfl.add %a, %b {tac.device = "GPU"} : tensor<100xf32>   =>   ... {tac.cost = 20.0, tac.device = "GPU"}
//! ```

use super::hardware::{HARDWARE, Hardware, does_work};
use crate::prelude::*;
use atoll_dialect_lite::keys;

/// `--tfl-get-op-cost`.
pub static OP_COST: Pass =
    Pass::per_module("tfl-get-op-cost", "Notes the cost of each op on its device.", cost_ops)
        .with_options(&[HARDWARE]);

/// `--tfl-compute-cost`.
pub static SUBGRAPH_COST: Pass = Pass::per_module(
    "tfl-compute-cost",
    "Notes the cost of each function on its device.",
    cost_functions,
)
.with_options(&[HARDWARE]);

fn cost_ops(module: &mut Module, cx: &Context<'_>) -> Result {
    let hardware = Hardware::of_pass(cx, module)?;
    for ir in module.bodies_mut() {
        for op in ir.snapshot_with_attr(keys::DEVICE) {
            if does_work(ir, op)
                && let Some(device) = hardware.device_of(ir, op)?
            {
                set_cost(ir, op, device.cost(ir, op));
            }
        }
    }
    Ok(())
}

/// The function's device counts, whatever its ops say: they may be copies from another device's.
fn cost_functions(module: &mut Module, cx: &Context<'_>) -> Result {
    let hardware = Hardware::of_pass(cx, module)?;
    for ir in module.bodies_mut() {
        if let Some(device) = hardware.device_of(ir, ir.root())? {
            set_cost(ir, ir.root(), ir.all_ops().fold(0.0, |sum, op| sum + device.cost(ir, op)));
        }
    }
    Ok(())
}

fn set_cost(ir: &mut Body, op: Op, cost: f32) {
    ir.set_attr(op, keys::COST, Attr::float(cost.into(), Type::F32));
}
