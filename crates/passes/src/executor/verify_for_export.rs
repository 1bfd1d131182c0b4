//! Checks that each function has the shape of a GraphDef: one graph, whose islands wrap one op each.
//!
//! ```text
//! func.func @f(%x) {
//!   %y = tf_executor.graph {
//!     %a, %done = tf_executor.island wraps "tf.Abs"(%x)
//!     tf_executor.fetch %a
//!   }
//!   return %y
//! }
//! ```

use super::islands::only_op;
use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island};

/// `--tf-verify-for-export`.
pub static VERIFY_FOR_EXPORT: Pass = Pass::per_module(
    "tf-verify-for-export",
    "Checks that each function is one graph whose islands wrap one op each.",
    |module, _| run(module),
);

fn run(module: &mut Module) -> Result {
    for (_, ir) in module.bodies() {
        check(ir)?;
    }
    for nested in module.nested_modules_mut() {
        run(nested)?;
    }
    Ok(())
}

fn check(ir: &Body) -> Result {
    let Some(block) = ir.single_block() else {
        return Err(ir.error(ir.root(), "cannot be exported unless it has exactly one block"));
    };
    let stray = |op: Op| {
        ir.error(op, "cannot be exported, as a function must hold one graph and nothing else")
            .help("run `--tf-functional-to-executor-conversion` first")
    };
    let first = ir.first_op(block).unwrap_or(ir.root());
    let graph: Graph = ir.cast(first).ok_or_else(|| stray(first))?;
    if ir.ops_without_terminator(block).nth(1).is_some() {
        return Err(stray(ir.root()));
    }
    for island in graph.nodes(ir).filter_map(|node| ir.cast::<Island>(node)) {
        only_op(ir, island)?;
    }
    Ok(())
}
