//! Finds what is stored beside a graph: its checkpoint and its assets.

use crate::error::Result;
use crate::model::{Content, Model};
use crate::origin::Origin;
use crate::output::mode::Mode;
use crate::saved_model;
use atoll_graphdef::checkpoint::Checkpoint;
use atoll_graphdef::{Format, GraphFile};
use atoll_interpreter::Arrays;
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

/// The asset called `name`: in a SavedModel's `assets`, or beside any other graph. A graph cannot
/// name a file elsewhere, since what is read ends up in the output.
pub(crate) fn read_asset(
    file: &GraphFile,
    origin: &Origin,
    name: &str,
) -> io::Result<(Vec<u8>, Mode)> {
    let folder = match saved_model::folder(file, origin) {
        Some(model) => Some(model.join("assets")),
        None => origin.path.as_deref().and_then(Path::parent).map(Path::to_owned),
    };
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
    Ok((std::fs::read(&path).map_err(about)?, mode_of(&path)))
}

/// Who may read the file, as far as it and its folder say.
fn mode_of(path: &Path) -> Mode {
    Mode::of(path).within(path.parent().map_or(Mode::PUBLIC, Mode::of))
}

fn own_prefix(file: &GraphFile, origin: &Origin) -> Option<PathBuf> {
    match file.format() {
        Format::SavedModel => Some(saved_model::folder(file, origin)?.join("variables/variables")),
        Format::MetaGraph => Some(origin.path.as_deref()?.with_extension("")),
        _ => None,
    }
}
