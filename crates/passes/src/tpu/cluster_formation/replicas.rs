//! Puts a cluster in a `tf_device.replicate`, in place of the ops that mark its inputs and outputs.

use crate::prelude::*;
use crate::tpu::host::substitute;
use atoll_dialect_device::{Cluster, Replicate, Return};
use atoll_dialect_tf::ops::{Identity, WithAttrs};
use atoll_dialect_tpu::ops::{
    PartitionedInput, PartitionedOutput, ReplicatedInput, ReplicatedOutput,
};
use atoll_ir_core::limits::MAX_RESULTS;

/// Makes `cluster` run on each of `replicas`. One replica needs no op for that.
pub(super) fn replicate(ir: &mut Body, cluster: Cluster, replicas: i64, cores: i64) -> Result {
    let most = Replicate::MAX_REPLICAS.min(MAX_RESULTS / ir.results(cluster).len().max(1));
    let Some(n) = usize::try_from(replicas).ok().filter(|n| (1..=most).contains(n)) else {
        return Err(ir.error(cluster, format_args!("needs 1 to {most} replicas, not {replicas}")));
    };
    let results = ir.results(cluster).to_vec();
    let splits = results.iter().map(|&result| take_splits(ir, result, n));
    let splits: Vec<Vec<PartitionedOutput>> = splits.collect::<Result<_>>()?;
    if n == 1 {
        return Ok(());
    }

    let captured = ir.captured_values(ir.regions(cluster));
    let inputs = inputs(ir, &captured, n, cores)?;
    let mut types = Vec::new();
    for (&result, splits) in results.iter().zip(&splits) {
        match splits.first() {
            Some(&split) => types.extend(ir.result_types(split)),
            None => types.push(ir.ty(result)),
        }
    }
    let replicate = build(ir, cluster, n, &inputs, &types);
    move_inside(ir, replicate, cluster, &captured, &inputs);

    let outside = ir.results(replicate).to_vec();
    let mut returned = Vec::new();
    for (&result, splits) in results.iter().zip(&splits) {
        let outside = &outside[returned.len() * n..];
        if splits.is_empty() {
            forward_whole(ir, result, &outside[..n])?;
            returned.push(result);
        } else {
            let inside = forward_parts(ir, replicate, result, splits, outside);
            returned.extend(inside.parts(ir));
        }
    }
    Return::build(&mut ir.at_end(ir.body(replicate)).located_as(cluster), &returned);
    Ok(())
}

/// The op that divides `result` among cores in each of `n` replicas, if nothing else uses it. The
/// identities before those ops are erased.
fn take_splits(ir: &mut Body, result: Value, n: usize) -> Result<Vec<PartitionedOutput>> {
    let Some(output) = ir.only_use(result).and_then(|it| ir.cast::<ReplicatedOutput>(it.op)) else {
        return Ok(Vec::new());
    };
    let (mut splits, mut identities) = (Vec::new(), Vec::new());
    for &value in output.outputs(ir) {
        let (mut value, mut passed) = (value, Vec::new());
        while let Some(Use { op, .. }) = ir.only_use(value) {
            if let Some(identity) = ir.cast::<Identity>(op) {
                passed.push(identity);
                value = identity.output(ir);
                continue;
            }
            if let Some(split) = ir.cast::<PartitionedOutput>(op) {
                splits.push(split);
                identities.append(&mut passed);
            }
            break;
        }
    }
    let Some(&first) = splits.first() else { return Ok(splits) };
    if splits.len() != n || output.outputs(ir).len() != n {
        let found = splits.len();
        return Err(ir
            .error(first, format_args!("divides an output in {found} of its {n} replica(s)"))
            .help("divide it in every replica or in none, and use it for nothing else"));
    }
    if let Some(&other) = splits.iter().find(|it| it.parts(ir).len() != first.parts(ir).len()) {
        return Err(ir
            .error(other, "must divide an output into as many parts as in the first replica")
            .note(ir.loc(first), "the first replica divides it here"));
    }
    for identity in identities {
        ir.replace_op(identity, &[identity.input(ir)]);
    }
    Ok(splits)
}

/// The replicated inputs behind the values that a cluster has `captured`, in order of use, with the packed ones last.
fn inputs(
    ir: &Body,
    captured: &IndexSet<Value>,
    n: usize,
    cores: i64,
) -> Result<Vec<ReplicatedInput>> {
    let mut inputs = IndexSet::<ReplicatedInput>::default();
    for &value in captured {
        inputs.extend(ir.defined_by::<ReplicatedInput>(value));
        if let Some(join) = ir.defined_by::<PartitionedInput>(value) {
            let parts = join.parts(ir);
            if parts.len() as i64 != cores {
                let text =
                    format!("has {} operand(s), but a replica has {cores} cores", parts.len());
                return Err(ir.error(join, text));
            }
            inputs.extend(parts.iter().filter_map(|&it| ir.defined_by::<ReplicatedInput>(it)));
        }
    }
    for &input in &inputs {
        let (found, wanted) = (input.inputs(ir).len(), if input.is_packed(ir) { 1 } else { n });
        if found != wanted {
            return Err(ir.error(input, format_args!("has {found} operand(s), but needs {wanted}")));
        }
    }
    let mut inputs: Vec<_> = inputs.into_iter().collect();
    inputs.sort_by_key(|input| input.is_packed(ir));
    Ok(inputs)
}

