//! Gives the key of the compiled program to each op that prepares SparseCore mini-batches, as its
//! first operand. An op that comes before the compilation is put after it.
//!
//! ```text
//! "tf.Prepare"(%none) {mini_batch_splits = ""}        %status, %key = launch { "tf._TPUCompileMlir"() }
//! %status, %key = launch { "tf._TPUCompileMlir"() }   =>   "tf.Prepare"(%key) {mini_batch_splits = ""}
//! ```

use crate::prelude::*;
use atoll_dialect_device::{Launch, Replicate};
use atoll_dialect_tpu::ops::Compile;
use atoll_ir_core::Key;

/// `--tf-embedding-program-key`.
pub static EMBEDDING_PROGRAM_KEY: Pass = Pass::per_function(
    "tf-embedding-program-key",
    "Passes the compiled program's key to the ops that prepare SparseCore mini-batches.",
    run,
);

/// An op with either of these needs the key.
const NEEDS_KEY: [Key; 2] = ["mini_batch_splits", "mini_batch_in_csr"];

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    if !ir.contains(Compile::DEF) || !NEEDS_KEY.iter().any(|key| ir.may_have_attr(key)) {
        return Ok(());
    }
    let needs_key =
        |&op: &Op| !ir.operands(op).is_empty() && NEEDS_KEY.iter().any(|key| ir.has_attr(op, key));
    let consumers: Vec<Op> = ir.nested_post(ir.root()).filter(needs_key).collect();
    if consumers.is_empty() {
        return Ok(());
    }
    let compiles = ir.snapshot::<Compile>();
    for op in consumers {
        let key = match compiles.iter().find_map(|&compile| key_before(ir, compile, op)) {
            Some(key) => key,
            None => put_after_compilation(ir, &compiles, op)?,
        };
        ir.set_operand(op, 0, key);
    }
    Ok(())
}

/// The value by which `user` can see the key that `compile` has already made.
fn key_before(ir: &Body, compile: Compile, user: Op) -> Option<Value> {
    let (key, producer, consumer) = shared_key(ir, compile, user)?;
    (producer != consumer && ir.is_before(producer, consumer)).then_some(key)
}

/// The key of `compile` as it is known in the innermost block that also holds `user`, and the ops
/// of that block that make the key and that hold `user`.
fn shared_key(ir: &Body, compile: Compile, user: Op) -> Option<(Value, Op, Op)> {
    let (mut key, mut producer) = (*compile.programs(ir).first()?, compile.op());
    loop {
        let block = ir.parent_block(producer)?;
        if let Some(consumer) = ir.ancestor_in(block, user) {
            return Some((key, producer, consumer));
        }
        producer = ir.block_owner(block)?;
        let stride = match ir.cast::<Replicate>(producer) {
            Some(replicate) => replicate.n(ir),
            None => ir.isa::<Launch>(producer).then_some(1)?,
        };
        let index = ir.operands(ir.terminator(producer)).iter().position(|&value| value == key)?;
        key = *ir.results(producer).get(index * stride)?;
    }
}

/// Reorders `op` and a later launch that compiles, and returns the key.
fn put_after_compilation(ir: &mut Body, compiles: &[Compile], op: Op) -> Result<Value> {
    let launch = ir.parent_op(op).and_then(|parent| ir.cast::<Launch>(parent));
    let found = compiles.iter().filter_map(|&compile| shared_key(ir, compile, op)).find(
        |&(_, producer, consumer)| {
            ir.isa::<Launch>(producer)
                && producer != consumer
                && consumer == launch.map_or(op, Op::from)
        },
    );
    let Some((key, compilation, _)) = found else {
        let error =
            ir.error(op, "needs the key of a compiled program, but none is within its reach");
        return Err(error.help("prepare the mini-batches in the function that runs the TPU step"));
    };
    match launch {
        Some(launch) => split_launch(ir, launch, op, compilation)?,
        None => hoist(ir, compilation, op)?,
    }
    Ok(key)
}

/// Moves `compilation` to just before `op`.
fn hoist(ir: &mut Body, compilation: Op, op: Op) -> Result {
    let inputs = ir.captured_values(ir.regions(compilation));
    let late = inputs.iter().filter_map(|&input| ir.defining_op(input)).find(|&producer| {
        ir.parent_block(producer) == ir.parent_block(op) && !ir.is_before(producer, op)
    });
    if let Some(late) = late {
        let error = ir.error(op, "needs the key of a program that cannot be compiled before it");
        return Err(error.note(ir.loc(late), "the compilation waits for this op"));
    }
    ir.move_before(compilation, op);
    Ok(())
}

/// Moves `op`, and what depends on it in `launch`, to a new launch just after `compilation`.
fn split_launch(ir: &mut Body, launch: Launch, op: Op, compilation: Op) -> Result {
    let (block, end) = (ir.body(launch), ir.terminator(launch));
    let mut moved = IndexSet::from_iter([op]);
    let mut next = 0;
    while let Some(&producer) = moved.get_index(next) {
        next += 1;
        let users = ir.result_users(producer).filter_map(|user| ir.ancestor_in(block, user));
        moved.extend(users.filter(|&user| user != end));
    }
    moved.sort_by_key(|&op| ir.order_key(op));
    let is_moved = |ir: &Body, op| ir.ancestor_in(block, op).is_some_and(|op| moved.contains(&op));

    let (mut kept_outputs, mut moved_outputs) = (Vec::new(), Vec::new());
    for op in ir.ops_without_terminator(block) {
        let stays = !moved.contains(&op);
        let leaves = |&&value: &&Value| {
            ir.users(value).any(|user| user == end || stays && is_moved(ir, user))
        };
        let outputs = if stays { &mut kept_outputs } else { &mut moved_outputs };
        outputs.extend(ir.results(op).iter().filter(leaves));
    }
    let returned: Vec<(Value, Value)> =
        ir.results(launch).iter().copied().zip(ir.operands(end).iter().copied()).collect();
    for &(result, value) in &returned {
        if ir.defining_op(value).is_some_and(|producer| moved.contains(&producer)) {
            check_used_after(ir, result, compilation, op)?;
        }
    }

    let device = launch.device(ir).clone();
    let second =
        Launch::build(&mut ir.after(compilation).located_as(launch), device.clone(), |b| {
            for &op in &moved {
                b.insert(op);
            }
            &moved_outputs
        });
    let first = Launch::build(&mut ir.before(launch), device, |b| {
        let position = b.position();
        b.move_ops(block, position);
        &kept_outputs
    });
    let mut outside = ValueMap::new();
    outside.insert_all(&kept_outputs, ir.results(first));
    outside.insert_all(&moved_outputs, ir.results(second));
    for &value in &kept_outputs {
        ir.replace_uses_in(ir.regions(second)[0], value, outside.get_or_same(value));
    }
    let results: Vec<Value> =
        returned.iter().map(|&(_, value)| outside.get_or_same(value)).collect();
    ir.replace_op(launch, &results);
    Ok(())
}

/// Checks that `result`, which depends on `op`, is not needed until `compilation` is done.
fn check_used_after(ir: &Body, result: Value, compilation: Op, op: Op) -> Result {
    let is_early = |&user: &Op| {
        let user = ir.parent_block(compilation).and_then(|block| ir.ancestor_in(block, user));
        user.is_some_and(|user| !ir.is_before(compilation, user))
    };
    match ir.users(result).find(is_early) {
        Some(user) => Err(ir
            .error(
                user,
                "comes before the compilation, but depends on an op that needs the program's key",
            )
            .note(ir.loc(op), "this op needs the key")),
        None => Ok(()),
    }
}
