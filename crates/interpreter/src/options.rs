//! What a run is given.

use crate::text;
use atoll_ir_core::collections::IndexMap;
use atoll_ir_core::{Diagnostic, Loc, Result};
use atoll_kernels::Tensor;
use std::collections::BTreeSet;

/// Tensors by name, in order.
pub type Arrays = IndexMap<String, Tensor>;

/// How a program is run, or two are compared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Arguments and variables by name. Component `K` of the iterator `NAME` is `NAME/K`, with a
    /// row for each element.
    pub inputs: Arrays,
    /// Stored values of variables, by name. `inputs` come first, and these need not all be used.
    pub weights: Arrays,
    /// Decides all that is not given, and the random ops that have no seed.
    pub seed: u64,
    /// The function to run, if not `main` or the public ones.
    pub function: Option<String>,
    /// Whether a check computes every element, however large the program is.
    pub exact: bool,
    /// How many ops may run before a loop is taken to be endless.
    pub max_steps: u64,
    /// A run that computes every element is refused if it would hold more bytes of tensors at once.
    pub max_memory: Option<u64>,
}

impl Options {
    /// Refuses an input that is not among `known`. A drawn value would silently take its place.
    pub(crate) fn expect_known_inputs(&self, known: &BTreeSet<String>) -> Result {
        let Some(unknown) = self.inputs.keys().find(|name| !known.contains(*name)) else {
            return Ok(());
        };
        let error = Diagnostic::error(
            Loc::Unknown,
            format!("the program takes no input called `{}`", unknown.escape_debug()),
        );
        Err(if known.is_empty() {
            error
        } else {
            error.help(format!("it takes {}", text::list(known.iter())))
        })
    }
}

impl Default for Options {
    fn default() -> Options {
        let (inputs, weights, function) = Default::default();
        Options {
            inputs,
            weights,
            seed: 0,
            function,
            exact: false,
            max_steps: 20_000_000,
            max_memory: None,
        }
    }
}
