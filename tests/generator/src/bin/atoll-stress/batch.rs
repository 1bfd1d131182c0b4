//! Asks TensorFlow about many modules in one call, since a call costs more than a small module does.

use crate::reference::{Answer, Reference};
use atoll_generator::checks::generic;
use atoll_ir_core::{Item, parse_module};
use std::io;

/// An input, and Atoll's result in generic form.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub input: &'a [u8],
    pub ours: &'a [u8],
}

/// For each case, whether TensorFlow is sure to get the same result with `flags`.
pub(crate) fn agreements(
    reference: &mut Reference,
    flags: &[String],
    cases: &[Case<'_>],
) -> io::Result<Vec<bool>> {
    if cases.len() < 2 {
        return Ok(vec![false; cases.len()]);
    }
    let step = |flag: &String| {
        flag.split_once('=').map_or(flag.clone(), |(name, options)| format!("{name}{{{options}}}"))
    };
    let steps = Vec::from_iter(flags.iter().map(step)).join(",");
    let nested = ["builtin.module({})", "builtin.module(func.func({}))"];
    for anchor in nested {
        let pipeline = format!("pass-pipeline=builtin.module({})", anchor.replace("{}", &steps));
        match reference.run(&joined(cases.iter().map(|case| case.input)), &[pipeline])? {
            Answer::Done(output) => return compare_outputs(reference, &output, cases),
            Answer::Unknown => continue,
            Answer::Rejected(_) | Answer::Crashed => {
                let (first, second) = cases.split_at(cases.len() / 2);
                return Ok([
                    agreements(reference, flags, first)?,
                    agreements(reference, flags, second)?,
                ]
                .concat());
            }
        }
    }
    Ok(vec![false; cases.len()])
}

fn compare_outputs(
    reference: &mut Reference,
    output: &[u8],
    cases: &[Case<'_>],
) -> io::Result<Vec<bool>> {
    let all =
        parse_module(output, "theirs", &atoll_passes::registry()).map_err(io::Error::other)?;
    let text = |item| if let Item::Module(_, module) = item { Some(generic(module)) } else { None };
    let theirs = Vec::from_iter(all.items().filter_map(text));
    let mut agrees = vec![false; cases.len()];
    let mut pending = vec![Vec::from_iter(0..cases.len().min(theirs.len()))];
    pending[0].retain(|&i| {
        agrees[i] = theirs[i] == cases[i].ours;
        !agrees[i]
    });
    while let Some(mut group) = pending.pop().filter(|group| !group.is_empty()) {
        let sides = [
            joined(group.iter().map(|&i| &*theirs[i])),
            joined(group.iter().map(|&i| cases[i].ours)),
        ];
        if reference.difference(&sides[0], &sides[1])?.is_none() {
            for &i in &group {
                agrees[i] = true;
            }
        } else if group.len() > 1 {
            pending.extend([group.split_off(group.len() / 2), group]);
        }
    }
    Ok(agrees)
}

/// One module that holds all of `modules`.
fn joined<'a>(modules: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    Vec::from_iter([&b"module {\n"[..]].into_iter().chain(modules).chain([&b"}\n"[..]])).concat()
}
