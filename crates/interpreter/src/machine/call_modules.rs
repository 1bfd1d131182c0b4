//! Calls from TensorFlow into a JAX program, and from there back to TensorFlow's functions.
//!
//! JAX orders its effects with tokens, which TensorFlow does not see. Here ops run in order anyway,
//! so tokens are dropped at each border, and made up on the other side.

use super::Machine;
use super::frame::Then;
use super::task::{Context, Task, Token};
use crate::history::Time;
use crate::key::Key;
use crate::plan::Scope;
use crate::value::Value;
use atoll_dialect_stablehlo::{Exported, Parameter, is_token};
use atoll_dialect_tf::call_module::{CALLED_FUNC, CALLED_INDEX, ENTRY_FUNCTION, tf_function_call};
use atoll_dialect_tf::kernel::to_dtype;
use atoll_dialect_tf::ops::XlaCallModule;
use atoll_ir_core::{Attr, Result, Type};
use atoll_kernels::Tensor;

impl<'m> Machine<'_, 'm> {
    /// Whether the `tf.XlaCallModule` of `task` has a program that can be read.
    pub(super) fn has_module(&self, task: &Task<'m>) -> bool {
        let (ir, op) = (task.ir(), task.op());
        ir.has_attr(op, ENTRY_FUNCTION) || self.programs.called.get(ir, op).is_some()
    }

    pub(super) fn call_module(&mut self, task: Task<'m>, inputs: Vec<Token>) -> Result {
        let (ir, op, scope) = (task.ir(), task.op(), task.plan.scope);
        let is_on_tpu = task.context.place.tpu.is_some() || task.context.is_in_tpu_cluster;
        let device = if is_on_tpu && !task.node().is_outside { "TPU" } else { "CPU" };
        let platforms = ir.array_attr(op, XlaCallModule::PLATFORMS).unwrap_or_default();
        let (main, platform) = if let Some(entry) = ir.attr(op, ENTRY_FUNCTION) {
            let main = scope.callee(entry).ok_or_else(|| task.error("lacks its entry function"))?;
            let is_own =
                |name: &Attr| name.as_str().is_some_and(|it| it.eq_ignore_ascii_case(device));
            (main, platforms.iter().position(is_own).unwrap_or(0))
        } else if let Some(called) = self.programs.called.get(ir, op) {
            let Exported { module, main, .. } = &called.exported;
            (Scope { module, ir: &module[*main] }, called.platform_for(device))
        } else {
            let error = Exported::called_by(ir, op, scope.module.registry()).err();
            return Err(error.unwrap_or_else(|| task.error("is itself in a module of JAX")));
        };

        let (mut inputs, mut args) = (inputs.into_iter(), Vec::new());
        for (parameter, &ty) in Parameter::of(main.ir, platforms.len()).zip(main.ir.func_inputs()) {
            match parameter {
                Parameter::Operand => args.extend(inputs.next()),
                Parameter::Token => args.push(new_token(task.time)),
                Parameter::PlatformIndex => {
                    let index = to_dtype(ty)
                        .and_then(|it| Tensor::from_ints(it, &[], &[platform as i64]).ok());
                    let index =
                        index.ok_or_else(|| task.error("has a module that takes no platform"))?;
                    args.push(Token { value: index.into(), time: task.time, origin: None });
                }
            }
        }
        args.extend(inputs);
        let context = Context { caller: Some((scope, op)), ..task.inner(0) };
        let plan = self.planner.function(main)?;
        self.enter(&task, plan, args, context, task.time, Then::Cross(task.clone(), main.ir))
    }

    /// Runs the function of TensorFlow that a custom call names, or gives the index of.
    pub(super) fn call_back(&mut self, task: Task<'m>, inputs: Vec<Token>) -> Result {
        let (ir, op) = (task.ir(), task.op());
        let config = tf_function_call(ir, op).unwrap_or_default();
        let listed = || {
            let (scope, call) = task.context.caller?;
            let index = usize::try_from(config.get(CALLED_INDEX)?.as_int()?).ok()?;
            scope.callee(scope.ir.array_attr(call, XlaCallModule::FUNCTION_LIST)?.get(index)?)
        };
        let named = config.get(CALLED_FUNC).and_then(|name| task.plan.scope.callee(name));
        let callee = named.or_else(listed);
        let callee = callee.ok_or_else(|| task.error("calls a function that TensorFlow lacks"))?;
        let args = without_tokens(inputs, &ir.operand_types(op)).collect();
        let (plan, then) = (self.planner.function(callee)?, Then::Cross(task.clone(), callee.ir));
        self.enter(&task, plan, args, task.inner(0), task.time, then)
    }

    /// Ends `task`, which has called a function across the border that returns `types`.
    pub(super) fn cross_back(
        &mut self,
        task: &Task<'m>,
        types: &[Type],
        results: Vec<Token>,
        end: Time,
    ) -> Result {
        let mut results = without_tokens(results, types);
        let next = |ty| if is_token(ty) { Some(new_token(end)) } else { results.next() };
        let all = task.ir().result_types(task.op()).into_iter().map_while(next).collect();
        self.finish(task, all, end)
    }
}

fn without_tokens(values: Vec<Token>, types: &[Type]) -> impl Iterator<Item = Token> {
    values.into_iter().zip(types).filter(|&(_, &ty)| !is_token(ty)).map(|(value, _)| value)
}

fn new_token(time: Time) -> Token {
    Token { value: Value::Opaque(Key::of("token")), time, origin: None }
}
