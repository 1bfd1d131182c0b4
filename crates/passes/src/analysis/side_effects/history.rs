//! The latest accesses to each resource in a block, from which an op's predecessors follow.
//!
//! Parallel branches each start from the state at their fork. Rather than copy that state, a branch
//! notes the old value of what it changes, so that it costs only as much as it touches.

use super::resource::{Resource, ResourceAccess};
use crate::prelude::*;
use atoll_dialect_executor::Fetch;
use smallvec::SmallVec;

type Ops = SmallVec<[Op; 2]>;

#[derive(Default)]
pub(super) struct History {
    /// Kept apart from the rest, so that the many ops that never look at them cost nothing.
    unknown: Option<Latest>,
    channels: IndexMap<Resource, Latest>,
    others: IndexMap<Resource, Latest>,
    /// The open groups of branches, outermost first.
    forks: Vec<Fork>,
    /// Counts the boundaries between branches.
    epoch: u32,
    /// Counts the reads of the unknown resource.
    unknown_reads: u32,
}

/// The ops that an op must follow.
#[derive(Default)]
pub(super) struct Found {
    pub ops: Vec<Op>,
    /// Those from [`Latest::spare`].
    pub spare: Vec<Op>,
}

#[derive(Clone, Default)]
struct Latest {
    /// One op, or after a join one for each branch.
    writes: Ops,
    /// Where `writes` holds the last read before a boundary between branches, the other reads.
    spare: Vec<Op>,
    /// The reads since.
    reads: Ops,
    epoch: u32,
    /// Whether some access here follows the last write of the unknown resource.
    is_accessed: bool,
    /// If a write here does too, the count of unknown reads at that time.
    written_at: Option<u32>,
}

#[derive(Default)]
struct Fork {
    /// What the current branch has changed, as it was at the fork.
    undo: IndexMap<Resource, Option<Latest>>,
    /// The last accesses in the finished branches, and how many of them changed the resource.
    ends: IndexMap<Resource, (Latest, usize)>,
    finished: usize,
}

