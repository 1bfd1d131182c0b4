//! Which ops go where and why, what crosses between devices, and what it all costs.

use super::{amount, label, section};
use crate::text::size;
use crate::text::{clip, count, short_type};
use atoll_ir_core::collections::IndexMap;
use atoll_passes::partition::{Alternative, Cost, Crossing, Plan, Run};
use serde_json::{Value, json};
use std::fmt;

/// Shows a [`Plan`]. The alternate form, `{:#}`, has every row.
pub struct PlanReport<'a>(pub &'a Plan);

impl fmt::Display for PlanReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plan = self.0;
        let mut ops: IndexMap<&str, usize> =
            plan.alone.iter().map(|(device, _)| (&**device, 0)).collect();
        for run in &plan.runs {
            *ops.entry(&run.device).or_default() += run.ops.len();
        }
        let shares = Vec::from_iter(ops.iter().map(|(device, ops)| format!("{ops} on {device}")));
        writeln!(
            f,
            "{} in {}: {}",
            count(ops.values().sum(), "op"),
            count(plan.runs.len(), "run"),
            shares.join(", ")
        )?;

        // With one function, its column is empty and takes no room.
        let has_several = plan.runs.iter().any(|run| run.function != plan.runs[0].function);
        let function = |name: &[u8]| if has_several { label(name) } else { String::new() };
        let heading = function(b"subgraph");
        let runs = plan.runs.iter().enumerate().map(|(index, run)| {
            let cells = [(index + 1).to_string(), function(&run.function), run.device.clone()];
            [
                &cells[..],
                &[run.inference_type.name().into(), amount(run.cost), kinds(run), why(run)],
            ]
            .concat()
        });
        section(
            f,
            "Placement",
            &["run", &heading, "device", "numbers", "cost", "ops", "why"],
            runs.collect(),
        )?;
        let crossings = plan
            .crossings
            .iter()
            .map(|it| [vec![function(&it.function)], crossing_row(it)].concat());
        section(
            f,
            "Between devices",
            &[&heading, "tensor", "type", "size", "from", "to", "cost"],
            crossings.collect(),
        )?;

        let mut costs = vec![cost_row("as placed".into(), plan.cost, None)];
        for (device, alone) in &plan.alone {
            let title = format!("all on {device}");
            costs.push(match *alone {
                Ok(cost) => cost_row(title, cost, Some(plan.cost)),
                Err(ops) => {
                    let cells = [title, "-".into(), "-".into(), "-".into(), "-".into()];
                    [&cells[..], &[format!("it cannot run {}", count(ops, "op"))]].concat()
                }
            });
        }
        let header = ["", "total", "compute", "transfer", "quantize"];
        section(f, "Estimated cost, in arithmetic operations of the CPU", &header, costs)
    }
}

/// `3 conv_2d, add`.
fn kinds(run: &Run) -> String {
    let mut counts: IndexMap<&str, usize> = IndexMap::default();
    for (kind, _) in &run.ops {
        *counts.entry(kind).or_default() += 1;
    }
    let cell = |(kind, count): (&&str, &usize)| match label(kind.as_bytes()) {
        kind if *count == 1 => kind,
        kind => format!("{count} {kind}"),
    };
    clip(&Vec::from_iter(counts.iter().map(cell)).join(", "), 60)
}

fn why(run: &Run) -> String {
    let reason = |(device, alternative): &(String, Alternative)| match alternative {
        Alternative::LacksOps(kinds) => {
            format!("{device} has no {}", label(kinds.join(", ").as_bytes()))
        }
        Alternative::LacksType(numbers) => format!("{device} has no {}", numbers.name()),
        Alternative::CostsMore(more) if *more < 0.5 => format!("{device} is about as good"),
        Alternative::CostsMore(more) => format!("{device} costs {} more", amount(*more)),
    };
    Vec::from_iter(run.alternatives.iter().map(reason)).join("; ")
}

fn crossing_row(it: &Crossing) -> Vec<String> {
    let [from, to] = [(0, "input"), (1, "output")].map(|(end, caller)| match it.runs[end] {
        Some(run) => format!("run {} on {}", run + 1, it.devices[end]),
        None => format!("{caller} on {}", it.devices[end]),
    });
    let name = it.name.as_deref().map_or("-".into(), label);
    vec![name, short_type(it.ty), size(Some(it.bytes)), from, to, amount(it.cost.total())]
}

fn cost_row(title: String, cost: Cost, placed: Option<Cost>) -> Vec<String> {
    let mut row = vec![title];
    row.extend([cost.total(), cost.compute, cost.transfer, cost.conversion].map(amount));
    if let Some(placed) = placed
        && placed.total() > 0.0
    {
        row.push(format!("{:.2} times as much", cost.total() / placed.total()));
    }
    row
}

impl PlanReport<'_> {
    /// Every row, as JSON. Runs are counted from 0.
    pub fn to_json(&self) -> String {
        let plan = self.0;
        let alone = plan.alone.iter().map(|(device, alone)| match alone {
            Ok(cost) => json!({"device": device, "cost": cost_json(*cost)}),
            Err(ops) => json!({"device": device, "unsupported_ops": ops}),
        });
        let crossings = plan.crossings.iter().map(|it| {
            json!({
                "function": it.function.to_str_lossy(),
                "tensor": it.name.as_ref().map(|name| name.to_str_lossy()),
                "type": short_type(it.ty),
                "bytes": it.bytes,
                "from": {"device": it.devices[0], "run": it.runs[0]},
                "to": {"device": it.devices[1], "run": it.runs[1]},
                "cost": cost_json(it.cost),
            })
        });
        let all = json!({
            "runs": Vec::from_iter(plan.runs.iter().map(run_json)),
            "crossings": Vec::from_iter(crossings),
            "cost": cost_json(plan.cost),
            "alone": Vec::from_iter(alone),
        });
        format!("{all:#}\n")
    }
}

fn run_json(run: &Run) -> Value {
    let ops = run
        .ops
        .iter()
        .map(|(kind, name)| json!({"op": kind, "name": name.as_ref().map(|it| it.to_str_lossy())}));
    let alternatives = run.alternatives.iter().map(|(device, alternative)| match alternative {
        Alternative::LacksOps(kinds) => json!({"device": device, "lacks_ops": kinds}),
        Alternative::LacksType(numbers) => {
            json!({"device": device, "lacks_inference_type": numbers.name()})
        }
        Alternative::CostsMore(more) => json!({"device": device, "extra_cost": more}),
    });
    json!({
        "function": run.function.to_str_lossy(),
        "device": run.device,
        "inference_type": run.inference_type.name(),
        "cost": run.cost,
        "ops": Vec::from_iter(ops),
        "alternatives": Vec::from_iter(alternatives),
    })
}

fn cost_json(cost: Cost) -> Value {
    json!({"total": cost.total(), "compute": cost.compute, "transfer": cost.transfer, "quantize": cost.conversion})
}
