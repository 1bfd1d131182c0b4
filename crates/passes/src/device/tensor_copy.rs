//! Erases the identities that copy nothing from one device to another.
//!
//! ```text
//! %a = "tf.A"() {device = "gpu"}                   %a = "tf.A"() {device = "gpu"}
//! %b = "tf.Identity"(%a) {device = "gpu"}     =>   %c = "tf.Identity"(%a) {device = "cpu"}
//! %c = "tf.Identity"(%b) {device = "cpu"}
//! ```

use crate::prelude::*;
use atoll_dialect_device::users::can_take;

/// `--tf-tensor-device-copy`.
pub static TENSOR_COPY: Pass = Pass::per_function(
    "tf-tensor-device-copy",
    "Erases identities whose inputs are on their device already.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for kind in [Tf::Identity, Tf::IdentityN] {
        for op in ir.snapshot_of(&[kind]) {
            let (device, inputs) = (ir.bytes_attr(op, keys::DEVICE), ir.operands(op));
            if inputs.len() == ir.results(op).len()
                && inputs.iter().all(|&input| needs_no_copy(ir, input, device))
                && ir.results(op).iter().zip(inputs).all(|(&old, &new)| can_take(ir, old, new))
            {
                let inputs = inputs.to_vec();
                ir.replace_op(op, &inputs);
            }
        }
    }
    Ok(())
}

fn needs_no_copy(ir: &Body, value: Value, device: Option<&Bytes>) -> bool {
    let home = match (ir.defining_op(value), ir.func_arg_index(value)) {
        // The runtime itself moves a TPU program's outputs to where they are used.
        (Some(op), _)
            if matches!(
                Tf::of(ir, op),
                Some(Tf::TPUExecute | Tf::TPUExecuteAndUpdateVariables)
            ) =>
        {
            None
        }
        (Some(op), _) => ir.attr(op, keys::DEVICE),
        (None, Some(index)) => ir.arg_attr(index, keys::ARG_DEVICE),
        (None, None) => return false,
    };
    home.and_then(Attr::as_bytes).is_none_or(|home| Some(home) == device)
}
