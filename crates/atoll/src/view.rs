//! Draws a model.

use crate::error::{Error, Result};
use crate::model::Model;
use crate::origin::Origin;
use crate::output::file::Output;
use crate::output::kind::Kind;
use crate::output::mode::Mode;
use crate::program::Program;
use atoll_inspect::view::{Page, dot, svg};
use atoll_ir_core::Module;
use atoll_passes::pipelines::{Stage, bridge};
use atoll_passes::{Pipeline, Runner};
use std::path::Path;

/// What [`Model::view`] draws.
#[derive(Clone, Debug, Default)]
pub struct ViewOptions {
    /// A page or a picture.
    pub format: ViewFormat,
    /// The passes to run, if not the bridge.
    pub pipeline: Option<Pipeline>,
    /// The last stage: `input`, `clustering`, `runtime`, `export`, or a pass by its name or its number.
    /// Without this or a pipeline, a picture shows the input.
    pub stage: Option<String>,
}

/// The kinds of drawing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ViewFormat {
    /// One page of HTML with the graph, the diff and the time of each pass.
    #[default]
    Page,
    /// A picture of one stage.
    Svg,
    /// Every op of one stage, for Graphviz.
    Dot,
}

/// A page or a picture.
pub struct View {
    text: String,
    format: ViewFormat,
    error: Option<Error>,
    mode: Mode,
}

impl Model {
    /// Runs the passes and draws the result. If one fails, a page still shows those before it.
    pub fn view(self, options: &ViewOptions) -> Result<View> {
        let model = if options.may_draw_bridge() { self.divided()? } else { self };
        let (mut program, origin) = model.into_program()?;
        origin.stacks.add_to_module(&mut program.module);
        let pipeline = pipeline(&mut program, options, &origin)?;
        let (module, runner) = (&mut program.module, Runner::new().verify_each(true));
        let (format, mode) = (options.format, origin.mode);
        if format != ViewFormat::Page {
            let result = runner.run(&pipeline, module);
            origin.report_warnings(module);
            result.map_err(|error| origin.reject(error))?;
            let text = if format == ViewFormat::Svg { svg(module) } else { dot(module) };
            return Ok(View { text, format, error: None, mode });
        }
        let mut page = Page::new(origin.source.name(), &origin.source.text(), module);
        let error = runner.run_observed(&pipeline, module, &mut page).err();
        origin.report_warnings(module);
        if let Some(error) = &error {
            page.fail(error);
        }
        let error = error.map(|error| origin.reject(error));
        Ok(View { text: page.to_html(), format, error, mode })
    }
}

impl ViewOptions {
    fn may_draw_bridge(&self) -> bool {
        let is_page = self.format == ViewFormat::Page;
        self.pipeline.is_none() && self.stage.as_ref().map_or(is_page, |stage| stage != "input")
    }
}

impl View {
    /// The HTML, SVG or DOT.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The error of the pass at which a page ends.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// Writes it to `path`, or to standard output for `-`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result {
        let (output, kind) = (Output::at(path.as_ref())?, self.format.kind());
        output.expect(Some(kind), &kind.to_string())?;
        output.write_all(self.mode, self.text.as_bytes())
    }
}

impl ViewFormat {
    /// The format that the name `path` stands for.
    pub fn named_by(path: impl AsRef<Path>) -> Result<ViewFormat> {
        let kind = Output::at(path.as_ref())?.kind;
        let mut formats = [ViewFormat::Page, ViewFormat::Svg, ViewFormat::Dot].into_iter();
        formats
            .find(|format| Some(format.kind()) == kind)
            .ok_or_else(|| Error::usage("the output's name must end in .html, .svg or .dot"))
    }

    fn kind(self) -> Kind {
        match self {
            ViewFormat::Page => Kind::Html,
            ViewFormat::Svg => Kind::Svg,
            ViewFormat::Dot => Kind::Dot,
        }
    }
}

/// The passes to draw.
fn pipeline(program: &mut Program, options: &ViewOptions, origin: &Origin) -> Result<Pipeline> {
    let stage = options.stage.as_deref();
    if let Some(given) = &options.pipeline {
        return stage.map_or_else(|| Ok(given.clone()), |stage| up_to(given, stage));
    }
    if !options.may_draw_bridge() || (stage.is_none() && !is_tensorflow(&program.module)) {
        return Ok(Pipeline::new());
    }
    program.prepare_for_bridge(origin).map_err(|error| origin.reject(error))?;
    match stage {
        None | Some("export") => Ok(bridge(&program.module, Stage::Export)),
        Some("runtime") => Ok(bridge(&program.module, Stage::Runtime)),
        Some("clustering") => Ok(bridge(&program.module, Stage::Clustering)),
        Some(stage) => up_to(&bridge(&program.module, Stage::Export), stage),
    }
}

/// Whether the bridge has anything to do with `module`.
fn is_tensorflow(module: &Module) -> bool {
    let is_ours = |dialect: &str| dialect == "tf" || dialect.starts_with("tf_");
    !atoll_dialect_lite::is_lite(module)
        && module.bodies().any(|(_, ir)| ir.all_ops().any(|op| is_ours(ir.def(op).dialect())))
}

/// The steps of `pipeline` up to the one with the number `stage`, or the first with that name.
fn up_to(pipeline: &Pipeline, stage: &str) -> Result<Pipeline> {
    let steps = pipeline.steps();
    let count = match stage.parse() {
        _ if stage == "input" => Some(0),
        Ok(number) => Some(number),
        Err(_) => steps.iter().position(|step| step.pass().name() == stage).map(|index| index + 1),
    };
    let Some(first) = count.and_then(|count| steps.get(..count)) else {
        let mut text = format!("there is no stage `{stage}`; these are the stages:\n   0 input");
        for (step, number) in steps.iter().zip(1..) {
            text += &format!("\n{number:4} {}", step.pass().name());
        }
        return Err(Error::usage(text));
    };
    let mut pipeline = Pipeline::new();
    for step in first {
        pipeline.push(step.clone());
    }
    Ok(pipeline)
}
