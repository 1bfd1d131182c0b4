//! Lets XLA keep mirrored variables in a layout of its own for as long as a training loop runs.
//!
//! ```text
//! while {                                      %state = "tf.VarHandleOp"()     // one per replica
//!   replicate([%v0, %v1] as %v) {              while {
//!     execute(%v, %key)                 =>       replicate(...) {
//!   }                                              "tf.TPUReshardVariables"(%v, %key, %state)
//! }                                                execute(%v, %key)
//!                                                }
//!                                              }
//!                                              replicate(...) {
//!                                                "tf.TPUReshardVariables"(%v, "", %state)
//!                                              }
//! ```
//!
//! The state holds the key of the layout that the variables are in, so only the first step does any
//! work. The empty key brings back the usual layout.

mod candidates;
mod metadata;

use crate::prelude::*;
use atoll_dialect_device::{Launch, Replicate, Return};
use atoll_dialect_tf::ops::{Const, VarHandle, WhileRegion, WithAttrs};
use atoll_dialect_tpu::ops::{ExecuteAndUpdate, ReshardVariables, program_key_type};
use atoll_dialect_tpu::{core_alias, fingerprint};
use candidates::{Step, Variable};

/// `--tf-tpu-variable-runtime-reformatting`.
pub static VARIABLE_REFORMATTING: Pass = Pass::per_module(
    "tf-tpu-variable-runtime-reformatting",
    "Keeps mirrored variables in the layout that XLA prefers while a training loop runs.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let mut names = None;
    for func in module.funcs() {
        let ir = &module[func];
        if !ir.contains(ExecuteAndUpdate::DEF) || !ir.contains(WhileRegion::DEF) {
            continue;
        }
        let loops: Vec<WhileRegion> = ir.snapshot();
        for op in loops {
            let Some(step) = Step::of(&module[func], op) else { continue };
            let variables = step.variables(&module[func]);
            metadata::allow_sharding(&mut module[func], &step, &variables)?;
            if !variables.is_empty() {
                let names = names.get_or_insert_with(|| StateNames::new(module));
                reformat(&mut module[func], &step, &variables, names);
            }
        }
    }
    Ok(())
}

/// Names for the state variables. Programs that share a process must not share these, so they
/// come from the whole module.
struct StateNames {
    module: u64,
    count: u64,
}

impl StateNames {
    fn new(module: &Module) -> Self {
        StateNames { module: fingerprint(&module.to_text(&Default::default())), count: 0 }
    }

    fn fresh(&mut self) -> String {
        self.count += 1;
        let number = fingerprint([self.module, self.count].map(u64::to_le_bytes).as_flattened());
        format!("VariablesFormatState_{number}")
    }
}

fn reformat(ir: &mut Body, step: &Step, variables: &[Variable], names: &mut StateNames) {
    let Some(devices) = step.replicate.devices(ir).cloned() else { return };
    let Some(cores) = devices.get(&core_alias(0)).and_then(Attr::as_array) else { return };
    let ty = Type::scalar(types::resource(&[Type::tensor(&[2], types::string())]));
    let mut b = ir.before(step.while_op);
    let mut new_state = |device: &Attr| {
        let state = VarHandle::build(&mut b, ty, "", names.fresh());
        state.with_attr(&mut b, keys::DEVICE, device.clone()).resource(&b)
    };
    let states: Vec<Value> = cores.iter().map(&mut new_state).collect();

    let state = add_replicated_input(ir, step.replicate, &states);
    let device = step.launch.device(ir).clone();
    let handles: Vec<Value> = variables.iter().map(|it| step.execute.args(ir)[it.arg]).collect();
    let key = step.key(ir);
    reshard(&mut ir.before(step.launch), &device, &handles, key, state);

    let empty = Dense::from_strings(program_key_type(), vec![Bytes::default(); 3]);
    let each = variables.iter().map(|it| it.handles.as_slice()).filter(|it| it.len() > 1);
    let each: Vec<_> = each.chain([&states[..]]).map(|it| (it, ir.ty(it[0]))).collect();
    let packed = variables.iter().filter(|it| it.handles.len() == 1);
    let packed: Vec<Value> = packed.map(|it| it.handles[0]).collect();
    let mut b = ir.after(step.while_op);
    let key = Const::build(&mut b, empty);
    let restore = Replicate::build(&mut b, states.len(), devices.clone(), &each, &packed, &[]);
    let body = ir.body(restore);
    let mut handles = ir.args(body).to_vec();
    let state = handles.remove(each.len() - 1);
    let mut b = ir.at_end(body);
    reshard(&mut b, &device, &handles, key, state);
    Return::build(&mut b, &[]);
}

/// Adds an input with one of `values` for each replica, and returns its argument.
fn add_replicated_input(ir: &mut Body, replicate: Replicate, values: &[Value]) -> Value {
    let (replicated_args, _packed) = replicate.args(ir);
    let (index, loc) = (replicated_args.len(), ir.loc(replicate).clone());
    let (each, packed) = replicate.inputs(ir);
    let (each, packed) = ([each, values].concat(), packed.to_vec());
    replicate.set_inputs(ir, &each, &packed);
    // What else the op says of its inputs goes by position, and no longer holds.
    let own = ir.def(replicate).properties();
    ir.set_attrs(replicate, ir.attrs(replicate).filtered(|key, _| own.contains(&key)));
    ir.insert_arg(ir.body(replicate), index, ir.ty(values[0]), loc)
}

fn reshard(b: &mut Builder<'_>, device: &Bytes, handles: &[Value], key: Value, state: Value) {
    Launch::build(b, device.clone(), |b| {
        ReshardVariables::build(b, handles, key, state);
        []
    });
}
