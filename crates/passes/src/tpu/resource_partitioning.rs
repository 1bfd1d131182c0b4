//! Has an SPMD cluster read and write each part of a partitioned variable, rather than the whole.
//!
//! ```text
//! %v = TPUPartitionedInputV2(%v0, %v1)        %x0 = ReadVariableOp(%v0)
//! %x = ReadVariableOp(%v)                     %x1 = ReadVariableOp(%v1)
//! %y = cluster_func(%x)                  =>   %y = cluster_func(TPUPartitionedInputV2(%x0, %x1))
//! AssignVariableOp(%v, %y)                    %y0, %y1 = TPUPartitionedOutputV2(%y)
//!                                             AssignVariableOp(%v0, %y0)
//!                                             AssignVariableOp(%v1, %y1)
//! ```

use super::partitioned::{count_parts, sharding_attrs};
use crate::prelude::*;
use atoll_dialect_device::{ClusterFunc, ParallelExecute};
use atoll_dialect_tf::ops::{AssignVariable, ReadVariable, WithAttrs};
use atoll_dialect_tpu::Sharding;
use atoll_dialect_tpu::ops::{IS_PACKED, PartitionedInput, PartitionedOutput};

/// `--tf-tpu-resource-partition`.
pub static RESOURCE_PARTITIONING: Pass = Pass::per_function(
    "tf-tpu-resource-partition",
    "Has each SPMD cluster read and write its partitioned variables part by part.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    if !ir.contains(PartitionedInput::DEF) {
        return Ok(());
    }
    let late_reads = late_reads(ir);
    for cluster in ir.snapshot::<ClusterFunc>() {
        if ir.bool_attr(cluster, keys::USE_SPMD) != Some(true) {
            continue;
        }
        let cores = ir.int_attr(cluster, keys::NUM_CORES_PER_REPLICA);
        let outer = ir.enclosing::<ParallelExecute>(cluster).map_or(cluster.op(), View::op);
        for result in ir.results(outer).to_vec() {
            partition_write(ir, cluster, result, cores)?;
        }

        for index in 0..ir.operands(cluster).len() {
            partition_read(ir, ir.operand(cluster, index), cores, &late_reads)?;
        }
    }
    Ok(())
}

fn partition_write(
    ir: &mut Body,
    cluster: ClusterFunc,
    result: Value,
    cores: Option<i64>,
) -> Result {
    let write = ir.only_use(result).and_then(|only| ir.cast::<AssignVariable>(only.op));
    let Some(write) = write.filter(|write| write.value(ir) == result) else { return Ok(()) };
    let Some(variable) = partitioned_variable(ir, write.resource(ir)) else { return Ok(()) };
    let count = count_parts(ir, variable, cores)?;
    let handles: Vec<Value> = (0..count).filter_map(|index| variable.part(ir, index)).collect();
    let types: Vec<Type> = handles.iter().map(|&handle| stored_type(ir, handle)).collect();

    let (dims, sharding) = (variable.partition_dims(ir), sharding_attrs(ir, variable));
    let mut b = ir.before(write);
    let split =
        PartitionedOutput::build(&mut b, result, &types, &dims).with_attrs(&mut b, &sharding);
    for (index, handle) in handles.into_iter().enumerate() {
        let part = split.parts(&b)[index];
        AssignVariable::build(&mut b, handle, part);
    }
    ir.set_loc(split, ir.loc(cluster).clone());
    ir.erase(write);
    Ok(())
}

fn partition_read(
    ir: &mut Body,
    value: Value,
    cores: Option<i64>,
    late_reads: &HashSet<Op>,
) -> Result {
    let Some(read) = ir.defined_by::<ReadVariable>(value) else { return Ok(()) };
    let Some(variable) = partitioned_variable(ir, read.resource(ir)) else { return Ok(()) };
    if cores.is_some() && variable.is_packed(ir) {
        count_parts(ir, variable, cores)?;
    }

    let (ty, dims) = (ir.ty(value), variable.partition_dims(ir));
    let attrs = ir
        .attrs(variable)
        .filtered(|key, _| key == IS_PACKED)
        .merged(&sharding_attrs(ir, variable));
    let anchor = if late_reads.contains(&read.op()) { read.op() } else { variable.op() };
    let mut b = ir.before(anchor).located_as(read);
    let (mut parts, mut reads) = (Vec::new(), HashMap::new());
    for handle in variable.parts(&b).to_vec() {
        parts.push(*reads.entry(handle).or_insert_with(|| {
            let stored = stored_type(&b, handle);
            ReadVariable::build(&mut b, handle, stored).value(&b)
        }));
    }
    let join = PartitionedInput::build(&mut b.located_as(variable), &parts, ty, &dims);
    let whole = join.with_attrs(ir, &attrs).output(ir);
    ir.replace_uses_if(value, whole, |ir, at| ir.isa::<ClusterFunc>(at.op));
    if let Some(user) = ir.users(value).next() {
        check_host_can_read(ir, variable, user)?;
    }
    ir.replace_op(read, &parts[..1]);
    if ir.is_unused(variable) {
        ir.erase(variable);
    }
    Ok(())
}

/// The reads that follow another use of their variable, and so must stay where they are.
fn late_reads(ir: &Body) -> HashSet<Op> {
    let (mut touched, mut late) = (HashSet::new(), HashSet::new());
    for op in ir.all_ops() {
        if let Some(read) = ir.cast::<ReadVariable>(op) {
            if touched.contains(&read.resource(ir)) {
                late.insert(op);
            }
        } else {
            let inputs = ir.operands(op).iter().copied();
            touched.extend(inputs.filter(|&it| ir.defined_by::<PartitionedInput>(it).is_some()));
        }
    }
    late
}

/// The op that joins the parts of `resource`, if the type of each part's contents is known.
fn partitioned_variable(ir: &Body, resource: Value) -> Option<PartitionedInput> {
    let is_typed =
        |&part: &Value| types::is_resource(ir.ty(part)) && types::subtypes(ir.ty(part)).len() == 1;
    let variable = ir.defined_by::<PartitionedInput>(resource)?;
    let parts = variable.parts(ir);
    (!parts.is_empty() && parts.iter().all(is_typed)).then_some(variable)
}

fn stored_type(ir: &Body, handle: Value) -> Type {
    types::subtypes(ir.ty(handle))[0]
}

/// The host can take one part for the whole only if the parts are copies.
fn check_host_can_read(ir: &Body, variable: PartitionedInput, user: Op) -> Result {
    let sharding = variable.sharding(ir).and_then(|text| Sharding::parse(text));
    let is_replicated = sharding.is_some_and(|sharding| sharding.is_replicated());
    let (state, help) = match (is_replicated, variable.is_packed(ir)) {
        (true, false) => return Ok(()),
        (true, true) => ("is packed", "pass the value through `tf.identity`, or turn packing off"),
        (false, _) => ("is not marked as replicated", "replicate it, or use it only on the TPU"),
    };
    Err(ir
        .error(variable, format!("{state}, so the host cannot read it whole"))
        .note(ir.loc(user), "the host uses its value here")
        .help(help))
}
