//! The report on a module's clusters, and its text.

use super::boundary::{Boundary, Port, Tensor, Variable, bytes};
use super::call_modules::CalledModules;
use super::capacity;
use super::dynamic::Origin;
use super::host::{HostOp, HostWork, Transfer};
use super::site::Site;
use super::table::section;
use crate::fit::Estimate;
use crate::text::{count, printable, short_device, short_type, size};
use crate::verdict::{Problem, Severity};
use atoll_ir_core::{Diagnostic, Type};
use std::fmt;

/// What the bridge made of a module.
///
/// It displays as about one screen for each cluster. The alternate form, `{:#}`, leaves out no row.
pub struct Report {
    pub(super) clusters: Vec<ClusterReport>,
    pub(super) problems: Vec<Problem>,
    pub(super) modules: CalledModules,
}

pub(super) struct ClusterReport {
    pub name: String,
    pub is_tpu: bool,
    pub site: Site,
    /// How many ops XLA gets to compile.
    pub ops: usize,
    pub replicas: Vec<Vec<Core>>,
    pub boundary: Boundary,
    pub host: HostWork,
    pub dynamic: Vec<Origin>,
    pub estimate: Estimate,
}

pub(super) struct Core {
    pub device: String,
    pub host: String,
}

impl Report {
    /// The report on a module that the bridge has refused with `error`.
    pub fn of_failure(error: &Diagnostic) -> Report {
        Report {
            clusters: Vec::new(),
            problems: Problem::all_in(error),
            modules: CalledModules::default(),
        }
    }

    /// What XLA or the bridge will or may object to, the worst first.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// A word for programs, and a phrase for people.
    pub(super) fn verdict(&self) -> (&'static str, &'static str) {
        match self.problems.first().map(|problem| problem.severity) {
            Some(Severity::Refusal) => ("refused", "it will not compile"),
            Some(Severity::Unknown) => ("unknown", "Atoll cannot tell whether it will compile"),
            _ if self.clusters.is_empty() => ("nothing", "XLA has nothing to compile"),
            _ => ("accepted", "no kernel, constant, loop or list keeps it from compiling"),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.clusters.is_empty() && self.problems.is_empty() {
            writeln!(f, "No clusters: no op that runs is marked for a TPU or for XLA.")?;
            writeln!(f, "Give --as-tpu to ask whether all of it would compile for a TPU.")?;
            return self.modules.append(f);
        }
        writeln!(f, "Verdict: {}", self.verdict().1)?;
        if !self.problems.is_empty() {
            section(
                f,
                "Problems",
                &self.problems.len().to_string(),
                12,
                self.problems.iter().map(problem_row),
            )?;
        }
        for cluster in &self.clusters {
            writeln!(f)?;
            cluster.fmt(f)?;
        }
        self.modules.append(f)
    }
}

pub(super) fn severity_word(severity: Severity) -> &'static str {
    match severity {
        Severity::Refusal => "refused",
        Severity::Unknown => "unknown",
        Severity::Caution => "caution",
    }
}

fn problem_row(problem: &Problem) -> Vec<String> {
    let site = Site::new(&problem.op, &problem.loc);
    vec![severity_word(problem.severity).into(), site.to_string(), printable(&problem.reason)]
}

impl fmt::Display for ClusterReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_tpu { "TPU" } else { "XLA" };
        writeln!(
            f,
            "{kind} cluster {}: {} to compile",
            printable(&self.name),
            count(self.ops, "op")
        )?;
        if let Some(cores) = self.replicas.first() {
            let summary = format!(
                "{} of {}",
                count(self.replicas.len(), "replica"),
                count(cores.len(), "core")
            );
            section(f, "Devices", &summary, 4, self.replicas.iter().enumerate().map(replica_row))?;
        }
        let Boundary { inputs, outputs, variables } = &self.boundary;
        for (title, ports, word) in [("Inputs", inputs, "from"), ("Outputs", outputs, "to")] {
            let summary = total(ports.iter().map(|port| port.tensor.ty), "tensor");
            section(f, title, &summary, 5, ports.iter().map(|port| self.port_row(port, word)))?;
        }
        let sum = |is_counted: fn(&&Variable) -> bool| {
            total(variables.iter().filter(is_counted).map(|one| one.tensor.ty), "")
        };
        let summary =
            format!("read {}; written {}", sum(|one| one.is_read), sum(|one| one.is_written));
        let mut largest = Vec::from_iter(variables);
        largest.sort_by_key(|variable| std::cmp::Reverse(bytes(variable.tensor.ty)));
        section(
            f,
            "Variables",
            &summary,
            5,
            largest.into_iter().map(|variable| self.variable_row(variable)),
        )?;
        if self.is_tpu {
            let HostWork { ops, transfers } = &self.host;
            section(f, "Host ops", &count(ops.len(), "op"), 12, ops.iter().map(host_row))?;
            let sum = |is_to_host: bool| {
                let one_way = transfers.iter().filter(|transfer| transfer.is_to_host == is_to_host);
                total(one_way.flat_map(|transfer| transfer.types.iter().copied()), "tensor")
            };
            let summary = format!("to the host {}; to the device {}", sum(true), sum(false));
            section(f, "Transfers", &summary, 6, transfers.iter().map(transfer_row))?;
        }
        let values = self.dynamic.iter().map(|origin| origin.values).sum();
        let summary =
            format!("{} from {}", count(values, "value"), count(self.dynamic.len(), "origin"));
        section(f, "Dynamic shapes", &summary, 4, self.dynamic.iter().map(origin_row))?;
        capacity::write(
            f,
            &self.estimate,
            self.is_tpu.then(|| self.replicas.iter().map(Vec::len).sum()),
        )
    }
}

