//! Passes on saved models.

mod bf16_to_f32;
mod freeze_global_tensors;
mod handles;
mod initializer_to_function;
mod localize_var_handles;
mod optimize_global_tensors;
mod remove_initializer_vars;
mod tpu_to_cpu;
mod trim_functions;

crate::passes! {
    bf16_to_f32: BF16_TO_F32;
    freeze_global_tensors: FREEZE_GLOBAL_TENSORS;
    initializer_to_function: INITIALIZER_TO_FUNCTION;
    localize_var_handles: LOCALIZE_VAR_HANDLES;
    optimize_global_tensors: OPTIMIZE_GLOBAL_TENSORS;
    remove_initializer_vars: REMOVE_INITIALIZER_VARS;
    tpu_to_cpu: TPU_TO_CPU;
    trim_functions: TRIM_FUNCTIONS;
}
