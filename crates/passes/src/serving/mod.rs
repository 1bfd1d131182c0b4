//! Passes on saved models.

mod assets;
mod bf16_to_f32;
mod bound_inputs;
mod exported_names;
mod freeze_global_tensors;
mod handles;
mod import_vocabularies;
mod initialize_variables;
mod initializer_to_function;
mod lift_variables;
mod localize_var_handles;
mod ml_program;
mod optimize_global_tensors;
mod readonly_references;
mod remove_initializer_vars;
mod stored;
mod strip_metadata;
mod tpu_to_cpu;
mod trim_functions;
mod unfreeze_global_tensors;
mod variable_names;

pub use stored::MODEL;
pub use variable_names::name_variables;

crate::passes! {
    assets: FREEZE_ASSETS, SINK_ASSETS;
    bf16_to_f32: BF16_TO_F32;
    bound_inputs: DEDUPLICATE_BOUND_INPUTS;
    exported_names: ADD_EXPORTED_FUNCTIONS;
    freeze_global_tensors: FREEZE_GLOBAL_TENSORS;
    import_vocabularies: IMPORT_VOCABULARIES;
    initialize_variables: INITIALIZE_VARIABLES;
    initializer_to_function: INITIALIZER_TO_FUNCTION;
    lift_variables: LIFT_VARIABLES;
    localize_var_handles: LOCALIZE_VAR_HANDLES;
    ml_program: GLOBALS_TO_ML_PROGRAM, VARIABLES_TO_ML_PROGRAM;
    optimize_global_tensors: OPTIMIZE_GLOBAL_TENSORS;
    readonly_references: READONLY_REFERENCES;
    remove_initializer_vars: REMOVE_INITIALIZER_VARS;
    strip_metadata: STRIP_METADATA;
    tpu_to_cpu: TPU_TO_CPU;
    trim_functions: TRIM_FUNCTIONS;
    unfreeze_global_tensors: UNFREEZE_GLOBAL_TENSORS;
}
