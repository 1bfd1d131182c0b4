//! Works out the shapes in loops as XLA sees them: each value is to keep the shape that it starts with.

use super::Program;
use atoll_dialect_tf::{Tf, keys};
use atoll_ir_core::prelude::*;
use atoll_passes::{Pipeline, Runner, tf};

/// A copy of a program, with more precise types. It need not verify.
pub(crate) struct Settled {
    module: Module,
    entry: Func,
}

impl Settled {
    /// Whether any loop of `program` has a value of a type for which `holds`.
    pub(crate) fn any_in_loops(program: &Program<'_>, holds: impl Fn(Type) -> bool) -> bool {
        program
            .loops()
            .any(|(func, op)| program.body(func).result_types(op).into_iter().any(&holds))
    }

    /// `stand_in` gives the size for an axis that an input leaves open, and may give [`DYNAMIC`].
    pub(crate) fn new(program: &Program<'_>, stand_in: impl Fn(usize) -> i64) -> Settled {
        let mut module = Module::new(program.module.registry(), Loc::Unknown);
        let originals = program.module.reachable_funcs([program.entry]);
        let copies =
            Vec::from_iter(originals.iter().map(|&it| module.add(program.body(it).clone())));
        for ir in module.bodies_mut() {
            for op in ir.snapshot_of(&[Tf::While, Tf::WhileRegion]) {
                ir.remove_attr(op, keys::SHAPE_INVARIANT);
            }
            // A batch that may be short has the buffers of a full one.
            for op in ir.snapshot_of(&[Tf::XlaSetDynamicDimensionSize]) {
                ir.replace_op(op, &[ir.operand(op, 0)]);
            }
        }
        let ir = &mut module[copies[0]];
        for arg in ir.func_args().to_vec() {
            let ty = ir.ty(arg);
            if let Some(shape) = ty.shape() {
                let sizes = shape
                    .iter()
                    .enumerate()
                    .map(|(axis, &size)| if size == DYNAMIC { stand_in(axis) } else { size });
                ir.set_type(arg, ty.with_shape(&Vec::from_iter(sizes)));
            }
        }
        ir.sync_func_type();
        // A loop that changes a shape may make this fail, and the types then show how.
        _ = Runner::new().parallel(false).run(&Pipeline::of(&tf::INFER_SHAPES), &mut module);
        Settled { module, entry: copies[0] }
    }

    pub(crate) fn program(&self) -> Program<'_> {
        Program::new(&self.module, self.entry)
    }
}
