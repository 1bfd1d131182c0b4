//! Undoes `--tf-executor-tpu-v1-island-outlining`, once the bridge has run on the nested module.
//!
//! ```text
//! %y, %_ = tf_executor.island wraps "tf.PartitionedCall"(%x)        %y, %_ = tf_executor.island {
//!     {f = @_tpu_v1_compat_outlined::@f}                       =>     %a = "tf.Abs"(%x)
//! module @_tpu_v1_compat_outlined {                                   tf_executor.yield %a
//!   func.func nested @f(%x) { return "tf.Abs"(%x) }                 }
//! }
//! ```
//!
//! The other functions of the nested module move to the end of the outer one.

use super::v1::NESTED_MODULE;
use crate::prelude::*;
use atoll_dialect_tf::ops;

/// `--tf-executor-tpu-v1-island-inlining`.
pub static V1_ISLAND_INLINING: Pass = Pass::per_module(
    "tf-executor-tpu-v1-island-inlining",
    "Inlines the functions of the nested TPU module back into their islands.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let stub = module.lookup_module(NESTED_MODULE).map(|(stub, _)| stub);
    let Some(mut nested) = stub.and_then(|stub| module.remove_module(stub)) else { return Ok(()) };
    rename_clashes(&mut nested, module);
    let mut inlined = HashSet::new();
    for ir in module.bodies_mut() {
        for call in ir.snapshot_of(&[Tf::PartitionedCall]) {
            let symbol = ops::callee(ir, call).filter(|symbol| symbol.root() == NESTED_MODULE);
            let Some(callee) = symbol.and_then(|symbol| nested.lookup(symbol.leaf())) else {
                continue;
            };
            inline(ir, call, &nested[callee])?;
            inlined.insert(callee);
        }
    }
    let mut referenced = HashSet::new();
    for (_, ir) in nested.bodies() {
        referenced.extend(nested.referenced_funcs(ir));
    }
    module.map_symbols(&mut |symbol| {
        if symbol.root() != NESTED_MODULE {
            return None;
        }
        referenced.insert(nested.lookup(symbol.leaf())?);
        Some(Attr::symbol(symbol.leaf().clone()))
    });
    for func in nested.funcs() {
        if !inlined.contains(&func) || referenced.contains(&func) {
            module.add(nested.remove(func));
        }
    }
    Ok(())
}

/// Renames the functions of `nested` whose names `outer` has too.
fn rename_clashes(nested: &mut Module, outer: &mut Module) {
    let mut renamed = HashMap::new();
    for func in nested.funcs() {
        let old = nested[func].func_name().clone();
        let mut name = old.clone();
        while outer.lookup_op(&name).is_some() {
            name = nested.rename(func, outer.unique_name(&name));
        }
        if name != old {
            renamed.insert(old, name);
        }
    }
    if renamed.is_empty() {
        return;
    }
    nested.map_symbols(&mut |symbol| renamed.get(symbol.root()).cloned().map(Attr::symbol));
    outer.map_symbols(&mut |symbol| {
        if symbol.root() != NESTED_MODULE {
            return None;
        }
        let name = renamed.get(symbol.leaf())?;
        Some(Attr::Symbol(atoll_ir_core::SymbolRef::new(symbol.root().clone(), [name.clone()])))
    });
}

fn inline(ir: &mut Body, call: Op, callee: &Body) -> Result {
    let (inputs, results) = (ir.operands(call).to_vec(), ir.result_types(call));
    let fits =
        callee.func_inputs().len() == inputs.len() && callee.func_results().len() == results.len();
    let (Some(block), true) = (callee.single_block(), fits) else {
        return Err(ir
            .error(
                call,
                "cannot be inlined, unless its callee has one block and the same signature",
            )
            .note(callee.loc(callee.root()), "this is the callee"));
    };
    let convert = |b: &mut Builder<'_>, value, ty| {
        if b.ty(value) == ty { value } else { ops::Cast::build(b, value, ty) }
    };
    let (mut b, mut map) = (ir.before(call), ValueMap::new());
    for (&arg, input) in callee.func_args().iter().zip(inputs) {
        map.insert(arg, convert(&mut b, input, callee.ty(arg)));
    }
    for op in callee.ops_without_terminator(block) {
        b.import(callee, op, &mut map);
    }
    let returned = callee.operands(callee.block_terminator(block)).iter().zip(results);
    let values: Vec<_> = returned.map(|(&v, ty)| convert(&mut b, map.get_or_same(v), ty)).collect();
    ir.replace_op(call, &values);
    Ok(())
}
