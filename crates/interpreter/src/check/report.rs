//! What a check has found, and what it has and has not looked at.

use super::difference::Tally;
use crate::array::{LANES, LARGE};
use crate::place::Site;
use crate::text::{at, count, list};
use crate::trace::{Coverage, Trace};
use atoll_ir_core::Diagnostic;
use atoll_ir_core::collections::IndexMap;
use std::collections::BTreeSet;
use std::fmt;

/// How many findings a report keeps, and how many rows of one kind it shows.
pub(super) const MAX_FINDINGS: usize = 5;

/// The answer of a check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// All that was run agrees.
    #[default]
    Same,
    /// Values differ, but only such as a race or unequal copies in the original leave open, or as
    /// follow from different ops without a kernel.
    Undecided,
    /// The programs differ.
    Different,
}

/// The result of [`check`](crate::check()). It displays as the verdict and its limits, without the
/// [findings](Report::findings).
#[derive(Debug, Default)]
pub struct Report {
    verdict: Verdict,
    findings: Vec<Diagnostic>,
    finding_count: usize,
    pub(super) tally: Tally,
    /// The most sets of inputs that any goal was run on.
    pub(super) trials: usize,
    pub(super) coverage: [Coverage; 2],
    stand_ins: IndexMap<&'static str, Site>,
    /// The kinds of op that were replaced, if any tensor was sampled.
    sampled: Option<BTreeSet<&'static str>>,
    drawn_sources: BTreeSet<String>,
    pub(super) racy: BTreeSet<String>,
    pub(super) unequal_copies: BTreeSet<String>,
    /// The ends of a session graph that are parts of clusters.
    pub(super) skipped: Vec<String>,
    pub(super) has_one_stream: bool,
}

impl Report {
    /// Whether the programs are the same.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The first few differences, races and failures.
    pub fn findings(&self) -> &[Diagnostic] {
        &self.findings
    }

    /// How many branches of the original no set of inputs has taken.
    pub fn branches_not_run(&self) -> usize {
        self.coverage[0].values().filter(|branch| !branch.is_taken).count()
    }

    /// Whether the original has a race of its own.
    pub fn original_has_races(&self) -> bool {
        !self.racy.is_empty()
    }

