//! Replaces each `MlirPassthroughOp` with the body of the `main` function in its text.
//!
//! ```text
//! %y = "tf.MlirPassthroughOp"(%x)
//!   <{mlir_module = "func.func @main(%a) { ... tf.Abs(%a) ... }"}>   =>   %y = "tf.Abs"(%x)
//! ```

use crate::prelude::*;
use atoll_dialect_tf::ops::MlirPassthroughOp;
use atoll_ir_core::ops::func::Return;
use atoll_ir_core::parse_module;

/// `--tf-materialize-passthrough-op`.
pub static MATERIALIZE_PASSTHROUGH: Pass = Pass::per_function(
    "tf-materialize-passthrough-op",
    "Replaces each `MlirPassthroughOp` with the ops that it holds as text.",
    run,
);

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    for op in ir.snapshot::<MlirPassthroughOp>() {
        // The text may be meant for another compiler, so an op that cannot be replaced stays.
        if let Err(problem) = materialize(ir, op, cx) {
            ir.warn(ir.error(op, format!("stays as it is: {problem}")).into_warning());
        }
    }
    Ok(())
}

fn materialize(
    ir: &mut Body,
    op: MlirPassthroughOp,
    cx: &Context<'_>,
) -> std::result::Result<(), String> {
    let text = op.mlir_module(ir).ok_or("it has no `mlir_module`")?;
    let module = parse_module(text, MlirPassthroughOp::MLIR_MODULE, cx.registry())
        .and_then(|module| module.verify().map(|()| module))
        .map_err(|error| format!("its module is not valid: {}", error.message()))?;
    let main = &module[module.lookup("main").ok_or("its module has no function @main")?];
    let block =
        main.single_block().filter(|&block| main.isa::<Return>(main.block_terminator(block)));
    let block = block.ok_or("its @main is not one block that returns")?;
    let counts = (main.func_inputs().len(), main.func_results().len());
    if counts != (op.inputs(ir).len(), op.outputs(ir).len()) {
        return Err(format!("its @main has {} argument(s) and {} result(s)", counts.0, counts.1));
    }
    if !module.referenced_funcs(main).is_empty() {
        return Err("its @main refers to other functions".into());
    }
    let (mut map, loc) = (ValueMap::new(), ir.loc(op).clone());
    map.insert_all(main.func_args(), op.inputs(ir));
    for inner in main.ops_without_terminator(block) {
        let copy = ir.before(op).import(main, inner, &mut map);
        let copies: Vec<Op> = ir.walk(copy).collect();
        for copy in copies {
            ir.set_loc(copy, loc.clone());
        }
    }
    let returned = main.operands(main.block_terminator(block));
    let results: Vec<Value> = returned.iter().map(|&value| map.get_or_same(value)).collect();
    ir.replace_op(op, &results);
    Ok(())
}
