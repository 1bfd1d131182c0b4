//! Files as people save them give the same result as clean ones, and other files are named.

use crate::harness::{Folder, atoll, example};
use std::fs;

fn opt(content: impl AsRef<[u8]>) -> String {
    Folder::new().write("in", content).run(&["opt", "in"]).output()
}

fn utf16(text: &str, encode: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{FEFF}".encode_utf16().chain(text.encode_utf16()).flat_map(encode).collect()
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let folder = Folder::new();
    folder.run(&["translate", &example("linear.pb"), "-o", "linear.pbtxt"]).output();
    for text in [fs::read_to_string(example("linear.mlir")).unwrap(), folder.read("linear.pbtxt")] {
        let (clean, windows) = (opt(&text), text.replace('\n', "\r\n"));
        assert_eq!(opt(format!("\u{FEFF}{text}")), clean);
        assert_eq!(opt(&windows), clean);
        assert_eq!(opt(utf16(&windows, u16::to_le_bytes)), clean);
        assert_eq!(opt(utf16(&text, u16::to_be_bytes)), clean);
        assert_eq!(opt(text.trim_end()), clean);
    }
}

#[test]
fn an_error_in_utf16_shows_its_line() {
    let text = utf16("func.func @f() {\r\n  return %größe : i32\r\n}", u16::to_le_bytes);
    let errors = Folder::new().write("in", &text).run(&["opt", "in"]).errors(1);
    assert!(errors.contains("`%größe` is never defined") && errors.contains("in:2:10"), "{errors}");
    let errors = Folder::new().write("in", &text[..9]).run(&["opt", "in"]).errors(1);
    assert!(errors.contains("UTF-16 text, but is damaged"), "{errors}");
}

