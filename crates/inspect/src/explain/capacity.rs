//! The part of a cluster's report that says whether it will fit.

use super::site::Site;
use super::table::{self, section};
use crate::fit::{CoreEstimate, Estimate, Fit, Memory, Waste};
use crate::text::{count, short_type, size};
use std::fmt;

/// `devices` is how many the cluster runs on, and `None` if they are no TPUs.
pub(super) fn write(
    f: &mut fmt::Formatter<'_>,
    estimate: &Estimate,
    devices: Option<usize>,
) -> fmt::Result {
    let is_alike = |a: &CoreEstimate, b: &CoreEstimate| {
        (a.padded.total(), a.work.flops) == (b.padded.total(), b.work.flops)
    };
    let groups = Vec::from_iter(estimate.cores.chunk_by(is_alike));
    let (mut first, mut memory_rows, mut work_rows) = (0, Vec::new(), Vec::new());
    for group in &groups {
        let name = match (groups.len(), group.len()) {
            (1, _) => String::new(),
            (_, 1) => format!("core {first}"),
            (_, cores) => format!("cores {first}-{}", first + cores - 1),
        };
        first += group.len();
        let CoreEstimate { plain, padded, work } = group[0];
        memory_rows.push(memory_row(&name, "unpadded", plain));
        if devices.is_some() {
            memory_rows.push(memory_row(&name, "in tiles", padded));
        }
        let bytes = |bytes: f64| size(Some(bytes as u64));
        let sent = format!(
            "collectives {}  host {}",
            bytes(work.collective_bytes),
            bytes(work.host_bytes)
        );
        work_rows.push(vec![name, flops(work.flops), sent]);
    }
    match estimate.unknown_sizes {
        0 => writeln!(f, "  Memory of a core: an estimate")?,
        open => writeln!(
            f,
            "  Memory of a core: an estimate, without {} of unknown size",
            count(open, "value")
        )?,
    }
    table::write(f, "    ", &memory_rows)?;
    if devices.is_some() {
        section(
            f,
            "Padding",
            &count(estimate.waste.len(), "shape"),
            3,
            estimate.waste.iter().map(waste_row),
        )?;
    }
    match &estimate.uncounted[..] {
        [] => writeln!(f, "  Work of a core:")?,
        kinds => writeln!(
            f,
            "  Work of a core: at least this, as not all of {} is counted",
            kinds.join(", ")
        )?,
    }
    table::write(f, "    ", &work_rows)?;
    match (&estimate.fit, devices) {
        (Some(fit), Some(devices)) => write_fit(f, estimate, fit, devices),
        _ => Ok(()),
    }
}

fn write_fit(
    f: &mut fmt::Formatter<'_>,
    estimate: &Estimate,
    fit: &Fit,
    devices: usize,
) -> fmt::Result {
    let most = estimate.cores.iter().map(|core| core.padded.total()).max();
    let amount = format!("{} of {} a core", size(most), size(Some(fit.tpu.memory())));
    write!(f, "  Fits a {}: ", fit.tpu)?;
    match fit.fits {
        Some(true) => writeln!(f, "yes, about {amount}")?,
        Some(false) => writeln!(f, "no, about {amount}")?,
        None => {
            writeln!(f, "cannot tell, at least {amount}")?;
            writeln!(
                f,
                "    if the batch is open, give its size, or `drop_remainder=True` to its dataset"
            )?;
        }
    }
    if fit.fits == Some(true) && most > Some(fit.tpu.memory() / 10 * 7) {
        writeln!(f, "    that is close: XLA can take more than the estimate by this much")?;
    }
    match (estimate.batch, fit.largest_batch) {
        (_, Some(0)) => writeln!(f, "    no batch would fit: split the variables among cores")?,
        (Some(batch), Some(largest)) => {
            writeln!(
                f,
                "    a replica's batch is {batch}; the largest that would fit is about {largest}"
            )?;
        }
        _ => {}
    }
    match fit.tpu.devices().filter(|&has| has < devices as u64) {
        Some(has) => {
            writeln!(f, "    the cluster runs on {devices} devices, and this slice has {has}")
        }
        None => Ok(()),
    }
}

fn memory_row(cores: &str, kind: &str, memory: Memory) -> Vec<String> {
    let Memory { variables, inputs, activations } = memory;
    let parts = [
        ("total", memory.total()),
        ("variables", variables),
        ("inputs", inputs),
        ("activations", activations),
    ];
    let cells = parts.map(|(name, bytes)| format!("{name} {}", size(Some(bytes))));
    [cores.into(), kind.into()].into_iter().chain(cells).collect()
}

fn waste_row(waste: &Waste) -> Vec<String> {
    vec![
        short_type(waste.ty),
        format!("{} becomes {}", size(Some(waste.bytes)), size(Some(waste.padded))),
        count(waste.count, "tensor"),
        Site::new(waste.op, &waste.loc).to_string(),
    ]
}

fn flops(number: f64) -> String {
    match (number as u64).checked_ilog(1000).unwrap_or(0).min(5) {
        0 => format!("{number:.0} FLOP"),
        power => {
            let prefix = ["k", "M", "G", "T", "P"][power as usize - 1];
            format!("{:.1} {prefix}FLOP", number / 1000f64.powi(power as i32))
        }
    }
}
