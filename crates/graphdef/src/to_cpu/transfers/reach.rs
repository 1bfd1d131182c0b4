//! How the graph comes to run a node that is inside a loop or a function.

use crate::to_cpu::frames::{Edges, Frames, is_enter, is_exit};
use crate::to_cpu::program::{Program, ROOT, closure};
use atoll_ir_core::prelude::*;

pub(super) struct Route<'p> {
    /// The nodes of the graph that run before the node does.
    pub starts: Vec<&'p str>,
    /// The nodes of the graph that are done when the node has run for the last time.
    pub ends: Vec<&'p str>,
    /// Whether it may run more than once.
    pub repeats: bool,
}

pub(super) struct Reach<'p, 'a> {
    program: &'p Program<'a>,
    callers: Vec<Vec<usize>>,
    frames: Vec<Frames>,
    /// For each function, how often it runs: 0, 1, or 2 for more.
    runs: Vec<u8>,
    /// For each function, the nodes of the graph that run it directly.
    root_calls: Vec<Vec<usize>>,
    /// For each outermost frame of the graph, its `Enter` and `Exit` nodes.
    borders: HashMap<usize, Vec<usize>>,
}

impl<'p, 'a> Reach<'p, 'a> {
    pub fn of(program: &'p Program<'a>) -> Self {
        let functions = &program.functions;
        let frames = Vec::from_iter(
            functions
                .iter()
                .map(|function| Frames::of(&function.nodes, &Edges::of(&function.nodes))),
        );
        let (mut runs, mut root_calls) =
            (vec![0; functions.len()], vec![Vec::new(); functions.len()]);
        runs[ROOT] = 1;
        for index in program.callees_first().into_iter().rev() {
            for (position, node) in functions[index].nodes.iter().enumerate() {
                let is_loop = node.is_while()
                    || node.op == "For"
                    || frames[index].innermost(position).is_some();
                for callee in program.callees(node) {
                    runs[callee] =
                        (runs[callee] + runs[index] * if is_loop { 2 } else { 1 }).min(2);
                    root_calls[callee].extend((index == ROOT).then_some(position));
                }
            }
        }
        let mut borders: HashMap<_, Vec<_>> = HashMap::new();
        for (position, node) in functions[ROOT].nodes.iter().enumerate() {
            let mut around = frames[ROOT].around(position);
            if let (true, Some(frame), None) =
                (is_enter(node) || is_exit(node), around.next(), around.next())
            {
                borders.entry(frame).or_default().push(position);
            }
        }
        Reach { program, callers: program.callers(), frames, runs, root_calls, borders }
    }

    /// The route to the node at `position` of a function, unless it is in the graph and in no loop.
    pub fn route(&self, function: usize, position: usize) -> Result<Option<Route<'p>>> {
        let is_in_frame = self.frames[function].innermost(position).is_some();
        if function == ROOT && !is_in_frame {
            return Ok(None);
        }
        let callers = closure([function], |index| self.callers[index].iter().copied());
        if self.runs[function] == 0
            && callers.iter().any(|index| self.program.named_outside.contains(index))
        {
            let function = &self.program.functions[function];
            let message = format_args!(
                "is in `{}`, which no signature runs, so nothing can be fed to it or fetched from it",
                function.name()
            );
            return Err(function.nodes[position].error(message).help(
                "export the function as a signature, or pass the tensors as arguments and results",
            ));
        }
        let nodes = &self.program.functions[ROOT].nodes;
        let mut route = Route {
            starts: Vec::new(),
            ends: Vec::new(),
            repeats: is_in_frame || self.runs[function] > 1,
        };
        let calls = callers.iter().flat_map(|&index| &self.root_calls[index]).copied();
        let outermost = |node: usize| self.frames[ROOT].around(node).last().unwrap_or(node);
        for outer in calls
            .chain((function == ROOT).then_some(position))
            .map(outermost)
            .collect::<IndexSet<_>>()
        {
            for &node in self.borders.get(&outer).map_or(&[outer][..], |borders| borders) {
                route.starts.extend((!is_exit(&nodes[node])).then_some(&*nodes[node].name));
                route.ends.extend((!is_enter(&nodes[node])).then_some(&*nodes[node].name));
            }
        }
        Ok(Some(route))
    }
}
