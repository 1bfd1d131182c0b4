//! Turns the control edges of a subgraph into control nodes.

use crate::file::record::Outcome;
use crate::ops::ControlNode;
use atoll_ir_core::prelude::*;

/// The control edges of one subgraph.
pub(super) struct Order {
    /// For each operator at either end of an edge, those that it waits for.
    waits: HashMap<usize, Vec<usize>>,
    controls: HashMap<usize, Value>,
}

impl Order {
    pub(super) fn new(edges: &[(usize, usize)], operators: usize) -> Outcome<Order> {
        let mut waits: HashMap<usize, Vec<usize>> = HashMap::new();
        for &(from, to) in edges {
            if from >= to || to >= operators {
                return Err(format!("a control edge cannot go from operator {from} to {to}"));
            }
            waits.entry(from).or_default();
            waits.entry(to).or_default().push(from);
        }
        Ok(Order { waits, controls: HashMap::new() })
    }

    /// `op`, or the control node that it now is in.
    pub(super) fn pin(&mut self, ir: &mut Body, op: Op, number: usize) -> Op {
        let Some(mut earlier) = self.waits.remove(&number) else { return op };
        earlier.sort_unstable();
        earlier.dedup();
        let node =
            ControlNode::wrap(ir, op, &Vec::from_iter(earlier.iter().map(|it| self.controls[it])));
        self.controls.insert(number, node.control(ir));
        node.op()
    }
}
