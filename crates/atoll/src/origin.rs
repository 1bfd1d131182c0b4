//! Where a model came from, which every job needs for its messages and its output.

use crate::error::Error;
use crate::input::read::Input;
use crate::input::source::Source;
use crate::message::Message;
use crate::options::OpenOptions;
use crate::output::mode::Mode;
use crate::stacks::Stacks;
use atoll_graphdef::GraphFile;
use atoll_ir_core::{Diagnostic, Module};
use bytes::Bytes;
use std::path::PathBuf;

#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) source: Source,
    /// The file that was read, if the input was one.
    pub(crate) path: Option<PathBuf>,
    pub(crate) mode: Mode,
    pub(crate) options: OpenOptions,
    /// Whether devices were given, and a bridge that reads none has run.
    pub(crate) has_unused_devices: bool,
    /// The content of the SavedModel that was read and the tags that were chosen, while what is made of
    /// it still has to be loaded as it is.
    pub(crate) saved_model: Option<(Bytes, Vec<String>)>,
    pub(crate) stacks: Stacks,
}

impl Origin {
    pub(crate) fn new(input: &Input, options: &OpenOptions) -> Origin {
        Origin {
            source: input.source.clone(),
            path: input.path.clone(),
            mode: input.mode,
            options: options.clone(),
            has_unused_devices: false,
            saved_model: None,
            stacks: Stacks::default(),
        }
    }

    /// The SavedModel as it was opened and the chosen tags, if what is made of it has to be loaded as it is.
    pub(crate) fn saved_model(&self) -> Option<(GraphFile, &[String])> {
        let (bytes, tags) = self.saved_model.as_ref()?;
        let mut file = GraphFile::read(bytes.clone(), self.source.name()).ok()?;
        file.repair_loading();
        Some((file, tags))
    }

    /// `error`, with the lines that it is about.
    pub(crate) fn reject(&self, error: Diagnostic) -> Error {
        Error::rejected(Message::located(self.stacks.add_to(error), &self.source))
    }

    /// Hands `diagnostic` to the listener.
    pub(crate) fn report(&self, diagnostic: Diagnostic) {
        self.options.listener.tell(&Message::located(self.stacks.add_to(diagnostic), &self.source));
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
