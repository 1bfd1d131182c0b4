//! Estimates the memory and the work of a cluster. `docs/verdict.md` gives the method and its error.

mod flops;
mod fusion;
mod liveness;
mod tensors;
mod tiles;
mod tpu;
mod trips;
mod work;

pub(crate) use tensors::Interface;
pub use tpu::Tpu;

use crate::program::{Program, Settled, is_open};
use atoll_dialect_tf::{Tf, types};
use atoll_ir_core::prelude::*;
use liveness::Schedule;
use tensors::{Sizing, Tensor, Tensors};
use work::Work;

/// No larger batch is tried.
const MAX_BATCH: u64 = 1 << 32;

pub(crate) struct Estimate {
    /// The cores of one replica.
    pub cores: Vec<CoreEstimate>,
    /// The types of tensor that padding enlarges, the worst first.
    pub waste: Vec<Waste>,
    /// How many tensors and ops take memory that is not known, and so not counted.
    pub unknown_sizes: usize,
    /// The kinds of op whose work is not all counted.
    pub uncounted: Vec<&'static str>,
    /// The rows of the largest input of one replica.
    pub batch: Option<u64>,
    pub fit: Option<Fit>,
}

#[derive(Clone, Copy)]
pub(crate) struct CoreEstimate {
    pub plain: Memory,
    pub padded: Memory,
    pub work: Work,
}

#[derive(Clone, Copy)]
pub(crate) struct Memory {
    pub variables: u64,
    pub inputs: u64,
    /// The peak of all else: activations, gradients, constants and outputs.
    pub activations: u64,
}

/// The tensors of one type.
pub(crate) struct Waste {
    pub ty: Type,
    pub count: usize,
    /// For each of them.
    pub bytes: u64,
    pub padded: u64,
    /// What makes the first: a kind of op, `variable` or `input`.
    pub op: &'static str,
    pub loc: Loc,
}

pub(crate) struct Fit {
    pub tpu: Tpu,
    /// `None` if that depends on sizes that are not known.
    pub fits: Option<bool>,
    /// Zero if the variables alone are too large.
    pub largest_batch: Option<u64>,
}

/// A cluster's buffers.
struct Layout<'a> {
    /// Each argument, and whether it is a variable.
    args: Vec<(&'a Tensor, bool)>,
    schedule: Schedule<'a>,
}

/// `batch` is the first size of each input that leaves it open.
pub(crate) fn estimate(
    program: &Program<'_>,
    interface: &Interface,
    tpu: Option<Tpu>,
    batch: Option<i64>,
) -> Estimate {
    let holds_open = |ty| is_open(ty) || types::subtypes(ty).iter().copied().any(is_open);
    let may_gain = Settled::any_in_loops(program, holds_open) || batch.is_some();
    let stand_in = |axis| batch.filter(|_| axis == 0).unwrap_or(DYNAMIC);
    let settled = may_gain.then(|| Settled::new(program, stand_in));
    let settled = settled.as_ref().map(Settled::program);
    let program = settled.as_ref().unwrap_or(program);
    let tensors = Tensors::new(program, interface);
    let args = program.body(program.entry).func_args().iter().zip(&interface.is_variable);
    let layout = Layout {
        args: args
            .filter_map(|(&arg, &is_variable)| {
                Some((tensors.get(program.entry, arg)?, is_variable))
            })
            .collect(),
        schedule: Schedule::new(program, &tensors, interface),
    };
    let distinct_cores = if tensors.has_single_cores() { interface.cores } else { 1 };
    let mut uncounted = IndexSet::default();
    let mut cores = Vec::from_iter((0..distinct_cores).map(|core| CoreEstimate {
        plain: layout.memory(Sizing { core, is_padded: false, batch: None }),
        padded: layout.memory(Sizing { core, is_padded: true, batch: None }),
        work: work::of(program, &tensors, core, &mut uncounted),
    }));
    cores.resize(interface.cores, cores[0]);

    let all =
        layout.args.iter().map(|arg| arg.0).chain(layout.schedule.buffers.iter().map(|it| it.2));
    let opaque = program.funcs.iter().map(|&func| program.body(func).count(Tf::XlaCallModule));
    let unknown_sizes =
        all.filter(|it| it.ty.static_shape().is_none()).count() + opaque.sum::<usize>();
    let batch = tensors.batch.map(|batch| batch as u64);
    let fit = tpu.map(|tpu| {
        let fits = |batch| {
            let total = |core| layout.memory(Sizing { core, is_padded: true, batch }).total();
            (0..distinct_cores).all(|core| total(core) <= tpu.memory())
        };
        let largest = |old| largest_batch(|new| fits(Some((old, new))));
        match (unknown_sizes, fits(None)) {
            (0, fits) => Fit { tpu, fits: Some(fits), largest_batch: batch.map(largest) },
            (_, might_fit) => Fit { tpu, fits: (!might_fit).then_some(false), largest_batch: None },
        }
    });
    let (waste, uncounted) = (layout.waste(program), Vec::from_iter(uncounted));
    Estimate { cores, waste, unknown_sizes, uncounted, batch, fit }
}

fn largest_batch(fits: impl Fn(u64) -> bool) -> u64 {
    let (mut low, mut high) = (0, MAX_BATCH);
    while low < high {
        let middle = (low + high).div_ceil(2);
        (low, high) = if fits(middle) { (middle, high) } else { (low, middle - 1) };
    }
    low
}

impl Layout<'_> {
    fn memory(&self, sizing: Sizing) -> Memory {
        let sum = |wanted| {
            let args = self.args.iter().filter(|arg| arg.1 == wanted);
            args.map(|arg| arg.0.bytes(sizing)).fold(0, u64::saturating_add)
        };
        Memory { variables: sum(true), inputs: sum(false), activations: self.schedule.peak(sizing) }
    }

    fn waste(&self, program: &Program<'_>) -> Vec<Waste> {
        let unknown = Loc::Unknown;
        let args = self.args.iter().map(|&(tensor, is_variable)| {
            (tensor, if is_variable { "variable" } else { "input" }, &unknown)
        });
        let buffers = self.schedule.buffers.iter().filter_map(|&(func, value, tensor)| {
            let (ir, op) = (program.body(func), program.body(func).defining_op(value)?);
            Some((tensor, ir.name(op), ir.loc(op)))
        });
        let mut by_type: IndexMap<Type, Waste> = IndexMap::default();
        for (tensor, op, loc) in args.chain(buffers) {
            let [bytes, padded] = [false, true]
                .map(|is_padded| tensor.bytes(Sizing { core: 0, is_padded, batch: None }));
            if padded > bytes {
                let new = || Waste { ty: tensor.ty, count: 0, bytes, padded, op, loc: loc.clone() };
                by_type.entry(tensor.ty).or_insert_with(new).count += 1;
            }
        }
        let mut waste = Vec::from_iter(by_type.into_values());
        waste.sort_by_key(|it| std::cmp::Reverse(it.padded - it.bytes));
        waste
    }
}

impl Memory {
    pub(crate) fn total(self) -> u64 {
        self.variables.saturating_add(self.inputs).saturating_add(self.activations)
    }
}
