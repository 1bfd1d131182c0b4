//! Makes a global tensor of each variable, and binds it to the exported functions that name it.
//!
//! ```text
//!                                      global_tensor @w = dense<7>
//! func @serve() {                =>    func @serve(%w {bound_input = @w}) {
//!   %w = "tf.VarHandleOp"() {"w"}
//! ```

use super::stored::{MODEL, stored_value, variable_name};
use crate::prelude::*;
use atoll_dialect_tf::ops::VarHandle;
use atoll_dialect_tf::saved_model::{self, BOUND_INPUT, GlobalTensor};
use atoll_ir_core::ops::VALUE;

/// `--tf-saved-model-lift-variables`.
pub static LIFT_VARIABLES: Pass = Pass::per_module(
    "tf-saved-model-lift-variables",
    "Turns the variables that exported functions name into global tensors with their stored values.",
    run,
)
.with_options(&[MODEL]);

struct Global {
    symbol: Bytes,
    value: Attr,
    ty: Type,
}

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let mut taken: HashSet<Bytes> = saved_model::globals(module).into_keys().collect();
    taken.extend(module.bodies().map(|(_, ir)| ir.func_name().clone()));
    let mut globals: IndexMap<Bytes, Global> = IndexMap::default();
    for ir in module.bodies_mut() {
        if ir.is_declaration() || !saved_model::is_exported(ir, ir.root()) {
            continue;
        }
        let (entry, mut attrs, mut args) = (ir.body(ir.root()), ir.all_arg_attrs(), HashMap::new());
        for op in ir.snapshot::<VarHandle>() {
            let Some(name) = variable_name(ir, op) else { continue };
            if !globals.contains_key(&name)
                && let Some((value, ty)) = stored_value(ir, op, cx)?
            {
                globals.insert(
                    name.clone(),
                    Global { symbol: free_symbol(&name, &mut taken), value, ty },
                );
            }
            let Some(global) = globals.get(&name) else {
                ir.set_attr(op, "_is_initialized", false);
                continue;
            };
            let arg = *args.entry(name).or_insert_with(|| {
                attrs.push(dict! { BOUND_INPUT => Attr::symbol(&global.symbol) });
                ir.add_arg(entry, Type::scalar(types::resource(&[global.ty])), ir.loc(op).clone())
            });
            ir.replace_op(op, &[arg]);
        }
        ir.sync_func_type();
        ir.set_all_arg_attrs(attrs);
    }

    let block = module.block();
    for Global { symbol, value, ty } in globals.into_values().rev() {
        let b = &mut module.top_mut().at_start(block);
        let global = GlobalTensor::build(b, &symbol, ty, None, true);
        b.set_attr(global, VALUE, value);
    }
    Ok(())
}

/// `name`, with a number if a function or another global has that.
fn free_symbol(name: &Bytes, taken: &mut HashSet<Bytes>) -> Bytes {
    let numbered = (0..).map(|number| Bytes::from(format!("{name}_{number}")));
    let mut candidates = std::iter::once(name.clone()).chain(numbered);
    candidates.find(|symbol| taken.insert(symbol.clone())).expect("some number is free")
}
