//! Lets a TPU program read and write its variables in place.
//!
//! ```text
//! %old = "tf.ReadVariableOp"(%v)
//! %new = launch { "tf.TPUExecute"(%old, %key) }   =>   launch {
//! "tf.AssignVariableOp"(%v, %new)                        "tf.TPUExecuteAndUpdateVariables"(%v, %key)
//!                                                      }
//! ```
//!
//! The variable must be on the program's device, or be read in the same replica. A read or a write
//! stays where it is if an op between it and the program takes a handle to the same variable.
//! So does the second read of a variable among those for one program.

use crate::analysis::{FunctionAliases, ResourceAliases, ResourceId};
use crate::prelude::*;
use atoll_dialect_device::{Launch, ParallelExecute, Replicate};
use atoll_dialect_tf::ops::{AssignVariable, ReadVariable};
use atoll_dialect_tpu::ops::{Execute, ExecuteAndUpdate};
use std::collections::BTreeSet;

/// `--tf-tpu-merge-variables-with-execute`.
pub static MERGE_VARIABLES: Pass = Pass::per_module(
    "tf-tpu-merge-variables-with-execute",
    "Folds the reads and writes of variables around a TPU program into the op that runs it.",
    run,
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    if !module.contains(Execute::DEF) || !module.contains(ReadVariable::DEF) {
        return Ok(());
    }
    let aliases = ResourceAliases::of(module, cx);
    for func in module.funcs() {
        let ir = &mut module[func];
        let mut blocks = HashMap::new();
        for execute in ir.snapshot::<Execute>() {
            let Some(site) = Site::of(ir, execute) else { continue };
            let handles = blocks.entry(site.block);
            merge(
                ir,
                &site,
                handles.or_insert_with(|| HandleUses::new(ir, site.block, &aliases[func])),
            )?;
        }
    }
    Ok(())
}

/// Where a program runs.
struct Site {
    execute: Execute,
    launch: Launch,
    /// The launch, or the `parallel_execute` around it.
    outer: Op,
    /// The block of `outer`, and of the reads and writes.
    block: Block,
}

impl Site {
    fn of(ir: &Body, execute: Execute) -> Option<Site> {
        let launch = ir.cast::<Launch>(ir.parent_op(execute)?)?;
        if launch.wrapped_op(ir).is_none() || ir.results(launch).len() != execute.outputs(ir).len()
        {
            return None;
        }
        let parallel = ir.parent_op(launch).filter(|&op| ir.isa::<ParallelExecute>(op));
        let outer = parallel.unwrap_or(launch.into());
        Some(Site { execute, launch, outer, block: ir.parent_block(outer)? })
    }

    /// Whether the program can reach `variable` on its own device.
    fn is_local(&self, ir: &Body, variable: Value) -> bool {
        let device = match ir.defining_op(variable) {
            Some(op) => ir.attr(op, keys::DEVICE),
            None => ir.func_arg_index(variable).and_then(|it| ir.arg_attr(it, keys::ARG_DEVICE)),
        };
        ir.parent_op(self.outer).is_some_and(|parent| ir.isa::<Replicate>(parent))
            || device.and_then(Attr::as_bytes) == Some(self.launch.device(ir))
    }

    /// The op that does nothing with the program's output at `index` but write it to a variable.
    fn write_of(&self, ir: &Body, index: usize, offset: usize) -> Option<AssignVariable> {
        let mut output = ir.result(self.launch, index);
        if self.outer != self.launch.into() {
            let returned = ir.only_use(output)?;
            if returned.op != ir.block_terminator(ir.parent_block(self.launch)?) {
                return None;
            }
            output = ir.result(self.outer, offset + returned.index);
        }
        let write = ir.cast::<AssignVariable>(ir.only_use(output)?.op)?;
        (write.value(ir) == output && ir.parent_block(write) == Some(self.block)).then_some(write)
    }

    /// The index among the results of `outer` of the first that comes from the launch's region.
    fn result_offset(&self, ir: &Body) -> usize {
        let (Some(parallel), Some(region)) =
            (ir.cast::<ParallelExecute>(self.outer), ir.parent_region(self.launch))
        else {
            return 0;
        };
        let results = parallel.region_results(ir, ir.region_index(region));
        results.first().map_or(0, |&first| ir.index_of(first))
    }
}

/// A variable that the program will read itself.
struct Variable {
    arg: usize,
    read: ReadVariable,
    /// The output that is written to it, and by which op.
    write: Option<(usize, AssignVariable)>,
}

fn merge(ir: &mut Body, site: &Site, handles: &mut HandleUses<'_>) -> Result {
    let offset = site.result_offset(ir);
    let Some(variables) = variables(ir, site, offset, handles) else { return Ok(()) };
    let mut args = site.execute.args(ir).to_vec();
    for (&handle, variable) in &variables {
        args[variable.arg] = handle;
    }
    if args.iter().filter(|&&arg| types::is_resource(ir.ty(arg))).count() != variables.len() {
        return Err(ir.error(site.execute, "takes a handle that it neither reads nor writes"));
    }

    let mut is_kept = vec![true; ir.results(site.launch).len()];
    for (&handle, variable) in &variables {
        if let Some((output, write)) = variable.write {
            is_kept[output] = false;
            handles.remove(ir, write.into());
            handles.add(ir, site.outer, handle);
            ir.erase(write);
        }
    }
    drop_outputs(ir, site, offset, &is_kept);

    let kept = ir.results(site.execute).iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept);
    let types: Vec<Type> = kept.map(|(&result, _)| ir.ty(result)).collect();
    let indices: Vec<_> = variables.values().map(|it| (it.arg, it.write.map(|w| w.0))).collect();
    let key = site.execute.key(ir);
    let new = ExecuteAndUpdate::build(&mut ir.before(site.execute), &args, key, &indices, &types);
    let results = ir.results(new).to_vec();
    ir.set_operands(ir.terminator(site.launch), &results);
    ir.erase(site.execute);
    for Variable { read, .. } in variables.into_values() {
        if ir.is_unused(read) {
            handles.remove(ir, read.into());
            ir.erase(read);
        }
    }
    Ok(())
}

