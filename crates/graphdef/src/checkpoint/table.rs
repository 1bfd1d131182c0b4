//! The index file: a table of entries in order of key.
//!
//! It is a run of blocks, then a block that says where each of them is, then a footer that says
//! where that is. In a block, a key leaves out what it shares with the one before.

use atoll_proto::{Bytes, put_varint, take_varint};

const MAGIC: [u8; 8] = 0xDB47_7524_8B80_FB57_u64.to_le_bytes();
const FOOTER_SIZE: usize = 48;
/// A byte for the compression, and a checksum.
const TRAILER_SIZE: usize = 5;
const BLOCK_SIZE: usize = 1 << 18;
/// How many times its size a block may grow, by decompressing or by spelling its keys out. Snappy
/// gains 22 times at most, and TensorFlow spells out every sixteenth key.
const MAX_GROWTH: usize = 32;

pub(super) type Entry = (Vec<u8>, Bytes);

/// Whether `file` ends as the index of a checkpoint does.
pub fn is_index(file: &[u8]) -> bool {
    file.ends_with(&MAGIC)
}

/// The entries of `file`, unless it is damaged.
pub(super) fn read(file: &Bytes) -> Option<Vec<Entry>> {
    let mut footer = file.last_chunk::<FOOTER_SIZE>()?.strip_suffix(&MAGIC)?;
    take_place(&mut footer)?;
    let mut places = Vec::new();
    read_entries(&read_block(file, take_place(&mut footer)?)?, &mut places)?;

    let (mut entries, mut end) = (Vec::new(), 0);
    for (_, place) in places {
        let (offset, size) = take_place(&mut &place[..])?;
        if offset < end {
            return None;
        }
        end = offset.checked_add(size)?;
        read_entries(&read_block(file, (offset, size))?, &mut entries)?;
    }
    entries.is_sorted_by(|a, b| a.0 < b.0).then_some(entries)
}

/// The file of `entries`, which are in order of key.
pub(super) fn write(entries: &[Entry]) -> Vec<u8> {
    let (mut file, mut places) = (Vec::new(), Vec::new());
    let (mut first, mut size) = (0, 0);
    for (index, (key, value)) in entries.iter().enumerate() {
        size += key.len() + value.len();
        if size >= BLOCK_SIZE || index + 1 == entries.len() {
            places.push((key.clone(), write_block(&entries[first..=index], &mut file).into()));
            (first, size) = (index + 1, 0);
        }
    }
    let mut footer = write_block(&[], &mut file);
    footer.extend(write_block(&places, &mut file));
    footer.resize(FOOTER_SIZE - MAGIC.len(), 0);
    file.extend(footer);
    file.extend(MAGIC);
    file
}

/// A CRC-32C in the form in which it is stored.
pub(super) fn masked(crc: u32) -> u32 {
    crc.rotate_right(15).wrapping_add(0xA282_EAD8)
}

pub(super) fn take_size(rest: &mut &[u8]) -> Option<usize> {
    take_varint(rest)?.try_into().ok()
}

/// The offset and the size of a block.
fn take_place(rest: &mut &[u8]) -> Option<(usize, usize)> {
    Some((take_size(rest)?, take_size(rest)?))
}

fn read_block(file: &Bytes, (offset, size): (usize, usize)) -> Option<Bytes> {
    let stored = file.get(offset..)?.get(..size.checked_add(TRAILER_SIZE)?)?;
    let (checked, checksum) = stored.split_last_chunk()?;
    if masked(crc32c::crc32c(checked)) != u32::from_le_bytes(*checksum) {
        return None;
    }
    match checked.split_last()? {
        (0, block) => Some(file.slice_ref(block)),
        (1, block) if snap::raw::decompress_len(block).ok()? / MAX_GROWTH <= size => {
            Some(snap::raw::Decoder::new().decompress_vec(block).ok()?.into())
        }
        _ => None,
    }
}

fn read_entries(block: &Bytes, entries: &mut Vec<Entry>) -> Option<()> {
    // The offsets of the keys that are spelled out end the block. Only a search needs them.
    let (rest, count) = block.split_last_chunk()?;
    let offsets = (u32::from_le_bytes(*count) as usize).checked_mul(4)?;
    let mut rest = &rest[..rest.len().checked_sub(offsets)?];

    let (mut key, mut room) = (Vec::new(), block.len().saturating_mul(MAX_GROWTH));
    while !rest.is_empty() {
        let shared = take_size(&mut rest)?;
        let (own, value) = (take_size(&mut rest)?, take_size(&mut rest)?);
        if shared > key.len() {
            return None;
        }
        key.truncate(shared);
        key.extend(rest.split_off(..own)?);
        room = room.checked_sub(key.len())?;
        entries.push((key.clone(), block.slice_ref(rest.split_off(..value)?)));
    }
    Some(())
}

/// Adds a block to `file`, with every key spelled out, and returns its place.
fn write_block(entries: &[Entry], file: &mut Vec<u8>) -> Vec<u8> {
    let (start, mut offsets) = (file.len(), Vec::new());
    for (key, value) in entries {
        offsets.push((file.len() - start) as u32);
        for size in [0, key.len(), value.len()] {
            put_varint(size as u64, file);
        }
        file.extend(key);
        file.extend(value);
    }
    if offsets.is_empty() {
        offsets.push(0);
    }
    for offset in &offsets {
        file.extend(offset.to_le_bytes());
    }
    file.extend((offsets.len() as u32).to_le_bytes());

    let mut place = Vec::new();
    put_varint(start as u64, &mut place);
    put_varint((file.len() - start) as u64, &mut place);
    file.push(0);
    file.extend(masked(crc32c::crc32c(&file[start..])).to_le_bytes());
    place
}
