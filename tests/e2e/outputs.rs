//! An output is of the kind that its name promises, replaces only a file, and is no more public than
//! its input.

use crate::harness::{Folder, example};
use std::fs;

const META: &str = r#"meta_info_def { tags: "serve" }
graph_def { node { name: "save" op: "NoOp" } debug_info { files: "model.py" } }
saver_def { restore_op_name: "save" }"#;

fn with_saved_model() -> Folder {
    let folder = Folder::new();
    for name in ["model/variables", "model/assets"] {
        fs::create_dir_all(folder.path(name)).unwrap();
    }
    folder.write("model/saved_model.pbtxt", format!("meta_graphs {{ {META} }}"));
    folder.write("model/variables/variables.index", "weights").write("model/assets/words.txt", "a");
    folder
}

#[test]
fn a_name_that_stands_for_another_kind_is_refused() {
    let (folder, text, graph) = (Folder::new(), example("linear.mlir"), example("linear.pb"));
    fs::create_dir(folder.path("existing")).unwrap();
    let calls: [&[&str]; 12] = [
        &["compile", &text, "-o", "out.onnx"],
        &["compile", &text, "-o", "out.H5"],
        &["compile", &text, "-o", "new/"],
        &["compile", &text, "-o", "existing"],
        &["compile", &graph, "-o", "saved_model.pb"],
        &["opt", &text, "-o", "out.html"],
        &["translate", &graph, "--graphdef-to-mlir", "-o", "out.pb"],
        &["translate", &text, "--mlir-to-graphdef", "-o", "out.mlir"],
        &["to-cpu", &graph, "-o", "new/"],
        &["explain", &text, "-o", "out.mlir"],
        &["reduce", &text, "--test", "true {}", "-o", "out.svg"],
        &["opt", "--list-passes", "-o", "out.pb"],
    ];
    for call in calls {
        assert!(folder.run(call).errors(2).contains("stands for"), "{call:?}");
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1, "{call:?}");
    }
}

#[test]
fn the_name_chooses_the_kind() {
    let folder = with_saved_model();
    folder.run(&["to-cpu", &example("linear.pb"), "-o", "cpu.mlir"]).output();
    assert!(folder.read("cpu.mlir").starts_with("module"));
    folder.run(&["explain", &example("linear.pb"), "-o", "report.json"]).output();
    assert!(folder.read("report.json").starts_with('{'));
    for command in ["translate", "to-cpu"] {
        let notes = folder.run(&[command, "model", "-o", "graph.pbtxt"]).errors(0);
        assert!(folder.read("graph.pbtxt").starts_with("node {") && notes.contains("no saver"));
        folder.run(&[command, "model", "-o", "m.meta.pbtxt"]).output();
        assert!(folder.read("m.meta.pbtxt").starts_with("meta_info_def {"));
    }
}

