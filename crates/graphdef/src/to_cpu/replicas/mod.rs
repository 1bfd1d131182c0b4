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
//! *fused*: a single function, and a single call, branch or loop, runs a group of replicas in step.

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
mod fuse;
mod guards;
mod handles;
mod host_updates;
mod needs;
mod parting;
mod shared_variables;
mod specialize;
mod starts;
mod tables;
mod variants;

use super::report::CpuReport;
use super::variables::Variables;
use crate::graph::program::{Function, FunctionId, Program};
use atoll_ir_core::prelude::*;
use budget::Budget;
use clusters::Clusters;
use needs::Needs;
use specialize::Specializer;
use variants::{Pace, Variant, Variants};

pub(super) fn expand(program: &mut Program, report: &mut CpuReport) -> Result {
    let mut clustered = find_clusters(program)?;
    if clustered.is_empty() {
        return Ok(());
    }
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
    let needs = Needs::of(program, &variables.origins);
    Budget::expect_room(program, &clustered, &needs)?;
    shared_variables::separate(program, &mut clustered, &variables, &needs, report)?;

    let mut variants = Variants::default();
    for (id, clusters) in clustered {
        let mut function = std::mem::take(&mut program[id]);
        let specializer = Specializer {
            program,
            needs: &needs,
            variants: &mut variants,
            source: id,
            is_apart: false,
        };
        specializer.replicate(&mut function, &clusters)?;
        program[id] = function;
    }
    let mut budget = Budget::default();
    while let Some((variant, name)) = variants.next_to_make() {
        budget.charge_function(&program[variant.original], variant.replicas.len())?;
        let function = make(program, &needs, &mut variants, &variant, name)?;
        program.add(function);
    }
    remove_unused(program, &variants.originals());
    Ok(())
}

fn find_clusters(program: &mut Program) -> Result<IndexMap<FunctionId, Clusters>> {
    let mut clustered = IndexMap::default();
    for id in program.ids() {
        let clusters = Clusters::find(&mut program[id].body)?;
        if !clusters.all.is_empty() {
            clustered.insert(id, clusters);
        }
    }
    Ok(clustered)
}

fn make(
    program: &Program,
    needs: &Needs,
    variants: &mut Variants,
    variant: &Variant,
    name: String,
) -> Result<Function> {
    let mut function = program[variant.original].clone();
    let clusters = Clusters::whole(&function.body, &variant.replicas, variant.is_condition);
    let is_apart = variant.pace == Pace::Apart;
    let specializer = Specializer { program, needs, variants, source: variant.original, is_apart };
    let copies = specializer.replicate(&mut function, &clusters)?;
    fuse::finish_function(function, name, variant, &copies)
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
