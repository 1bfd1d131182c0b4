//! The corners of the binary and the text format.

use atoll_proto::{
    AttrValue, Encoding, Error, Format, FunctionDef, GraphDef, MAX_DEPTH, Message, MetaGraphDef,
    NodeDef, SavedModel, detect,
};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

const MODEL: &str = r#"
# Something of each kind.
meta_graphs {
  meta_info_def { tags: ["serve", 'tpu'] stripped_op_list { op { name: "Custom" is_stateful: t } } }
  graph_def <
    node { name: "c" op: "Const" attr { key: "value" value { tensor {
      dtype: DT_FLOAT tensor_shape { dim { size: 0x3 } } float_val: [1.5e-3f, -inf, .5] } } } };
    node [{ name: "n" "\303\251\u00e9\ud83d\ude00" op: "NoOp" input: "^c" 77: 5 78 { 1: "x" } }]
    library { function { signature { name: "f" } arg_attr { key: 017 value {} } } }
    versions { producer: 134, bad_consumers: -1 }
  >
  collection_def { key: "saved_model_assets" value { any_list { value {
    [type.googleapis.com/tensorflow.AssetFileDef] { filename: "words.txt" } } } } }
}"#;

fn field(number: u8, payload: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2, payload.len() as u8], payload].concat()
}

fn value(text: &str) -> String {
    match AttrValue::parse(text.as_bytes()) {
        Ok(value) => value.to_compact_text().unwrap(),
        Err(Error::Syntax { column, problem, .. }) => format!("{column}: {problem}"),
        Err(other) => other.to_string(),
    }
}

#[test]
fn text_is_read_in_each_spelling_and_written_in_one() {
    let model = SavedModel::parse(MODEL.as_bytes()).unwrap();
    let text = model.to_text().unwrap();
    insta::assert_snapshot!(text);
    assert_eq!(SavedModel::parse(text.as_bytes()).unwrap(), model);
    assert_eq!(SavedModel::decode(model.encode().into()).unwrap(), model);
}

#[test]
fn assets_are_found_in_a_collection() {
    let assets = SavedModel::parse(MODEL.as_bytes()).unwrap().meta_graphs[0].assets();
    assert_eq!(Vec::from_iter(assets.iter().map(|asset| &asset.filename)), ["words.txt"]);
}

#[test]
fn bad_text_is_refused_where_it_is() {
    let refused = [
        "tensor { int_val: 4294967297 }",
        "i: 9223372036854775808",
        "i: 1.0",
        "f: 0x10",
        "b: 2",
        "type: DT_FLOAT64",
        "i: 1 s: 'x'",
        "shape {} shape {}",
        "shap {}",
        "shape { dim { size 1 } }",
        "shape { dim {",
        r"s: '\q'",
        "s: 'open",
        r"placeholder: '\377'",
    ];
    insta::assert_snapshot!(refused.map(|text| format!("{text}\n  {}\n", value(text))).concat());
}

#[test]
fn floats_are_written_with_the_digits_that_they_need() {
    let list = value("list { f: [0.1, 16777216, 1e-7, 3.1415927, -0.0, nan, 1e39] }");
    assert_eq!(list, "list { f: 0.1 f: 16777216 f: 1e-07 f: 3.14159274 f: -0 f: nan f: inf }");
}

#[test]
fn a_message_given_twice_is_merged() {
    let list = [field(1, b"\x18\x01"), field(1, b"\x18\x02")].concat();
    let entry = [field(1, b"a"), field(2, &list)].concat();
    let node = NodeDef::decode_slice(&field(5, &entry)).unwrap();
    assert_eq!(node.attr["a"].decode().unwrap().to_compact_text().unwrap(), "list { i: 1 i: 2 }");
    assert_eq!(
        node.to_compact_text().unwrap(),
        r#"attr { key: "a" value { list { i: 1 i: 2 } } }"#
    );
}