#[test]
fn a_meta_graph_stays_whole() {
    let folder = Folder::new();
    folder.write("in.pbtxt", META).run(&["translate", "in.pbtxt", "-o", "in.meta"]).output();
    for command in ["translate", "to-cpu", "compile", "opt"] {
        folder.run(&[command, "in.meta", "-o", "out.meta"]).output();
        folder.run(&["translate", "out.meta", "-o", "out.meta.pbtxt"]).output();
        let text = folder.read("out.meta.pbtxt");
        assert!(text.contains(r#"restore_op_name: "save""#), "{command}: {text}");
        assert!(text.contains("model.py"), "{command}: {text}");
    }
    // One that its owner calls .pbtxt stays a MetaGraph under such a name.
    folder.run(&["to-cpu", "in.pbtxt", "-o", "out.pbtxt"]).output();
    assert!(folder.read("out.pbtxt").contains("saver_def"));
}

#[test]
fn no_command_replaces_the_graph_of_a_saved_model() {
    let folder = with_saved_model();
    let (graph, text) = ("model/saved_model.pbtxt", example("linear.mlir"));
    let before = folder.read(graph);
    for command in ["compile", "translate", "opt", "explain", "view", "to-cpu"] {
        for input in ["model", &example("linear.pb")] {
            folder.run(&[command, input, "-o", graph]).errors(2);
        }
    }
    folder.run(&["reduce", &text, "--test", "true {}", "-o", graph]).errors(2);
    folder.run(&["compile", &text, "-o", "model/variables/variables.index"]).errors(2);
    assert_eq!(folder.read(graph), before);
}

#[test]
fn only_the_files_of_a_model_are_copied() {
    let folder = with_saved_model();
    folder.write("model/taxes.pdf", "private").write("model/variables/notes.txt", "private");
    folder.run(&["to-cpu", "model/saved_model.pbtxt", "-o", "cpu/"]).output();
    assert_eq!(folder.read("cpu/assets/words.txt"), "a");
    assert!(!folder.path("cpu/taxes.pdf").exists());
    assert!(!folder.path("cpu/variables/notes.txt").exists());
}

#[test]
fn an_empty_file_is_called_empty() {
    let folder = Folder::new();
    for content in ["", "\r\n", "\u{FEFF}"] {
        folder.write("model.pb", content);
        for command in ["compile", "opt", "translate", "explain", "to-cpu"] {
            let errors = folder.run(&[command, "model.pb", "-o", "out"]).errors(1);
            assert_eq!(errors, "error: model.pb is empty\n");
        }
    }
}

#[test]
fn an_option_without_effect_is_a_wrong_call() {
    let folder = with_saved_model();
    let (text, graph) = (example("linear.mlir"), example("linear.pb"));
    let calls: [&[&str]; 17] = [
        &["compile", &text, "--signature", "serve"],
        &["compile", &text, "--tags", "serve"],
        &["compile", &text, "--dump", "1"],
        &["opt", &text, "--tf-input-arrays=x"],
        &["explain", &text, "--tf-output-arrays=x"],
        &["translate", &text, "--tf-prune-unused-nodes"],
        &["compile", &graph, "--signature", "serve"],
        &["compile", &graph, "--tags", "serve"],
        &["compile", &graph, "--dump", "1"],
        &["opt", &graph, "--split-input-file"],
        &["compile", "model", "--signature", "serve", "--tf-output-arrays=save"],
        &["translate", &graph, "--devices", "/device:CPU:0", "-o", "out.pb"],
        &["compile", &text, "--mlir-print-op-generic", "-o", "out.pb"],
        &["compile", &text, "--mlir-print-ir-after-change"],
        &["compile", &text, "--mlir-print-ir-after", "no-such-pass"],
        &["opt", &text, "--cse", "--mlir-print-ir-before", "inline"],
        &["translate", &text, "--mlir-print-ir-after-all"],
    ];
    for call in calls {
        let run = folder.run(call);
        assert_eq!(run.stdout, "", "{call:?}");
        let errors = run.errors(2);
        assert!(errors.contains("no effect") || errors.contains("nothing to dump"), "{errors}");
    }
}

#[test]
fn devices_have_no_effect_on_a_graph_with_nothing_for_tpus() {
    let folder = Folder::new();
    folder.write("in.pbtxt", r#"node { name: "n" op: "NoOp" }"#);
    let run = folder.run(&["compile", "in.pbtxt", "--devices", "/device:CPU:0", "-o", "out.pb"]);
    assert!(run.errors(2).contains("no effect"));
}

#[cfg(unix)]
mod unix {
    use super::*;
    use crate::harness::ATOLL;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    fn mode(folder: &Folder, name: &str) -> u32 {
        fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777
    }

    fn set_mode(folder: &Folder, name: &str, mode: u32) {
        fs::set_permissions(folder.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// Runs `script` with the binary as `$0` and a small model as `$1`.
    fn shell(folder: &Folder, script: &str) -> std::process::ExitStatus {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, ATOLL, &example("mlp.mlir")]).current_dir(folder.path(""));
        shell.status().unwrap()
    }

    #[test]
    fn links_are_written_through() {
        let folder = with_saved_model();
        fs::create_dir(folder.path("sub")).unwrap();
        symlink("../second.mlir", folder.path("sub/first.mlir")).unwrap();
        symlink("target.mlir", folder.path("second.mlir")).unwrap();
        for _dangling_and_then_not in 0..2 {
            folder.run(&["opt", &example("linear.mlir"), "-o", "sub/first.mlir"]).output();
            assert!(folder.path("sub/first.mlir").is_symlink());
            assert!(folder.path("second.mlir").is_symlink());
            assert!(folder.read("target.mlir").starts_with("module"));
        }
        symlink("converted", folder.path("link")).unwrap();
        folder.run(&["to-cpu", "model", "-o", "link"]).output();
        assert!(folder.path("link").is_symlink() && folder.path("converted/assets").is_dir());

        symlink("circle", folder.path("circle")).unwrap();
        let errors = folder.run(&["opt", &example("linear.mlir"), "-o", "circle"]).errors(1);
        assert!(errors.contains("circle") && folder.path("circle").is_symlink());
        symlink("model/saved_model.pbtxt", folder.path("trap.mlir")).unwrap();
        folder.run(&["opt", &example("linear.mlir"), "-o", "trap.mlir"]).errors(2);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn streams_are_appended_to() {
        let folder = Folder::new();
        symlink("/proc/self/fd/1", folder.path("one")).unwrap();
        symlink("/proc/self/fd/7", folder.path("seven")).unwrap();
        let script = r#"set -e; echo old > log; mkfifo fifo; ln -s fifo to_fifo
            "$0" opt "$1" -o one >> log; "$0" opt "$1" -o seven 7>> log
            cat fifo >> log & "$0" opt "$1" -o to_fifo; wait; test -p fifo -a -L to_fifo -a -L one"#;
        assert!(shell(&folder, script).success());
        let once = folder.run(&["opt", &example("mlp.mlir")]).output();
        assert!(folder.read("log") == format!("old\n{once}{once}{once}"));
    }

    #[test]
    fn modes_are_never_widened() {
        let folder = with_saved_model();
        let modes = [
            ("model/saved_model.pbtxt", 0o600),
            ("model/variables/variables.index", 0o640),
            ("model/variables", 0o750),
            ("model", 0o700),
        ];
        for (name, bits) in modes {
            set_mode(&folder, name, bits);
        }
        folder.write("old.mlir", "old");
        set_mode(&folder, "old.mlir", 0o640);
        let script = r#"set -e; umask 0; "$0" to-cpu model -o cpu; "$0" translate model -o m.meta
            "$0" view model -o m.html; "$0" opt "$1" -o old.mlir"#;
        assert!(shell(&folder, script).success());
        for (name, bits) in modes {
            assert_eq!(mode(&folder, &name.replacen("model", "cpu", 1)), bits, "{name}");
        }
        assert_eq!(
            ["m.meta", "m.html", "old.mlir"].map(|n| mode(&folder, n)),
            [0o600, 0o600, 0o640]
        );
    }

    #[test]
    fn a_link_out_of_a_model_is_followed_only_for_what_loading_needs() {
        let folder = with_saved_model();
        let assets = r#"asset_file_def { filename: "vocabulary" }"#;
        folder.write("model/saved_model.pbtxt", format!("meta_graphs {{ {META} {assets} }}"));
        folder.write("blob", "cached");
        for name in ["variables/variables.data-00000-of-00001", "assets/vocabulary", "assets/key"] {
            symlink(folder.path("blob"), folder.path("model").join(name)).unwrap();
        }
        assert!(folder.run(&["to-cpu", "model", "-o", "cpu"]).errors(0).contains("assets/key"));
        fs::remove_file(folder.path("blob")).unwrap();
        assert_eq!(folder.read("cpu/variables/variables.data-00000-of-00001"), "cached");
        assert_eq!(folder.read("cpu/assets/vocabulary"), "cached");
        assert!(folder.path("cpu/assets/key").symlink_metadata().is_err());
    }

    /// The limit on a file's size raises a signal in the middle of writing, every time.
    #[test]
    fn a_signal_leaves_no_temporary_file() {
        let folder = with_saved_model();
        folder.write("model/variables/variables.index", vec![0; 1 << 20]);
        for call in [r#"opt "$1" -o out.mlir"#, "to-cpu model -o cpu"] {
            let status = shell(&folder, &format!(r#"ulimit -c 0; ulimit -f 8; exec "$0" {call}"#));
            assert!(status.signal().is_some(), "{call}: {status}");
            assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1, "{call}");
        }
    }
}
