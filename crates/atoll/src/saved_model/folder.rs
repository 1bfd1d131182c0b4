//! Writes a SavedModel's folder: a new graph, and the old model's other files.

use crate::error::{Error, Result};
use crate::input::read::SAVED_MODEL_FILES;
use crate::origin::Origin;
use crate::output::file::Output;
use crate::output::folder::NewFolder;
use crate::output::mode::Mode;
use atoll_graphdef::{Encoding, Format, GraphFile};
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

/// What belongs to a model beside its graph. `fingerprint.pb` is left out: it identifies the old
/// model, and loading does not need it.
const OWN_ENTRIES: [&str; 5] =
    ["variables", "assets", "assets.extra", "debug", "keras_metadata.pb"];

/// The folder of the SavedModel that `file` was read from, if it was.
pub(crate) fn folder<'a>(file: &GraphFile, origin: &'a Origin) -> Option<&'a Path> {
    let path = origin.path.as_deref()?;
    let is_named = SAVED_MODEL_FILES.iter().any(|name| path.ends_with(name));
    if file.format() != Format::SavedModel || !is_named {
        return None;
    }
    path.parent().map(|folder| if folder == Path::new("") { Path::new(".") } else { folder })
}

pub(crate) fn write(file: &GraphFile, origin: &Origin, output: &Output) -> Result {
    let (Some(old), Some(graph)) = (folder(file, origin), &origin.path) else {
        return Err(Error::usage(format!(
            "{} came without its variables, so it cannot be written as a folder; give the model's folder",
            origin.source.name()
        )));
    };
    let name = SAVED_MODEL_FILES[usize::from(file.encoding() == Encoding::Text)];
    output.write_folder(Mode::of(old), |new| {
        new.add_file(name.as_ref(), Mode::of(graph), |sink| file.write(file.encoding(), sink))?;
        copy_own_files(old, new, &file.asset_names().collect(), origin)
    })
}

/// Links become what they point to, as a model in a cache is made of them. But one that leaves the
/// folder is followed only for a file that loading needs.
fn copy_own_files(
    old: &Path,
    new: &NewFolder,
    assets: &HashSet<String>,
    origin: &Origin,
) -> io::Result<()> {
    let root = old.canonicalize()?;
    // Each entry, and the real folders that it was reached through.
    let mut pending =
        Vec::from_iter(OWN_ENTRIES.map(|name| (PathBuf::from(name), vec![root.clone()])));
    while let Some((name, mut around)) = pending.pop() {
        let path = old.join(&name);
        let about = |error| io::Error::other(format!("{}: {error}", path.display()));
        if path.symlink_metadata().is_err() || is_stray(&name) {
            continue;
        }
        let real = path.canonicalize().map_err(about)?;
        let is_inside = around.iter().any(|folder| real.starts_with(folder));
        if around.iter().any(|folder| folder.starts_with(&real)) {
            return Err(about(io::Error::other("it links to a folder around it")));
        } else if !is_inside && !is_needed(&name, assets) {
            origin.note(format!("{} is left out: it links to outside the model", path.display()));
        } else if real.is_dir() {
            new.add_folder(&name, Mode::of(&real))?;
            around.push(real);
            for entry in path.read_dir().map_err(about)? {
                pending.push((name.join(entry?.file_name()), around.clone()));
            }
        } else if real.is_file() {
            new.add_copy(&name, &real).map_err(about)?;
        }
    }
    Ok(())
}

/// Whether `name` is among the variables, but is no part of their checkpoint.
fn is_stray(name: &Path) -> bool {
    name.parent() == Some(Path::new("variables"))
        && !name.file_name().is_some_and(|file| file.as_encoded_bytes().starts_with(b"variables"))
}

fn is_needed(name: &Path, assets: &HashSet<String>) -> bool {
    let mut parts = name.iter().map(|part| part.to_string_lossy());
    match (parts.next().as_deref(), parts.next()) {
        (Some("assets"), Some(asset)) => assets.contains(&*asset),
        (Some("assets"), None) => !assets.is_empty(),
        (first, _) => matches!(first, Some("variables" | "keras_metadata.pb")),
    }
}
