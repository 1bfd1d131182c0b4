//! Says what the bridge does with a module and why: [`explain`] for each cluster, and [`follow`]
//! for one op.

mod boundary;
mod dynamic;
mod host;
mod json;
mod occurrence;
mod report;
mod site;
mod step;
mod table;
mod tags;
mod trail;

pub use report::Report;
pub use trail::{NoSuchOp, Trails, follow};

use crate::flow;
use atoll_dialect_device::{Cluster, ClusterFunc};
use atoll_dialect_tf::keys;
use atoll_dialect_tpu::Devices;
use atoll_ir_core::prelude::*;
use atoll_passes::pipelines::{Stage, bridge, is_for_tpu};
use atoll_passes::{device, tpu};
use report::{ClusterReport, Core};
use site::{Site, Sites};
use step::run;

/// Runs the bridge on `module`, which must verify, and reports on each cluster that it makes.
/// Fails if the bridge does.
pub fn explain(module: &mut Module) -> Result<Report> {
    let (pipeline, is_tpu) = (bridge(module, Stage::Export), is_for_tpu(module));
    let (clustering, rest) =
        pipeline.steps().split_at(bridge(module, Stage::Clustering).steps().len());
    let remarks = module.listen();
    let (mut numbered, mut dynamic) = (0, None);
    for step in clustering {
        number_clusters(module, &mut numbered);
        // The last moment at which a cluster is in one piece, with its host ops still in it.
        let splits = [&tpu::MARK_OUTSIDE_COMPILATION, &device::CLUSTER_OUTLINING];
        if splits.iter().any(|&pass| std::ptr::eq(pass, step.pass())) {
            dynamic.get_or_insert_with(|| dynamic::origins(module));
        }
        run(step, module)?;
    }
    let (mut dynamic, mut hosts) = (dynamic.unwrap_or_default(), host::work(&remarks.take()));
    let (mut clusters, devices) = (Vec::new(), Devices::of(module.attrs()));
    for (_, ir) in module.bodies() {
        let sites = Sites::of(ir);
        for cluster in ir.snapshot::<ClusterFunc>() {
            let number = tags::own(ir.loc(cluster), tags::CLUSTER).next();
            let name = ir.bytes_attr(cluster, keys::REPLICATION_INFO).unwrap_or(cluster.callee(ir));
            let replicas = match &devices {
                _ if !is_tpu => Vec::new(),
                Ok(devices) => replicas(ir, cluster, devices)?,
                Err(error) => return Err(module.error(error.to_string())),
            };
            clusters.push(ClusterReport {
                name: name.to_string(),
                is_tpu,
                site: Site::of_op(ir, cluster.into()),
                ops: flow::compiled_functions(module, ir, cluster)
                    .iter()
                    .map(|&func| op_count(&module[func]))
                    .sum(),
                replicas,
                boundary: boundary::of(ir, cluster, &sites),
                host: hosts.remove(&number).unwrap_or_default(),
                dynamic: dynamic.remove(&number).unwrap_or_default(),
            });
        }
    }
    for step in rest {
        run(step, module)?;
    }
    Ok(Report { clusters })
}

/// Gives each cluster that is new, or a copy of another, a number by which remarks are matched to it.
fn number_clusters(module: &mut Module, count: &mut usize) {
    let mut seen = HashSet::new();
    for ir in module.bodies_mut() {
        for cluster in ir.snapshot::<Cluster>() {
            let number = tags::own(ir.loc(cluster), tags::CLUSTER).next();
            if !number.is_some_and(|number| seen.insert(number)) {
                tags::add(ir, cluster.into(), tags::CLUSTER, *count);
                *count += 1;
            }
        }
    }
}

fn op_count(ir: &Body) -> usize {
    ir.nested(ir.root()).filter(|&op| !ir.has_trait(op, Traits::TERMINATOR)).count()
}

fn replicas(ir: &Body, cluster: ClusterFunc, devices: &Devices<'_>) -> Result<Vec<Vec<Core>>> {
    let assignment = devices.assign_cluster(ir, cluster.into())?;
    let core = |replica, core| Core {
        device: assignment.tpu(replica, core).to_string(),
        host: assignment.host(replica, core).to_string(),
    };
    let replica = |replica| (0..assignment.cores()).map(|index| core(replica, index)).collect();
    Ok((0..assignment.replicas()).map(replica).collect())
}