    /// The kinds of op that had no kernel, and were replaced on both sides.
    pub fn stand_ins(&self) -> impl Iterator<Item = &'static str> {
        self.stand_ins.keys().copied()
    }

    pub(super) fn differ(&mut self, finding: Diagnostic) {
        self.add(Verdict::Different, finding);
    }

    /// Keeps the findings for the worst verdict.
    pub(super) fn add(&mut self, verdict: Verdict, finding: Diagnostic) {
        if verdict > self.verdict {
            (self.verdict, self.finding_count) = (verdict, 0);
            self.findings.clear();
        }
        if verdict == self.verdict {
            self.finding_count += 1;
            if self.findings.len() < MAX_FINDINGS {
                self.findings.push(finding);
            }
        }
    }

    /// Whether a run of the original has taken a branch that no compared one has.
    pub(super) fn lacks_a_branch_of(&self, trace: &Trace) -> bool {
        let is_covered = |key| self.coverage[0].get(key).is_some_and(|known| known.is_taken);
        trace.coverage.iter().any(|(key, branch)| branch.is_taken && !is_covered(key))
    }

    /// Takes note of what one run of the program on `side` did not really run.
    pub(super) fn absorb(&mut self, side: usize, trace: &Trace, has_samples: bool) {
        for (key, branch) in &trace.coverage {
            self.coverage[side].entry(*key).or_insert_with(|| branch.clone()).is_taken |=
                branch.is_taken;
        }
        for (name, site) in &trace.stand_ins {
            self.stand_ins.entry(name).or_insert_with(|| site.clone());
        }
        if has_samples {
            self.sampled.get_or_insert_default().extend(&trace.sampled);
        }
        self.drawn_sources.extend(trace.drawn_sources.iter().cloned());
    }

    fn write_verdict(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { results, variables, effects, is_rounded, .. } = self.tally;
        let findings = count(self.finding_count, "finding");
        let cause = if !self.racy.is_empty() {
            "races in the original"
        } else if !self.unequal_copies.is_empty() {
            "unequal copies in the original"
        } else {
            "the stand-ins"
        };
        match self.verdict {
            Verdict::Different => writeln!(f, "different: {findings}"),
            Verdict::Undecided => {
                writeln!(f, "undecided: {findings}, which {cause} may explain")
            }
            Verdict::Same => writeln!(
                f,
                "the same{} on {} of inputs: {}, {} and {} agree {}, and there is no new race",
                if self.is_partial() { " in what was run," } else { "" },
                count(self.trials, "set"),
                count(results, "result"),
                count(variables, "variable"),
                count(effects, "effect"),
                if is_rounded { "within rounding" } else { "bit for bit" },
            ),
        }
    }

    fn is_partial(&self) -> bool {
        let has_gap =
            self.coverage.iter().flat_map(Coverage::values).any(|branch| !branch.is_taken);
        has_gap || !self.stand_ins.is_empty() || self.sampled.is_some()
    }

    fn write_branches(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [own, other] = self
            .coverage
            .each_ref()
            .map(|all| Vec::from_iter(all.values().filter(|it| !it.is_taken)));
        // The other program's are mostly the same branches again.
        let (untaken, whose) =
            if own.is_empty() { (other, " in the other program") } else { (own, "") };
        for branch in untaken.iter().take(MAX_FINDINGS) {
            writeln!(f, "not run{whose}: {}{}", branch.description, at(&branch.loc))?;
        }
        match untaken.len().saturating_sub(MAX_FINDINGS) {
            0 => Ok(()),
            more => writeln!(f, "not run{whose}: {more} more"),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_verdict(f)?;
        if self.verdict == Verdict::Same {
            self.write_branches(f)?;
        }
        for site in self.stand_ins.values() {
            let site = Site { replica: None, ..site.clone() };
            writeln!(f, "stand-in, for want of a kernel: {site}{}", at(&site.loc))?;
        }
        if let Some(kinds) = &self.sampled {
            writeln!(
                f,
                "sampled, for their size: tensors of more than {LARGE} elements, by {LANES} numbers each; --exact computes them"
            )?;
            for kinds in Vec::from_iter(kinds.iter().copied()).chunks(6) {
                writeln!(f, "stand-ins on such tensors: {}", list(kinds.iter()))?;
            }
        }
        if !self.drawn_sources.is_empty() {
            writeln!(
                f,
                "drawn from the seed: the elements of {}",
                list(self.drawn_sources.iter())
            )?;
        }
        if self.has_one_stream {
            writeln!(
                f,
                "random ops could not be paired, so all of one kind and shape gave the same numbers"
            )?;
        }
        if !self.racy.is_empty() {
            writeln!(f, "the original has races of its own, on {}", list(self.racy.iter()))?;
        }
        if !self.unequal_copies.is_empty() {
            let names = list(self.unequal_copies.iter());
            writeln!(f, "the original gives its cores unequal copies of one variable: {names}")?;
        }
        if !self.skipped.is_empty() {
            writeln!(f, "not fetched alone, as parts of clusters: {}", list(self.skipped.iter()))?;
        }
        if self.tally.copies > 0 {
            writeln!(
                f,
                "not compared: {} further copies of packed or partitioned variables, since the other program has no TPUs",
                self.tally.copies
            )?;
        }
        if self.tally.nans > 0 && self.verdict == Verdict::Same {
            writeln!(
                f,
                "all NaN on both sides, which shows little: {}",
                count(self.tally.nans, "value")
            )?;
        }
        Ok(())
    }
}
