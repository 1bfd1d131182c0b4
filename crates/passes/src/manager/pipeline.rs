//! A list of passes with their options.

use super::error::PipelineError;
use super::options::parse_options;
use super::pass::Pass;

/// Passes to run in order. A [`Catalog`](crate::Catalog) makes one from flags or from text.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    steps: Vec<Invocation>,
}

/// One step of a [`Pipeline`].
#[derive(Clone, Debug)]
pub struct Invocation {
    pass: &'static Pass,
    pub(super) options: Vec<(&'static str, String)>,
    /// How many modules deep it runs; 0 is the outermost.
    pub(super) depth: usize,
    /// Whether it was asked to run on functions alone.
    pub(crate) is_on_functions: bool,
}

impl Pipeline {
    /// No passes.
    pub fn new() -> Self {
        Pipeline::default()
    }

    /// One pass with its default options.
    pub fn of(pass: &'static Pass) -> Self {
        Pipeline {
            steps: vec![Invocation { pass, options: Vec::new(), depth: 0, is_on_functions: false }],
        }
    }

    /// Adds a step at the end.
    pub fn push(&mut self, step: Invocation) {
        self.steps.push(step);
    }

    /// Adds the steps of `other` at the end.
    pub fn append(&mut self, other: Pipeline) {
        self.steps.extend(other.steps);
    }

    /// The steps in order.
    pub fn steps(&self) -> &[Invocation] {
        &self.steps
    }

    /// Makes every step run on functions alone.
    pub(crate) fn restrict_to_functions(&mut self) {
        for step in &mut self.steps {
            step.is_on_functions = true;
        }
    }

    /// Makes every step run in the nested modules, and not in the outermost.
    pub(crate) fn nest(&mut self) {
        for step in &mut self.steps {
            step.depth += 1;
        }
    }
}

impl Invocation {
    /// `pass` with `options`, which are written `name=value` with spaces between.
    pub fn new(pass: &'static Pass, options: &str) -> Result<Self, PipelineError> {
        let options = parse_options(pass.name(), pass.options(), options)?;
        Ok(Invocation { pass, options, depth: 0, is_on_functions: false })
    }

    /// The pass.
    pub fn pass(&self) -> &'static Pass {
        self.pass
    }

    /// The value that the option called `name` was given, if any.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.iter().rev().find(|option| option.0 == name).map(|option| &*option.1)
    }
}
