//! Makes each exported name the name of a function.
//!
//! ```text
//!                                            func @a() {exported_names = ["a"]} { call @f_internal() }
//! func @f() {exported_names = ["a", "b"]} => func @b() {exported_names = ["b"]} { call @f_internal() }
//!                                            func private @f_internal()
//! ```

use super::strip_metadata::strip_function;
use crate::prelude::*;
use atoll_dialect_tf::saved_model::{EXPORTED_NAMES, exported_names};
use atoll_ir_core::ops::SYM_NAME;
use atoll_ir_core::ops::func::{Call, Return};

/// `--tf-saved-model-add-functions-for-exported-names`.
pub static ADD_EXPORTED_FUNCTIONS: Pass = Pass::per_module(
    "tf-saved-model-add-functions-for-exported-names",
    "Adds a function for each exported name, which calls the one that had it.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    // All the old names go first, as one may be another function's exported name.
    let (mut wrappers, mut renamed) = (Vec::new(), HashMap::new());
    for func in module.funcs() {
        let ir = &module[func];
        let names = Vec::from_iter(
            exported_names(ir, ir.root()).iter().filter_map(Attr::as_bytes).cloned(),
        );
        let (old, attrs) = (ir.func_name().clone(), ir.attrs(ir.root()).clone());
        if names.is_empty() || names == [old.clone()] {
            continue;
        }
        module.rename(func, [&*old, b"_internal"].concat());
        let ir = &mut module[func];
        wrappers.push(Vec::from_iter(names.iter().map(|name| wrapper(ir, name, &attrs))));
        strip_function(ir);
        ir.set_visibility(Visibility::Private);
        renamed.insert(old, Attr::symbol(&names[0]));
    }
    if !renamed.is_empty() {
        module.map_symbols(&mut |symbol| renamed.get(symbol.root()).cloned());
    }
    for wrapper in wrappers.into_iter().flat_map(|group| group.into_iter().rev()) {
        let name = wrapper.func_name();
        if module.unique_name(name) != *name {
            let problem = format!("is exported as `{name}`, which is the name of another symbol");
            return Err(wrapper.error(wrapper.root(), problem));
        }
        module.insert(wrapper, Position::Start(module.block()));
    }
    Ok(())
}

/// A function called `name`, with the signature in `attrs`, that calls `inner`.
fn wrapper(inner: &Body, name: &Bytes, attrs: &Dict) -> Body {
    let (inputs, results) = (inner.func_inputs(), inner.func_results());
    let mut ir = Body::function(name.clone(), inputs, results, inner.loc(inner.root()).clone());
    ir.set_attrs(ir.root(), attrs.with(SYM_NAME, name).with(EXPORTED_NAMES, Attr::array([name])));
    let (entry, args) = (ir.body(ir.root()), ir.func_args().to_vec());
    let b = &mut ir.at_end(entry);
    let call = Call::build(b, inner.func_name(), &args, results);
    let results = b.results(call).to_vec();
    Return::build(b, &results);
    ir
}
