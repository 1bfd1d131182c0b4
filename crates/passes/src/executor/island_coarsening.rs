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
//! An island first joins the last node that it depends on, and each group then joins the first node
//! that depends on it. Neither move passes a node that matters, so the graph stays in order.

use super::islands::{consumers, merge, producers};
use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island, control_inputs, data_inputs};

/// `--tf-executor-island-coarsening`.
pub static ISLAND_COARSENING: Pass = Pass::per_function(
    "tf-executor-island-coarsening",
    "Merges islands that depend on each other into larger ones.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for graph in ir.snapshot::<Graph>() {
        add_fetched_island(ir, graph);
        let mut groups = Groups::default();
        groups.join_producers(ir, graph);
        for (anchor, islands) in groups.join_consumers(ir) {
            if let [_, .., last] = islands[..] {
                let controls = outside_controls(ir, &islands);
                merge(ir, &islands, anchor, ir.loc(last).clone(), &controls);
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
#[derive(Default)]
struct Groups {
    members: IndexMap<Op, Vec<Island>>,
    anchors: HashMap<Op, Op>,
}

impl Groups {
    /// Where `node` will be.
    fn place(&self, node: Op) -> Op {
        self.anchors.get(&node).copied().unwrap_or(node)
    }

    fn join_producers(&mut self, ir: &Body, graph: Graph) {
        for island in graph.nodes(ir).filter_map(|node| ir.cast::<Island>(node)) {
            let places = producers(ir, island.op()).map(|node| self.place(node));
            let last = places.max_by_key(|&node| ir.order_key(node));
            let anchor = last.filter(|&node| ir.isa::<Island>(node)).unwrap_or(island.op());
            self.anchors.insert(island.op(), anchor);
            self.members.entry(anchor).or_default().push(island);
        }
    }

    /// The final groups, each with its anchor.
    fn join_consumers(mut self, ir: &Body) -> Vec<(Island, Vec<Island>)> {
        // Groups are taken last first, so these lists grow backwards.
        let mut joined = IndexMap::<Op, Vec<Island>>::default();
        while let Some((anchor, islands)) = self.members.pop() {
            let users =
                islands.iter().flat_map(|&island| consumers(ir, anchor, ir.results(island)));
            let places = users.map(|node| self.place(node)).filter(|&node| node != anchor);
            let first = places.min_by_key(|&node| ir.order_key(node));
            let anchor = first.filter(|&node| ir.isa::<Island>(node)).unwrap_or(anchor);
            self.anchors.extend(islands.iter().map(|island| (island.op(), anchor)));
            joined.entry(anchor).or_default().extend(islands.into_iter().rev());
        }
        joined.values_mut().for_each(|islands| islands.reverse());
        joined
            .into_iter()
            .rev()
            .map(|(anchor, islands)| (Island::assume(anchor), islands))
            .collect()
    }
}

/// The control edges into `islands` from other nodes, each once.
fn outside_controls(ir: &Body, islands: &[Island]) -> Vec<Value> {
    let mut seen: HashSet<Value> = islands.iter().map(|island| island.control(ir)).collect();
    let controls = islands.iter().flat_map(|&island| ir.operands(island)).copied();
    controls.filter(|&control| seen.insert(control)).collect()
}
