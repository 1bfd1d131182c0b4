//! Turns the variables of a function into its arguments and results.
//!
//! ```text
//! func @main() {                                func @main(%old {tf.resource_name = "v",
//!   %v = "tf.VarHandleOp"() {"v"}                                tf.aliasing_output = 0}) {
//!   %old = "tf.ReadVariableOp"(%v)        =>      %new = "tf.Neg"(%old)
//!   %new = "tf.Neg"(%old)                         return %new
//!   "tf.AssignVariableOp"(%v, %new)             }
//! }
//! ```

use super::{callees, resource_lifting};
use crate::analysis::callee_names;
use crate::prelude::*;
use atoll_dialect_tf::ops::{AssignVariable, ReadVariable, VarHandle};
use atoll_dialect_tf::saved_model;
use atoll_ir_core::Key;

/// `--tf-promote-resources-to-args`.
pub static PROMOTE_RESOURCES: Pass = Pass::per_module(
    "tf-promote-resources-to-args",
    "Makes a function take the values of its variables, and return those that it writes.",
    run,
)
.with_options(&[FUNCTIONS]);

/// `--tf-promote-var-handles-to-args`.
pub static PROMOTE_VAR_HANDLES: Pass = Pass::per_module(
    "tf-promote-var-handles-to-args",
    "Makes each function take the handles of its variables as arguments.",
    run_on_handles,
);

const FUNCTIONS: PassOption =
    PassOption::text("functions", "", "The functions to change, if not `main`.");

/// On an argument or a result, the variable that it stands for.
const RESOURCE_NAME: Key = "tf.resource_name";
/// On a handle, whether its variable has a value before the function runs.
const IS_INITIALIZED: Key = "_is_initialized";

fn run(module: &mut Module, context: &Context<'_>) -> Result {
    let mut names: Vec<&str> = context.list(&FUNCTIONS).collect();
    if names.is_empty() {
        names.push("main");
    }
    let called = called(module);
    for name in names {
        if let Some(func) = module.lookup(name) {
            expect_room_for_handles(module, func, &called)?;
            resource_lifting::lift_into(module, func)?;
            promote_values(&mut module[func])?;
        }
    }
    Ok(())
}

fn run_on_handles(module: &mut Module, _: &Context<'_>) -> Result {
    let called = called(module);
    for func in module.funcs() {
        expect_room_for_handles(module, func, &called)?;
        promote_handles(&mut module[func]);
    }
    Ok(())
}

/// The functions that a call, a branch or a loop runs.
fn called(module: &Module) -> HashSet<Func> {
    let names = module
        .bodies()
        .flat_map(|(_, ir)| ir.symbol_users().into_iter().flat_map(|op| callee_names(ir, op)));
    names.filter_map(|name| module.lookup(name)).collect()
}

/// Refuses a function that has handles to promote, but whose arguments are fixed.
fn expect_room_for_handles(module: &Module, func: Func, called: &HashSet<Func>) -> Result {
    let ir = &module[func];
    callees::expect_plain(ir)?;
    let Some(&handle) = handles(ir).first() else { return Ok(()) };
    let error =
        |why: &str| ir.error(handle, format!("cannot become an argument of a function {why}"));
    if called.contains(&func) {
        return Err(error("that is called").help("run `--inline` and `--symbol-dce` first"));
    }
    let is_finished = !module.attrs().contains(saved_model::UNDER_CONSTRUCTION);
    if is_finished && saved_model::is_saved_model(module) && saved_model::is_exported(ir, ir.root())
    {
        return Err(error("that a SavedModel exports"));
    }
    Ok(())
}

/// The handles in the function's own block whose variables have values.
fn handles(ir: &Body) -> Vec<VarHandle> {
    let handles = ir.ops(ir.body(ir.root())).filter_map(|op| ir.cast::<VarHandle>(op));
    handles.filter(|&op| ir.bool_attr(op, IS_INITIALIZED) != Some(false)).collect()
}

