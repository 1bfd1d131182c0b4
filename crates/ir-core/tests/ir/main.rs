//! Tests of the IR through its public interface. Ops of the `t` dialect are unregistered.

mod builtins;
mod bytecode;
mod edit;
mod module;
mod parse;
mod print;
mod repeats;

use atoll_ir_core::{Module, Registry, Result, parse_module};

fn registry() -> Registry {
    Registry::new().allow_unregistered(true)
}

fn try_read(text: &str) -> Result<Module> {
    let module = parse_module(text.as_bytes(), "in", &registry())?;
    module.self_check().unwrap();
    module.verify().map(|()| module)
}

#[track_caller]
fn read(text: &str) -> Module {
    try_read(text).unwrap()
}
