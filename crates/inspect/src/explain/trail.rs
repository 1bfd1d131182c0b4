//! Follows ops through the bridge.

use super::occurrence::{self, Change, Occurrence};
use super::site::Site;
use super::step::run;
use super::{table, tags};
use crate::frames::{positions, user_position};
use crate::text::{printable, without_function};
use atoll_dialect_executor::{Graph, Island};
use atoll_ir_core::prelude::*;
use atoll_passes::pipelines::{Stage, bridge};
use atoll_passes::{remarks, tpu};
use std::fmt;

/// Of more ops that match, the rest are only counted.
const MAX_FOLLOWED: usize = 8;

/// What each pass did to the ops that [`follow`] was asked about. It displays as a table for each.
pub struct Trails {
    pub(super) trails: Vec<Trail>,
    pub(super) matches: usize,
    error: Option<Diagnostic>,
}

pub(super) struct Trail {
    pub site: Site,
    pub start: String,
    pub events: Vec<Event>,
    /// What is left of the op after the last pass that ran.
    pub end: Option<String>,
}

pub(super) struct Event {
    /// The pass's place in the bridge, from 1.
    pub step: usize,
    pub pass: &'static str,
    pub action: &'static str,
    pub detail: String,
}

/// Runs the bridge on `module`, which must verify, and follows the ops that `query` names: a node's
/// name, a line (`12` or `FILE:12`), or a kind of op.
pub fn follow(module: &mut Module, query: &str) -> std::result::Result<Trails, NoSuchOp> {
    let mut matches = number_ops(module, query)?;
    let count = matches.len();
    matches.truncate(MAX_FOLLOWED);
    let (numbers, sites): (Vec<usize>, Vec<Site>) = matches.iter().cloned().unzip();
    let mut embedded = HashSet::new();
    let mut seen = occurrence::find(module, &matches, &embedded);
    let new = |(site, seen): (Site, &Vec<Occurrence>)| Trail {
        site,
        start: occurrence::describe(seen),
        events: Vec::new(),
        end: None,
    };
    let mut trails = Vec::from_iter(sites.into_iter().zip(&seen).map(new));
    let (listener, mut error) = (module.listen(), None);
    for (step, number) in bridge(module, Stage::Export).steps().iter().zip(1..) {
        if let Err(failure) = run(step, module) {
            error = Some(failure);
            break;
        }
        let embeds = std::ptr::eq(step.pass(), &tpu::REWRITE);
        let is_embedded = |one: &Occurrence| embeds && one.is_compiled;
        embedded.extend(
            seen.iter().flatten().filter(|one| is_embedded(one)).map(|one| one.function.clone()),
        );
        let (remarks, now) = (listener.take(), occurrence::find(module, &matches, &embedded));
        for (index, trail) in trails.iter_mut().enumerate() {
            let is_about = |remark: &&Remark| {
                tags::own(&remark.loc, tags::OP).any(|one| one == numbers[index])
            };
            let mut changes = IndexSet::from_iter(remarks.iter().filter(is_about).filter_map(said));
            if seen[index].iter().any(is_embedded) {
                changes.insert((
                    "compiled",
                    "put into the program that tf._TPUCompileMlir hands to XLA".into(),
                ));
                seen[index].retain(|one| !is_embedded(one));
            }
            match (&seen[index][..], &now[index][..]) {
                ([], _) => {}
                (before, []) => {
                    _ = changes.insert(occurrence::disappearance(module, numbers[index], before))
                }
                (before, after) => changes.extend(occurrence::changes(before, after)),
            }
            let event =
                |(action, detail)| Event { step: number, pass: step.pass().name(), action, detail };
            trail.events.extend(changes.into_iter().map(event));
        }
        seen = now;
    }
    for (trail, seen) in trails.iter_mut().zip(&seen) {
        trail.end = (!seen.is_empty()).then(|| occurrence::describe(seen));
    }
    Ok(Trails { trails, matches: count, error })
}

