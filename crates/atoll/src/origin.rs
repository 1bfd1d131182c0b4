//! Where a model came from, which every job needs for its messages and its output.

use crate::error::Error;
use crate::input::read::Input;
use crate::input::source::Source;
use crate::message::Message;
use crate::options::OpenOptions;
use crate::output::mode::Mode;
use atoll_ir_core::{Diagnostic, Module};
use std::path::PathBuf;

#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) source: Source,
    /// The file that was read, if the input was one.
    pub(crate) path: Option<PathBuf>,
    pub(crate) mode: Mode,
    pub(crate) options: OpenOptions,
}

impl Origin {
    pub(crate) fn new(input: &Input, options: &OpenOptions) -> Origin {
        Origin {
            source: input.source.clone(),
            path: input.path.clone(),
            mode: input.mode,
            options: options.clone(),
        }
    }

    /// `error`, with the lines that it is about.
    pub(crate) fn reject(&self, error: Diagnostic) -> Error {
        Error::rejected(Message::located(error, &self.source))
    }

    /// Hands `diagnostic` to the listener.
    pub(crate) fn report(&self, diagnostic: Diagnostic) {
        self.options.listener.tell(&Message::located(diagnostic, &self.source));
    }

    /// Hands the listener the warnings that passes have left in `module`.
    pub(crate) fn report_warnings(&self, module: &mut Module) {
        // Together, so that only so many are shown, and the source is fetched once.
        if let Some(warnings) = module.take_warnings().into_iter().reduce(Diagnostic::and) {
            self.report(warnings);
        }
    }

    pub(crate) fn note(&self, text: impl Into<String>) {
        self.options.listener.note(text);
    }
}
