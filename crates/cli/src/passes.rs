//! The flags that choose passes.

use crate::failure::{Failure, Outcome};
use atoll_passes::{Catalog, Pipeline};

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Passes to run, as in 'builtin.module(func.func(cse),inline)'
    #[arg(long, value_name = "PIPELINE")]
    pass_pipeline: Option<String>,
}

impl Flags {
    /// The passes that were asked for, if any. `pass_flags` are those that name a pass each.
    pub fn pipeline(&self, pass_flags: &[String]) -> Outcome<Option<Pipeline>> {
        let catalog = Catalog::new();
        let mut pipeline = Pipeline::new();
        for flag in pass_flags {
            let (name, options) = flag.split_once('=').unwrap_or((flag, ""));
            pipeline.append(catalog.lookup(name, options)?);
        }
        match &self.pass_pipeline {
            Some(_) if !pass_flags.is_empty() => Err(Failure::Usage(
                "give either --pass-pipeline or flags for single passes, not both".into(),
            )),
            Some(text) => Ok(Some(catalog.parse(text)?)),
            None => Ok((!pass_flags.is_empty()).then_some(pipeline)),
        }
    }
}
