//! Chooses the sets of inputs for one pair of goals, runs both programs on each, and judges.

use super::blame::{Doubt, explain};
use super::difference::Comparison;
use super::report::{MAX_FINDINGS, Report, Verdict};
use crate::array::NEEDS_ELEMENTS;
use crate::goal::Goal;
use crate::key::Key;
use crate::options::Options;
use crate::runner::{Run, Runner};
use crate::trace::{Detail, Trace};
use crate::world::{GUESSES, Recipe, World};
use atoll_ir_core::{Diagnostic, Loc, Result};
use std::collections::BTreeSet;

/// A program is computed in full if that writes no more elements than this.
const MAX_EXACT_WORK: u64 = 2_000_000_000;

/// Further sets of inputs are tried while they cost no more than this together, in elements written.
const MAX_FURTHER_WORK: u64 = 300_000_000;
const WORK_OF_AN_OP: u64 = 1_000;
const MAX_TRIALS: usize = 8;

pub(super) struct Trials<'p> {
    runners: [Runner<'p>; 2],
    options: &'p Options,
    pub(super) report: Report,
    pub(super) input_names: BTreeSet<String>,
}

/// Both runs on one set of inputs.
struct Pair {
    runs: [Run; 2],
    world: World,
}

impl<'p> Trials<'p> {
    pub(super) fn new(runners: [Runner<'p>; 2], options: &'p Options) -> Trials<'p> {
        Trials { runners, options, report: Report::default(), input_names: BTreeSet::new() }
    }

