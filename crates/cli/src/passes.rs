//! The flags that choose passes.

use atoll::passes::PassOption;
use atoll::{Catalog, Error, Pipeline, Result};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Flags {
    /// Passes to run, as in 'builtin.module(func.func(cse),inline)'
    #[arg(long, value_name = "PIPELINE")]
    pass_pipeline: Option<String>,
}

impl Flags {
    /// The passes that were asked for, if any. `pass_flags` are those that name a pass each.
    pub(crate) fn pipeline(&self, pass_flags: &[String]) -> Result<Option<Pipeline>> {
        let catalog = Catalog::new();
        let mut pipeline = Pipeline::new();
        for flag in pass_flags {
            let (name, options) = flag.split_once('=').unwrap_or((flag, ""));
            pipeline.append(catalog.lookup(name, options)?);
        }
        match &self.pass_pipeline {
            Some(_) if !pass_flags.is_empty() => Err(Error::usage(
                "give either --pass-pipeline or flags for single passes, not both",
            )),
            Some(text) => Ok(Some(catalog.parse(text)?)),
            None if pass_flags.is_empty() => Ok(None),
            None => Ok(Some(pipeline)),
        }
    }
}

/// The name, the summary and the options of each pass and pipeline.
pub(crate) fn flags(catalog: &Catalog) -> Vec<(&'static str, &'static str, &'static [PassOption])> {
    let passes = catalog.passes().iter().map(|pass| (pass.name(), pass.summary(), pass.options()));
    let pipelines =
        catalog.pipelines().iter().map(|one| (one.name(), one.summary(), one.options()));
    passes.chain(pipelines).collect()
}
