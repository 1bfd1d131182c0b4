//! Finds two accesses to one resource, one of them a write, that nothing orders.

use super::difference::Comparison;
use crate::key::Key;
use crate::state::{Access, Resource, State};
use atoll_ir_core::Diagnostic;
use atoll_ir_core::collections::{HashSet, IndexMap};

/// How many accesses to a resource are compared in pairs, where the original has a race on it too.
const MAX_PAIRED: usize = 128;

struct Race<'s> {
    resource: &'s Resource,
    accesses: [&'s Access; 2],
}

impl Comparison {
    /// Finds the races of `a`, and with `looks_for_new`, those that only `b` has.
    pub(super) fn races(&mut self, [a, b]: [&State; 2], looks_for_new: bool) {
        self.racy = races(a).iter().map(|race| race.resource.name.clone()).collect();
        if !looks_for_new {
            return;
        }
        let old = HashSet::<&str>::from_iter(self.racy.iter().map(|name| &**name));
        for race in races(b) {
            let new = if old.contains(&*race.resource.name) {
                lost_order(a, b, race.resource)
            } else {
                Some(race)
            };
            self.faults.extend(new.map(|race| race.error()));
        }
    }
}

/// The first race on each resource. If each access follows the last write, and each write follows
/// the reads since, then all conflicting accesses are ordered, so no other pairs need a look.
fn races(state: &State) -> Vec<Race<'_>> {
    let mut conflicts = Vec::new();
    for resource in &state.resources {
        let mut last_write = None;
        for (index, access) in resource.accesses.iter().enumerate() {
            let earlier = if access.is_write {
                last_write.replace(index).unwrap_or(0)..index
            } else {
                last_write.map_or(0..0, |write| write..write + 1)
            };
            conflicts.extend(
                resource.accesses[earlier]
                    .iter()
                    .filter(|other| !have_own_views(other, access))
                    .map(|other| Race { resource, accesses: [other, access] }),
            );
        }
    }
    let times =
        Vec::from_iter(conflicts.iter().map(|race| race.accesses.map(|access| access.event.time)));
    let mut is_ordered = state.trace.history.are_ordered(&times).into_iter();
    conflicts.retain(|_| is_ordered.next() == Some(false));
    conflicts.dedup_by(|a, b| std::ptr::eq(a.resource, b.resource));
    conflicts
}

fn have_own_views(a: &Access, b: &Access) -> bool {
    a.cluster.is_some() && a.cluster == b.cluster && a.event.site.replica != b.event.site.replica
}

/// Two conflicting accesses to `resource` that `b` leaves unordered, and whose namesakes `a` orders.
fn lost_order<'s>(a: &State, b: &'s State, resource: &'s Resource) -> Option<Race<'s>> {
    let originals = by_identity(&a.resources[a.named.get(&resource.name)?.0]);
    let twins = by_identity(resource)
        .into_iter()
        .filter_map(|(key, access)| Some([(*originals.get(&key)?)?, access?]));
    let twins = Vec::from_iter(twins.take(MAX_PAIRED));
    let mut pairs = Vec::new();
    for (index, second) in twins.iter().enumerate() {
        let conflicting =
            twins[..index].iter().filter(|first| first[1].is_write || second[1].is_write);
        pairs.extend(conflicting.map(|first| [first, second]));
    }
    let times = |side: usize| {
        Vec::from_iter(pairs.iter().map(|pair| pair.map(|twin| twin[side].event.time)))
    };
    let (before, now) =
        (a.trace.history.are_ordered(&times(0)), b.trace.history.are_ordered(&times(1)));
    let lost = (0..pairs.len()).find(|&index| before[index] && !now[index])?;
    let own = |twin: &[&Access; 2]| resource.accesses.iter().find(|it| std::ptr::eq(*it, twin[1]));
    Some(Race { resource, accesses: [own(pairs[lost][0])?, own(pairs[lost][1])?] })
}

/// The accesses to `resource` by their ops. An op that makes several of one kind has none.
fn by_identity(resource: &Resource) -> IndexMap<Key, Option<&Access>> {
    let mut accesses = IndexMap::default();
    for access in &resource.accesses {
        if let Some(identity) = access.event.site.identity() {
            let key = identity.with_bytes(access.event.site.name).with(access.is_write.into());
            accesses.entry(key).and_modify(|only| *only = None).or_insert(Some(access));
        }
    }
    accesses
}

impl Race<'_> {
    fn error(&self) -> Diagnostic {
        let [first, second] = self.accesses.map(|access| &access.event.site);
        let [first_verb, second_verb] =
            self.accesses.map(|access| if access.is_write { "write" } else { "read" });
        let name = &self.resource.name;
        let text = format!(
            "race on `{name}`: nothing orders this {second_verb}, by {second}, with a {first_verb}"
        );
        Diagnostic::error(second.loc.clone(), text)
            .note(&first.loc, format!("the {first_verb} is by {first}"))
            .help("the original orders its accesses")
    }
}
