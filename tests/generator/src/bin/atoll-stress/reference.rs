//! A long-lived `tf-ref --serve`, which is started again whenever TensorFlow crashes or hangs.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;
use std::{fs, thread};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(30);

const OPTIONS: &str = "--mlir-print-op-generic\t--mlir-disable-threading";

pub(crate) struct Reference {
    program: PathBuf,
    folder: TempDir,
    server: Option<Server>,
}

/// How a call of TensorFlow ended.
pub(crate) enum Answer {
    /// With what it wrote.
    Done(Vec<u8>),
    Rejected(String),
    /// It has no such flag.
    Unknown,
    Crashed,
}

struct Server {
    process: Child,
    statuses: Receiver<String>,
}

impl Reference {
    pub(crate) fn new(program: &Path) -> io::Result<Reference> {
        Ok(Reference { program: program.to_owned(), folder: tempfile::tempdir()?, server: None })
    }

    /// Runs `flags` on `input`.
    pub(crate) fn run(&mut self, input: &[u8], flags: &[String]) -> io::Result<Answer> {
        fs::write(self.folder.path().join("in.mlir"), input)?;
        self.call(&format!("in.mlir\t--{}\t{OPTIONS}\t-o\ttheirs.mlir", flags.join("\t--")))
    }

    /// The first ops in which `ours` differs from `theirs`, unless it is the same program.
    pub(crate) fn difference(&mut self, theirs: &[u8], ours: &[u8]) -> io::Result<Option<String>> {
        if theirs.trim_ascii() == ours.trim_ascii() {
            return Ok(None);
        }
        fs::write(self.folder.path().join("theirs.mlir"), theirs)?;
        fs::write(self.folder.path().join("ours.mlir"), ours)?;
        Ok(match self.call("theirs.mlir\t--mlir-disable-threading\t--equivalent-to=ours.mlir")? {
            Answer::Done(_) => None,
            Answer::Rejected(report) => Some(report),
            Answer::Unknown | Answer::Crashed => {
                Some("tf-ref could not compare the results".into())
            }
        })
    }

    fn call(&mut self, arguments: &str) -> io::Result<Answer> {
        let server = match &mut self.server {
            Some(server) => server,
            none => none.insert(Server::start(&self.program)?),
        };
        let (folder, errors) = (self.folder.path().display(), self.folder.path().join("errors"));
        let requests = server.process.stdin.as_mut().expect("standard input is a pipe");
        requests.write_all(format!("{folder}\t{}\t{arguments}\n", errors.display()).as_bytes())?;
        Ok(match server.statuses.recv_timeout(PATIENCE).as_deref() {
            Ok("0") => Answer::Done(fs::read(self.folder.path().join("theirs.mlir"))?),
            Ok("1") => Answer::Rejected(String::from_utf8_lossy(&fs::read(errors)?).into_owned()),
            Ok("2") => Answer::Unknown,
            Ok(_) => Answer::Crashed,
            Err(_) => {
                self.server = None;
                Answer::Crashed
            }
        })
    }
}

impl Server {
    fn start(program: &Path) -> io::Result<Server> {
        let mut command = Command::new(program);
        // With oneDNN, folded values would depend on the processor.
        command.env("TF_ENABLE_ONEDNN_OPTS", "0");
        let mut process =
            command.arg("--serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(process.stdout.take().expect("standard output is a pipe"));
        let (sender, statuses) = channel();
        thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                if sender.send(line).is_err() {
                    break;
                }
            }
        });
        Ok(Server { process, statuses })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
