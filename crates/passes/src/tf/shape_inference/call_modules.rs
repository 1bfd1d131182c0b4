//! The StableHLO in a `tf.XlaCallModule`, which knows more about its results than `Sout` does.

use super::program::Inference;
use crate::prelude::*;
use atoll_dialect_stablehlo::{Exported, portable};
use atoll_dialect_tf::ops::XlaCallModule;

impl Inference<'_> {
    /// Refines the results of `op` from its module. One that cannot be read says nothing.
    pub(super) fn take_call_module_results(&mut self, func: Func, op: Op) {
        let ir = &self.module[func];
        if ir.results(op).iter().all(|&result| ir.ty(result).static_shape().is_some()) {
            return;
        }
        let Ok(declared) = Exported::called_by(ir, op, &self.registry) else {
            return self.scope(func).apply_shape_function(op);
        };
        let mut results = declared.results();
        if declared.has_symbolic_sizes()
            && let Some(refined) = declared.refined(&ir.operand_types(op))
            && refined.results() != results
        {
            results = refined.results();
            if self.rewrites_stablehlo
                && let Ok(artifact) = portable::write(&refined.module, refined.version)
            {
                self.module[func].set_attr(op, XlaCallModule::MODULE, Attr::string(artifact));
            }
        }
        // TensorFlow and StableHLO spell some types of elements differently.
        let own = self.module[func].result_types(op);
        let found = Vec::from_iter(
            results.iter().zip(own).map(|(ty, own)| Type::shaped(ty.shape(), own.element())),
        );
        self.scope(func).refine_results(op, &found);
    }
}
