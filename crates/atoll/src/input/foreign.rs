//! Knows the files that people mistake for a model that Atoll reads, and what to do about each.

use atoll_graphdef::{CHUNKED, checkpoint};
use std::path::{Path, PathBuf};

const CHECKPOINT: &str = "a TensorFlow checkpoint, which holds the values of variables and no graph\n\
    give the .meta file or the SavedModel that goes with it, or write one with tf.saved_model.save()\n\
    to list its tensors, give `atoll explain` its .index file";
const KERAS: &str = "load it with keras.models.load_model(), write a SavedModel with model.export(FOLDER), and give that";
const ORIGINAL: &str = "give the SavedModel or the GraphDef that it was made from";

/// What a file with this content is, and on a second line what to do instead.
pub(super) fn by_content(bytes: &[u8]) -> Option<String> {
    let starts = |magic: &[u8]| bytes.starts_with(magic);
    Some(if starts(b"\x89HDF\r\n\x1A\n") {
        format!("an HDF5 file, in which Keras keeps layers and weights but no graph\n{KERAS}")
    } else if starts(b"PK\x03\x04") {
        format!("a ZIP archive, such as a .keras file\nunpack it, or if it is from Keras, {KERAS}")
    } else if [&b"\x1F\x8B"[..], b"\x28\xB5\x2F\xFD", b"\xFD7zXZ", b"BZh"].into_iter().any(starts) {
        "compressed\nunpack it first".into()
    } else if checkpoint::is_index(bytes) || starts(b"model_checkpoint_path:") {
        CHECKPOINT.into()
    } else if starts(b"HloModule ") {
        format!("XLA's HLO, which comes after the bridge\n{ORIGINAL}")
    } else if starts(b"version https://git-lfs") {
        "a Git LFS pointer, and not the file that it stands for\nfetch that with `git lfs pull`"
            .into()
    } else {
        return None;
    })
}

/// The same for what only its name or its neighbours give away.
pub(super) fn by_path(path: &Path) -> Option<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_checkpoint = match path.metadata() {
        Ok(folder) if folder.is_dir() => {
            ["checkpoint", "variables.index"].iter().any(|name| path.join(name).is_file())
        }
        Ok(_) => data_prefix(path).is_some(),
        // TensorFlow names a checkpoint by what its files start with.
        Err(_) => path.with_added_extension("index").is_file(),
    };
    let is_chunked =
        path.join("saved_model.cpb").is_file() || name.ends_with(".cpb") && path.is_file();
    Some(match &*name {
        _ if is_checkpoint => CHECKPOINT.into(),
        "keras_metadata.pb" | "fingerprint.pb" if path.is_file() => {
            "the part of a SavedModel that holds no graph\ngive the folder that it is in".into()
        }
        _ if is_chunked => CHUNKED.join("\n"),
        _ if name.ends_with(".onnx") && path.is_file() => format!("an ONNX model\n{ORIGINAL}"),
        _ => return None,
    })
}

/// The prefix of a checkpoint, if `path` ends like its `.data-00000-of-00002`.
pub(crate) fn data_prefix(path: &Path) -> Option<PathBuf> {
    let (shard, count) = path.extension()?.to_str()?.strip_prefix("data-")?.split_once("-of-")?;
    (shard.parse::<u32>().is_ok() && count.parse::<u32>().is_ok()).then(|| path.with_extension(""))
}
