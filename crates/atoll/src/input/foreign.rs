//! Knows the files that people mistake for a model that Atoll reads, and what to do about each.

use std::path::Path;

const CHECKPOINT: &str = "a TensorFlow checkpoint, which holds the values of variables and no graph\n\
    give the .meta file or the SavedModel that goes with it, or write one with tf.saved_model.save()";
const CHUNKED: &str = "a chunked SavedModel, which TensorFlow writes for a graph of over 2 GB\n\
    save it again without experimental_image_format, with its large constants as variables";
const KERAS: &str = "load it with keras.models.load_model(), write a SavedModel with model.export(FOLDER), and give that";
const ORIGINAL: &str = "give the SavedModel or the GraphDef that it was made from";

/// The last bytes of the table that indexes a checkpoint.
const TABLE_MAGIC: [u8; 8] = 0xDB47_7524_8B80_FB57_u64.to_le_bytes();

/// What a file with this content is, and on a second line what to do instead.
pub(super) fn by_content(bytes: &[u8]) -> Option<String> {
    let starts = |magic: &[u8]| bytes.starts_with(magic);
    Some(if starts(b"ML\xEFR") {
        "MLIR bytecode, and only MLIR text can be read\n\
         turn it into text with `tf-opt FILE -o model.mlir`"
            .into()
    } else if bytes.get(4..8) == Some(b"TFL3") && bytes[3] == 0 {
        format!("a TFLite model, which is no longer a TensorFlow graph\n{ORIGINAL}")
    } else if starts(b"\x89HDF\r\n\x1A\n") {
        format!("an HDF5 file, in which Keras keeps layers and weights but no graph\n{KERAS}")
    } else if starts(b"PK\x03\x04") {
        format!("a ZIP archive, such as a .keras file\nunpack it, or if it is from Keras, {KERAS}")
    } else if [&b"\x1F\x8B"[..], b"\x28\xB5\x2F\xFD", b"\xFD7zXZ", b"BZh"].into_iter().any(starts) {
        "compressed\nunpack it first".into()
    } else if bytes.ends_with(&TABLE_MAGIC) || starts(b"model_checkpoint_path:") {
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
        Ok(_) => name.rsplit_once(".data-").is_some_and(|(_, shard)| is_shard(shard)),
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
        _ if is_chunked => CHUNKED.into(),
        _ if name.ends_with(".onnx") && path.is_file() => format!("an ONNX model\n{ORIGINAL}"),
        _ => return None,
    })
}

/// Whether `text` is like `00000-of-00002`.
fn is_shard(text: &str) -> bool {
    text.split_once("-of-")
        .is_some_and(|(a, b)| a.parse::<u32>().is_ok() && b.parse::<u32>().is_ok())
}
