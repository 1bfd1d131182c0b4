//! Lists a checkpoint from its index, however large its data is.

use crate::error::{Error, Result};
use crate::input::foreign::data_prefix;
use crate::input::source::Source;
use crate::message::Message;
use crate::output::mode::Mode;
use crate::weights::mode_of;
use atoll_graphdef::checkpoint::Checkpoint;
use atoll_inspect::explain::{CheckpointSummary, CheckpointTensor};
use atoll_ir_core::collections::HashMap;
use std::path::{Path, PathBuf};

/// The prefix of the checkpoint that `path` stands for: its prefix, one of its files, or a folder that
/// holds it and no other checkpoint or model.
pub(crate) fn find(path: &Path) -> Option<PathBuf> {
    let is_index = |path: &Path| path.extension() == Some("index".as_ref());
    let prefix = if path.is_dir() {
        let files = Vec::from_iter(path.read_dir().ok()?.flatten().map(|entry| entry.path()));
        let is_model = |file: &PathBuf| file.file_stem() == Some("saved_model".as_ref());
        match Vec::from_iter(files.iter().filter(|file| is_index(file)))[..] {
            [only] if !files.iter().any(is_model) => only.with_extension(""),
            _ => return None,
        }
    } else if !path.exists() {
        path.to_owned()
    } else if is_index(path) {
        path.with_extension("")
    } else {
        data_prefix(path)?
    };
    prefix.with_added_extension("index").is_file().then_some(prefix)
}

/// What the checkpoint holds, and who may read it.
pub(crate) fn summarize(prefix: &Path) -> Result<(CheckpointSummary, Mode)> {
    let source = Source::holding(&prefix.display().to_string(), Default::default());
    let reject = |error| Error::rejected(Message::located(error, &source));
    let checkpoint = Checkpoint::open(prefix).map_err(reject)?;
    checkpoint.expect_whole_files().map_err(reject)?;

    let objects = checkpoint.object_graph().map_err(reject)?.unwrap_or_default();
    let values = objects.nodes.into_iter().flat_map(|object| object.attributes);
    let mut variables: HashMap<_, _> = values.map(|it| (it.checkpoint_key, it.full_name)).collect();
    let mut tensors = Vec::new();
    for stored in checkpoint.tensors() {
        tensors.push(CheckpointTensor {
            key: stored.name.to_owned(),
            variable: variables.remove(stored.name).filter(|name| !name.is_empty()),
            ty: checkpoint.tensor_type(stored.name).map_err(reject)?,
            bytes: checkpoint.stored_bytes(stored.name).map_err(reject)?,
        });
    }
    let mode = checkpoint.files().fold(Mode::PUBLIC, |mode, file| mode.within(mode_of(&file)));
    Ok((CheckpointSummary { tensors }, mode))
}
