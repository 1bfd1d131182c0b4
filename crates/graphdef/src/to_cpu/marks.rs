//! Removes the devices and attributes that mean something only on a TPU system.

use crate::colocation::Class;
use crate::graph::program::{Function, Program};
use atoll_dialect_device::DeviceName;
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;
use atoll_proto::Attrs;

/// What the names of such attributes start with.
const MARKS: [&str; 9] = [
    "_tpu_",
    keys::REPLICATION_INFO,
    keys::COMPILE_DEVICE_TYPE,
    keys::OUTSIDE_COMPILATION,
    keys::XLA_SHARDING,
    keys::ICI_WEIGHT_DISTRIBUTION,
    "_pivot_for_cluster",
    "_xla_inferred_shapes",
    "_composite_device",
];

pub(super) fn remove(program: &mut Program) {
    for function in program.ids() {
        let Function { def, body, arguments, .. } = &mut program[function];
        let arguments: HashSet<String> =
            arguments.iter().map(|&id| body[id].name.clone()).collect();
        for id in body.ids() {
            let exists = |name: &str| body.find(name).is_some() || arguments.contains(name);
            let class = Class::without_missing(&body[id], exists);
            let node = &mut body[id];
            if let Some(class) = class {
                class.put(node);
            }
            if !is_local(&node.device) {
                node.device.clear();
            }
            remove_marks(&mut node.attr);
        }
        remove_marks(&mut def.attr);
        for argument in def.arg_attr.values_mut() {
            remove_marks(&mut argument.attr);
        }
    }
}

fn remove_marks(attrs: &mut Attrs) {
    attrs.retain(|key, _| !MARKS.iter().any(|mark| key.starts_with(mark)));
}

/// Whether a lone machine with no TPU may have this device.
fn is_local(device: &str) -> bool {
    DeviceName::parse(device).is_none_or(|name| {
        name.job.is_none_or(|job| job == "localhost")
            && name.task.max(name.replica).unwrap_or(0) == 0
            && name.kind.is_none_or(|kind| !kind.contains("TPU") && kind != "COMPOSITE")
    })
}
