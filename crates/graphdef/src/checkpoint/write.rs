//! Writes tensors to the data files as they come, and the index last.

use super::files::{data_path, index_path};
use super::read::{VERSION, shape_proto};
use super::slice::{self, Slice};
use super::{elements, table};
use atoll_proto::{BundleEntryProto, BundleHeaderProto, Message, TensorProto, VersionDef};
use std::collections::BTreeMap;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// A checkpoint that is being written. Its files appear, for their owner only, when it is finished.
#[derive(Debug)]
pub struct CheckpointWriter {
    prefix: PathBuf,
    shards: Vec<NamedTempFile>,
    entries: BTreeMap<Vec<u8>, BundleEntryProto>,
}

impl CheckpointWriter {
    /// Starts a checkpoint whose files start with `prefix`, with its data in `shards` files.
    pub fn create(prefix: impl AsRef<Path>, shards: usize) -> io::Result<CheckpointWriter> {
        let prefix = std::path::absolute(prefix)?;
        let shards = (0..shards).map(|_| file_beside(&prefix)).collect::<io::Result<_>>()?;
        Ok(CheckpointWriter { prefix, shards, entries: BTreeMap::new() })
    }

    /// Adds `tensor` to a shard. It must spell out its elements, numbers in `tensor_content`.
    pub fn add(&mut self, shard: usize, name: &str, tensor: &TensorProto) -> io::Result<()> {
        if name.bytes().next().unwrap_or(0) == 0 || self.entries.contains_key(name.as_bytes()) {
            return Err(invalid(name, "needs a name of its own"));
        }
        let entry = self.store(shard, name, tensor)?;
        self.entries.insert(name.into(), entry);
        Ok(())
    }

    /// Adds `tensor` as the part `place` of the tensor called `name`.
    pub fn add_slice(
        &mut self,
        shard: usize,
        name: &str,
        place: &Slice,
        tensor: &TensorProto,
    ) -> io::Result<()> {
        let shape = shape_proto(place.whole_shape());
        let is_free = |other| {
            Slice::from_proto(place.whole_shape(), other)
                .is_some_and(|it| it.overlap(place).is_none())
        };
        let fits = match self.entries.get(name.as_bytes()) {
            Some(whole) if whole.slices.is_empty() || whole.dtype != tensor.dtype => false,
            Some(whole) => *whole.shape == shape && whole.slices.iter().all(is_free),
            None => name.bytes().next().unwrap_or(0) != 0,
        };
        if !fits || *tensor.tensor_shape != shape_proto(&place.shape()) {
            return Err(invalid(
                name,
                "has a slice that does not fit its place or the other slices",
            ));
        }
        let entry = self.store(shard, name, tensor)?;
        self.entries.insert(slice::key(name, &place.to_proto()), entry);
        let whole = self.entries.entry(name.into()).or_default();
        (whole.dtype, whole.shape) = (tensor.dtype, shape.into());
        whole.slices.push(place.to_proto());
        Ok(())
    }

    /// Writes the index, and gives the files their names.
    pub fn finish(self) -> io::Result<()> {
        let count = self.shards.len();
        let version = VersionDef { producer: VERSION, ..Default::default() }.into();
        let header = BundleHeaderProto { num_shards: count as i32, version, ..Default::default() };
        let mut entries = vec![(Vec::new(), header.encode().into())];
        entries.extend(self.entries.into_iter().map(|(key, entry)| (key, entry.encode().into())));
        let mut index = file_beside(&self.prefix)?;
        index.write_all(&table::write(&entries))?;

        for (shard, file) in self.shards.into_iter().enumerate() {
            file.persist(data_path(&self.prefix, shard, count))?;
        }
        index.persist(index_path(&self.prefix))?;
        Ok(())
    }

    fn store(
        &mut self,
        shard: usize,
        name: &str,
        tensor: &TensorProto,
    ) -> io::Result<BundleEntryProto> {
        let whole = Slice::whole(&tensor.tensor_shape);
        if !whole.is_some_and(|whole| elements::is_spelled_out(tensor, whole.count())) {
            return Err(invalid(name, "does not spell out its elements"));
        }
        let file = self.shards.get_mut(shard).ok_or_else(|| invalid(name, "has no such shard"))?;
        let (offset, (data, crc32c)) = (file.stream_position()?, elements::encode(tensor));
        file.write_all(&data)?;
        Ok(BundleEntryProto {
            dtype: tensor.dtype,
            shape: tensor.tensor_shape.clone(),
            shard_id: shard as i32,
            offset: offset as i64,
            size: data.len() as i64,
            crc32c,
            ..Default::default()
        })
    }
}

fn file_beside(prefix: &Path) -> io::Result<NamedTempFile> {
    NamedTempFile::new_in(prefix.parent().unwrap_or(prefix))
}

fn invalid(name: &str, problem: &str) -> io::Error {
    let problem = format!("the tensor `{}` {problem}", name.escape_debug());
    io::Error::new(io::ErrorKind::InvalidInput, problem)
}
