//! End-to-end tests: each runs the binary as a user would. One module for each subject.

mod freeze;
mod harness;

mod call_modules;
mod compile;
mod completions;
mod docs;
mod explain;
mod failures;
mod files;
mod limits;
mod limits_of_passes;
mod opt;
mod outputs;
mod partition;
mod reduce;
mod run;
mod saved_models;
mod sessions;
mod stablehlo;
mod to_cpu;
mod view;
