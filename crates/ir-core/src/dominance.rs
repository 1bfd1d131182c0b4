//! Which definitions are certain to have run before an op does.

use crate::collections::HashMap;
use crate::{Block, Body, Op, Owner, Region, Value};

/// Answers dominance questions about one body.
///
/// Within a block these take constant time. The dominator tree of a region with several blocks is
/// built on first need, and stays right until that region's branches change.
#[derive(Default)]
pub struct Dominance {
    trees: HashMap<Region, Tree>,
}

/// A dominator tree, over the blocks' places in their region.
struct Tree {
    /// The immediate dominator of each reachable block; the entry's is itself.
    parent: Vec<Option<usize>>,
    /// Each reachable block's place in a post-order walk of the branches.
    rank: Vec<usize>,
}

impl Dominance {
    /// Nothing is computed until it is asked for.
    pub fn new() -> Self {
        Dominance::default()
    }

    /// Whether `user` may use `value`.
    #[inline]
    pub fn value_dominates(&mut self, ir: &Body, value: Value, user: Op) -> bool {
        match ir.owner(value) {
            Owner::Op(op) => self.op_dominates(ir, op, user),
            Owner::Block(block) => self.point_dominates(ir, block, None, user),
        }
    }

    /// Whether `op` has finished before `later` starts. It does not dominate the ops inside it.
    #[inline]
    pub fn op_dominates(&mut self, ir: &Body, op: Op, later: Op) -> bool {
        ir.parent_block(op).is_some_and(|block| self.point_dominates(ir, block, Some(op), later))
    }

    /// Whether the point in `block` just after `op`, or else its start, dominates `later`.
    #[inline]
    fn point_dominates(&mut self, ir: &Body, block: Block, op: Option<Op>, later: Op) -> bool {
        if let Some(later) = ir.ancestor_in(block, later) {
            return op.is_none_or(|op| ir.is_before(op, later));
        }
        let mut blocks =
            std::iter::once(later).chain(ir.ancestors(later)).filter_map(|op| ir.parent_block(op));
        let sibling = blocks.find(|&other| ir.block_region(other) == ir.block_region(block));
        sibling.is_some_and(|sibling| self.block_dominates(ir, block, sibling))
    }

    /// Whether every path to `later` passes `block`, which must be in the same region. Every block
    /// dominates one that cannot be reached.
    pub(crate) fn block_dominates(&mut self, ir: &Body, block: Block, later: Block) -> bool {
        let Some(tree) = self.tree(ir, block) else { return false };
        let (block, later) = (ir.block_index(block), ir.block_index(later));
        tree.parent[later].is_none()
            || (tree.parent[block].is_some() && tree.meet(block, later) == block)
    }

    /// Whether some path leads from the entry of its region to `block`.
    pub(crate) fn is_reachable(&mut self, ir: &Body, block: Block) -> bool {
        let index = ir.block_index(block);
        index == 0 || self.tree(ir, block).is_some_and(|tree| tree.parent[index].is_some())
    }

    fn tree(&mut self, ir: &Body, block: Block) -> Option<&Tree> {
        let region = ir.block_region(block)?;
        Some(self.trees.entry(region).or_insert_with(|| Tree::new(ir, region)))
    }
}

impl Tree {
    /// Cooper, Harvey and Kennedy's iteration over the blocks in reverse post-order.
    fn new(ir: &Body, region: Region) -> Tree {
        let (order, predecessors) = (ir.blocks_in_post_order(region), ir.predecessors(region));
        let mut tree =
            Tree { parent: vec![None; predecessors.len()], rank: vec![0; predecessors.len()] };
        for (rank, &block) in order.iter().enumerate() {
            tree.rank[ir.block_index(block)] = rank;
        }
        tree.parent[0] = Some(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in order.iter().rev().skip(1).map(|&block| ir.block_index(block)) {
                let sources = predecessors[index].iter().map(|&block| ir.block_index(block));
                let parent = sources
                    .filter(|&source| tree.parent[source].is_some())
                    .reduce(|a, b| tree.meet(a, b));
                changed |= std::mem::replace(&mut tree.parent[index], parent) != parent;
            }
        }
        tree
    }

    /// The nearest common dominator of two reachable blocks.
    fn meet(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let lower = if self.rank[a] < self.rank[b] { &mut a } else { &mut b };
            *lower = self.parent[*lower].unwrap_or(0);
        }
        a
    }
}

impl Body {
    /// The blocks that `block` may branch to.
    pub fn block_successors(&self, block: Block) -> &[Block] {
        self.last_op(block).map_or(&[], |end| self.successors(end))
    }

    /// For each block of `region`, the blocks that branch to it, once for each edge.
    pub fn predecessors(&self, region: Region) -> Vec<Vec<Block>> {
        let mut predecessors = vec![Vec::new(); self.blocks(region).len()];
        for &block in self.blocks(region) {
            for &target in self.block_successors(block) {
                predecessors[self.block_index(target)].push(block);
            }
        }
        predecessors
    }

    /// The reachable blocks of `region`, each after those it leads to, loops apart.
    pub fn blocks_in_post_order(&self, region: Region) -> Vec<Block> {
        let mut is_seen = vec![false; self.blocks(region).len()];
        let mut order = Vec::new();
        let mut path: Vec<(Block, usize)> =
            self.blocks(region).first().map(|&entry| (entry, 0)).into_iter().collect();
        while let Some((block, edge)) = path.pop() {
            is_seen[self.block_index(block)] = true;
            let Some(&target) = self.block_successors(block).get(edge) else {
                order.push(block);
                continue;
            };
            path.push((block, edge + 1));
            if !is_seen[self.block_index(target)] {
                path.push((target, 0));
            }
        }
        order
    }
}
