//! Finds what has become of a followed op, and says how that differs from the pass before.

use super::site::{Site, Sites};
use super::tags;
use crate::flow;
use crate::text::{count, printable, short_device, short_type};
use atoll_dialect_device::{ClusterFunc, Launch, assigned_device};
use atoll_dialect_executor::{Graph, Island};
use atoll_ir_core::prelude::*;

/// A list longer than this is cut short.
const MAX_LISTED: usize = 3;

/// One op that carries a followed op's number.
pub(super) struct Occurrence {
    name: &'static str,
    pub function: Bytes,
    /// The function and the ops around it, outermost first.
    place: String,
    device: Option<String>,
    types: String,
    /// Whether it is in the function of a cluster, or in one that this calls.
    pub is_compiled: bool,
    is_wrapper: bool,
    users: Vec<User>,
}

/// An operand, in terms that outlast a pass.
#[derive(PartialEq)]
struct User {
    number: usize,
    name: &'static str,
    operands: usize,
    index: usize,
}

/// What a pass did: one word, and the whole phrase.
pub(super) type Change = (&'static str, String);

/// The ops that carry the number of each of `followed`, apart from those in the functions `ignored`.
pub(super) fn find(
    module: &Module,
    followed: &[(usize, Site)],
    ignored: &HashSet<Bytes>,
) -> Vec<Vec<Occurrence>> {
    let clusters = module
        .bodies()
        .flat_map(|(_, ir)| ir.snapshot::<ClusterFunc>().into_iter().map(move |op| (ir, op)));
    let compiled: HashSet<Func> =
        clusters.flat_map(|(ir, cluster)| flow::compiled_functions(module, ir, cluster)).collect();
    let mut found = Vec::from_iter(followed.iter().map(|_| Vec::new()));
    for (func, ir) in module.bodies().filter(|(_, ir)| !ignored.contains(ir.func_name())) {
        for op in ir.nested(ir.root()).filter(|&op| !ir.has_trait(op, Traits::TERMINATOR)) {
            for index in tags::own(ir.loc(op), tags::OP)
                .filter_map(|number| followed.iter().position(|one| one.0 == number))
            {
                found[index].push(Occurrence::of(ir, op, compiled.contains(&func)));
            }
        }
    }
    // Islands, launches and transfers take the location of the op that they serve.
    for (occurrences, (_, site)) in found.iter_mut().zip(followed) {
        if occurrences.iter().any(|one| one.name == site.op) {
            occurrences.retain(|one| one.name == site.op);
        } else if occurrences.iter().any(|one| !one.is_wrapper) {
            occurrences.retain(|one| !one.is_wrapper);
        }
    }
    found
}

impl Occurrence {
    fn of(ir: &Body, op: Op, is_compiled: bool) -> Occurrence {
        let outer = ir.ancestors(op).filter(|&outer| {
            outer != ir.root() && !ir.isa::<Graph>(outer) && !ir.isa::<Island>(outer)
        });
        let mut path = Vec::from_iter(outer.map(|outer| match ir.cast::<Launch>(outer) {
            Some(launch) => format!("launch({})", short_device(&launch.device(ir).to_str_lossy())),
            None => ir.name(outer).trim_start_matches("tf_device.").to_owned(),
        }));
        path.push(format!("@{}", ir.func_name()));
        path.reverse();
        let uses = ir.results(op).iter().take(1).flat_map(|&result| ir.uses(result));
        Occurrence {
            name: ir.name(op),
            function: ir.func_name().clone(),
            place: printable(&path.join(" > ")),
            device: assigned_device(ir, op)
                .map(|name| printable(&short_device(&name.to_str_lossy()))),
            types: listed(ir.results(op).iter().map(|&result| short_type(ir.ty(result)))),
            is_compiled,
            is_wrapper: flow::is_wrapper(ir, op),
            users: uses.take(16).filter_map(|at| User::at(ir, at)).collect(),
        }
    }
}

impl User {
    fn at(ir: &Body, Use { op, index }: Use) -> Option<User> {
        let number = tags::own(ir.loc(op), tags::OP).next()?;
        Some(User { number, name: ir.name(op), operands: ir.operands(op).len(), index })
    }
}

/// What the ops are and where, in one phrase.
pub(super) fn describe(all: &[Occurrence]) -> String {
    let devices = devices(all);
    let on = if devices.is_empty() { "" } else { ", on " };
    format!("{} in {}{on}{devices}", kinds(all), places(all))
}

/// How `after`, which is not empty, differs from `before`.
pub(super) fn changes(before: &[Occurrence], after: &[Occurrence]) -> Vec<Change> {
    let names = |all: &[Occurrence]| HashSet::<&str>::from_iter(all.iter().map(|one| one.name));
    let types = |all: &[Occurrence]| distinct(all.iter().map(|one| one.types.clone()));
    let mut changes = Vec::new();
    if names(before) != names(after) {
        changes.push(("rewritten", format!("rewritten as {}", kinds(after))));
    } else if after.len() > before.len() {
        changes.push(("cloned", format!("cloned: now {}", kinds(after))));
    } else if after.len() < before.len() {
        changes.push(("merged", format!("copies merged or dropped: now {}", kinds(after))));
    } else if types(before) != types(after) {
        changes.push(("retyped", format!("type refined to {}", types(after))));
    }
    if places(before) != places(after) {
        changes.push(("moved", format!("moved to {}", places(after))));
    }
    if devices(before) != devices(after) && !devices(after).is_empty() {
        changes.push(("placed", format!("placed on {}", devices(after))));
    }
    changes
}

/// Why nothing in `module` carries `number` any more.
pub(super) fn disappearance(module: &Module, number: usize, before: &[Occurrence]) -> Change {
    let all_ops =
        || module.bodies().flat_map(|(_, ir)| ir.nested(ir.root()).map(move |op| (ir, op)));
    let is_inlined = |&(ir, op): &(&Body, Op)| {
        !ir.has_trait(op, Traits::TERMINATOR)
            && tags::all(ir.loc(op), tags::OP).any(|one| one == number)
    };
    if let inlined @ 1.. = all_ops().filter(is_inlined).count() {
        return ("inlined", format!("inlined: {} in its place", count(inlined, "op")));
    }
    let users = Vec::from_iter(before.iter().flat_map(|one| &one.users));
    let successor = all_ops().find_map(|(ir, op)| {
        let is_same = |user: &&&User| {
            user.name == ir.name(op)
                && User::at(ir, Use { op, index: user.index }).as_ref() == Some(**user)
        };
        users.iter().find(is_same).map(|user| (ir, ir.operand(op, user.index)))
    });
    let Some((ir, mut value)) = successor else {
        return match module.lookup(&before[0].function) {
            None => (
                "removed",
                format!("removed with @{}", printable(&before[0].function.to_str_lossy())),
            ),
            Some(_) => ("removed", "removed".into()),
        };
    };
    while let Some(inner) = flow::inner(ir, value) {
        value = inner;
    }
    let site = Sites::of(ir).of_value(value);
    match ir.defining_op(value) {
        Some(op) if ir.name(op) == before[0].name => ("merged", format!("merged with {site}")),
        Some(op) if ir.has_trait(op, Traits::CONSTANT) => {
            ("folded", format!("folded to the constant {site}"))
        }
        None if ir.func_arg_index(value).is_none() => {
            ("removed", format!("removed; its users take an argument of {}", site.op))
        }
        _ => ("removed", format!("removed; its users take {site}")),
    }
}

fn kinds(all: &[Occurrence]) -> String {
    let mut counts: IndexMap<&str, usize> = IndexMap::default();
    for one in all {
        *counts.entry(one.name).or_default() += 1;
    }
    let each =
        counts.iter().map(
            |(name, &count)| if count > 1 { format!("{count} x {name}") } else { name.to_string() },
        );
    printable(&Vec::from_iter(each).join(", "))
}

fn places(all: &[Occurrence]) -> String {
    distinct(all.iter().map(|one| one.place.clone()))
}

fn devices(all: &[Occurrence]) -> String {
    distinct(all.iter().filter_map(|one| one.device.clone()))
}

fn distinct(items: impl Iterator<Item = String>) -> String {
    let mut items = IndexSet::from_iter(items);
    items.sort();
    listed(items.into_iter())
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(MAX_LISTED);
    let text = Vec::from_iter(items.take(MAX_LISTED)).join(", ");
    if more > 0 { format!("{text} and {more} more") } else { text }
}
