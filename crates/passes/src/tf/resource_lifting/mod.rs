//! Moves the reads and writes of variables out of each cluster, which then works on plain tensors.
//!
//! ```text
//! "tf_device.cluster"() ({                       %old = "tf.ReadVariableOp"(%v)
//!   %old = "tf.ReadVariableOp"(%v)               %new = "tf_device.cluster"() ({
//!   %new = "tf.Neg"(%old)                 =>       %0 = "tf.Neg"(%old)
//!   "tf.AssignVariableOp"(%v, %new)                tf_device.return %0
//!   tf_device.return                             })
//! })                                             "tf.AssignVariableOp"(%v, %new)
//! ```
//!
//! The work goes from the inside out. First each variable gets one name ([`repeats`],
//! [`aliases`]). Then each
//! block is reduced to reads at its start and one write of each variable ([`accesses`]), and those
//! move out of the op that holds the block ([`regions`]) or calls it ([`functions`]). Variables with
//! different names are taken to be different, and one that any other op uses stays where it is.

mod accesses;
mod aliases;
mod functions;
mod handles;
mod order;
mod pruning;
mod regions;
mod repeats;

use super::callees;
use crate::analysis::callee_names;
use crate::prelude::*;
use atoll_dialect_device::Cluster;
use atoll_dialect_tf::ops::is_region_control_flow;
use functions::Functions;
use handles::passes_variables;

/// `--tf-resource-op-lifting`.
pub static RESOURCE_LIFTING: Pass = Pass::per_module(
    "tf-resource-op-lifting",
    "Moves reads and writes of variables out of clusters, through control flow and calls.",
    run,
);

/// `--tf-resource-op-lifting-for-main-function`.
pub static RESOURCE_LIFTING_IN_MAIN: Pass = Pass::per_module(
    "tf-resource-op-lifting-for-main-function",
    "Moves reads and writes of variables out of the control flow and calls of `main`.",
    |module, _| module.lookup("main").map_or(Ok(()), |main| lift_into(module, main)),
);

/// Brings the accesses of the control flow and calls in `func` into its own block.
pub(super) fn lift_into(module: &mut Module, func: Func) -> Result {
    callees::expect_plain(&module[func])?;
    let scope = (func, module[func].root());
    repeats::merge(module, vec![scope]);
    lift_in_functions(module, &mut Functions::default(), |_, _| vec![func])
}

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let mut holders = module.funcs();
    holders.retain(|&func| module[func].contains(Cluster::DEF));
    let mut clusters = Vec::new();
    for &func in &holders {
        clusters.extend(module[func].snapshot::<Cluster>().into_iter().map(|it| (func, it.op())));
    }
    repeats::merge(module, clusters);
    let mut functions = Functions::in_clusters();
    lift_in_functions(module, &mut functions, |module, follow| {
        let bodies = holders.iter().map(|&func| &module[func]);
        let clusters =
            bodies.flat_map(|ir| ir.snapshot::<Cluster>().into_iter().map(move |c| (ir, c)));
        clusters
            .flat_map(|(ir, cluster)| named_inside(module, ir, cluster.into(), follow))
            .collect()
    })?;
    for func in holders {
        module.with_body(func, |ir, module| {
            for cluster in ir.snapshot::<Cluster>() {
                aliases::resolve(module, &mut functions, ir, cluster.into())?;
                aliases::resolve_cluster_results(ir, cluster);
                lift_out_of(module, &mut functions, ir, cluster.into())?;
            }
            Result::Ok(())
        })?;
    }
    Ok(())
}

/// Which of the functions that ops name to go on into.
#[derive(Clone, Copy, PartialEq)]
enum Follow {
    /// Those of every call, branch and loop.
    All,
    /// Those of the control flow and calls that accesses can be lifted out of.
    Lifted,
}

/// Resolves aliases in all that `roots` reach, and lifts in what they reach by control flow and calls.
fn lift_in_functions(
    module: &mut Module,
    functions: &mut Functions,
    roots: impl Fn(&Module, Follow) -> Vec<Func>,
) -> Result {
    let reachable = |follow: Follow| {
        let graph = CallGraph::of_references_by(module, |ir| followed_ops(ir, ir.root(), follow));
        graph.post_order(roots(module, follow))
    };
    let reached = reachable(Follow::All);
    let lifted: HashSet<Func> = reachable(Follow::Lifted).into_iter().collect();
    for func in reached {
        module.with_body(func, |ir, module| {
            aliases::resolve(module, functions, ir, ir.root())?;
            if let Some(block) = ir.single_block()
                && lifted.contains(&func)
            {
                lift_within(module, functions, ir, block)?;
            }
            if callees::is_plain(ir) {
                ir.sync_func_type();
            }
            Result::Ok(())
        })?;
    }
    Ok(())
}

fn named_inside(module: &Module, ir: &Body, op: Op, follow: Follow) -> Vec<Func> {
    followed_ops(ir, op, follow).into_iter().flat_map(|op| module.named_funcs(ir, op)).collect()
}

fn followed_ops(ir: &Body, op: Op, follow: Follow) -> Vec<Op> {
    if !ir.may_name_symbols() {
        return Vec::new();
    }
    let (mut ops, mut walk) = (Vec::new(), ir.nested(op));
    while let Some(op) = walk.next() {
        let is_followed = match follow {
            Follow::All => !callee_names(ir, op).is_empty(),
            Follow::Lifted => passes_variables(ir, op),
        };
        if is_followed {
            ops.push(op);
        }
        if follow == Follow::Lifted && !is_region_control_flow(ir, op) {
            walk.skip_regions();
        }
    }
    ops
}

fn lift_out_of(module: &mut Module, functions: &mut Functions, ir: &mut Body, op: Op) -> Result {
    for index in 0..ir.regions(op).len() {
        let block = ir.region_block(op, index);
        lift_within(module, functions, ir, block)?;
    }
    regions::lift(ir, op)
}

/// Brings the accesses of the control flow and calls in `block` into the block itself.
fn lift_within(
    module: &mut Module,
    functions: &mut Functions,
    ir: &mut Body,
    block: Block,
) -> Result {
    let mut next = ir.first_op(block);
    while let Some(op) = next {
        next = ir.next_op(op);
        match Tf::of(ir, op) {
            Some(Tf::IfRegion | Tf::CaseRegion | Tf::WhileRegion) => {
                lift_out_of(module, functions, ir, op)?;
            }
            Some(Tf::If | Tf::Case) => functions.lift_branches(module, ir, op),
            Some(Tf::While) => functions.lift_loop(module, ir, op)?,
            Some(Tf::PartitionedCall | Tf::StatefulPartitionedCall) => {
                functions.lift_call(module, ir, op);
            }
            _ => {}
        }
    }
    accesses::simplify(ir, block, functions.are_in_clusters);
    Ok(())
}
