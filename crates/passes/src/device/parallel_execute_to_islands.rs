//! Makes an island of each region of a `parallel_execute` that is the one op of an island.
//!
//! ```text
//! %y:2, %done = island {
//!   parallel_execute({ "tf.A"() },   =>   %a, %_ = island { "tf.A"() {.. = "p0:0"} }
//!                    { "tf.B"() })        %b, %_ = island { "tf.B"() {.. = "p0:1"} }
//! }
//! ```

use super::islands::{self, LEGACY_GRAPH_EXPORT};
use crate::prelude::*;
use atoll_dialect_device::ParallelExecute;
use atoll_dialect_executor::{Island, Yield, control_type};

/// `--tf-parallel-execute-to-islands`.
pub static PARALLEL_EXECUTE_TO_ISLANDS: Pass = Pass::per_function(
    "tf-parallel-execute-to-islands",
    "Replaces each parallel_execute with an island for every region.",
    run,
)
.with_options(&[LEGACY_GRAPH_EXPORT]);

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    let is_legacy = cx.flag(&LEGACY_GRAPH_EXPORT);
    let found = islands::islands_wrapping::<ParallelExecute>(ir);
    let mut holders = Holders::new();
    for (index, (island, parallel)) in found.into_iter().enumerate() {
        let number = if takes_over_a_variable(ir, parallel, &mut holders) { index } else { 0 };
        let branches: Vec<Island> = (0..ir.regions(parallel).len())
            .map(|region| region_to_island(ir, island, ir.regions(parallel)[region]))
            .collect();
        let outputs: Vec<Value> = branches.iter().flat_map(|it| it.outputs(ir)).copied().collect();
        ir.replace_results(island, &outputs);

        let (name, mut done) = (format!("p{number}"), Vec::new());
        for (place, branch) in branches.into_iter().enumerate() {
            if !is_legacy {
                mark_ops(ir, branch, islands::branch_ids(ir, parallel.op(), &name, place));
            }
            if !is_legacy && islands::needs_splitting(ir, ir.body(branch)) {
                done.extend(islands::split(ir, branch));
            } else {
                done.push(branch.control(ir));
            }
        }
        islands::erase_after(ir, island, &done);
        if is_legacy {
            islands::fetch_unused(ir, &done);
        }
    }
    Ok(())
}

/// For each variable within one outer branch, a bit for each branch that has used it.
type Holders = HashMap<(Option<Attr>, Value), u64>;

/// Whether `parallel` uses a variable that another branch of an earlier one did. TensorFlow calls
/// every parallel execute `p0`, which would leave those two accesses unordered.
fn takes_over_a_variable(ir: &Body, parallel: ParallelExecute, holders: &mut Holders) -> bool {
    let outer = ir.attr(parallel, keys::PARALLEL_EXECUTION_IDS);
    let mut uses = Vec::new();
    for (branch, &region) in ir.regions(parallel).iter().enumerate() {
        let operands = ir.walk_region(region).flat_map(|op| ir.operands(op));
        let variables = operands.filter(|&&value| types::is_resource(ir.ty(value)));
        uses.extend(variables.map(|&variable| ((outer.cloned(), variable), 1 << branch.min(63))));
    }
    let is_taken_over =
        uses.iter().any(|(key, bit)| holders.get(key).is_some_and(|held| held & !bit != 0));
    for (key, bit) in uses {
        *holders.entry(key).or_default() |= bit;
    }
    is_taken_over
}

/// Moves the block of `region` into a new island, which waits for what `original` does.
fn region_to_island(ir: &mut Body, original: Island, region: Region) -> Island {
    let end = ir.block_terminator(ir.blocks(region)[0]);
    ir.set_kind(end, Yield::DEF);
    ir.set_attrs(end, Dict::EMPTY);
    let (controls, mut types) = (ir.operands(original).to_vec(), ir.operand_types(end));
    types.push(control_type());
    let island = ir.before(original).op(Island::DEF, &controls, &types, Dict::EMPTY);
    let body = ir.add_region(island);
    ir.move_blocks(region, body);
    Island::assume(island)
}

fn mark_ops(ir: &mut Body, island: Island, ids: Attr) {
    let mut next = ir.first_op(ir.body(island));
    while let Some(op) = next {
        ir.set_attr(op, keys::PARALLEL_EXECUTION_IDS, ids.clone());
        next = ir.next_op(op);
    }
}
