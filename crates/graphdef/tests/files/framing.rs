//! Frames a block as the index of a checkpoint, so that a changed one gets past the checksums.

use atoll_graphdef::checkpoint::Checkpoint;
use atoll_proto::put_varint;
use std::path::Path;

/// An index whose only block of entries is `stored`, which is compressed with Snappy if `is_packed`.
pub(crate) fn index_of(stored: &[u8], is_packed: bool) -> Vec<u8> {
    const END_OF_BLOCK: [u8; 8] = [0, 0, 0, 0, 1, 0, 0, 0];
    let mut file = Vec::new();
    let entries = add_block(&mut file, stored, is_packed);
    let mut footer = add_block(&mut file, &END_OF_BLOCK, false);
    let places = [&[0, 1, entries.len() as u8, 0xFF], &entries[..], &END_OF_BLOCK].concat();
    footer.extend(add_block(&mut file, &places, false));
    footer.resize(40, 0);
    [&file[..], &footer, b"\x57\xFB\x80\x8B\x24\x75\x47\xDB"].concat()
}

/// Returns the block's place.
fn add_block(file: &mut Vec<u8>, stored: &[u8], is_packed: bool) -> Vec<u8> {
    let (start, mut place) = (file.len(), Vec::new());
    put_varint(start as u64, &mut place);
    put_varint(stored.len() as u64, &mut place);
    file.extend(stored);
    file.push(is_packed.into());
    let checksum = crc32c::crc32c(&file[start..]).rotate_right(15).wrapping_add(0xA282_EAD8);
    file.extend(checksum.to_le_bytes());
    place
}

/// How many tensors `index` lets one read from the data files at `prefix`, unless it is refused.
pub(crate) fn count_readable(prefix: &Path, index: Vec<u8>) -> Option<usize> {
    let checkpoint = Checkpoint::with_index(prefix, index.into()).ok()?;
    drop((checkpoint.object_graph(), checkpoint.files().count()));
    Some(checkpoint.tensors().filter(|tensor| checkpoint.read(tensor.name).is_ok()).count())
}
