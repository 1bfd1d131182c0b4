//! Moves each run of ops with one device and one inference type into a function.
//!
//! ```text
//! %a = tfl.add %x, %y {GPU}        %b = call @func_0_GPU_FLOAT(%x, %y)
//! %b = tfl.mul %a, %y {GPU}   =>   %c = call @func_1_CPU_FLOAT(%b)
//! %c = tfl.pack(%b) {CPU}
//! ```

use super::runs::gather_runs;
use crate::prelude::*;
use atoll_dialect_lite::keys::{DEVICE, INFERENCE_TYPE, INTERFACE_NAME};
use atoll_ir_core::ops::func::{Call, Return};
use std::collections::VecDeque;

/// `--tfl-raise-target-subgraphs`.
pub static RAISE_SUBGRAPHS: Pass = Pass::per_module(
    "tfl-raise-target-subgraphs",
    "Moves each run of ops with one device and inference type into a function.",
    run,
);

/// The names of a device and of an inference type.
type Sort = (Bytes, Bytes);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let number = |ir: &Body| {
        ir.str_attr(ir.root(), INTERFACE_NAME)?.strip_prefix("func_")?.parse::<u32>().ok()
    };
    let mut next = module
        .bodies()
        .filter_map(|(_, ir)| number(ir))
        .max()
        .map_or(0, |last| u64::from(last) + 1);
    for func in module.funcs() {
        let ir = &module[func];
        // Each block comes with the sort of the op that it is in. Ops of that sort stay there.
        let mut pending = VecDeque::from_iter(blocks_of(ir, func, ir.root()));
        while let Some((func, block, outer)) = pending.pop_front() {
            let own = |ir: &Body, op| {
                sort_of(ir, op)
                    .filter(|sort| Some(sort) != outer.as_ref() && !ir.has_attr(op, INTERFACE_NAME))
            };
            for (sort, ops) in gather_runs(&mut module[func], block, own) {
                let raised =
                    module.with_body(func, |ir, module| raise(ir, &ops, &sort, next, module));
                pending.extend(inner_blocks(
                    &module[raised],
                    raised,
                    module[raised].body(module[raised].root()),
                ));
                next += 1;
            }
            pending.extend(inner_blocks(&module[func], func, block));
        }
    }
    Ok(())
}

fn sort_of(ir: &Body, op: Op) -> Option<Sort> {
    Some((ir.bytes_attr(op, DEVICE)?.clone(), ir.bytes_attr(op, INFERENCE_TYPE)?.clone()))
}

fn blocks_of(ir: &Body, func: Func, op: Op) -> impl Iterator<Item = (Func, Block, Option<Sort>)> {
    let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
    let is_ended = |block: &&Block| {
        ir.last_op(**block).is_some_and(|end| ir.has_trait(end, Traits::TERMINATOR))
    };
    blocks.filter(is_ended).map(move |&block| (func, block, sort_of(ir, op)))
}

fn inner_blocks(
    ir: &Body,
    func: Func,
    block: Block,
) -> impl Iterator<Item = (Func, Block, Option<Sort>)> {
    ir.ops(block).flat_map(move |op| blocks_of(ir, func, op))
}

/// Replaces `ops`, which follow each other, with a call of a new function.
fn raise(
    ir: &mut Body,
    ops: &[Op],
    (device, inference_type): &Sort,
    number: u64,
    module: &mut Module,
) -> Func {
    let inside: HashSet<Op> = ops.iter().flat_map(|&op| ir.walk(op)).collect();
    let mut inputs = IndexSet::default();
    for &op in ops {
        let used = ir.operands(op).iter().copied().chain(ir.captured_values(ir.regions(op)));
        inputs.extend(
            used.filter(|&value| !ir.defining_op(value).is_some_and(|op| inside.contains(&op))),
        );
    }
    let inputs = Vec::from_iter(inputs);
    let results = ops.iter().flat_map(|&op| ir.results(op)).copied();
    let outputs = Vec::from_iter(
        results.filter(|&value| ir.users(value).any(|user| !inside.contains(&user))),
    );

    let interface = format!("func_{number}");
    let name = [interface.as_bytes(), device, inference_type].join(&b'_');
    let attrs =
        dict! { DEVICE => device, INFERENCE_TYPE => inference_type, INTERFACE_NAME => interface };
    let mut function =
        Body::function(name, &ir.types(&inputs), &ir.types(&outputs), ir.loc(ops[0]).clone());
    let (root, mut map) = (function.root(), ValueMap::new());
    function.set_attrs(root, function.attrs(root).merged(&attrs));
    function.set_visibility(Visibility::Private);
    map.insert_all(&inputs, function.func_args());
    let mut b = function.at_end(function.body(root));
    for &op in ops {
        b.import(ir, op, &mut map);
    }
    Return::build(&mut b, &Vec::from_iter(outputs.iter().map(|&value| map.get_or_same(value))));

    let func = module.add(function);
    let call = Call::build(
        &mut ir.before(ops[0]),
        module[func].func_name(),
        &inputs,
        module[func].func_results(),
    );
    ir.set_attrs(call, ir.attrs(call).merged(&attrs));
    for (index, output) in outputs.into_iter().enumerate() {
        ir.replace_uses(output, ir.result(call, index));
    }
    ir.erase_all(ops);
    func
}
