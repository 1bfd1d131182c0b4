//! A pass: a name, a sentence, options, and a function.

use super::context::Context;
use super::options::PassOption;
use atoll_ir_core::{Body, Module, Result};

/// A transformation or a check of a module. No pass times, dumps or verifies itself; the
/// [`Runner`](crate::Runner) does that.
pub struct Pass {
    name: &'static str,
    summary: &'static str,
    options: &'static [PassOption],
    pub(super) run: Run,
    pub(super) start: fn(&mut Module),
    pub(super) finish: fn(&mut Module),
}

pub(super) type BodyFn = fn(&mut Body, &Context<'_>) -> Result;

#[derive(Clone, Copy)]
pub(super) enum Run {
    Function(BodyFn),
    Body(BodyFn),
    Module(fn(&mut Module, &Context<'_>) -> Result),
}

impl Pass {
    /// A pass that runs on each function that has a body, maybe on several at once.
    pub const fn per_function(name: &'static str, summary: &'static str, run: BodyFn) -> Pass {
        Pass { name, summary, options: &[], run: Run::Function(run), start: |_| {}, finish: |_| {} }
    }

    /// Like [`Pass::per_function`], but also runs on loose ops and in nested modules.
    pub const fn per_body(name: &'static str, summary: &'static str, run: BodyFn) -> Pass {
        Pass { name, summary, options: &[], run: Run::Body(run), start: |_| {}, finish: |_| {} }
    }

    /// A pass that sees the whole module.
    pub const fn per_module(
        name: &'static str,
        summary: &'static str,
        run: fn(&mut Module, &Context<'_>) -> Result,
    ) -> Pass {
        Pass { name, summary, options: &[], run: Run::Module(run), start: |_| {}, finish: |_| {} }
    }

    /// Adds a first step, which sees the whole module even if the pass is to run on its functions.
    pub(crate) const fn started_by(mut self, start: fn(&mut Module)) -> Pass {
        self.start = start;
        self
    }

    /// Adds a last step to a [`Pass::per_body`], which runs if it was given a whole module.
    pub(crate) const fn finished_by(mut self, finish: fn(&mut Module)) -> Pass {
        self.finish = finish;
        self
    }

    /// Declares the options that the pass takes.
    pub const fn with_options(mut self, options: &'static [PassOption]) -> Pass {
        self.options = options;
        self
    }

    /// The pass's flag, without dashes.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// What the pass does, in one sentence.
    pub const fn summary(&self) -> &'static str {
        self.summary
    }

    /// The options that the pass takes.
    pub const fn options(&self) -> &'static [PassOption] {
        self.options
    }
}

impl std::fmt::Debug for Pass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
