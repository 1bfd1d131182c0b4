//! Device names, such as `/job:worker/replica:0/task:1/device:TPU:3`.

use crate::prelude::*;
use std::fmt;

/// The `device` attribute of `op`, unless that is empty, which leaves the choice open.
pub fn assigned_device(ir: &Body, op: impl Into<Op>) -> Option<&Bytes> {
    ir.bytes_attr(op, DEVICE).filter(|device| !device.is_empty())
}

/// The parts of a device name. One that is left out, or written `*`, is `None`.
///
/// Names sort by job, replica, task, kind and index, in that order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct DeviceName<'a> {
    /// The job, such as `worker`.
    pub job: Option<&'a str>,
    /// The replica of the job.
    pub replica: Option<u32>,
    /// The task of the replica.
    pub task: Option<u32>,
    /// The kind of device, such as `CPU` or `TPU`.
    pub kind: Option<&'a str>,
    /// Which of the task's devices of that kind.
    pub index: Option<u32>,
}

impl<'a> DeviceName<'a> {
    /// Reads a full or partial name. The old spellings `/cpu:0` and `/gpu:0` are understood.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut name = DeviceName::default();
        if text.is_empty() || text == "/" {
            return Some(name);
        }
        for part in text.strip_prefix('/')?.split('/') {
            match part.split_once(':')? {
                ("job", job) => name.job = word(job)?,
                ("replica", replica) => name.replica = number(replica)?,
                ("task", task) => name.task = number(task)?,
                ("device", device) => {
                    let (kind, index) = device.split_once(':').unwrap_or((device, "*"));
                    (name.kind, name.index) = (word(kind)?, number(index)?);
                }
                ("cpu" | "CPU", index) => (name.kind, name.index) = (Some("CPU"), number(index)?),
                ("gpu" | "GPU", index) => (name.kind, name.index) = (Some("GPU"), number(index)?),
                _ => return None,
            }
        }
        Some(name)
    }

    /// Whether every part is given.
    pub fn is_full(&self) -> bool {
        self.job.and(self.replica).and(self.task).and(self.kind).and(self.index).is_some()
    }

    /// The first CPU of the same task.
    pub fn host(self) -> Self {
        DeviceName { kind: Some("CPU"), index: Some(0), ..self }
    }
}

/// `None` if `text` is malformed; `Some(None)` for a wildcard.
fn word(text: &str) -> Option<Option<&str>> {
    let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if text == "*" { Some(None) } else { is_word.then_some(Some(text)) }
}

fn number(text: &str) -> Option<Option<u32>> {
    match text {
        "*" => Some(None),
        _ if text.starts_with('+') => None,
        _ => text.parse().ok().map(Some),
    }
}

impl fmt::Display for DeviceName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.job.map_or(Ok(()), |job| write!(f, "/job:{job}"))?;
        self.replica.map_or(Ok(()), |replica| write!(f, "/replica:{replica}"))?;
        self.task.map_or(Ok(()), |task| write!(f, "/task:{task}"))?;
        match (self.kind, self.index) {
            (Some(kind), Some(index)) => write!(f, "/device:{kind}:{index}"),
            (Some(kind), None) => write!(f, "/device:{kind}:*"),
            (None, _) => Ok(()),
        }
    }
}
