//! The state of making one program.

use crate::dice::Dice;
use std::collections::BTreeMap;

/// Which bridge a program is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// It has TPU clusters.
    Tpu,
    /// It may have calls that XLA must compile for a CPU.
    Cpu,
}

impl Target {
    /// The target of the program with this seed.
    pub fn of(seed: u64) -> Target {
        if seed % 4 == 3 { Target::Cpu } else { Target::Tpu }
    }
}

/// Which variables a program's clusters may take as packed: one handle for a copy on each replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// Any, at any time. The passes take such a program, but no runtime could give it its handles.
    Any,
    /// Only arguments of `@main` that say so, and that no cluster takes in another way, or with
    /// another number of replicas.
    Declared,
    /// None. Where `Declared` has a packed variable, the replicas share an ordinary one.
    Never,
}

/// What all the functions of one program share.
pub(crate) struct Maker {
    pub dice: Dice,
    pub target: Target,
    /// The greatest number of steps in a row. A step is one op or a few.
    pub size: usize,
    /// How many of a hundred results have no rank.
    pub unranked: usize,
    /// The text of each finished function but `@main`.
    pub functions: Vec<String>,
    pub names: usize,
    pub packing: Packing,
    /// For each argument of `@main` that a cluster has taken, how many copies it packs, if any.
    pub copies: BTreeMap<usize, Option<usize>>,
}

impl Maker {
    /// A name that no other call returns.
    pub(crate) fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}_{}", self.names)
    }
}
