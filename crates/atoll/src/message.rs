//! What a job tells its user beside its result.

use crate::input::source::Source;
use crate::render::render;
use atoll_ir_core::{Diagnostic, Severity};
use std::fmt;
use std::sync::Arc;

/// An error, a warning or a note. It displays with the lines of the input that it is about.
#[derive(Clone)]
pub struct Message(Content);

#[derive(Clone)]
enum Content {
    Plain(Level, String),
    Located(Diagnostic, Source),
}

/// How serious a [`Message`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The job, or a part of it, has failed.
    Error,
    /// The result may not be what was meant.
    Warning,
    /// Something was assumed, or changed in a way that the user must know.
    Note,
}

impl Message {
    pub(crate) fn plain(level: Level, text: impl Into<String>) -> Message {
        Message(Content::Plain(level, text.into()))
    }

    pub(crate) fn located(diagnostic: Diagnostic, source: &Source) -> Message {
        Message(Content::Located(diagnostic, source.clone()))
    }

    /// How serious it is.
    pub fn level(&self) -> Level {
        match &self.0 {
            Content::Plain(level, _) => *level,
            Content::Located(one, _) if one.severity() == Severity::Warning => Level::Warning,
            Content::Located(..) => Level::Error,
        }
    }

    /// Its parts and places, if it is about the content of a model.
    pub fn diagnostic(&self) -> Option<&Diagnostic> {
        match &self.0 {
            Content::Plain(..) => None,
            Content::Located(diagnostic, _) => Some(diagnostic),
        }
    }

    /// Its text, with or without ANSI colours.
    pub fn render(&self, has_colour: bool) -> String {
        match &self.0 {
            Content::Plain(Level::Error, text) => format!("error: {text}"),
            Content::Plain(Level::Warning, text) => format!("warning: {text}"),
            Content::Plain(Level::Note, text) => format!("note: {text}"),
            Content::Located(diagnostic, source) => {
                render(diagnostic, source.name(), &source.text(), has_colour)
            }
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// Takes the notes and warnings of every job on a model, as they arise. The default one makes
/// `tracing` events of them.
#[derive(Clone)]
pub struct Listener(Arc<dyn Fn(&Message) + Send + Sync>);

impl Listener {
    /// A listener that calls `take` with each message.
    pub fn new(take: impl Fn(&Message) + Send + Sync + 'static) -> Listener {
        Listener(Arc::new(take))
    }

    pub(crate) fn tell(&self, message: &Message) {
        (self.0)(message);
    }

    pub(crate) fn note(&self, text: impl Into<String>) {
        self.tell(&Message::plain(Level::Note, text));
    }
}

impl Default for Listener {
    fn default() -> Listener {
        Listener::new(|message| match message.level() {
            Level::Error => tracing::error!("{message}"),
            Level::Warning => tracing::warn!("{message}"),
            Level::Note => tracing::info!("{message}"),
        })
    }
}
