//! In the oldest graphs an empty shape on a placeholder means an unknown rank. Shape functions know
//! no versions, so they are shown today's spelling.

use crate::prelude::*;
use atoll_dialect_tf::attrs;
use atoll_dialect_tf::shape::LAST_WITHOUT_SCALAR_PLACEHOLDERS;

const SHAPE: &str = "shape";

/// Runs `infer` on `module`, which the TensorFlow of version `producer` wrote.
pub(super) fn respelled(
    module: &mut Module,
    producer: i64,
    infer: impl FnOnce(&mut Module) -> Result,
) -> Result {
    if producer > LAST_WITHOUT_SCALAR_PLACEHOLDERS.into() {
        return infer(module);
    }
    let (empty, mut changed) = (attrs::shape(Some(&[])), HashSet::new());
    for (func, op) in placeholders(module) {
        if module[func].attr(op, SHAPE) == Some(&empty) {
            module[func].set_attr(op, SHAPE, attrs::shape(None));
            changed.insert((func, op));
        }
    }
    let outcome = infer(module);
    for (func, op) in placeholders(module) {
        if changed.contains(&(func, op)) {
            module[func].set_attr(op, SHAPE, empty.clone());
        }
    }
    outcome
}

fn placeholders(module: &Module) -> Vec<(Func, Op)> {
    let mut all = Vec::new();
    for (func, ir) in module.bodies() {
        all.extend(ir.snapshot_of(&[Tf::Placeholder]).into_iter().map(|op| (func, op)));
    }
    all
}
