//! Turns a block into a dataflow graph that a machine can run: numbered nodes, slots and edges.
//!
//! One form serves every block. In an ordinary one, each op with effects also waits for the one
//! before it. An op of an uncompiled cluster becomes one node for each replica.

mod action;
mod build;
mod clusters;
mod frames;
mod node;

pub(crate) use action::{Action, Regions};
pub(crate) use clusters::{MAX_REPLICAS, mark, unwrapped};
pub(crate) use frames::{needed_nodes, nodes_in_loops};
pub(crate) use node::{Device, Loop, Node, Plan, Scope, Work};

use crate::program::Program;
use atoll_dialect_executor::{Graph, is_control};
use atoll_dialect_tpu::Devices;
use atoll_ir_core::collections::HashMap;
use atoll_ir_core::{Block, Body, Result, Value};
use build::{Item, Outline};
use clusters::Clusters;
use frames::Frames;
use std::rc::Rc;

/// Plans blocks when they are first run, and keeps the plans.
pub(crate) struct Planner<'m> {
    devices: Option<Devices<'m>>,
    /// Whether a graph also runs the nodes that its fetch does not need.
    runs_all: bool,
    /// The function that is the graph of a session.
    session: Option<&'m Body>,
    plans: HashMap<(*const Body, Block), Rc<Plan<'m>>>,
}

impl<'m> Planner<'m> {
    pub(crate) fn new(program: &Program<'m>) -> Planner<'m> {
        let module = program.module;
        let main = if program.is_session_graph { module.lookup("main") } else { None };
        Planner {
            devices: Devices::of(module.attrs()).ok(),
            runs_all: program.lacks_control_edges,
            session: main.map(|main| &module[main]),
            plans: HashMap::new(),
        }
    }

    pub(crate) fn function(&mut self, scope: Scope<'m>) -> Result<Rc<Plan<'m>>> {
        let ir = scope.ir;
        let Some(block) = ir.single_block() else {
            let why = if ir.is_declaration() { "has no body" } else { "has several blocks" };
            return Err(ir.error(ir.root(), format_args!("cannot be run, since it {why}")));
        };
        self.block(scope, block, &[])
    }

    /// A plan whose arguments are those of `block`, and then `captured`.
    pub(crate) fn block(
        &mut self,
        scope: Scope<'m>,
        block: Block,
        captured: &[Value],
    ) -> Result<Rc<Plan<'m>>> {
        let (ir, key) = (scope.ir, (std::ptr::from_ref(scope.ir), block));
        if let Some(plan) = self.plans.get(&key) {
            return Ok(plan.clone());
        }
        let args = [ir.args(block), captured].concat();
        let ends = ir.last_op(block).map_or(&[][..], |end| ir.operands(end));
        let plan = match ir.block_owner(block).and_then(|owner| ir.cast::<Graph>(owner)) {
            Some(graph) => self.graph(scope, graph, args, ends)?,
            None => {
                let items = ir.ops_without_terminator(block).map(Item::Op).collect();
                let outline = Outline { items, args, results: ends.to_vec(), awaited: None };
                let clusters = Clusters::in_block(ir, block, self.devices.as_ref())?;
                Rc::new(build::plan(scope, outline, &clusters, self.devices.as_ref(), true)?)
            }
        };
        self.plans.insert(key, plan.clone());
        Ok(plan)
    }

    /// A plan of the nodes of `graph` that `fetched` needs, which may be data and control edges.
    pub(crate) fn graph(
        &self,
        scope: Scope<'m>,
        graph: Graph,
        args: Vec<Value>,
        fetched: &[Value],
    ) -> Result<Rc<Plan<'m>>> {
        let (ir, devices) = (scope.ir, self.devices.as_ref());
        let nodes = if self.runs_all {
            graph.snapshot_nodes(ir)
        } else if self.session.is_some_and(|main| std::ptr::eq(main, ir)) {
            frames::needed_by_session(ir, graph, fetched)
        } else {
            frames::needed_nodes(ir, graph, fetched)
        };
        let clusters = Clusters::in_block(ir, ir.body(graph), devices)?;
        let items = Frames::of(ir, &nodes)?.plan_loops(scope, &clusters, devices)?;
        let (awaited, results) = fetched.iter().partition(|&&value| is_control(ir, value));
        let outline = Outline { items, args, results, awaited: Some(awaited) };
        build::plan(scope, outline, &clusters, devices, false).map(Rc::new)
    }
}
