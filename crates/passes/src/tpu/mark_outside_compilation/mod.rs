//! Marks for the host the ops of a cluster that XLA cannot compile, if the cluster allows soft
//! placement, and otherwise rejects them.
//!
//! ```text
//! "tf_device.cluster"() ({                 "tf_device.cluster"() ({
//!   %s = "tf.AsString"(%x)            =>     %s = "tf.AsString"(%x) {_xla_outside_compilation = "auto0"}
//! }) {allow_soft_placement = true}         }) {allow_soft_placement = true}
//! ```
//!
//! A variant cannot pass between host and device, so the ops that share one with a marked op are
//! marked too.

mod obstacle;
mod report;

use super::host::{is_bound_for_host, is_marked, marked_ancestor, value_types};

use crate::prelude::*;
use crate::{Pipeline, Runner, remarks};
use atoll_dialect_device::Cluster;
use obstacle::{Obstacle, holds_strings, obstacle};
use report::Rejected;

/// `--tf-mark-ops-for-outside-compilation`.
pub static MARK_OUTSIDE_COMPILATION: Pass = Pass::per_module(
    "tf-mark-ops-for-outside-compilation",
    "Marks for the host the ops of each cluster that XLA cannot compile.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let mut rejected = Vec::new();
    for func in module.funcs() {
        let ir = &mut module[func];
        for cluster in ir.snapshot::<Cluster>() {
            let (requested, unsupported) = scan(ir, cluster);
            if ir.bool_attr(cluster, keys::ALLOW_SOFT_PLACEMENT) == Some(true) {
                mark(ir, &unsupported);
            } else {
                let stuck = unsupported.iter().filter(|&&(op, _)| !is_bound_for_host(ir, op));
                rejected.extend(stuck.map(|&(op, obstacle)| Rejected { func, op, obstacle }));
            }
            if requested || !unsupported.is_empty() {
                spread_along_variants(ir, cluster);
            }
        }
        unmark_nested(ir);
    }
    report::fail_if_any(module, &rejected)
}

/// Fails if there are any `ops`, which use strings on a TPU and are not yet in a cluster.
///
/// The user should learn at once of all that XLA cannot compile. That is known only when calls are
/// inlined, so a copy of the module goes through the `earlier` steps of the bridge, and then this pass.
pub(super) fn refuse_strings(
    module: &Module,
    ops: &[(Func, Op)],
    earlier: fn() -> Pipeline,
) -> Result {
    if ops.is_empty() {
        return Ok(());
    }
    let mut copy = module.clone();
    if Runner::new().run(&earlier(), &mut copy).is_ok() {
        Runner::new().run(&Pipeline::of(&MARK_OUTSIDE_COMPILATION), &mut copy)?;
    }
    let rejected = ops.iter().filter_map(|&(func, op)| {
        let ty = value_types(&module[func], op).find(|&ty| holds_strings(ty))?;
        Some(Rejected { func, op, obstacle: Obstacle::Strings(ty) })
    });
    report::fail_if_any(module, &rejected.collect::<Vec<_>>())
}

/// Whether any op of `cluster` is marked, and the ops that XLA cannot compile, inner ones first.
fn scan(ir: &Body, cluster: Cluster) -> (bool, Vec<(Op, Obstacle)>) {
    let (mut requested, mut unsupported) = (false, Vec::new());
    for op in ir.nested_post(cluster) {
        // An empty mark is not the program's: it comes from expanding the host's computation.
        if let Some(mark) = ir.bytes_attr(op, keys::OUTSIDE_COMPILATION) {
            requested = true;
            if !mark.is_empty() && marked_ancestor(ir, op).is_none() {
                ir.remark(op, || Remark::new(remarks::HOST_REQUESTED, "the program asks for it"));
            }
        }
        unsupported.extend(obstacle(ir, op).map(|obstacle| (op, obstacle)));
    }
    (requested, unsupported)
}

fn mark(ir: &mut Body, unsupported: &[(Op, Obstacle)]) {
    // Outer ops first, so that those which merely go along with one get no remark.
    for (index, &(op, obstacle)) in unsupported.iter().enumerate().rev() {
        if !is_bound_for_host(ir, op) {
            ir.remark(op, || match obstacle {
                Obstacle::NoKernel => {
                    Remark::new(remarks::HOST_NO_KERNEL, "XLA has no kernel for it")
                }
                Obstacle::Strings(ty) => {
                    Remark::new(remarks::HOST_STRING_TYPE, "XLA has no strings").with_types([ty])
                }
            });
        }
        ir.set_attr(op, keys::OUTSIDE_COMPILATION, format!("auto{index}"));
    }
}

/// Marks every op that a chain of variants connects to a marked op of `cluster`.
fn spread_along_variants(ir: &mut Body, cluster: Cluster) {
    let mut pending: Vec<Op> = ir.nested_post(cluster).filter(|&op| is_marked(ir, op)).collect();
    let mut neighbours = Vec::new();
    let mut next = 0;
    while let Some(&marked) = pending.get(next) {
        next += 1;
        let is_variant = |value: &&Value| types::is_variant(ir.ty(**value));
        for op in ir.walk_post(marked) {
            for &value in ir.operands(op).iter().filter(is_variant) {
                neighbours.extend(ir.defining_op(value).map(|producer| (producer, value)));
            }
            for &value in ir.results(op).iter().filter(is_variant) {
                neighbours.extend(ir.users(value).map(|user| (user, value)));
            }
        }
        for (op, value) in neighbours.drain(..) {
            if !ir.has_trait(op, Traits::TERMINATOR) && !is_bound_for_host(ir, op) {
                ir.remark(op, || {
                    let why = format!("it shares a variant with `{}`", ir.name(marked));
                    Remark::new(remarks::HOST_NEIGHBOUR, why).with_types([ir.ty(value)])
                });
                ir.set_attr(op, keys::OUTSIDE_COMPILATION, "auto");
                pending.push(op);
            }
        }
    }
}

/// Unmarks the ops inside marked ops, which go to the host anyway.
fn unmark_nested(ir: &mut Body) {
    if !ir.may_have_attr(keys::OUTSIDE_COMPILATION) {
        return;
    }
    let mut inner = Vec::new();
    let mut walk = ir.all_ops();
    while let Some(op) = walk.next() {
        if !ir.regions(op).is_empty() && is_marked(ir, op) {
            walk.skip_regions();
            inner.extend(ir.nested(op).filter(|&op| is_marked(ir, op)));
        }
    }
    for op in inner {
        ir.remove_attr(op, keys::OUTSIDE_COMPILATION);
    }
}
