//! Links the binary at a fixed address on Linux. A position-independent one spends a fifth of a
//! small model's time on patching the pointers in its tables of ops.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|all| all.contains("crt-static"));
    if var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
