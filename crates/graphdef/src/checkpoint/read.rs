//! Finds a tensor in the index, and reads it from the data files.

use super::elements;
use super::files::{data_path, index_path};
use super::slice::{self, Slice};
use super::table;
use crate::value;
use atoll_ir_core::{Diagnostic, Loc, Result, Type};
use atoll_proto::bundle_header_proto::Endianness;
use atoll_proto::{
    BundleEntryProto, BundleHeaderProto, Bytes, DataType, EnumValue, Message, TensorProto,
    TensorShapeProto, TrackableObjectGraph,
};
use crc32c::Crc32cReader;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// The tensor in which TensorFlow 2 says which object each of the others belongs to.
const OBJECT_GRAPH: &str = "_CHECKPOINTABLE_OBJECT_GRAPH";
/// The version of the format that this reads and writes.
pub(super) const VERSION: i32 = 1;
/// How much of a tensor is in memory while it is only checked.
const PIECE: usize = 1 << 20;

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
        let path = index_path(prefix.as_ref());
        let index =
            std::fs::read(&path).map_err(|it| error(format!("{}: {it}", path.display())))?;
        Checkpoint::with_index(prefix, index.into())
    }

    /// [`Checkpoint::open`], given the content of the `.index` file.
    pub fn with_index(prefix: impl AsRef<Path>, index: Bytes) -> Result<Checkpoint> {
        let prefix = prefix.as_ref().to_owned();
        let path = index_path(&prefix);
        let fail = |problem: &dyn Display| error(format!("{}: {problem}", path.display()));
        let damaged = || fail(&"this checkpoint's index is damaged or cut short");

        let mut entries = table::read(&index).ok_or_else(damaged)?.into_iter();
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

    /// The type of the tensor called `name`.
    pub fn tensor_type(&self, name: &str) -> Result<Type> {
        let entry = self.entry(name)?.0;
        let element = value::element_type(entry.dtype.to_i32()).map_err(|_| self.damaged(name))?;
        Ok(Type::shaped(value::read_shape(&entry.shape).as_deref(), element))
    }

    /// What the tensor called `name` takes in the data files.
    pub fn stored_bytes(&self, name: &str) -> Result<u64> {
        let sizes = self.parts(name)?.into_iter().map(|(_, part)| part.size as u64);
        Ok(sizes.fold(0, u64::saturating_add))
    }

    /// Fails if a data file is missing or too short for one of its tensors. None is read.
    pub fn expect_whole_files(&self) -> Result {
        let mut lasts = BTreeMap::new();
        let end = |part: &BundleEntryProto| (part.offset as u64).saturating_add(part.size as u64);
        for StoredTensor { name, .. } in self.tensors() {
            for (_, part) in self.parts(name)? {
                let last = lasts.entry(part.shard_id).or_insert((name, part));
                if end(part) > end(last.1) {
                    *last = (name, part);
                }
            }
        }
        for (name, part) in lasts.into_values() {
            self.with_data(name, part, |_| Ok(()))?;
        }
        Ok(())
    }

    /// Checks every tensor against its checksum.
    pub fn verify(&self) -> Result {
        for StoredTensor { name, dtype, .. } in self.tensors() {
            for (place, part) in self.parts(name)? {
                if dtype.as_known().and_then(elements::width).is_none() {
                    self.read_stored(name, dtype, part, &place)?;
                } else if self.with_data(name, part, checksum)? != part.crc32c {
                    return Err(self.damaged(name));
                }
            }
        }
        Ok(())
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

    /// Where each stored piece of a tensor belongs, and its entry.
    fn parts(&self, name: &str) -> Result<Vec<(Slice, &BundleEntryProto)>> {
        let (entry, whole) = self.entry(name)?;
        if entry.slices.is_empty() {
            return Ok(vec![(whole, entry)]);
        }
        let part = |slice| {
            let place = Slice::from_proto(whole.whole_shape(), slice);
            place.zip(self.entries.get(&slice::key(name, slice))).ok_or_else(|| self.damaged(name))
        };
        entry.slices.iter().map(part).collect()
    }

    fn read_part(
        &self,
        name: &str,
        entry: &BundleEntryProto,
        wanted: &Slice,
    ) -> Result<TensorProto> {
        let (mut parts, mut covered) = (Vec::new(), 0_usize);
        for (place, part) in self.parts(name)? {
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
        let data = self.with_data(name, entry, read_all)?;
        let mut tensor = empty(dtype, place);
        if elements::decode(data, place.count(), &mut tensor) != Some(entry.crc32c)
            || !elements::is_spelled_out(&tensor, place.count())
        {
            return Err(self.damaged(name));
        }
        Ok(tensor)
    }

    /// What `read` makes of the bytes of `part`. The file is not mapped, because a mapped file that
    /// shrinks kills the process.
    fn with_data<T>(
        &self,
        name: &str,
        part: &BundleEntryProto,
        read: impl FnOnce(io::Take<File>) -> io::Result<T>,
    ) -> Result<T> {
        let shard = usize::try_from(part.shard_id).map_err(|_| self.damaged(name))?;
        let path = data_path(&self.prefix, shard, self.shards);
        open_range(&path, part.offset as u64, part.size as u64).and_then(read).map_err(|error| {
            self.error(name, format!("cannot be read from {}: {error}", path.display()))
        })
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

fn open_range(path: &Path, offset: u64, size: u64) -> io::Result<io::Take<File>> {
    let mut file = File::open(path)?;
    if offset.saturating_add(size) > file.metadata()?.len() {
        return Err(io::Error::other("the file is cut short"));
    }
    file.seek(SeekFrom::Start(offset))?;
    Ok(file.take(size))
}

/// A tensor that memory cannot hold is an error too.
fn read_all(mut range: io::Take<File>) -> io::Result<Bytes> {
    let mut data = Vec::new();
    data.try_reserve_exact(usize::try_from(range.limit()).map_err(io::Error::other)?)?;
    range.read_to_end(&mut data)?;
    Ok(data.into())
}

fn checksum(range: io::Take<File>) -> io::Result<u32> {
    let piece = PIECE.min(range.limit() as usize);
    let mut reader = BufReader::with_capacity(piece, Crc32cReader::new(range));
    io::copy(&mut reader, &mut io::sink())?;
    Ok(table::masked(reader.get_ref().crc32c()))
}

fn error(message: String) -> Diagnostic {
    Diagnostic::error(Loc::Unknown, message)
}