    /// Compares on two sets of inputs, and on more that take new branches, as far as that is cheap.
    pub(super) fn compare(&mut self, goals: &[Goal<'p>; 2]) -> Result {
        let first = self.first_run(&goals[0])?;
        let (recipe, trace) = (first.state.world.recipe, &first.state.trace);
        let cost = if recipe.is_sampled { 0 } else { trace.work } + trace.ops * WORK_OF_AN_OP;
        let affordable = MAX_TRIALS.min(1 + (MAX_FURTHER_WORK / cost.max(1)) as usize);
        self.input_names.extend(first.state.input_names());
        self.judge(goals, first, true)?;
        let mut trials = 1;
        for number in 1..affordable {
            let is_covered = self.report.branches_not_run() == 0;
            if self.report.verdict() == Verdict::Different || is_covered && trials > 1 {
                break;
            }
            let seed = Key(recipe.seed).with(number as u64).0;
            let run = self.run(
                0,
                &goals[0],
                Recipe { seed, is_signed: number % 2 == 1, ..recipe },
                Detail::Order,
            );
            // Inputs that the original refuses show nothing.
            if run.results.is_ok()
                && (trials < 2 || self.report.lacks_a_branch_of(&run.state.trace))
            {
                self.judge(goals, run, false)?;
                trials += 1;
            } else if run.state.trace.ops > self.options.max_steps {
                break;
            }
        }
        self.report.trials = self.report.trials.max(trials);
        Ok(())
    }

    /// The first run of the original that succeeds. A sampled one comes first, to learn the cost.
    fn first_run(&mut self, goal: &Goal<'p>) -> Result<Run> {
        let mut first_error = None;
        // A weight that is a constant in one program must be as exact in the other.
        let samples_given = !self.runners.iter().any(|runner| runner.program.has_frozen_weights());
        for guess in 0..GUESSES.len() {
            let recipe = Recipe {
                seed: self.options.seed,
                guess,
                is_sampled: !self.options.exact,
                samples_given,
                ..Recipe::default()
            };
            if self.options.exact
                && let Err(error) = self.runners[0].rehearse(goal, self.options, recipe)
            {
                return Err(first_error.unwrap_or(error));
            }
            let mut run = self.run(0, goal, recipe, Detail::Order);
            // A run that ended early has seen only the start of the work.
            let limit = match &run.results {
                Ok(_) => Some(MAX_EXACT_WORK),
                Err(error) => {
                    error.message().ends_with(NEEDS_ELEMENTS).then_some(MAX_EXACT_WORK / 50)
                }
            };
            if !run.state.world.has_samples {
                run.state.world.recipe.is_sampled = false;
            } else if limit.is_some_and(|limit| run.state.trace.work <= limit) {
                run = self.run(0, goal, Recipe { is_sampled: false, ..recipe }, Detail::Order);
            }
            let Err(error) = &run.results else { return Ok(run) };
            first_error.get_or_insert_with(|| error.clone());
            if !run.state.is_worth_another_guess(self.options.max_steps) {
                break;
            }
        }
        let error = first_error.expect("there is at least one guess");
        Err(match error.advice() {
            Some(_) => error,
            None if error.message().ends_with(NEEDS_ELEMENTS) => error.help("give --exact"),
            None => error.help(
                "the original must run to be compared; if it needs certain inputs, give --inputs",
            ),
        })
    }

    fn run(&mut self, side: usize, goal: &Goal<'p>, recipe: Recipe, detail: Detail) -> Run {
        self.runners[side].run(goal, World::new(self.options, recipe), detail)
    }

    /// Runs the other program in the world that the original has run in.
    fn pair(&mut self, goals: &[Goal<'p>; 2], mut first: Run) -> Pair {
        let (world, detail) = (std::mem::take(&mut first.state.world), first.state.trace.detail);
        let mut second = self.runners[1].run(&goals[1], world, detail);
        Pair { world: std::mem::take(&mut second.state.world), runs: [first, second] }
    }

    fn rerun(
        &mut self,
        goals: &[Goal<'p>; 2],
        recipe: Recipe,
        detail: Detail,
    ) -> Result<(Pair, Comparison)> {
        let first = self.run(0, &goals[0], recipe, detail);
        let mut pair = self.pair(goals, first);
        let comparison = self.comparison(goals, &mut pair)?;
        Ok((pair, comparison))
    }

    fn judge(&mut self, goals: &[Goal<'p>; 2], first: Run, is_first_trial: bool) -> Result {
        let recipe = first.state.world.recipe;
        let mut pair = self.pair(goals, first);
        let mut comparison = self.comparison(goals, &mut pair)?;
        let [a, b] = pair.runs.each_ref().map(|run| &run.state.trace);
        if !comparison.differences.is_empty()
            && a.draws == b.draws
            && a.draws > 1
            && b.unpaired_draws > 0
        {
            let (other_pair, other) =
                self.rerun(goals, Recipe { has_one_stream: true, ..recipe }, Detail::Order)?;
            if other.differences.is_empty() && other_pair.runs[0].results.is_ok() {
                (pair, comparison, self.report.has_one_stream) = (other_pair, other, true);
            }
        }
        if !comparison.differences.is_empty() {
            drop(pair);
            (pair, comparison) = self.rerun(goals, recipe, Detail::Values)?;
        }
        self.record(&goals[0], &pair, comparison, is_first_trial);
        Ok(())
    }

    fn comparison(&self, goals: &[Goal<'p>; 2], pair: &mut Pair) -> Result<Comparison> {
        let (mut comparison, states) =
            (Comparison::default(), pair.runs.each_ref().map(|run| &run.state));
        let results = match &pair.runs.each_ref().map(|run| &run.results) {
            [Ok(a), Ok(b)] => [&a[..], &b[..]],
            [_, Err(error)] | [Err(error), _] => {
                comparison
                    .faults
                    .push(error.clone().note(&Loc::Unknown, "only the other program fails"));
                return Ok(comparison);
            }
        };
        let is_ordered = !self.runners[1].program.lacks_control_edges;
        comparison.races(states, is_ordered);
        comparison.devices(states);
        let compared = comparison
            .results(goals, states, results)
            .and_then(|()| comparison.variables(states, &mut pair.world))
            .and_then(|()| comparison.effects(states.map(|state| &state.trace), is_ordered));
        compared
            .map_err(|error| Diagnostic::error(Loc::Unknown, format!("the comparison {error}")))?;
        Ok(comparison)
    }

    fn record(
        &mut self,
        goal: &Goal<'p>,
        pair: &Pair,
        comparison: Comparison,
        is_first_trial: bool,
    ) {
        let (report, [a, b]) = (&mut self.report, pair.runs.each_ref().map(|run| &run.state));
        report.absorb(0, &a.trace, pair.world.has_samples);
        report.absorb(1, &b.trace, pair.world.has_samples);
        report.racy.extend(comparison.racy.iter().map(|name| name.to_string()));
        report.unequal_copies.extend(a.trace.unequal_copies.iter().map(|name| name.to_string()));
        report.tally.add(comparison.tally, is_first_trial);
        let in_goal = |error: Diagnostic| match goal.fetched {
            Some(_) => {
                error.note(&Loc::Unknown, format!("this is when `{}` is run alone", goal.name))
            }
            None => error,
        };
        for fault in comparison.faults {
            report.differ(in_goal(fault));
        }
        let doubt = Doubt::of(a, &comparison.racy);
        // Two stand-ins differ even where one op is another version of the other.
        let has_own =
            |x: &Trace, y: &Trace| x.stand_ins.keys().any(|it| !y.stand_ins.contains_key(it));
        let swaps_stand_ins = has_own(&a.trace, &b.trace) && has_own(&b.trace, &a.trace);
        let (open, certain): (Vec<_>, Vec<_>) =
            comparison.differences.into_iter().partition(|it| swaps_stand_ins || doubt.covers(it));
        for (index, difference) in certain.into_iter().enumerate() {
            let is_shown = index < MAX_FINDINGS;
            report.differ(in_goal(if is_shown {
                explain(difference, &a.trace, &b.trace)
            } else {
                difference.error
            }));
        }
        for difference in open {
            report.add(Verdict::Undecided, in_goal(difference.error));
        }
    }
}
