//! Which replicas exchange data with which.

use super::constants::Ints;
use atoll_dialect_device::Replicate;
use atoll_ir_core::prelude::*;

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

    /// A row for each set of replicas, out of `count`, that wait for each other, if these are known.
    pub(super) fn peers(&self, count: usize) -> Option<Dense> {
        let mut rows = match self {
            Table::Everyone => vec![Vec::from_iter(0..count)],
            Table::Groups { rows, .. } => rows.clone(),
            Table::Senders(senders) => senders.iter().map(|(&to, &from)| vec![from, to]).collect(),
            Table::Computed | Table::Invalid => return None,
        };
        rows.sort_unstable();
        let shape = [rows.len() as i64, rows.first().map_or(1, Vec::len) as i64];
        let replicas = rows.into_iter().flatten().map(|replica| replica as i64);
        Some(Dense::from_ints(Type::tensor(&shape, Type::I32), replicas))
    }
}

fn replicas(table: &Ints) -> Option<Vec<usize>> {
    table
        .values
        .iter()
        .map(|&id| usize::try_from(id).ok().filter(|&id| id < Replicate::MAX_REPLICAS))
        .collect()
}
