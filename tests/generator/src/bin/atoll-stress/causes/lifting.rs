//! TensorFlow's faults in lifting variables.

use super::difference::Difference;
use super::remedy::{self, Remedy};
use crate::reference::Reference;
use atoll_dialect_device::Replicate;
use atoll_dialect_tf::ops::{ReadVariable, branch_names};
use atoll_dialect_tf::{Tf, types};
use atoll_ir_core::prelude::*;
use atoll_passes::{Pipeline, Runner, tf};
use std::io;

const DROPPED: &str = "TensorFlow confuses the variables of a branch that ignores one";
const PASSED: &str = "TensorFlow moves an access past another use of its variable";

pub(crate) fn find(
    reference: &mut Reference,
    difference: &Difference<'_>,
) -> io::Result<Option<&'static str>> {
    let remedies: [(&[Remedy], &str); 4] = [
        (&[use_every_variable], DROPPED),
        (&[leave_only_reads_and_writes], PASSED),
        (&[leave_only_reads_and_writes, use_every_variable], PASSED),
        (&[give_calls_their_own_variables], PASSED),
    ];
    remedy::find(reference, difference, &remedies)
}

/// Makes each branch of an `If` or a `Case` read all of its variables.
fn use_every_variable(module: &mut Module) {
    let names = module.bodies().flat_map(|(_, ir)| {
        ir.snapshot_of(&[Tf::If, Tf::Case]).into_iter().flat_map(|op| branch_names(ir, op))
    });
    for branch in Vec::from_iter(names.filter_map(|name| module.lookup(name))) {
        let ir = &mut module[branch];
        let entry = ir.body(ir.root());
        for arg in ir.func_args().to_vec() {
            if let (true, &[ty]) = (types::is_resource(ir.ty(arg)), types::subtypes(ir.ty(arg))) {
                ReadVariable::build(&mut ir.at_start(entry), arg, ty);
            }
        }
    }
}

/// A replicated region counts as a call.
fn give_calls_their_own_variables(module: &mut Module) {
    for ir in module.bodies_mut() {
        for call in ir.snapshot_of(&[Replicate::DEF, Tf::StatefulPartitionedCall.def()]) {
            for (index, value) in ir.operands(call).to_vec().into_iter().enumerate() {
                let ty = ir.ty(value);
                if types::is_resource(ty) {
                    let names = dict! { "container" => "", "shared_name" => format!("own{index}") };
                    let own = ir.before(call).value(Tf::VarHandleOp, &[], ty, names);
                    ir.set_operand(call, index, own);
                }
            }
        }
    }
}

fn leave_only_reads_and_writes(module: &mut Module) {
    let decompose = Pipeline::of(&tf::DECOMPOSE_RESOURCE_OPS);
    Runner::new().run(&decompose, module).expect("decomposing never fails");
}
