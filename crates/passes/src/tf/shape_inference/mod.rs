//! Makes types as precise as the program allows.
//!
//! ```text
//! %s = tf.Shape(%x) : (tensor<?x4xf32>) -> tensor<*xi32>       -> tensor<2xi32>
//! %y = tf.Fill(%s, %one) : ... -> tensor<*xf32>                -> tensor<?x4xf32>
//! ```
//!
//! Each op is visited once, in order, and again only when something that it depends on changes. A
//! call suspends its function until the callee has settled, on a stack of our own.

mod callers;
mod calls;
mod constants;
mod datasets;
mod host;
mod lookahead;
mod loops;
mod scope;
mod visit;
mod worklist;

use crate::prelude::*;
use callers::Callers;
use calls::Binding;
use scope::{Scope, State};
use std::collections::VecDeque;

/// `--tf-shape-inference`.
pub static SHAPE_INFERENCE: Pass = Pass::per_module(
    "tf-shape-inference",
    "Works out the shapes of tensors, across calls and control flow. Leaves a module without \
     `tf.versions` as it is.",
    run,
)
.with_options(&[STABLEHLO, INPUT_SHAPES, MAX_ITERATIONS]);

const STABLEHLO: PassOption = PassOption::flag(
    "enable-stablehlo-propagation",
    false,
    "Has no effect: the StableHLO inside `tf.XlaCallModule` is never changed.",
);

const INPUT_SHAPES: PassOption = PassOption::text(
    "input-arg-shapes",
    "",
    "A shape for each argument of `@main`, with colons between shapes, as in `8,?:8`.",
);

const MAX_ITERATIONS: PassOption = PassOption::int(
    "max-iterations",
    "10",
    "How many rounds a function may take, counting a last one that changes nothing.",
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let versions = module.attrs().get(keys::VERSIONS).and_then(Attr::as_dict);
    if versions.and_then(|versions| versions.get("producer")?.as_int()).is_none() {
        return Ok(());
    }
    host::check_nesting(module)?;
    let mut inference = Inference::new(module, cx.int(&MAX_ITERATIONS));
    if !cx.text(&INPUT_SHAPES).is_empty() {
        let (main, types) = main_inputs(inference.module, cx.text(&INPUT_SHAPES))?;
        inference.scope(main).set_inputs(&types);
    }
    inference.run()?;
    module.bodies().try_for_each(|(_, ir)| loops::check_results(ir))
}

/// `@main`, and the types that its arguments have with these shapes.
fn main_inputs(module: &Module, shapes: &str) -> Result<(Func, Vec<Type>)> {
    let option = INPUT_SHAPES.name();
    let Some(main) = module.lookup("main").filter(|&main| !module[main].is_declaration()) else {
        return Err(module.error(format!("`{option}` needs a function `@main`")));
    };
    let ir = &module[main];
    let size = |text: &str| match text.trim() {
        "?" => Some(DYNAMIC),
        text => text.parse().ok().filter(|&size| size >= 0),
    };
    let (mut shapes, mut types) = (shapes.split(':'), Vec::new());
    for (index, ty) in ir.func_inputs().iter().enumerate() {
        let sizes = shapes.next().map(|shape| shape.split_terminator(',').map(size));
        let Some(shape) = sizes.and_then(Iterator::collect::<Option<Vec<i64>>>) else {
            let error = module.error(format!("`{option}` has no shape for argument {index}"));
            return Err(error.help("a shape is sizes or `?` with commas between, as in `8,?`"));
        };
        types.push(if ty.is_tensor() { ty.with_shape(&shape) } else { *ty });
    }
    Ok((main, types))
}

struct Inference<'m> {
    module: &'m mut Module,
    states: HashMap<Func, State>,
    callers: Callers,
    /// The functions that may have ops to visit.
    queue: VecDeque<Func>,
    max_rounds: i64,
}

/// A function that is being worked on.
struct Frame {
    func: Func,
    /// The op at which it is suspended, and the functions that this has yet to enter.
    call: Option<(Op, std::vec::IntoIter<Binding>)>,
}

impl<'m> Inference<'m> {
    fn new(module: &'m mut Module, max_rounds: i64) -> Self {
        let mut queue = module.funcs();
        queue.retain(|&func| !module[func].is_declaration());
        queue.sort_by_key(|&func| module[func].func_name() != "main");
        let states = queue.iter().map(|&func| (func, State::new(&module[func]))).collect();
        Inference { callers: Callers::of(module), module, states, queue: queue.into(), max_rounds }
    }

    fn run(&mut self) -> Result {
        while let Some(func) = self.queue.pop_front() {
            self.scope(func).state.is_queued = false;
            self.settle(func)?;
        }
        Ok(())
    }

    fn scope(&mut self, func: Func) -> Scope<'_> {
        let state = self.states.get_mut(&func).expect("only functions with bodies are entered");
        Scope { ir: &mut self.module[func], state }
    }

    /// Visits the ops of `root`, and of the functions that they run, until nothing changes.
    fn settle(&mut self, root: Func) -> Result {
        let mut stack = vec![self.enter(root)];
        while let Some(Frame { func, call }) = stack.last_mut() {
            let func = *func;
            if let Some((op, bindings)) = call {
                let op = *op;
                match bindings.next() {
                    Some(binding) if self.bind(func, op, &binding) => {
                        stack.push(self.enter(binding.callee));
                    }
                    Some(_) => {}
                    None => {
                        *call = None;
                        self.take_results(func, op);
                    }
                }
            } else if let Some(op) = self.scope(func).visit_until_call() {
                *call = Some((op, self.bindings(func, op).into_iter()));
            } else if !self.next_round(func, stack.len() == 1)? {
                self.leave(func);
                stack.pop();
            }
        }
        Ok(())
    }

    fn enter(&mut self, func: Func) -> Frame {
        let state = self.scope(func).state;
        state.is_active = true;
        state.rounds = 1;
        state.work.start_round();
        Frame { func, call: None }
    }

    /// Starts another round if one is needed. A callee that runs out of rounds is resumed later.
    fn next_round(&mut self, func: Func, is_root: bool) -> Result<bool> {
        let max_rounds = self.max_rounds;
        let Scope { ir, state } = self.scope(func);
        if !std::mem::take(&mut state.has_changed) && !state.work.has_marks() {
            return Ok(false);
        }
        if state.rounds < max_rounds {
            state.rounds += 1;
            state.work.start_round();
            return Ok(true);
        }
        if !is_root {
            self.enqueue(func);
            return Ok(false);
        }
        let message = format!("the shapes in `@{}` have not settled", ir.func_name());
        let error = self.module.error(message);
        Err(error.help(format!("raise `{}`, which is {max_rounds}", MAX_ITERATIONS.name())))
    }

    fn leave(&mut self, func: Func) {
        let mut scope = self.scope(func);
        scope.state.is_active = false;
        if scope.update_results() {
            for index in 0..self.callers.list(func).len() {
                let (caller, op) = self.callers.list(func)[index];
                if let Some(state) = self.states.get_mut(&caller) {
                    state.work.mark(op);
                    if !state.is_active {
                        self.enqueue(caller);
                    }
                }
            }
        }
    }

    fn enqueue(&mut self, func: Func) {
        if !std::mem::replace(&mut self.scope(func).state.is_queued, true) {
            self.queue.push_back(func);
        }
    }
}
