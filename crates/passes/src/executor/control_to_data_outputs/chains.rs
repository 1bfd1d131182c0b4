//! Divides the side effects of a loop's body into chains that share no resource.

use crate::analysis::{Resource, SideEffects};
use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island};

/// What ties ops into one chain: a resource, and the device if each has its own copy of it.
type Link<'a> = (Resource, Option<&'a Bytes>);

/// The islands of each chain, in order; `None` if some op may touch any resource.
pub(super) fn find(
    ir: &Body,
    graph: Graph,
    effects: &SideEffects,
    func: Func,
    composite_args: &[Value],
) -> Option<Vec<Vec<Island>>> {
    let resources = |handle| {
        let ids = effects.aliases()[func].ids(handle).unwrap_or_default();
        ids.iter().map(|&id| Resource::Handle(id))
    };
    let composite: HashSet<_> = composite_args.iter().copied().flat_map(resources).collect();
    // Each iteration makes its own, so there is nothing to wait for.
    let is_fresh = |&op: &Op| Tf::of(ir, op).is_some_and(crate::analysis::makes_new_resource);
    let made = ir.all_ops().filter(is_fresh).flat_map(|op| ir.results(op));
    let fresh: HashSet<_> = made.copied().flat_map(resources).collect();

    let (mut sets, mut members) = (Sets::default(), Vec::new());
    for island in graph.nodes(ir).filter_map(|node| ir.cast::<Island>(node)) {
        let op = island.wrapped_op(ir);
        let device = op.and_then(|op| ir.bytes_attr(op, keys::DEVICE));
        let updates_in_place = op.is_some_and(|op| ir.is(op, Tf::TPUExecuteAndUpdateVariables));
        let mut set = None;
        let accesses = effects[func].accesses(island);
        let is_per_device = accesses.iter().any(|access| composite.contains(&access.resource));
        let device = if is_per_device { device } else { None };
        for access in accesses {
            let link = match access.resource {
                Resource::Unknown => return None,
                resource if fresh.contains(&resource) => continue,
                resource if composite.contains(&resource) => (resource, device),
                resource @ Resource::State(_) if updates_in_place => (resource, device),
                resource => (resource, None),
            };
            set = Some(sets.add(link, set));
        }
        members.extend(set.map(|set| (set, island)));
    }
    let mut chains = vec![Vec::new(); sets.parents.len()];
    for (set, island) in members {
        chains[sets.root(set)].push(island);
    }
    chains.retain(|chain| !chain.is_empty());
    Some(chains)
}

/// Disjoint sets of links, numbered as they first appear.
#[derive(Default)]
struct Sets<'a> {
    links: IndexSet<Link<'a>>,
    parents: Vec<usize>,
}

impl<'a> Sets<'a> {
    /// The set of `link`, after merging it `into` another.
    fn add(&mut self, link: Link<'a>, into: Option<usize>) -> usize {
        let (index, is_new) = self.links.insert_full(link);
        if is_new {
            self.parents.push(index);
        }
        let root = self.root(index);
        self.parents[root] = into.unwrap_or(root);
        self.parents[root]
    }

    fn root(&mut self, mut index: usize) -> usize {
        while self.parents[index] != index {
            self.parents[index] = self.parents[self.parents[index]];
            index = self.parents[index];
        }
        index
    }
}