#[test]
fn names_need_not_be_ascii() {
    let graph = r#"node { name: "größe/模型" op: "NoOp" }"#;
    let folder = Folder::new();
    folder.write("модель 1.pbtxt", graph);
    folder.run(&["translate", "модель 1.pbtxt", "--mlir-print-debuginfo", "-o", "é.mlir"]).output();
    folder.run(&["translate", "é.mlir", "-o", "é.pb"]).output();
    assert!(
        String::from_utf8_lossy(&fs::read(folder.path("é.pb")).unwrap()).contains("größe/模型")
    );
    assert_eq!(opt("func.func private @größe()"), opt(r#"func.func private @"gr\C3\B6\C3\9Fe"()"#));
}

const FIRST: &str = "module {\n  func.func private @first()\n}\n";
const SECOND: &str = "module {\n  func.func private @second()\n}\n";

#[test]
fn a_dump_is_read_with_its_header_and_the_log_around_it() {
    for header in [
        "// -----// IR Dump After CSE (cse) //----- //",
        "// *** IR Dump After CSE ***",
        "*** IR Dump After CSE ***",
        "I0000 00:00:1700000000.0 bridge.cc:1] Running\n// -----// IR Dump Before CSE //----- //",
    ] {
        assert_eq!(opt(format!("{header}\n{FIRST}\n\nEpoch 1/5\n")), opt(FIRST), "{header}");
    }
}

#[test]
fn opt_takes_every_dump_and_other_commands_take_one() {
    let header = |pass| format!("// -----// IR Dump After {pass} //----- //\r\n");
    let text = format!("{}{FIRST}\n{}{SECOND}", header("CSE (cse)"), header("Inliner (inline)"));
    assert_eq!(opt(&text), format!("{}// -----\n{}", opt(FIRST), opt(SECOND)));
    assert_eq!(atoll(&["opt", "--dump", "2"], &text).output(), opt(SECOND));

    let run = atoll(&["translate"], &text);
    assert!(run.stderr.contains("holds 2 dumps; reading the first, After CSE (cse)\n"), "{run:?}");
    assert_eq!(run.output(), FIRST);
    assert_eq!(atoll(&["translate", "--dump=2"], &text).output(), SECOND);
    assert!(atoll(&["translate", "--dump=3"], &text).errors(2).contains("there is no dump 3"));

    let errors = atoll(&["opt"], &text.replace("@second()", "@second(")).errors(1);
    assert!(errors.contains("<stdin>:8:29"), "{errors}");
}

#[test]
fn dumps_of_different_functions_make_one_module() {
    let (f, g) =
        ("func.func @f() {\n  call @g() : () -> ()\n  return\n}\n", "func.func private @g()\n");
    let header = "*** IR Dump After CSE ***\n";
    assert_eq!(opt(format!("{header}{f}{header}{g}")), opt(format!("{f}{g}")));
    assert_eq!(opt(format!("{header}{g}{header}{g}")).matches("// -----").count(), 1);
}

#[test]
fn compile_refuses_modules_that_were_joined() {
    let errors = atoll(&["compile", "-"], &format!("{FIRST}{SECOND}")).errors(1);
    assert!(errors.contains("a second module starts here") && errors.contains(":4:1"), "{errors}");
}

#[test]
fn older_spellings_mean_what_they_did() {
    let older = r#"module attributes {tf.versions = {producer = 27 : i32}}  {
  builtin.func @declared(tensor<!tf.complex64>, tensor<!tf.uint8>)
  "func"() ( {
    "std.return"() : () -> ()
  }) {sym_name = "generic", type = () -> ()} : () -> ()
  func @f(%v: tensor<*x!tf.resource<tensor<!tf.string>>>, %x: tensor<f32>) -> tensor<*xf32>
      attributes {sym_visibility = "private"} {
    %one = constant dense<1> : tensor<i32>
    %two = "std.constant"() {value = 2 : i32} : () -> i32
    %g = constant @generic : () -> ()
    %big = "tf.Const"() {value = opaque<"_", "0xDEADBEEF"> : tensor<999xf32>} : () -> tensor<999xf32>
    %q = "tf.Const"() {value = opaque<"tf", "0x7466"> : tensor<!tf.qint8>} : () -> tensor<!tf.qint8>
    "tf.Custom"() {shape = #tf.shape<2x?>, f = #tf.func<@generic, {}>} : () -> ()
    tf_device.replicate([%x, %x] as %y: tensor<f32>) {n = 2 : i32, operand_segment_sizes = dense<[2, 0]> : vector<2xi32>} {
      tf_device.return
    }
    %cast = "std.tensor_cast"(%x) : (tensor<f32>) -> tensor<*xf32>
    br ^next
  ^next:  // pred: ^bb0
    std.return %cast : tensor<*xf32>
  }
  "module_terminator"() : () -> ()
}"#;
    let today = r#"module attributes {tf.versions = {producer = 27 : i32}} {
  func.func private @declared(tensor<complex<f32>>, tensor<ui8>)
  func.func @generic() { return }
  func.func private @f(%v: tensor<*x!tf_type.resource<tensor<!tf_type.string>>>, %x: tensor<f32>) -> tensor<*xf32> {
    %one = arith.constant dense<1> : tensor<i32>
    %two = arith.constant 2 : i32
    %g = func.constant @generic : () -> ()
    %big = "tf.Const"() <{value = dense_resource<__elided__> : tensor<999xf32>}> : () -> tensor<999xf32>
    %q = "tf.Const"() <{value = #tf_type<tensor_proto : "0x7466"> : tensor<!tf_type.qint8>}> : () -> tensor<!tf_type.qint8>
    "tf.Custom"() {shape = #tf_type.shape<2x?>, f = #tf_type.func<@generic, {}>} : () -> ()
    tf_device.replicate([%x, %x] as %y: tensor<f32>) {n = 2 : i32} {
      tf_device.return
    }
    %cast = tensor.cast %x : tensor<f32> to tensor<*xf32>
    cf.br ^next
  ^next:
    return %cast : tensor<*xf32>
  }
}"#;
    assert_eq!(opt(older), opt(today));
}

#[test]
fn elided_constants_are_carried_through_and_never_merged_away() {
    let text = r#"func.func @main() -> tensor<999xf32> {
      %a = "tf.Const"() {value = dense_resource<__elided__> : tensor<999xf32>} : () -> tensor<999xf32>
      %b = "tf.Neg"(%a) : (tensor<999xf32>) -> tensor<999xf32>
      return %b : tensor<999xf32>
    }"#;
    let output = atoll(&["opt", "--canonicalize", "--cse"], text).output();
    assert!(output.contains("dense_resource<__elided__>") && output.contains("tf.Neg"), "{output}");
}

#[test]
fn other_kinds_of_file_are_named_with_what_to_do() {
    let index = b"\0\0\x06\x08\x01\x57\xFB\x80\x8B\x24\x75\x47\xDB";
    let files: [(&str, &[u8], &str, &str); 7] = [
        ("m.h5", b"\x89HDF\r\n\x1A\n\0", "an HDF5 file", "model.export"),
        ("m.keras", b"PK\x03\x04", "a ZIP archive", "model.export"),
        ("m.pb.gz", b"\x1F\x8B\x08", "compressed", "unpack"),
        (
            "m.pb",
            b"version https://git-lfs.github.com/spec/v1\n",
            "a Git LFS pointer",
            "git lfs pull",
        ),
        ("ckpt-1.index", index, "a TensorFlow checkpoint", ".meta"),
        ("ckpt-1.data-00000-of-00001", b"\0\0\x80?", "a TensorFlow checkpoint", ".meta"),
        ("checkpoint", b"model_checkpoint_path: \"ckpt-1\"", "a TensorFlow checkpoint", ".meta"),
    ];
    let folder = Folder::new();
    for (name, content, kind, advice) in files {
        let errors = folder.write(name, content).run(&["compile", name]).errors(1);
        assert!(
            errors.contains(&format!("{name} is {kind}")) && errors.contains(advice),
            "{errors}"
        );
    }
    for path in ["ckpt-1", "."] {
        assert!(folder.run(&["compile", path]).errors(1).contains("is a TensorFlow checkpoint"));
    }
}
