//! Writes a model in the format that the output's name asks for.

use crate::error::{Error, Result};
use crate::model::{Content, Model};
use crate::origin::Origin;
use crate::output::file::Output;
use crate::output::kind::Kind;
use crate::program::Program;
use crate::saved_model;
use atoll_graphdef::{Encoding, Format, GraphFile};
use atoll_ir_core::PrintOptions;
use std::io;
use std::path::Path;

/// How a model is written.
#[derive(Clone, Debug, Default)]
pub struct SaveOptions {
    /// What to write under a name that stands for nothing. A name that stands for the other is then
    /// an error.
    pub form: Option<Form>,
    /// How MLIR is printed.
    pub print: PrintOptions,
}

/// The two forms that a model has on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// MLIR text.
    Mlir,
    /// One of TensorFlow's own files: a GraphDef as text, unless the name says otherwise.
    Graph,
}

impl Form {
    /// The form that the name `path` stands for, if any.
    pub fn named_by(path: impl AsRef<Path>) -> Option<Form> {
        match Output::at(path.as_ref()).ok()?.kind? {
            Kind::Mlir => Some(Form::Mlir),
            Kind::Graph(..) | Kind::Folder => Some(Form::Graph),
            _ => None,
        }
    }
}

impl Model {
    /// Writes the model to `path`, or to standard output for `-`, whole or not at all.
    ///
    /// | Name | Format |
    /// | --- | --- |
    /// | `.pb`, `.graphdef`; `.pbtxt`, `.textproto`, `.txtpb` | A GraphDef, binary or text |
    /// | `.meta`; `.meta.pbtxt` | A MetaGraph, binary or text |
    /// | A folder; `saved_model.pb` | A SavedModel, if the model is one |
    /// | `.mlir` | MLIR |
    /// | One that stands for another kind of file | An error |
    /// | Any other | MLIR, or after [`Model::to_cpu`] what the input was |
    pub fn save(&self, path: impl AsRef<Path>) -> Result {
        self.save_with(path, &SaveOptions::default())
    }

    /// [`Model::save`], with options.
    pub fn save_with(&self, path: impl AsRef<Path>, options: &SaveOptions) -> Result {
        self.save_to(&Output::at(path.as_ref())?, options)
    }

    pub(crate) fn save_to(&self, output: &Output, options: &SaveOptions) -> Result {
        let origin = &self.origin;
        let kind = self.kind_for(output, options.form)?;
        self.protect_input(output, kind)?;
        let file = match &self.content {
            Content::Program(program) => {
                return write_program(program, origin, output, kind, options);
            }
            Content::Compiled(file) => return write_compiled(file, origin, output, kind, options),
            Content::Graph(file) | Content::Converted(file) => file,
        };
        let is_whole = !origin.options.changes_graph();
        let is_saved_model = is_whole && file.format() == Format::SavedModel;
        match kind {
            Kind::Folder if is_saved_model => saved_model::write(file, origin, output),
            Kind::Graph(format, encoding) if is_whole => {
                if format == Format::SavedModel && !is_saved_model {
                    return Err(output.mismatch(&format!("a {}", file.format().name())));
                }
                write_graph(&cut_down(file, format, origin)?, encoding, origin, output)
            }
            _ => {
                let mut part = origin.options.for_import();
                // From graph to graph, no boundary is made up.
                part.infer &= kind == Kind::Mlir;
                let program = Program::import(file, &part, &origin.options);
                let program = program.map_err(|error| origin.reject(error))?;
                write_program(&program, origin, output, kind, options)
            }
        }
    }

    /// The kind of file to write.
    fn kind_for(&self, output: &Output, form: Option<Form>) -> Result<Kind> {
        match (output.kind, form) {
            (None, Some(Form::Graph)) => Ok(Kind::Graph(Format::GraphDef, Encoding::Text)),
            (None, Some(Form::Mlir)) => Ok(Kind::Mlir),
            (None, None) => Ok(self.own_kind(output)),
            (Some(Kind::Mlir), None | Some(Form::Mlir)) => Ok(Kind::Mlir),
            (Some(Kind::Folder), None) => Ok(Kind::Folder),
            (Some(Kind::Graph(Format::GraphDef, encoding)), None)
                if self.is_plainly_named_meta() =>
            {
                Ok(Kind::Graph(Format::MetaGraph, encoding))
            }
            (Some(kind @ Kind::Graph(..)), None | Some(Form::Graph)) => Ok(kind),
            (Some(_), Some(Form::Mlir)) => Err(output.mismatch("MLIR")),
            (Some(_), Some(Form::Graph)) => Err(output.mismatch("a graph")),
            (Some(_), None) => Err(output.mismatch("MLIR or a TensorFlow graph")),
        }
    }

