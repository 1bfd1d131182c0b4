//! Works out how often a loop runs, if it counts up to a constant.

use crate::program::{Control, Program, past_copies};
use atoll_dialect_tf::Tf;
use atoll_ir_core::prelude::*;

/// The most iterations of `control`, a loop in `func`.
pub(super) fn trip_count(program: &Program<'_>, func: Func, control: &Control<'_>) -> Option<i64> {
    // The loop of a gradient counts up to where the counter of its forward loop has ended.
    let forward_count = |mut func: Func, mut limit: Value| {
        while let Some(outer) = program.passed(func, past_copies(program.body(func), limit)) {
            (func, limit) = outer;
        }
        let (ir, limit) = (program.body(func), past_copies(program.body(func), limit));
        let forward = program.control(func, ir.defining_op(limit)?).filter(Control::is_loop)?;
        let trips = count(program, func, &forward, &|func, limit| program.integer(func, limit))?;
        counter_start(program, func, &forward, ir.index_of(limit))?.checked_add(trips)
    };
    count(program, func, control, &|func, limit| {
        program.integer(func, limit).or_else(|| forward_count(func, limit))
    })
}

fn count(
    program: &Program<'_>,
    func: Func,
    control: &Control<'_>,
    limit: &dyn Fn(Func, Value) -> Option<i64>,
) -> Option<i64> {
    let &(inner, block) = control.blocks.first()?;
    let ir = program.body(inner);
    let (mut pending, mut seen) =
        (vec![*program.returned((inner, block)).first()?], HashSet::new());
    let mut counts = Vec::new();
    while let Some(condition) = pending.pop() {
        let Some(op) = ir.defining_op(past_copies(ir, condition)).filter(|&op| seen.insert(op))
        else {
            continue;
        };
        match (Tf::of(ir, op), ir.operands(op)) {
            (Some(Tf::LogicalAnd | Tf::ToBool), parts) => pending.extend(parts),
            (Some(Tf::Less), &[counter, end]) if ir.args(block).contains(&counter) => {
                let start = counter_start(program, func, control, ir.index_of(counter));
                counts.extend(
                    limit(inner, end)
                        .zip(start)
                        .map(|(end, start)| end.saturating_sub(start).max(0)),
                );
            }
            _ => {}
        }
    }
    counts.into_iter().min()
}

/// The first value of the loop's value at `index`, if each iteration adds one to it.
fn counter_start(
    program: &Program<'_>,
    func: Func,
    control: &Control<'_>,
    index: usize,
) -> Option<i64> {
    let &(inner, block) = control.blocks.last()?;
    let ir = program.body(inner);
    let add = ir.defined_by_kind(
        past_copies(ir, *program.returned((inner, block)).get(index)?),
        Tf::AddV2,
    )?;
    let is_counter = ir.args(block).get(index) == Some(&past_copies(ir, ir.operand(add, 0)))
        && program.integer(inner, ir.operand(add, 1)) == Some(1);
    if is_counter { program.integer(func, *control.args.get(index)?) } else { None }
}
