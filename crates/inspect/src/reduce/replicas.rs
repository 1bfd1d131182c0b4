//! Drops replicas, both before clusters are formed and after, and the inputs that none uses.

use super::targets::{by_function, find};
use crate::flow;
use atoll_dialect_device::Replicate;
use atoll_dialect_tf::keys;
use atoll_dialect_tpu::ops::{ReplicateMetadata, ReplicatedInput, ReplicatedOutput};
use atoll_ir_core::prelude::*;

/// The numbers of replicas to try, as targets of which the reducer tries the last first.
pub(super) fn counts(module: &Module) -> Vec<usize> {
    let counts = find(module, |ir, op| match ir.cast::<ReplicateMetadata>(op) {
        Some(metadata) => usize::try_from(metadata.num_replicas(ir)).ok(),
        None => ir.cast::<Replicate>(op).map(|replicate| replicate.n(ir)),
    });
    let most = counts.iter().map(|count| count.1).max().unwrap_or(0);
    let mut counts = vec![most.saturating_sub(1), most / 2, 2, 1];
    counts.retain(|count| (1..most).contains(count));
    counts
}

/// Leaves at most the least of `counts` replicas everywhere.
pub(super) fn lower(module: &mut Module, counts: &[usize]) {
    let Some(&count) = counts.iter().min() else { return };
    for ir in module.bodies_mut() {
        for op in ir.all_ops().collect::<Vec<_>>() {
            if let Some(replicate) = ir.cast::<Replicate>(op) {
                lower_replicate(ir, replicate, count.max(2));
            } else if let Some(metadata) = ir.cast::<ReplicateMetadata>(op) {
                lower_metadata(ir, metadata, count);
            } else if ir.isa::<ReplicatedInput>(op) {
                ir.retain_operands(op, |index, _| index < count);
            } else if ir.isa::<ReplicatedOutput>(op) && ir.results(op).len() > count {
                let all = ir.results(op).len();
                if let Some(island) = flow::wrapping_island(ir, op) {
                    keep_copies(ir, island, 1, all, count);
                    ir.retain_operands(ir.terminator(island), |index, _| index < count);
                }
                keep_copies(ir, op, 1, all, count);
            }
        }
    }
}

fn lower_metadata(ir: &mut Body, metadata: ReplicateMetadata, count: usize) {
    let all = usize::try_from(metadata.num_replicas(ir)).unwrap_or(0);
    if all > count {
        ir.set_attr(metadata, ReplicateMetadata::NUM_REPLICAS, count as i64);
        trim_assignment(ir, metadata.into(), all, count);
    }
}

fn lower_replicate(ir: &mut Body, replicate: Replicate, count: usize) {
    let all = replicate.n(ir);
    if all <= count {
        return;
    }
    let (replicated, packed) = replicate.inputs(ir);
    let kept = Vec::from_iter(replicated.chunks(all).flat_map(|copies| &copies[..count]).copied());
    let packed = packed.to_vec();
    replicate.set_inputs(ir, &kept, &packed);
    ir.set_attr(replicate, Replicate::N, count as i32);
    if let Some(devices) = replicate.devices(ir) {
        let first =
            |list: &Attr| Attr::array(list.as_array().into_iter().flatten().take(count).cloned());
        let devices = Dict::from_iter(devices.iter().map(|(alias, list)| (alias, first(list))));
        ir.set_attr(replicate, Replicate::DEVICES, devices);
    }
    keep_copies(ir, replicate.into(), ir.results(replicate).len() / all, all, count);
    for op in ir.nested(replicate).collect::<Vec<_>>() {
        trim_assignment(ir, op, all, count);
    }
}

/// Keeps `count` results of each of the first `groups` groups of `all`. The first stands in for the rest.
fn keep_copies(ir: &mut Body, op: Op, groups: usize, all: usize, count: usize) {
    let is_kept = |index: usize| index >= groups * all || index % all < count;
    for index in (0..groups * all).filter(|&index| !is_kept(index)) {
        ir.replace_uses(ir.result(op, index), ir.result(op, index - index % all));
    }
    ir.retain_results(op, is_kept);
}

fn trim_assignment(ir: &mut Body, op: Op, all: usize, count: usize) {
    if let Some(coordinates) = ir.array_attr(op, keys::DEVICE_ASSIGNMENT) {
        let kept = Attr::array(coordinates[..coordinates.len() / all * count].iter().cloned());
        ir.set_attr(op, keys::DEVICE_ASSIGNMENT, kept);
    }
}

pub(super) fn inputs(module: &Module) -> Vec<(Func, (Replicate, Value))> {
    find(module, |ir, op| {
        let Some(replicate) = ir.cast::<Replicate>(op) else { return Vec::new() };
        let unused = ir.args(ir.body(op)).iter().filter(|&&arg| !ir.has_uses(arg));
        unused.map(|&arg| (replicate, arg)).collect()
    })
}

pub(super) fn drop_inputs(module: &mut Module, targets: &[(Func, (Replicate, Value))]) {
    for (func, args) in by_function(targets) {
        let ir = &mut module[func];
        for args in args.chunk_by(|a, b| a.0 == b.0) {
            let replicate = args[0].0;
            let gone: HashSet<usize> = args.iter().map(|arg| ir.index_of(arg.1)).collect();
            let kept = |indices: std::ops::Range<usize>| {
                let indices = indices.filter(|index| !gone.contains(index));
                Vec::from_iter(indices.flat_map(|index| replicate.arg_operands(ir, index)).copied())
            };
            let (first_packed, all) =
                (replicate.args(ir).0.len(), ir.args(ir.body(replicate)).len());
            let (replicated, packed) = (kept(0..first_packed), kept(first_packed..all));
            replicate.set_inputs(ir, &replicated, &packed);
            ir.retain_args(ir.body(replicate), |index| !gone.contains(&index));
        }
    }
}
