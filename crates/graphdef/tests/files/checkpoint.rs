//! Checkpoints are read back as they were written, and damage is noticed.

use atoll_graphdef::checkpoint::{Checkpoint, CheckpointWriter, Slice};
use atoll_proto::{DataType, Message, TensorProto, TensorShapeProto};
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
    let text = r#"dtype: DT_VARIANT tensor_shape {} variant_val { type_name: "t" metadata: "m" }"#;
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
