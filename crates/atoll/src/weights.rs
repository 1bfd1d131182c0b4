//! Finds what is stored beside a graph: its checkpoint and its assets.

use crate::error::{Error, Result};
use crate::input::read::Input;
use crate::model::{Content, Model};
use crate::options::OpenOptions;
use crate::origin::Origin;
use crate::output::mode::Mode;
use crate::saved_model::folder::folder;
use atoll_graphdef::checkpoint::Checkpoint;
use atoll_graphdef::{Format, GraphFile, Variables};
use atoll_interpreter::Arrays;
use atoll_ir_core::{Diagnostic, Loc};
use atoll_passes::{Invocation, Pipeline, StoredValues, serving};
use std::cell::Cell;
use std::io;
use std::path::{Component, Path, PathBuf};

/// The checkpoint that is `given`, or else the model's own, if it has one. What is made of
/// the model from here on is no more public than its files.
pub(crate) fn open_checkpoint(
    file: &GraphFile,
    origin: &mut Origin,
    given: Option<&Path>,
) -> Result<Option<Checkpoint>> {
    let prefix = match given {
        Some(path) if path.extension() == Some("index".as_ref()) => Some(path.with_extension("")),
        Some(path) => Some(path.to_owned()),
        None => own_prefix(file, origin).filter(|it| it.with_added_extension("index").exists()),
    };
    let checkpoint =
        prefix.map(Checkpoint::open).transpose().map_err(|error| origin.reject(error))?;
    for path in checkpoint.iter().flat_map(Checkpoint::files) {
        origin.mode = origin.mode.within(mode_of(&path));
    }
    Ok(checkpoint)
}

/// Fails if the model's own checkpoint is damaged, and says so if it has lost one that it needs.
pub(crate) fn verify_checkpoint(file: &GraphFile, origin: &Origin) -> Result {
    let Some(prefix) = own_prefix(file, origin) else { return Ok(()) };
    if prefix.with_added_extension("index").exists() {
        let checked = Checkpoint::open(prefix).and_then(|checkpoint| checkpoint.verify());
        return checked.map_err(|error| origin.reject(error));
    }
    if file.meta_graphs().iter().any(|meta| meta.saver_def.is_set()) {
        let prefix = prefix.display();
        origin.note(format!("there is no checkpoint {prefix}, so the result has no weights"));
    }
    Ok(())
}

/// The values of the model's variables in its own checkpoint, if it has one.
pub(crate) fn stored_variables(model: &mut Model) -> Result<Arrays> {
    let (mut arrays, Model { content, origin }) = (Arrays::default(), model);
    if let Content::Graph(file) | Content::Converted(file) | Content::Compiled(file) = content
        && let Some(checkpoint) = open_checkpoint(file, origin, None)?
    {
        let stored = file.stored_variables(&origin.options.tags, &checkpoint);
        for (name, value) in stored.map_err(|error| origin.reject(error))? {
            // No kernel takes a type that has no tensors.
            if let Ok(tensor) = atoll_dialect_tf::kernel::to_tensor(&value) {
                arrays.insert(name, tensor);
            }
        }
    }
    Ok(arrays)
}

/// Makes a SavedModel fill its tables from constants, with what its checkpoint and its assets hold.
pub(crate) fn embed_tables(model: &mut Model) -> Result {
    let Model { content, origin } = model;
    if let Content::Graph(file) | Content::Converted(file) | Content::Compiled(file) = content
        && let Some(assets) = folder(file, origin).map(|folder| folder.join("assets"))
        && file.has_stored_tables(&origin.options.tags)
    {
        let checkpoint = open_checkpoint(file, origin, None)?;
        let mode = Cell::new(origin.mode);
        let read = |name: &str| read_asset(Some(&assets), name, &mode);
        let embedded = file.embed_tables(&origin.options.tags, checkpoint.as_ref(), &read);
        embedded.map_err(|error| origin.reject(error))?;
        origin.mode = mode.get();
    }
    Ok(())
}

/// What to do about a variable whose value only running the init op would tell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Computed {
    Skip,
    Refuse,
}

