//! Errors and warnings, as values that say where and what to do.

use crate::Loc;
use std::fmt;

/// The result of anything that can refuse its input.
pub type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The input is refused.
    Error,
    /// The work goes on, but the user should know.
    Warning,
}

/// A message about a place in the user's program.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Inner>);

#[derive(Clone, Debug)]
struct Inner {
    severity: Severity,
    loc: Loc,
    message: String,
    notes: Vec<(Loc, String)>,
    help: Option<String>,
    others: Vec<Diagnostic>,
}

impl Diagnostic {
    /// An error at `loc`. Messages start in lower case and end without a full stop.
    #[cold]
    pub fn error(loc: Loc, message: impl Into<String>) -> Self {
        let (message, notes, others) = (message.into(), Vec::new(), Vec::new());
        let severity = Severity::Error;
        Diagnostic(Box::new(Inner { severity, loc, message, notes, help: None, others }))
    }

    /// The same message as a warning.
    pub fn into_warning(mut self) -> Self {
        self.0.severity = Severity::Warning;
        self
    }

    /// Adds a related place.
    pub fn note(mut self, loc: &Loc, message: impl Into<String>) -> Self {
        self.0.notes.push((loc.clone(), message.into()));
        self
    }

    /// Says what the user can do about it.
    pub fn help(mut self, advice: impl Into<String>) -> Self {
        self.0.help = Some(advice.into());
        self
    }

    /// Reports `other` together with this one.
    pub fn and(mut self, mut other: Diagnostic) -> Self {
        let rest = std::mem::take(&mut other.0.others);
        self.0.others.push(other);
        self.0.others.extend(rest);
        self
    }

    /// Fails with all of `errors` together, if there is any.
    pub fn fail_with_all(errors: impl IntoIterator<Item = Diagnostic>) -> Result {
        errors.into_iter().reduce(Diagnostic::and).map_or(Ok(()), Err)
    }

    /// How serious it is.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// Where it is.
    pub fn loc(&self) -> &Loc {
        &self.0.loc
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The related places.
    pub fn notes(&self) -> &[(Loc, String)] {
        &self.0.notes
    }

    /// What the user can do.
    pub fn advice(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// This diagnostic and those reported with it.
    pub fn all(&self) -> impl Iterator<Item = &Diagnostic> {
        std::iter::once(self).chain(&self.0.others)
    }
}

/// One line for each message, in the form `file:line:column: error: message`.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (i, diagnostic) in self.all().enumerate() {
            let label = match diagnostic.severity() {
                Severity::Error => "error",
                Severity::Warning => "warning",
            };
            f.write_str(if i == 0 { "" } else { "\n" })?;
            write!(f, "{}{label}: {}", Place(diagnostic.loc()), diagnostic.message())?;
            for (loc, note) in diagnostic.notes() {
                write!(f, "\n{}note: {note}", Place(loc))?;
            }
            if let Some(advice) = diagnostic.advice() {
                write!(f, "\nhelp: {advice}")?;
            }
        }
        Ok(())
    }
}

struct Place<'a>(&'a Loc);

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line, column)) = self.0.position() {
            write!(f, "{file}:{line}:{column}: ")?;
        }
        self.0.node_name().map_or(Ok(()), |name| write!(f, "node {name:?}: "))
    }
}

impl std::error::Error for Diagnostic {}
