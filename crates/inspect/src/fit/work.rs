//! Adds up what one core computes and sends in one run of a cluster.

use super::flops::flops;
use super::tensors::{Sizing, Tensor, Tensors};
use super::trips::trip_count;
use crate::program::Program;
use atoll_dialect_tf::Tf;
use atoll_ir_core::Flow;
use atoll_ir_core::prelude::*;

#[derive(Clone, Copy, Default)]
pub(crate) struct Work {
    pub flops: f64,
    /// With the body of each loop counted once, as XLA's cost analysis does.
    pub flops_without_repeats: f64,
    /// What it puts into collectives.
    pub collective_bytes: f64,
    /// What it sends to its host and gets from it.
    pub host_bytes: f64,
}

impl Work {
    fn with(self, other: Work, combine: impl Fn(f64, f64) -> f64) -> Work {
        Work {
            flops: combine(self.flops, other.flops),
            flops_without_repeats: combine(self.flops_without_repeats, other.flops_without_repeats),
            collective_bytes: combine(self.collective_bytes, other.collective_bytes),
            host_bytes: combine(self.host_bytes, other.host_bytes),
        }
    }
}

/// Adds to `uncounted` the kinds of op whose work is not all counted.
pub(super) fn of(
    program: &Program<'_>,
    tensors: &Tensors,
    core: usize,
    uncounted: &mut IndexSet<&'static str>,
) -> Work {
    let (mut known, mut total) = (HashMap::new(), Work::default());
    for (func, block) in program.blocks().into_iter().rev() {
        let ir = program.body(func);
        total = Work::default();
        for op in ir.ops(block) {
            let (work, is_whole) = match program.control(func, op) {
                None => of_op(ir, (func, op), tensors, core),
                Some(control) => {
                    let each = control.blocks.iter().filter_map(|block| known.get(block).copied());
                    let combine =
                        |a: f64, b| if control.flow == Flow::OneOf { a.max(b) } else { a + b };
                    let once = each.fold(Work::default(), |all, one| all.with(one, combine));
                    let trips = if control.is_loop() {
                        trip_count(program, func, &control)
                    } else {
                        Some(1)
                    };
                    let all = once.with(once, |one, _| one * trips.unwrap_or(1) as f64);
                    (
                        Work { flops_without_repeats: once.flops_without_repeats, ..all },
                        trips.is_some(),
                    )
                }
            };
            if !is_whole {
                uncounted.insert(ir.name(op));
            }
            total = total.with(work, |a, b| a + b);
        }
        known.insert((func, block), total);
    }
    total
}

/// The work of `op`, and whether that is all of it.
fn of_op(ir: &Body, (func, op): (Func, Op), tensors: &Tensors, core: usize) -> (Work, bool) {
    use Tf::*;
    let all = || {
        ir.results(op).iter().chain(ir.operands(op)).filter_map(|&value| tensors.get(func, value))
    };
    let bytes =
        |tensor: &Tensor| tensor.bytes(Sizing { core, is_padded: false, batch: None }) as f64;
    let mut work = Work::default();
    match Tf::of(ir, op) {
        Some(CrossReplicaSum | AllToAll | CollectivePermute | XlaAllReduce | XlaReduceScatter)
        | Some(
            CollectiveReduceV2
            | CollectiveGatherV2
            | CollectiveAllToAllV2
            | CollectiveReduceScatterV2,
        ) => {
            work.collective_bytes = tensors.get(func, ir.operand(op, 0)).map_or(0.0, bytes);
        }
        Some(_XlaHostComputeMlir | XlaHostCompute | XlaSendToHost | XlaRecvFromHost)
        | Some(InfeedDequeue | InfeedDequeueTuple | OutfeedEnqueue | OutfeedEnqueueTuple) => {
            work.host_bytes = all().map(bytes).sum();
        }
        _ if all().next().is_some_and(|tensor| tensor.is_on(core)) => {
            let Some(flops) = flops(ir, op) else { return (work, false) };
            work.flops = flops / all().map(Tensor::parts).fold(1.0, f64::max);
            work.flops_without_repeats = work.flops;
        }
        _ => {}
    }
    (work, true)
}
