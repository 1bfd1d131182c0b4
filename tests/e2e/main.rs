//! End-to-end tests: each runs the binary as a user would. One module for each subject.

mod freeze;
mod harness;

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
mod reduce;
mod run;
mod sessions;
mod to_cpu;
mod view;
