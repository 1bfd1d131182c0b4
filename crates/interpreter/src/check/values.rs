//! Compares the results, the variables and the devices of two runs.

use super::difference::{Comparison, Difference};
use crate::array::Array;
use crate::goal::Goal;
use crate::machine::Token;
use crate::place::Placement;
use crate::rounding::{Likeness, compare, compare_all};
use crate::state::{Content, State};
use crate::text;
use crate::value::{Contents, Value};
use crate::world::{Role, World};
use atoll_ir_core::collections::{HashMap, IndexSet};
use atoll_ir_core::{Diagnostic, Loc};
use atoll_kernels::Result;
use std::rc::Rc;

impl Comparison {
    pub(super) fn results(
        &mut self,
        goals: &[Goal<'_>; 2],
        states: [&State; 2],
        results: [&[Token]; 2],
    ) -> Result<()> {
        let others = HashMap::<&String, &Token>::from_iter(goals[1].results.iter().zip(results[1]));
        for (name, result) in goals[0].results.iter().zip(results[0]) {
            self.tally.results += 1;
            let problem = match others.get(name) {
                Some(other) => {
                    let contents = |side: usize, token: &Token| {
                        states[side].contents(std::slice::from_ref(&token.value))
                    };
                    self.contents(&contents(0, result), &contents(1, other), None)?
                }
                None => Some("is missing from the other program".into()),
            };
            if let Some(problem) = problem {
                let error =
                    Diagnostic::error(Loc::Unknown, format!("the result `{name}` {problem}"));
                self.differences.push(Difference::new(error, result.origin));
            }
        }
        Ok(())
    }

    pub(super) fn variables(&mut self, states: [&State; 2], world: &mut World) -> Result<()> {
        let written = states.iter().flat_map(|state| {
            let named = state
                .named
                .iter()
                .filter(|(_, id)| held(state, &state.resources[id.0].content).is_some());
            named.map(|(name, id)| {
                (
                    name.clone(),
                    state.resources[id.0].first_copy.map(|it| state.resources[it.0].name.clone()),
                )
            })
        });
        let has_copies = states[1].resources.iter().any(|resource| resource.first_copy.is_some());
        let has_replicas = has_copies || !states[1].trace.placements.is_empty();
        for (name, first_copy) in IndexSet::<(Rc<str>, Option<Rc<str>>)>::from_iter(written) {
            let is_spare =
                states[0].named.get(&name).is_some_and(|id| states[0].resources[id.0].is_spare);
            if (first_copy.is_some() || is_spare) && !has_replicas {
                self.tally.copies += 1;
                continue;
            }
            let find = |state: &State| match state.named.get(&name) {
                Some(id) => held(state, &state.resources[id.0].content),
                None => {
                    let first = state.named.get(first_copy.as_ref()?)?;
                    state.resources[first.0]
                        .shared_value
                        .as_ref()
                        .map(|it| state.contents(std::slice::from_ref(it)))
                }
            };
            let (new, source) = (states.map(find), first_copy.as_ref().unwrap_or(&name));
            let like =
                new.iter().flatten().find_map(|contents| contents.arrays.first()).map(Array::ty);
            let before = match &new {
                [Some(_), Some(_)] => world.known(source).cloned(),
                _ => world.array(source, like, Role::Variable).ok(),
            };
            let unchanged =
                || Contents { arrays: Vec::from_iter(before.clone()), ..Contents::default() };
            let [a, b] = new.map(|contents| contents.unwrap_or_else(unchanged));
            self.tally.variables += 1;
            let Some(problem) = self.contents(&a, &b, before.as_ref())? else { continue };
            let writes = states.map(|state| {
                state.named.get(&name).and_then(|id| state.resources[id.0].last_write.as_ref())
            });
            let mut error =
                Diagnostic::error(Loc::Unknown, format!("the variable `{name}` {problem}"));
            match writes {
                [Some(write), None] => {
                    error = error.note(
                        &write.site.loc,
                        format!("only the original writes it, with {}", write.site),
                    )
                }
                [None, Some(write)] => {
                    error = error.note(
                        &write.site.loc,
                        format!("only the other program writes it, with {}", write.site),
                    )
                }
                _ => {}
            }
            self.differences.push(Difference {
                error,
                origin: writes[0].and_then(|write| write.origin),
                variable: Some(name),
                alike: None,
            });
        }
        Ok(())
    }

    /// Looks for a replica that has moved to another TPU, and for cores that are out of step.
    pub(super) fn devices(&mut self, [a, b]: [&State; 2]) {
        let homes = HashMap::<_, _>::from_iter(
            a.trace.placements.keys().map(|it| ((it.counts, it.replica, it.core), it.tpu)),
        );
        for (key @ &Placement { counts, replica, core, tpu }, site) in &b.trace.placements {
            if let Some(home) = homes.get(&(counts, replica, core))
                && !a.trace.placements.contains_key(key)
            {
                self.faults.push(site.error(format_args!(
                    "runs logical core {core} on {tpu}, and the original on {home}"
                )));
                break;
            }
        }
        if let (Some(site), false) = (&b.trace.disagreement, a.trace.disagreement.is_some()) {
            self.faults.push(
                site.error("gets different values on cores that should each have a copy of one"),
            );
        }
    }

    /// How `b` differs from `a`, in words that go on from their name.
    fn contents(
        &mut self,
        a: &Contents,
        b: &Contents,
        before: Option<&Array>,
    ) -> Result<Option<String>> {
        let (likeness, index) = match (&a.arrays[..], &b.arrays[..]) {
            ([x], [y]) if a.structure == b.structure => (compare(x, y, before)?, 0),
            _ => compare_all(a, b)?,
        };
        self.tally.is_rounded |= likeness == Likeness::WithinRounding;
        self.tally.nans += usize::from(!a.arrays.is_empty() && a.arrays.iter().all(is_all_nan));
        describe(likeness, a.arrays.get(index).zip(b.arrays.get(index)))
    }
}

/// What a run has left in a resource, if it has changed it.
fn held(state: &State, content: &Content) -> Option<Contents> {
    let values: Vec<Value> = match content {
        Content::Initial | Content::Items(..) => return None,
        Content::Variable(value) => vec![value.clone()],
        Content::Iterator(position, dataset) => {
            vec![
                atoll_kernels::Tensor::scalar(*position as i64).into(),
                Value::Opaque(dataset.unwrap_or_default()),
            ]
        }
        Content::Table(entries) => entries.values().flatten().cloned().map(Value::from).collect(),
    };
    Some(state.contents(&values))
}

fn is_all_nan(array: &Array) -> bool {
    let numbers = array.numbers();
    let is_candidate =
        numbers.dtype().is_float() && !numbers.is_empty() && text::element(numbers, 0) == "NaN";
    is_candidate && numbers.to_floats().is_ok_and(|all| all.iter().all(|x| x.is_nan()))
}

pub(super) fn describe(
    likeness: Likeness,
    arrays: Option<(&Array, &Array)>,
) -> Result<Option<String>> {
    let (first, second, place) = match (likeness, arrays) {
        (Likeness::Identical | Likeness::WithinRounding, _) => return Ok(None),
        (_, None) => return Ok(Some("holds something else in the other program".into())),
        (Likeness::Unlike, Some((a, b))) => (
            text::type_of(a.dtype(), a.shape()),
            text::type_of(b.dtype(), b.shape()),
            String::new(),
        ),
        (Likeness::DifferentAt(index), Some((a, b))) if a.is_sample() || b.is_sample() => (
            text::element(&a.lanes()?, index),
            text::element(&b.lanes()?, index),
            " in its sample".into(),
        ),
        (Likeness::DifferentAt(index), Some((a, b))) => {
            let place = if a.shape().is_empty() {
                String::new()
            } else {
                format!(" at {}", text::coordinates(index, a.shape()))
            };
            (text::element(a.numbers(), index), text::element(b.numbers(), index), place)
        }
    };
    Ok(Some(format!(
        "differs{place}: it is {first} in the original, and {second} in the other program"
    )))
}
