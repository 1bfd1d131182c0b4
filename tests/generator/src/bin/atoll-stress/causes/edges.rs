//! Graphs in which TensorFlow leaves out a control edge that is needed.

use crate::reference::{Answer, Reference};
use atoll_dialect_executor::{Fetch, Island, control_inputs};
use atoll_dialect_tf::{Tf, types};
use atoll_generator::checks::{generic, load};
use atoll_ir_core::Access;
use atoll_ir_core::prelude::*;
use std::hash::Hash;
use std::io;

/// What goes wrong in `theirs` and not in `ours`, if the graphs differ only in control edges.
pub(crate) fn find(theirs: &[u8], ours: &[u8]) -> Option<&'static str> {
    let (theirs, ours) = (load(theirs).ok()?, load(ours).ok()?);
    let cause = if is_worse(&theirs, &ours, races) {
        "in TensorFlow a write can overtake a read"
    } else if is_worse(&theirs, &ours, lost_effects) {
        "TensorFlow loses an op with effects"
    } else if is_worse(&theirs, &ours, unawaited_reads) {
        "in TensorFlow an op with unknown effects can overtake a read"
    } else {
        return None;
    };
    (without_edges(theirs) == without_edges(ours)).then_some(cause)
}

/// The cause, if the modules differ only in the names of parallel groups, and TensorFlow goes on to make
/// a race from `theirs` that it does not make from `ours`.
pub(crate) fn find_in_group_names(
    reference: &mut Reference,
    theirs: &[u8],
    ours: &[u8],
) -> io::Result<Option<&'static str>> {
    let rename = |text: String, group| text.replace(&format!("p{group}:"), "p0:");
    let renamed = (1..64).fold(String::from_utf8_lossy(ours).into_owned(), rename);
    if reference.difference(theirs, renamed.as_bytes())?.is_some() {
        return Ok(None);
    }
    let rest = [
        "tf-launch-to-device-attribute=legacy-graph-export=false".into(),
        "tf-executor-update-control-dependencies".into(),
    ];
    let mut finish = |text| match reference.run(text, &rest)? {
        Answer::Done(graph) => io::Result::Ok(load(&graph).ok()),
        _ => Ok(None),
    };
    let graphs = finish(renamed.as_bytes())?.zip(finish(ours)?);
    let has_race = graphs.is_some_and(|(theirs, ours)| is_worse(&theirs, &ours, races));
    Ok(has_race.then_some("TensorFlow leaves two accesses unordered"))
}

/// The cause, if the graphs differ only in control edges, of which `theirs` has fewer.
pub(crate) fn find_dropped(
    reference: &mut Reference,
    theirs: &[u8],
    ours: &[u8],
) -> io::Result<Option<&'static str>> {
    let (Ok(theirs), Ok(ours)) = (load(theirs), load(ours)) else { return Ok(None) };
    let edges = |module: &Module| -> usize {
        let count = |ir: &Body| {
            ir.snapshot::<Island>().iter().map(|&it| ir.operands(it).len()).sum::<usize>()
        };
        module.bodies().map(|(_, ir)| count(ir)).sum()
    };
    let is_cause = edges(&theirs) < edges(&ours)
        && reference.difference(&without_edges(theirs), &without_edges(ours))?.is_none();
    Ok(is_cause.then_some("TensorFlow drops what a cluster's ops wait for"))
}

fn without_edges(mut module: Module) -> Vec<u8> {
    for ir in module.bodies_mut() {
        for node in ir.snapshot_of(&[Island::DEF, Fetch::DEF]) {
            let data = ir.operands(node).len() - control_inputs(ir, node).len();
            ir.retain_operands(node, |index, _| index < data);
        }
    }
    generic(&module)
}

/// Whether a function of `theirs` has one of the `faults` that the same function of `ours` has not.
fn is_worse<T: Eq + Hash>(theirs: &Module, ours: &Module, faults: fn(&Body) -> HashSet<T>) -> bool {
    let mut functions = theirs.bodies().zip(ours.bodies());
    functions.any(|((_, theirs), (_, ours))| !faults(theirs).is_subset(&faults(ours)))
}

/// The places of each two islands that use one variable, do not both just read it, and have no path
/// between them.
fn races(ir: &Body) -> HashSet<(usize, usize)> {
    let variables = |island| inputs(ir, island).filter(|&it| types::is_resource(ir.ty(it)));
    unordered(ir, |earlier, later| {
        !(reads(ir, earlier) && reads(ir, later))
            && variables(earlier).any(|one| variables(later).any(|other| one == other))
    })
}

/// The same for a read and a later op that may do anything.
fn unawaited_reads(ir: &Body) -> HashSet<(usize, usize)> {
    let is_unknown = |op| !ir.all_effects(op, &|_, _| true) || ir.is(op, Tf::PrintV2);
    unordered(ir, |earlier, later| reads(ir, earlier) && ir.nested(later).any(is_unknown))
}

fn inputs(ir: &Body, island: Island) -> impl Iterator<Item = Value> {
    ir.walk(island).flat_map(|op| ir.operands(op)).copied()
}

fn reads(ir: &Body, island: Island) -> bool {
    ir.nested(island).any(|op| ir.is(op, Tf::ReadVariableOp))
}

/// The places of each two islands that `conflict`, and have no path between them.
fn unordered(ir: &Body, conflict: impl Fn(Island, Island) -> bool) -> HashSet<(usize, usize)> {
    let islands = ir.snapshot::<Island>();
    let (mut ancestors, mut races) = (HashMap::<Island, HashSet<Island>>::new(), HashSet::new());
    for (place, &island) in islands.iter().enumerate() {
        let mut before = HashSet::new();
        for source in inputs(ir, island).filter_map(|value| ir.defined_by::<Island>(value)) {
            before.extend(ancestors.get(&source).into_iter().flatten().chain([&source]));
        }
        for (earlier, &other) in islands[..place].iter().enumerate() {
            if !before.contains(&other) && conflict(other, island) {
                races.insert((earlier, place));
            }
        }
        ancestors.insert(island, before);
    }
    races
}

/// The places of the islands that do more than read, and that no fetch waits for.
fn lost_effects(ir: &Body) -> HashSet<usize> {
    let (mut pending, mut needed) = (ir.snapshot_of(&[Fetch::DEF]), HashSet::new());
    while let Some(node) = pending.pop() {
        let inputs = ir.walk(node).flat_map(|op| ir.operands(op));
        pending.extend(inputs.filter_map(|&it| ir.defining_op(it)).filter(|&op| needed.insert(op)));
    }
    let only_reads =
        |op| ir.all_effects(op, &|_, all| all.iter().all(|it| it.access == Access::Read));
    let is_lost = |&(_, island): &(usize, Island)| {
        !needed.contains(&island.op()) && !ir.nested(island).all(only_reads)
    };
    ir.snapshot::<Island>()
        .into_iter()
        .enumerate()
        .filter(is_lost)
        .map(|(place, _)| place)
        .collect()
}