fn build(
    ir: &mut Body,
    cluster: Cluster,
    n: usize,
    inputs: &[ReplicatedInput],
    outputs: &[Type],
) -> Replicate {
    let operands: Vec<Value> = inputs.iter().flat_map(|it| it.inputs(ir)).copied().collect();
    let (each, packed) = operands.split_at(n * inputs.partition_point(|it| !it.is_packed(ir)));
    let each: Vec<_> = each.chunks(n).map(|values| (values, ir.ty(values[0]))).collect();
    let op = Replicate::build(&mut ir.before(cluster), n, Dict::EMPTY, &each, packed, outputs);
    let mirrored = (0..inputs.len()).filter(|&index| inputs[index].is_mirrored_variable(ir));
    let mirrored: Vec<i64> = mirrored.map(|index| index as i64).collect();
    if !mirrored.is_empty() {
        ir.set_attr(op, keys::MIRRORED_VARIABLE_INDICES, Attr::array(mirrored));
    }
    op
}

/// Moves `cluster`, and the ops that join its inputs' parts, into `replicate`.
fn move_inside(
    ir: &mut Body,
    replicate: Replicate,
    cluster: Cluster,
    captured: &IndexSet<Value>,
    inputs: &[ReplicatedInput],
) {
    let body = ir.body(replicate);
    let mut args = ValueMap::new();
    for (input, &arg) in inputs.iter().zip(ir.args(body)) {
        args.insert(input.output(ir), arg);
    }
    let first_arg = |join: PartitionedInput| {
        let args = join.parts(ir).iter().filter_map(|&part| args.get(part));
        Some((args.map(|arg| ir.index_of(arg)).min()?, join))
    };
    let mut joins: Vec<_> =
        captured.iter().filter_map(|&it| first_arg(ir.defined_by(it)?)).collect();
    joins.sort_by_key(|&(arg, _)| arg);
    for (_, join) in joins {
        let whole = join.output(ir);
        if ir.users(whole).all(|user| ir.is_inside(user, cluster)) {
            ir.move_to(join, Position::End(body));
        } else {
            // Another cluster needs it too.
            let copy = ir.at_end(body).copy(join, &mut ValueMap::new());
            args.insert(whole, PartitionedInput::assume(copy).output(ir));
        }
    }
    ir.move_to(cluster, Position::End(body));
    let ops: Vec<Op> = ir.ops(body).collect();
    substitute(ir, &ops, &args);
}

/// Gives the users of `result` its value in each replica. One that asks for no replica gets the first.
fn forward_whole(ir: &mut Body, result: Value, replicas: &[Value]) -> Result {
    for at in ir.uses(result).collect::<Vec<_>>() {
        if !ir.isa::<ReplicatedOutput>(at.op) {
            ir.set_operand(at.op, at.index, replicas[0]);
            continue;
        }
        let (found, n) = (ir.results(at.op).len(), replicas.len());
        if found != n {
            return Err(ir.error(at.op, format_args!("has {found} result(s) for {n} replicas")));
        }
        ir.replace_op(at.op, replicas);
    }
    Ok(())
}

/// Replaces `splits`, one for each replica, with one op inside `replicate`, which it returns.
/// `outside` starts with the first part of every replica.
fn forward_parts(
    ir: &mut Body,
    replicate: Replicate,
    result: Value,
    splits: &[PartitionedOutput],
    outside: &[Value],
) -> PartitionedOutput {
    let output = ir.users(result).next().expect("the splits hang on a replicated output");
    let first = splits[0];
    let sharding = ir.attrs(first).filtered(|key, _| key == PartitionedOutput::SHARDING);
    let (types, dims) = (ir.result_types(first), first.partition_dims(ir));
    let b = &mut ir.at_end(ir.body(replicate)).located_as(first);
    let inside = PartitionedOutput::build(b, result, &types, &dims).with_attrs(b, &sharding);
    for (replica, &split) in splits.iter().enumerate() {
        let parts = outside[replica..].iter().step_by(splits.len()).take(types.len());
        ir.replace_op(split, &parts.copied().collect::<Vec<_>>());
    }
    ir.erase(output);
    inside
}

/// Erases the replicated inputs and outputs that are left. Those of one replica pass their value on.
pub(super) fn erase_markers(ir: &mut Body) -> Result {
    for op in ir.snapshot_of(&[ReplicatedInput::DEF, ReplicatedOutput::DEF]) {
        if let (&[operand], &[result]) = (ir.operands(op), ir.results(op)) {
            ir.replace_uses(result, operand);
        }
        if let Some(user) = ir.result_users(op).next() {
            return Err(ir
                .error(op, "is still in use after every cluster has been replicated")
                .note(ir.loc(user), "this uses it")
                .help("only a cluster can use a replicated input, or make a replicated output"));
        }
        ir.erase(op);
    }
    Ok(())
}
