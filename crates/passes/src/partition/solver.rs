//! Chooses one option at each node of a graph, so that the costs of the options and of the pairs
//! along the edges add up to the least: a partitioned Boolean quadratic problem.
//!
//! A node with at most two neighbours is folded into them, which loses nothing and undoes the chains
//! and the skip connections of most networks in linear time. Where no such node is left, one is
//! fixed to each of its options in turn. Only once that has used up its budget is a node fixed to
//! the option that looks best from there.

use std::collections::BTreeMap;

/// The most nodes and edges that are copied for trying options in turn.
const BUDGET: usize = 1 << 20;

/// Rows are the options of one node, and columns those of its neighbour.
type Matrix = Vec<Vec<f64>>;

#[derive(Clone, Default)]
pub(super) struct Problem {
    /// For each node, the cost of each option. One that has been taken out has none.
    costs: Vec<Vec<f64>>,
    /// Each edge is listed at both its ends.
    edges: Vec<BTreeMap<usize, Matrix>>,
}

/// A node that was taken out, with what decides its option once its neighbours have theirs.
struct Removed {
    node: usize,
    costs: Vec<f64>,
    edges: BTreeMap<usize, Matrix>,
}

impl Problem {
    /// Adds a node, whose number is the count of those before. It must have an option.
    pub(super) fn add_node(&mut self, costs: Vec<f64>) {
        self.costs.push(costs);
        self.edges.push(BTreeMap::new());
    }

    /// Adds `cost` of each option of `node`.
    pub(super) fn add_cost(&mut self, node: usize, cost: impl Fn(usize) -> f64) {
        for (option, sum) in self.costs[node].iter_mut().enumerate() {
            *sum += cost(option);
        }
    }

    /// Adds `cost` of each pair of options of two different nodes.
    pub(super) fn add_edge(&mut self, a: usize, b: usize, cost: impl Fn(usize, usize) -> f64) {
        for (from, to) in [(a, b), (b, a)] {
            let (rows, columns) = (self.costs[from].len(), self.costs[to].len());
            let matrix =
                self.edges[from].entry(to).or_insert_with(|| vec![vec![0.0; columns]; rows]);
            for (row, sums) in matrix.iter_mut().enumerate() {
                for (column, sum) in sums.iter_mut().enumerate() {
                    *sum += if from == a { cost(row, column) } else { cost(column, row) };
                }
            }
        }
    }

    /// The cost of `option` at `node`, beside the `choices` of its neighbours.
    pub(super) fn cost_at(&self, node: usize, option: usize, choices: &[usize]) -> f64 {
        beside(&self.costs[node], &self.edges[node], option, choices)
    }

    /// The option of each node. Of two that are as good, the earlier wins.
    pub(super) fn solve(&self) -> Vec<usize> {
        let size = self.costs.len() + self.edges.iter().map(BTreeMap::len).sum::<usize>();
        self.clone().search(BUDGET / size.max(1)).1
    }

    /// The least cost that is found with at most `tries` branches, and the choices for it.
    fn search(mut self, tries: usize) -> (f64, Vec<usize>) {
        let (mut total, mut choices) = (0.0, vec![0; self.costs.len()]);
        let (mut removed, mut worklist) = (Vec::new(), Vec::from_iter(0..self.costs.len()));
        let mut busiest = worklist.clone();
        busiest.sort_by_key(|&node| self.edges[node].len());
        loop {
            while let Some(node) = worklist.pop() {
                if self.costs[node].len() == 1
                    || (!self.costs[node].is_empty() && self.edges[node].len() <= 2)
                {
                    worklist.extend(self.edges[node].keys());
                    removed.push(self.fold(node, &mut total));
                }
            }
            let Some(node) =
                std::iter::from_fn(|| busiest.pop()).find(|&node| !self.costs[node].is_empty())
            else {
                break;
            };
            let options = self.costs[node].len();
            if options <= tries {
                let mut branches = Vec::new();
                for option in 0..options {
                    let mut branch = self.clone();
                    let fixed = branch.fix(node, option);
                    let (rest, mut choices) = branch.search(tries / options);
                    choices[node] = option;
                    branches.push((fixed + rest, choices));
                }
                let best = branches.swap_remove(cheapest(options, |option| branches[option].0));
                (total, choices) = (total + best.0, best.1);
                break;
            }
            choices[node] = cheapest(options, |option| self.outlook(node, option));
            worklist.extend(self.edges[node].keys());
            total += self.fix(node, choices[node]);
        }
        for Removed { node, costs, edges } in removed.into_iter().rev() {
            choices[node] =
                cheapest(costs.len(), |option| beside(&costs, &edges, option, &choices));
        }
        (total, choices)
    }

    fn remove(&mut self, node: usize) -> Removed {
        let (costs, edges) =
            (std::mem::take(&mut self.costs[node]), std::mem::take(&mut self.edges[node]));
        for &neighbour in edges.keys() {
            self.edges[neighbour].remove(&node);
        }
        Removed { node, costs, edges }
    }

    /// Takes out a node with one option or at most two neighbours, and leaves its least cost to them.
    fn fold(&mut self, node: usize, total: &mut f64) -> Removed {
        if self.costs[node].len() == 1 {
            *total += self.fix(node, 0);
            return Removed { node, costs: vec![0.0], edges: BTreeMap::new() };
        }
        let it = self.remove(node);
        let least = |rest: &dyn Fn(usize) -> f64| {
            it.costs
                .iter()
                .enumerate()
                .map(|(option, own)| own + rest(option))
                .fold(f64::INFINITY, f64::min)
        };
        match Vec::from_iter(&it.edges)[..] {
            [(&a, to_a), (&b, to_b)] => {
                self.add_edge(a, b, |x, y| least(&|option| to_a[option][x] + to_b[option][y]))
            }
            [(&a, to_a)] => self.add_cost(a, |x| least(&|option| to_a[option][x])),
            _ => *total += least(&|_| 0.0),
        }
        it
    }

    /// Takes out a node with this option, and returns its own cost.
    fn fix(&mut self, node: usize, option: usize) -> f64 {
        let it = self.remove(node);
        for (&neighbour, matrix) in &it.edges {
            self.add_cost(neighbour, |theirs| matrix[option][theirs]);
        }
        it.costs[option]
    }

    /// The cost of `option` at `node`, if each neighbour did its best and had no others.
    fn outlook(&self, node: usize, option: usize) -> f64 {
        let best = |(&neighbour, matrix): (&usize, &Matrix)| {
            matrix[option]
                .iter()
                .zip(&self.costs[neighbour])
                .map(|(edge, own)| edge + own)
                .fold(f64::INFINITY, f64::min)
        };
        self.costs[node][option] + self.edges[node].iter().map(best).sum::<f64>()
    }
}

fn beside(costs: &[f64], edges: &BTreeMap<usize, Matrix>, option: usize, choices: &[usize]) -> f64 {
    costs[option]
        + edges.iter().map(|(&neighbour, matrix)| matrix[option][choices[neighbour]]).sum::<f64>()
}

fn cheapest(options: usize, cost: impl Fn(usize) -> f64) -> usize {
    (0..options).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(0)
}
