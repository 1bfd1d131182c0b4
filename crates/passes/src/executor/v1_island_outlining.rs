//! Moves the ops of each TPU island into a function of a nested module.
//!
//! ```text
//! %y, %_ = tf_executor.island {           %y, %_ = tf_executor.island wraps "tf.PartitionedCall"(%x)
//!   "tf.TPUReplicateMetadata"()      =>       {f = @_tpu_v1_compat_outlined::@_tpu_v1_compat_outlined_func0}
//!   %a = "tf.Abs"(%x)
//!   tf_executor.yield %a                  module @_tpu_v1_compat_outlined { func.func nested ... }
//! }
//! ```
//!
//! The functions that those ops refer to move too, so that passes can run on the nested module alone.

use super::v1::{NESTED_MODULE, SKIP_OUTLINING, is_for_tpu};
use crate::outline::outline;
use crate::prelude::*;
use atoll_dialect_executor::{Island, Yield};
use atoll_dialect_tf::ops::PartitionedCall;
use atoll_ir_core::SymbolRef;
use atoll_ir_core::ops::SYM_NAME;

/// `--tf-executor-tpu-v1-island-outlining`.
pub static V1_ISLAND_OUTLINING: Pass = Pass::per_module(
    "tf-executor-tpu-v1-island-outlining",
    "Moves each TPU island into a function of a nested module.",
    run,
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    if module.lookup_op(NESTED_MODULE).is_some()
        || module.lookup_module(NESTED_MODULE).is_some()
        || module.lookup(NESTED_MODULE).is_some()
    {
        let error = module.error(format!("the module already has a symbol `@{NESTED_MODULE}`"));
        return Err(error.help("run `--tf-executor-tpu-v1-island-inlining` before outlining again"));
    }
    let top = module.top();
    let mut nested = Module::new(cx.registry(), top.loc(top.root()).clone());
    nested.set_attr(SYM_NAME, NESTED_MODULE);
    if let Some(versions) = module.attrs().get(keys::VERSIONS) {
        nested.set_attr(keys::VERSIONS, versions.clone());
    }
    if let Some(devices) = module.attrs().get(keys::DEVICES) {
        nested.set_attr(keys::DEVICES, devices.clone());
    }

    let islands = tpu_islands(module);
    let mut moved = IndexSet::default();
    for &(func, island) in &islands {
        let ir = &module[func];
        for op in ir.nested(island) {
            ir.attrs(op).for_each_symbol(&mut |symbol| moved.extend(module.lookup(symbol.root())));
        }
    }
    let moved = module.reachable_funcs(moved);
    // What moves is in the nested module already, and could not call into it by name.
    let islands = islands.into_iter().filter(|(func, _)| !moved.contains(func));
    for (number, (func, island)) in islands.enumerate() {
        if module[func].is_live(island) {
            let name = format!("{NESTED_MODULE}_func{number}");
            nested.add(outline_island(&mut module[func], island, name.into()));
        }
    }
    for func in moved {
        nested.add(module.remove(func));
    }
    for ir in module.bodies_mut() {
        ir.remove_attr(ir.root(), SKIP_OUTLINING);
    }
    module.add_module(nested);
    Ok(())
}

/// The islands that hold the metadata of a replicated cluster, or a TPU op that is not replicated.
fn tpu_islands(module: &Module) -> Vec<(Func, Island)> {
    let mut islands = IndexSet::default();
    for (func, ir) in module.bodies().filter(|(_, ir)| !ir.has_attr(ir.root(), SKIP_OUTLINING)) {
        let is_tpu = |&op: &Op| {
            ir.is(op, Tf::TPUReplicateMetadata)
                || (is_for_tpu(ir, op) && !ir.has_attr(op, keys::REPLICATION_INFO))
        };
        let parents = ir.all_ops().filter(is_tpu).filter_map(|op| ir.parent_op(op));
        islands.extend(parents.filter(|&op| ir.isa::<Island>(op)).map(|op| (func, op)));
    }
    islands.into_iter().map(|(func, op)| (func, Island::assume(op))).collect()
}

/// Makes `island` call the function that is returned, which does what the island did.
fn outline_island(ir: &mut Body, island: Island, name: Bytes) -> Body {
    let (region, block) = (ir.regions(island)[0], ir.body(island));
    let captured: Vec<Value> = ir.captured_values(&[region]).into_iter().collect();
    let mut function = outline(ir, region, &captured, name.clone());
    function.set_visibility(Visibility::Nested);

    ir.erase_all(&ir.ops(block).collect::<Vec<_>>());
    let callee = Attr::Symbol(SymbolRef::new(NESTED_MODULE.into(), [name]));
    let types = ir.types(island.outputs(ir));
    let mut b = ir.at_end(block).located_as(island);
    let call = PartitionedCall::build(&mut b, callee, &captured, &types);
    let results = b.results(call).to_vec();
    Yield::build(&mut b, &results);
    function
}
