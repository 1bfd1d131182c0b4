//! Runs the user's shell command on a candidate.

use crate::error::{Error, ErrorKind, Result};
use crate::interrupt::is_interrupted;
use std::fs::File;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{io, process};

/// Holds the file's name, which so never becomes part of the script.
const VARIABLE: &str = "ATOLL_CANDIDATE";

/// How many of the last lines that a failing command wrote are shown.
const LINES_SHOWN: usize = 10;

pub(super) struct Command {
    script: String,
    folder: tempfile::TempDir,
    candidate: PathBuf,
}

impl Command {
    /// A command for candidates whose names end in `extension`.
    pub(super) fn new(text: &str, extension: &str) -> Result<Command> {
        if !text.contains("{}") {
            return Err(Error::usage(
                "the test needs {} where the file's name goes, as in --test 'grep -q tf.Abs {}'",
            ));
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder
            .prefix("atoll-reduce-")
            .tempdir()
            .map_err(|error| Error::io("cannot make a temporary folder", &error))?;
        let candidate = folder.path().join(format!("candidate.{extension}"));
        Ok(Command { script: with_variable(text), folder, candidate })
    }

    pub(super) fn passes(&self, bytes: &[u8]) -> Result<bool> {
        Ok(self.run(bytes)?.success())
    }

    /// Fails, with the reason and what the command wrote, unless `bytes` pass.
    pub(super) fn expect_to_pass(&self, bytes: &[u8]) -> Result {
        let status = self.run(bytes)?;
        let mut message = match status.code() {
            Some(0) => return Ok(()),
            Some(126 | 127) => format!("the test command cannot run ({status})"),
            _ => format!(
                "the input does not pass the test ({status}), so there is nothing to reduce"
            ),
        };
        let log = std::fs::read(self.log()).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        for line in log.lines().skip(log.lines().count().saturating_sub(LINES_SHOWN)) {
            message.extend("\n  | ".chars().chain(line.chars().take(200)));
        }
        Err(Error::new(ErrorKind::Rejected, message))
    }

    fn run(&self, bytes: &[u8]) -> Result<ExitStatus> {
        self.try_run(bytes).map_err(|error| Error::io("the test command cannot run", &error))
    }

    fn try_run(&self, bytes: &[u8]) -> io::Result<ExitStatus> {
        std::fs::write(&self.candidate, bytes)?;
        let log = File::create(self.log())?;
        let mut shell = process::Command::new("sh");
        shell.arg("-c").arg(&self.script).env(VARIABLE, &self.candidate);
        let mut child = shell.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?;
        let start = Instant::now();
        loop {
            if is_interrupted() {
                child.kill()?;
                child.wait()?;
                // A command that was cut short has shown nothing, whatever its status.
                return Err(io::ErrorKind::Interrupted.into());
            }
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            std::thread::sleep(
                (start.elapsed() / 10).clamp(Duration::from_micros(200), Duration::from_millis(50)),
            );
        }
    }

    fn log(&self) -> PathBuf {
        self.folder.path().join("log")
    }
}

/// Replaces each `{}` with the variable, as one word whatever quotes it stands in.
fn with_variable(text: &str) -> String {
    let (mut script, mut open) = (String::new(), Vec::new());
    let mut chars = text.chars().peekable();
    while let Some(next) = chars.next() {
        let inside = open.last().copied();
        if next == '{' && chars.next_if_eq(&'}').is_some() {
            script += &match inside {
                Some('\'') => format!("'\"${VARIABLE}\"'"),
                Some('"') => format!("${{{VARIABLE}}}"),
                _ => format!("\"${VARIABLE}\""),
            };
            continue;
        }
        script.push(next);
        match (inside, next) {
            (Some('\''), '\'') | (Some('"'), '"') | (Some('('), ')') | (Some('`'), '`') => {
                _ = open.pop()
            }
            (Some('\''), _) => {}
            (_, '\\') => script.extend(chars.next()),
            (_, '$') if chars.next_if_eq(&'(').is_some() => {
                script.push('(');
                open.push('(');
            }
            (Some('"'), '\'' | '(') => {}
            (_, '\'' | '"' | '(' | '`') => open.push(next),
            _ => {}
        }
    }
    script
}
