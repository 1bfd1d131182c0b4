//! How the graph comes to run a node that is inside a loop or a function.

use crate::graph::frames::{Frames, is_enter, is_exit};
use crate::graph::program::{FunctionId, MAIN, Program};
use crate::graph::{NodeId, closure};
use atoll_ir_core::prelude::*;

pub(super) struct Route {
    /// The calls and outermost TF1 loops of the graph that run the node.
    pub callers: Vec<NodeId>,
    /// Whether it may run more than once.
    pub repeats: bool,
}

pub(super) struct Routes {
    call_sites: HashMap<FunctionId, Vec<(FunctionId, NodeId)>>,
    frames: HashMap<FunctionId, Frames>,
    /// For each function that runs, whether it may do so more than once.
    repeats: HashMap<FunctionId, bool>,
    /// For each outermost frame of the graph, its `Enter` nodes and its `Exit` nodes.
    borders: HashMap<NodeId, (Vec<NodeId>, Vec<NodeId>)>,
}

impl Routes {
    pub(super) fn of(program: &Program) -> Result<Routes> {
        let mut frames = HashMap::new();
        let mut repeats = HashMap::from_iter([(MAIN, false)]);
        for function in program.callees_first().into_iter().rev() {
            let own = frames.entry(function).or_insert(Frames::of(&program[function].body)?);
            let Some(&is_repeated) = repeats.get(&function) else { continue };
            for (id, node) in program[function].body.iter() {
                let is_looped = is_repeated
                    || node.is_while()
                    || node.op == "For"
                    || own.innermost(id).is_some();
                for callee in program.callees(node) {
                    repeats.entry(callee).and_modify(|again| *again = true).or_insert(is_looped);
                }
            }
        }
        let mut borders: HashMap<_, (Vec<_>, Vec<_>)> = HashMap::new();
        for (id, node) in program[MAIN].body.iter() {
            let Some(frame) = frames[&MAIN].innermost(id) else { continue };
            if frames[&MAIN].outermost(id) == Some(frame) {
                let (enters, exits) = borders.entry(frame).or_default();
                if is_enter(node) {
                    enters.push(id);
                } else if is_exit(node) {
                    exits.push(id);
                }
            }
        }
        Ok(Routes { call_sites: program.call_sites(), frames, repeats, borders })
    }

    /// The route to a node, unless it is in the graph itself and in no loop.
    pub(super) fn to(
        &self,
        program: &Program,
        function: FunctionId,
        id: NodeId,
    ) -> Result<Option<Route>> {
        let is_in_frame = self.frames[&function].innermost(id).is_some();
        if function == MAIN && !is_in_frame {
            return Ok(None);
        }
        let sites =
            |function: FunctionId| self.call_sites.get(&function).into_iter().flatten().copied();
        let sites = closure([(function, id)], |(function, _)| sites(function));
        let repeats = self.repeats.get(&function).copied();
        if repeats.is_none() && sites.iter().any(|&(caller, _)| program[caller].is_entry_point) {
            let name = program[function].def.name();
            let problem = format_args!(
                "is in `{name}`, which no signature runs, so nothing can be fed to it or fetched from it"
            );
            return Err(program[function].body[id].error(problem).help(
                "export the function as a signature, or pass the tensors as arguments and results",
            ));
        }
        let calls = sites.into_iter().filter(|&(caller, _)| caller == MAIN);
        let callers = IndexSet::from_iter(
            calls.map(|(_, call)| self.frames[&MAIN].outermost(call).unwrap_or(call)),
        );
        Ok(Some(Route {
            callers: Vec::from_iter(callers),
            repeats: is_in_frame || repeats == Some(true),
        }))
    }

    /// The nodes with which one of [`Route::callers`] starts, and those with which it ends.
    pub(super) fn borders(&self, caller: NodeId) -> (Vec<NodeId>, Vec<NodeId>) {
        self.borders.get(&caller).cloned().unwrap_or_else(|| (vec![caller], vec![caller]))
    }
}