/// What loading puts in each variable of `file`. A value is read when a pass asks for it.
pub(crate) fn stored_values(
    file: &GraphFile,
    origin: &mut Origin,
    computed: Computed,
) -> Result<StoredValues> {
    let checkpoint = open_checkpoint(file, origin, None)?;
    let variables = file.meta_graph(&origin.options.tags).and_then(Variables::of);
    let variables = variables.map_err(|error| origin.reject(error))?;
    let assets = assets_folder(file, origin).unwrap_or_else(|| "assets".into());
    Ok(StoredValues::new(move |name| {
        if computed == Computed::Refuse && variables.is_computed(name) {
            let problem =
                format!("the variable `{name}` has no value until the init op computes one");
            return Err(Diagnostic::error(Loc::Unknown, problem)
                .help("give --tf-include-variables-in-initializers"));
        }
        variables.value(name, checkpoint.as_ref(), &assets)
    }))
}

/// The values that `pipeline` needs, if any: those of the model that a pass names, or else of the input.
pub(crate) fn for_passes(pipeline: &Pipeline, origin: &mut Origin) -> Result<Option<StoredValues>> {
    let needs_values = |step: &&Invocation| {
        [&serving::INITIALIZE_VARIABLES, &serving::LIFT_VARIABLES]
            .iter()
            .any(|&it| std::ptr::eq(it, step.pass()))
    };
    let named =
        pipeline.steps().iter().filter(needs_values).map(|step| step.option(serving::MODEL.name()));
    let mut paths = Vec::from_iter(named.map(Option::unwrap_or_default));
    paths.dedup();
    let (path, options) = match (&paths[..], &origin.path) {
        ([], _) | ([""], None) => return Ok(None),
        ([""], Some(input)) => (input.clone(), origin.options.clone()),
        ([path], _) => (path.into(), OpenOptions::default()),
        _ => {
            return Err(Error::usage(
                "the passes of one pipeline must take their values from one model",
            ));
        }
    };
    let input = Input::read(&path)?;
    if atoll_graphdef::detect(&input.bytes).is_none() {
        return Ok(None);
    }
    let mut own = Origin::new(&input, &options);
    let mut file = GraphFile::read(input.bytes.clone(), input.source.name())
        .map_err(|error| own.reject(error))?;
    file.repair_loading();
    let values = stored_values(&file, &mut own, Computed::Skip)?;
    origin.mode = origin.mode.within(own.mode);
    Ok(Some(values))
}

/// The asset called `name` in `folder`, which narrows `mode`. A graph cannot name a file elsewhere, since
/// what is read ends up in the output.
pub(crate) fn read_asset(
    folder: Option<&Path>,
    name: &str,
    mode: &Cell<Mode>,
) -> io::Result<Vec<u8>> {
    let is_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let Some(path) =
        folder.map(|folder| folder.join(name)).filter(|path| is_inside && path.is_file())
    else {
        return Err(io::Error::other(format!(
            "`{}`, which is not with the model",
            name.escape_debug()
        )));
    };
    let about = |error| io::Error::other(format!("{}: {error}", path.display()));
    mode.set(mode.get().within(mode_of(&path)));
    std::fs::read(&path).map_err(about)
}

/// A SavedModel's `assets`, or the folder of any other graph.
pub(crate) fn assets_folder(file: &GraphFile, origin: &Origin) -> Option<PathBuf> {
    match folder(file, origin) {
        Some(model) => Some(model.join("assets")),
        None => origin.path.as_deref().and_then(Path::parent).map(Path::to_owned),
    }
}

/// Who may read the file, as far as it and its folder say.
pub(crate) fn mode_of(path: &Path) -> Mode {
    Mode::of(path).within(path.parent().map_or(Mode::PUBLIC, Mode::of))
}

fn own_prefix(file: &GraphFile, origin: &Origin) -> Option<PathBuf> {
    match file.format() {
        Format::SavedModel => Some(folder(file, origin)?.join("variables/variables")),
        Format::MetaGraph => Some(origin.path.as_deref()?.with_extension("")),
        _ => None,
    }
}
