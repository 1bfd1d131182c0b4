//! End-to-end tests: each runs the binary as a user would. One module for each subject.

mod harness;

mod compile;
mod docs;
mod failures;
mod files;
mod limits;
mod opt;
mod to_cpu;
