//! Writes the functions of each `tf.XlaCallModule` into it, as a portable artifact.

use crate::prelude::*;
use atoll_dialect_stablehlo::Exported;
use atoll_dialect_stablehlo::ops::CustomCall;
use atoll_dialect_stablehlo::portable::{self, Version};
use atoll_dialect_tf::call_module::*;
use atoll_dialect_tf::ops::XlaCallModule;
use atoll_ir_core::ops::SYM_NAME;

/// `--tf-xla-call-module-serialization`.
pub static CALL_MODULE_SERIALIZATION: Pass = Pass::per_module(
    "tf-xla-call-module-serialization",
    "Writes the StableHLO functions of each `tf.XlaCallModule` back into it, as bytecode of the version that it names.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    for func in module.funcs() {
        for call in module[func].snapshot::<XlaCallModule>() {
            let ir = &module[func];
            let (inner, called) = gather(module, ir, call)?;
            let version = ir.str_attr(call, STABLEHLO_VERSION).and_then(Version::parse);
            let version = version.ok_or_else(|| {
                ir.error(
                    call,
                    format_args!("needs a version such as \"1.0.0\" as `{STABLEHLO_VERSION}`"),
                )
            })?;
            let artifact = portable::write(&inner, version)
                .map_err(|error| error.and(ir.error(call, "cannot be serialized")))?;

            let ir = &mut module[func];
            for key in [ENTRY_FUNCTION, MODULE_ATTRS, STABLEHLO_VERSION] {
                ir.remove_attr(call, key);
            }
            ir.set_attr(call, XlaCallModule::MODULE, Attr::string(artifact));
            ir.set_attr(call, XlaCallModule::FUNCTION_LIST, Attr::array(called));
        }
    }
    for func in module.funcs() {
        if module[func].has_attr(module[func].root(), FROM_CALL_MODULE) {
            module.remove(func);
        }
    }
    Ok(())
}

/// A module of all that the entry function of `call` reaches, and the TensorFlow functions it calls.
fn gather(outer: &Module, ir: &Body, call: XlaCallModule) -> Result<(Module, IndexSet<Attr>)> {
    let Some(entry) = outer.callee(ir, call, ENTRY_FUNCTION) else {
        let error =
            ir.error(call, format_args!("needs a function of the module as `{ENTRY_FUNCTION}`"));
        return Err(error.help("`--tf-xla-call-module-deserialization` gives it one"));
    };
    let mut inner = Module::new(outer.registry(), ir.loc(call).clone());
    for (key, value) in
        ir.attr(call, MODULE_ATTRS).and_then(Attr::as_dict).into_iter().flat_map(Dict::iter)
    {
        inner.set_attr(key, value);
    }
    let (mut called, mut names, mut worklist) = (IndexSet::default(), HashMap::new(), vec![entry]);
    while let Some(func) = worklist.pop() {
        if names.contains_key(outer[func].func_name()) {
            continue;
        }
        let mut function = outer[func].clone();
        function.remove_attr(function.root(), FROM_CALL_MODULE);
        if func == entry {
            function.set_attr(function.root(), SYM_NAME, Exported::MAIN);
            function.set_visibility(Visibility::Public);
        }
        number_called_functions(&mut function, &mut called)?;
        for op in function.symbol_users() {
            function
                .attrs(op)
                .for_each_symbol(&mut |symbol| worklist.extend(outer.lookup(symbol.root())));
        }
        let copy = inner.add(function);
        names.insert(outer[func].func_name().clone(), inner[copy].func_name().clone());
    }
    inner.map_symbols(&mut |symbol| names.get(symbol.root()).map(Attr::symbol));
    Ok((inner, called))
}

/// Makes each call of a TensorFlow function give its place in `called`, and not its name.
fn number_called_functions(ir: &mut Body, called: &mut IndexSet<Attr>) -> Result {
    for op in ir.snapshot::<CustomCall>() {
        let Some(config) = tf_function_call(ir, op.into()) else { continue };
        let function = config.get(CALLED_FUNC).filter(|function| function.as_symbol().is_some());
        let function = function.ok_or_else(|| {
            ir.error(op, format_args!("needs a function as `{CALLED_FUNC}` in `{BACKEND_CONFIG}`"))
        })?;
        let index = called.insert_full(function.clone()).0 as i64;
        ir.set_attr(op, BACKEND_CONFIG, config.without(CALLED_FUNC).with(CALLED_INDEX, index));
    }
    Ok(())
}
