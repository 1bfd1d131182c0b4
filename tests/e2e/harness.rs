//! Runs the binary in a folder of its own.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The path of the binary.
pub(crate) const ATOLL: &str = env!("CARGO_BIN_EXE_atoll-under-test");

/// The release build that `ATOLL_RELEASE` names, to run instead, with 10 s and 2 GB for each call.
pub(crate) fn optimized() -> Option<OsString> {
    std::env::var_os("ATOLL_RELEASE")
}

/// The path of a file in `examples/`.
pub(crate) fn example(name: &str) -> String {
    project_file("examples").join(name).to_str().unwrap().to_owned()
}

/// The path of a file, given from the project's root.
pub(crate) fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// Runs `atoll` with `input` on standard input.
pub(crate) fn atoll(arguments: &[&str], input: &str) -> Run {
    Folder::new().run_with(arguments, input.as_bytes())
}

/// A temporary working directory.
pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Folder {
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Run {
        self.run_with(arguments, b"")
    }

    pub(crate) fn run_with(&self, arguments: &[&str], input: &[u8]) -> Run {
        let mut command = Command::new(ATOLL);
        if let Some(optimized) = optimized() {
            command = Command::new("sh");
            command.args(["-c", r#"ulimit -t 10 && ulimit -d 2000000 && exec "$0" "$@""#]);
            command.arg(optimized);
        }
        command.args(arguments).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A wrong call ends before it reads its input.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        Run {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// What a run of the binary left.
#[derive(Debug)]
pub(crate) struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Standard output, if the run succeeded.
    #[track_caller]
    pub(crate) fn output(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Standard error, if the run ended with `status`.
    #[track_caller]
    pub(crate) fn errors(self, status: i32) -> String {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self.stderr
    }
}
