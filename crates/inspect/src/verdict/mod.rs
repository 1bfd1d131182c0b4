//! Says whether XLA will refuse the clusters of a module, and why.

mod call_modules;
mod kernels;
mod knowledge;
mod lists;
mod loops;
mod operands;
mod problem;
mod support;
mod target;
mod unused;

pub use problem::{Problem, Severity};
pub(crate) use unused::keep_unused;

use crate::frames::user_position;
use crate::program::Program;
use atoll_dialect_device::ClusterFunc;
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::{Tf, keys};
use atoll_ir_core::prelude::*;
use kernels::Kernel;
use knowledge::{Knowledge, Level};
use target::Target;

/// TensorFlow folds results of up to a few megabytes. This many elements are safely below that.
const MAX_FOLDED: i64 = 1 << 18;

/// The problems of `module`, which has been through the clustering stage of a bridge, the worst first.
/// The work is one walk over the function of each cluster, however many replicas run it.
pub fn judge(module: &Module) -> Vec<Problem> {
    judge_for(module, false)
}

/// [`judge`], which may take each cluster to be for a TPU.
pub(crate) fn judge_for(module: &Module, as_tpu: bool) -> Vec<Problem> {
    let (mut problems, mut judged) = (Vec::new(), HashSet::new());
    // The bridge leaves some calls for the runtime to compile, such as those beside a TPU cluster.
    let calls = [Tf::PartitionedCall.def(), Tf::StatefulPartitionedCall.def()];
    for kinds in [&[ClusterFunc::DEF][..], &calls] {
        for (func, ir) in module.bodies() {
            if judged.contains(&func) {
                continue;
            }
            for call in ir.snapshot_of(kinds) {
                let Some(target) = target(ir, call, as_tpu) else { continue };
                let callee = module.named_funcs(ir, call).first().copied();
                let Some(callee) = callee.filter(|it| !judged.contains(it)) else { continue };
                let program = Program::new(module, callee);
                check_ops(&program, target, &mut problems);
                problems.extend(loops::check(&program));
                problems.extend(support::check_boundary(ir, call, &module[callee], target));
                judged.extend(program.funcs);
            }
        }
    }
    distinct(problems)
}

/// What XLA compiles `call` for, if it does.
fn target(ir: &Body, call: Op, as_tpu: bool) -> Option<Target> {
    let device = ir.str_attr(call, keys::COMPILE_DEVICE_TYPE);
    let is_for_tpu = device == Some("TPU") || ir.has_attr(call, keys::NUM_CORES_PER_REPLICA);
    match (ir.isa::<ClusterFunc>(call), is_for_tpu) {
        (true, true) => Some(Target::Tpu),
        (true, false) if as_tpu => Some(Target::AsTpu),
        (true, false) => Some(Target::Jit),
        (false, false) => device.map(|_| Target::Jit),
        (false, true) => None,
    }
}

fn check_ops(program: &Program<'_>, target: Target, problems: &mut Vec<Problem>) {
    let mut knowledge = Knowledge::new(program, target);
    let mut kernels = HashMap::new();
    let mut has_doubles = false;
    for &func in &program.funcs {
        let (ir, mut dead) = (program.body(func), None);
        for op in ir.nested(ir.root()) {
            let def = ir.def(op);
            if def.dialect() != "tf"
                || def.name() == unused::KEEPER
                || program.control(func, op).is_some()
            {
                continue;
            }
            let kernel =
                *kernels.entry(def).or_insert_with(|| Signature::of(ir, op).and_then(Kernel::find));
            let mut problem = support::check(ir, op, kernel, target)
                .and_then(|problem| unless_folded(problem, &mut knowledge, ir, (func, op)))
                .or_else(|| call_modules::check(ir, op, target))
                .or_else(|| lists::check(program, func, op))
                .or_else(|| {
                    let kernel = kernel.filter(|kernel| kernel.has_demands())?;
                    operands::check(program, &mut knowledge, (func, op), kernel)
                });
            if problem.is_none() && target != Target::Jit && !has_doubles {
                problem = support::check_doubles(ir, op);
                has_doubles = problem.is_some();
            }
            if problem.is_some() && !dead.get_or_insert_with(|| dead_ops(ir)).contains(&op) {
                problems.extend(problem);
            }
        }
    }
}

/// TensorFlow computes an op on constants with its own kernel, before XLA sees it.
fn unless_folded(
    problem: Problem,
    knowledge: &mut Knowledge<'_>,
    ir: &Body,
    (func, op): (Func, Op),
) -> Option<Problem> {
    let is_foldable = Signature::of(ir, op).is_some_and(|signature| !signature.is_stateful())
        && !ir.operands(op).is_empty()
        && ir.operands(op).iter().all(|&it| knowledge.of(func, it).level == Level::Constant);
    if !is_foldable {
        return Some(problem);
    }
    let is_small = |ty: Type| ty.element_count().is_some_and(|count| count <= MAX_FOLDED);
    if ir.result_types(op).into_iter().all(is_small) {
        return None;
    }
    let reason =
        format!("{}, and Atoll cannot tell whether TensorFlow folds it first", problem.reason);
    Some(Problem { reason, ..problem.only(Severity::Unknown) })
}

/// The ops that are left of inlined calls whose results are not used.
fn dead_ops(ir: &Body) -> HashSet<Op> {
    let mut dead = HashSet::new();
    for op in Vec::from_iter(ir.nested_post(ir.root())).into_iter().rev() {
        let is_stateless = Signature::of(ir, op).is_some_and(|it| !it.is_stateful());
        if is_stateless && ir.result_users(op).all(|user| dead.contains(&user)) {
            dead.insert(op);
        }
    }
    dead
}

/// One line of a model may make the same op for every layer.
fn distinct(mut problems: Vec<Problem>) -> Vec<Problem> {
    let mut seen = HashSet::new();
    problems.retain(|problem| {
        let place = user_position(&problem.loc).map(|(file, line, _)| (file.to_owned(), line));
        let node = if place.is_none() { problem.loc.node_name().cloned() } else { None };
        seen.insert((place, node, problem.op.clone(), problem.reason.clone()))
    });
    problems.sort_by_key(|problem| std::cmp::Reverse(problem.severity));
    problems
}
