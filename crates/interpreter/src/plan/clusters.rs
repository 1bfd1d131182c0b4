//! The clusters that a block's `TPUReplicateMetadata` ops describe, and the TPUs of any cluster.

use crate::place::{Placement, Tpu};
use atoll_dialect_device::{Cluster as ClusterOp, ClusterFunc};
use atoll_dialect_executor::Island;
use atoll_dialect_tf::keys;
use atoll_dialect_tpu::ops::ReplicateMetadata;
use atoll_dialect_tpu::{Assignment, Devices};
use atoll_ir_core::collections::IndexMap;
use atoll_ir_core::{Attr, Block, Body, Bytes, Op, Result};

/// No cluster is simulated with more replicas.
pub(crate) const MAX_REPLICAS: usize = 1 << 12;

#[derive(Default)]
pub(super) struct Clusters(IndexMap<Bytes, Cluster>);

pub(super) struct Cluster {
    pub(super) metadata: Op,
    pub(super) replicas: u32,
    /// Each replica and logical core with its device. It is empty if the devices are not known.
    pub(super) placements: Vec<Placement>,
}

impl Clusters {
    pub(super) fn in_block(
        ir: &Body,
        block: Block,
        devices: Option<&Devices<'_>>,
    ) -> Result<Clusters> {
        let mut clusters = Clusters::default();
        if !ir.contains(atoll_dialect_tf::Tf::TPUReplicateMetadata) {
            return Ok(clusters);
        }
        for op in ir.ops(block).map(|op| unwrapped(ir, op)) {
            let (Some(metadata), Some(name)) = (ir.cast::<ReplicateMetadata>(op), mark(ir, op))
            else {
                continue;
            };
            let replicas = usize::try_from(metadata.num_replicas(ir)).unwrap_or(0);
            if !(1..=MAX_REPLICAS).contains(&replicas) {
                return Err(
                    ir.error(op, format_args!("can be run with 1 to {MAX_REPLICAS} replicas"))
                );
            }
            let cores = usize::try_from(metadata.num_cores_per_replica(ir)).unwrap_or(1);
            let topology = ir.bytes_attr(op, keys::TOPOLOGY).map_or(&[][..], |bytes| bytes);
            let coordinates =
                ir.attr(op, keys::DEVICE_ASSIGNMENT).and_then(Attr::to_ints).unwrap_or_default();
            let assignment =
                devices.and_then(|all| all.assign(replicas, cores, topology, &coordinates).ok());
            let placements = assignment.as_ref().map(placements).unwrap_or_default();
            clusters.0.insert(
                name.clone(),
                Cluster { metadata: op, replicas: replicas as u32, placements },
            );
        }
        Ok(clusters)
    }

    /// The index of the cluster that `op` is marked for.
    pub(super) fn index_of(&self, ir: &Body, op: Op) -> Option<usize> {
        if self.0.is_empty() { None } else { self.0.get_index_of(mark(ir, op)?) }
    }

    pub(super) fn all(&self) -> impl ExactSizeIterator<Item = &Cluster> {
        self.0.values()
    }
}

impl std::ops::Index<usize> for Clusters {
    type Output = Cluster;

    fn index(&self, index: usize) -> &Cluster {
        &self.0[index]
    }
}

impl Cluster {
    /// The first core of `replica`.
    pub(super) fn tpu(&self, replica: u32) -> Tpu {
        let cores = self.placements.len() / self.replicas as usize;
        let assigned = self.placements.get(replica as usize * cores);
        assigned.map_or(Tpu { task: 0, ordinal: replica }, |placement| placement.tpu)
    }
}

/// The placements of `op`, if it is a cluster that has been formed and not yet compiled.
pub(super) fn formed_placements(
    ir: &Body,
    op: Op,
    devices: Option<&Devices<'_>>,
) -> Vec<Placement> {
    if !ir.isa::<ClusterOp>(op) && !ir.isa::<ClusterFunc>(op) {
        return Vec::new();
    }
    let assignment = devices.and_then(|devices| devices.assign_cluster(ir, op).ok());
    assignment.as_ref().map(placements).unwrap_or_default()
}

fn placements(assignment: &Assignment<'_>) -> Vec<Placement> {
    let mut all = Vec::new();
    for replica in 0..assignment.replicas() {
        for core in 0..assignment.cores() {
            let tpu = Tpu::of(assignment.tpu(replica, core)).unwrap_or_default();
            all.push(Placement::new(
                [assignment.replicas(), assignment.cores()],
                replica,
                core,
                tpu,
            ));
        }
    }
    all
}

/// The name of the cluster that `op` belongs to.
pub(crate) fn mark(ir: &Body, op: Op) -> Option<&Bytes> {
    ir.bytes_attr(op, keys::TPU_REPLICATE).or_else(|| ir.bytes_attr(op, keys::REPLICATION_INFO))
}

/// The op that the island `node` wraps, or else `node`.
pub(crate) fn unwrapped(ir: &Body, node: Op) -> Op {
    Island::op_of(ir, node)
}
