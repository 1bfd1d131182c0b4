//! The names of a checkpoint's files, which all start with its prefix.

use std::path::{Path, PathBuf};

pub(super) fn index_path(prefix: &Path) -> PathBuf {
    prefix.with_added_extension("index")
}

pub(super) fn data_path(prefix: &Path, shard: usize, shards: usize) -> PathBuf {
    prefix.with_added_extension(format!("data-{shard:05}-of-{shards:05}"))
}
