//! Runs a model without a TPU, and compares two forms of one.

mod blame;
mod check;
mod npz;
mod runnable;
mod settings;

pub use check::Comparison;
pub use npz::{decode_array, encode_array, read_arrays};

use crate::error::Result;
use crate::model::Model;
use crate::output::file::Output;
use crate::output::kind::Kind;
use crate::output::mode::Mode;
use crate::weights;
use atoll_interpreter::{Arrays, Options, Outcome};
use runnable::Runnable;
use settings::{machine_memory, with_weights};
use std::fmt;
use std::path::Path;

/// What a model has computed. It displays as a short table.
pub struct Results {
    outcome: Outcome,
    mode: Mode,
}

impl Model {
    /// Runs the model on simulated devices, at whatever stage of the bridge it is. What `options`
    /// does not give comes from the model's checkpoint, or else is drawn from their seed.
    pub fn run(mut self, options: &Options) -> Result<Results> {
        let mut options = with_weights(options, [&weights::stored_variables(&mut self)?]);
        options.max_memory = options.max_memory.or_else(machine_memory);
        let model = Runnable::of(self)?;
        let outcome = atoll_interpreter::run(&model.program()?, &options);
        let outcome = outcome.map_err(|error| model.origin.reject(error))?;
        for note in &outcome.notes {
            model.origin.note(note.as_str());
        }
        // The results say as much about given inputs as about the model.
        let mode = if options.inputs.is_empty() {
            model.origin.mode
        } else {
            model.origin.mode.within(Mode::PRIVATE)
        };
        Ok(Results { outcome, mode })
    }
}

impl Results {
    /// The fetches, the outputs of the signature, or `result0`, `result1` and so on.
    pub fn outputs(&self) -> &Arrays {
        &self.outcome.results
    }

    /// The new value of each variable that has changed.
    pub fn variables(&self) -> &Arrays {
        &self.outcome.variables
    }

    /// Writes the outputs, and the variables that have changed, as NumPy's `.npz`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result {
        let output = Output::at(path.as_ref())?;
        output.expect(Some(Kind::Arrays), "NumPy arrays")?;
        let variables =
            self.variables().iter().filter(|(name, _)| !self.outputs().contains_key(*name));
        output.write(self.mode, |sink| npz::write(sink, self.outputs().iter().chain(variables)))
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outcome.fmt(f)
    }
}
