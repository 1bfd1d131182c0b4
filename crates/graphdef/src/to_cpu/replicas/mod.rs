//! Gives each replica of a cluster its own copy of the cluster's nodes.
//!
//! ```text
//! in = TPUReplicatedInput(a, b)         in = Identity(a)    in/replica_1 = Identity(b)
//! y = Neg(in)                      =>   y = Neg(in)         y/replica_1 = Neg(in/replica_1)
//! out = TPUReplicatedOutput(y)          out = IdentityN(y, y/replica_1)
//! ```
//!
//! A function is shared by the replicas unless it can tell them apart. One that asks which replica
//! it is in, has a seed, or has infeed or outfeed, is copied for each. One that exchanges data is
//! first written out in the cluster.

mod aliases;
mod budget;
mod clusters;
mod collectives;
mod constants;
mod copies;
pub(super) mod core_copies;
mod disjoint_sets;
mod divergence;
mod follow_up;
mod gates;
mod handles;
mod host_updates;
mod lockstep;
mod masks;
mod needs;
mod paths;
mod shared_variables;
mod specialize;
mod tables;
mod unfold;
mod variants;
mod weights;

use super::report::CpuReport;
use super::variables::Variables;
use crate::graph::program::{FunctionId, Program};
use atoll_ir_core::prelude::*;
use budget::Budget;
use clusters::Clusters;
use needs::Needs;
use specialize::Specializer;
use variants::Variants;

pub(super) fn expand(program: &mut Program, report: &mut CpuReport) -> Result {
    for id in program.ids() {
        clusters::restore_metadata(&mut program[id].body)?;
    }
    let mut clustered = find_clusters(program)?;
    if !clustered.is_empty() {
        let inlined = unfold::exchanges(program, &clustered)?;
        if !inlined.is_empty() {
            remove_unused(program, &inlined);
            clustered = find_clusters(program)?;
        }
        weights::share(program, &clustered)?;
    }
    let starts = gates::add(program)?;
    if clustered.is_empty() {
        return Ok(());
    }
    clustered = find_clusters(program)?;
    if let Some(originals) = handles::open_outside(program, &clustered)? {
        remove_unused(program, &originals);
        clustered = find_clusters(program)?;
    }
    let mut variables = Variables::of(program)?;
    let originals = handles::split_for_host(program, &clustered, &variables)?;
    if !originals.is_empty() {
        remove_unused(program, &originals);
        (clustered, variables) = (find_clusters(program)?, Variables::of(program)?);
    }
    if host_updates::lock(program, &clustered, &variables)? {
        (clustered, variables) = (find_clusters(program)?, Variables::of(program)?);
    }
    let needs = Needs::of(program, &variables.origins, &clustered);
    Budget::expect_room(program, &clustered, &needs)?;
    shared_variables::separate(program, &mut clustered, &variables, &needs, &starts, report)?;
    copy(program, clustered, &needs)
}

/// The clusters of several replicas, by function.
fn find_clusters(program: &mut Program) -> Result<IndexMap<FunctionId, Clusters>> {
    let mut clustered = IndexMap::default();
    for id in program.ids() {
        let clusters = Clusters::find(&mut program[id].body, 2)?;
        if !clusters.all.is_empty() {
            clustered.insert(id, clusters);
        }
    }
    Ok(clustered)
}

/// Copies the clusters, and then the functions that their replicas cannot share.
fn copy(program: &mut Program, clustered: IndexMap<FunctionId, Clusters>, needs: &Needs) -> Result {
    let variants = &mut Variants::default();
    for (id, clusters) in clustered {
        let mut function = std::mem::take(&mut program[id]);
        Specializer { program, needs, variants }.replicate(id, &mut function, clusters)?;
        program[id] = function;
    }
    let mut budget = Budget::default();
    while let Some((original, replica, name)) = variants.next_to_make() {
        budget.charge_function(&program[original], 1)?;
        let function = Specializer { program, needs, variants }.variant(original, replica, name)?;
        program.add(function);
    }
    remove_unused(program, &variants.originals());
    Ok(())
}

/// Removes those of the `candidates` that only others of them run.
fn remove_unused(program: &mut Program, candidates: &HashSet<FunctionId>) {
    let roots = program.ids().filter(|&id| !candidates.contains(&id) || program[id].is_entry_point);
    let used = program.reachable(roots);
    for id in program.ids() {
        if !used.contains(&id) {
            program.remove(id);
        }
    }
}
