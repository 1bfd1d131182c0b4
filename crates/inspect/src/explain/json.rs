//! Reports and trails as JSON. `docs/inspect.md` gives the format: fields may be added, never changed.

use super::boundary::{Port, Tensor, bytes};
use super::report::{ClusterReport, Core, Report, total_bytes};
use super::site::Site;
use super::trail::Trails;
use atoll_ir_core::{DYNAMIC, Type};
use serde_json::{Value as Json, json};

impl Report {
    /// The whole report as a JSON object.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", json!({ "clusters": list(&self.clusters, cluster) }))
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

fn cluster(cluster: &ClusterReport) -> Json {
    let core = |core: &Core| json!({ "device": core.device, "host": core.host });
    let port = |port: &Port, key: &str| {
        with(
            tensor(&port.tensor),
            json!({ "index": port.index, key: port.partner.as_ref().map(site) }),
        )
    };
    json!({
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

fn site(site: &Site) -> Json {
    let (file, line) = site.position.clone().unzip();
    json!({ "op": site.op, "name": site.name, "file": file, "line": line })
}

fn list<T>(items: &[T], convert: impl Fn(&T) -> Json) -> Json {
    items.iter().map(convert).collect()
}

fn with(mut object: Json, more: Json) -> Json {
    if let (Json::Object(object), Json::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}
