//! Checks, before anything changes it, that a graph's TPU clusters are wired up as their metadata says.
//!
//! ```text
//! "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 2}
//! %x = "tf.TPUReplicatedInput"(%a, %b, %c)                                 =>   error: 3 inputs, 2 replicas
//! "tf.Abs"(%x) {_tpu_replicate = "c"}
//! ```

use super::host::{is_marked, value_types};
use super::mark_outside_compilation::refuse_strings;
use super::validate_session_inputs::warn_of_unsupported;
use crate::Pipeline;
use crate::prelude::*;
use crate::threads::side_by_side;
use atoll_dialect_executor::{Fetch, Graph, Island, Yield};
use atoll_dialect_tpu::ops::{
    IS_PACKED, OutfeedEnqueueTuple, ReplicateMetadata, ReplicatedInput, ReplicatedOutput,
    XlaSharding,
};
use atoll_dialect_tpu::{Sharding, ShardingKind};

/// What the metadata says about a cluster.
#[derive(Clone, Copy)]
struct Layout {
    replicas: i64,
    cores: i64,
    allows_soft_placement: bool,
}

struct Checker<'a> {
    ir: &'a Body,
    layouts: &'a HashMap<Bytes, Layout>,
    /// The ops at a cluster's edge that have been checked against that cluster.
    checked: HashSet<(Op, &'a Bytes)>,
    found: Findings,
}

#[derive(Default)]
struct Findings {
    errors: IndexMap<Op, Diagnostic>,
    warnings: IndexMap<Op, Diagnostic>,
    /// The ops that use strings and may not leave the TPU.
    stuck: Vec<Op>,
}

/// The pass itself is declared beside the bridge's table, as [`refuse_strings`] needs the steps
/// `before_marking` from there.
pub(crate) fn validate_inputs(module: &mut Module, before_marking: fn() -> Pipeline) -> Result {
    let mut layouts = HashMap::default();
    for (_, ir) in module.bodies() {
        for metadata in ir.snapshot::<ReplicateMetadata>() {
            let (replicas, cores) = (metadata.num_replicas(ir), metadata.num_cores_per_replica(ir));
            let name = ir.bytes_attr(metadata, keys::TPU_REPLICATE);
            let allows_soft_placement = metadata.allow_soft_placement(ir);
            let layout = Layout { replicas, cores, allows_soft_placement };
            layouts.extend(name.map(|name| (name.clone(), layout)));
        }
    }
    let (mut all_errors, mut all_stuck) = (Vec::new(), Vec::new());
    for func in module.funcs() {
        let ir = &mut module[func];
        let Findings { errors, warnings, stuck } = check_function(ir, &layouts);
        all_stuck.extend(stuck.into_iter().map(|op| (func, op)));
        all_errors.extend(errors.into_values());
        for warning in warnings.into_values() {
            ir.warn(warning);
        }
        warn_of_unsupported(ir);
    }
    Diagnostic::fail_with_all(all_errors)?;
    refuse_strings(module, &all_stuck, before_marking)
}

/// The order of the ops matters only to findings, and there is seldom one.
fn check_function(ir: &Body, layouts: &HashMap<Bytes, Layout>) -> Findings {
    let is_clean = |skipped, count| {
        let found = check_ops(ir, layouts, ir.unordered_ops().skip(skipped).take(count));
        found.errors.is_empty() && found.warnings.is_empty() && found.stuck.is_empty()
    };
    let half = ir.op_count() / 2;
    match side_by_side(ir, || is_clean(0, half), || is_clean(half, usize::MAX)) {
        (true, true) => Findings::default(),
        _ => check_ops(ir, layouts, ir.all_ops()),
    }
}

fn check_ops(
    ir: &Body,
    layouts: &HashMap<Bytes, Layout>,
    ops: impl Iterator<Item = Op>,
) -> Findings {
    let (checked, found) = Default::default();
    let mut checker = Checker { ir, layouts, checked, found };
    for op in ops.filter(|&op| !is_graph_structure(ir, op)) {
        checker.check(op);
    }
    checker.found
}

impl<'a> Checker<'a> {
    fn check(&mut self, op: Op) {
        let ir = self.ir;
        if ir.str_attr(op, keys::COMPILE_DEVICE_TYPE) == Some("TPU") {
            let error =
                ir.error(op, "is to be compiled for one TPU core, which this bridge does not do");
            self.reject(
                op,
                error.help("run the computation through `TPUStrategy.run` or `tf.tpu.rewrite`"),
            );
        }
        match ir.bytes_attr(op, keys::TPU_REPLICATE) {
            _ if is_boundary(ir, op) => self.check_neighbours(op),
            Some(cluster) if cluster.is_empty() => {
                self.reject(
                    op,
                    ir.error(op, format!("has an empty cluster name in `{}`", keys::TPU_REPLICATE)),
                );
            }
            Some(cluster) => self.check_member(op, cluster),
            None => {}
        }
    }

