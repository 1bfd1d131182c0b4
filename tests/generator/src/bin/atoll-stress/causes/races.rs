//! Graphs in which TensorFlow leaves two conflicting accesses to a variable unordered.

use crate::reference::{Answer, Reference};
use atoll_dialect_executor::{Fetch, Island, control_inputs};
use atoll_dialect_tf::{Tf, types};
use atoll_generator::checks::{generic, load};
use atoll_ir_core::prelude::*;
use std::io;

/// Whether the graphs differ only in control edges, and `theirs` has a race that `ours` has not.
pub fn lose_only_needed_edges(theirs: &[u8], ours: &[u8]) -> bool {
    let (Ok(theirs), Ok(ours)) = (load(theirs), load(ours)) else { return false };
    has_another_race(&theirs, &ours) && without_edges(theirs) == without_edges(ours)
}

/// Whether the modules differ only in the names of parallel groups, and TensorFlow goes on to make
/// a race from `theirs` that it does not make from `ours`.
pub fn come_from_group_names(
    reference: &mut Reference,
    theirs: &[u8],
    ours: &[u8],
) -> io::Result<bool> {
    let rename = |text: String, group| text.replace(&format!("p{group}:"), "p0:");
    let renamed = (1..64).fold(String::from_utf8_lossy(ours).into_owned(), rename);
    if reference.difference(theirs, renamed.as_bytes())?.is_some() {
        return Ok(false);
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
    Ok(graphs.is_some_and(|(theirs, ours)| has_another_race(&theirs, &ours)))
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

fn has_another_race(theirs: &Module, ours: &Module) -> bool {
    let mut functions = theirs.bodies().zip(ours.bodies());
    functions.any(|((_, theirs), (_, ours))| !races(theirs).is_subset(&races(ours)))
}

/// The places of each two islands that use one variable, do not both just read it, and have no path
/// between them.
fn races(ir: &Body) -> HashSet<(usize, usize)> {
    let islands = ir.snapshot::<Island>();
    let inputs = |island: Island| ir.walk(island).flat_map(|op| ir.operands(op)).copied();
    let reads = |island: Island| ir.nested(island).any(|op| ir.is(op, Tf::ReadVariableOp));
    let (mut ancestors, mut races) = (HashMap::<Island, HashSet<Island>>::new(), HashSet::new());
    for (place, &island) in islands.iter().enumerate() {
        let mut before = HashSet::new();
        for source in inputs(island).filter_map(|value| ir.defined_by::<Island>(value)) {
            before.extend(ancestors.get(&source).into_iter().flatten().chain([&source]));
        }
        let variables = Vec::from_iter(inputs(island).filter(|&it| types::is_resource(ir.ty(it))));
        for (earlier, &other) in islands[..place].iter().enumerate() {
            let shares = inputs(other).any(|value| variables.contains(&value));
            if shares && !(reads(island) && reads(other)) && !before.contains(&other) {
                races.insert((earlier, place));
            }
        }
        ancestors.insert(island, before);
    }
    races
}
