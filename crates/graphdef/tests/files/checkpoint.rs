//! Checkpoints are read back as they were written, and damage is noticed.

use crate::framing::{count_readable, index_of};
use atoll_graphdef::checkpoint::{Checkpoint, CheckpointWriter, Slice};
use atoll_proto::{DataType, Message, TensorProto, TensorShapeProto, take_varint};
use std::path::{Path, PathBuf};

fn bytes(shape: &[i64], content: impl IntoIterator<Item = u8>) -> TensorProto {
    TensorProto {
        dtype: DataType::DT_UINT8.into(),
        tensor_shape: TensorShapeProto::new(Some(shape)).into(),
        tensor_content: content.into_iter().collect(),
        ..TensorProto::default()
    }
}

fn words() -> TensorProto {
    let text = r#"dtype: DT_STRING tensor_shape { dim { size: 3 } } string_val: ["ab", "", "c"]"#;
    TensorProto::parse(text.as_bytes()).unwrap()
}

fn variant() -> TensorProto {
    let text = r#"dtype: DT_VARIANT tensor_shape {} variant_val { type_name: "tensorflow::data::Optional"
        metadata: "\001" tensors { dtype: DT_INT32 tensor_shape {} int_val: 7 } }"#;
    TensorProto::parse(text.as_bytes()).unwrap()
}

/// `grid` counts from 0 to 11 in three rows, and is stored as its left and its right half.
fn write_sample(folder: &Path) -> PathBuf {
    let prefix = folder.join("sample.ckpt");
    let mut writer = CheckpointWriter::create(&prefix, 2).unwrap();
    writer.add(0, "words", &words()).unwrap();
    writer.add(1, "state", &variant()).unwrap();
    let [left, right] = ["3 4 -:0,2", "3 4 -:2,2"].map(|text| Slice::parse(text).unwrap());
    writer.add_slice(0, "grid", &left, &bytes(&[3, 2], [0, 1, 4, 5, 8, 9])).unwrap();
    writer.add_slice(1, "grid", &right, &bytes(&[3, 2], [2, 3, 6, 7, 10, 11])).unwrap();
    writer.add_slice(1, "grid", &right, &bytes(&[3, 2], [0; 6])).unwrap_err();
    writer.add(0, "short", &bytes(&[2], [1])).unwrap_err();
    writer.finish().unwrap();
    prefix
}

fn read_all(prefix: &Path) -> atoll_ir_core::Result<Vec<TensorProto>> {
    let checkpoint = Checkpoint::open(prefix)?;
    checkpoint.tensors().map(|tensor| checkpoint.read(tensor.name)).collect()
}

#[test]
fn tensors_come_back_whole_and_in_any_slice() {
    let folder = tempfile::tempdir().unwrap();
    let prefix = write_sample(folder.path());
    assert_eq!(read_all(&prefix).unwrap(), [bytes(&[3, 4], 0..12), variant(), words()]);

    let checkpoint = Checkpoint::open(&prefix).unwrap();
    let part = |name, text| checkpoint.read_slice(name, &Slice::parse(text).unwrap());
    assert_eq!(part("grid", "3 4 1,2:1,2").unwrap(), bytes(&[2, 2], [5, 6, 9, 10]));
    assert_eq!(part("words", "3 2,1").unwrap().string_val, ["c"]);
    assert!(part("grid", "4 4 -:-").unwrap_err().message().contains("has the shape [3, 4]"));
}

/// The entries of the sample's index. They end, with five bytes of checks, where the footer says that
/// the next block starts.
fn only_block(prefix: &Path) -> Vec<u8> {
    let index = std::fs::read(prefix.with_added_extension("index")).unwrap();
    let next = take_varint(&mut &index[index.len() - 48..]).unwrap();
    index[..next as usize - 5].to_vec()
}

fn compressed(block: &[u8]) -> Vec<u8> {
    snap::raw::Encoder::new().compress_vec(block).unwrap()
}

/// `tests/tensorflow` has TensorFlow read these snapshots.
#[test]
fn the_files_are_those_that_tensorflow_has_read() {
    let folder = tempfile::tempdir().unwrap();
    let prefix = write_sample(folder.path());
    let read = |extension| std::fs::read(prefix.with_added_extension(extension)).unwrap();
    insta::assert_binary_snapshot!("index.bin", read("index"));
    insta::assert_binary_snapshot!("first_shard.bin", read("data-00000-of-00002"));
    insta::assert_binary_snapshot!("second_shard.bin", read("data-00001-of-00002"));

    let (right, index) =
        (read_all(&prefix).unwrap(), index_of(&compressed(&only_block(&prefix)), true));
    std::fs::write(prefix.with_added_extension("index"), &index).unwrap();
    assert_eq!(read_all(&prefix).unwrap(), right);
    insta::assert_binary_snapshot!("compressed_index.bin", index);
}

