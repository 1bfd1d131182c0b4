//! Which replicas exchange data with which.

use super::constants::Ints;
use super::disjoint_sets::DisjointSets;
use atoll_dialect_device::Replicate;
use atoll_ir_core::prelude::*;
use std::rc::Rc;

/// The second input of an op that exchanges data.
pub(super) enum Table {
    /// It is empty, which means one group of all replicas.
    Everyone,
    Groups {
        rows: Vec<Vec<usize>>,
        row_of: HashMap<usize, usize>,
    },
    /// For each replica that receives, the one that sends.
    Senders(HashMap<usize, usize>),
    /// It is known only when the graph runs.
    Computed,
    /// It lists a replica twice, or what is no replica.
    Invalid,
}

/// The replicas that must run in step, because data may pass between them.
#[derive(Clone, Default, PartialEq)]
pub(super) enum Peers {
    #[default]
    None,
    /// For each replica, the first of its peers. One past the end has none.
    Groups(Rc<[usize]>),
    All,
}

impl Table {
    pub(super) fn groups(table: &Ints) -> Table {
        let Some(replicas) = replicas(table) else { return Table::Invalid };
        if replicas.is_empty() {
            return Table::Everyone;
        }
        let width = table.shape.last().copied().unwrap_or(1);
        let row_of =
            HashMap::from_iter(replicas.iter().enumerate().map(|(index, &id)| (id, index / width)));
        if row_of.len() < replicas.len() {
            return Table::Invalid;
        }
        Table::Groups { rows: replicas.chunks(width).map(<[_]>::to_vec).collect(), row_of }
    }

    pub(super) fn pairs(table: &Ints) -> Table {
        let Some(replicas) = replicas(table) else { return Table::Invalid };
        let senders =
            HashMap::from_iter(replicas.as_chunks().0.iter().map(|&[from, to]| (to, from)));
        if 2 * senders.len() == replicas.len() { Table::Senders(senders) } else { Table::Invalid }
    }

    pub(super) fn is_one_group(&self) -> bool {
        match self {
            Table::Groups { rows, .. } => rows.len() == 1,
            table => matches!(table, Table::Everyone),
        }
    }

    pub(super) fn peers(&self) -> Peers {
        match self {
            Table::Groups { rows, .. } => {
                Peers::of_pairs(rows.iter().flat_map(|row| row.iter().map(|&id| (row[0], id))))
            }
            Table::Senders(senders) => {
                Peers::of_pairs(senders.iter().map(|(&to, &from)| (to, from)))
            }
            Table::Everyone | Table::Computed | Table::Invalid => Peers::All,
        }
    }
}

fn replicas(table: &Ints) -> Option<Vec<usize>> {
    table
        .values
        .iter()
        .map(|&id| usize::try_from(id).ok().filter(|&id| id < Replicate::MAX_REPLICAS))
        .collect()
}

impl Peers {
    fn of_pairs(pairs: impl Iterator<Item = (usize, usize)>) -> Peers {
        let mut sets = DisjointSets::default();
        for (a, b) in pairs {
            sets.unite(a, b);
        }
        Peers::Groups(sets.into_leaders().into())
    }

    /// Whether there is just one group.
    pub(super) fn is_wide(&self) -> bool {
        match self {
            Peers::None => false,
            Peers::Groups(leaders) => leaders.iter().all(|&leader| leader == 0),
            Peers::All => true,
        }
    }

    /// The peers of what does the exchanges of both.
    pub(super) fn join(&self, other: &Peers) -> Peers {
        match (self, other) {
            (Peers::All, _) | (_, Peers::All) => Peers::All,
            (Peers::None, only) | (only, Peers::None) => only.clone(),
            _ if self == other => self.clone(),
            (Peers::Groups(a), Peers::Groups(b)) => {
                Peers::of_pairs(a.iter().copied().enumerate().chain(b.iter().copied().enumerate()))
            }
        }
    }

    /// The positions in `replicas`, grouped with those of their peers.
    pub(super) fn partition(&self, replicas: &[usize]) -> Vec<Vec<usize>> {
        let mut groups: IndexMap<usize, Vec<usize>> = IndexMap::default();
        for (position, &replica) in replicas.iter().enumerate() {
            let leader = match self {
                Peers::None => replica,
                Peers::Groups(leaders) => leaders.get(replica).copied().unwrap_or(replica),
                Peers::All => 0,
            };
            groups.entry(leader).or_default().push(position);
        }
        groups.into_values().collect()
    }
}
