//! The text that diagnostics quote.

use bytes::Bytes;
use std::path::Path;
use std::sync::Arc;

/// The name that locations give the input, and a way to its text.
#[derive(Clone)]
pub(crate) struct Source {
    name: Arc<str>,
    text: Text,
}

#[derive(Clone)]
enum Text {
    Held(Bytes),
    InFile(Arc<Path>),
}

impl Source {
    pub(crate) fn holding(name: &str, text: Bytes) -> Source {
        Source { name: name.into(), text: Text::Held(text) }
    }

    /// A source that reads `path` again when it is quoted.
    pub(crate) fn in_file(name: &str, path: &Path) -> Source {
        Source { name: name.into(), text: Text::InFile(path.into()) }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The text, or none if its file has gone or is bytecode.
    pub(crate) fn text(&self) -> Bytes {
        let text: Bytes = match &self.text {
            Text::Held(text) => text.clone(),
            Text::InFile(path) => std::fs::read(path).unwrap_or_default().into(),
        };
        if atoll_ir_core::bytecode::is_bytecode(&text) { Bytes::new() } else { text }
    }
}