/// Adds one argument for each name of a variable.
fn promote_handles(ir: &mut Body) {
    let (entry, mut attrs) = (ir.body(ir.root()), ir.all_arg_attrs());
    let mut by_name: HashMap<Bytes, Value> = HashMap::new();
    for op in handles(ir) {
        let name = op.shared_name(ir).cloned().unwrap_or_default();
        let arg = *by_name.entry(name).or_insert_with_key(|name| {
            attrs.push(dict! { RESOURCE_NAME => name });
            ir.add_arg(entry, ir.ty(op.resource(ir)), ir.loc(op).clone())
        });
        ir.replace_op(op, &[arg]);
    }
    ir.sync_func_type();
    ir.set_all_arg_attrs(attrs);
}

/// What the function has done to a variable so far.
#[derive(Clone, Copy, Default)]
struct History {
    is_read: bool,
    last_written: Option<Value>,
}

fn promote_values(ir: &mut Body) -> Result {
    let own_args = ir.func_args().len();
    for (index, &arg) in ir.func_args().iter().enumerate() {
        if types::is_resource(ir.ty(arg)) {
            check(ir, arg, ir.root(), &format!("takes as argument {index}"))?;
        }
    }
    for handle in handles(ir) {
        check(ir, handle.resource(ir), handle.op(), "names")?;
    }
    promote_handles(ir);
    let histories = replace_accesses(ir);

    let end = ir.terminator(ir.root());
    let (mut arg_attrs, mut result_attrs) = (ir.all_arg_attrs(), ir.all_result_attrs());
    let stays = |index: usize| index < own_args || histories[index].is_read;
    for (index, history) in histories.iter().enumerate() {
        let Some(value) = history.last_written else { continue };
        if stays(index) {
            let output = Attr::int(result_attrs.len() as i64, Type::I64);
            arg_attrs[index] = arg_attrs[index].with(keys::ALIASING_OUTPUT, output);
            result_attrs.push(Dict::EMPTY);
        } else {
            result_attrs.push(arg_attrs[index].clone());
        }
        ir.push_operand(end, value);
    }
    ir.sync_func_type();
    ir.set_all_arg_attrs(arg_attrs);
    ir.set_all_result_attrs(result_attrs);
    ir.retain_func_args(stays);
    Ok(())
}

/// Refuses a variable that cannot become a value. `owner` is the op that it comes from.
fn check(ir: &Body, variable: Value, owner: Op, verb: &str) -> Result {
    if types::subtypes(ir.ty(variable)).len() != 1 {
        let error = ir.error(owner, format!("{verb} a variable whose value has no known type"));
        return Err(error.help("run `--tf-shape-inference` first, or write the type in the handle"));
    }
    for op in ir.users(variable) {
        let is_write =
            ir.cast::<AssignVariable>(op).is_some_and(|write| write.value(ir) != variable);
        if !is_write && !ir.isa::<ReadVariable>(op) {
            return Err(ir
                .error(owner, format!("{verb} a variable that is not just read and written"))
                .note(ir.loc(op), format!("`{}` uses it here", ir.name(op)))
                .help("run `--tf-device-decompose-resource-ops` first"));
        }
        if ir.parent_op(op) != Some(ir.root()) {
            let error = ir.error(op, "is in a region that the variable cannot be lifted out of");
            return Err(error.help("run `--tf-resource-op-lifting` first"));
        }
    }
    Ok(())
}

/// Makes each argument that is a variable its first value, and returns the history of each argument.
fn replace_accesses(ir: &mut Body) -> Vec<History> {
    let args = ir.func_args().to_vec();
    let mut histories = vec![History::default(); args.len()];
    for op in ir.ops(ir.body(ir.root())).collect::<Vec<_>>() {
        if let Some(read) = ir.cast::<ReadVariable>(op)
            && let Some(index) = ir.func_arg_index(read.resource(ir))
        {
            histories[index].is_read = true;
            ir.replace_op(read, &[histories[index].last_written.unwrap_or(args[index])]);
        } else if let Some(write) = ir.cast::<AssignVariable>(op)
            && let Some(index) = ir.func_arg_index(write.resource(ir))
        {
            histories[index].last_written = Some(write.value(ir));
            ir.erase(write);
        }
    }
    for arg in args {
        if types::is_resource(ir.ty(arg))
            && let &[ty] = types::subtypes(ir.ty(arg))
        {
            ir.set_type(arg, ty);
        }
    }
    histories
}
