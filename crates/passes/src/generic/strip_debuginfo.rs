//! Forgets where everything came from.
//!
//! ```text
//! "tf.Abs"(%x) loc("model.py":3:7)   =>   "tf.Abs"(%x) loc(unknown)
//! ```

use crate::prelude::*;

/// `--strip-debuginfo`.
pub static STRIP_DEBUGINFO: Pass = Pass::per_body(
    "strip-debuginfo",
    "Makes the location of every op and argument unknown.",
    |ir, _| {
        strip(ir);
        Ok(())
    },
)
.finished_by(strip_declarations);

fn strip(ir: &mut Body) {
    for op in Vec::from_iter(ir.walk(ir.root())) {
        ir.set_loc(op, Loc::Unknown);
        let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region)).copied();
        for block in Vec::from_iter(blocks) {
            ir.set_arg_locs(block, &Loc::Unknown);
        }
    }
}

fn strip_declarations(module: &mut Module) {
    for ir in module.bodies_mut() {
        if ir.is_declaration() {
            strip(ir);
        }
    }
}
