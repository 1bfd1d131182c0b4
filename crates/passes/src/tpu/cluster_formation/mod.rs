//! Gathers the ops that are marked with one cluster's name into a `tf_device.cluster`, and puts
//! that in a `tf_device.replicate` if there are several replicas.
//!
//! ```text
//! "tf.TPUReplicateMetadata"() {_replication_info = "c", num_replicas = 2}
//! %x = "tf.TPUReplicatedInput"(%x0, %x1)             %r:2 = replicate([%x0, %x1] as %x) {
//! %a = "tf.A"(%x) {_replication_info = "c"}     =>     cluster {
//! %b = "tf.B"(%a) {_replication_info = "c"}              "tf.B"("tf.A"(%x))
//! %r:2 = "tf.TPUReplicatedOutput"(%b)                  } {_replication_info = "c"}
//!                                                    }
//! ```
//!
//! The cluster takes the place of its last op. Ops before that which wait for it move after it.

mod replicas;

use super::compile_attributes::expect_valid_marks;
use crate::analysis::{FunctionEffects, SideEffects};
use crate::gather::gather;
use crate::prelude::*;
use atoll_dialect_device::{Cluster, DeviceName, Launch};
use atoll_dialect_tf::ops::Const;
use atoll_dialect_tpu::ops::ReplicateMetadata;

/// `--tf-tpu-cluster-formation`.
pub static CLUSTER_FORMATION: Pass = Pass::per_module(
    "tf-tpu-cluster-formation",
    "Gathers the ops of each TPU computation into a cluster, and replicates it.",
    run,
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    for ir in module.bodies_mut() {
        unmark_constants(ir);
    }
    let effects = module.contains(ReplicateMetadata::DEF).then(|| SideEffects::of(module, cx));
    for func in module.funcs() {
        let ir = &mut module[func];
        if ir.is_declaration() {
            continue;
        }
        let Some(entry) = ir.single_block() else {
            return Err(ir.error(ir.root(), "must have one block for clusters to form in it"));
        };
        if let Some(effects) = &effects
            && ir.contains(ReplicateMetadata::DEF)
        {
            form_in_function(ir, entry, &effects[func])?;
        }
        replicas::erase_markers(ir)?;
    }
    Ok(())
}

/// Equal constants are merged whatever their marks say, so no constant belongs to a cluster.
fn unmark_constants(ir: &mut Body) {
    let constants = ir.snapshot_of(&[Const::DEF]);
    ir.map_attrs(&constants, |_, attrs| attrs.filtered(|key, _| key == Const::VALUE));
}

/// Forms clusters in the outermost blocks that have metadata.
fn form_in_function(ir: &mut Body, entry: Block, effects: &FunctionEffects) -> Result {
    let mut pending = vec![entry];
    while let Some(block) = pending.pop() {
        let settings = take_settings(ir, block)?;
        if settings.is_empty() {
            let regions = ir.ops(block).rev().flat_map(|op| ir.regions(op));
            pending.extend(regions.flat_map(|&region| ir.blocks(region)));
            continue;
        }
        for (name, members) in members_by_cluster(ir, block)? {
            let Some(settings) = settings.get(&name) else {
                let text = format!("is in the cluster \"{name}\", which has no metadata op");
                ir.warn(ir.error(members[0], text).into_warning());
                continue;
            };
            let attrs = settings.attrs.clone();
            let cluster = gather(ir, &members, effects, |b| Cluster::build(b, attrs, |_| []))?;
            unmark_members(ir, cluster);
            replicas::replicate(ir, cluster, settings.replicas, settings.cores)?;
        }
    }
    Ok(())
}

/// What a metadata op says of its cluster.
struct Settings {
    replicas: i64,
    cores: i64,
    attrs: Dict,
}

/// Erases the metadata ops of `block`, and returns what they say, by the name of the cluster.
fn take_settings(ir: &mut Body, block: Block) -> Result<HashMap<Bytes, Settings>> {
    let ops: Vec<ReplicateMetadata> = ir.ops(block).filter_map(|op| ir.cast(op)).collect();
    let mut all = HashMap::new();
    for op in ops {
        let Some(name) = op.cluster(ir).filter(|name| !name.is_empty()) else {
            return Err(ir.error(op, "must name its cluster in `_replication_info`"));
        };
        let is_kept = |key| key != "name" && key != ReplicateMetadata::NUM_REPLICAS;
        let settings = Settings {
            replicas: op.num_replicas(ir),
            cores: op.num_cores_per_replica(ir),
            attrs: ir.attrs(op).filtered(|key, _| is_kept(key)),
        };
        if all.insert(name.clone(), settings).is_some() {
            return Err(ir.error(op, format_args!("is the second for the cluster \"{name}\"")));
        }
        ir.erase(op);
    }
    Ok(all)
}

/// The ops of `block` that each TPU cluster has, in order.
fn members_by_cluster(ir: &Body, block: Block) -> Result<IndexMap<Bytes, Vec<Op>>> {
    let mut clusters = IndexMap::<Bytes, Vec<Op>>::default();
    let mut kinds = IndexMap::default();
    let mut unnamed = None;
    // Most members share their attributes with many others, which then need no second look.
    let mut known = HashMap::<usize, usize>::new();
    for op in ir.ops(block) {
        let identity = ir.attrs(op).identity();
        if let Some(&cluster) = known.get(&identity)
            && ir.next_op(op).is_some()
        {
            clusters[cluster].push(op);
            continue;
        }
        expect_valid_marks(ir, op)?;
        let Some(kind) = ir.bytes_attr(op, keys::COMPILE_DEVICE_TYPE) else { continue };
        if !kind.is_empty() {
            kinds.entry(kind).or_insert(op);
        }
        match ir.bytes_attr(op, keys::REPLICATION_INFO) {
            None => unnamed = unnamed.or(Some(op)),
            Some(_) if kind != "TPU" => {}
            Some(_) if ir.next_op(op).is_none() && ir.has_trait(op, Traits::TERMINATOR) => {
                return Err(ir.error(op, "ends its block, so it cannot be in a cluster"));
            }
            Some(name) => {
                let cluster = clusters.entry(name.clone());
                known.insert(identity, cluster.index());
                cluster.or_default().push(op);
            }
        }
    }
    if kinds.len() > 1 {
        let owner = ir.block_owner(block).unwrap_or(ir.root());
        let error = ir.error(owner, "has ops for several kinds of device in one block");
        return Err(kinds.iter().fold(error, |error, (kind, &op)| {
            error.note(ir.loc(op), format!("this is compiled for a {kind}"))
        }));
    }
    match unnamed {
        Some(op) => Err(ir
            .error(op, "has `_xla_compile_device_type`, but no `_replication_info`")
            .help("beside a TPU cluster, each compiled op must name its cluster")),
        None => Ok(clusters),
    }
}

/// Drops the attributes that the cluster now stands for. A logical core stays: sharding reads it.
fn unmark_members(ir: &mut Body, cluster: Cluster) {
    let is_core = |device: &Attr| {
        let name = device.as_str().and_then(DeviceName::parse);
        name.is_some_and(|name| name.kind == Some("TPU_REPLICATED_CORE"))
    };
    let members: Vec<Op> = ir.nested(cluster).collect();
    ir.map_attrs(&members, |kind, attrs| {
        attrs.filtered(|key, value| match key {
            keys::REPLICATION_INFO | keys::COMPILE_DEVICE_TYPE => false,
            keys::DEVICE => kind == Launch::DEF || is_core(value),
            _ => true,
        })
    });
}
