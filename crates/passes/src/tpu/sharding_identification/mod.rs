//! Works out how each input and output of a cluster is divided among the cores of a replica.
//!
//! ```text
//! cluster_func(%x) {func = @f}              cluster_func(%x) {func = @f,
//!                                             input_sharding_configuration = [S],
//! func @f(%x) {                        =>     output_sharding_configuration = [DEFAULT]}
//!   %0 = XlaSharding(%x) {S}
//!   return Sum(%0)                          func @f(%x {mhlo.sharding = S}) -> ({mhlo.sharding = DEFAULT})
//! }
//! ```
//!
//! A partitioned input or output around the cluster decides first, then the nearest annotation
//! inside it, then the argument or result that shares the tensor's memory. The default is
//! replicated under SPMD, and otherwise the first core.

mod annotations;
mod search;
mod shardings;

use crate::prelude::*;
use annotations::Annotations;
use atoll_dialect_device::{ClusterFunc, ParallelExecute, Return};
use atoll_dialect_tf::ops::{AssignVariable, ReadVariable};
use atoll_dialect_tpu::Sharding;
use atoll_dialect_tpu::ops::{PartitionedInput, PartitionedOutput};
use atoll_ir_core::Key;
use shardings::{Shardings, declared};
use std::iter::zip;

/// `--tf-tpu-sharding-identification`.
pub static SHARDING_IDENTIFICATION: Pass = Pass::per_module(
    "tf-tpu-sharding-identification",
    "Records on each cluster how its inputs and outputs are divided among cores.",
    run,
);

/// On a function's argument or result, how it is divided among cores.
const SHARDING: Key = "mhlo.sharding";

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    for func in module.funcs() {
        for cluster in module[func].snapshot::<ClusterFunc>() {
            identify(module, func, cluster)?;
        }
    }
    Ok(())
}

fn identify(module: &mut Module, func: Func, cluster: ClusterFunc) -> Result {
    let ir = &module[func];
    let callee = defined_callee(module, ir, cluster)?;
    let Some(cores) = ir.int_attr(cluster, keys::NUM_CORES_PER_REPLICA) else {
        return Err(ir.error(cluster, "needs the integer attribute `num_cores_per_replica`"));
    };
    let outside = Shardings {
        args: ir.operands(cluster).iter().map(|&value| of_partitioned_input(ir, value)).collect(),
        results: ir
            .results(cluster)
            .iter()
            .map(|&value| of_partitioned_output(ir, value))
            .collect(),
    };
    let mut found = outside.clone();
    Annotations::new(module, cores).complete(callee, &mut found).map_err(|error| {
        ir.error(cluster, "has a tensor whose sharding is unclear")
            .note(error.loc(), error.message())
    })?;
    found.follow_aliases(&module[callee]).map_err(|why| ir.error(cluster, why))?;

    let mut uses_spmd = ir.bool_attr(cluster, keys::USE_SPMD) == Some(true);
    if !found.can_be_compiled(&module[callee], uses_spmd) {
        (found, uses_spmd) = (outside, false);
        found.follow_aliases(&module[callee]).map_err(|why| ir.error(cluster, why))?;
        module[func].set_attr(cluster, keys::USE_SPMD, false);
    }

    let default = if uses_spmd { Sharding::replicated() } else { Sharding::maximal(0) };
    let default = Bytes::from(default.encode());
    let or_default = |list: Vec<Option<Bytes>>| -> Vec<Bytes> {
        list.into_iter().map(|known| known.unwrap_or_else(|| default.clone())).collect()
    };
    let (args, results) = (or_default(found.args), or_default(found.results));
    let function = &mut module[callee];
    function.set_all_arg_attrs(annotated(function.all_arg_attrs(), &args));
    function.set_all_result_attrs(annotated(function.all_result_attrs(), &results));
    module[func].set_attr(cluster, keys::INPUT_SHARDING, Attr::array(args));
    module[func].set_attr(cluster, keys::OUTPUT_SHARDING, Attr::array(results));
    Ok(())
}

fn defined_callee(module: &Module, ir: &Body, cluster: ClusterFunc) -> Result<Func> {
    let name = cluster.callee(ir);
    let fits = |callee: &Body| {
        !callee.is_declaration()
            && callee.func_inputs().len() == ir.operands(cluster).len()
            && callee.func_results().len() == ir.results(cluster).len()
    };
    module.lookup(name).filter(|&callee| fits(&module[callee])).ok_or_else(|| {
        ir.error(cluster, format!("needs a body for `@{name}`, with as many arguments and results"))
    })
}

fn annotated(attrs: Vec<Dict>, shardings: &[Bytes]) -> Vec<Dict> {
    zip(attrs, shardings).map(|(attrs, sharding)| attrs.with(SHARDING, sharding)).collect()
}

/// The sharding of the partitioned input that `value` is, or is read from.
fn of_partitioned_input(ir: &Body, value: Value) -> Option<Bytes> {
    let value = ir.defined_by::<ReadVariable>(value).map_or(value, |read| read.resource(ir));
    of_partitioned_op(ir, ir.defined_by::<PartitionedInput>(value)?.op())
}

/// The sharding of the partitioned output or variable that alone takes `value`.
fn of_partitioned_output(ir: &Body, value: Value) -> Option<Bytes> {
    let mut at = ir.only_use(value)?;
    // A cluster with ops for the host gives its results through the `parallel_execute` around both.
    if let Some(outer) = ir.parent_op(at.op).and_then(|op| ir.cast::<ParallelExecute>(op))
        && ir.isa::<Return>(at.op)
    {
        let region = (0..ir.regions(outer).len())
            .find(|&index| ir.parent_block(at.op) == Some(ir.region_block(outer, index)))?;
        at = ir.only_use(outer.region_results(ir, region)[at.index])?;
    }
    let user = at.op;
    match ir.cast::<AssignVariable>(user) {
        Some(write) => {
            of_partitioned_op(ir, ir.defined_by::<PartitionedInput>(write.resource(ir))?.op())
        }
        None => of_partitioned_op(ir, ir.cast::<PartitionedOutput>(user)?.op()),
    }
}

fn of_partitioned_op(ir: &Body, op: Op) -> Option<Bytes> {
    if ir.has_attr(op, keys::XLA_SHARDING) { declared(ir, op) } else { None }
}
