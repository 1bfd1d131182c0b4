//! What a run leaves behind for comparison, beside its results and its variables.

use crate::history::{History, Time};
use crate::key::Key;
use crate::place::{Placement, Site};
use crate::rounding::Digest;
use crate::value::Contents;
use atoll_ir_core::Loc;
use atoll_ir_core::collections::IndexMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::rc::Rc;

/// How much of a run is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    /// Results, variables and effects.
    Outcome,
    /// Also the order of accesses and effects.
    Order,
    /// Also a digest of every value, and what it was computed from.
    Values,
}

/// The step that made a value: an index into [`Trace::steps`]. An input has none.
pub(crate) type Origin = Option<u32>;

/// One run of one op.
#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub(crate) site: Site,
    pub(crate) time: Time,
    pub(crate) origin: Origin,
}

/// An op that ran, with what it read and what it made.
pub(crate) struct Step {
    pub(crate) site: Site,
    pub(crate) sources: SmallVec<[u32; 4]>,
    /// Its results, and what it wrote to variables.
    pub(crate) digests: SmallVec<[Digest; 1]>,
}

/// Something that is seen outside the program, such as a line of text.
pub(crate) struct Effect {
    pub(crate) event: Event,
    /// What the op does and to which resource, whatever its operands are.
    pub(crate) label: Key,
    pub(crate) contents: Contents,
    /// The state that it concerns. An effect on unknown state has none, and is ordered with all.
    pub(crate) channel: Option<Key>,
}

/// One way out of a conditional or a loop.
#[derive(Clone, Debug)]
pub(crate) struct Branch {
    pub(crate) loc: Loc,
    pub(crate) description: String,
    pub(crate) is_taken: bool,
}

/// Branches by their op and their index. Only those of ops that ran are here.
pub(crate) type Coverage = IndexMap<(usize, atoll_ir_core::Op, usize), Branch>;

pub(crate) struct Trace {
    pub(crate) detail: Detail,
    pub(crate) history: History,
    pub(crate) steps: Vec<Step>,
    pub(crate) effects: Vec<Effect>,
    /// The steps whose values chose a branch.
    pub(crate) decisions: Vec<u32>,
    pub(crate) coverage: Coverage,
    /// Each replica and logical core that ran, with its device.
    pub(crate) placements: IndexMap<Placement, Site>,
    /// A program whose cores got different values for what each should have a copy of.
    pub(crate) disagreement: Option<Site>,
    /// The variables that should have been equal copies on the cores of a replica, and were not.
    pub(crate) unequal_copies: BTreeSet<Rc<str>>,
    /// For each kind of op without a kernel, the first that ran.
    pub(crate) stand_ins: IndexMap<&'static str, Site>,
    /// The kinds of op that were replaced because their tensors were sampled.
    pub(crate) sampled: BTreeSet<&'static str>,
    /// The iterators and queues whose elements were made up.
    pub(crate) drawn_sources: BTreeSet<String>,
    /// How many times random ops ran, and how many of those have no certain twin in the other run.
    pub(crate) draws: usize,
    pub(crate) unpaired_draws: usize,
    /// How many ops ran.
    pub(crate) ops: u64,
    /// What computing every element costs, in elements written.
    pub(crate) work: u64,
}

impl Trace {
    pub(crate) fn new(detail: Detail) -> Trace {
        Trace {
            detail,
            history: History::new(detail >= Detail::Order),
            steps: Vec::new(),
            effects: Vec::new(),
            decisions: Vec::new(),
            coverage: Coverage::default(),
            placements: IndexMap::default(),
            disagreement: None,
            unequal_copies: BTreeSet::new(),
            stand_ins: IndexMap::default(),
            sampled: BTreeSet::new(),
            drawn_sources: BTreeSet::new(),
            draws: 0,
            unpaired_draws: 0,
            ops: 0,
            work: 0,
        }
    }

    /// Starts the record of an op that is computed from `sources`, if values are kept.
    pub(crate) fn begin(&mut self, site: &Site, sources: impl Iterator<Item = Origin>) -> Origin {
        if self.detail < Detail::Values {
            return None;
        }
        let (site, sources) = (site.clone(), sources.flatten().collect());
        self.steps.push(Step { site, sources, digests: SmallVec::new() });
        Some(self.steps.len() as u32 - 1)
    }
}
