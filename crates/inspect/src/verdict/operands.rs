//! Finds the operands that must be compile-time constants and are not.

use super::kernels::{Demand, Kernel, Need};
use super::knowledge::{Knowledge, Known, Level};
use super::problem::{Problem, Severity};
use crate::program::Program;
use atoll_dialect_tf::Tf;
use atoll_ir_core::prelude::*;

const KIND: &str = "not-constant";

pub(super) fn check(
    program: &Program<'_>,
    knowledge: &mut Knowledge<'_>,
    (func, op): (Func, Op),
    kernel: Kernel,
) -> Option<Problem> {
    let ir = program.body(func);
    let problems = kernel.demands(ir, op).filter_map(|mut demand| {
        if demand.need == Need::Nothing && has_strides(program, func, op) {
            demand.need = Need::Value;
        }
        if demand.need == Need::Nothing {
            return None;
        }
        let known = knowledge.of(func, demand.value);
        let problem = describe(program, ir, op, &demand, known.level)?;
        Some(Problem { cause: cause(program, known), ..problem })
    });
    problems.min_by_key(|problem| std::cmp::Reverse(problem.severity))
}

/// Whether `op` is a slice that skips elements. Only other slices can start and end at computed places.
fn has_strides(program: &Program<'_>, func: Func, op: Op) -> bool {
    let ir = program.body(func);
    matches!(Tf::of(ir, op), Some(Tf::StridedSlice | Tf::StridedSliceGrad))
        && (program.constant(func, ir.operand(op, 3)).and_then(Dense::to_ints))
            .is_some_and(|strides| strides.iter().any(|&stride| stride != 1))
}

fn describe(
    program: &Program<'_>,
    ir: &Body,
    op: Op,
    demand: &Demand,
    level: Level,
) -> Option<Problem> {
    let name = demand.name;
    let problem = |reason: String, remedy: &str| Problem::refusal(KIND, ir, op, reason, remedy);
    let needs =
        |what| format!("needs `{name}` to be a compile-time constant, but it depends on {what}");
    Some(match (level, demand.need) {
        (Level::Constant, _) | (Level::Bounded, Need::Bound | Need::Nothing) => return None,
        (Level::Input, _) => problem(
            format!(
                "makes XLA compile again for each value of `{name}`, which depends on an input"
            ),
            "if it takes many values, use a fixed size and a mask",
        )
        .only(Severity::Caution),
        (Level::Bounded, Need::Value) => {
            let remedy = "keep the shape static: replace elements with `tf.where(mask, x, 0)`, and do not drop them";
            // Some of the sizes in a shape may be known and others not. Padding may be dynamic at one end.
            if program.has_open_inputs() || matches!(Tf::of(ir, op), Some(Tf::Pad | Tf::PadV2)) {
                let reason = format!("may be refused, as `{name}` depends on a dynamic shape");
                problem(reason, remedy).only(Severity::Unknown)
            } else {
                problem(needs("the size of a dynamic shape"), remedy)
            }
        }
        (Level::Runtime, _) => problem(
            needs("data"),
            "make it a Python value or compute it from static shapes; for a size that varies, take the largest and mask the rest",
        ),
    })
}

fn cause(
    program: &Program<'_>,
    Known { level, source: (func, value) }: Known,
) -> Option<(Loc, String)> {
    let (outer, op) = match program.body(func).owner(value) {
        Owner::Op(op) => (func, op),
        Owner::Block(block) => match program.runner(func, block) {
            Some(runner) => runner,
            None if level == Level::Input => return None,
            None => {
                let note = "it depends on an input or a variable, and a TPU's compiler sees only their shapes";
                return Some((Loc::Unknown, note.into()));
            }
        },
    };
    let ir = program.body(outer);
    let note = match program.control(outer, op) {
        Some(control) if control.is_loop() => "it depends on a value that this loop changes".into(),
        _ if level == Level::Bounded => format!("data decide the shape of this `{}`", ir.name(op)),
        _ => format!(
            "it depends on this `{}`, which is known only when the program runs",
            ir.name(op)
        ),
    };
    Some((ir.loc(op).clone(), note))
}
