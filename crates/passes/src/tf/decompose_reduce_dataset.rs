//! Turns each compiled `ReduceDataset` into a loop, so that only the call of its function is compiled.
//!
//! ```text
//! %s = "tf.ReduceDataset"(%data, %s0)        %it = an iterator over %data
//!        {f = @step}                    =>   while (%more, %s) from (true, %s0):
//!                                              %next = "tf.IteratorGetNextAsOptional"(%it)
//!                                              %more = "tf.OptionalHasValue"(%next)
//!                                              if %more: %s = func.call @step(%s, value of %next)
//! ```

use crate::prelude::*;
use atoll_dialect_tf::attrs;
use atoll_dialect_tf::ops::{
    AnonymousIteratorV3, Const, DEFAULT_PARALLEL_ITERATIONS, IfRegion, IteratorGetNextAsOptional,
    MakeIterator, OptionalGetValue, OptionalHasValue, ReduceDataset, WhileRegion, WithAttrs, Yield,
};

use atoll_ir_core::ops::func::Call;

/// `--tf-decompose-reduce-dataset`.
pub static DECOMPOSE_REDUCE_DATASET: Pass = Pass::per_module(
    "tf-decompose-reduce-dataset",
    "Turns each compiled `ReduceDataset` into a loop over an iterator.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    for func in module.funcs() {
        for op in module[func].snapshot::<ReduceDataset>() {
            if module[func].has_attr(op, keys::COMPILE_DEVICE_TYPE) {
                Reduction::of(module, &module[func], op)?.expand(&mut module[func]);
            }
        }
    }
    Ok(())
}

struct Reduction {
    op: ReduceDataset,
    function: Bytes,
    /// The types of the state as the function returns it.
    state: Vec<Type>,
    /// The types of one element of the dataset.
    element: Vec<Type>,
}

impl Reduction {
    fn of(module: &Module, ir: &Body, op: ReduceDataset) -> Result<Reduction> {
        let func = module.callee(ir, op, ReduceDataset::F);
        let function =
            &module[func.ok_or_else(|| ir.error(op, "names no function of the module"))?];
        let (inputs, state) = (function.func_inputs(), function.func_results());
        let extras = ir.operands(op).len().checked_sub(1 + state.len());
        let element =
            extras.and_then(|extras| inputs.get(state.len()..inputs.len().checked_sub(extras)?));
        let Some(element) = element else { return Err(misfit(ir, op, function)) };
        if op.components(ir).len() != state.len() {
            return Err(misfit(ir, op, function));
        }
        Ok(Reduction {
            op,
            function: function.func_name().clone(),
            state: state.to_vec(),
            element: element.to_vec(),
        })
    }

    fn expand(&self, ir: &mut Body) {
        // The dataset, then the state, then the function's other arguments.
        let inputs = ir.operands(self.op)[1..].to_vec();
        let (dataset, handle) = (self.op.input_dataset(ir), Type::scalar(types::resource(&[])));
        let b = &mut ir.before(self.op);
        let iterator =
            AnonymousIteratorV3::build(b, handle, self.element_types(), self.element_shapes())
                .handle(b);
        MakeIterator::build(b, dataset, iterator);
        let more = Const::build(b, Dense::scalar(Type::I1, 1));
        let carried = [&[more], &inputs[..]].concat();
        let while_op = WhileRegion::build(b, &carried, false, DEFAULT_PARALLEL_ITERATIONS)
            .with_attr(b, keys::LOWER_USING_SWITCH_MERGE, true);

        let cond = while_op.cond_block(ir);
        let more = ir.args(cond)[0];
        Yield::build(&mut ir.at_end(cond), &[more]);
        self.fill_body(ir, while_op.body_block(ir), iterator);
        let state = while_op.outputs(ir)[1..=self.state.len()].to_vec();
        ir.replace_op(self.op, &state);
    }

    fn fill_body(&self, ir: &mut Body, body: Block, iterator: Value) {
        let args = ir.args(body)[1..].to_vec();
        let (state, extras) = args.split_at(self.state.len());
        let mut b = ir.at_end(body);
        let optional = Type::scalar(types::variant(&[]));
        let (types, shapes) = (self.element_types(), self.element_shapes());
        let next = IteratorGetNextAsOptional::build(&mut b, iterator, optional, types, shapes)
            .optional(&b);
        let more = OptionalHasValue::build(&mut b, next, Type::scalar(Type::I1)).has_value(&b);
        let state_types = b.types(state);
        let step = IfRegion::build(&mut b, more, &state_types, false).with_attr(
            &mut b,
            keys::LOWER_USING_SWITCH_MERGE,
            true,
        );
        let yielded = [&[more], step.outputs(&b), extras].concat();
        Yield::build(&mut b, &yielded);

        let (then, otherwise) = (step.then_block(ir), step.else_block(ir));
        Yield::build(&mut ir.at_end(otherwise), state);
        let placement = [keys::COMPILE_DEVICE_TYPE, keys::DEVICE];
        let placement = ir.attrs(self.op).filtered(|key, _| placement.contains(&key));
        let mut b = ir.at_end(then);
        let element = OptionalGetValue::build(&mut b, next, &self.element);
        let args = [state, element.components(&b), extras].concat();
        let call =
            Call::build(&mut b, &self.function, &args, &self.state).with_attrs(&mut b, &placement);
        let results = b.results(call).to_vec();
        Yield::build(&mut b, &results);
    }

    fn element_types(&self) -> Attr {
        Attr::array(self.element.iter().map(|ty| ty.element()))
    }

    fn element_shapes(&self) -> Attr {
        Attr::array(self.element.iter().map(|ty| attrs::shape(ty.shape())))
    }
}

fn misfit(ir: &Body, op: ReduceDataset, function: &Body) -> Diagnostic {
    ir.error(op, "needs a function from its state, an element and its other operands")
        .note(function.loc(function.root()), "this function does not fit")
}
