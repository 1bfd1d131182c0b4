//! Says what the bridge does with a model.

use crate::error::{Error, ErrorKind, Result};
use crate::model::Model;
use crate::output::file::Output;
use crate::output::kind::Kind;
use crate::output::mode::Mode;
use atoll_inspect::explain::{Report, Trails, explain, follow};
use std::fmt;
use std::path::Path;

/// What the bridge did. It displays as [`ReportStyle::Brief`].
pub struct Explanation {
    findings: Findings,
    error: Option<Error>,
    mode: Mode,
}

enum Findings {
    Clusters(Report),
    Ops(Trails),
}

/// How an [`Explanation`] is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReportStyle {
    /// About one screen for each cluster.
    #[default]
    Brief,
    /// Every row.
    Full,
    /// Every row, as JSON.
    Json,
}

impl Model {
    /// Runs the bridge, and reports on each cluster that it makes.
    pub fn explain(self) -> Result<Explanation> {
        let (mut program, origin) = self.into_bridge_input()?;
        let report = explain(&mut program.module);
        origin.report_warnings(&mut program.module);
        let report = report.map_err(|error| origin.reject(error))?;
        Ok(Explanation { findings: Findings::Clusters(report), error: None, mode: origin.mode })
    }

    /// Runs the bridge, and follows the ops that `query` names: a node's name, a line (`12` or
    /// `FILE:12`), or a kind of op.
    pub fn explain_op(self, query: &str) -> Result<Explanation> {
        let (mut program, origin) = self.into_bridge_input()?;
        let trails = follow(&mut program.module, query);
        origin.report_warnings(&mut program.module);
        let trails = trails.map_err(|error| Error::new(ErrorKind::Rejected, error.to_string()))?;
        let error = trails.error().map(|error| origin.reject(error.clone()));
        Ok(Explanation { findings: Findings::Ops(trails), error, mode: origin.mode })
    }
}

impl Explanation {
    /// The error that ended the bridge early. What is said of an op then leads up to it.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// The report in the given style.
    pub fn to_text(&self, style: ReportStyle) -> String {
        match (&self.findings, style) {
            (Findings::Clusters(report), ReportStyle::Brief) => report.to_string(),
            (Findings::Clusters(report), ReportStyle::Full) => format!("{report:#}"),
            (Findings::Clusters(report), ReportStyle::Json) => report.to_json(),
            (Findings::Ops(trails), ReportStyle::Json) => trails.to_json(),
            (Findings::Ops(trails), _) => trails.to_string(),
        }
    }

    /// Writes the report to `path`, or to standard output for `-`. A `.json` file always gets JSON.
    pub fn save(&self, path: impl AsRef<Path>, style: ReportStyle) -> Result {
        let output = Output::at(path.as_ref())?;
        output.expect(Some(Kind::Json), "a report")?;
        let style = if output.kind.is_some() { ReportStyle::Json } else { style };
        output.write_all(self.mode, self.to_text(style).as_bytes())
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text(ReportStyle::Brief))
    }
}
