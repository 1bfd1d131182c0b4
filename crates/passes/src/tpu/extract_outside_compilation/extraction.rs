//! The state that the parts of the pass share while they move one cluster's ops.

use super::channels::Host;
use crate::prelude::*;
use atoll_dialect_device::{Cluster, ParallelExecute, Return};
use atoll_ir_core::Registry;

pub(super) struct Extraction<'a> {
    pub ir: &'a mut Body,
    pub registry: &'a Registry,
    pub cluster: Cluster,
    /// One for each logical core. Only mapped ops run on any but the first.
    pub hosts: Vec<Host>,
    /// The first host's copies of branches and loops, each with those for the other hosts.
    pub other_copies: HashMap<Op, Vec<Op>>,
    /// The indices of the cluster's results that the host returns instead, in that order.
    pub host_results: Vec<usize>,
    next_channel: usize,
}

impl<'a> Extraction<'a> {
    pub(super) fn new(
        ir: &'a mut Body,
        registry: &'a Registry,
        cluster: Cluster,
        hosts: Vec<Host>,
    ) -> Self {
        let (other_copies, host_results) = (HashMap::new(), Vec::new());
        Extraction { ir, registry, cluster, hosts, other_copies, host_results, next_channel: 0 }
    }
    /// Puts the cluster into the last region of `parallel`, which takes over its results.
    pub(super) fn finish(self, parallel: ParallelExecute) {
        let Extraction { ir, cluster, hosts, host_results, .. } = self;
        let (end, launch) = (ir.terminator(cluster), hosts[0].launch);
        let mut stays = vec![true; ir.results(cluster).len()];
        let hand_over = |ir: &mut Body, index: usize| {
            let old = ir.result(cluster, index);
            let new = ir.push_result(parallel, ir.ty(old));
            ir.replace_uses(old, new);
        };
        for index in host_results {
            stays[index] = false;
            hand_over(ir, index);
            ir.push_operand(ir.terminator(launch), ir.operand(end, index));
            let result = ir.push_result(launch, ir.ty(ir.result(cluster, index)));
            ir.push_operand(ir.block_terminator(ir.region_block(parallel, 0)), result);
        }
        for index in (0..stays.len()).filter(|&index| stays[index]) {
            hand_over(ir, index);
        }
        ir.retain_results(cluster, |index| stays[index]);
        ir.retain_operands(end, |index, _| stays[index]);

        let (block, results) =
            (ir.region_block(parallel, hosts.len()), ir.results(cluster).to_vec());
        let mut b = ir.at_end(block).located_as(cluster);
        b.insert(cluster);
        Return::build(&mut b, &results);
        if !hosts[0].has_transfers(ir) {
            for host in &hosts {
                host.drop_placeholders(ir);
            }
        }
    }

    pub(super) fn new_channel(&mut self) -> usize {
        self.next_channel += 1;
        self.next_channel - 1
    }
}
