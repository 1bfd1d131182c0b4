//! Gives each anonymous iterator a name.
//!
//! ```text
//! "tf.AnonymousIteratorV3"()   =>   "tf.Iterator"() {shared_name = "_iterator1"}
//! ```

use crate::prelude::*;
use atoll_dialect_tf::ops::{self, AnonymousIterator};

/// `--tf-name-anonymous-iterators`.
pub static NAME_ITERATORS: Pass = Pass::per_module(
    "tf-name-anonymous-iterators",
    "Replaces each anonymous iterator with an `Iterator` that has a name of its own.",
    run,
);

const VERSIONS: [Tf; 3] = [Tf::AnonymousIterator, Tf::AnonymousIteratorV2, Tf::AnonymousIteratorV3];

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let mut taken = HashSet::new();
    for (_, ir) in module.bodies() {
        let named = ir.snapshot_of(&[Tf::Iterator, Tf::IteratorV2]);
        taken.extend(
            named.into_iter().filter_map(|op| ir.bytes_attr(op, keys::SHARED_NAME).cloned()),
        );
    }
    let mut count = 0;
    let mut fresh_name = || loop {
        count += 1;
        let name = Bytes::from(format!("_iterator{count}"));
        if !taken.contains(&name) {
            return name;
        }
    };
    for ir in module.bodies_mut() {
        // TensorFlow numbers them version by version.
        for op in VERSIONS.map(|kind| ir.snapshot_of(&[kind])).concat() {
            let attr = |key| ir.attr(op, key).cloned();
            let (Some(types), Some(shapes)) =
                (attr(AnonymousIterator::OUTPUT_TYPES), attr(AnonymousIterator::OUTPUT_SHAPES))
            else {
                continue;
            };
            let (old, ty) = (ir.result(op, 0), ir.ty(ir.result(op, 0)));
            let new = ops::Iterator::build(&mut ir.before(op), ty, fresh_name(), "", types, shapes);
            ir.replace_uses(old, new.handle(ir));
            // The deleter of the second version has no counterpart.
            if ir.is_unused(op) {
                ir.erase(op);
            }
        }
    }
    Ok(())
}
