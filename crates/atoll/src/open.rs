//! Reads a model in any format.

use crate::error::{Error, Result};
use crate::input::dumps::{Dump, dumps};
use crate::input::read::Input;
use crate::lite;
use crate::model::{Content, Model};
use crate::options::OpenOptions;
use crate::origin::Origin;
use crate::program::Program;
use crate::saved_model::folder;
use crate::saved_model::import::as_tensorflow;
use crate::stacks::Stacks;
use atoll_graphdef::{Format, GraphFile};
use atoll_ir_core::bytecode::is_bytecode;
use atoll_ir_core::{Diagnostic, Loc};
use std::path::Path;

impl Model {
    /// Reads a file, a SavedModel's folder, or standard input for `-`. The format is told from the
    /// content.
    pub fn open(path: impl AsRef<Path>) -> Result<Model> {
        Model::open_with(path, &OpenOptions::default())
    }

    /// [`Model::open`], with options.
    pub fn open_with(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Model> {
        Model::of_input(&Input::read(path.as_ref())?, options)
    }

    /// Reads `bytes` as the content of a file called `name`.
    pub fn from_bytes(
        name: &str,
        bytes: impl Into<Vec<u8>>,
        options: &OpenOptions,
    ) -> Result<Model> {
        Model::of_input(&Input::of_bytes(name, bytes.into().into())?, options)
    }

    pub(crate) fn of_input(input: &Input, options: &OpenOptions) -> Result<Model> {
        let (mut origin, name) = (Origin::new(input, options), input.source.name());
        atoll_ir_core::check_interned_bytes().map_err(|error| origin.reject(error))?;
        if lite::is_lite(input) {
            let program = lite::read(input, &origin)?.map_err(|error| origin.reject(error))?;
            return Ok(Model { content: Content::Program(program.into()), origin });
        }
        if is_graph(input, options) {
            let file = GraphFile::read(input.bytes.clone(), name);
            let mut file = file.map_err(|error| origin.reject(error))?;
            let content = match adopt(&mut file, input, &mut origin)? {
                Some(program) => Content::Program(program.into()),
                None => Content::Graph(file),
            };
            return Ok(Model { content, origin });
        }
        let dumps = chosen_dumps(input, options)?;
        if dumps.len() > 1 {
            origin.note(format!(
                "{name} holds {} dumps; reading the first, {}\n      give --dump N to choose another",
                dumps.len(),
                dumps[0].title.escape_ascii()
            ));
        }
        let program = Program::parse(
            &input.bytes.slice_ref(dumps[0].text),
            name,
            dumps[0].first_line,
            options,
        );
        let program = program.map_err(|error| origin.reject(error))?;
        Ok(Model { content: Content::Program(program.into()), origin })
    }
}

/// Tells `origin` of `file`, which has been read from `input`, and checks the options against it. Returns
/// its module if they ask for one of TensorFlow's ways to import a SavedModel.
pub(crate) fn adopt(
    file: &mut GraphFile,
    input: &Input,
    origin: &mut Origin,
) -> Result<Option<Program>> {
    origin.options.check(origin.source.name(), Some(file.format()))?;
    origin.stacks = Stacks::of(file, folder::folder(file, origin));
    let program = as_tensorflow(file, origin)?;
    if file.repair_loading() && origin.options.signature_defs {
        let warning = "as in TensorFlow, the variables of this Keras 3 model have no values here";
        let warning = Diagnostic::error(Loc::Unknown, warning)
            .help("import its objects, or what `atoll translate MODEL -o FOLDER/` writes of it");
        origin.report(warning.into_warning());
    }
    if file.format() == Format::SavedModel {
        origin.saved_model = Some((input.bytes.clone(), origin.options.tags.clone()));
    }
    Ok(program)
}

pub(crate) fn is_graph(input: &Input, options: &OpenOptions) -> bool {
    options.literal || !is_bytecode(&input.bytes) && atoll_graphdef::detect(&input.bytes).is_some()
}

/// The dumps in an input of MLIR, or the one that the options choose. There is at least one: text
/// with no headers counts as one.
pub(crate) fn chosen_dumps<'a>(input: &'a Input, options: &OpenOptions) -> Result<Vec<Dump<'a>>> {
    let name = input.source.name();
    options.check(name, None)?;
    let mut dumps = if is_bytecode(&input.bytes) { Vec::new() } else { dumps(&input.bytes) };
    match options.dump.map(usize::from) {
        None if dumps.is_empty() => {
            Ok(vec![Dump { title: b"", text: &input.bytes, first_line: 1 }])
        }
        None => Ok(dumps),
        Some(_) if dumps.is_empty() => {
            Err(Error::usage(format!("--dump has no effect: {name} is one module")))
        }
        Some(number) if number <= dumps.len() => Ok(vec![dumps.swap_remove(number - 1)]),
        Some(number) => {
            Err(Error::usage(format!("there is no dump {number}: {name} holds {}", dumps.len())))
        }
    }
}
