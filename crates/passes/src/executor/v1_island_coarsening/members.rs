//! Decides which islands belong to which cluster.

use crate::executor::islands::consumers;
use crate::executor::v1::is_for_tpu;
use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island};

/// The name of a cluster; `None` stands for all the TPU ops that are not replicated.
type Name = Option<Bytes>;

fn cluster_of(ir: &Body, op: Op) -> Option<Name> {
    match ir.bytes_attr(op, keys::TPU_COMPILATION_STATUS) {
        Some(name) => Some(Some(name.clone())),
        None => is_for_tpu(ir, op).then(|| ir.bytes_attr(op, keys::REPLICATION_INFO).cloned()),
    }
}

/// By name, the clusters that each function holds ops of.
pub(super) struct Holders(HashMap<Bytes, IndexSet<Name>>);

impl Holders {
    pub(super) fn new(module: &Module) -> Self {
        let clusters = |ir: &Body| ir.all_ops().filter_map(|op| cluster_of(ir, op)).collect();
        Holders(module.bodies().map(|(_, ir)| (ir.func_name().clone(), clusters(ir))).collect())
    }

    /// The clusters of the functions that `op` names.
    fn called_by(&self, ir: &Body, op: Op) -> impl Iterator<Item = &Name> {
        ir.attrs(op).iter().filter_map(|(_, attr)| self.0.get(attr.as_symbol()?)).flatten()
    }
}

pub(super) struct Cluster {
    /// The first island that bears the cluster's mark.
    pub first: Island,
    /// All its islands, in order.
    pub islands: Vec<Island>,
}

/// The clusters of `graph`, in order.
pub(super) fn find_clusters(ir: &Body, graph: Graph, holders: &Holders) -> Result<Vec<Cluster>> {
    let (mut names, mut marked) = (IndexMap::<Name, Op>::default(), IndexMap::default());
    let mut owners = HashMap::new();
    for node in graph.nodes(ir) {
        let Some(op) = wrapped(ir, node) else { continue };
        if let Some(name) = cluster_of(ir, op) {
            let entry = names.entry(name);
            marked.insert(node, entry.index());
            entry.or_insert(node);
        } else if let Some(cluster) =
            holders.called_by(ir, op).filter_map(|name| names.get_index_of(name)).min()
        {
            owners.insert(node, cluster);
        }
    }
    owners.extend(&marked);
    let mut clusters = vec![IndexSet::default(); names.len()];
    for side in [Side::Inputs, Side::Outputs] {
        for (node, cluster) in side.carriers(ir, graph, &marked)? {
            clusters[cluster].insert(node);
        }
    }
    for node in graph.nodes(ir) {
        owners.get(&node).map(|&cluster| clusters[cluster].insert(node));
    }
    let mut taken = HashSet::new();
    let finish = |(mut nodes, first): (IndexSet<Op>, Op)| {
        drop_shared_identities(ir, &mut nodes);
        let nodes = nodes.into_iter().filter(|&node| taken.insert(node));
        let mut islands: Vec<Island> = nodes.map(Island::assume).collect();
        islands.sort_by_key(|&island| ir.order_key(island));
        Cluster { first: Island::assume(first), islands }
    };
    Ok(clusters.into_iter().zip(names.into_values()).map(finish).collect())
}

fn wrapped(ir: &Body, node: Op) -> Option<Op> {
    ir.cast::<Island>(node)?.wrapped_op(ir)
}

/// Asked for each edge, so the results are compared only if the op `is_wanted`.
fn wraps(ir: &Body, node: Op, is_wanted: impl FnOnce(Op) -> bool) -> bool {
    let op = ir.cast::<Island>(node).and_then(|island| island.only_op(ir));
    op.is_some_and(is_wanted) && wrapped(ir, node).is_some()
}

#[derive(Clone, Copy)]
enum Side {
    Inputs,
    Outputs,
}

impl Side {
    /// The unmarked islands that carry values on this side of the `marked`, with their clusters.
    fn carriers(
        self,
        ir: &Body,
        graph: Graph,
        marked: &IndexMap<Op, usize>,
    ) -> Result<IndexMap<Op, usize>> {
        let mut found = IndexMap::default();
        let mut work: Vec<_> = marked.iter().map(|(&node, &cluster)| (node, cluster)).collect();
        while let Some((node, cluster)) = work.pop() {
            for next in self.neighbours(ir, node) {
                let is_carrier = wraps(ir, next, |op| self.is_carrier(ir, op));
                if !is_carrier || marked.contains_key(&next) {
                    continue;
                }
                match found.insert(next, cluster) {
                    None => work.push((next, cluster)),
                    Some(other) if other == cluster => {}
                    Some(_) => {
                        return Err(ir
                            .error(graph, "has an op that carries values for two TPU clusters")
                            .note(ir.loc(next), "this is the op")
                            .help("give each cluster a copy of its own"));
                    }
                }
            }
        }
        Ok(found)
    }

    fn is_carrier(self, ir: &Body, op: Op) -> bool {
        match Tf::of(ir, op) {
            // The V2 forms of these belong to the V2 bridge, and stay outside.
            Some(Tf::TPUReplicatedInput | Tf::TPUPartitionedInput) => matches!(self, Side::Inputs),
            Some(Tf::TPUReplicatedOutput | Tf::TPUPartitionedOutput) => {
                matches!(self, Side::Outputs)
            }
            kind => kind == Some(Tf::Identity),
        }
    }

    /// The nodes that exchange data with the one-op island `node` on this side.
    fn neighbours(self, ir: &Body, node: Op) -> Vec<Op> {
        match self {
            Side::Inputs => {
                let inputs = wrapped(ir, node).map_or(&[][..], |op| ir.operands(op));
                let sources = inputs.iter().filter_map(|&input| ir.defining_op(input));
                sources.filter(|&op| ir.parent_block(op) == ir.parent_block(node)).collect()
            }
            Side::Outputs => consumers(ir, node, Island::assume(node).outputs(ir)).collect(),
        }
    }
}

/// Leaves outside each unmarked identity that is unused, or exchanges data with another island.
fn drop_shared_identities(ir: &Body, nodes: &mut IndexSet<Op>) {
    let is_identity = |op| ir.is(op, Tf::Identity) && cluster_of(ir, op).is_none();
    let mut work: Vec<Op> = nodes.iter().copied().collect();
    while let Some(node) = work.pop() {
        if !nodes.contains(&node) || !wraps(ir, node, is_identity) {
            continue;
        }
        let mut neighbours = Side::Outputs.neighbours(ir, node);
        let is_unused = neighbours.is_empty();
        neighbours.extend(Side::Inputs.neighbours(ir, node));
        if is_unused || neighbours.iter().any(|&op| ir.isa::<Island>(op) && !nodes.contains(&op)) {
            nodes.swap_remove(&node);
            work.extend(neighbours);
        }
    }
}
