//! Moves the marked ops of a cluster to the host, which runs them beside the cluster and exchanges
//! values with it through channels.
//!
//! ```text
//! cluster {                                         parallel_execute {
//!   %a = "tf.A"()                                     launch "CPU" {
//!   %b = "tf.B"(%a) {_xla_outside_compilation}  =>      %a = "tf._XlaRecvAtHost"(%key)
//!   "tf.C"(%b)                                          %b = "tf.B"(%a)
//! }                                                     "tf._XlaSendFromHost"(%b, %key)
//!                                                     }
//!                                                   }, {
//!                                                     cluster {
//!                                                       %a = "tf.A"()
//!                                                       %b = "tf._XlaHostComputeMlir"(%a)
//!                                                       "tf.C"(%b)
//!                                                     }
//!                                                   }
//! ```
//!
//! The host gets its own copy of each branch and loop around a marked op (`control_flow`). Blocks
//! then move from the inside out, one step at a time (`steps`), and each step talks to the device
//! (`channels`), on every core if the op is mapped over shards (`shards`).

mod channels;
mod control_flow;
mod extraction;
mod shards;
mod steps;

use super::host::{
    check_returns, devices, is_marked, is_transferable, marked_ancestor, marked_ops,
};
use crate::prelude::*;
use crate::remarks;
use atoll_dialect_device::{Cluster, Launch, ParallelExecute, Replicate, Return};
use atoll_dialect_tf::ops::is_region_control_flow;
use atoll_dialect_tpu::Devices;
use atoll_ir_core::Registry;
use channels::Host;
use extraction::Extraction;

/// `--tf-extract-outside-compilation`.
pub static EXTRACT_OUTSIDE_COMPILATION: Pass = Pass::per_module(
    "tf-extract-outside-compilation",
    "Moves the marked ops of each cluster to the host, to run beside the cluster.",
    run,
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let devices = devices(module, cx.module_attrs())?;
    for ir in module.bodies_mut() {
        let marked = marked_ops(ir);
        check_not_nested(ir, &marked)?;
        let with_marks: HashSet<Cluster> =
            marked.iter().filter_map(|&op| ir.enclosing(op)).collect();
        for cluster in ir.snapshot::<Cluster>() {
            if with_marks.contains(&cluster) {
                extract(ir, cluster, &devices, cx.registry())?;
            }
            check_results(ir, cluster)?;
        }
        if !marked.is_empty() {
            for op in marked_ops(ir) {
                ir.remove_attr(op, keys::OUTSIDE_COMPILATION);
            }
        }
    }
    Ok(())
}

fn check_not_nested(ir: &Body, marked: &[Op]) -> Result {
    let Some((op, outer)) = marked.iter().find_map(|&op| Some((op, marked_ancestor(ir, op)?)))
    else {
        return Ok(());
    };
    let error = ir.error(op, "is marked for the host inside an op that is marked too");
    let error = error.note(ir.loc(outer), "this op takes everything inside it to the host");
    Err(error.help("run `--tf-mark-ops-for-outside-compilation` first"))
}

fn check_results(ir: &Body, cluster: Cluster) -> Result {
    let Some(index) =
        ir.results(cluster).iter().position(|&result| !is_transferable(ir.ty(result)))
    else {
        return Ok(());
    };
    let ty = ir.ty(ir.result(cluster, index));
    let mut error = ir.error(cluster, format!("returns `{ty}`, which a compiled program cannot"));
    if let Some(&value) = ir.operands(ir.terminator(cluster)).get(index) {
        error = error.note(ir.value_loc(value), "the value is made here");
    }
    Err(error.help("make the value outside the cluster, or in `tf.tpu.outside_compilation`"))
}

fn extract(ir: &mut Body, cluster: Cluster, devices: &Devices<'_>, registry: &Registry) -> Result {
    let is_replicated = ir.enclosing::<Replicate>(cluster).is_some();
    let names = if devices.has_tpu() {
        devices.hosts_of(ir, cluster.into())?
    } else {
        vec![devices.host_of(ir, cluster.into())?]
    };
    if names.is_empty() {
        return Err(ir.error(cluster, "needs at least one core"));
    }
    check_returns(ir, cluster)?;
    let marked: Vec<Op> = ir.nested(cluster).filter(|&op| is_marked(ir, op)).collect();
    shards::check_all_or_none(ir, &marked)?;
    for op in marked {
        let around = ir.ancestors(op).take_while(|&outer| outer != cluster.into());
        let is_followed = |outer| is_region_control_flow(ir, outer);
        if around.into_iter().all(is_followed) {
            ir.remark(op, || {
                Remark::new(remarks::RUNS_IN_MIDDLE, "it must run between ops of the device")
            });
        }
    }

    let parallel = ParallelExecute::build(&mut ir.before(cluster), names.len() + 1, &[]);
    let mut hosts = Vec::new();
    for (core, name) in names.into_iter().enumerate() {
        let block = ir.region_block(parallel, core);
        let mut b = ir.at_end(block).located_as(cluster);
        let launch = Launch::build(&mut b, name, |_| []);
        Return::build(&mut b, &[]);
        hosts.push(Host::new(ir, launch, cluster.into(), core, is_replicated));
    }

    let mut extraction = Extraction::new(ir, registry, cluster, hosts);
    extraction.split_control_flow()?;
    let ends: Vec<Op> =
        extraction.hosts.iter().map(|host| extraction.ir.terminator(host.launch)).collect();
    extraction.move_block(extraction.ir.body(cluster), &ends)?;
    extraction.finish(parallel);
    Ok(())
}
