//! Finds a tensor in the index, and reads it from the data files.

use super::elements;
use super::files::{data_path, index_path};
use super::slice::{self, Slice};
use super::table;
use atoll_ir_core::{Diagnostic, Loc, Result};
use atoll_proto::bundle_header_proto::Endianness;
use atoll_proto::{
    BundleEntryProto, BundleHeaderProto, Bytes, DataType, EnumValue, Message, TensorProto,
    TensorShapeProto, TrackableObjectGraph,
};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// The tensor in which TensorFlow 2 says which object each of the others belongs to.
const OBJECT_GRAPH: &str = "_CHECKPOINTABLE_OBJECT_GRAPH";
/// The version of the format that this reads and writes.
pub(super) const VERSION: i32 = 1;

/// A checkpoint whose index has been read.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    prefix: PathBuf,
    shards: usize,
    entries: BTreeMap<Vec<u8>, BundleEntryProto>,
}

/// What the index says of a tensor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StoredTensor<'a> {
    /// Its key.
    pub name: &'a str,
    /// The type of its elements.
    pub dtype: EnumValue<DataType>,
    /// Its whole shape, also if it is stored in slices.
    pub shape: &'a TensorShapeProto,
}

impl Checkpoint {
    /// Opens the checkpoint whose files start with `prefix`, such as `model/variables/variables`.
    pub fn open(prefix: impl AsRef<Path>) -> Result<Checkpoint> {
        let prefix = prefix.as_ref().to_owned();
        let path = index_path(&prefix);
        let fail = |problem: &dyn Display| error(format!("{}: {problem}", path.display()));
        let damaged = || fail(&"this checkpoint's index is damaged or cut short");

        let file = std::fs::read(&path).map_err(|error| fail(&error))?;
        let mut entries = table::read(&file.into()).ok_or_else(damaged)?.into_iter();
        let (_, header) = entries.next().filter(|(key, _)| key.is_empty()).ok_or_else(damaged)?;
        let header = BundleHeaderProto::decode(header).map_err(|_| damaged())?;
        if header.endianness != Endianness::LITTLE {
            return Err(fail(&"this checkpoint was written on a big-endian machine"));
        }
        if header.version.min_consumer > VERSION || header.version.bad_consumers.contains(&VERSION)
        {
            return Err(fail(&"this checkpoint is in a newer format"));
        }
        let decode = |(key, entry)| Some((key, BundleEntryProto::decode(entry).ok()?));
        let entries = entries.map(decode).collect::<Option<_>>().ok_or_else(damaged)?;
        let shards = header.num_shards.try_into().map_err(|_| damaged())?;
        Ok(Checkpoint { prefix, shards, entries })
    }

