//! The tasks that wait for other replicas, cores or hosts.

use super::frame::Core;
use super::task::{Task, Token};
use crate::history::Time;
use crate::key::Key;
use crate::place::{Site, Tpu};
use crate::value::{ResourceId, Value};
use atoll_ir_core::collections::{HashMap, IndexMap};
use std::collections::VecDeque;
use std::rc::Weak;

#[derive(Default)]
pub(super) struct Meetings<'m>(pub(super) IndexMap<Key, Meeting<'m>>);

pub(super) struct Meeting<'m> {
    /// The replicas that must come, in the order of their group. It is empty if any may.
    pub(super) members: Vec<i64>,
    pub(super) size: usize,
    pub(super) arrived: Vec<(Task<'m>, Vec<Token>)>,
}

impl Meetings<'_> {
    /// Who waits, and for whom.
    pub(super) fn waits(&self) -> impl Iterator<Item = (Site, String)> {
        self.0.values().map(|meeting| {
            let is_here =
                |member: i64| meeting.arrived.iter().any(|(task, _)| task.replica() == member);
            let absent = meeting.members.iter().filter(|&&member| !is_here(member));
            let reason = match Vec::from_iter(absent.map(i64::to_string)).join(", ") {
                list if list.is_empty() => {
                    format!("waits for {} more of its group", meeting.size - meeting.arrived.len())
                }
                list if list.contains(',') => format!("waits for replicas {list}"),
                list => format!("waits for replica {list}"),
            };
            (meeting.arrived[0].0.site(), reason)
        })
    }
}

#[derive(Default)]
pub(super) struct Launches<'m> {
    /// The runs that wait for some of their cores.
    pub(super) waiting: IndexMap<Key, Vec<Option<Core<'m>>>>,
    /// For each argument that all replicas share, the first variable that was passed for it.
    pub(super) first_copies: HashMap<Key, Value>,
}

impl Launches<'_> {
    /// Who waits, and for whom.
    pub(super) fn waits(&self) -> impl Iterator<Item = (Site, String)> {
        self.waiting.values().filter_map(|cores| {
            let absent = cores.iter().position(Option::is_none)?;
            let first = cores.iter().flatten().next()?;
            Some((
                first.task.site(),
                format!("waits for logical core {absent} to run the same program"),
            ))
        })
    }
}

#[derive(Default)]
pub(super) struct Channels<'m>(pub(super) IndexMap<&'m str, Channel<'m>>);

#[derive(Default)]
pub(super) struct Channel<'m> {
    pub(super) messages: VecDeque<(Address, Vec<Token>, Time)>,
    pub(super) receivers: VecDeque<(Address, Task<'m>)>,
}

/// The TPU at one end of a transfer, as far as the op says.
#[derive(Clone, Copy, Default)]
pub(super) struct Address {
    pub(super) replica: Option<u32>,
    pub(super) tpu: Option<Tpu>,
    /// The compiled program at that end. Each has channels of its own, under the same names.
    pub(super) program: Option<usize>,
    /// Whether no tensor is passed. A host need not receive that, so it is left for nobody else.
    pub(super) is_empty: bool,
}

impl Channels<'_> {
    /// Who waits, and for what.
    pub(super) fn waits(&self) -> impl Iterator<Item = (Site, String)> {
        self.0.iter().flat_map(|(name, channel)| {
            channel.receivers.iter().map(move |(address, task)| {
                let sender = match (task.context.place.replicas, address.tpu) {
                    (1.., _) => "its host".to_owned(),
                    (0, Some(tpu)) => format!("the program on {tpu}"),
                    (0, None) => "another op".to_owned(),
                };
                (task.site(), format!("waits for {sender} to send on `{}`", name.escape_debug()))
            })
        })
    }
}

#[derive(Default)]
pub(super) struct Locks<'m>(pub(super) IndexMap<ResourceId, Mutex<'m>>);

#[derive(Default)]
pub(super) struct Mutex<'m> {
    /// The last lock that was handed out.
    pub(super) lock: Weak<()>,
    pub(super) queue: VecDeque<Task<'m>>,
}

impl Locks<'_> {
    /// Who waits, and for what.
    pub(super) fn waits(&self) -> impl Iterator<Item = (Site, String)> {
        let tasks = self.0.values().flat_map(|mutex| &mutex.queue);
        tasks.map(|task| (task.site(), "waits for a lock that is not released".to_owned()))
    }
}
