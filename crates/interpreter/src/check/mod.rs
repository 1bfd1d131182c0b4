//! Runs two forms of a program on the same inputs, and compares all that can be seen of them.

mod blame;
mod difference;
mod effects;
mod races;
mod report;
mod trial;
mod values;

pub use report::{Report, Verdict};

use crate::goal::Goal;
use crate::machine::Rules;
use crate::options::Options;
use crate::program::Program;
use crate::runner::Runner;
use atoll_ir_core::collections::HashSet;
use atoll_ir_core::{Diagnostic, Loc, Result};
use trial::Trials;

/// Compares `other` with `original`: results, variables, effects, and the order of accesses.
///
/// Each entry function is compared by itself, and so is each end of two session graphs. It is an
/// error if `original` cannot be run, and a difference if `other` cannot.
pub fn check(original: &Program<'_>, other: &Program<'_>, options: &Options) -> Result<Report> {
    let rules = Rules { may_stand_in: true, max_steps: options.max_steps };
    let mut trials =
        Trials::new([Runner::new(original, rules), Runner::new(other, rules)], options);
    for (name, value) in &original.stored {
        if other.stored.get(name).is_some_and(|twin| twin != value) {
            let text = format!("the checkpoints have different values for `{name}`");
            trials.report.differ(Diagnostic::error(Loc::Unknown, text));
        }
    }
    for goals in pair_goals(original, other, options, &mut trials.report)? {
        trials.compare(&goals)?;
        if trials.report.verdict() == Verdict::Different {
            return Ok(trials.report);
        }
    }
    options.expect_known_inputs(&trials.input_names)?;
    Ok(trials.report)
}

/// Each goal of `original` with its counterpart. `report` is told of those that have none.
fn pair_goals<'m>(
    original: &Program<'m>,
    other: &Program<'m>,
    options: &Options,
    report: &mut Report,
) -> Result<Vec<[Goal<'m>; 2]>> {
    let (functions, others) =
        (Goal::functions(original, options)?, Goal::functions(other, options)?);
    let is_alone = functions.len() == 1 && others.len() == 1;
    let mut pairs = Vec::new();
    for function in functions {
        let Some(mut twin) = others.iter().find(|it| is_alone || it.name == function.name).cloned()
        else {
            report.differ(lacks(format!("the function `{}`", function.name)));
            continue;
        };
        adopt_names(&mut twin.args, &function.args);
        if !original.is_session_graph || !other.is_session_graph {
            adopt_names(&mut twin.results, &function.results);
            pairs.push([function, twin]);
            continue;
        }
        let ends = function.ends();
        for (twin, end) in twin.same_ends(&ends).into_iter().zip(ends) {
            match twin {
                _ if end.is_part_of_cluster() && end.results.is_empty() => {
                    report.skipped.push(end.name)
                }
                Some(twin) => pairs.push([end, twin]),
                None if end.is_part_of_cluster() => report.skipped.push(end.name),
                None => report.differ(lacks(format!("the node `{}`", end.name))),
            }
        }
    }
    if pairs.is_empty() && report.verdict() == Verdict::Same {
        return Err(original.module.error("there is no fetch and no target to compare"));
    }
    Ok(pairs)
}

fn lacks(what: String) -> Diagnostic {
    Diagnostic::error(Loc::Unknown, format!("the other program lacks {what}"))
}

/// Pairs by position the names that only one list has, if the lists have none in common or one of
/// them has only numbered those.
fn adopt_names(names: &mut [String], wanted: &[String]) {
    let alone = |these: &[String], others: &[String]| {
        let others = HashSet::<&String>::from_iter(others);
        Vec::from_iter((0..these.len()).filter(|&index| !others.contains(&these[index])))
    };
    let (own, missing) = (alone(names, wanted), alone(wanted, names));
    let are_numbered = |names: &[String], indices: &[usize]| {
        indices
            .iter()
            .all(|&it| ["arg", "result"].iter().any(|stem| names[it] == format!("{stem}{it}")))
    };
    let is_unrelated = own.len() == names.len() && missing.len() == wanted.len();
    if own.len() == missing.len()
        && (is_unrelated || are_numbered(names, &own) || are_numbered(wanted, &missing))
    {
        for (own, missing) in own.into_iter().zip(missing) {
            names[own].clone_from(&wanted[missing]);
        }
    }
}
