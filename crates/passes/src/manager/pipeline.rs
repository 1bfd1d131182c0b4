//! A list of passes with their options.

use super::catalog::{PipelineError, closest, split_outside_brackets};
use super::{Pass, PassOption};

/// Passes to run in order. A [`Catalog`](crate::Catalog) makes one from flags or from text.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    steps: Vec<Invocation>,
}

/// One step of a [`Pipeline`].
#[derive(Clone, Debug)]
pub struct Invocation {
    pass: &'static Pass,
    options: Vec<(&'static str, String)>,
    /// How many modules deep it runs; 0 is the outermost.
    pub(super) depth: usize,
    /// Whether it was asked to run on functions alone.
    pub(super) is_on_functions: bool,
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

    pub(super) fn steps_mut(&mut self) -> &mut [Invocation] {
        &mut self.steps
    }

    /// Makes every step run in the nested modules, and not in the outermost.
    pub(crate) fn nest(&mut self) {
        self.steps.iter_mut().for_each(|step| step.depth += 1);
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

pub(super) fn parse_options(
    owner: &str,
    known: &[PassOption],
    text: &str,
) -> Result<Vec<(&'static str, String)>, PipelineError> {
    let parse = |setting: &str| {
        let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
        let Some(option) = known.iter().find(|option| option.name() == name) else {
            let error = PipelineError::new(format!("`{owner}` has no option `{name}`"));
            return Err(error.suggesting(closest(name, known.iter().map(PassOption::name))));
        };
        let unwrap = |(open, close)| value.strip_prefix(open)?.strip_suffix(close);
        let value =
            [('{', '}'), ('"', '"'), ('\'', '\'')].into_iter().find_map(unwrap).unwrap_or(value);
        let error = |wanted| {
            PipelineError::new(format!(
                "the option `{name}` of `{owner}` takes {wanted}, not `{value}`"
            ))
        };
        Ok((option.name(), option.normalize(value).map_err(error)?.to_owned()))
    };
    split_outside_brackets(text, char::is_whitespace)?.into_iter().map(parse).collect()
}
