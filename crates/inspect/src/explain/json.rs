//! Reports and trails as JSON. `docs/inspect.md` gives the format: fields may be added, never changed.

use super::boundary::{Port, Tensor, bytes};
use super::report::{ClusterReport, Core, Report, severity_word, total_bytes};
use super::site::Site;
use super::trail::Trails;
use crate::fit::{Estimate, Memory};
use crate::verdict::Problem;
use atoll_ir_core::{DYNAMIC, Type};
use serde_json::{Value as Json, json};

impl Report {
    /// The whole report as a JSON object.
    pub fn to_json(&self) -> String {
        let (problems, clusters) = (list(&self.problems, problem), list(&self.clusters, cluster));
        format!(
            "{:#}\n",
            json!({ "verdict": self.verdict().0, "problems": problems, "clusters": clusters, "modules": self.modules.to_value() })
        )
    }
}

impl Trails {
    /// The trails as a JSON object.
    pub fn to_json(&self) -> String {
        let ops = list(&self.trails, |trail| {
            let events = list(
                &trail.events,
                |event| json!({ "step": event.step, "pass": event.pass, "action": event.action, "detail": event.detail }),
            );
            json!({ "op": site(&trail.site), "starts": trail.start, "events": events, "ends": trail.end })
        });
        format!("{:#}\n", json!({ "ops": ops, "matches": self.matches }))
    }
}

fn problem(problem: &Problem) -> Json {
    let cause = problem.cause.as_ref().map(|(loc, note)| {
        let (file, line) = Site::new("", loc).position.unzip();
        json!({ "file": file, "line": line, "note": note })
    });
    let own = json!({
        "severity": severity_word(problem.severity),
        "kind": problem.kind,
        "reason": problem.reason,
        "remedy": problem.remedy,
        "cause": cause,
    });
    with(site(&Site::new(&problem.op, &problem.loc)), own)
}

fn cluster(cluster: &ClusterReport) -> Json {
    let core = |core: &Core| json!({ "device": core.device, "host": core.host });
    let port = |port: &Port, key: &str| {
        with(
            tensor(&port.tensor),
            json!({ "index": port.index, key: port.partner.as_ref().map(site) }),
        )
    };
    let own = json!({
        "name": cluster.name,
        "kind": if cluster.is_tpu { "tpu" } else { "xla" },
        "site": site(&cluster.site),
        "ops": cluster.ops,
        "replicas": list(&cluster.replicas, |cores| list(cores, core)),
        "inputs": list(&cluster.boundary.inputs, |input| port(input, "from")),
        "outputs": list(&cluster.boundary.outputs, |output| port(output, "to")),
        "variables": list(&cluster.boundary.variables, |variable| {
            let own = json!({ "handle": site(&variable.handle), "read": variable.is_read, "written": variable.is_written });
            with(tensor(&variable.tensor), own)
        }),
        "host_ops": list(&cluster.host.ops, |op| json!({
            "op": site(&op.site), "where": op.place, "why": op.reason, "detail": op.detail, "type": op.ty.map(Type::text),
        })),
        "transfers": list(&cluster.host.transfers, |transfer| json!({
            "to": if transfer.is_to_host { "host" } else { "device" },
            "key": transfer.key,
            "types": list(&transfer.types, |ty| json!(ty.text())),
            "bytes": total_bytes(&transfer.types),
            "op": site(&transfer.site),
        })),
        "dynamic_shapes": list(&cluster.dynamic, |origin| json!({
            "origin": site(&origin.site), "type": origin.ty.text(), "values": origin.values,
        })),
    });
    with(own, estimate(&cluster.estimate, cluster.is_tpu))
}

fn estimate(estimate: &Estimate, is_tpu: bool) -> Json {
    let memory = |it: Memory| json!({ "variables": it.variables, "inputs": it.inputs, "activations": it.activations, "total": it.total() });
    json!({
        "cores": list(&estimate.cores, |core| json!({
            "bytes": memory(core.plain),
            "padded_bytes": is_tpu.then(|| memory(core.padded)),
            "flops": core.work.flops as u64,
            "flops_without_repeats": core.work.flops_without_repeats as u64,
            "collective_bytes": core.work.collective_bytes as u64,
            "host_bytes": core.work.host_bytes as u64,
        })),
        "padding": list(if is_tpu { &estimate.waste } else { &[] }, |waste| json!({
            "type": waste.ty.text(),
            "tensors": waste.count,
            "bytes": waste.bytes,
            "padded_bytes": waste.padded,
            "op": site(&Site::new(waste.op, &waste.loc)),
        })),
        "unknown_sizes": estimate.unknown_sizes,
        "uncounted": estimate.uncounted,
        "batch": estimate.batch,
        "fit": estimate.fit.as_ref().map(|fit| json!({
            "tpu": fit.tpu.to_string(), "bytes": fit.tpu.memory(), "devices": fit.tpu.devices(),
            "fits": fit.fits, "largest_batch": fit.largest_batch,
        })),
    })
}

fn tensor(tensor: &Tensor) -> Json {
    json!({
        "type": tensor.ty.text(),
        "shape": tensor.ty.shape().map(|shape| list(shape, |&size| json!((size != DYNAMIC).then_some(size)))),
        "bytes": bytes(tensor.ty),
        "sharding": tensor.sharding_text(),
        "bytes_per_core": tensor.bytes_per_core(),
    })
}

pub(super) fn site(site: &Site) -> Json {
    let (file, line) = site.position.clone().unzip();
    json!({ "op": site.op, "name": site.name, "file": file, "line": line })
}

pub(super) fn list<T>(items: &[T], convert: impl Fn(&T) -> Json) -> Json {
    items.iter().map(convert).collect()
}

fn with(mut object: Json, more: Json) -> Json {
    if let (Json::Object(object), Json::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}
