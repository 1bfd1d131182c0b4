//! Finds what is stored beside a graph: its checkpoint and its assets.

use crate::error::Result;
use crate::origin::Origin;
use crate::saved_model;
use atoll_graphdef::checkpoint::Checkpoint;
use atoll_graphdef::{Format, GraphFile};
use std::io;
use std::path::{Component, Path, PathBuf};

/// The checkpoint that is `given`, or else the model's own, if it has one.
pub(crate) fn open_checkpoint(
    file: &GraphFile,
    origin: &Origin,
    given: Option<&Path>,
) -> Result<Option<Checkpoint>> {
    let prefix = match given {
        Some(path) if path.extension() == Some("index".as_ref()) => Some(path.with_extension("")),
        Some(path) => Some(path.to_owned()),
        None => own_prefix(file, origin).filter(|it| it.with_added_extension("index").exists()),
    };
    prefix.map(Checkpoint::open).transpose().map_err(|error| origin.reject(error))
}

/// The asset called `name`: in a SavedModel's `assets`, or beside any other graph. A graph cannot
/// name a file elsewhere, since what is read ends up in the output.
pub(crate) fn read_asset(file: &GraphFile, origin: &Origin, name: &str) -> io::Result<Vec<u8>> {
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
    std::fs::read(&path).map_err(|error| io::Error::other(format!("{}: {error}", path.display())))
}

fn own_prefix(file: &GraphFile, origin: &Origin) -> Option<PathBuf> {
    match file.format() {
        Format::SavedModel => Some(saved_model::folder(file, origin)?.join("variables/variables")),
        Format::MetaGraph => Some(origin.path.as_deref()?.with_extension("")),
        _ => None,
    }
}
