//! Divides a training step that uses SparseCores into its stages: the embedding lookups (forward),
//! the dense computation (core), the embedding updates (backward), and what needs no TPU.

mod order;
mod pipelining;
mod sequencing;
mod stages;

pub use pipelining::EMBEDDING_PIPELINING;
pub use sequencing::EMBEDDING_SEQUENCING;

use crate::prelude::*;
use atoll_dialect_tf::ops::While;
use atoll_dialect_tpu::ops::{CompilationResult, ReplicateMetadata, ReplicatedInput};
use atoll_ir_core::Key;

/// Marks the ops of the `forward` and `backward` stages.
const STAGE: Key = "_embedding_pipelining";

/// The body of a training loop that has ops marked with a stage.
struct Step {
    func: Func,
    block: Block,
    metadata: ReplicateMetadata,
    status: CompilationResult,
}

impl Step {
    /// The module's step, if any op is marked.
    fn find(module: &Module) -> Result<Option<Step>> {
        let (mut forward, mut marked) = (None, Vec::new());
        for (func, ir) in module.bodies() {
            for op in ir.snapshot_with_attr(STAGE) {
                match ir.str_attr(op, STAGE) {
                    Some("forward") => forward = forward.or(Some((func, op))),
                    Some("backward") => {}
                    _ => {
                        let message = format!("needs a `{STAGE}` of \"forward\" or \"backward\"");
                        return Err(ir.error(op, message));
                    }
                }
                marked.push((func, op));
            }
        }
        let Some((func, first)) = forward else {
            let message = "updates embeddings, but no op is marked as looking them up";
            return marked
                .first()
                .map_or(Ok(None), |&(func, op)| Err(module[func].error(op, message)));
        };
        let ir = &module[func];
        let block = ir.single_block().filter(|&block| ir.parent_block(first) == Some(block));
        let Some(block) = block else {
            return Err(ir.error(first, "must lie directly in a function of one block"));
        };
        let is_elsewhere =
            |&&(other, op): &&(Func, Op)| other != func || ir.parent_block(op) != Some(block);
        if let Some(&(other, op)) = marked.iter().find(is_elsewhere) {
            let error = module[other].error(op, "lies outside the step that looks up embeddings");
            return Err(error.note(ir.loc(first), "the step's first lookup is here"));
        }
        let metadata: ReplicateMetadata = only_op(ir, block)?;
        let status: CompilationResult = only_op(ir, block)?;
        let cluster = ir.bytes_attr(marked[0].1, keys::REPLICATION_INFO);
        for op in marked.iter().map(|&(_, op)| op).chain([metadata.op()]) {
            if ir.bytes_attr(op, keys::REPLICATION_INFO) != cluster {
                let error = ir.error(op, "is not in the cluster of the step's embeddings");
                return Err(
                    error.note(ir.loc(marked[0].1), "the step's first embedding op is here")
                );
            }
        }
        let cluster = metadata.cluster(ir);
        if cluster.is_none() || status.cluster(ir) != cluster {
            let error = ir.error(status, "names a cluster other than the step's");
            return Err(error.note(ir.loc(metadata), "the step's cluster is declared here"));
        }
        Ok(Some(Step { func, block, metadata, status }))
    }

    /// The one loop whose body is the step. Nothing else may name the step.
    fn find_loop(&self, module: &Module) -> Result<(Func, While)> {
        let body = &module[self.func];
        let mut found = None::<(Func, While)>;
        for (func, ir) in module.bodies() {
            for op in ir.symbol_users() {
                let mut names_step = false;
                ir.attrs(op)
                    .for_each_symbol(&mut |name| names_step |= name.root() == body.func_name());
                if !names_step {
                    continue;
                }
                let repeats_step = |while_op: &While| {
                    while_op.body(ir).and_then(Attr::as_symbol) == Some(body.func_name())
                };
                let Some(while_op) = ir.cast::<While>(op).filter(repeats_step) else {
                    return Err(
                        ir.error(op, "uses a step with embeddings, which only its loop may do")
                    );
                };
                if let Some((func, first)) = found.replace((func, while_op)) {
                    let error = ir.error(op, "is a second loop over the step with embeddings");
                    return Err(error.note(module[func].loc(first), "the first is here"));
                }
            }
        }
        let no_loop =
            || body.error(body.root(), "looks up embeddings, but is the body of no `tf.While`");
        found.ok_or_else(no_loop)
    }
}

fn only_op<T: View>(ir: &Body, block: Block) -> Result<T> {
    let mut ops = ir.ops(block).filter_map(|op| ir.cast(op));
    match (ops.next(), ops.next()) {
        (Some(op), None) => Ok(op),
        _ => {
            let message =
                format!("looks up embeddings, so it needs exactly one `{}`", T::DEF.name());
            Err(ir.error(ir.root(), message))
        }
    }
}

/// A private function that has its arguments and no ops yet.
fn new_function(name: &str, inputs: &[Type], loc: &Loc) -> Body {
    let mut function = Body::function(name, inputs, &[], loc.clone());
    function.set_visibility(Visibility::Private);
    function
}

/// Ends `function` with a return of `values`, adds it to the module, and gives its symbol.
fn finish_function(module: &mut Module, mut function: Body, values: &[Value]) -> Attr {
    let block = function.body(function.root());
    atoll_ir_core::ops::func::Return::build(&mut function.at_end(block), values);
    function.sync_func_type();
    let func = module.add(function);
    Attr::symbol(module[func].func_name().clone())
}

/// The stages, in the order in which they run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Kind {
    Host,
    Forward,
    Core,
    Backward,
}

/// The operands of `op`, and what its regions capture.
fn taken_values(ir: &Body, op: Op) -> impl Iterator<Item = Value> {
    ir.operands(op).iter().copied().chain(ir.captured_values(ir.regions(op)))
}

/// The variable that `op` hands to every replica, if it is such an input.
fn packed_variable(ir: &Body, op: Op) -> Option<Value> {
    let input = ir.cast::<ReplicatedInput>(op)?;
    let &[variable] = input.inputs(ir) else { return None };
    (input.is_packed(ir) && types::is_resource(ir.ty(variable))).then_some(variable)
}
