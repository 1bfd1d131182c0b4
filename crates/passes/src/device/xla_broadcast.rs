//! Sends a value that all replicas need to the first alone, and lets the TPUs pass it on.
//!
//! ```text
//! replicate {n = 4} {               %zero = "tf.TPUDummyInput"()
//!   cluster { "tf.A"(%w) }     =>   replicate([%w, %zero, %zero, %zero] as %x) {
//! }                                   cluster { "tf.A"("tf.XlaAllReduce"(%x) {"Add"}) }
//!                                   }
//! ```
//!
//! The links between TPUs are much faster than the network between their hosts.

use crate::prelude::*;
use atoll_dialect_device::{Cluster, Launch, Replicate};
use atoll_dialect_tf::attrs;
use atoll_dialect_tf::ops::{Const, Identity, WithAttrs, XlaAllReduce};
use atoll_dialect_tpu::{Devices, host_alias, ops::DummyInput};

/// `--tf-xla-broadcast`.
pub static XLA_BROADCAST: Pass = Pass::per_function(
    "tf-xla-broadcast",
    "Replaces the broadcast of a cluster's input from the host with an all-reduce among the TPUs.",
    run,
);

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    for cluster in ir.snapshot::<Cluster>() {
        // In a `parallel_execute` a cluster needs its region to itself, which leaves no room for a launch.
        let parent = ir.parent_op(cluster).and_then(|parent| ir.cast::<Replicate>(parent));
        let Some(replicate) = parent else { continue };
        let mut shared = ir.captured_values(ir.regions(cluster));
        shared.retain(|&value| !ir.is_defined_inside(value, replicate) && can_sum(ir.ty(value)));
        if shared.is_empty() {
            continue;
        }
        let hosts = host_numbers(ir, cluster, cx)?;
        let inputs = add_inputs(ir, replicate, &shared, &hosts);
        let users: Vec<Op> = ir.nested(cluster).collect();
        let mut sums = ValueMap::new();
        for (&value, input) in shared.iter().zip(inputs) {
            sums.insert(value, all_reduce(ir, cluster, users[0], input, hosts.len()));
        }
        for op in users {
            for index in 0..ir.operands(op).len() {
                if let Some(sum) = sums.get(ir.operand(op, index)) {
                    ir.set_operand(op, index, sum);
                }
            }
        }
    }
    Ok(())
}

fn can_sum(ty: Type) -> bool {
    ty.static_shape().is_some() && [Type::F32, Type::BF16].contains(&ty.element())
}

/// For each replica, a number that it shares with the other replicas of its host.
fn host_numbers(ir: &Body, cluster: Cluster, cx: &Context<'_>) -> Result<Vec<usize>> {
    let devices = Devices::of(cx.module_attrs())
        .map_err(|error| ir.error(cluster, format_args!("cannot be placed: {error}")))?;
    let assignment = devices.assign_cluster(ir, cluster.op())?;
    let mut hosts = IndexSet::default();
    Ok((0..assignment.replicas()).map(|it| hosts.insert_full(assignment.host(it, 0)).0).collect())
}

fn marker() -> Dict {
    dict! { keys::ICI_WEIGHT_DISTRIBUTION => true }
}

/// Adds a replicated input for each of `values`, which is zero in all replicas but the first.
fn add_inputs(
    ir: &mut Body,
    replicate: Replicate,
    values: &IndexSet<Value>,
    hosts: &[usize],
) -> Vec<Value> {
    let (replicated, packed) = replicate.inputs(ir);
    let (mut replicated, packed) = (replicated.to_vec(), packed.to_vec());
    let (block, first) = (ir.body(replicate), replicate.args(ir).0.len());
    let mut args = Vec::new();
    for &value in values {
        let (ty, loc) = (ir.ty(value), ir.value_loc(value).clone());

        let mut b = ir.before(replicate).located(loc.clone());
        let mut zeros = vec![None; hosts.len()];
        replicated.push(value);
        for &host in hosts.iter().skip(1) {
            let zero = || {
                let zero = DummyInput::build(&mut b, ty, attrs::shape(ty.shape()));
                zero.with_attrs(&mut b, &marker()).output(&b)
            };
            replicated.push(*zeros[host].get_or_insert_with(zero));
        }
        args.push(ir.insert_arg(block, first + args.len(), ty, loc));
    }
    replicate.set_inputs(ir, &replicated, &packed);
    args
}

/// The sum of `input` over all replicas, before the op that was `first` in `cluster`.
fn all_reduce(ir: &mut Body, cluster: Cluster, first: Op, input: Value, replicas: usize) -> Value {
    let (ty, loc) = (ir.ty(input), ir.value_loc(input).clone());
    let launch = Launch::build(&mut ir.before(cluster).located(loc.clone()), host_alias(0), |b| {
        [Identity::build_as(b, input, ty).with_attrs(b, &marker()).output(b)]
    });
    ir.set_attr(launch, keys::ICI_WEIGHT_DISTRIBUTION, true);
    let on_host = ir.result(launch, 0);

    let mut b = ir.before(first).located(loc);
    let all = Dense::from_ints(Type::tensor(&[1, replicas as i64], Type::I32), 0..replicas as i64);
    let group = Const::build(&mut b, all);
    XlaAllReduce::build(&mut b, on_host, group, ty, "Add", "CrossReplica").output(&b)
}
