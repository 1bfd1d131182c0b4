//! Leaves a function one argument for each global or asset that it is bound to.
//!
//! ```text
//! func @f(%a {bound @v}, %b {bound @v}) { use(%a, %b) }   =>   func @f(%a {bound @v}) { use(%a, %a) }
//! ```

use crate::prelude::*;
use atoll_dialect_tf::saved_model::BOUND_INPUT;

/// `--tf-saved-model-dedup-bound-input-binding-pass`.
pub static DEDUPLICATE_BOUND_INPUTS: Pass = Pass::per_function(
    "tf-saved-model-dedup-bound-input-binding-pass",
    "Merges the arguments of a function that are bound to the same symbol.",
    |ir, _| {
        let mut firsts = HashMap::new();
        replace_bound_inputs(ir, |_, arg, name| {
            Some(*firsts.entry(name.clone()).or_insert(arg)).filter(|&first| first != arg)
        });
        Ok(())
    },
);

/// The bound arguments of a function, each with the name of its symbol.
pub(super) fn bound_inputs(ir: &Body) -> Vec<(Value, Bytes)> {
    let named = |(arg, symbol): (Value, Option<&Attr>)| Some((arg, symbol?.as_symbol()?.clone()));
    ir.func_args_with(BOUND_INPUT).filter_map(named).collect()
}

/// Erases each bound argument for which `substitute` gives another value.
pub(super) fn replace_bound_inputs(
    ir: &mut Body,
    mut substitute: impl FnMut(&mut Body, Value, &Bytes) -> Option<Value>,
) {
    let mut gone = HashSet::new();
    for (arg, name) in bound_inputs(ir) {
        if let Some(new) = substitute(ir, arg, &name) {
            ir.replace_uses(arg, new);
            gone.insert(ir.index_of(arg));
        }
    }
    if !gone.is_empty() {
        ir.retain_func_args(|index| !gone.contains(&index));
    }
}
