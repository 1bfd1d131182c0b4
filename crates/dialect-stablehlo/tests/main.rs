//! Reads, checks and prints the ops. The `.mlir` files are spelled as TensorFlow 2.21 prints them.

mod mutation;
mod text;

use atoll_ir_core::{Module, PrintOptions, Result, parse_module};

const STABLEHLO: &str = include_str!("stablehlo.mlir");
const CALLS: &str = include_str!("custom_calls.mlir");
const MHLO: &str = include_str!("mhlo.mlir");

fn load(text: &str) -> Result<Module> {
    let module = parse_module(text.as_bytes(), "in", &atoll_dialect_stablehlo::registry())?;
    module.verify().map(|()| module)
}

fn generic(module: &Module) -> String {
    let mut options = PrintOptions::default();
    options.generic = true;
    String::from_utf8(module.to_text(&options)).unwrap()
}