#[test]
fn unknown_fields_and_groups_are_kept() {
    let bytes = field(1, &[&field(1, b"n")[..], b"\x70\x01\x7B\x08\x01\x7C"].concat());
    let graph = GraphDef::decode_slice(&bytes).unwrap();
    assert_eq!(graph.encode(), bytes);
    let text = graph.to_compact_text().unwrap();
    assert_eq!(text, r#"node { name: "n" 14: 1 15 { 1: 1 } }"#);
    assert_eq!(GraphDef::parse(text.as_bytes()).unwrap().encode(), bytes);
}

#[test]
fn the_content_tells_the_format_in_any_order_of_fields() {
    let model = SavedModel::parse(MODEL.as_bytes()).unwrap();
    let meta: &MetaGraphDef = &model.meta_graphs[0];
    let function: &FunctionDef = &FunctionDef::parse(
        br#"signature { name: "f" input_arg { name: "x" type: DT_FLOAT } } ret { key: "y" value: "x" }"#,
    )
    .unwrap();
    let version_first = [&b"\x18\x05"[..], &meta.graph_def.encode()].concat();
    for (format, bytes) in [
        (Format::SavedModel, model.encode()),
        (Format::MetaGraph, meta.encode()),
        (Format::GraphDef, meta.graph_def.encode()),
        (Format::GraphDef, version_first),
        (Format::Function, function.encode()),
    ] {
        assert_eq!(detect(&bytes), Some((format, Encoding::Binary)));
    }
    assert_eq!(detect(MODEL.as_bytes()), Some((Format::SavedModel, Encoding::Text)));
    assert_eq!(detect(b"func.func @main() { return }"), None);
}

#[test]
fn nesting_is_limited() {
    let text = "func { attr { value { ".repeat(MAX_DEPTH);
    assert!(value(&text).ends_with("messages nest deeper than the limit of 100"));
}

#[test]
fn a_tensor_shares_the_bytes_of_its_message() {
    let text = format!("tensor {{ tensor_content: '{}' }}", "a".repeat(100));
    let bytes = atoll_proto::Bytes::from(AttrValue::parse(text.as_bytes()).unwrap().encode());
    let Some(atoll_proto::attr_value::Value::Tensor(tensor)) =
        AttrValue::decode(bytes.clone()).unwrap().value
    else {
        panic!("it is a tensor");
    };
    assert!(bytes.as_ptr_range().contains(&tensor.tensor_content.as_ptr()));
}

/// Copies of `original` with a few bytes cut, repeated or replaced by those of `alphabet`.
fn mutants(original: &[u8], alphabet: &[u8], count: usize) -> Vec<Vec<u8>> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut below = |limit: usize| random.next_u32() as usize % limit;
    let mut all = vec![original.to_vec(); count];
    for bytes in &mut all {
        for _ in 0..=below(3) {
            let start = below(bytes.len());
            let range = start..bytes.len().min(start + below(12));
            let new = match below(3) {
                0 => Vec::new(),
                1 => bytes[range.clone()].repeat(2),
                _ => vec![alphabet[below(alphabet.len())]],
            };
            bytes.splice(range, new);
        }
    }
    all
}

/// The text of `model` must be read as a model with the same text.
fn check_text(model: &SavedModel) {
    // An attribute is checked only when it is read, so a damaged one has no text.
    if let Ok(text) = model.to_text() {
        match SavedModel::parse(text.as_bytes()) {
            Ok(again) => assert_eq!(again.to_text().unwrap(), text),
            Err(error) => assert!(error.to_string().ends_with("must be UTF-8"), "{error}\n{text}"),
        }
    }
}

#[test]
fn damaged_text_is_refused_with_a_place_or_is_read_back() {
    let mut read = 0;
    for text in mutants(MODEL.as_bytes(), b"{}<>[]:;,#\n\"'\\-.0179xeEu/ \xFF\0", 3000) {
        match SavedModel::parse(&text) {
            Ok(model) => {
                check_text(&model);
                read += 1;
            }
            Err(Error::Syntax { line, column, .. }) => {
                let line = text.split(|&byte| byte == b'\n').nth(line as usize - 1).unwrap();
                assert!(column as usize <= line.len() + 1, "{}", text.escape_ascii());
            }
            Err(error) => assert_eq!(error, Error::Damaged, "{}", text.escape_ascii()),
        }
    }
    assert!(read > 100, "only {read} mutants are valid");
}

#[test]
fn damaged_bytes_are_refused_or_are_read_back() {
    let original = SavedModel::parse(MODEL.as_bytes()).unwrap().encode();
    let mut read = 0;
    for bytes in mutants(&original, &Vec::from_iter(0..=u8::MAX), 3000) {
        detect(&bytes);
        if let Ok(model) = SavedModel::decode(bytes.into()) {
            assert_eq!(SavedModel::decode(model.encode().into()).unwrap(), model);
            check_text(&model);
            read += 1;
        }
    }
    assert!(read > 100, "only {read} mutants are valid");
}
