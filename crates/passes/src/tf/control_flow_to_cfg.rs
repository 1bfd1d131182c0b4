//! Turns `If` and `While` into calls and branches between blocks.
//!
//! ```text
//!                                           cf.cond_br %p, ^then, ^else
//! %y = "tf.If"(%p, %x) {@t, @e}    =>     ^then: cf.br ^join(call @t(%x))
//!                                         ^else: cf.br ^join(call @e(%x))
//!                                         ^join(%y):
//! ```

use crate::prelude::*;
use crate::rewrite::cast_to;
use atoll_dialect_tf::ops::{If, ToBool, While, branch_names};
use atoll_ir_core::ops::cf::{Branch, CondBranch};
use atoll_ir_core::ops::func::Call;
use atoll_ir_core::ops::tensor::Extract;

/// `--tf-functional-control-flow-to-cfg`.
pub static CONTROL_FLOW_TO_CFG: Pass = Pass::per_module(
    "tf-functional-control-flow-to-cfg",
    "Turns each `If` and `While` in a function's own blocks into calls and branches.",
    run,
);

struct Callee {
    name: Bytes,
    ty: FunctionType,
}

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    for func in module.funcs() {
        let ir = &module[func];
        let mut callees = HashMap::new();
        for op in ir.snapshot_of(&[Tf::If, Tf::While]) {
            if ir.parent_op(op) == Some(ir.root()) {
                callees.insert(op, callees_of(module, ir, op)?);
            }
        }
        if !callees.is_empty() {
            lower_all(&mut module[func], &callees);
        }
    }
    Ok(())
}

fn callees_of(module: &Module, ir: &Body, op: Op) -> Result<[Callee; 2]> {
    let callee = |name: &Bytes| {
        Some(Callee { name: name.clone(), ty: module[module.lookup(name)?].func_type() })
    };
    let callees = Vec::from_iter(branch_names(ir, op).into_iter().filter_map(callee));
    callees.try_into().map_err(|_| ir.error(op, "must name two functions of its own module"))
}

fn lower_all(ir: &mut Body, callees: &HashMap<Op, [Callee; 2]>) {
    let (region, mut order) = (ir.func_region(), Vec::new());
    // From the end, so that each op moves to another block only once.
    for block in ir.blocks(region).to_vec().into_iter().rev() {
        for op in Vec::from_iter(ir.ops(block).rev().filter(|op| callees.contains_key(op))) {
            let blocks = [(); 3].map(|()| ir.add_block(region));
            while let Some(next) = ir.next_op(op) {
                ir.move_to(next, Position::End(blocks[2]));
            }
            match ir.cast::<If>(op) {
                Some(if_op) => lower_if(ir, if_op, &callees[&op], blocks),
                None => lower_while(ir, While::assume(op), &callees[&op], blocks),
            }
            order.extend(blocks.into_iter().rev());
        }
        order.push(block);
    }
    order.reverse();
    ir.set_blocks(region, &order);
}

fn lower_if(ir: &mut Body, op: If, branches: &[Callee; 2], [then, otherwise, join]: [Block; 3]) {
    let (condition, inputs, types) =
        (op.condition(ir), op.inputs(ir).to_vec(), ir.result_types(op));
    let b = &mut ir.before(op);
    let condition = truth(b, condition);
    CondBranch::build(b, condition, [(then, &[]), (otherwise, &[])]);
    for (block, callee) in [then, otherwise].into_iter().zip(branches) {
        let b = &mut ir.at_end(block).located_as(op);
        let results = call(b, callee, &inputs);
        let results = cast_all(b, &results, &types);
        Branch::build(b, join, &results);
    }
    let results = add_args(ir, join, &types, op.op());
    ir.replace_op(op, &results);
}

fn lower_while(
    ir: &mut Body,
    op: While,
    [cond, body]: &[Callee; 2],
    [header, step, exit]: [Block; 3],
) {
    let (inputs, types) = (op.inputs(ir).to_vec(), ir.result_types(op));
    let b = &mut ir.before(op);
    let inputs = cast_all(b, &inputs, cond.ty.inputs());
    Branch::build(b, header, &inputs);

    let state = add_args(ir, header, cond.ty.inputs(), op.op());
    let b = &mut ir.at_end(header).located_as(op);
    let verdict = call(b, cond, &state)[0];
    let condition = truth(b, verdict);
    let state = cast_all(b, &state, body.ty.inputs());
    CondBranch::build(b, condition, [(step, &state), (exit, &state)]);

    let state = add_args(ir, step, body.ty.inputs(), op.op());
    let b = &mut ir.at_end(step).located_as(op);
    let next = call(b, body, &state);
    let next = cast_all(b, &next, cond.ty.inputs());
    Branch::build(b, header, &next);

    let state = add_args(ir, exit, body.ty.inputs(), op.op());
    let results = cast_all(&mut ir.at_start(exit).located_as(op), &state, &types);
    ir.replace_op(op, &results);
}

/// The `i1` that a tensor means as a condition.
fn truth(b: &mut Builder<'_>, tensor: Value) -> Value {
    let scalar = ToBool::build(b, tensor, Type::scalar(Type::I1)).output(b);
    Extract::build(b, scalar, &[])
}

fn call(b: &mut Builder<'_>, callee: &Callee, args: &[Value]) -> Vec<Value> {
    let args = cast_all(b, args, callee.ty.inputs());
    let call = Call::build(b, &callee.name, &args, callee.ty.results());
    b.results(call).to_vec()
}

fn cast_all(b: &mut Builder<'_>, values: &[Value], types: &[Type]) -> Vec<Value> {
    values.iter().zip(types).map(|(&value, &ty)| cast_to(b, value, ty)).collect()
}

fn add_args(ir: &mut Body, block: Block, types: &[Type], source: Op) -> Vec<Value> {
    types.iter().map(|&ty| ir.add_arg(block, ty, ir.loc(source).clone())).collect()
}
