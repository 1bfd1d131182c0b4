//! The kernels that need more than tensors. The others are in `atoll_dialect_tf::kernel`.

mod iterators;
mod lists;
mod optimizers;
mod random;
mod runtime;
mod stablehlo;
mod tables;
mod tensor_arrays;
mod variables;

use crate::call::{Builtin, Call, Outputs};
use crate::value::Value;
use crate::{sampling, stand_in};
use atoll_dialect_stablehlo::Hlo;
use atoll_dialect_tf::kernel::{self, Kernel};

/// How an op that runs no other op is computed.
#[derive(Clone, Copy)]
pub(crate) enum Leaf {
    /// Its results are its first operands.
    Forward,
    Builtin(Builtin),
    Kernel(Kernel),
    Missing,
}

impl Leaf {
    /// For the op with this full name, such as `tf.AddV2`.
    pub(crate) fn find(name: &str) -> Leaf {
        let kind = name.strip_prefix("tf.").unwrap_or(name);
        if is_forwarding(kind) {
            return Leaf::Forward;
        }
        let families = [
            variables::find,
            optimizers::find,
            random::find,
            lists::find,
            tensor_arrays::find,
            iterators::find,
            tables::find,
            runtime::find,
        ];
        match families.iter().find_map(|find| find(kind)) {
            Some(builtin) => Leaf::Builtin(builtin),
            None => kernel::find_by_name(name).map_or(Leaf::Missing, Leaf::Kernel),
        }
    }

    /// For an op of StableHLO.
    pub(crate) fn of_hlo(op: Hlo<'_>) -> Leaf {
        stablehlo::find(op).map_or(Leaf::Missing, Leaf::Builtin)
    }

    /// With `may_stand_in`, an op without a kernel is no error.
    pub(crate) fn run(self, call: &mut Call<'_>, may_stand_in: bool) -> Outputs {
        let results = match self {
            Leaf::Forward => return Ok(std::mem::take(&mut call.inputs)),
            Leaf::Builtin(builtin) => builtin(call)?,
            Leaf::Kernel(kernel) => run_kernel(kernel, call)?,
            Leaf::Missing if may_stand_in => stand_in::for_missing_kernel(call)?,
            Leaf::Missing => return Err(stablehlo::missing(call)),
        };
        for result in &results {
            if let Value::Array(array) = result {
                call.state.world.has_samples |= array.is_sample();
                // An op that only moves elements may share their bytes with its operand.
                if let Some(memory) = &mut call.state.world.memory
                    && array.is_sample()
                    && !call
                        .inputs
                        .iter()
                        .any(|it| it.array().is_ok_and(|it| it.numbers() == array.numbers()))
                {
                    memory.add(array)?;
                }
                if array.is_sample() || !array.numbers().is_splat() {
                    call.state.trace.work += array.len() as u64;
                }
            }
        }
        Ok(results)
    }
}

fn run_kernel(kernel: Kernel, call: &mut Call<'_>) -> Outputs {
    let inputs = call.inputs.clone();
    let arrays = Vec::from_iter(inputs.iter().filter_map(|input| input.array().ok()));
    if arrays.len() < inputs.len() {
        return lists::on_variants(call);
    }
    if call.state.world.recipe.is_sampled {
        return sampling::run(kernel, call, &arrays);
    }
    sampling::exactly(kernel, call, &arrays)
}

#[rustfmt::skip]
fn is_forwarding(kind: &str) -> bool {
    matches!(
        kind,
        "Identity" | "IdentityN" | "RefIdentity" | "Snapshot" | "StopGradient" | "PreventGradient"
            | "GuaranteeConst" | "DeepCopy" | "DebugIdentity" | "DebugIdentityV2" | "DebugGradientIdentity"
            | "PlaceholderWithDefault" | "XlaSharding" | "XlaOptimizationBarrier" | "TPUCopyWithLayout"
            | "TPUCopyWithDynamicShape" | "TPUAnnotateTensorsWithDynamicShape" | "Prelinearize"
            | "NoOp" | "TPUReplicateMetadata" | "TPUCompileSucceededAssert" | "DisableCopyOnRead"
            | "ShutdownDistributedTPU" | "mhlo.copy" | "tensor.cast"
            | "builtin.unrealized_conversion_cast"
    )
}
