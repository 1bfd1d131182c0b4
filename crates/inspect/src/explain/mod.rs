//! Says what the bridge does with a module and why: [`explain`] for each cluster, and [`follow`]
//! for one op.

mod boundary;
mod call_modules;
mod capacity;
mod checkpoint;
mod dynamic;
mod host;
mod json;
mod lite;
mod occurrence;
mod prepare;
mod report;
mod site;
mod stablehlo;
mod step;
mod table;
mod tags;
mod trail;

pub use crate::fit::Tpu;
pub use call_modules::CalledModules;
pub use checkpoint::{CheckpointSummary, CheckpointTensor};
pub use lite::{PlanReport, Summary};
pub use report::Report;
pub use stablehlo::HloSummary;
pub use trail::{NoSuchOp, Trails, follow};

use crate::program::Program;
use crate::verdict::{self, Problem};
use crate::{fit, flow};
use atoll_dialect_device::{Cluster, ClusterFunc};
use atoll_dialect_tf::keys;
use atoll_dialect_tpu::Devices;
use atoll_ir_core::prelude::*;
use atoll_passes::pipelines::{Stage, bridge, is_for_tpu};
use atoll_passes::{Runner, device, tpu};
use report::{ClusterReport, Core};
use site::{Site, Sites};
use step::run;

/// What [`explain_with`] is asked.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether to take a module without TPU clusters as one cluster for one core.
    pub as_tpu: bool,
    /// The TPU that each cluster is to fit. It implies `as_tpu`.
    pub tpu: Option<Tpu>,
    /// The first size of each input that leaves it open.
    pub batch: Option<std::num::NonZeroU32>,
}

/// Runs the bridge on `module`, which must verify, and reports on each cluster that it makes.
/// Fails if the bridge does.
pub fn explain(module: &mut Module) -> Result<Report> {
    explain_with(module, &Options::default())
}

/// [`explain`], with options.
pub fn explain_with(module: &mut Module, options: &Options) -> Result<Report> {
    let is_tpu = is_for_tpu(module);
    let as_tpu = !is_tpu && (options.as_tpu || options.tpu.is_some());
    let batch = options.batch.map(|batch| batch.get().into());
    if let Some(batch) = batch {
        prepare::set_batch(module, batch);
    }
    if !is_tpu {
        prepare::mark_calls(module, as_tpu);
    }
    let unpruned = if is_tpu || as_tpu { None } else { problems_before_pruning(module) };
    let pipeline = bridge(module, Stage::Export);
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
            let Some(entry) = module.lookup(cluster.callee(ir)) else { continue };
            let boundary = boundary::of(ir, cluster, &sites);
            let interface =
                boundary.interface(ir, cluster, replicas.first().map_or(1, Vec::len).max(1));
            clusters.push(ClusterReport {
                name: name.to_string(),
                is_tpu: is_tpu || as_tpu,
                site: Site::of_op(ir, cluster.into()),
                ops: flow::compiled_functions(module, ir, cluster)
                    .iter()
                    .map(|&func| op_count(&module[func]))
                    .sum(),
                replicas,
                boundary,
                estimate: fit::estimate(
                    &Program::new(module, entry),
                    &interface,
                    options.tpu,
                    batch,
                ),
                host: hosts.remove(&number).unwrap_or_default(),
                dynamic: dynamic.remove(&number).unwrap_or_default(),
            });
        }
    }
    let problems = unpruned.unwrap_or_else(|| verdict::judge_for(module, as_tpu));
    let modules = CalledModules::of(module);
    for step in rest {
        run(step, module)?;
    }
    Ok(Report { clusters, problems, modules })
}

/// The problems of `module` as TensorFlow would run it, if the bridge drops ops that XLA would be given.
fn problems_before_pruning(module: &Module) -> Option<Vec<Problem>> {
    let mut copy = verdict::keep_unused(module)?;
    Runner::new().run(&bridge(&copy, Stage::Clustering), &mut copy).ok()?;
    Some(verdict::judge(&copy))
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
