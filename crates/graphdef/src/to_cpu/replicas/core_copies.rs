//! Keeps equal the copies that a variable has on the cores of one replica. The ops use the first,
//! and each write is passed on to the others.

use super::aliases::Aliases;
use super::clusters::INPUT;
use super::follow_up::follow_write;
use crate::graph::Output;
use crate::graph::builder::{assign, read};
use crate::graph::frames::Frames;
use crate::graph::program::Program;
use crate::to_cpu::layout::is_partitioned_input;
use crate::to_cpu::variables::Variables;
use atoll_ir_core::prelude::*;

pub(in crate::to_cpu) fn keep_equal(program: &mut Program) -> Result {
    if !program.nodes().any(|(_, _, node)| is_partitioned_input(node)) {
        return Ok(());
    }
    let variables = Variables::of(program)?;
    let aliases = Aliases::of(program, &variables.origins)?;
    let mut writes: IndexMap<_, IndexMap<_, IndexMap<_, _>>> = IndexMap::default();
    for (function, id, node) in program.nodes() {
        for (slot, usage) in variables.accesses(program, node) {
            let body = &program[function].body;
            let mut origin = variables.origins.get(function, node.inputs[slot]).node;
            // The input of a lone replica is still there.
            if body[origin].op == INPUT {
                origin = variables.origins.get(function, body[origin].first_input()?).node;
            }
            let bundle = &body[origin];
            if !is_partitioned_input(bundle) || !(usage.device_writes || usage.host_writes) {
                continue;
            }
            let by_variable = bundle.inputs.iter().map(|&at| (aliases.variable(function, at), at));
            let copies: Vec<Output> = IndexMap::from_iter(by_variable).into_values().collect();
            if copies.len() > 1 {
                let written = writes.entry(function).or_default().entry(id).or_default();
                written.insert(origin, (node.inputs[slot], copies, usage.element));
            }
        }
    }
    for (function, writes) in writes {
        let frames = Frames::of(&program[function].body)?;
        for (id, written) in writes {
            follow_write(program, function, id, |b, write| {
                let mut assigned = Vec::new();
                for (origin, (handle, copies, element)) in written {
                    let value = b.add(read(handle, element).after([write]));
                    let from = frames.innermost(origin);
                    for &copy in &copies[1..] {
                        let copy = frames.bring_handle(b.graph, copy, from, id, &mut Vec::new());
                        assigned.push(b.add(assign(copy, value, element)).node);
                    }
                }
                assigned
            })?;
        }
    }
    Ok(())
}
