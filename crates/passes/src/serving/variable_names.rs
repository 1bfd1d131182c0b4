//! Calls each argument that is a variable what its owner calls it.
//!
//! ```text
//! %w = "tf.VarHandleOp"() {"dense/kernel"}
//! "tf.StatefulPartitionedCall"(%w) {f = @f}
//! func @f(%arg0 {tf._user_specified_name = "3440"})   =>   ... = "dense/kernel"
//! ```

use super::stored::variable_name;
use crate::prelude::*;
use atoll_dialect_executor::Island;
use atoll_dialect_tf::ops::VarHandle;
use atoll_dialect_tf::saved_model::{self, BOUND_INPUT};
use atoll_ir_core::Key;

const USER_NAME: Key = "tf._user_specified_name";

/// Names the arguments that are given the same variable by every call. `better` has the names that are
/// to take the place of some shared names.
pub fn name_variables(module: &mut Module, better: &HashMap<String, String>) {
    let globals = saved_model::globals(module);
    if globals.is_empty() && !module.contains(Tf::VarHandleOp) {
        return;
    }
    // For each argument of a function that is called, the variable that its callers agree on.
    let mut given: HashMap<Func, Vec<Option<Bytes>>> = HashMap::new();
    for func in CallGraph::of_call_sites(module).callees_first().into_iter().rev() {
        let (ir, top) = (&module[func], module.top());
        if ir.is_declaration() {
            continue;
        }
        let of_global = |symbol: &Attr| {
            let exported = saved_model::exported_names(top, *globals.get(symbol.as_symbol()?)?);
            exported.first().and_then(Attr::as_bytes).or(symbol.as_symbol()).cloned()
        };
        let bound =
            || ir.func_args_with(BOUND_INPUT).map(|(_, symbol)| of_global(symbol?)).collect();
        let args = given.remove(&func).unwrap_or_else(bound);
        let known =
            ir.func_args().iter().zip(&args).filter_map(|(&arg, name)| Some((arg, name.clone()?)));
        let mut names: HashMap<Value, Bytes> = known.collect();
        let mut renamed = Vec::new();
        for op in ir.walk_post(ir.root()) {
            if let Some(handle) = ir.cast::<VarHandle>(op)
                && let Some(name) = variable_name(ir, handle)
            {
                let better =
                    better.get(&*name.to_str_lossy()).map(|better| Bytes::from(better.as_str()));
                renamed.extend(better.clone().map(|better| (op, better)));
                names.insert(handle.resource(ir), better.unwrap_or(name));
            }
            for (&result, source) in ir.results(op).iter().zip(passed_on(ir, op)) {
                if let Some(name) = names.get(source).cloned() {
                    names.insert(result, name);
                }
            }
            let Some(call) = ir.call_site(op) else { continue };
            for callee in call.callees.iter().filter_map(|callee| module.lookup(callee.root())) {
                let passed = || call.args.iter().map(|arg| names.get(arg));
                let agreed = given
                    .entry(callee)
                    .or_insert_with(|| passed().map(Option::<&Bytes>::cloned).collect());
                for (agreed, name) in agreed.iter_mut().zip(passed()) {
                    agreed.take_if(|agreed| Some(&*agreed) != name);
                }
            }
        }
        rename(&mut module[func], &args, renamed);
    }
}

/// The values that the first results of `op` are.
fn passed_on(ir: &Body, op: Op) -> &[Value] {
    match ir.cast::<Island>(op) {
        Some(island) => ir.operands(island.yield_op(ir)),
        None if matches!(Tf::of(ir, op), Some(Tf::Identity | Tf::IdentityN | Tf::Cast)) => {
            ir.operands(op)
        }
        None => &[],
    }
}

fn rename(ir: &mut Body, args: &[Option<Bytes>], handles: Vec<(Op, Bytes)>) {
    for (op, name) in handles {
        ir.set_loc(op, Loc::named(name, Loc::Unknown));
    }
    if args.iter().any(Option::is_some) {
        let mut attrs = ir.all_arg_attrs();
        for (attrs, name) in attrs.iter_mut().zip(args) {
            if let Some(name) = name {
                *attrs = attrs.with(USER_NAME, name);
            }
        }
        ir.set_all_arg_attrs(attrs);
    }
}