/// Three elements of every type, named by its number, and slices at offsets of every length.
#[test]
fn every_type_and_offset_is_one_that_tensorflow_has_read() {
    let folder = tempfile::tempdir().unwrap();
    let prefix = folder.path().join("types");
    let mut writer = CheckpointWriter::create(&prefix, 1).unwrap();
    for number in 1..100 {
        // Only the width of the type spells its elements out.
        let add = |width: usize| {
            let content = (0..3 * width).map(|index| (index % 2) as u8);
            let tensor = TensorProto { dtype: number.into(), ..bytes(&[3], content) };
            writer.add(0, &number.to_string(), &tensor).is_ok()
        };
        [1, 2, 4, 8, 16].into_iter().any(add);
    }
    for power in 0..40 {
        let place = Slice::parse(&format!("{} {},1", 1_u64 << 40, 1_u64 << power)).unwrap();
        writer.add_slice(0, "long", &place, &bytes(&[1], [power])).unwrap();
    }
    writer.finish().unwrap();
    Checkpoint::open(&prefix).unwrap().verify().unwrap();
    let read = |extension| std::fs::read(prefix.with_added_extension(extension)).unwrap();
    insta::assert_binary_snapshot!("types_index.bin", read("index"));
    insta::assert_binary_snapshot!("types_data.bin", read("data-00000-of-00001"));
}

#[test]
fn a_mutated_index_with_right_checksums_is_read_or_refused() {
    let folder = tempfile::tempdir().unwrap();
    let prefix = write_sample(folder.path());
    let block = only_block(&prefix);
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let mut outcomes = std::collections::BTreeSet::new();
    for round in 0..4000 {
        let is_packed = round % 4 == 0;
        let mut mutant = if is_packed { compressed(&block) } else { block.clone() };
        for _ in 0..=below(3) {
            let at = below(mutant.len());
            match below(4) {
                0 => _ = mutant.remove(at),
                1 => mutant.insert(at, 0xFF),
                2 => mutant[at] ^= 1 << below(8),
                _ => mutant[at] = below(256) as u8,
            }
        }
        outcomes.insert(count_readable(&prefix, index_of(&mutant, is_packed)));
    }
    assert!(
        [None, Some(1), Some(2), Some(3)].iter().all(|it| outcomes.contains(it)),
        "{outcomes:?}"
    );
}

#[test]
fn an_index_may_take_many_blocks() {
    let folder = tempfile::tempdir().unwrap();
    let prefix = folder.path().join("many");
    let mut writer = CheckpointWriter::create(&prefix, 1).unwrap();
    for number in 0..=255 {
        writer.add(0, &format!("{number:04000}"), &bytes(&[], [number])).unwrap();
    }
    writer.finish().unwrap();
    let wanted = Vec::from_iter((0..=255).map(|number| bytes(&[], [number])));
    assert_eq!(read_all(&prefix).unwrap(), wanted);
}

#[test]
fn no_damaged_byte_changes_a_value() {
    let folder = tempfile::tempdir().unwrap();
    let prefix = write_sample(folder.path());
    let right = read_all(&prefix).unwrap();
    for file in std::fs::read_dir(folder.path()).unwrap() {
        let path = file.unwrap().path();
        let whole = std::fs::read(&path).unwrap();
        let is_index = path.extension().unwrap() == "index";
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 0x41;
            for damaged in [&flipped[..], &whole[..at]] {
                std::fs::write(&path, damaged).unwrap();
                let is_sound = Checkpoint::open(&prefix).and_then(|it| it.verify()).is_ok();
                assert_eq!(is_sound, read_all(&prefix).is_ok(), "{path:?} at {at}");
                match read_all(&prefix) {
                    // The index has padding, which nothing reads.
                    Ok(read) => assert!(is_index && read == right, "{path:?} at {at}"),
                    Err(error) => assert!(is_index || error.message().starts_with("the tensor `")),
                }
            }
        }
        std::fs::write(&path, whole).unwrap();
    }
}
