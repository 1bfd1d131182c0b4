//! Finds the lists, stacks and arrays without a bound. XLA keeps each in one buffer of a fixed size.

use super::problem::{Problem, Severity};
use crate::program::Program;
use atoll_dialect_tf::Tf;
use atoll_ir_core::prelude::*;

const KIND: &str = "unbounded-list";
const GIVE_A_BOUND: &str = "give the loop a `maximum_iterations` that is known at compile time";
const GIVE_A_SIZE: &str = "give the `TensorArray` its largest `size`, and `dynamic_size=False`";

pub(super) fn check(program: &Program<'_>, func: Func, op: Op) -> Option<Problem> {
    let ir = program.body(func);
    let is_negative =
        |index| program.integer(func, ir.operand(op, index)).is_some_and(|size| size < 0);
    let problem = |op, reason, remedy| Problem::refusal(KIND, ir, op, reason, remedy);
    match Tf::of(ir, op)? {
        Tf::EmptyTensorList | Tf::TensorListReserve if is_negative(1) => {
            let is_loop = |&user: &Op| ir.is(user, Tf::While) || ir.is(user, Tf::WhileRegion);
            Some(match ir.result_users(op).find(is_loop) {
                Some(user) => problem(
                    user,
                    "has no `maximum_iterations`, so the lists that it fills, as for its gradient, have no bound",
                    GIVE_A_BOUND,
                ),
                None => problem(op, "makes a list with no bound", "give it a `max_num_elements`"),
            })
        }
        Tf::StackV2 if is_negative(0) => Some(problem(
            op,
            "makes a stack with no bound, as for the gradient of a loop with no `maximum_iterations`",
            GIVE_A_BOUND,
        )),
        Tf::TensorArrayV3 if ir.bool_attr(op, "dynamic_size") == Some(true) => {
            Some(problem(op, "makes an array with no bound", GIVE_A_SIZE))
        }
        Tf::TensorListSetItem
            if ir.bool_attr(op, "resize_if_index_out_of_bounds") == Some(true) =>
        {
            let reason =
                "compiles, but XLA does not let its list grow, so a write past the end is lost";
            Some(problem(op, reason, GIVE_A_SIZE).only(Severity::Caution))
        }
        _ => None,
    }
}
