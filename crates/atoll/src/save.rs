//! Writes a model in the format that the output's name asks for.

use crate::error::{Error, Result};
use crate::model::{Content, Model};
use crate::origin::Origin;
use crate::output::file::Output;
use crate::output::kind::Kind;
use crate::program::Program;
use crate::saved_model::{folder, loading};
use crate::weights;
use atoll_graphdef::{Encoding, Format, GraphFile};
use atoll_ir_core::{PrintOptions, bytecode};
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

/// The forms that a model has on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// MLIR: text, unless the name says otherwise.
    Mlir,
    /// MLIR bytecode, under any name for MLIR.
    Bytecode,
    /// One of TensorFlow's own files: a GraphDef as text, unless the name says otherwise.
    Graph,
    /// A `.tflite` file.
    Lite,
}

impl Form {
    /// The form that the name `path` stands for, if any.
    pub fn named_by(path: impl AsRef<Path>) -> Option<Form> {
        match Output::at(path.as_ref()).ok()?.kind? {
            Kind::Mlir => Some(Form::Mlir),
            Kind::Bytecode => Some(Form::Bytecode),
            Kind::Lite => Some(Form::Lite),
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
    /// | `.tflite` | A TFLite model, if the model has only TFLite's ops |
    /// | `.mlir`; `.mlirbc` | MLIR, as text or as bytecode |
    /// | One that stands for another kind of file | An error |
    /// | Any other | MLIR, or after [`Model::to_cpu`] what the input was. A compiled SavedModel is a folder |
    ///
    /// A GraphDef of a SavedModel has its restore op, its init op and its assets, and a note names them.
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
        if origin.has_unused_devices && matches!(kind, Kind::Graph(..) | Kind::Folder) {
            return Err(Error::usage("--devices has no effect: nothing here is for a TPU"));
        }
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
            Kind::Folder if is_saved_model => {
                folder::write(&cut_down(file, file.format(), origin)?, origin, output)
            }
            Kind::Graph(format, encoding) if is_whole => {
                if format == Format::SavedModel && !is_saved_model {
                    return Err(output.mismatch(&format!("a {}", file.format().name())));
                }
                write_graph(cut_down(file, format, origin)?, true, encoding, origin, output)
            }
            _ => {
                let mut part = origin.options.for_import();
                // From graph to graph, no boundary is made up.
                part.infer = false;
                let program = match kind {
                    Kind::Mlir | Kind::Bytecode => Program::import_all(file, &origin.options),
                    _ => Program::import(file, &part, &origin.options),
                };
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
            (None | Some(Kind::Mlir | Kind::Bytecode), Some(Form::Bytecode))
            | (Some(Kind::Bytecode), None | Some(Form::Mlir)) => Ok(Kind::Bytecode),
            (None | Some(Kind::Lite), Some(Form::Lite)) | (Some(Kind::Lite), None) => {
                Ok(Kind::Lite)
            }
            (Some(_), Some(Form::Lite)) => Err(output.mismatch("a TFLite model")),
            (None, None) => Ok(self.own_kind(output)),
            (Some(Kind::Mlir), None | Some(Form::Mlir)) => Ok(Kind::Mlir),
            (Some(Kind::Folder), None) => Ok(Kind::Folder),
            (Some(Kind::Graph(Format::GraphDef, encoding)), None)
                if self.is_plainly_named_meta() =>
            {
                Ok(Kind::Graph(Format::MetaGraph, encoding))
            }
            (Some(kind @ Kind::Graph(..)), None | Some(Form::Graph)) => Ok(kind),
            (Some(_), Some(Form::Mlir | Form::Bytecode)) => Err(output.mismatch("MLIR")),
            (Some(_), Some(Form::Graph)) => Err(output.mismatch("a graph")),
            (Some(_), None) => Err(output.mismatch("MLIR or a TensorFlow graph")),
        }
    }

    /// What the model is written as where the name does not say.
    fn own_kind(&self, output: &Output) -> Kind {
        match &self.content {
            Content::Converted(file) | Content::Compiled(file)
                if folder::folder(file, &self.origin).is_some() && output.is_replaced() =>
            {
                Kind::Folder
            }
            Content::Converted(file) => Kind::Graph(file.format(), file.encoding()),
            _ => Kind::Mlir,
        }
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
        let (Content::Graph(file) | Content::Converted(file) | Content::Compiled(file)) =
            &self.content
        else {
            return Ok(());
        };
        let folder = folder::folder(file, &self.origin);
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

/// Writes a compiled SavedModel, or the compiled graph of a session. Its feeds and its pruning are already in it.
fn write_compiled(
    file: &GraphFile,
    origin: &Origin,
    output: &Output,
    kind: Kind,
    options: &SaveOptions,
) -> Result {
    let is_saved_model = file.format() == Format::SavedModel;
    let program = match kind {
        Kind::Folder if is_saved_model => {
            weights::verify_checkpoint(file, origin)?;
            return folder::write(file, origin, output);
        }
        Kind::Graph(Format::SavedModel, encoding) if is_saved_model => {
            return write_graph(file.clone(), true, encoding, origin, output);
        }
        Kind::Graph(..) if origin.options.upgrade_legacy || origin.options.infer_shapes => {
            Program::import_nodes(file, &origin.options)
        }
        Kind::Graph(format @ (Format::GraphDef | Format::MetaGraph), encoding) => {
            let file =
                file.clone().into_format(format, &[]).map_err(|error| origin.reject(error))?;
            if origin.options.prune {
                file.expect_named_nodes().map_err(|error| origin.reject(error))?;
            }
            return write_graph(file, !origin.options.prune, encoding, origin, output);
        }
        _ => file
            .with_exports(&origin.options.for_import(), true)
            .and_then(|file| Program::import_session(&file, &origin.options)),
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
        Kind::Bytecode => {
            program.verify().map_err(|error| origin.reject(error))?;
            output.write(origin.mode, |sink| bytecode::write(&program.module, sink))
        }
        Kind::Lite => {
            let file = program.verify().and_then(|()| atoll_dialect_lite::export(&program.module));
            let file = file.map_err(|error| origin.reject(error))?;
            output.write(origin.mode, |sink| file.write_to(sink))
        }
        Kind::Graph(format @ (Format::GraphDef | Format::MetaGraph), encoding) => {
            let file = program.to_file(format).map_err(|error| origin.reject(error))?;
            write_graph(file, false, encoding, origin, output)
        }
        _ => Err(output.mismatch("one graph, which is written as .mlir, .pb, .pbtxt or .meta")),
    }
}

/// `file` `is_whole` if it has every node of the input.
fn write_graph(
    mut file: GraphFile,
    is_whole: bool,
    encoding: Encoding,
    origin: &Origin,
    output: &Output,
) -> Result {
    let how_to_load = loading::complete(&mut file, is_whole, origin)?;
    output.write(origin.mode, |sink| file.write(encoding, sink))?;
    if let Some(note) = how_to_load {
        origin.note(note);
    }
    Ok(())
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
