//! Runs the stages of a step one after another, each as a function and a cluster of its own.
//!
//! ```text
//! %a = lookup {_embedding_pipelining = "forward"}          %n = call @_func_non_tpu(%i)
//! %g = dense(%a)                                      =>   %a = call @_func_sc_forward()
//! update(%g) {_embedding_pipelining = "backward"}          %g = call @_func_core_tpu(%a)
//! %n = next(%i)                                            call @_func_sc_backward(%g)
//! ```

use super::stages::{Copier, divide};
use super::{Step, finish_function, new_function};
use crate::prelude::*;
use atoll_dialect_tf::ops::StatefulPartitionedCall;

/// `--tf-embedding-sequencing`.
pub static EMBEDDING_SEQUENCING: Pass = Pass::per_module(
    "tf-embedding-sequencing",
    "Divides a training step into embedding lookups, dense computation and embedding updates, run in turn.",
    run,
);

const NAMES: [&str; 4] =
    ["_func_non_tpu", "_func_sc_forward", "_func_core_tpu", "_func_sc_backward"];

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let Some(step) = Step::find(module)? else { return Ok(()) };
    module.with_body(step.func, |ir, module| {
        let stages = divide(ir, &step)?;
        let old: Vec<Op> = ir.ops_without_terminator(step.block).collect();
        let end = ir.block_terminator(step.block);
        let cluster = step.metadata.cluster(ir).cloned();
        let mut results = ValueMap::new();
        for (stage, name) in stages.iter().zip(NAMES) {
            let inputs: Vec<Value> = stage.inputs.iter().copied().collect();
            let mut function = new_function(name, &ir.types(&inputs), ir.loc(ir.root()));
            let mut map = ValueMap::new();
            map.insert_all(&inputs, function.func_args());
            let cluster = [cluster.as_deref().unwrap_or_default(), name.as_bytes()].concat();
            Copier::new(ir, &step, cluster).copy(stage, &mut function, &mut map);
            let outputs: Vec<Value> = stage.outputs.iter().map(|&v| map.get_or_same(v)).collect();
            let callee = finish_function(module, function, &outputs);

            let args: Vec<Value> = inputs.iter().map(|&value| results.get_or_same(value)).collect();
            let types = ir.types(&stage.outputs);
            let call = StatefulPartitionedCall::build(&mut ir.before(end), callee, &args, &types);
            results.insert_all(&stage.outputs, ir.results(call));
        }
        let returned: Vec<Value> =
            ir.operands(end).iter().map(|&v| results.get_or_same(v)).collect();
        ir.set_operands(end, &returned);
        ir.erase_all(&old);
        Ok(())
    })
}