/// The variables to merge, by handle. `None` if there is none, or if one is read or written twice.
fn variables(
    ir: &Body,
    site: &Site,
    offset: usize,
    handles: &HandleUses<'_>,
) -> Option<IndexMap<Value, Variable>> {
    let mut variables = IndexMap::default();
    for (arg, &value) in site.execute.args(ir).iter().enumerate() {
        let Some(read) = ir.defined_by::<ReadVariable>(value) else { continue };
        let handle = read.resource(ir);
        if ir.parent_block(read) == Some(site.block)
            && site.is_local(ir, handle)
            && variables.insert(handle, Variable { arg, read, write: None }).is_some()
        {
            return None;
        }
    }
    let first =
        variables.values().map(|it| Op::from(it.read)).min_by_key(|&op| ir.order_key(op))?;
    variables
        .retain(|&handle, it| !handles.is_used_between(ir, handle, it.read.into(), site.outer));
    variables.retain(|&handle, it| !handles.is_read_between(ir, handle, first, it.read.into()));
    for output in 0..ir.results(site.launch).len() {
        let Some(write) = site.write_of(ir, output, offset) else { continue };
        let Some(variable) = variables.get_mut(&write.resource(ir)) else { continue };
        if variable.write.replace((output, write)).is_some() {
            return None;
        }
    }
    for (&handle, variable) in &mut variables {
        variable.write.take_if(|it| handles.is_used_between(ir, handle, site.outer, it.1.into()));
    }
    (!variables.is_empty()).then_some(variables)
}

/// Drops the launch's results that are not kept, all the way out of a `parallel_execute`.
fn drop_outputs(ir: &mut Body, site: &Site, offset: usize, is_kept: &[bool]) {
    if let Some(block) = ir.parent_block(site.launch).filter(|&block| block != site.block) {
        let end = ir.block_terminator(block);
        let is_dropped = |&value: &Value| {
            ir.defining_op(value) == Some(site.launch.into()) && !is_kept[ir.index_of(value)]
        };
        let dropped: Vec<bool> = ir.operands(end).iter().map(is_dropped).collect();
        if dropped.contains(&true) {
            ir.retain_operands(end, |index, _| !dropped[index]);
            ir.retain_results(site.outer, |index| {
                index.checked_sub(offset).and_then(|index| dropped.get(index)) != Some(&true)
            });
        }
    }
    ir.retain_results(site.launch, |index| is_kept[index]);
}

/// Where in one block each resource's handles are operands, by [`Body::order_key`].
struct HandleUses<'a> {
    aliases: &'a FunctionAliases,
    places: BTreeSet<(Subject, u64)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Unknown,
    Known(ResourceId),
    /// A use that is a plain read is also listed under this.
    Read(ResourceId),
}

impl<'a> HandleUses<'a> {
    fn new(ir: &Body, block: Block, aliases: &'a FunctionAliases) -> Self {
        let mut uses = HandleUses { aliases, places: BTreeSet::new() };
        for op in ir.ops(block) {
            for handle in handle_operands(ir, op) {
                uses.add(ir, op, handle);
            }
        }
        uses
    }

    fn add(&mut self, ir: &Body, op: Op, handle: Value) {
        self.places.extend(subjects(ir, op, self.aliases, handle).map(|it| (it, ir.order_key(op))));
    }

    fn remove(&mut self, ir: &Body, op: Op) {
        for subject in handle_operands(ir, op).flat_map(|it| subjects(ir, op, self.aliases, it)) {
            self.places.remove(&(subject, ir.order_key(op)));
        }
    }

    /// Whether an op from `first` up to, but not including, `last` reads the variable of `handle`.
    fn is_read_between(&self, ir: &Body, handle: Value, first: Op, last: Op) -> bool {
        let (start, end) = (ir.order_key(first), ir.order_key(last));
        let is_read = |it| self.places.range((it, start)..(it, end)).next().is_some();
        self.aliases.ids(handle).unwrap_or_default().iter().any(|&id| is_read(Subject::Read(id)))
    }

    /// Whether an op after `first` and before `last` takes a handle that may alias `handle`. One
    /// of unknown origin is never trusted.
    fn is_used_between(&self, ir: &Body, handle: Value, first: Op, last: Op) -> bool {
        let (start, end) = (ir.order_key(first) + 1, ir.order_key(last));
        let is_used =
            |it| start > end || self.places.range((it, start)..(it, end)).next().is_some();
        match self.aliases.ids(handle) {
            Some(ids) => {
                is_used(Subject::Unknown) || ids.iter().any(|&id| is_used(Subject::Known(id)))
            }
            None => true,
        }
    }
}

fn handle_operands(ir: &Body, op: Op) -> impl Iterator<Item = Value> {
    ir.operands(op).iter().copied().filter(|&value| types::is_resource(ir.ty(value)))
}

fn subjects(
    ir: &Body,
    op: Op,
    aliases: &FunctionAliases,
    handle: Value,
) -> impl Iterator<Item = Subject> {
    let ids = aliases.ids(handle);
    let known = ids.unwrap_or_default();
    let read = if ir.isa::<ReadVariable>(op) { known } else { &[] };
    let known = known.iter().map(|&id| Subject::Known(id));
    known
        .chain(read.iter().map(|&id| Subject::Read(id)))
        .chain(ids.is_none().then_some(Subject::Unknown))
}
