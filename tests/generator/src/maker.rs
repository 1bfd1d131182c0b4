//! The state of making one program.

use crate::dice::Dice;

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
}

impl Maker {
    /// A name that no other call returns.
    pub(crate) fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}_{}", self.names)
    }
}
