//! Moves the functions of each `tf.XlaCallModule` into the module around it.

use crate::prelude::*;
use atoll_dialect_stablehlo::ops::CustomCall;
use atoll_dialect_stablehlo::{Exported, sdy};
use atoll_dialect_tf::call_module::*;
use atoll_dialect_tf::ops::XlaCallModule;
use atoll_ir_core::Item;

/// `--tf-xla-call-module-deserialization`.
pub static CALL_MODULE_DESERIALIZATION: Pass = Pass::per_module(
    "tf-xla-call-module-deserialization",
    "Moves the StableHLO functions that each `tf.XlaCallModule` holds as bytecode into the module.",
    run,
);

/// The versions of the op that TensorFlow 2.21 runs, and the first that must name its platforms.
const VERSIONS: std::ops::RangeInclusive<i64> = 4..=10;
const PLATFORMS_SINCE: i64 = 6;

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    for func in module.funcs() {
        for call in module[func].snapshot::<XlaCallModule>() {
            let Exported { module: mut inner, main, version, .. } = open(module, func, call)?;
            sdy::inline_meshes(&mut inner);
            let ir = &module[func];
            if let Some(item) = inner.items().find(|item| !matches!(item, Item::Func(_))) {
                let name = if let Item::Op(op) = item { inner.top().name(op) } else { "module" };
                return Err(
                    ir.error(call, format_args!("has a module with `{name}` beside its functions"))
                );
            }
            let renamed = rename_apart(module, &mut inner);
            inner.map_symbols(&mut |symbol| renamed.get(symbol.root()).map(Attr::symbol));
            name_called_functions(&mut inner, &module[func], call)?;

            let ir = &mut module[func];
            ir.set_attr(call, XlaCallModule::MODULE, "");
            ir.remove_attr(call, XlaCallModule::FUNCTION_LIST);
            ir.set_attr(call, ENTRY_FUNCTION, Attr::symbol(inner[main].func_name()));
            ir.set_attr(call, MODULE_ATTRS, inner.attrs().clone());
            ir.set_attr(call, STABLEHLO_VERSION, version.to_string());
            for func in inner.funcs() {
                let mut function = inner.remove(func);
                function.set_visibility(Visibility::Private);
                function.set_attr(function.root(), FROM_CALL_MODULE, Attr::Unit);
                module.add(function);
            }
        }
    }
    Ok(())
}

fn open(module: &Module, func: Func, call: XlaCallModule) -> Result<Exported> {
    let (ir, (oldest, newest)) = (&module[func], VERSIONS.into_inner());
    let version = call.version(ir);
    if !VERSIONS.contains(&version) {
        return Err(
            ir.error(call, format_args!("has version {version}; {oldest} to {newest} are known"))
        );
    }
    let exported = Exported::called_by(ir, call.into(), module.registry())?;
    if exported.platforms.is_empty() && version >= PLATFORMS_SINCE {
        return Err(
            ir.error(call, format_args!("has version {version}, and so must list its platforms"))
        );
    }
    Ok(exported)
}

/// Gives each function of `inner` a name that `outer` does not have, and returns the changes.
fn rename_apart(outer: &mut Module, inner: &mut Module) -> HashMap<Bytes, Bytes> {
    let mut renamed = HashMap::new();
    for func in inner.funcs() {
        let old = inner[func].func_name().clone();
        let mut new = outer.unique_name(&old);
        if new != old {
            while inner.lookup(&new).is_some() {
                new = outer.unique_name(&old);
            }
            renamed.insert(old, inner.rename(func, new));
        }
    }
    renamed
}

/// Makes each call of a TensorFlow function name it, and not its place in the list of `call`.
fn name_called_functions(inner: &mut Module, outer: &Body, call: XlaCallModule) -> Result {
    let list = outer.array_attr(call, XlaCallModule::FUNCTION_LIST).unwrap_or_default();
    for ir in inner.bodies_mut() {
        for op in ir.snapshot::<CustomCall>() {
            let Some(config) = tf_function_call(ir, op.into()) else { continue };
            let index = config.get(CALLED_INDEX).and_then(Attr::as_int);
            let Some(function) = index.and_then(|index| list.get(usize::try_from(index).ok()?))
            else {
                let problem =
                    format!("lists {} functions, and its module calls another", list.len());
                return Err(outer.error(call, problem).note(ir.loc(op), "the call is here"));
            };
            ir.set_attr(
                op,
                BACKEND_CONFIG,
                config.without(CALLED_INDEX).with(CALLED_FUNC, function),
            );
        }
    }
    Ok(())
}
