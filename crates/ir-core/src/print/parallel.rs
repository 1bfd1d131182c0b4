//! Writes a long list of ops or arguments on several threads. While the others render the next few
//! runs of items, the thread that has the sink writes the last few, so little text is held.

use super::Printer;
use super::outlet::{CHUNK, Drain, Outlet};
use super::resources::Resources;
use crate::{Block, Body, Op};
use rayon::prelude::*;
use std::ops::Range;

/// About how many values a run mentions, which makes some hundred kilobytes of text.
const RUN_WEIGHT: usize = 4096;
/// What an op weighs beside its operands and results, and what an argument does.
const ITEM_WEIGHT: usize = 4;
/// A body with fewer values does not pay for waking a thread.
pub(super) const MIN_VALUES: usize = 3000;
/// How many runs are rendered between two writes.
const RUNS_AT_ONCE: usize = 6;
/// A run with more text than this holds some large constant, which must be streamed instead.
const MAX_RUN_TEXT: usize = 4 << 20;

type Write<'w> = &'w (dyn Fn(&mut Printer<'_>, usize) + Sync);

impl Printer<'_> {
    /// Lets `write` write each of `count` short items, with commas between.
    pub(crate) fn long_list(&mut self, count: usize, write: Write<'_>) {
        let write: Write<'_> = &|p, index| {
            if index > 0 {
                p.text(", ");
            }
            write(p, index);
        };
        if !self.may_split() {
            return self.in_order(0..count, write);
        }
        let len = RUN_WEIGHT / ITEM_WEIGHT;
        let runs = (0..count).step_by(len).map(|start| start..count.min(start + len));
        self.in_parallel(&Vec::from_iter(runs), write);
    }

    /// Writes the ops of `block`, one on each line.
    pub(super) fn block_ops(&mut self, block: Block) {
        let ir = self.scope.ir;
        if !self.may_split() {
            for op in ir.ops(block) {
                self.line(op);
            }
            return;
        }
        let ops = Vec::from_iter(ir.ops(block));
        let write: Write<'_> = &|p, index| p.line(ops[index]);
        let (mut runs, mut start, mut weight) = (Vec::new(), 0, 0);
        for (index, &op) in ops.iter().enumerate() {
            let Some(own) = weight_of(ir, op) else {
                // The lists inside it are split in their turn.
                runs.push(start..index);
                self.in_parallel(&std::mem::take(&mut runs), write);
                self.line(op);
                (start, weight) = (index + 1, 0);
                continue;
            };
            weight += own;
            if weight >= RUN_WEIGHT {
                runs.push(start..index + 1);
                (start, weight) = (index + 1, 0);
            }
        }
        runs.push(start..ops.len());
        self.in_parallel(&runs, write);
    }

    fn may_split(&self) -> bool {
        !self.is_worker
            && self.scope.ir.value_count() >= MIN_VALUES
            && rayon::current_num_threads() > 1
    }

    fn in_order(&mut self, run: Range<usize>, write: Write<'_>) {
        for index in run {
            write(self, index);
        }
    }

    fn in_parallel(&mut self, runs: &[Range<usize>], write: Write<'_>) {
        if runs.len() <= 2 {
            for run in runs {
                self.in_order(run.clone(), write);
            }
            return;
        }
        let Printer { options, aliases, attr_aliases, scope, indent, is_in_function, .. } = *self;
        let render = |slot: &mut Slot, run: &Range<usize>| {
            let mut worker = Printer {
                out: std::mem::take(&mut slot.text),
                outlet: Outlet::holding_at_most(MAX_RUN_TEXT),
                resources: Resources::default(),
                dict_texts: std::mem::take(&mut slot.dict_texts),
                is_worker: true,
                options,
                aliases,
                attr_aliases,
                scope,
                indent,
                is_in_function,
            };
            worker.out.clear();
            worker.out.reserve(CHUNK);
            worker.in_order(run.clone(), write);
            // Resources are named in the order of the whole text.
            slot.is_whole = !worker.outlet.has_failed() && worker.resources.is_empty();
            (slot.text, slot.dict_texts) = (worker.out, worker.dict_texts);
        };
        let [mut ready, mut next]: [[Slot; RUNS_AT_ONCE]; 2] = Default::default();
        let mut ready_runs: &[Range<usize>] = &[];
        for batch in runs.chunks(RUNS_AT_ONCE).chain([&[][..]]) {
            rayon::in_place_scope(|threads| {
                threads.spawn(|_| {
                    next.par_iter_mut().zip(batch).for_each(|(slot, run)| render(slot, run))
                });
                for (slot, run) in ready.iter_mut().zip(ready_runs) {
                    self.take(slot, run, write);
                }
            });
            std::mem::swap(&mut ready, &mut next);
            ready_runs = batch;
        }
    }

    /// Writes the text in `slot`, or if a worker could not render `run`, does that here.
    fn take(&mut self, slot: &mut Slot, run: &Range<usize>, write: Write<'_>) {
        if !slot.is_whole {
            self.in_order(run.clone(), write);
        } else if self.outlet.sink.is_some() {
            self.flush_above(0);
            self.outlet.drain_above(&mut slot.text, 0);
        } else {
            self.out.extend_from_slice(&slot.text);
        }
    }

    fn line(&mut self, op: Op) {
        self.start_line();
        self.op(op);
        self.text("\n");
        self.flush_above(CHUNK);
    }
}

/// The text of one run, and what its worker keeps for the next.
#[derive(Default)]
struct Slot {
    text: Vec<u8>,
    is_whole: bool,
    dict_texts: super::DictTexts,
}

/// The weight of `op` with all that is inside it, unless the inside alone fills several runs.
fn weight_of(ir: &Body, op: Op) -> Option<usize> {
    let own = |op| ITEM_WEIGHT + ir.operands(op).len() + ir.results(op).len();
    let mut inside = 0;
    for inner in ir.nested(op) {
        inside += own(inner);
        if inside > 4 * RUN_WEIGHT {
            return None;
        }
    }
    Some(own(op) + inside)
}
