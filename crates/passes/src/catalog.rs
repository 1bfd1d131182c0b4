//! Finds passes and pipelines by name, and reads `--pass-pipeline` text.

use crate::manager::error::{PipelineError, closest};
use crate::manager::options::{parse_options, split_outside_brackets};
use crate::manager::{Invocation, Pass, Pipeline};
use crate::pipelines::{self, NamedPipeline};

/// How deep `builtin.module(...)` may nest in pipeline text.
const MAX_NESTING: usize = 64;

/// The passes and pipelines that can be asked for by name.
#[derive(Clone)]
pub struct Catalog {
    passes: Vec<&'static Pass>,
}

impl Catalog {
    /// Every pass and pipeline of this crate.
    pub fn new() -> Self {
        use crate::{
            device, executor, generic, lite, optimize, partition, serving, stablehlo, tf, tpu,
        };
        Catalog {
            passes: [
                generic::ALL,
                executor::ALL,
                device::ALL,
                tpu::ALL,
                tf::ALL,
                optimize::ALL,
                serving::ALL,
                stablehlo::ALL,
                lite::ALL,
                partition::ALL,
            ]
            .concat(),
        }
    }

    /// Adds a pass of the caller's.
    pub fn with(mut self, pass: &'static Pass) -> Self {
        self.passes.push(pass);
        self
    }

    /// The passes, family by family.
    pub fn passes(&self) -> &[&'static Pass] {
        &self.passes
    }

    /// The named pipelines.
    pub fn pipelines(&self) -> &'static [&'static NamedPipeline] {
        pipelines::ALL
    }

    /// The pass or pipeline that the flag `--name=options` asks for.
    pub fn lookup(&self, name: &str, options: &str) -> Result<Pipeline, PipelineError> {
        if let Some(pass) = self.passes.iter().find(|pass| pass.name() == name) {
            let mut pipeline = Pipeline::new();
            pipeline.push(Invocation::new(pass, options)?);
            return Ok(pipeline);
        }
        if let Some(named) = self.pipelines().iter().find(|named| named.name() == name) {
            let options = parse_options(name, named.options(), options)?;
            return named.build_with(&options);
        }
        let names = self
            .passes
            .iter()
            .map(|pass| pass.name())
            .chain(self.pipelines().iter().map(|named| named.name()));
        Err(PipelineError::new(format!("there is no pass `{name}`"))
            .suggesting(closest(name, names)))
    }

    /// Reads text such as `builtin.module(inline, func.func(cse, canonicalize{top-down=false}))`.
    pub fn parse(&self, text: &str) -> Result<Pipeline, PipelineError> {
        let text = text.trim();
        let is_one_item = split_outside_brackets(text, |c| c == ',')?.len() == 1;
        let inside =
            ["builtin.module", "any"].into_iter().find_map(|anchor| inside(text, anchor, '(', ')'));
        self.parse_list(if is_one_item { inside.unwrap_or(text) } else { text }, 0)
    }

    fn parse_list(&self, text: &str, depth: usize) -> Result<Pipeline, PipelineError> {
        if depth > MAX_NESTING {
            return Err(PipelineError::new(format!(
                "the pipeline nests deeper than the limit of {MAX_NESTING}"
            )));
        }
        let mut pipeline = Pipeline::new();
        for item in split_outside_brackets(text, |c| c == ',')? {
            let name = item[..item.find(['(', '{']).unwrap_or(item.len())].trim_end();
            pipeline.append(match (inside(item, name, '(', ')'), inside(item, name, '{', '}')) {
                (Some(list), _) => anchored(name, self.parse_list(list, depth + 1)?)?,
                (_, Some(options)) => self.lookup(name, options)?,
                _ if name == item => self.lookup(name, "")?,
                _ => {
                    return Err(PipelineError::new(format!(
                        "cannot read `{item}` in the pipeline"
                    )));
                }
            });
        }
        Ok(pipeline)
    }
}

impl Default for Catalog {
    fn default() -> Self {
        Catalog::new()
    }
}

fn anchored(anchor: &str, mut pipeline: Pipeline) -> Result<Pipeline, PipelineError> {
    match anchor {
        "builtin.module" => pipeline.nest(),
        "func.func" | "any" => pipeline.restrict_to_functions(),
        _ => {
            return Err(PipelineError::new(format!(
                "passes nest in `builtin.module` or `func.func`, not in `{anchor}`"
            )));
        }
    }
    Ok(pipeline)
}

/// The `x` of `name(x)`, for any kind of bracket.
fn inside<'a>(text: &'a str, name: &str, open: char, close: char) -> Option<&'a str> {
    text.strip_prefix(name)?.trim_start().strip_prefix(open)?.strip_suffix(close)
}
