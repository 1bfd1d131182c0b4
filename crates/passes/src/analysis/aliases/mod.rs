//! Which resource handles may refer to the same resource.
//!
//! ```text
//! func.func @f(%a: !resource, %b: !resource) {    // %a is {0}, %b is {1}
//!   %c = "tf.Identity"(%a)                        // {0}
//!   %d = "tf.If"(%p, %a, %b) ...                  // {0, 1}, if each branch returns an argument
//!   %e = "tf.Mystery"()                           // unknown: it may be any resource
//! ```
//!
//! Arguments are distinct resources unless they share a `tf._resource_arg_unique_id`.

pub(super) mod forwarding;
mod propagate;
mod sets;

pub(super) use sets::Role;
pub(crate) use sets::makes_new_resource;
pub use sets::{FunctionAliases, ResourceId};

use crate::prelude::*;
use std::ops::Index;
use std::sync::Arc;

/// The [`FunctionAliases`] of each function of a module: `aliases[func]`.
pub struct ResourceAliases {
    functions: HashMap<Func, FunctionAliases>,
}

impl ResourceAliases {
    /// The analysis of `module`, computed only if the module has changed since it last was.
    pub fn of(module: &Module, cx: &Context<'_>) -> Arc<Self> {
        cx.cached(module, || Self::new(module))
    }

    /// Analyses `module`.
    pub fn new(module: &Module) -> Self {
        Self::in_order(module, &CallGraph::of_call_sites(module).callees_first())
    }

    pub(super) fn in_order(module: &Module, order: &[Func]) -> Self {
        let forwarding = forwarding::Forwarding::new(module, order);
        let analyze = |(func, ir)| (func, propagate::analyze(ir, &forwarding));
        ResourceAliases { functions: module.bodies().map(analyze).collect() }
    }
}

impl Index<Func> for ResourceAliases {
    type Output = FunctionAliases;

    fn index(&self, func: Func) -> &FunctionAliases {
        &self.functions[&func]
    }
}
