//! Gives each replica of a cluster its own copy of the cluster's nodes.
//!
//! ```text
//! in = TPUReplicatedInput(a, b)         in = Identity(a)    in/replica_1 = Identity(b)
//! y = Neg(in)                      =>   y = Neg(in)         y/replica_1 = Neg(in/replica_1)
//! out = TPUReplicatedOutput(y)          out = IdentityN(y, y/replica_1)
//! ```
//!
//! A function is shared by the replicas unless it can tell them apart. One that asks which replica
//! it is in, or that has infeed or outfeed, is copied for each. One that exchanges data with other
//! replicas is *fused*: a single function, and a single call, branch or loop, runs them all in step.

mod clusters;
mod collectives;
mod copier;
mod functions;
mod snapshots;

use super::program::{Program, closure};
use super::variables::Variables;
use atoll_ir_core::prelude::*;
use copier::Copier;
use functions::Library;

pub(super) fn expand(program: &mut Program<'_>) -> Result {
    let mut library = Library::new(program);
    let variables = Variables::of(program);
    let mut expanded = Vec::new();
    for (index, function) in program.functions.iter().enumerate() {
        if function.nodes.iter().any(clusters::has_replicas) {
            let function = functions::with_explicit_calls(function, program, &library);
            let clusters = clusters::find(&function.nodes)?;
            let mut copier = Copier::new(&function, program, &mut library, clusters)?;
            copier.snapshot_variables(&variables);
            expanded.push((index, copier.into_function()?));
        }
    }
    let mut derived = Vec::new();
    while let Some(function) = library.next_function(program)? {
        derived.push(function);
    }
    expanded.into_iter().for_each(|(index, function)| program.functions[index] = function);
    derived.into_iter().for_each(|function| program.add(function));
    remove_unused(program, &library.originals().collect());
    Ok(())
}

/// Removes those of the `candidates` that only others of them run.
fn remove_unused(program: &mut Program<'_>, candidates: &HashSet<usize>) {
    let all = 0..program.functions.len();
    let roots = all
        .clone()
        .filter(|index| !candidates.contains(index) || program.named_outside.contains(index));
    let used = closure(roots, |index| {
        program.functions[index].nodes.iter().flat_map(|node| program.callees(node))
    });
    all.filter(|index| !used.contains(index)).for_each(|index| program.remove(index));
}

/// The name of a node in a replica. The first replica has the node's own.
pub(super) fn replica_name(name: &str, replica: usize) -> String {
    if replica == 0 { name.to_owned() } else { format!("{name}/replica_{replica}") }
}
