//! The side effects of `tf` ops, and the names of the resources that they touch.

use crate::{Tf, types};
use atoll_ir_core::{Access, Attr, Body, Effect, EffectList, Op, Value};

macro_rules! resources {
    ($($name:ident $text:literal $doc:literal)*) => {$(
        #[doc = $doc]
        pub const $name: &str = $text;
    )*};
}

resources! {
    COLLECTIVE_REDUCE_ORDERING "CollectiveReduceOrdering" "Keeps collective ops in order."
    DATASET_ITERATOR "DatasetIterator" "An iterator over a dataset."
    DATASET_MEMORY_CACHE "DatasetMemoryCache" "The cache of a dataset."
    DATASET_SEED_GENERATOR "DatasetSeedGenerator" "The source of a shuffled dataset's seeds."
    GENERATOR "Generator" "Keeps generator datasets in order."
    GLOBAL_ITER_ID "GlobalIterId" "The number of the current step."
    LOOKUP_TABLE "LookupTable" "A lookup table."
    MUST_EXECUTE "MustExecute" "Keeps an op alive, and orders it against nothing."
    NCCL_ALL_REDUCE_ORDERING "NcclAllReduceOrdering" "Keeps the NCCL reductions of a device in order."
    RANDOM_GENERATOR "RandomGenerator" "The state of the random ops."
    RECV "Recv" "Keeps the receives of a channel in order."
    SEND "Send" "Keeps the sends of a channel in order."
    STACK "Stack" "A stack."
    SUMMARY "Summary" "A summary writer."
    TENSOR_ARRAY "TensorArray" "A tensor array."
    TPU_EMBEDDING "TPUEmbedding" "The state of the TPU's embedding engine."
    TPU_EXECUTE "TPUExecute" "Keeps the runs of TPU programs in order."
    VARIABLE "Variable" "A resource variable."
    WRITE_TRAINING_PREDICTIONS "WriteTrainingPredictions" "Keeps the writes of predictions in order."
    XLA_HOST_COMPUTE "XlaHostCompute" "Keeps a device's calls to its host in order."
    XLA_LAUNCH "XlaLaunch" "Keeps the launches of XLA computations in order."
    XLA_RUN "_XlaRun" "Keeps the runs of compiled XLA computations in order."
}

/// An effect in the table.
pub(crate) struct Listed(pub Access, pub &'static str, pub Target);

/// What identifies the resource of a [`Listed`] effect.
pub(crate) enum Target {
    Any,
    Operand(u8),
    Result(u8),
}

pub(crate) fn of(ir: &Body, op: Op) -> Option<EffectList> {
    let kind = Tf::of(ir, op)?;
    let operands = ir.operands(op);
    let mut effects = EffectList::new();
    for &Listed(access, resource, ref target) in kind.listed_effects() {
        let on = match *target {
            Target::Any => None,
            Target::Operand(index) => Some(*operands.get(usize::from(index))?),
            Target::Result(index) => Some(*ir.results(op).get(usize::from(index))?),
        };
        effects.push(Effect { access, resource, on });
    }
    let handles = operands.iter().copied().filter(|&value| types::is_resource(ir.ty(value)));
    let on = |access, resource, value: Value| Effect { access, resource, on: Some(value) };
    match kind {
        Tf::TPUExecute | Tf::XlaLaunch | Tf::_XlaRun | Tf::TPUReshardVariables => {
            for handle in handles {
                effects.extend([Access::Read, Access::Write].map(|a| on(a, VARIABLE, handle)));
            }
        }
        Tf::TPUExecuteAndUpdateVariables => {
            effects.push(Effect { access: Access::Write, resource: TPU_EXECUTE, on: None });
            let updates = ir.array_attr(op, "device_var_updates_indices")?;
            effects.reserve(2 * updates.len());
            for (index, handle) in handles.enumerate() {
                effects.push(on(Access::Read, VARIABLE, handle));
                if updates.get(index).and_then(Attr::as_int)? >= 0 {
                    effects.push(on(Access::Write, VARIABLE, handle));
                }
            }
        }
        Tf::DeleteMultiDeviceIterator => {
            let (&owner, iterators) = operands.split_last()?.1.split_first()?;
            effects.push(on(Access::Free, DATASET_ITERATOR, owner));
            effects.extend(iterators.iter().map(|&it| on(Access::Read, DATASET_ITERATOR, it)));
        }
        _ => {}
    }
    Some(effects)
}
