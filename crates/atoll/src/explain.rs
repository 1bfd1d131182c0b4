//! Says what the bridge does with a model.

use crate::checkpoint_summary;
use crate::error::{Error, ErrorKind, Result};
use crate::model::Model;
use crate::options::OpenOptions;
use crate::output::file::Output;
use crate::output::kind::Kind;
use crate::output::mode::Mode;
use crate::warnings::refusals;
use atoll_inspect::explain::{
    CalledModules, CheckpointSummary, HloSummary, Options, Report, Summary, Trails, explain_with,
    follow,
};
use atoll_inspect::verdict::Problem;
use atoll_ir_core::Diagnostic;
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
    StableHlo(HloSummary),
    Inside(CalledModules),
    Lite(Summary),
    Checkpoint(CheckpointSummary),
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
    /// Runs the bridge, and reports on each cluster that it makes. Fails if the bridge does.
    /// [`Explanation::error`] holds what XLA will refuse. Of a TFLite model, it reports what is in it.
    pub fn explain(self) -> Result<Explanation> {
        let explanation = self.explain_with(&Options::default())?;
        match explanation.error() {
            Some(error) if explanation.problems().iter().any(Problem::is_of_bridge) => {
                Err(error.clone())
            }
            _ => Ok(explanation),
        }
    }

    /// [`Model::explain`], with options. What the bridge refuses is a finding too, and no failure.
    pub fn explain_with(self, options: &Options) -> Result<Explanation> {
        if self.is_lite() {
            expect_no_questions(options, "a TFLite model")?;
            return self.explain_lite(None);
        }
        let (mut program, origin) = self.into_bridge_input()?;
        if HloSummary::suits(&program.module) {
            expect_no_questions(options, "a StableHLO program")?;
            let findings = Findings::StableHlo(HloSummary::of(&program.module));
            return Ok(Explanation { findings, error: None, mode: origin.mode });
        }
        origin.stacks.add_to_module(&mut program.module);
        let report = explain_with(&mut program.module, options);
        origin.report_warnings(&mut program.module);
        let (error, report) = match report {
            Ok(report) => (refusals(report.problems()).reduce(Diagnostic::and), report),
            Err(error) => (Some(error.clone()), Report::of_failure(&error)),
        };
        let error = error.map(|error| origin.reject(error));
        Ok(Explanation { findings: Findings::Clusters(report), error, mode: origin.mode })
    }

    /// Runs the bridge, and follows the ops that `query` names: a node's name, a line (`12` or
    /// `FILE:12`), or a kind of op.
    pub fn explain_op(self, query: &str) -> Result<Explanation> {
        if self.is_lite() {
            return self.explain_lite(Some(query));
        }
        let (mut program, origin) = self.into_bridge_input()?;
        if HloSummary::suits(&program.module) {
            let absent = || Error::new(ErrorKind::Rejected, format!("no op matches `{query}`"));
            let summary = HloSummary::of(&program.module).narrowed(query).ok_or_else(absent)?;
            let findings = Findings::StableHlo(summary);
            return Ok(Explanation { findings, error: None, mode: origin.mode });
        }
        origin.stacks.add_to_module(&mut program.module);
        let inside = CalledModules::of(&program.module).narrowed(query);
        let trails = follow(&mut program.module, query);
        origin.report_warnings(&mut program.module);
        if let (Err(_), Some(inside)) = (&trails, inside) {
            let findings = Findings::Inside(inside);
            return Ok(Explanation { findings, error: None, mode: origin.mode });
        }
        let trails = trails.map_err(|error| Error::new(ErrorKind::Rejected, error.to_string()))?;
        let error = trails.error().map(|error| origin.reject(error.clone()));
        Ok(Explanation { findings: Findings::Ops(trails), error, mode: origin.mode })
    }

    fn explain_lite(self, query: Option<&str>) -> Result<Explanation> {
        let (program, origin) = self.into_program()?;
        let summary = match query {
            Some(query) => Summary::of_ops(&program.module, query).ok_or_else(|| {
                Error::new(
                    ErrorKind::Rejected,
                    format!("no op is a `{query}`, or has that in its name"),
                )
            })?,
            None => Summary::of(&program.module),
        };
        Ok(Explanation { findings: Findings::Lite(summary), error: None, mode: origin.mode })
    }
}

fn expect_no_questions(options: &Options, what: &str) -> Result {
    if options.as_tpu || options.tpu.is_some() || options.batch.is_some() {
        return Err(Error::usage(format!("--as-tpu, --tpu and --batch have no effect on {what}")));
    }
    Ok(())
}

impl Explanation {
    /// Lists the tensors of the checkpoint that `path` stands for, if it stands for one: its prefix,
    /// one of its files, or its folder. No tensor but the graph of objects is read.
    pub fn of_checkpoint(path: impl AsRef<Path>, open: &OpenOptions) -> Result<Option<Self>> {
        let Some(prefix) = checkpoint_summary::find(path.as_ref()) else { return Ok(None) };
        open.check_as(&prefix.display().to_string(), None, "a checkpoint")?;
        let (summary, mode) = checkpoint_summary::summarize(&prefix)?;
        Ok(Some(Explanation { findings: Findings::Checkpoint(summary), error: None, mode }))
    }

    /// What XLA or the bridge will or may object to, the worst first.
    pub fn problems(&self) -> &[Problem] {
        if let Findings::Clusters(report) = &self.findings { report.problems() } else { &[] }
    }

    /// Why the model will not compile. What is said of an op leads up to an error of the bridge.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// The report in the given style.
    pub fn to_text(&self, style: ReportStyle) -> String {
        match (&self.findings, style) {
            (Findings::Clusters(report), ReportStyle::Brief) => report.to_string(),
            (Findings::Clusters(report), ReportStyle::Full) => format!("{report:#}"),
            (Findings::Clusters(report), ReportStyle::Json) => report.to_json(),
            (Findings::Lite(summary), ReportStyle::Brief) => summary.to_string(),
            (Findings::Lite(summary), ReportStyle::Full) => format!("{summary:#}"),
            (Findings::Lite(summary), ReportStyle::Json) => summary.to_json(),
            (Findings::Checkpoint(summary), ReportStyle::Brief) => summary.to_string(),
            (Findings::Checkpoint(summary), ReportStyle::Full) => format!("{summary:#}"),
            (Findings::Checkpoint(summary), ReportStyle::Json) => summary.to_json(),
            (Findings::Inside(modules), ReportStyle::Brief) => modules.to_string(),
            (Findings::Inside(modules), ReportStyle::Full) => format!("{modules:#}"),
            (Findings::Inside(modules), ReportStyle::Json) => modules.to_json(),
            (Findings::Ops(trails), ReportStyle::Json) => trails.to_json(),
            (Findings::Ops(trails), _) => trails.to_string(),
            (Findings::StableHlo(summary), ReportStyle::Brief) => summary.to_string(),
            (Findings::StableHlo(summary), ReportStyle::Full) => format!("{summary:#}"),
            (Findings::StableHlo(summary), ReportStyle::Json) => summary.to_json(),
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
