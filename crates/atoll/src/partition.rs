//! Splits a TFLite model across devices.

use crate::error::{Error, ErrorKind, Result};
use crate::explain::ReportStyle;
use crate::model::{Content, Model};
use crate::save::{Form, SaveOptions};
use atoll_inspect::explain::PlanReport;
use atoll_passes::partition::{Hardware, Plan, place};
use std::fmt;
use std::path::Path;

/// How [`Model::partition`] works.
#[derive(Clone, Debug)]
pub struct PartitionOptions {
    /// The devices to choose from. Each is the name of one in `hardware`, or a `.json` file that
    /// describes some. Ops that none of them runs go to the CPU.
    pub devices: Vec<String>,
    /// The devices that have a name.
    pub hardware: Hardware,
}

impl Default for PartitionOptions {
    fn default() -> PartitionOptions {
        PartitionOptions { devices: vec!["GPU".into(), "CPU".into()], hardware: Hardware::new() }
    }
}

/// A model whose ops have devices, and the reasons. It displays as [`ReportStyle::Brief`].
pub struct Partition {
    model: Model,
    plan: Plan,
}

impl Model {
    /// Gives each op of a TFLite model a device, for the least estimated cost of computing, of
    /// transfers and of quantizing. The ops stay as they are, and so do the results.
    pub fn partition(self, options: &PartitionOptions) -> Result<Partition> {
        let (mut hardware, mut names) = (options.hardware.clone(), Vec::new());
        for item in options.devices.iter().map(|item| item.trim()) {
            if !item.to_ascii_lowercase().ends_with(".json") {
                names.push(item.to_owned());
                continue;
            }
            let json = crate::input::read::Input::read(Path::new(item))?.bytes;
            let added = hardware.add(&String::from_utf8_lossy(&json));
            names
                .extend(added.map_err(|fault| {
                    Error::new(ErrorKind::Rejected, format!("{item}: {fault}"))
                })?);
        }
        let unknown = |fault| {
            Error::usage(format!(
                "{fault}\ndescribe it in a .json file, and give that in its place"
            ))
        };
        let devices = names
            .iter()
            .map(|name| hardware.get(name).map_err(unknown))
            .collect::<Result<Vec<_>>>()?;
        let (mut program, origin) = self.into_program()?;
        if !atoll_dialect_lite::is_lite(&program.module) {
            let text = format!(
                "{} is no TFLite model\nconvert it with tf.lite.TFLiteConverter",
                origin.source.name()
            );
            return Err(Error::new(ErrorKind::Rejected, text));
        }
        let plan = place(&mut program.module, &hardware, &devices)
            .map_err(|error| origin.reject(error))?;
        Ok(Partition { model: Model { content: Content::Program(program.into()), origin }, plan })
    }
}

impl Partition {
    /// Which ops go where and why, what crosses between devices, and the estimated costs.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The report in the given style.
    pub fn to_text(&self, style: ReportStyle) -> String {
        match (PlanReport(&self.plan), style) {
            (report, ReportStyle::Brief) => report.to_string(),
            (report, ReportStyle::Full) => format!("{report:#}"),
            (report, ReportStyle::Json) => report.to_json(),
        }
    }

    /// Writes the model to `path`: as MLIR if its name says so, and else as a `.tflite` file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result {
        let form =
            Some(Form::named_by(&path).filter(|&form| form == Form::Mlir).unwrap_or(Form::Lite));
        self.model.save_with(path, &SaveOptions { form, ..SaveOptions::default() })
    }

    /// Saves the model to `output`, if there is one, and then writes the report to standard output.
    /// If the model goes there, the report goes to the listener.
    pub fn finish(&self, output: Option<&Path>, style: ReportStyle) -> Result {
        if let Some(path) = output {
            self.save(path)?;
            if path == Path::new("-") {
                self.model.origin.note(self.to_text(style).trim_end());
                return Ok(());
            }
        }
        crate::output::write_text("-", &self.to_text(style))
    }

    /// The model, for another job.
    pub fn into_model(self) -> Model {
        self.model
    }
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text(ReportStyle::Brief))
    }
}
