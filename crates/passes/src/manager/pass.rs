//! A pass: a name, a sentence, options, and a function.

use super::Context;
use atoll_ir_core::{Body, Module, Result};

/// A transformation or a check of a module. No pass times, dumps or verifies itself; the
/// [`Runner`](crate::Runner) does that.
pub struct Pass {
    name: &'static str,
    summary: &'static str,
    options: &'static [PassOption],
    pub(super) run: Run,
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
        Pass { name, summary, options: &[], run: Run::Function(run), finish: |_| {} }
    }

    /// Like [`Pass::per_function`], but also runs on loose ops and in nested modules.
    pub const fn per_body(name: &'static str, summary: &'static str, run: BodyFn) -> Pass {
        Pass { name, summary, options: &[], run: Run::Body(run), finish: |_| {} }
    }

    /// A pass that sees the whole module.
    pub const fn per_module(
        name: &'static str,
        summary: &'static str,
        run: fn(&mut Module, &Context<'_>) -> Result,
    ) -> Pass {
        Pass { name, summary, options: &[], run: Run::Module(run), finish: |_| {} }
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

/// A setting of a pass. The pass reads it from its [`Context`].
#[derive(Clone, Copy, Debug)]
pub struct PassOption {
    name: &'static str,
    default: &'static str,
    summary: &'static str,
    kind: OptionKind,
}

#[derive(Clone, Copy, Debug)]
enum OptionKind {
    Flag,
    Int,
    Text,
}

impl PassOption {
    /// An option that is on or off. Naming it with no value turns it on.
    pub const fn flag(name: &'static str, default: bool, summary: &'static str) -> Self {
        PassOption {
            name,
            default: if default { "true" } else { "false" },
            summary,
            kind: OptionKind::Flag,
        }
    }

    /// An option whose value is an integer.
    pub const fn int(name: &'static str, default: &'static str, summary: &'static str) -> Self {
        PassOption { name, default, summary, kind: OptionKind::Int }
    }

    /// An option whose value is any text, such as a list with commas between.
    pub const fn text(name: &'static str, default: &'static str, summary: &'static str) -> Self {
        PassOption { name, default, summary, kind: OptionKind::Text }
    }

    /// The option's name.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Its value when it is not given.
    pub const fn default(&self) -> &'static str {
        self.default
    }

    /// What it does, in one sentence.
    pub const fn summary(&self) -> &'static str {
        self.summary
    }

    /// The usual spelling of `value`, or what the value should have been.
    pub(super) fn normalize<'a>(
        &self,
        value: &'a str,
    ) -> std::result::Result<&'a str, &'static str> {
        match (self.kind, value) {
            (OptionKind::Flag, "" | "true" | "True" | "TRUE" | "1") => Ok("true"),
            (OptionKind::Flag, "false" | "False" | "FALSE" | "0") => Ok("false"),
            (OptionKind::Flag, _) => Err("`true` or `false`"),
            (OptionKind::Int, _) if value.parse::<i64>().is_err() => Err("an integer"),
            _ => Ok(value),
        }
    }
}
