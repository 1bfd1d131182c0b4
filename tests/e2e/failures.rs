//! A file that cannot be read or written gets a plain message, and nothing is left half written.

use crate::harness::{ATOLL, Folder, example};
use std::fs;
use std::process::{Command, Stdio};

#[test]
fn a_missing_file_or_folder_is_named() {
    let folder = Folder::new();
    assert!(folder.run(&["opt", "no.mlir"]).errors(1).starts_with("error: cannot read no.mlir: "));
    let errors = folder.run(&["opt", &example("linear.mlir"), "-o", "no/out.mlir"]).errors(1);
    assert!(errors.starts_with("error: cannot write no/out.mlir: "), "{errors}");
    assert_eq!(errors.lines().count(), 1);
}

#[test]
fn a_closed_pipe_gets_one_line() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(ATOLL);
    // More than a pipe holds, in case a test on another thread has inherited the reader for a moment.
    let folder = Folder::new();
    folder.write("in", format!("module attributes {{a.b = \"{}\"}} {{}}", "x".repeat(1 << 21)));
    command.arg("opt").arg(folder.path("in")).stdout(writer).stderr(Stdio::piped());
    let output = command.output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(errors.starts_with("error: cannot write standard output: "), "{errors}");
    assert_eq!((output.status.code(), errors.lines().count()), (Some(1), 1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::new();
    folder.write("out.mlir", "old");
    // With the signal ignored, a write past the size limit fails as one to a full disk does.
    let script = r#"trap "" XFSZ; ulimit -f 1; exec "$0" opt "$1" -o out.mlir"#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, ATOLL, &example("mlp.mlir")]).current_dir(folder.path(""));
    let output = shell.output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(errors.starts_with("error: cannot write out.mlir: "), "{errors}");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(folder.read("out.mlir"), "old");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn rejected_input_leaves_the_old_file() {
    let folder = Folder::new();
    folder.write("bad.mlir", "func.func @f(").write("out.mlir", "old");
    for command in ["opt", "translate", "compile"] {
        folder.run(&[command, "bad.mlir", "-o", "out.mlir"]).errors(1);
        assert_eq!(folder.read("out.mlir"), "old");
    }
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let folder = Folder::new();
    let path = folder.write("out.mlir", "old").path("out.mlir");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let errors = folder.run(&["opt", &example("linear.mlir"), "-o", "out.mlir"]).errors(1);
    assert_eq!(errors, "error: cannot write out.mlir: it is read-only\n");
    assert_eq!(folder.read("out.mlir"), "old");
}

#[test]
fn an_op_that_uses_a_value_from_its_own_region_is_refused() {
    let text = "func.func @f() {
      tf_device.replicate(%x as %x: tensor<f32>) {n = 2 : i32} { tf_device.return }
      return
    }";
    let errors = crate::harness::atoll(&["opt"], text).errors(1);
    assert!(errors.contains("`tf_device.replicate` uses operand 0"), "{errors}");
}

#[test]
fn an_attribute_with_no_name_is_refused() {
    for attr in
        ["value { i: 1 }", r#"key: "l" value { list { func { attr { value { i: 1 } } } } }"#]
    {
        let graph = format!(r#"node {{ name: "a" op: "NoOp" attr {{ {attr} }} }}"#);
        let errors = crate::harness::atoll(&["opt"], &graph).errors(1);
        assert!(errors.contains("node `a`") && errors.contains("no name"), "{errors}");
    }
}