impl ClusterReport {
    fn port_row(&self, port: &Port, word: &str) -> Vec<String> {
        let partner =
            port.partner.as_ref().map_or("unused".into(), |site| format!("{word} {site}"));
        [format!("#{}", port.index)]
            .into_iter()
            .chain(self.tensor_cells(&port.tensor))
            .chain([partner])
            .collect()
    }

    fn variable_row(&self, variable: &Variable) -> Vec<String> {
        let access = match (variable.is_read, variable.is_written) {
            (true, true) => "read, written",
            (true, false) => "read",
            (false, _) => "written",
        };
        self.tensor_cells(&variable.tensor)
            .into_iter()
            .chain([access.into(), variable.handle.to_string()])
            .collect()
    }

    fn tensor_cells(&self, tensor: &Tensor) -> [String; 3] {
        let has_cores = self.replicas.first().is_some_and(|cores| cores.len() > 1);
        let mut sharding = match tensor.sharding_text() {
            Some(text) if has_cores => text,
            _ => String::new(),
        };
        if tensor.bytes_per_core() != bytes(tensor.ty) {
            sharding += &format!(" ({} a core)", size(tensor.bytes_per_core()));
        }
        [short_type(tensor.ty), size(bytes(tensor.ty)), sharding]
    }
}

fn replica_row((index, cores): (usize, &Vec<Core>)) -> Vec<String> {
    // Cores of one task share all but the end of their names.
    let tasks = cores.chunk_by(|a, b| a.host == b.host).map(|cores| {
        let others = cores[1..]
            .iter()
            .map(|core| format!(",{}", core.device.rsplit(':').next().unwrap_or_default()));
        short_device(&cores[0].device) + &String::from_iter(others)
    });
    let host = cores.first().map(|core| format!("host {}", short_device(&core.host)));
    vec![format!("replica {index}"), Vec::from_iter(tasks).join(" "), host.unwrap_or_default()]
}

fn host_row(op: &HostOp) -> Vec<String> {
    let ty = op.ty.map(|ty| format!(": {}", short_type(ty))).unwrap_or_default();
    vec![op.place.into(), op.site.to_string(), format!("{}{ty}", op.detail)]
}

fn transfer_row(transfer: &Transfer) -> Vec<String> {
    let (way, word) = if transfer.is_to_host { ("to host", "for") } else { ("to device", "after") };
    let mut types = Vec::from_iter(transfer.types.iter().take(3).map(|&ty| short_type(ty)));
    if transfer.types.len() > 3 {
        types.push(format!("and {} more", transfer.types.len() - 3));
    }
    vec![
        way.into(),
        types.join(", "),
        size(total_bytes(&transfer.types)),
        format!("{word} {}", transfer.site),
    ]
}

fn origin_row(origin: &Origin) -> Vec<String> {
    vec![
        short_type(origin.ty),
        count(origin.values, "value"),
        format!("begins with {}", origin.site),
    ]
}

pub(super) fn total_bytes(types: &[Type]) -> Option<u64> {
    types.iter().try_fold(0, |sum: u64, &ty| sum.checked_add(bytes(ty)?))
}

/// How many tensors there are, and their size.
pub(super) fn total(types: impl Iterator<Item = Type>, noun: &str) -> String {
    let (known, open): (Vec<Type>, Vec<Type>) = types.partition(|&ty| bytes(ty).is_some());
    let number = known.len() + open.len();
    let counted = if noun.is_empty() { number.to_string() } else { count(number, noun) };
    match (known.len(), open.len()) {
        (0, 0) => "none".into(),
        (0, _) => format!("{counted} (size unknown)"),
        (_, 0) => format!("{counted} ({})", size(total_bytes(&known))),
        _ => format!("{counted} (at least {})", size(total_bytes(&known))),
    }
}
