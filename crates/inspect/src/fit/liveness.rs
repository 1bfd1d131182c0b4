//! When each buffer is taken and given back, if the ops run in the order of the program.

use super::fusion::{Role, is_free, role};
use super::tensors::{Interface, Sizing, Tensor, Tensors};
use crate::program::{Program, past_copies};
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;

pub(super) struct Schedule<'a> {
    /// The values that get memory of their own.
    pub buffers: Vec<(Func, Value, &'a Tensor)>,
    /// A block comes before those that its ops run.
    blocks: IndexMap<(Func, Block), Vec<Event>>,
}

enum Event {
    Take(usize),
    GiveBack(usize),
    /// One of these blocks runs.
    Run(Vec<(Func, Block)>),
}

/// What becomes of one op.
#[derive(Clone, Copy, Default)]
struct Fate {
    is_stored: bool,
    /// Whether its operands can be computed inside it.
    absorbs: bool,
    /// The position at which it reads its operands: its own, or that of the last op that it is part of.
    time: usize,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(program: &Program<'_>, tensors: &'a Tensors, interface: &Interface) -> Self {
        let mut schedule = Schedule { buffers: Vec::new(), blocks: IndexMap::default() };
        for (index, (func, block)) in program.blocks().into_iter().enumerate() {
            // An update overwrites its variable, and an inner block the results of the op that runs it.
            let returned = program.returned((func, block)).iter().enumerate();
            let in_place = returned
                .filter(|&(result, _)| index > 0 || interface.is_update.get(result) == Some(&true));
            let in_place =
                in_place.map(|(_, &value)| past_copies(program.body(func), value)).collect();
            let events = schedule.events(program, tensors, (func, block), &in_place);
            schedule.blocks.insert((func, block), events);
        }
        schedule
    }

    /// The most bytes that are in use at one time.
    pub(super) fn peak(&self, sizing: Sizing) -> u64 {
        let sizes = Vec::from_iter(self.buffers.iter().map(|it| u128::from(it.2.bytes(sizing))));
        let mut peaks = vec![0; self.blocks.len()];
        for (index, events) in self.blocks.values().enumerate().rev() {
            let mut live = 0;
            for event in events {
                let mut inner = 0;
                match event {
                    Event::Take(buffer) => live += sizes[*buffer],
                    Event::GiveBack(buffer) => live -= sizes[*buffer],
                    Event::Run(blocks) => {
                        let each =
                            blocks.iter().filter_map(|block| self.blocks.get_index_of(block));
                        inner = each.map(|block| peaks[block]).max().unwrap_or(0);
                    }
                }
                peaks[index] = peaks[index].max(live + inner);
            }
        }
        peaks.first().map_or(0, |&peak| peak.try_into().unwrap_or(u64::MAX))
    }

    fn events(
        &mut self,
        program: &Program<'_>,
        tensors: &'a Tensors,
        (func, block): (Func, Block),
        in_place: &HashSet<Value>,
    ) -> Vec<Event> {
        let ir = program.body(func);
        let ops = IndexSet::from_iter(ir.ops(block));
        let fates = fates(ir, block, &ops);
        let (mut events, mut dying) = (Vec::new(), vec![Vec::new(); ops.len()]);
        for (position, &op) in ops.iter().enumerate() {
            let control = program.control(func, op);
            let looping = control.as_ref().filter(|control| control.is_loop());
            let mut ending: Vec<usize> = std::mem::take(&mut dying[position]);
            for (index, &value) in ir.results(op).iter().enumerate() {
                let is_dropped = types::is_variant(ir.ty(value)) && !ir.has_uses(value);
                let is_shared = in_place.contains(&value)
                    || looping.is_some_and(|it| program.is_invariant(it, index));
                let needs_room = fates[position].is_stored && !is_dropped && !is_shared;
                let (true, Some(tensor)) = (needs_room, tensors.get(func, value)) else { continue };
                if looping.is_some() || role(ir, op) == Role::Elementwise {
                    let mut candidates = ending.iter().rev().take(MAX_CANDIDATES);
                    if let Some(back) =
                        candidates.position(|&old| self.buffers[old].2.ty == tensor.ty)
                    {
                        events.push(Event::GiveBack(ending.swap_remove(ending.len() - 1 - back)));
                    }
                }
                let times = user_positions(ir, block, &ops, value).map(|user| fates[user].time);
                dying[times.max().unwrap_or(position)].push(self.buffers.len());
                events.push(Event::Take(self.buffers.len()));
                self.buffers.push((func, value, tensor));
            }
            events.extend(control.map(|control| Event::Run(control.blocks)));
            events.extend(
                ending.into_iter().chain(std::mem::take(&mut dying[position])).map(Event::GiveBack),
            );
        }
        events
    }
}

/// How many of the buffers that an op is the last to read are tried for it to overwrite.
const MAX_CANDIDATES: usize = 64;

fn fates(ir: &Body, block: Block, ops: &IndexSet<Op>) -> Vec<Fate> {
    let mut fates = vec![Fate::default(); ops.len()];
    for (position, &op) in ops.iter().enumerate().rev() {
        let role = role(ir, op);
        // The other results of a normalization are small.
        let results =
            ir.results(op).iter().take(if role == Role::Normalization { 1 } else { usize::MAX });
        let users =
            IndexSet::from_iter(results.flat_map(|&value| user_positions(ir, block, ops, value)));
        let is_absorbed = users.iter().all(|&user| fates[user].absorbs);
        // XLA computes it again for each user if that reads no more memory.
        let elements = |value: Value| ir.ty(value).element_count();
        let is_large = |&&operand: &&Value| {
            ir.results(op).first().is_some_and(|&it| elements(operand) >= elements(it))
        };
        let is_cheap = users.len() <= 1 || ir.operands(op).iter().filter(is_large).count() <= 1;
        let is_stored = match role {
            Role::View => false,
            Role::Elementwise | Role::Normalization => !(is_absorbed && is_cheap),
            Role::Reduction | Role::Other => !is_free(ir, op),
        };
        let last_use = users.iter().map(|&user| fates[user].time).max().unwrap_or(position);
        fates[position] = Fate {
            is_stored,
            absorbs: matches!(role, Role::Elementwise | Role::Reduction)
                || (role == Role::View && is_absorbed),
            time: if is_stored { position } else { last_use },
        };
    }
    fates
}

/// The positions in `block` of the ops that use `value`, or hold an op that does.
fn user_positions(
    ir: &Body,
    block: Block,
    ops: &IndexSet<Op>,
    value: Value,
) -> impl Iterator<Item = usize> {
    ir.users(value).filter_map(move |user| ops.get_index_of(&ir.ancestor_in(block, user)?))
}
