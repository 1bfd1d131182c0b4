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
use atoll_dialect_tf::ops::{Const, IfRegion, Yield};
use atoll_ir_core::Key;
use atoll_ir_core::ops::func::Call;

/// `--tf-decompose-reduce-dataset`.
pub static DECOMPOSE_REDUCE_DATASET: Pass = Pass::per_module(
    "tf-decompose-reduce-dataset",
    "Turns each compiled `ReduceDataset` into a loop over an iterator.",
    run,
);

/// Asks the runtime to lower control flow to `Switch` and `Merge`.
const LOWER: Key = "_lower_using_switch_merge";

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    for func in module.funcs() {
        for op in module[func].snapshot_of(&[Tf::ReduceDataset]) {
            if module[func].has_attr(op, keys::COMPILE_DEVICE_TYPE) {
                Reduction::of(module, &module[func], op)?.expand(&mut module[func]);
            }
        }
    }
    Ok(())
}

struct Reduction {
    op: Op,
    function: Bytes,
    /// The types of the state as the function returns it.
    state: Vec<Type>,
    /// The types of one element of the dataset.
    element: Vec<Type>,
}

impl Reduction {
    fn of(module: &Module, ir: &Body, op: Op) -> Result<Reduction> {
        let func = module.callee(ir, op, keys::F);
        let function =
            &module[func.ok_or_else(|| ir.error(op, "names no function of the module"))?];
        let (inputs, state) = (function.func_inputs(), function.func_results());
        let extras = ir.operands(op).len().checked_sub(1 + state.len());
        let element = extras
            .filter(|_| ir.results(op).len() == state.len())
            .and_then(|extras| inputs.get(state.len()..inputs.len().checked_sub(extras)?))
            .ok_or_else(|| {
                ir.error(op, "needs a function from its state, an element and its other operands")
                    .note(function.loc(function.root()), "this function does not fit")
            })?;
        Ok(Reduction {
            op,
            function: function.func_name().clone(),
            state: state.to_vec(),
            element: element.to_vec(),
        })
    }

    fn expand(&self, ir: &mut Body) {
        let mut carried = ir.operands(self.op).to_vec();
        let mut b = ir.before(self.op);
        let handle = Type::scalar(types::resource(&[]));
        let iterator = b.value(Tf::AnonymousIteratorV3, &[], handle, self.element_attrs());
        b.op(Tf::MakeIterator, &[carried[0], iterator], &[], Dict::EMPTY);
        carried[0] = Const::build(&mut b, Dense::scalar(Type::I1, 1));
        let attrs = dict! {
            keys::IS_STATELESS => false,
            keys::PARALLEL_ITERATIONS => Attr::int(10, Type::I64),
            LOWER => true,
        };
        let types = b.types(&carried);
        let repeat = b.op(Tf::WhileRegion, &carried, &types, attrs);

        let [cond, body] = [(); 2].map(|()| ir.add_body(repeat, &types));
        let more = ir.args(cond)[0];
        Yield::build(&mut ir.at_end(cond), &[more]);
        self.fill_body(ir, body, iterator);
        let state = ir.results(repeat)[1..=self.state.len()].to_vec();
        ir.replace_op(self.op, &state);
    }

    fn fill_body(&self, ir: &mut Body, body: Block, iterator: Value) {
        let args = ir.args(body)[1..].to_vec();
        let (state, extras) = args.split_at(self.state.len());
        let mut b = ir.at_end(body);
        let optional = Type::scalar(types::variant(&[]));
        let next =
            b.value(Tf::IteratorGetNextAsOptional, &[iterator], optional, self.element_attrs());
        let more = b.value(Tf::OptionalHasValue, &[next], Type::scalar(Type::I1), Dict::EMPTY);
        let state_types = b.types(state);
        let step = IfRegion::build(&mut b, more, &state_types, false);
        b.set_attr(step, LOWER, true);
        let yielded = [&[more], b.results(step), extras].concat();
        Yield::build(&mut b, &yielded);

        let (then, otherwise) = (step.then_block(ir), step.else_block(ir));
        Yield::build(&mut ir.at_end(otherwise), state);
        let placement = [keys::COMPILE_DEVICE_TYPE, keys::DEVICE];
        let placement = ir.attrs(self.op).filtered(|key, _| placement.contains(&key));
        let mut b = ir.at_end(then);
        let element = b.op(Tf::OptionalGetValue, &[next], &self.element, Dict::EMPTY);
        let args = [state, b.results(element), extras].concat();
        let call = Call::build(&mut b, &self.function, &args, &self.state);
        let (attrs, results) = (b.attrs(call).merged(&placement), b.results(call).to_vec());
        b.set_attrs(call, attrs);
        Yield::build(&mut b, &results);
    }

    fn element_attrs(&self) -> Dict {
        dict! {
            "output_shapes" => Attr::array(self.element.iter().map(|ty| attrs::shape(ty.shape()))),
            "output_types" => Attr::array(self.element.iter().map(|ty| ty.element())),
        }
    }
}
