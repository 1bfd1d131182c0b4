//! Runs a program once.

use crate::array::Array;
use crate::goal::Goal;
use crate::machine::{Rules, Token};
use crate::options::{Arrays, Options};
use crate::program::Program;
use crate::runner::{Run, Runner};
use crate::state::{Content, State};
use crate::text;
use crate::trace::Detail;
use crate::value::Value;
use crate::world::{GUESSES, Recipe, World};
use atoll_ir_core::Result;
use atoll_kernels::Tensor;
use std::fmt;

/// What a run has computed. It displays as a short table.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// The results that are tensors.
    pub results: Arrays,
    /// The new value of each variable that has changed.
    pub variables: Arrays,
    /// What was printed, summarized, saved or queued: the kind of op, and its tensors.
    pub effects: Vec<(&'static str, Vec<Tensor>)>,
    /// What was left out or made up, beside the inputs.
    pub notes: Vec<String>,
}

/// Runs the entry function of `program`. Of a session graph, it runs every fetch and every target
/// in one step, but for the initializers.
///
/// An op without a kernel is an error.
pub fn run(program: &Program<'_>, options: &Options) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    let goal = choose_goal(program, options, &mut outcome.notes)?;
    let mut runner =
        Runner::new(program, Rules { may_stand_in: false, max_steps: options.max_steps });
    let mut first_error = None;
    for guess in 0..GUESSES.len() {
        let recipe = Recipe { seed: options.seed, guess, ..Recipe::default() };
        let Run { mut state, results } = match runner.rehearse(&goal, options, recipe) {
            Ok(Some(run)) => run,
            Ok(None) => runner.run(&goal, World::new(options, recipe), Detail::Outcome),
            Err(error) => return Err(first_error.unwrap_or(error)),
        };
        match results {
            Ok(results) => {
                options.expect_known_inputs(&state.input_names().collect())?;
                return Ok(outcome.fill(&goal, results, &mut state));
            }
            Err(error) => drop(first_error.get_or_insert(error)),
        }
        if !state.is_worth_another_guess(options.max_steps) {
            break;
        }
    }
    Err(first_error.expect("there is at least one guess"))
}

fn choose_goal<'m>(
    program: &Program<'m>,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Goal<'m>> {
    let mut functions = Goal::functions(program, options)?;
    if functions.len() > 1 {
        let names = text::list(functions.iter().map(|function| &function.name));
        let error = program.module.error(format!("there are several functions to run: {names}"));
        return Err(error.help("choose one with --function"));
    }
    let function = functions.swap_remove(0);
    if !program.is_session_graph {
        return Ok(function);
    }
    let (initializers, others): (Vec<_>, Vec<_>) =
        function.ends().into_iter().partition(Goal::is_initializer);
    if others.is_empty() {
        return Ok(function.with_all(&initializers));
    }
    if !initializers.is_empty() {
        let names = text::list(initializers.iter().map(|end| &end.name));
        notes.push(format!("not run, since variables are given or drawn: {names}"));
    }
    Ok(function.with_all(&others))
}

impl Outcome {
    fn fill(mut self, goal: &Goal<'_>, results: Vec<Token>, state: &mut State) -> Outcome {
        for (name, result) in goal.results.iter().zip(results) {
            self.add_result(name.clone(), result.value);
        }
        state.make_written_copies();
        for (name, id) in state.named.clone() {
            let Content::Variable(Value::Array(new)) = state.resources[id.0].content.clone() else {
                continue;
            };
            if !state.initial(id, Some(new.ty())).is_ok_and(|old| old.numbers() == new.numbers()) {
                self.variables.insert(name.to_string(), new.numbers().clone());
            }
        }
        for effect in &state.trace.effects {
            let tensors = effect.contents.arrays.iter().map(|array| array.numbers().clone());
            self.effects.push((effect.event.site.name, tensors.collect()));
        }
        if !state.trace.drawn_sources.is_empty() {
            let names = text::list(state.trace.drawn_sources.iter());
            self.notes.push(format!("drawn from the seed: the elements of {names}"));
        }
        self
    }

    fn add_result(&mut self, name: String, value: Value) {
        match value {
            Value::Array(Array::Exact(tensor)) => drop(self.results.insert(name, tensor)),
            Value::Tuple(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.add_result(format!("{name}/{index}"), item.clone());
                }
            }
            other => self.notes.push(format!("`{name}` is left out, since it is {}", other.kind())),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 12;
        let row = |name: &str, tensor: &Tensor| {
            [
                name.escape_debug().to_string(),
                text::type_of(tensor.dtype(), tensor.shape()),
                text::start_of(tensor),
            ]
        };
        let arrays = |all: &Arrays, most| {
            Vec::from_iter(all.iter().take(most).map(|(name, it)| row(name, it)))
        };
        let effects = self.effects.iter().take(SHOWN).map(|(name, tensors)| match tensors.last() {
            Some(last) => row(name, last),
            None => [(*name).to_owned(), String::new(), String::new()],
        });
        let sections = [
            ("results", arrays(&self.results, usize::MAX), self.results.len()),
            ("variables that changed", arrays(&self.variables, SHOWN), self.variables.len()),
            ("effects", effects.collect(), self.effects.len()),
        ];
        let rows = || sections.iter().flat_map(|(_, rows, _)| rows);
        let [name_width, type_width] =
            [0, 1].map(|at| rows().map(|row| row[at].len()).max().unwrap_or(0));
        for (title, rows, total) in sections.iter().filter(|(_, rows, _)| !rows.is_empty()) {
            writeln!(f, "{title}")?;
            for [name, ty, values] in rows {
                writeln!(
                    f,
                    "{}",
                    format!("  {name:name_width$}  {ty:type_width$}  {values}").trim_end()
                )?;
            }
            if *total > rows.len() {
                writeln!(f, "  and {} more", total - rows.len())?;
            }
        }
        if rows().next().is_none() {
            writeln!(f, "no results, no variable changed, and no effects")?;
        }
        Ok(())
    }
}