/// Numbers every op, and returns those that `query` names in the first way that names any.
fn number_ops(
    module: &mut Module,
    query: &str,
) -> std::result::Result<Vec<(usize, Site)>, NoSuchOp> {
    let (file, line) = query.rsplit_once(':').unwrap_or(("", query));
    let line = line.parse::<u32>().ok();
    let is_line = |at: (&str, u32, u32)| at.0.ends_with(file) && Some(at.1) == line;
    let (mut ways, mut names, mut count): ([Vec<_>; 4], _, _) =
        (Default::default(), IndexSet::default(), 0);
    for ir in module.bodies_mut() {
        for op in ir.nested(ir.root()).collect::<Vec<_>>() {
            if !ir.has_trait(op, Traits::TERMINATOR)
                && !ir.isa::<Island>(op)
                && !ir.isa::<Graph>(op)
            {
                let name = ir.loc(op).node_name().map(Bytes::to_string);
                let fits = [
                    name.as_deref()
                        .is_some_and(|name| name == query || without_function(name) == query),
                    line.is_some() && user_position(ir.loc(op)).is_some_and(is_line),
                    // A line that only calls what makes the ops.
                    line.is_some() && !file.is_empty() && positions(ir.loc(op)).any(is_line),
                    ir.name(op) == query || ir.name(op).strip_prefix("tf.") == Some(query),
                ];
                for (way, fits) in ways.iter_mut().zip(fits) {
                    if fits {
                        way.push((count, Site::of_op(ir, op)));
                    }
                }
                names.extend(name.map(|name| without_function(&name).to_owned()));
                names.insert(ir.name(op).to_owned());
            }
            tags::add(ir, op, tags::OP, count);
            count += 1;
        }
    }
    ways.into_iter().find(|way| !way.is_empty()).ok_or_else(|| {
        let is_near = |name: &String| name.contains(query) || strsim::levenshtein(name, query) <= 2;
        let similar =
            names.into_iter().filter(|name| line.is_none() && is_near(name)).take(5).collect();
        NoSuchOp { query: query.into(), similar }
    })
}

/// What a pass said of an op, if that concerns the op itself.
fn said(remark: &Remark) -> Option<Change> {
    let phrase = match remark.topic {
        remarks::RUNS_AT_HEAD => "runs before the cluster",
        remarks::RUNS_IN_MIDDLE => "runs beside the cluster",
        remarks::RUNS_AT_TAIL => "runs after the cluster",
        topic if topic.starts_with("host.") => "bound for the host",
        _ => return None,
    };
    Some(("remark", format!("{phrase}: {}", remark.detail)))
}

impl Trails {
    /// The error that ended the bridge early. The trails lead up to it.
    pub fn error(&self) -> Option<&Diagnostic> {
        self.error.as_ref()
    }
}

impl fmt::Display for Trails {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, trail) in self.trails.iter().enumerate() {
            writeln!(f, "{}{}", if index > 0 { "\n" } else { "" }, trail.site)?;
            let mut rows = vec![vec![String::new(), "input".into(), trail.start.clone()]];
            for events in trail.events.chunk_by(|a, b| a.step == b.step) {
                rows.push(vec![
                    format!("{:2}", events[0].step),
                    events[0].pass.into(),
                    events[0].detail.clone(),
                ]);
                rows.extend(
                    events[1..]
                        .iter()
                        .map(|event| vec![String::new(), String::new(), event.detail.clone()]),
                );
            }
            let last = if self.error.is_some() { "at the error" } else { "output" };
            rows.extend(trail.end.iter().map(|end| vec![String::new(), last.into(), end.clone()]));
            table::write(f, "  ", &rows)?;
        }
        match self.matches - self.trails.len() {
            0 => Ok(()),
            more => writeln!(f, "\nand {more} more; give a line or a node's name to choose one"),
        }
    }
}

/// No op is what [`follow`] was asked about.
#[derive(Debug)]
pub struct NoSuchOp {
    query: String,
    similar: Vec<String>,
}

impl fmt::Display for NoSuchOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no op has `{}` as its name, line or kind", self.query)?;
        if !self.similar.is_empty() {
            write!(f, "; these are similar: {}", printable(&self.similar.join(", ")))?;
        }
        Ok(())
    }
}

impl std::error::Error for NoSuchOp {}