    /// Its index, and the data files that hold a tensor.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let shards = BTreeSet::from_iter(self.entries.values().map(|it| it.shard_id as usize));
        let data = shards.into_iter().map(|shard| data_path(&self.prefix, shard, self.shards));
        std::iter::once(index_path(&self.prefix)).chain(data)
    }

    /// The tensors, in order of name.
    pub fn tensors(&self) -> impl Iterator<Item = StoredTensor<'_>> {
        // What starts with a zero is a slice.
        self.entries.range(vec![1]..).filter_map(|(key, entry)| {
            let name = str::from_utf8(key).ok()?;
            Some(StoredTensor { name, dtype: entry.dtype, shape: &entry.shape })
        })
    }

    /// The tensor called `name`. Numbers are in its `tensor_content`.
    pub fn read(&self, name: &str) -> Result<TensorProto> {
        let (entry, whole) = self.entry(name)?;
        self.read_part(name, entry, &whole)
    }

    /// Part of the tensor called `name`, in whatever slices that is stored.
    pub fn read_slice(&self, name: &str, wanted: &Slice) -> Result<TensorProto> {
        let (entry, whole) = self.entry(name)?;
        let (stored, asked) = (whole.whole_shape(), wanted.whole_shape());
        if stored != asked {
            return Err(self.error(name, format!("has the shape {stored:?}, not {asked:?}")));
        }
        self.read_part(name, entry, wanted)
    }

    /// The objects that the tensors belong to. A checkpoint of TensorFlow 1 has none.
    pub fn object_graph(&self) -> Result<Option<TrackableObjectGraph>> {
        if !self.entries.contains_key(OBJECT_GRAPH.as_bytes()) {
            return Ok(None);
        }
        let encoded = self.read(OBJECT_GRAPH)?.string_val.pop().unwrap_or_default();
        TrackableObjectGraph::decode(encoded).map(Some).map_err(|_| self.damaged(OBJECT_GRAPH))
    }

    fn entry(&self, name: &str) -> Result<(&BundleEntryProto, Slice)> {
        let entry = self.entries.get(name.as_bytes());
        let entry = entry.ok_or_else(|| self.error(name, "is missing"))?;
        Ok((entry, Slice::whole(&entry.shape).ok_or_else(|| self.damaged(name))?))
    }

    fn read_part(
        &self,
        name: &str,
        entry: &BundleEntryProto,
        wanted: &Slice,
    ) -> Result<TensorProto> {
        let mut stored = Vec::new();
        if entry.slices.is_empty() {
            stored.extend(Slice::whole(&entry.shape).map(|whole| (whole, entry)));
        }
        for slice in &entry.slices {
            let place = Slice::from_proto(wanted.whole_shape(), slice);
            let part = place.zip(self.entries.get(&slice::key(name, slice)));
            stored.push(part.ok_or_else(|| self.damaged(name))?);
        }

        let (mut parts, mut covered) = (Vec::new(), 0_usize);
        for (place, part) in stored {
            if place == *wanted {
                return self.read_stored(name, entry.dtype, part, &place);
            }
            if let Some(overlap) = place.overlap(wanted) {
                covered = covered.saturating_add(overlap.count());
                parts.push((self.read_stored(name, entry.dtype, part, &place)?, place, overlap));
            }
        }
        if covered != wanted.count() {
            return Err(self.error(name, "is stored in slices that do not add up to it"));
        }
        let mut tensor = empty(entry.dtype, wanted);
        match entry.dtype.as_known().and_then(elements::width) {
            Some(width) => {
                tensor.tensor_content = join(&parts, wanted, width, |it| &it.tensor_content).into();
            }
            None if entry.dtype == DataType::DT_STRING => {
                tensor.string_val = join(&parts, wanted, 1, |it| &it.string_val);
            }
            None => return Err(self.error(name, "is of a type that cannot be sliced")),
        }
        Ok(tensor)
    }

    fn read_stored(
        &self,
        name: &str,
        dtype: EnumValue<DataType>,
        entry: &BundleEntryProto,
        place: &Slice,
    ) -> Result<TensorProto> {
        let shard = usize::try_from(entry.shard_id).map_err(|_| self.damaged(name))?;
        let path = data_path(&self.prefix, shard, self.shards);
        let data = read_range(&path, entry.offset as u64, entry.size as u64).map_err(|error| {
            self.error(name, format!("cannot be read from {}: {error}", path.display()))
        })?;
        let mut tensor = empty(dtype, place);
        if elements::decode(data, place.count(), &mut tensor) != Some(entry.crc32c)
            || !elements::is_spelled_out(&tensor, place.count())
        {
            return Err(self.damaged(name));
        }
        Ok(tensor)
    }

    fn damaged(&self, name: &str) -> Diagnostic {
        self.error(name, "is damaged").help("copy the checkpoint again, or save it again")
    }

    fn error(&self, name: &str, problem: impl Display) -> Diagnostic {
        let (name, prefix) = (name.escape_debug(), self.prefix.display());
        error(format!("the tensor `{name}` of the checkpoint {prefix} {problem}"))
    }
}

/// The items of `wanted`, `width` for each element, from tensors that each hold a place in it.
fn join<T: Clone + Default>(
    parts: &[(TensorProto, Slice, Slice)],
    wanted: &Slice,
    width: usize,
    items: fn(&TensorProto) -> &[T],
) -> Vec<T> {
    let mut joined = vec![T::default(); wanted.count() * width];
    for (tensor, place, overlap) in parts {
        for (from, to) in place.rows_of(overlap).zip(wanted.rows_of(overlap)) {
            let row = &items(tensor)[from.start * width..from.end * width];
            joined[to.start * width..to.end * width].clone_from_slice(row);
        }
    }
    joined
}

pub(super) fn shape_proto(shape: &[usize]) -> TensorShapeProto {
    TensorShapeProto::new(Some(&Vec::from_iter(shape.iter().map(|&size| size as i64))))
}

fn empty(dtype: EnumValue<DataType>, place: &Slice) -> TensorProto {
    TensorProto { dtype, tensor_shape: shape_proto(&place.shape()).into(), ..Default::default() }
}

/// The file is read and not mapped, because a mapped file that shrinks kills the process.
fn read_range(path: &Path, offset: u64, size: u64) -> io::Result<Bytes> {
    let mut file = File::open(path)?;
    if offset.saturating_add(size) > file.metadata()?.len() {
        return Err(io::Error::other("the file is cut short"));
    }
    let mut data = vec![0; usize::try_from(size).map_err(io::Error::other)?];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut data)?;
    Ok(data.into())
}

fn error(message: String) -> Diagnostic {
    Diagnostic::error(Loc::Unknown, message)
}
