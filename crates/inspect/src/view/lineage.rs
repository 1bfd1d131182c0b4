//! Tells which op of one stage is which op of the next, so that a reader can follow it.
//!
//! Each op and argument gets a number when it first appears, and keeps it while it exists. Passes do
//! not say what they move, so ops are paired by what they keep: mostly their handle, and always
//! their kind and location.

use super::scene::{Node, Role, Scene};
use atoll_ir_core::LocKind;
use atoll_ir_core::prelude::*;

/// The number of what has none, such as a box that only groups.
pub(super) const NOBODY: usize = 0;

pub(super) struct Lineage {
    /// By number.
    pub(super) lives: Vec<Life>,
    /// The ops and arguments of the last stage, with their numbers.
    last: Vec<(Key, usize)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Life {
    /// The op that this was copied or made from, as far as locations tell.
    pub(super) source: usize,
    /// The step that made it.
    pub(super) made: usize,
    /// The step that removed it, or 0.
    pub(super) removed: usize,
}

/// What an op is known by. Each round of pairing leaves out some fields.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Key {
    /// Empty for an argument.
    kind: &'static str,
    loc: Loc,
    function: Option<Bytes>,
    slot: usize,
    device: Option<Bytes>,
    replica: Option<Bytes>,
}

/// The rounds, surest first. An argument takes part only while its function counts.
const ROUNDS: [fn(&Key) -> Option<Key>; 4] = [
    |key| Some(Key { device: None, ..key.clone() }),
    |key| Some(Key { slot: 0, ..key.clone() }),
    |key| key.of_op().map(|bare| Key { replica: key.replica.clone(), ..bare }),
    Key::of_op,
];

impl Lineage {
    pub(super) fn new() -> Lineage {
        Lineage { lives: vec![Life::default()], last: Vec::new() }
    }

    /// The number of each node of `scene`, which is what step `step` left.
    pub(super) fn advance(&mut self, scene: &Scene, step: usize) -> Vec<usize> {
        let mut current = Vec::new();
        for (index, node) in scene.nodes.iter().enumerate() {
            if !node.op_name.is_empty() || node.role == Role::Argument {
                current.push((Key::of(node), index));
            }
        }
        let mut numbers = vec![NOBODY; scene.nodes.len()];
        let (mut gone, mut new) = (Vec::from_iter(&self.last), Vec::from_iter(&current));
        for (round, key_of) in ROUNDS.into_iter().enumerate() {
            let paired = pair(&gone, &new, key_of, round == 0, &mut numbers);
            gone.retain(|(_, number)| !paired.contains(number));
            new.retain(|&&(_, index)| numbers[index] == NOBODY);
        }
        for &&(_, number) in &gone {
            self.lives[number].removed = step;
        }
        // A new op is a copy of its like, or else stands for what went from the same place.
        let mut sources: HashMap<Key, usize> = HashMap::new();
        if !new.is_empty() {
            for (key, number) in gone.into_iter().chain(&self.last) {
                for kin in key.kin() {
                    sources.entry(kin).or_insert(*number);
                }
            }
        }
        for (key, index) in new {
            let source = key.kin().find_map(|kin| sources.get(&kin).copied()).unwrap_or(NOBODY);
            numbers[*index] = self.lives.len();
            self.lives.push(Life { source, made: step, removed: 0 });
        }
        self.last = Vec::from_iter(current.into_iter().map(|(key, index)| (key, numbers[index])));
        numbers
    }

    /// For each of `errors`, the number of the op in the last stage that it is about.
    pub(super) fn culprits(&self, errors: &[&Diagnostic]) -> Vec<usize> {
        let mut by_place: HashMap<&Loc, Vec<(&str, usize)>> = HashMap::new();
        for (key, number) in self.last.iter().filter(|(key, _)| key.loc != Loc::Unknown) {
            by_place.entry(&key.loc).or_default().push((key.kind, *number));
        }
        let culprit = |error: &&Diagnostic| {
            let there = by_place.get(innermost(error.loc()))?;
            let is_named =
                |(kind, _): &&(&str, usize)| !kind.is_empty() && error.message().contains(kind);
            Some(there.iter().find(is_named).unwrap_or(&there[0]).1)
        };
        errors.iter().map(|error| culprit(error).unwrap_or(NOBODY)).collect()
    }
}

/// Gives nodes in `new` the numbers of those in `old` with the same key, in order, and returns those.
fn pair(
    old: &[&(Key, usize)],
    new: &[&(Key, usize)],
    key_of: fn(&Key) -> Option<Key>,
    is_sure: bool,
    numbers: &mut [usize],
) -> HashSet<usize> {
    let mut groups: HashMap<Key, (Vec<usize>, Vec<usize>)> = HashMap::new();
    for (key, number) in old {
        if let Some(key) = key_of(key) {
            groups.entry(key).or_default().0.push(*number);
        }
    }
    for (key, index) in new {
        if let Some((_, nodes)) = key_of(key).and_then(|key| groups.get_mut(&key)) {
            nodes.push(*index);
        }
    }
    let mut paired = HashSet::default();
    for (key, (olds, nodes)) in groups {
        // Arguments and ops without a location look all alike. If one came or went, order says nothing.
        let is_vague = key.kind.is_empty() || key.loc == Loc::Unknown;
        if is_sure || !is_vague || olds.len() == nodes.len() {
            for (number, index) in olds.into_iter().zip(nodes) {
                numbers[index] = number;
                paired.insert(number);
            }
        }
    }
    paired
}

impl Key {
    fn of(node: &Node) -> Key {
        Key {
            kind: node.op_name,
            loc: innermost(&node.loc).clone(),
            function: node.function.clone(),
            slot: node.slot,
            device: node.device.clone(),
            replica: node.replica.clone(),
        }
    }

    /// Only the kind and the location, unless this is an argument.
    fn of_op(&self) -> Option<Key> {
        let bare = Key { kind: self.kind, loc: self.loc.clone(), ..Key::default() };
        (!self.kind.is_empty()).then_some(bare)
    }

    /// What an op shares with one that it was made from, closest first.
    fn kin(&self) -> impl Iterator<Item = Key> {
        let bare = self.of_op().filter(|bare| bare.loc != Loc::Unknown);
        bare.into_iter().flat_map(|bare| {
            let in_replica = Key { replica: self.replica.clone(), ..bare.clone() };
            [
                in_replica.clone(),
                Key { kind: "", ..in_replica },
                bare.clone(),
                Key { kind: "", ..bare },
            ]
        })
    }
}

/// Inlining adds the call to a location, and leaves the op as it was.
fn innermost(mut loc: &Loc) -> &Loc {
    while let Some(LocKind::CallSite(callee, _)) = loc.kind() {
        loc = callee;
    }
    loc
}
