//! Reads from the passes' remarks which ops run on the host, and what passes between it and the device.

use super::site::Site;
use super::tags;
use atoll_dialect_device::Cluster;
use atoll_ir_core::prelude::*;
use atoll_passes::remarks::*;
use std::collections::VecDeque;

#[derive(Default)]
pub(super) struct HostWork {
    pub ops: Vec<HostOp>,
    pub transfers: Vec<Transfer>,
}

pub(super) struct HostOp {
    pub site: Site,
    /// `head`, `middle` or `tail`.
    pub place: &'static str,
    /// `requested`, `no-kernel`, `string-type` or `neighbour`.
    pub reason: &'static str,
    /// The pass's own words for the reason.
    pub detail: String,
    /// The type that the reason is about.
    pub ty: Option<Type>,
}

pub(super) struct Transfer {
    pub is_to_host: bool,
    pub key: String,
    pub types: Vec<Type>,
    /// The last of the host ops that it serves.
    pub site: Site,
}

/// The host's work for each cluster, by the cluster's number.
pub(super) fn work(remarks: &[Remark]) -> HashMap<Option<usize>, HostWork> {
    let mut work: HashMap<_, HostWork> = HashMap::new();
    let mut reasons: HashMap<_, VecDeque<&Remark>> = HashMap::new();
    for remark in remarks {
        let cluster = remark.enclosing.iter().find(|outer| outer.0 == Cluster::DEF.name());
        let cluster = cluster.and_then(|cluster| tags::own(&cluster.1, tags::CLUSTER).next());
        let site = Site::new(remark.op_name, &remark.loc);
        match remark.topic {
            HOST_REQUESTED | HOST_NO_KERNEL | HOST_STRING_TYPE | HOST_NEIGHBOUR => {
                reasons.entry((cluster, site)).or_default().push_back(remark);
            }
            RUNS_AT_HEAD | RUNS_IN_MIDDLE | RUNS_AT_TAIL => {
                // No pass gives a reason for a mark that came with the input, but has no name.
                let asked = Remark::new(HOST_REQUESTED, "the program asks for it");
                let why = reasons
                    .get_mut(&(cluster, site.clone()))
                    .and_then(VecDeque::pop_front)
                    .unwrap_or(&asked);
                work.entry(cluster).or_default().ops.push(HostOp {
                    site,
                    place: remark.topic.trim_start_matches("runs."),
                    reason: why.topic.trim_start_matches("host."),
                    detail: why.detail.clone(),
                    ty: why.types.first().copied(),
                });
            }
            TRANSFER_TO_HOST | TRANSFER_TO_DEVICE => {
                work.entry(cluster).or_default().transfers.push(Transfer {
                    is_to_host: remark.topic == TRANSFER_TO_HOST,
                    key: remark.detail.clone(),
                    types: remark.types.clone(),
                    site,
                })
            }
            _ => {}
        }
    }
    for work in work.values_mut() {
        work.ops.sort_by_key(|op| {
            ["head", "middle", "tail"].iter().position(|&place| place == op.place)
        });
    }
    work
}
