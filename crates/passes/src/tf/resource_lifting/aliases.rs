//! Gives each variable one name, by looking through identities, control flow and calls.

use super::functions::Functions;
use super::handles::{adapts_to_types, is_handle};
use super::pruning;
use crate::prelude::*;
use crate::tf::callees::{self, returned_arg, unanimous};
use atoll_dialect_device::Cluster;
use atoll_dialect_tf::ops::WhileRegion;

/// Makes the ops inside `scope` use each variable's own handle. Callees must be done already.
pub(super) fn resolve(
    module: &mut Module,
    functions: &mut Functions,
    ir: &mut Body,
    scope: Op,
) -> Result {
    for op in ir.nested_post(scope).collect::<Vec<_>>() {
        let Some(kind) = Tf::of(ir, op) else { continue };
        let returns_handle = |ir: &Body| ir.results(op).iter().any(|&value| is_handle(ir, value));
        match kind {
            Tf::Identity | Tf::IdentityN => bypass(ir, op),
            Tf::Cast if returns_handle(ir) => bypass(ir, op),
            Tf::IfRegion | Tf::CaseRegion if returns_handle(ir) => region_branches(ir, op)?,
            Tf::WhileRegion if returns_handle(ir) => region_loop(ir, View::assume(op))?,
            Tf::If | Tf::Case if returns_handle(ir) => {
                branches(module, ir, op)?;
                pruning::prune(module, functions, ir, op);
            }
            Tf::While if returns_handle(ir) => function_loop(module, ir, op)?,
            Tf::PartitionedCall | Tf::StatefulPartitionedCall if returns_handle(ir) => {
                call(module, ir, op)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Drops the results of `cluster` that only hand back a variable from outside.
pub(super) fn resolve_cluster_results(ir: &mut Body, cluster: Cluster) {
    let returned = ir.operands(ir.terminator(cluster)).iter();
    let from_outside =
        |&value: &Value| is_handle(ir, value) && !ir.is_defined_inside(value, cluster);
    let sources: Vec<_> = returned.map(|&value| Some(value).filter(from_outside)).collect();
    if sources.iter().any(Option::is_some) {
        drop_results(ir, cluster.into(), &sources, 0);
    }
}

fn bypass(ir: &mut Body, op: Op) {
    let fits =
        |(&old, &new): (&Value, &Value)| ir.ty(old) == ir.ty(new) || adapts_to_types(ir, old);
    if ir.operands(op).len() == ir.results(op).len()
        && ir.results(op).iter().zip(ir.operands(op)).all(fits)
    {
        ir.forward_results(op, op);
        ir.erase(op);
    }
}

fn region_branches(ir: &mut Body, op: Op) -> Result {
    let ends: Vec<Op> =
        (0..ir.regions(op).len()).map(|i| ir.block_terminator(ir.region_block(op, i))).collect();
    let sources = handle_sources(ir, op, |index| {
        let yielded = ends.iter().map(|&end| ir.operands(end).get(index).copied());
        unanimous(yielded).filter(|&value| !ir.is_defined_inside(value, op))
    })
    .map_err(|index| branches_differ(ir, op, index))?;
    redirect_results(ir, op, &sources);
    let is_used: Vec<bool> = ir.results(op).iter().map(|&result| ir.has_uses(result)).collect();
    ir.retain_results(op, |index| is_used[index]);
    for end in ends {
        ir.retain_operands(end, |i, _| is_used.get(i) != Some(&false));
    }
    Ok(())
}

fn region_loop(ir: &mut Body, while_op: WhileRegion) -> Result {
    let (op, cond, body) = (while_op.op(), while_op.cond_block(ir), while_op.body_block(ir));
    let sources = handle_sources(ir, op, |index| {
        let (initial, next) = (ir.operand(op, index), ir.operand(ir.block_terminator(body), index));
        (next == initial || next == ir.args(body)[index]).then_some(initial)
    })
    .map_err(|index| loop_changes(ir, op, index))?;
    let stays = |index: usize| sources[index].is_none();
    ir.retain_operands(ir.block_terminator(cond), |index, _| index == 0 || stays(index - 1));
    drop_results(ir, op, &sources, 1);
    for block in [cond, body] {
        for (index, source) in sources.iter().enumerate() {
            if let &Some(source) = source {
                ir.replace_uses(ir.args(block)[index], source);
            }
        }
        ir.retain_args(block, stays);
    }
    ir.retain_operands(op, |index, _| stays(index));
    Ok(())
}

fn branches(module: &Module, ir: &mut Body, op: Op) -> Result {
    let Some(funcs) = callees::branches(module, ir, op) else { return Ok(()) };
    let sources = handle_sources(ir, op, |index| {
        let arg = unanimous(funcs.iter().map(|&func| returned_arg(&module[func], index)))?;
        ir.operands(op).get(arg + 1).copied()
    })
    .map_err(|index| branches_differ(ir, op, index))?;
    redirect_results(ir, op, &sources);
    Ok(())
}

fn function_loop(module: &Module, ir: &mut Body, op: Op) -> Result {
    let Some(&[_, body]) = callees::branches(module, ir, op).as_deref() else { return Ok(()) };
    let sources = handle_sources(ir, op, |index| {
        let is_kept = returned_arg(&module[body], index) == Some(index);
        if is_kept { ir.operands(op).get(index).copied() } else { None }
    })
    .map_err(|index| loop_changes(ir, op, index))?;
    redirect_results(ir, op, &sources);
    Ok(())
}

fn call(module: &Module, ir: &mut Body, op: Op) -> Result {
    let callee = module.callee(ir, op, keys::F).map(|func| &module[func]);
    let Some(callee) = callee.filter(|callee| callees::is_plain(callee)) else { return Ok(()) };
    let source = |index| ir.operands(op).get(returned_arg(callee, index)?).copied();
    let sources = handle_sources(ir, op, source).map_err(|index| {
        let message = format!("returns as result {index} a variable that is not an argument");
        callee
            .error(callee.root(), message)
            .note(ir.loc(op), "a cluster calls it here")
            .help("create the variable outside the compiled function")
    })?;
    redirect_results(ir, op, &sources);
    Ok(())
}

/// For each result of `op` that is a handle, its `source`; or the index of one that has none.
fn handle_sources(
    ir: &Body,
    op: Op,
    source: impl Fn(usize) -> Option<Value>,
) -> std::result::Result<Vec<Option<Value>>, usize> {
    let results = ir.results(op).iter().enumerate();
    results
        .map(|(i, &result)| is_handle(ir, result).then(|| source(i).ok_or(i)).transpose())
        .collect()
}

fn redirect_results(ir: &mut Body, op: Op, sources: &[Option<Value>]) {
    for (index, source) in sources.iter().enumerate() {
        if let &Some(source) = source {
            ir.replace_uses(ir.result(op, index), source);
        }
    }
}

/// Removes the results that have a source, from `op` and from its regions from `first_region` on.
fn drop_results(ir: &mut Body, op: Op, sources: &[Option<Value>], first_region: usize) {
    redirect_results(ir, op, sources);
    let stays = |index: usize| !matches!(sources.get(index), Some(Some(_)));
    ir.retain_results(op, stays);
    for region in first_region..ir.regions(op).len() {
        ir.retain_operands(ir.block_terminator(ir.region_block(op, region)), |i, _| stays(i));
    }
}

fn branches_differ(ir: &Body, op: Op, index: usize) -> Diagnostic {
    ir.error(op, format!("must give the same outside variable as result {index} in every branch"))
        .help("read the variable inside each branch and return its value")
}

fn loop_changes(ir: &Body, op: Op, index: usize) -> Diagnostic {
    ir.error(op, format!("must carry the same variable as value {index} in every iteration"))
        .help("carry the variable's value instead of the variable")
}
