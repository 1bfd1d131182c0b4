use crate::{graph, imported, inferring};
use atoll_graphdef::{Encoding, ExportOptions, Format, ImportOptions, detect, export};

const COUNTER: &str = r#"
    bump AssignAddVariableOp total size | dtype=f32
    size Abs x | T=f32
    label StringFormat size | T=list { type: DT_FLOAT }
    total VarHandleOp | dtype=f32 | shape=shape {} | shared_name=s: "total"
    x Placeholder | dtype=f32 | shape=shape {}"#;

fn written(format: Format, encoding: Encoding) -> Vec<u8> {
    let mut options = ExportOptions::default();
    options.format = format;
    export(&imported(graph(COUNTER), &ImportOptions::default()).unwrap(), &options)
        .unwrap()
        .to_bytes(encoding)
        .unwrap()
}

#[test]
fn placeholders_and_stateful_nodes_make_the_signature() {
    insta::assert_snapshot!(imported(graph(COUNTER), &inferring()).unwrap());
}

#[test]
fn every_format_is_recognized_and_holds_the_same_graph() {
    let read = |bytes| imported(bytes, &inferring()).unwrap().to_string();
    let first = read(written(Format::GraphDef, Encoding::Binary));
    assert!(first.contains(r#"control_outputs = "total,bump""#), "{first}");
    for format in [Format::GraphDef, Format::MetaGraph, Format::SavedModel] {
        for encoding in [Encoding::Binary, Encoding::Text] {
            let bytes = written(format, encoding);
            assert_eq!(detect(&bytes), Some((format, encoding)));
            assert_eq!(read(bytes), first);
        }
    }
}

#[test]
fn errors_name_the_node() {
    let error = imported(graph("size Abs missing | T=f32"), &inferring()).err().unwrap();
    assert_eq!(error.loc().node_name().unwrap(), "size");
    assert!(error.message().contains("missing"), "{error}");
}

#[test]
fn a_file_cut_inside_a_node_is_refused() {
    let bytes = written(Format::GraphDef, Encoding::Binary);
    let inside = bytes.windows(3).position(|window| window == b"Abs").unwrap();
    let error = imported(&bytes[..inside], &inferring()).err().unwrap();
    assert!(error.message().contains("cut short"), "{error}");
}
