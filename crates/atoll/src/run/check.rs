//! Shows that two forms of a model do the same, or where they part.

use super::blame::Blame;
use super::runnable::Runnable;
use super::settings::{machine_memory, with_weights};
use crate::bridge::CompileOptions;
use crate::error::Result;
use crate::message::{Listener, Message};
use crate::model::Model;
use crate::weights::stored_variables;
use atoll_interpreter::{Arrays, Options, Report, Verdict};
use atoll_ir_core::Diagnostic;
use std::fmt;

/// What a check has found. It displays as the findings, the verdict, and what was not really run.
pub struct Comparison {
    report: Report,
    findings: Vec<Message>,
    pass: Option<&'static str>,
}

impl Model {
    /// Compiles the model, and compares the result with it. If they differ, it also finds the pass
    /// that is to blame.
    pub fn check(mut self, options: &Options) -> Result<Comparison> {
        let options = &with_weights(options, [&stored_variables(&mut self)?]);
        let compiled = self.clone().compile(&CompileOptions::default())?;
        let mut comparison = compare([self.clone(), compiled], Default::default(), options)?;
        if comparison.verdict() == Verdict::Different {
            let mut blame = Blame::new(options);
            self.origin.options.listener = Listener::new(|_| {});
            self.compile_observed(&CompileOptions::default(), &mut blame)?;
            comparison.pass = blame.pass();
        }
        Ok(comparison)
    }

    /// Runs this model and `other`, which is its compiled or converted form, on the same inputs.
    /// Compares their results, their variables, their effects and the order of their accesses.
    /// Both start from this model's checkpoint, and `other` must have no other values in its own.
    pub fn check_against(mut self, mut other: Model, options: &Options) -> Result<Comparison> {
        let stored = [stored_variables(&mut self)?, stored_variables(&mut other)?];
        let options = with_weights(options, stored.each_ref());
        compare([self, other], stored, &options)
    }
}

fn compare(
    [original, other]: [Model; 2],
    stored: [Arrays; 2],
    options: &Options,
) -> Result<Comparison> {
    let (original, other) = (Runnable::of(original)?, Runnable::of(other)?);
    let [first, second] = stored;
    let programs = [original.program()?.stored(first), other.program()?.stored(second)];
    let mut options = options.clone();
    if options.exact {
        options.max_memory = options.max_memory.or_else(machine_memory);
    }
    let report = atoll_interpreter::check(&programs[0], &programs[1], &options);
    let report = report.map_err(|error| original.origin.reject(error))?;
    let locate = |finding: &Diagnostic| {
        let file = finding.loc().position().map(|(file, ..)| file);
        let is_others = file == Some(other.origin.source.name());
        Message::located(
            finding.clone(),
            if is_others { &other.origin.source } else { &original.origin.source },
        )
    };
    Ok(Comparison { findings: report.findings().iter().map(locate).collect(), report, pass: None })
}

impl Comparison {
    /// Whether the two are the same.
    pub fn verdict(&self) -> Verdict {
        self.report.verdict()
    }

    /// The first few differences and races.
    pub fn findings(&self) -> &[Message] {
        &self.findings
    }

    /// The first pass after which the model differs from what it was, if [`Model::check`] finds one.
    pub fn pass(&self) -> Option<&'static str> {
        self.pass
    }

    /// The verdict, with what was and was not run.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for finding in &self.findings {
            writeln!(f, "{finding}\n")?;
        }
        self.report.fmt(f)?;
        match self.pass {
            Some(pass) => writeln!(f, "the first pass after which it differs is --{pass}"),
            None => Ok(()),
        }
    }
}