impl History {
    /// Notes the `accesses` of `op`, and adds the ops that it must follow to `found`.
    pub(super) fn record<'a>(
        &mut self,
        ir: &Body,
        op: Op,
        accesses: impl Iterator<Item = &'a ResourceAccess>,
        found: &mut Found,
    ) {
        for &ResourceAccess { resource, is_read_only } in accesses {
            let (epoch, unknown_reads) = (self.epoch, self.unknown_reads);
            if let Some(unknown) = &mut self.unknown {
                unknown.settle(epoch);
            }
            let unknown = self.unknown.as_ref();
            // An edge from the unknown resource is left out when another edge implies it.
            let mut is_implied = matches!(resource, Resource::Channel(_));
            let mut follow = |latest: &mut Latest| {
                latest.settle(epoch);
                latest.add_conflicts(is_read_only, found);
                is_implied |=
                    unknown.is_none_or(|u| latest.follows(u, is_read_only, unknown_reads));
            };
            match resource {
                Resource::Unknown => {
                    for latest in self.others.values_mut() {
                        follow(latest);
                    }
                    if ir.isa::<Fetch>(op) {
                        // Channels do not follow the unknown resource, so they imply no edge.
                        for latest in self.channels.values_mut() {
                            latest.settle(epoch);
                            latest.add_conflicts(is_read_only, found);
                        }
                    }
                }
                Resource::Channel(_) => {
                    if let Some(latest) = self.channels.get_mut(&resource) {
                        follow(latest);
                    }
                }
                _ => {
                    if let Some(latest) = self.others.get_mut(&resource) {
                        follow(latest);
                    }
                }
            }
            if let Some(unknown) = unknown
                && !is_implied
            {
                unknown.add_conflicts(is_read_only, found);
            }
            self.update(op, resource, is_read_only);
        }
    }

    fn update(&mut self, op: Op, resource: Resource, is_read_only: bool) {
        if resource == Resource::Unknown && is_read_only {
            self.unknown_reads += 1;
        } else if resource == Resource::Unknown {
            // This op now stands for all that came before.
            while let Some((resource, old)) = self.others.pop() {
                if let Some(fork) = self.forks.last_mut() {
                    fork.undo.entry(resource).or_insert(Some(old));
                }
            }
        }
        let (epoch, unknown_reads) = (self.epoch, self.unknown_reads);
        let latest = self.edit(resource);
        latest.settle(epoch);
        latest.is_accessed = true;
        if is_read_only {
            latest.reads.push(op);
        } else {
            latest.reads.clear();
            latest.spare.clear();
            latest.writes.clear();
            latest.writes.push(op);
            latest.written_at = Some(unknown_reads);
        }
    }

    /// Starts the first branch of a group.
    pub(super) fn fork(&mut self) {
        self.epoch += 1;
        self.forks.push(Fork::default());
    }

    /// Ends a branch, and goes back to the state at the fork.
    pub(super) fn next_branch(&mut self) {
        self.epoch += 1;
        let Some(mut fork) = self.forks.pop() else { return };
        for (resource, old) in fork.undo.drain(..) {
            let (ends, changes) = fork.ends.entry(resource).or_default();
            if let Some(end) = self.replace(resource, old) {
                ends.also_follow(&end);
            }
            *changes += 1;
        }
        fork.finished += 1;
        self.forks.push(fork);
    }

    /// Ends a group. What comes next follows the last accesses of all its branches.
    pub(super) fn join(&mut self) {
        self.next_branch();
        let Some(fork) = self.forks.pop() else { return };
        for (resource, (mut latest, changes)) in fork.ends {
            if changes < fork.finished
                && let Some(at_fork) = self.get(resource)
            {
                latest.also_follow(at_fork);
            }
            self.save(resource);
            latest.epoch = self.epoch;
            self.replace(resource, Some(latest).filter(|latest| !latest.writes.is_empty()));
        }
    }

    fn get(&self, resource: Resource) -> Option<&Latest> {
        match resource {
            Resource::Unknown => self.unknown.as_ref(),
            Resource::Channel(_) => self.channels.get(&resource),
            _ => self.others.get(&resource),
        }
    }

    fn edit(&mut self, resource: Resource) -> &mut Latest {
        self.save(resource);
        match resource {
            Resource::Unknown => self.unknown.get_or_insert_default(),
            Resource::Channel(_) => self.channels.entry(resource).or_default(),
            _ => self.others.entry(resource).or_default(),
        }
    }

    fn replace(&mut self, resource: Resource, new: Option<Latest>) -> Option<Latest> {
        let table = match resource {
            Resource::Unknown => return std::mem::replace(&mut self.unknown, new),
            Resource::Channel(_) => &mut self.channels,
            _ => &mut self.others,
        };
        match new {
            Some(new) => table.insert(resource, new),
            None => table.swap_remove(&resource),
        }
    }

    /// Notes the state of `resource`, if the current branch is about to change it for the first time.
    fn save(&mut self, resource: Resource) {
        if self.forks.last().is_some_and(|fork| !fork.undo.contains_key(&resource)) {
            let old = self.get(resource).cloned();
            self.forks.last_mut().map(|fork| fork.undo.insert(resource, old));
        }
    }
}

impl Latest {
    /// Takes as writes the accesses of `other` that no other access to the resource follows.
    fn also_follow(&mut self, other: &Latest) {
        let (writes, spare) = match other.reads.split_last() {
            Some((last, others)) => (std::slice::from_ref(last), others),
            None => (&other.writes[..], &other.spare[..]),
        };
        self.writes.extend_from_slice(writes);
        self.spare.extend_from_slice(spare);
    }

    /// Across a boundary between branches, every access follows the last ones, even reads.
    fn settle(&mut self, epoch: u32) {
        if self.epoch != epoch {
            if let Some(last) = self.reads.pop() {
                self.writes = Ops::from_slice(&[last]);
                self.spare = self.reads.drain(..).collect();
            }
            (self.epoch, self.is_accessed, self.written_at) = (epoch, false, None);
        }
    }

    fn add_conflicts(&self, is_read_only: bool, found: &mut Found) {
        if is_read_only || self.reads.is_empty() {
            found.ops.extend_from_slice(&self.writes);
            found.spare.extend_from_slice(&self.spare);
        } else {
            found.ops.extend_from_slice(&self.reads);
        }
    }

    /// Whether following this resource's accesses implies following those of `unknown`.
    fn follows(&self, unknown: &Latest, is_read_only: bool, unknown_reads: u32) -> bool {
        if is_read_only {
            return unknown.writes.is_empty() || self.written_at.is_some();
        }
        (unknown.writes.is_empty() || self.is_accessed)
            && (unknown.reads.is_empty() || self.written_at == Some(unknown_reads))
    }
}
