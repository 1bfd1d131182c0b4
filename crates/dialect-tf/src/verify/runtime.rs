//! The rules of ops on resources, lists and examples, and of ops that run compiled programs.

use super::check::{Check, ensure};
use crate::types;
use atoll_ir_core::ops::RESULT_SEGMENT_SIZES;
use atoll_ir_core::{Attr, Result};

pub(super) fn one_subtype(c: Check<'_>) -> Result {
    let ty = c.output(0);
    ensure!(
        c,
        types::subtypes(ty).len() == 1,
        "needs its result to say the one type that it holds, but has `{ty}`"
    );
    Ok(())
}

pub(super) fn new_tensor_list(c: Check<'_>) -> Result {
    one_subtype(c)?;
    let [element_shape, count] = c.operands();
    element_shape.expect_rank_in(0..=1)?;
    count.expect_rank(0)
}

pub(super) fn stack_tensor_list(c: Check<'_>) -> Result {
    let [_list, element_shape] = c.operands();
    element_shape.expect_rank_in(0..=1)
}

/// Checks that the array in the attribute `key` has an item for each of `count` things.
fn expect_items(c: Check<'_>, key: &str, count: usize, things: &str) -> Result {
    let length = c.list(key).len();
    ensure!(c, length == count, "has {length} item(s) in `{key}` for {count} {things}");
    Ok(())
}

pub(super) fn parse_example(c: Check<'_>) -> Result {
    let sizes = c.attr(RESULT_SEGMENT_SIZES).and_then(Attr::to_ints).unwrap_or(vec![0; 6]);
    let [indices, sparse, shapes, dense, ragged, splits] = sizes[..] else { return Ok(()) };
    let (declared, defaults) = (c.int_attr("num_sparse", 0), c.inputs.len() - 5);
    let is_complete = [indices, sparse, shapes] == [declared; 3];
    ensure!(
        c,
        is_complete,
        "needs indices, values and a shape for each of {declared} sparse feature(s)"
    );
    ensure!(c, dense == defaults as i64, "has {dense} dense result(s), but {defaults} default(s)");
    ensure!(c, ragged == splits, "has {ragged} ragged result(s), but row splits for {splits}");
    expect_items(c, "dense_shapes", defaults, "dense feature(s)")
}

pub(super) fn ifrt_call(c: Check<'_>) -> Result {
    const KEY: &str = "variable_arg_indices";
    ensure!(c, !c.all_types().any(types::is_resource), "cannot take or return resources");
    ensure!(c, c.int_list(KEY).is_sorted_by(|a, b| a < b), "needs `{KEY}` in ascending order");
    let operands = 0..c.inputs.len() as i64;
    ensure!(
        c,
        c.int_list(KEY).all(|index| operands.contains(&index)),
        "has an index in `{KEY}` that is no operand's"
    );
    Ok(())
}

pub(super) fn stream_results(c: Check<'_>) -> Result {
    expect_items(c, "names", c.inputs.len(), "operand(s)")
}

pub(super) fn get_resource(c: Check<'_>) -> Result {
    let count = c.list("indices").len();
    expect_items(c, "shared_name", count, "indices")?;
    expect_items(c, "container", count, "indices")
}
