//! Gives the variables of a module the names that their owner knows.

use crate::origin::Origin;
use atoll_dialect_tf::ops::VarHandle;
use atoll_ir_core::Module;
use atoll_ir_core::collections::HashMap;
use atoll_passes::serving;

/// A variable is called by its name, or if it was given none, by the attribute that holds it.
pub(crate) fn name_variables(module: &mut Module, origin: &Origin) {
    let has_unnamed = module.bodies().any(|(_, ir)| {
        let handles = ir.snapshot::<VarHandle>();
        handles
            .into_iter()
            .any(|op| op.shared_name(ir).and_then(|name| name.as_str()).is_some_and(is_default))
    });
    let mut paths = HashMap::new();
    if has_unnamed && let Some((file, tags)) = origin.saved_model() {
        // With no paths the names are only less helpful, so that is no reason to fail.
        paths = file.variable_paths(tags).unwrap_or_default();
        paths.retain(|name, _| is_default(name));
    }
    serving::name_variables(module, &paths);
}

/// Whether `name` is one that TensorFlow makes up, such as `Variable_2`.
fn is_default(name: &str) -> bool {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_') == "Variable"
}
