//! Warns, as the bridge runs, of what XLA will refuse.

use atoll_inspect::verdict::{Problem, Severity, judge};
use atoll_ir_core::{Diagnostic, Module};
use atoll_passes::{Invocation, Observer, device};
use std::time::Duration;

/// Judges the clusters at the end of the clustering stage, and otherwise stands in for `inner`.
pub(crate) struct Judging<'a> {
    inner: &'a mut dyn Observer,
    problems: Vec<Problem>,
}

impl<'a> Judging<'a> {
    pub(crate) fn new(inner: &'a mut dyn Observer) -> Self {
        Judging { inner, problems: Vec::new() }
    }

    pub(crate) fn into_warnings(self) -> Option<Diagnostic> {
        refusals(&self.problems).map(Diagnostic::into_warning).reduce(Diagnostic::and)
    }
}

impl Observer for Judging<'_> {
    fn before(&mut self, step: &Invocation, module: &Module) {
        self.inner.before(step, module);
    }

    fn after(&mut self, step: &Invocation, module: &Module, time: Duration, changed: bool) {
        self.inner.after(step, module, time, changed);
        if std::ptr::eq(step.pass(), &device::VERIFY_CLUSTERING) {
            self.problems = judge(module);
        }
    }

    fn failed(&mut self, step: &Invocation, module: &Module) {
        self.inner.failed(step, module);
    }

    fn report(&mut self, text: &str) {
        self.inner.report(text);
    }
}

/// An error for each of `problems` that keeps the program from compiling.
pub(crate) fn refusals(problems: &[Problem]) -> impl Iterator<Item = Diagnostic> {
    problems.iter().filter(|it| it.severity == Severity::Refusal).map(Problem::to_diagnostic)
}
