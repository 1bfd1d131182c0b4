//! Makes up a list of devices for a module that has none, as one read from a GraphDef does.

use crate::Topology;
use atoll_dialect_device::{DeviceName, Replicate};
use atoll_dialect_tf::{Tf, keys};
use atoll_ir_core::prelude::*;

/// No system is made up with more TPUs than this.
const MAX_TPUS: usize = 1 << 20;

/// The devices of the smallest system that fits the topology, or else the replica count, of the
/// clusters in `module`, and the TPUs that it names. Each task has a CPU; the first, a `TPU_SYSTEM`.
pub fn assumed_devices(module: &Module) -> Vec<String> {
    let mentioned = mentioned_devices(module);
    let names = Vec::from_iter(mentioned.iter().filter_map(|name| DeviceName::parse(name)));
    let tpus = || names.iter().filter(|name| name.kind == Some("TPU"));
    let job = tpus().chain(&names).find_map(|name| name.job).unwrap_or("localhost");
    let count = |part: fn(&DeviceName<'_>) -> Option<u32>| {
        tpus().filter_map(part).max().map_or(1, |last| last as usize + 1)
    };
    let (mut tasks, mut per_task) = (count(|name| name.task), count(|name| name.index));
    for (_, ir) in module.bodies() {
        for op in ir.snapshot_of(&[Tf::TPUReplicateMetadata]) {
            let encoded = ir.bytes_attr(op, keys::TOPOLOGY).filter(|encoded| !encoded.is_empty());
            match encoded.and_then(|encoded| Topology::decode(encoded).ok()) {
                Some(topology) => return system(job, topology.tasks(), topology.tpus_per_task()),
                // The bridge refuses this cluster, so it needs no devices.
                None if ir.int_attr(op, "num_replicas") > Some(Replicate::MAX_REPLICAS as i64) => {}
                None => {
                    let factor =
                        |key| ir.int_attr(op, key).unwrap_or(1).clamp(1, MAX_TPUS as i64) as usize;
                    per_task = per_task.max(
                        (factor("num_replicas") * factor(keys::NUM_CORES_PER_REPLICA))
                            .div_ceil(tasks),
                    );
                }
            }
        }
    }
    tasks = tasks.min(MAX_TPUS);
    system(job, tasks, per_task.min(MAX_TPUS / tasks))
}

fn mentioned_devices(module: &Module) -> IndexSet<&str> {
    let mut all = IndexSet::default();
    for (_, ir) in module.bodies() {
        all.extend(
            (0..ir.func_inputs().len())
                .filter_map(|index| ir.arg_attr(index, keys::ARG_DEVICE)?.as_str()),
        );
        all.extend(ir.all_ops().filter_map(|op| ir.str_attr(op, keys::DEVICE)));
    }
    all
}

fn system(job: &str, tasks: usize, per_task: usize) -> Vec<String> {
    let mut devices = Vec::new();
    for task in 0..tasks {
        let name = |kind, index| format!("/job:{job}/replica:0/task:{task}/device:{kind}:{index}");
        devices.push(name("CPU", 0));
        devices.extend((0..per_task).map(|index| name("TPU", index)));
        devices.extend((task == 0).then(|| name("TPU_SYSTEM", 0)));
    }
    devices
}
