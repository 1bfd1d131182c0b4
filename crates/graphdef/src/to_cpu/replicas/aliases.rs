//! Finds the handles that are one variable, and what that is called.
//!
//! A SavedModel binds the arguments for all copies of a mirrored variable to a single one.

use super::disjoint_sets::DisjointSets;
use crate::graph::origins::Origins;
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Node, NodeId, Output, Role};
use crate::to_cpu::layout::is_partitioned_input;
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;
use atoll_proto::DataType;
use std::hash::Hash;

/// The container of a variable, and its name there.
pub(super) type VariableName = (String, String);

/// What `node` opens, if that is the same variable each time.
pub(super) fn variable_name(node: &Node) -> Option<VariableName> {
    if node.op != "VarHandleOp" || node.is_anonymous() {
        return None;
    }
    let name = node.text(keys::SHARED_NAME).filter(|name| !name.is_empty());
    let container = node.text(keys::CONTAINER).unwrap_or_default();
    Some((container, name.unwrap_or_else(|| node.name.clone())))
}

pub(super) struct Aliases<'p> {
    program: &'p Program,
    origins: &'p Origins,
    /// The origins that stand for the same variable as an earlier one.
    earlier: HashMap<(FunctionId, Output), Output>,
    /// For an argument, the name of a variable that a caller passes.
    names: HashMap<(FunctionId, NodeId), String>,
    /// For an argument, the variable that every caller passes.
    passed: HashMap<(FunctionId, NodeId), VariableName>,
}

impl<'p> Aliases<'p> {
    pub(super) fn of(program: &'p Program, origins: &'p Origins) -> Result<Self> {
        let mut aliases = Aliases {
            program,
            origins,
            earlier: HashMap::new(),
            names: HashMap::new(),
            passed: HashMap::new(),
        };
        let call_sites = program.call_sites();
        for function in program.callees_first().into_iter().rev() {
            aliases.unite_arguments(function, call_sites.get(&function).map_or(&[], Vec::as_slice));
            aliases.unite_nodes(function)?;
        }
        Ok(aliases)
    }

    /// The one handle that stands for all those of the same variable in `function`.
    pub(super) fn variable(&self, function: FunctionId, handle: Output) -> Output {
        let origin = self.origins.get(function, handle);
        self.earlier.get(&(function, origin)).copied().unwrap_or(origin)
    }

    pub(super) fn name(&self, function: FunctionId, variable: Output) -> String {
        let node = &self.program[function].body[variable.node];
        let name = match node.role() {
            Role::Argument => self.names.get(&(function, variable.node)).cloned(),
            _ => node.text(keys::SHARED_NAME),
        };
        let is_telling = |name: &String| !name.is_empty() && name != keys::ANONYMOUS;
        name.filter(is_telling).unwrap_or_else(|| node.name.clone())
    }

    fn unite_arguments(&mut self, id: FunctionId, call_sites: &[(FunctionId, NodeId)]) {
        let (function, mut sets) = (&self.program[id], DisjointSets::default());
        let declared = function.def.signature.input_arg.iter().enumerate();
        let handles = declared.filter(|(_, arg)| arg.r#type == DataType::DT_RESOURCE);
        let handles = Vec::from_iter(handles.map(|(index, _)| index));
        let count = function.arguments.len();

        let unique_ids = &function.def.resource_arg_unique_id;
        unite_equal(&mut sets, &handles, |index| unique_ids.get(&(index as u32)));
        let first_bound = count.saturating_sub(function.bound_inputs.len());
        unite_equal(&mut sets, &handles, |index| {
            function.bound_inputs.get(index.checked_sub(first_bound)?)
        });
        for &(caller, call) in call_sites {
            let call = &self.program[caller].body[call];
            let Some(first) = self.program.first_argument(call) else { continue };
            let passed =
                |index: usize| Some(self.variable(caller, *call.inputs.get(first + index)?));
            unite_equal(&mut sets, &handles, passed);
            let name = |&index: &usize| Some((index, self.name(caller, passed(index)?)));
            for (index, name) in Vec::from_iter(handles.iter().filter_map(name)) {
                // The graph itself has the variables, and so the best names.
                let known = self.names.entry((id, function.arguments[index])).or_default();
                if known.is_empty() || self.program[caller].def.name().is_empty() {
                    *known = name;
                }
            }
        }
        for &index in &handles {
            let mut names = call_sites.iter().map(|&site| self.passed_at(site, index));
            if let Some(Some(first)) = names.next()
                && names.all(|name| name.as_ref() == Some(&first))
            {
                self.passed.insert((id, function.arguments[index]), first);
            }
        }
        for (&argument, leader) in function.arguments.iter().zip(sets.into_leaders()) {
            self.earlier.insert((id, argument.into()), function.arguments[leader].into());
        }
    }

    fn passed_at(
        &self,
        (caller, call): (FunctionId, NodeId),
        index: usize,
    ) -> Option<VariableName> {
        let body = &self.program[caller].body;
        let call = &body[call];
        let handle = *call.inputs.get(self.program.first_argument(call)? + index)?;
        let origin = self.variable(caller, handle).node;
        variable_name(&body[origin]).or_else(|| self.passed.get(&(caller, origin)).cloned())
    }

    fn unite_nodes(&mut self, function: FunctionId) -> Result {
        let (body, mut by_name) = (&self.program[function].body, HashMap::new());
        for &argument in &self.program[function].arguments {
            if let Some(name) = self.passed.get(&(function, argument)) {
                by_name.insert(name.clone(), self.variable(function, argument.into()));
            }
        }
        for id in body.topological_order()? {
            let node = &body[id];
            let same = if is_partitioned_input(node) {
                self.variable(function, node.first_input()?)
            } else if let Some(name) = variable_name(node) {
                *by_name.entry(name).or_insert(id.into())
            } else {
                continue;
            };
            self.earlier.insert((function, id.into()), same);
        }
        Ok(())
    }
}

/// Unites the `indices` that have the same key.
fn unite_equal<K: Eq + Hash>(
    sets: &mut DisjointSets,
    indices: &[usize],
    key: impl Fn(usize) -> Option<K>,
) {
    let mut first_with = HashMap::new();
    for &index in indices {
        if let Some(key) = key(index) {
            sets.unite(*first_with.entry(key).or_insert(index), index);
        }
    }
}