    fn check_member(&mut self, op: Op, cluster: &'a Bytes) {
        let ir = self.ir;
        visit_consumers(ir, op, |user| match ir.bytes_attr(user, keys::TPU_REPLICATE) {
            Some(other) if other == cluster || other.is_empty() => {}
            _ if is_boundary(ir, user) => {}
            Some(other) => {
                let error = ir.error(
                    user,
                    format!("is in the cluster {other:?}, but uses a value of {cluster:?}"),
                );
                let error = error.note(ir.loc(op), "the value is made here");
                self.reject(user, error.help("pass it through a `tf.TPUReplicatedOutput`"));
            }
            None => {
                self.found.warnings.entry(user).or_insert_with(|| {
                    ir.error(
                        user,
                        format!("is in no cluster, but directly uses a value of {cluster:?}"),
                    )
                });
            }
        });
        if (ir.has_attr(op, keys::XLA_SHARDING) || ir.has_attr(op, XlaSharding::SHARDING))
            && let Some(layout) = self.layouts.get(cluster)
            && let Err(error) = check_sharding(ir, op, layout.cores)
        {
            self.reject(op, error);
        }
        if value_types(ir, op).any(types::is_string)
            && self
                .layouts
                .get(cluster)
                .is_some_and(|&layout| is_stuck_with_strings(ir, op, layout))
        {
            self.found.stuck.push(op);
        }
    }

    /// The values of single replicas exist only inside a cluster.
    fn check_neighbours(&mut self, boundary: Op) {
        let ir = self.ir;
        let is_input = ir.isa::<ReplicatedInput>(boundary);
        let is_output = ir.isa::<ReplicatedOutput>(boundary);
        // Each neighbour, and whether it has to be in a cluster.
        let users = consumers(ir, boundary).into_iter().map(|op| (op, is_input));
        let neighbours = producers(ir, boundary).map(|op| (op, is_output)).chain(users);
        for (op, needs_cluster) in
            neighbours.filter(|&(op, _)| !is_boundary(ir, op) && !is_graph_structure(ir, op))
        {
            match ir.bytes_attr(op, keys::TPU_REPLICATE) {
                Some(cluster) => {
                    if let Some(&layout) = self.layouts.get(cluster)
                        && self.checked.insert((boundary, cluster))
                    {
                        self.check_boundary(boundary, cluster, layout);
                    }
                }
                None if needs_cluster => {
                    let error = ir.error(boundary, "is connected to an op that is in no cluster");
                    let note = format!("this op has no `{}`", keys::TPU_REPLICATE);
                    self.reject(boundary, error.note(ir.loc(op), note));
                }
                None => {}
            }
        }
    }

    fn check_boundary(&mut self, op: Op, cluster: &Bytes, layout: Layout) {
        let ir = self.ir;
        let (inputs, outputs) =
            ((ir.operands(op).len(), "input"), (ir.results(op).len(), "output"));
        let (replicas, cores) = ((layout.replicas, "replica"), (layout.cores, "core"));
        let ((got, what), (want, unit)) = match Tf::of(ir, op) {
            Some(Tf::TPUReplicatedInput) => (inputs, replicas),
            Some(Tf::TPUReplicatedOutput) => (outputs, replicas),
            Some(Tf::TPUPartitionedInput | Tf::TPUPartitionedInputV2) => (inputs, cores),
            Some(Tf::TPUPartitionedOutput | Tf::TPUPartitionedOutputV2) => (outputs, cores),
            _ => return,
        };
        let can_pack =
            matches!(Tf::of(ir, op), Some(Tf::TPUReplicatedInput | Tf::TPUPartitionedInputV2));
        if can_pack && ir.bool_attr(op, IS_PACKED) == Some(true) {
            if got != 1 {
                return self.reject(
                    op,
                    ir.error(op, format!("is packed, so it takes one input, not {got}")),
                );
            }
        } else if got as i64 != want {
            let message =
                format!("has {got} {what}(s), but the cluster {cluster:?} has {want} {unit}(s)");
            return self.reject(
                op,
                ir.error(op, message).help(format!("give it one {what} for each {unit}")),
            );
        }

        if ir.isa::<ReplicatedOutput>(op) {
            let is_foreign = |&producer: &Op| {
                ir.bytes_attr(producer, keys::TPU_REPLICATE).is_some_and(|other| other != cluster)
            };
            if let Some(producer) = producers(ir, op).find(is_foreign) {
                let message = format!("passes a value straight into the cluster {cluster:?}");
                let error =
                    ir.error(op, message).note(ir.loc(producer), "another cluster makes it");
                self.reject(op, error.help("put a `tf.identity` between the two clusters"));
            }
        }
        if ir.isa::<ReplicatedInput>(op) {
            for user in consumers(ir, op).into_iter().filter(|&user| !is_boundary(ir, user)) {
                if ir.bytes_attr(user, keys::TPU_REPLICATE) != Some(cluster) {
                    let error = ir.error(
                        user,
                        format!("uses an input of the cluster {cluster:?}, but is not in it"),
                    );
                    self.reject(user, error.note(ir.loc(op), "the input is here"));
                }
            }
        }
    }