    /// What the model is written as where the name does not say.
    fn own_kind(&self, output: &Output) -> Kind {
        let Content::Converted(file) = &self.content else { return Kind::Mlir };
        if saved_model::folder(file, &self.origin).is_some() && output.is_replaced() {
            return Kind::Folder;
        }
        Kind::Graph(file.format(), file.encoding())
    }

    /// Whether this is a MetaGraph that its owner calls `.pb` or `.pbtxt`, as some do.
    fn is_plainly_named_meta(&self) -> bool {
        let (Content::Graph(file) | Content::Converted(file)) = &self.content else { return false };
        let name = self.origin.path.as_deref().and_then(Kind::named_by);
        file.format() == Format::MetaGraph && matches!(name, Some(Kind::Graph(Format::GraphDef, _)))
    }

    /// Refuses to write a conversion over its input, or a SavedModel into the one that it was.
    fn protect_input(&self, output: &Output, kind: Kind) -> Result {
        let Some(input) = self.origin.path.as_deref() else { return Ok(()) };
        let (Content::Graph(file) | Content::Converted(file)) = &self.content else {
            return Ok(());
        };
        let folder = saved_model::folder(file, &self.origin);
        let protected = match kind {
            Kind::Folder | Kind::Graph(Format::SavedModel, _) => folder.unwrap_or(input),
            _ if matches!(self.content, Content::Converted(_)) => input,
            _ => return Ok(()),
        };
        if output.is_within(protected) {
            return Err(Error::usage(format!(
                "writing {} would change the input; choose another place",
                output.name
            )));
        }
        Ok(())
    }
}

/// `file` as a message in `format`, with a note on what that has no room for.
fn cut_down(file: &GraphFile, format: Format, origin: &Origin) -> Result<GraphFile> {
    if !origin.options.devices.is_empty() {
        return Err(Error::usage("--devices has no effect: a graph holds no list of devices"));
    }
    let part = file.clone().into_format(format, &origin.options.tags);
    let part = part.map_err(|error| origin.reject(error))?;
    if format == Format::GraphDef && matches!(file.format(), Format::MetaGraph | Format::SavedModel)
    {
        origin.note("a GraphDef holds no saver, signatures or collections; a .meta file does");
    }
    Ok(part)
}

/// Writes the compiled graph of a session. Its feeds and its pruning are already in it.
fn write_compiled(
    file: &GraphFile,
    origin: &Origin,
    output: &Output,
    kind: Kind,
    options: &SaveOptions,
) -> Result {
    let program = match kind {
        Kind::Graph(..) if origin.options.upgrade_legacy || origin.options.infer_shapes => {
            Program::import_nodes(file, &origin.options)
        }
        Kind::Graph(format @ (Format::GraphDef | Format::MetaGraph), encoding) => {
            let file =
                file.clone().into_format(format, &[]).map_err(|error| origin.reject(error))?;
            if origin.options.prune {
                file.expect_named_nodes().map_err(|error| origin.reject(error))?;
            }
            return write_graph(&file, encoding, origin, output);
        }
        _ => Program::import_session(file, &origin.options),
    };
    write_program(&program.map_err(|error| origin.reject(error))?, origin, output, kind, options)
}

fn write_program(
    program: &Program,
    origin: &Origin,
    output: &Output,
    kind: Kind,
    options: &SaveOptions,
) -> Result {
    match kind {
        Kind::Mlir => write_mlir(program, &options.print, origin, output),
        Kind::Graph(format @ (Format::GraphDef | Format::MetaGraph), encoding) => {
            let file = program.to_file(format).map_err(|error| origin.reject(error))?;
            write_graph(&file, encoding, origin, output)
        }
        _ => Err(output.mismatch("one graph, which is written as .mlir, .pb, .pbtxt or .meta")),
    }
}

fn write_graph(file: &GraphFile, encoding: Encoding, origin: &Origin, output: &Output) -> Result {
    output.write(origin.mode, |sink| file.write(encoding, sink))
}

fn write_mlir(program: &Program, print: &PrintOptions, origin: &Origin, output: &Output) -> Result {
    let module = &program.module;
    if program.is_verified || !output.is_replaced() {
        program.verify().map_err(|error| origin.reject(error))?;
        return output.write(origin.mode, |sink| module.write_to(sink, print));
    }
    // A file can be taken back, so another thread verifies while this one writes.
    let mut verdict = Ok(());
    let written = output.write(origin.mode, |sink| {
        let written = rayon::in_place_scope(|scope| {
            scope.spawn(|_| verdict = module.verify());
            module.write_to(sink, print)
        });
        if verdict.is_ok() { written } else { Err(io::ErrorKind::InvalidData.into()) }
    });
    verdict.map_err(|error| origin.reject(error))?;
    written
}
