//! Finds the loops in which a value changes its shape.
//!
//! Where the inputs leave sizes open, shapes are worked out twice, with two numbers in their place.
//! That tells a loop that always grows from one that keeps its shapes for the right size.

use super::problem::{Problem, Severity};
use crate::program::{Program, Settled, is_array, is_open, past_copies};
use crate::text::short_type;
use atoll_ir_core::prelude::*;

/// Many numbers divide it, so most reshapes work out.
const STAND_IN: i64 = 720;

/// A value's type before the first iteration, and after it.
type Change = (Type, Type);

pub(super) fn check(program: &Program<'_>) -> Vec<Problem> {
    if !Settled::any_in_loops(program, is_open) {
        return Vec::new();
    }
    let changes_at = |size| changes(&Settled::new(program, |_| size).program());
    let small = changes_at(STAND_IN);
    let large = if program.has_open_inputs() { changes_at(2 * STAND_IN) } else { small.clone() };
    let mut problems = Vec::new();
    for (((func, op), small), large) in program.loops().zip(small).zip(large) {
        let each = small.into_iter().zip(large);
        let judged =
            each.filter_map(|(small, large)| Some((severity(small, large)?, small, large)));
        let Some((severity, small, large)) = judged.max_by_key(|it| it.0) else { continue };
        let (start, next) = (shared(small.0, large.0), shared(small.1, large.1));
        let reason = match severity {
            Severity::Refusal if start == next => format!(
                "changes the shape of its {start}, but XLA needs one shape in every iteration"
            ),
            Severity::Refusal => {
                format!("turns {start} into {next}, but XLA needs one shape in every iteration")
            }
            _ => format!(
                "turns {start} into {next}, and Atoll cannot tell whether these are the same shape"
            ),
        };
        let remedy = "start with a tensor of the final shape, or a `TensorArray` of a fixed size, and write into it";
        problems.push(
            Problem::refusal("loop-shape", program.body(func), op, reason, remedy).only(severity),
        );
    }
    problems
}

/// For each loop, what its body does to the values that it changes.
fn changes(program: &Program<'_>) -> Vec<Vec<Change>> {
    let of_loop = |(func, op)| {
        let control = program.control(func, op)?;
        let body = *control.blocks.last()?;
        let exact = |func, value| program.body(func).ty(past_copies(program.body(func), value));
        let pairs = control.args.iter().zip(program.returned(body)).enumerate();
        let changing = pairs.filter(|&(index, _)| !program.is_invariant(&control, index));
        let types = changing.map(|(_, (&start, &next))| (exact(func, start), exact(body.0, next)));
        Some(types.filter(|&(start, _)| is_array(start)).collect())
    };
    program.loops().map(|it| of_loop(it).unwrap_or_default()).collect()
}

fn severity(small: Change, large: Change) -> Option<Severity> {
    let shapes = [small.0, small.1, large.0, large.1].map(Type::shape);
    let [Some(start), Some(next), Some(large_start), Some(large_next)] = shapes else {
        return Some(Severity::Unknown);
    };
    if [next, large_start, large_next].iter().any(|shape| shape.len() != start.len()) {
        return Some(Severity::Refusal);
    }
    let of_axis = |axis: usize| {
        let sizes = [start, next, large_start, large_next].map(|shape| i128::from(shape[axis]));
        if sizes.contains(&DYNAMIC.into()) {
            return Some(Severity::Unknown);
        }
        // The growth is `base + slope * size`, which is zero for some size only if their signs differ.
        let (growth, large_growth) = (sizes[1] - sizes[0], sizes[3] - sizes[2]);
        let (base, slope) = (2 * growth - large_growth, large_growth - growth);
        match (base.signum(), slope.signum()) {
            (0, 0) => None,
            (1, -1) | (-1, 1) => Some(Severity::Unknown),
            _ => Some(Severity::Refusal),
        }
    };
    (0..start.len()).filter_map(of_axis).max()
}

/// The type with `?` for each size that depends on the stand-in.
fn shared(small: Type, large: Type) -> String {
    let (Some(a), Some(b)) = (small.shape(), large.shape()) else { return short_type(small) };
    let sizes = a.iter().zip(b).map(|(&a, &b)| if a == b { a } else { DYNAMIC });
    short_type(small.with_shape(&Vec::from_iter(sizes)))
}
