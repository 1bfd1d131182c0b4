//! Turns ops of `mhlo` into ops of `tf`, and leaves those that have no counterpart.
//!
//! ```text
//! %y = mhlo.reduce(%x init: %zero) applies mhlo.add        %axes = "tf.Const"() {value = dense<1>}
//!        across dimensions = [1]                      =>   %y = "tf.Sum"(%x, %axes)
//! ```
//!
//! A rule builds its ops before the old one. The old ops stay until every rule has run, so that a
//! rule which spans several ops finds them all as they were written. Nothing dead is removed.

mod convolution;
mod dot;
mod elementwise;
mod emit;
mod fold;
mod indexing;
mod layout;
mod reduce;
mod source;
mod window;

use crate::prelude::*;
use atoll_dialect_stablehlo::Code;
use atoll_ir_core::Registry;
use atoll_ir_core::ops::func::Return;
use source::Source;

/// `--tf-legalize-hlo`.
pub static LEGALIZE_TO_TF: Pass = Pass::per_function(
    "tf-legalize-hlo",
    "Turns ops of `mhlo` into ops of `tf`, and leaves [the others](#from-mhlo-to-tf).",
    run,
);

fn run(ir: &mut Body, context: &Context<'_>) -> Result {
    let mut replaced = Vec::new();
    for op in outer_ops_first(ir) {
        let Some(source) = Source::of(ir, op) else { continue };
        if let Some(same) = fold::same_value(ir, &source) {
            ir.replace_op(op, &[same]);
            continue;
        }
        if matches!(source.code, Code::If | Code::While) {
            replaced.extend(control_flow(ir, &source).map(|values| (op, values)));
            continue;
        }
        let previous = ir.prev_op(op);
        let values = legalize(&mut ir.before(op), &source);
        let earlier = std::iter::successors(ir.prev_op(op), |&it| ir.prev_op(it));
        let made = Vec::from_iter(earlier.take_while(|&it| Some(it) != previous));
        let fits = |values: &Vec<Value>| ir.types(values) == ir.result_types(op);
        match values.filter(fits) {
            Some(values) if are_valid(ir, &made, context.registry()) => replaced.push((op, values)),
            _ => {
                for op in made {
                    ir.erase(op);
                }
            }
        }
    }
    // Inner ops first, since a reduction takes its region with it.
    for (op, values) in replaced.into_iter().rev() {
        ir.replace_op(op, &values);
    }
    Ok(())
}

/// The ops to visit. A rule must find the region of a reduction unchanged, so regions come last.
/// That of a scatter stays as it is, as in TensorFlow.
fn outer_ops_first(ir: &Body) -> Vec<Op> {
    let is_scatter = |op: Op| Code::of(ir.def(op)) == Some(Code::Scatter);
    let is_wanted = |&op: &Op| Code::of(ir.def(op)).is_some() && !ir.ancestors(op).any(is_scatter);
    let mut ops = Vec::from_iter(ir.all_ops().filter(is_wanted));
    ops.sort_by_cached_key(|&op| ir.ancestors(op).count());
    ops
}

fn legalize(b: &mut Builder<'_>, op: &Source) -> Option<Vec<Value>> {
    if let Some(value) = fold::constant(b, op) {
        return Some(vec![emit::constant(b, value)]);
    }
    let value = match op.code {
        Code::Reduce if op.operands.len() == 4 => return reduce::arg_extreme(b, op),
        Code::Sort => return reduce::top_k(b, op),
        Code::Reduce => reduce::reduce(b, op),
        Code::ReduceWindow => window::max_pool(b, op).or_else(|| window::cumulative(b, op)),
        Code::Divide => window::average_pool(b, op).or_else(|| elementwise::legalize(b, op)),
        Code::Convolution => convolution::legalize(b, op),
        Code::Dot | Code::DotGeneral => dot::legalize(b, op),
        Code::Gather => indexing::gather(b, op),
        Code::DynamicSlice => indexing::dynamic_slice(b, op),
        Code::DynamicUpdateSlice => indexing::dynamic_update_slice(b, op),
        code if code.is_elementwise() => elementwise::legalize(b, op),
        _ => layout::legalize(b, op),
    };
    Some(vec![value?])
}

/// Whether `tf` accepts the ops `made`, which are listed last first. Its ops take fewer element
/// types than XLA's, each in its own way, so its verifier is asked about a copy of them.
fn are_valid(ir: &Body, made: &[Op], registry: &Registry) -> bool {
    let mut trial = Body::function("trial", &[], &[], ir.loc(ir.root()).clone());
    let Some(block) = trial.entry_block() else { return false };
    let mut map = ValueMap::new();
    for &op in made.iter().rev() {
        for &operand in ir.operands(op) {
            if map.get(operand).is_some() {
                continue;
            }
            if let Some(constant) = ir.defining_op(operand).filter(|_| ir.is_constant(operand)) {
                trial.at_end(block).import(ir, constant, &mut map);
            } else {
                map.insert(operand, trial.add_func_arg(ir.ty(operand), ir.loc(op).clone()));
            }
        }
        trial.at_end(block).import(ir, op, &mut map);
    }
    Return::build(&mut trial.at_end(block), &[]);
    trial.verify(registry).is_ok()
}

/// Moves the regions of an `if` or a `while` to its counterpart.
fn control_flow(ir: &mut Body, op: &Source) -> Option<Vec<Value>> {
    let results = ir.result_types(op.op);
    let is_plain = |ty: &Type| ty.is_tensor() && emit::is_tf_number(ty.element());
    let regions = ir.regions(op.op).to_vec();
    let ends = Vec::from_iter(
        (0..regions.len()).filter_map(|index| ir.last_op(ir.region_block(op.op, index))),
    );
    let returns = |&end: &Op| Code::of(ir.def(end)) == Some(Code::Return);
    if !results.iter().all(is_plain) || !ends.iter().all(returns) {
        return None;
    }
    let (kind, attrs) = match op.code {
        Code::If => (Tf::IfRegion, dict! { "is_stateless" => false }),
        _ => (Tf::WhileRegion, dict! { "is_stateless" => false, "parallel_iterations" => 10_i64 }),
    };
    let new = ir.before(op.op).op(kind, &op.operands, &results, attrs);
    for region in regions {
        let target = ir.add_region(new);
        ir.move_blocks(region, target);
    }
    for end in ends {
        ir.set_kind(end, Tf::Yield);
    }
    Some(ir.results(new).to_vec())
}
