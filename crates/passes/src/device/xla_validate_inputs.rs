//! Checks that a module's entry functions suit the bridge for XLA on a CPU or a GPU.
//!
//! ```text
//! func @main() attributes {tf.entry_function = {}, _xla_compile_device_type = "CPU"}   // error
//! ```

use super::xla_cluster_formation::entry_functions;
use crate::prelude::*;

/// `--tf-xla-validate-inputs`.
pub static XLA_VALIDATE_INPUTS: Pass = Pass::per_module(
    "tf-xla-validate-inputs",
    "Checks that no entry function is called, or is itself marked for compilation.",
    run,
);

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let entries = entry_functions(module);
    let is_entry: HashSet<Func> = entries.iter().copied().collect();
    for (_, ir) in module.bodies() {
        if let Some(&entry) = module.referenced_funcs(ir).iter().find(|it| is_entry.contains(*it)) {
            let name = module[entry].func_name();
            return Err(ir
                .error(ir.root(), format_args!("calls the entry function `@{name}`"))
                .help("remove `tf.entry_function` from functions that others call"));
        }
    }
    for ir in entries.into_iter().map(|entry| &module[entry]) {
        if ir.has_attr(ir.root(), keys::COMPILE_DEVICE_TYPE) {
            return Err(ir
                .error(ir.root(), "is an entry function, so it cannot be marked for compilation")
                .help("move its body into a function, and mark the call of that"));
        }
    }
    Ok(())
}
