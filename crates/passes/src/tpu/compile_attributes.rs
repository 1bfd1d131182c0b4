//! Converts between the attributes by which Python marks ops for compilation, and the bridge's.
//!
//! ```text
//! {_tpu_replicate = "c"}            <=>   {_replication_info = "c", _xla_compile_device_type = "TPU"}
//! {_XlaMustCompile = true,           =>   {_xla_compile_device_type = "GPU",
//!  device = "/device:GPU:0"}               device = "/device:GPU:0"}
//! ```

use crate::prelude::*;
use atoll_dialect_device::DeviceName;

/// `--tf-canonicalize-compile-and-replicate-attributes`.
pub static CANONICALIZE_COMPILE_ATTRIBUTES: Pass = Pass::per_function(
    "tf-canonicalize-compile-and-replicate-attributes",
    "Replaces `_tpu_replicate` and `_XlaMustCompile` with the attributes that the bridge reads.",
    canonicalize,
);

/// `--tf-convert-to-legacy-compile-and-replicate-attributes`.
pub static LEGACY_COMPILE_ATTRIBUTES: Pass = Pass::per_function(
    "tf-convert-to-legacy-compile-and-replicate-attributes",
    "Replaces the bridge's replication attributes with `_tpu_replicate`.",
    to_legacy,
);

fn canonicalize(ir: &mut Body, _: &Context<'_>) -> Result {
    if ir.may_have_attr(keys::TPU_REPLICATE) || ir.may_have_attr(keys::XLA_MUST_COMPILE) {
        let ops = ir.unordered_ops().chain([ir.root()]);
        let ops: Vec<Op> = ops.filter(|&op| !ir.attrs(op).is_empty()).collect();
        ir.map_attrs(&ops, |_, attrs| canonical(attrs));
    }
    Ok(())
}

fn canonical(attrs: &Dict) -> Dict {
    let mut new =
        attrs.filtered(|key, _| key != keys::TPU_REPLICATE && key != keys::XLA_MUST_COMPILE);
    if let Some(cluster) = attrs.get(keys::TPU_REPLICATE) {
        new = new
            .with(keys::REPLICATION_INFO, cluster.clone())
            .with(keys::COMPILE_DEVICE_TYPE, "TPU");
    }
    let must_compile = attrs.get(keys::XLA_MUST_COMPILE).and_then(Attr::as_bool) == Some(true);
    if must_compile && !new.contains(keys::COMPILE_DEVICE_TYPE) {
        let device = attrs.get(keys::DEVICE).and_then(Attr::as_str).and_then(DeviceName::parse);
        new = new.with(keys::COMPILE_DEVICE_TYPE, device.and_then(|it| it.kind).unwrap_or(""));
    }
    new
}

fn to_legacy(ir: &mut Body, _: &Context<'_>) -> Result {
    for op in ir.walk_post(ir.root()).collect::<Vec<_>>() {
        expect_paired_marks(ir, op)?;
        if let Some(cluster) = ir.remove_attr(op, keys::REPLICATION_INFO) {
            ir.remove_attr(op, keys::COMPILE_DEVICE_TYPE);
            ir.set_attr(op, keys::TPU_REPLICATE, cluster);
        }
    }
    Ok(())
}

/// Checks the attributes that mark `op` for compilation.
/// Once clusters are formed, a device type also needs the name of a cluster.
pub(super) fn expect_paired_marks(ir: &Body, op: Op) -> Result {
    let has = |key| ir.bytes_attr(op, key).is_some();
    if has(keys::COMPILE_DEVICE_TYPE) && !has(keys::REPLICATION_INFO) {
        return Err(ir
            .error(op, "has `_xla_compile_device_type`, but no `_replication_info`")
            .help("name its cluster in `_replication_info`, or remove the device type"));
    }
    expect_valid_marks(ir, op)
}

pub(super) fn expect_valid_marks(ir: &Body, op: Op) -> Result {
    let device_type = ir.bytes_attr(op, keys::COMPILE_DEVICE_TYPE);
    match (ir.bytes_attr(op, keys::REPLICATION_INFO), device_type) {
        (Some(_), None) => Err(ir
            .error(op, "has `_replication_info`, but no `_xla_compile_device_type`")
            .help("add `_xla_compile_device_type = \"TPU\"`")),
        (Some(cluster), _) if cluster.is_empty() => {
            Err(ir.error(op, "has an empty `_replication_info`").help("name its cluster there"))
        }
        (_, Some(kind)) if !matches!(kind.as_str(), Some("" | "CPU" | "GPU" | "TPU")) => Err(ir
            .error(op, format_args!("cannot be compiled for a \"{kind}\""))
            .help("`_xla_compile_device_type` is \"CPU\", \"GPU\", \"TPU\" or empty")),
        _ => Ok(()),
    }
}
