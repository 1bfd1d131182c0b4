//! One reason why XLA will refuse a program, or may.

use atoll_ir_core::prelude::*;

const BRIDGE: &str = "bridge";

/// How much a [`Problem`] says about whether the program compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    /// It compiles, but perhaps not to what was meant.
    Caution,
    /// Atoll cannot tell.
    Unknown,
    /// It does not compile.
    Refusal,
}

/// Something about an op that XLA will or may object to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Problem {
    /// Whether it keeps the program from compiling.
    pub severity: Severity,
    /// `no-kernel`, `element-type`, `not-constant`, `loop-shape`, `unbounded-list`, `boundary` or `bridge`.
    pub kind: &'static str,
    /// The kind of op, such as `tf.Eig`. It is empty for a problem of the whole module.
    pub op: String,
    /// Where the op is.
    pub loc: Loc,
    /// What is wrong, as the rest of a sentence that starts with the op.
    pub reason: String,
    /// What the user can do.
    pub remedy: String,
    /// Another place that has a part in it, and which.
    pub cause: Option<(Loc, String)>,
}

impl Problem {
    pub(super) fn refusal(
        kind: &'static str,
        ir: &Body,
        op: Op,
        reason: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Problem {
        Problem {
            severity: Severity::Refusal,
            kind,
            op: ir.name(op).into(),
            loc: ir.loc(op).clone(),
            reason: reason.into(),
            remedy: remedy.into(),
            cause: None,
        }
    }

    pub(super) fn only(self, severity: Severity) -> Problem {
        Problem { severity, ..self }
    }

    /// What the bridge has refused with `error`.
    pub(crate) fn all_in(error: &Diagnostic) -> Vec<Problem> {
        let mut problems = Vec::new();
        for one in error.all() {
            let parts = one.message().strip_prefix('`').and_then(|rest| rest.split_once("` "));
            let (op, reason) =
                parts.filter(|(op, _)| op.contains('.')).unwrap_or(("", one.message()));
            let others = one.notes().iter().filter(|(_, note)| note.starts_with("here too"));
            for loc in std::iter::once(one.loc()).chain(others.map(|(loc, _)| loc)) {
                problems.push(Problem {
                    severity: Severity::Refusal,
                    kind: BRIDGE,
                    op: op.into(),
                    loc: loc.clone(),
                    reason: reason.into(),
                    remedy: one.advice().unwrap_or_default().into(),
                    cause: None,
                });
            }
        }
        problems
    }

    /// Whether it is the bridge that refuses the program, before XLA sees it.
    pub fn is_of_bridge(&self) -> bool {
        self.kind == BRIDGE
    }

    /// The problem as an error.
    pub fn to_diagnostic(&self) -> Diagnostic {
        let error = Diagnostic::error(self.loc.clone(), format!("`{}` {}", self.op, self.reason));
        match &self.cause {
            Some((loc, note)) => error.note(loc, note.as_str()).help(self.remedy.as_str()),
            None => error.help(self.remedy.as_str()),
        }
    }
}
