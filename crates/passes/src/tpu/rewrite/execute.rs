//! Puts a run of the compiled program on each core in the place of a cluster.

use super::inputs::distribute;
use super::metadata::Interface;
use super::outputs::Outputs;
use crate::prelude::*;
use atoll_dialect_device::{ClusterFunc, Launch, ParallelExecute, Return};
use atoll_dialect_tf::ops::ReadVariable;
use atoll_dialect_tpu::ops::{Execute, PartitionedInput, PartitionedOutput};

/// Partitioned ops vanish with the cluster, so nothing may stand between them and it.
pub(super) fn check_partitioned_ops(ir: &Body, cluster: ClusterFunc, outer: Op) -> Result {
    let users: IndexSet<Op> = ir.result_users(outer).collect();
    for user in users {
        if let Some(divided) = ir.result_users(user).find(|&op| ir.isa::<PartitionedOutput>(op)) {
            return Err(ir
                .error(divided, "must take a result of the cluster directly")
                .note(ir.loc(user), "this stands between them")
                .help("move that op into the TPU computation"));
        }
    }
    for read in ir.operands(cluster).iter().filter_map(|&it| ir.defined_by::<ReadVariable>(it)) {
        if let Some(variable) = ir.defined_by::<PartitionedInput>(read.resource(ir)) {
            return Err(ir
                .error(variable, "joins the parts of a variable that is read whole")
                .note(ir.loc(read), "it is read here")
                .help("run `--tf-tpu-resource-partition` first; it needs an SPMD cluster"));
        }
    }
    Ok(())
}

/// Replaces `outer`, which is `cluster` or its `parallel_execute`. `tpus` and `keys` have the
/// device and the program of each core.
pub(super) fn replace(
    ir: &mut Body,
    cluster: ClusterFunc,
    outer: Op,
    interface: &Interface,
    tpus: &[String],
    keys: &[Value],
) -> Result {
    let (cores, loc) = (tpus.len(), ir.loc(cluster).clone());
    let hosts = Hosts::around(ir, cluster, outer);
    let values = ir.results(outer)[hosts.results_before..][..interface.outputs.len()].to_vec();
    let outputs = Outputs::plan(ir, cluster, &values, &interface.outputs, cores)?;
    let mut b = ir.before(outer).located(loc.clone());
    let args = distribute(&mut b, cluster, &interface.inputs, cores)?;

    let mut launches = Vec::with_capacity(cores);
    for (core, tpu) in tpus.iter().enumerate() {
        launches.push(Launch::build(&mut b, tpu.as_str(), |b| {
            let execute = Execute::build(b, &args[core], keys[core], &outputs.types[core]);
            execute.outputs(b).to_vec()
        }));
    }
    let results = match launches[..] {
        [only] if hosts.is_empty() => vec![ir.results(only).to_vec()],
        _ => hosts.run_beside(ir, outer, &launches),
    };
    outputs.assemble(&mut ir.before(outer).located(loc), &results);
    erase(ir, cluster, outer);
    Ok(())
}

/// The other regions of the cluster's `parallel_execute`.
#[derive(Default)]
struct Hosts {
    before: Vec<Region>,
    after: Vec<Region>,
    /// How many results come before the cluster's, and how many after.
    results_before: usize,
    results_after: usize,
}

impl Hosts {
    fn around(ir: &Body, cluster: ClusterFunc, outer: Op) -> Self {
        let own = match ir.parent_region(cluster) {
            Some(own) if outer != cluster.op() => own,
            _ => return Hosts::default(),
        };
        let (before, rest) = ir.regions(outer).split_at(ir.region_index(own));
        let count = |regions: &[Region]| {
            let ends = regions.iter().map(|&region| ir.block_terminator(ir.blocks(region)[0]));
            ends.map(|end| ir.operands(end).len()).sum()
        };
        Hosts {
            before: before.to_vec(),
            after: rest[1..].to_vec(),
            results_before: count(before),
            results_after: count(&rest[1..]),
        }
    }

    fn is_empty(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }

    /// Moves these regions and `launches` into a new `parallel_execute`, and returns the results
    /// that stand for each launch's.
    fn run_beside(&self, ir: &mut Body, outer: Op, launches: &[Launch]) -> Vec<Vec<Value>> {
        let old = ir.results(outer).to_vec();
        let new = ParallelExecute::build(&mut ir.before(outer), 0, &[]);
        let adopt = |ir: &mut Body, regions: &[Region], results: &[Value]| {
            for &region in regions {
                let target = ir.add_region(new);
                ir.move_blocks(region, target);
            }
            for &result in results {
                let successor = ir.push_result(new, ir.ty(result));
                ir.replace_uses(result, successor);
            }
        };
        adopt(ir, &self.before, &old[..self.results_before]);
        let mut results = Vec::with_capacity(launches.len());
        for &launch in launches {
            let (block, values) = (ir.add_body(new, &[]), ir.results(launch).to_vec());
            let mut b = ir.at_end(block).located_as(launch);
            b.insert(launch);
            Return::build(&mut b, &values);
            results.push(values.iter().map(|&value| ir.push_result(new, ir.ty(value))).collect());
        }
        adopt(ir, &self.after, &old[old.len() - self.results_after..]);
        results
    }
}

/// Erases `outer`, with the partitioned ops that served only it.
fn erase(ir: &mut Body, cluster: ClusterFunc, outer: Op) {
    let is_own = |&&input: &&Value| ir.only_use(input).is_some();
    let inputs = ir.operands(cluster).iter().filter(is_own);
    let mut ops: Vec<Op> = ir.result_users(outer).chain([outer]).collect();
    ops.extend(inputs.filter_map(|&input| ir.defined_by::<PartitionedInput>(input)).map(View::op));
    for op in ops {
        ir.erase(op);
    }
}