    /// Keeps only the first error of each op.
    fn reject(&mut self, op: Op, error: Diagnostic) {
        self.found.errors.entry(op).or_insert(error);
    }
}

/// Whether `op` uses strings, but is tied to the TPU. Some ops only hand them on, or are dropped.
fn is_stuck_with_strings(ir: &Body, op: Op, layout: Layout) -> bool {
    use Tf::{Assert, Const, Identity, PartitionedCall, StatefulPartitionedCall, While};
    !matches!(
        Tf::of(ir, op),
        Some(Assert | Const | Identity | PartitionedCall | StatefulPartitionedCall | While)
    ) && (!layout.allows_soft_placement && !is_marked(ir, op)
        || ir.str_attr(op, keys::DEVICE).is_some_and(|device| device.contains("TPU")))
}

fn check_sharding(ir: &Body, op: Op, cores: i64) -> Result {
    let encoded =
        ir.bytes_attr(op, keys::XLA_SHARDING).or_else(|| ir.bytes_attr(op, XlaSharding::SHARDING));
    // Shardings in XLA's notation are left to the passes that read them.
    let encoded = encoded.filter(|encoded| !encoded.starts_with(b"{"));
    let Some(sharding) = encoded.and_then(|encoded| Sharding::parse(encoded)) else {
        return Ok(());
    };
    let mut parts = std::slice::from_ref(&sharding);
    if sharding.kind() == ShardingKind::Tuple {
        parts = sharding.elements();
        let tensors =
            if ir.isa::<OutfeedEnqueueTuple>(op) { ir.operands(op) } else { ir.results(op) };
        if parts.len() != tensors.len() {
            let message = format!("has {} shardings for {} tensor(s)", parts.len(), tensors.len());
            return Err(ir.error(op, message));
        }
    }
    match parts.iter().filter_map(Sharding::only_core).find(|core| !(0..cores).contains(core)) {
        Some(core) => Err(
            ir.error(op, format!("is assigned to core {core}, but a replica has {cores} core(s)"))
        ),
        None => Ok(()),
    }
}

/// Whether `op` only gives a graph its structure.
fn is_graph_structure(ir: &Body, op: Op) -> bool {
    ir.isa::<Island>(op) || ir.isa::<Yield>(op) || ir.isa::<Graph>(op) || ir.isa::<Fetch>(op)
}

/// Whether `op` stands at the edge of a cluster, and so is neither in nor outside it.
fn is_boundary(ir: &Body, op: Op) -> bool {
    matches!(
        Tf::of(ir, op),
        Some(
            Tf::TPUReplicateMetadata
                | Tf::TPUReplicatedInput
                | Tf::TPUReplicatedOutput
                | Tf::TPUPartitionedInput
                | Tf::TPUPartitionedInputV2
                | Tf::TPUPartitionedOutput
                | Tf::TPUPartitionedOutputV2
        )
    )
}

/// The ops that make the operands of `op`, seen through islands.
fn producers(ir: &Body, op: Op) -> impl Iterator<Item = Op> {
    ir.operands(op).iter().filter_map(|&value| {
        let producer = ir.defining_op(value)?;
        if !ir.isa::<Island>(producer) {
            return Some(producer);
        }
        ir.defining_op(*ir.operands(ir.terminator(producer)).get(ir.index_of(value))?)
    })
}

fn consumers(ir: &Body, op: Op) -> Vec<Op> {
    let mut all = Vec::new();
    visit_consumers(ir, op, |user| all.push(user));
    all
}

/// Visits the ops that use the results of `op`, seen through islands.
#[inline]
fn visit_consumers(ir: &Body, op: Op, mut visit: impl FnMut(Op)) {
    for &result in ir.results(op) {
        for Use { op: user, index } in ir.uses(result) {
            let island = if ir.isa::<Yield>(user) { ir.parent_op(user) } else { None };
            match island.and_then(|island| ir.results(island).get(index)) {
                Some(&output) => {
                    for user in ir.users(output).filter(|&op| !is_graph_structure(ir, op)) {
                        visit(user);
                    }
                }
                None if !is_graph_structure(ir, user) => visit(user),
                None => {}
            }
        }
    }
}
