//! Lets a cluster's output reuse the memory of an input, when both belong to one variable.
//!
//! ```text
//! %x = "tf.ReadVariableOp"(%v)
//! %y = cluster_func @f(%x)        =>   func @f(%x {tf.aliasing_output = 0})
//! "tf.AssignVariableOp"(%v, %y)
//! ```

use crate::prelude::*;
use atoll_dialect_device::{ClusterFunc, FUNC, ParallelExecute, Return};
use atoll_dialect_tf::ops::{AssignVariable, ReadVariable};

/// `--tf-device-mark-input-output-aliases`.
pub static MARK_INPUT_OUTPUT_ALIASES: Pass = Pass::per_module(
    "tf-device-mark-input-output-aliases",
    "Pairs each cluster input that is read from a variable with the output written back to it.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    for func in module.funcs() {
        for call in module[func].snapshot::<ClusterFunc>() {
            let Some(callee) = module.callee(&module[func], call, FUNC) else { continue };
            let pairs = aliases(&module[func], call).into_iter();
            let marks = pairs.map(|(input, output)| (input, Attr::from(output as i64)));
            super::shared::set_arg_attrs(&mut module[callee], keys::ALIASING_OUTPUT, marks);
        }
    }
    Ok(())
}

/// The input and the output of each variable that `call` reads and writes. There are none at all
/// if a variable that is written has two outputs or two inputs.
fn aliases(ir: &Body, call: ClusterFunc) -> Vec<(usize, usize)> {
    let written = sole_indices(ir.results(call), |result| written_variable(ir, result));
    let read = sole_indices(ir.operands(call), |operand| {
        ir.only_use(operand)?;
        Some(ir.defined_by::<ReadVariable>(operand)?.resource(ir))
    });
    let is_ambiguous = |(variable, output): (&Value, &Option<usize>)| {
        output.is_none() || read.get(variable) == Some(&None)
    };
    if written.iter().any(is_ambiguous) {
        return Vec::new();
    }
    read.iter().filter_map(|(variable, &input)| input.zip(*written.get(variable)?)).collect()
}

/// For the variable of each of `values`, that value's index; `None` if there are several.
fn sole_indices(
    values: &[Value],
    variable_of: impl Fn(Value) -> Option<Value>,
) -> IndexMap<Value, Option<usize>> {
    let mut indices = IndexMap::default();
    for (index, &value) in values.iter().enumerate() {
        if let Some(variable) = variable_of(value) {
            indices.entry(variable).and_modify(|sole| *sole = None).or_insert(Some(index));
        }
    }
    indices
}

/// The variable that `result` is assigned to, if that is its only use.
fn written_variable(ir: &Body, result: Value) -> Option<Value> {
    let mut only = ir.only_use(result)?;
    if ir.isa::<Return>(only.op) {
        let parallel = ir.cast::<ParallelExecute>(ir.parent_op(only.op)?)?;
        let region = ir.region_index(ir.parent_region(only.op)?);
        only = ir.only_use(parallel.region_results(ir, region)[only.index])?;
    }
    Some(ir.cast::<AssignVariable>(only.op)?.resource(ir))
}
