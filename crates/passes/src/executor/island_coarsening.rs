//! Merges neighbouring islands, for as long as no other kind of node lies between them.
//!
//! ```text
//! %a, %_ = tf_executor.island wraps "tf.Abs"(%x)        %b, %_ = tf_executor.island {
//! %b, %_ = tf_executor.island wraps "tf.Neg"(%a)   =>     %a = "tf.Abs"(%x)
//! tf_executor.fetch %b                                    %n = "tf.Neg"(%a)
//!                                                         tf_executor.yield %n
//!                                                       }
//! ```
//!
//! In turn, each group of islands joins the first node that depends on it, and the last that it
//! depends on. Neither move passes a node that matters, so the graph stays in order.

use super::islands::{consumers, merge, producers};
use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island, control_inputs, data_inputs};
use std::collections::VecDeque;

/// `--tf-executor-island-coarsening`.
pub static ISLAND_COARSENING: Pass = Pass::per_function(
    "tf-executor-island-coarsening",
    "Merges islands that depend on each other into larger ones.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for graph in ir.snapshot::<Graph>() {
        add_fetched_island(ir, graph);
        let (mut groups, mut count) = (Groups::new(ir, graph), 0);
        while groups.members.len() != count {
            count = groups.members.len();
            groups.join_consumers(ir);
            groups.join_producers(ir);
        }
        for (anchor, islands) in groups.members {
            let islands = Vec::from(islands);
            if islands.len() > 1 {
                let controls = outside_controls(ir, &islands);
                merge(ir, &islands, Island::assume(anchor), &controls);
            }
        }
    }
    Ok(())
}

/// Passes all that is fetched through one island, which islands with nothing else in common join.
fn add_fetched_island(ir: &mut Body, graph: Graph) {
    let fetch = graph.fetch(ir);
    let (data, controls) = (data_inputs(ir, fetch).to_vec(), control_inputs(ir, fetch).to_vec());
    let island = Island::build(&mut ir.before(fetch), &controls, |_| &data);
    let fetched = ir.results(island)[..data.len() + usize::from(!controls.is_empty())].to_vec();
    ir.set_operands(fetch, &fetched);
}

/// Sets of islands. Each is known by its anchor, the member whose place the merged island takes.
struct Groups {
    /// Both the groups and their members are in order.
    members: IndexMap<Op, VecDeque<Island>>,
    anchors: HashMap<Op, Op>,
}

impl Groups {
    fn new(ir: &Body, graph: Graph) -> Self {
        let alone = |node| Some((node, VecDeque::from([ir.cast(node)?])));
        Groups { members: graph.nodes(ir).filter_map(alone).collect(), anchors: HashMap::new() }
    }

    fn join_consumers(&mut self, ir: &Body) {
        for (anchor, islands) in std::mem::take(&mut self.members).into_iter().rev() {
            let users =
                islands.iter().flat_map(|&island| consumers(ir, anchor, ir.results(island)));
            let first = self.places(users, anchor).min_by_key(|&node| ir.order_key(node));
            match self.target(first, &islands) {
                Some(group) => {
                    for island in islands.into_iter().rev() {
                        group.push_front(island);
                    }
                }
                None => drop(self.members.insert(anchor, islands)),
            }
        }
        self.members.reverse();
    }

    fn join_producers(&mut self, ir: &Body) {
        for (anchor, islands) in std::mem::take(&mut self.members) {
            let sources = islands.iter().flat_map(|island| producers(ir, island.op()));
            let last = self.places(sources, anchor).max_by_key(|&node| ir.order_key(node));
            match self.target(last, &islands) {
                Some(group) => group.extend(islands),
                None => drop(self.members.insert(anchor, islands)),
            }
        }
    }

    /// Where `nodes` will be, but for those of the group at `own`.
    fn places(&self, nodes: impl Iterator<Item = Op>, own: Op) -> impl Iterator<Item = Op> {
        let places = nodes.map(|node| self.anchors.get(&node).copied().unwrap_or(node));
        places.filter(move |&place| place != own)
    }

    /// The group at `place`, if there is one, which `islands` count as part of from now on.
    fn target(
        &mut self,
        place: Option<Op>,
        islands: &VecDeque<Island>,
    ) -> Option<&mut VecDeque<Island>> {
        let (_, &anchor, group) = self.members.get_full_mut(&place?)?;
        self.anchors.extend(islands.iter().map(|island| (island.op(), anchor)));
        Some(group)
    }
}

/// The control edges into `islands` from other nodes, each once.
fn outside_controls(ir: &Body, islands: &[Island]) -> Vec<Value> {
    let mut seen: HashSet<Value> = islands.iter().map(|island| island.control(ir)).collect();
    let controls = islands.iter().flat_map(|&island| ir.operands(island)).copied();
    controls.filter(|&control| seen.insert(control)).collect()
}
