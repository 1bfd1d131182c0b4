//! Tests of the library: text in, text out.

mod explain;
mod fit;
mod frames;
mod reduce;
mod verdict;
mod view;

use atoll_ir_core::Module;

/// Reads and verifies `text`, with ops of any dialect.
fn parse(name: &str, text: &str) -> Module {
    let registry = atoll_passes::registry().allow_unregistered(true);
    let module = atoll_ir_core::parse_module(text.as_bytes(), name, &registry).unwrap();
    module.verify().unwrap();
    module
}

/// The text of a file in `inputs/`, or else in the project's `examples/`.
fn text(name: &str) -> String {
    let read =
        |folder| std::fs::read_to_string(format!("{}/{folder}/{name}", env!("CARGO_MANIFEST_DIR")));
    read("tests/inputs").or_else(|_| read("../../examples")).unwrap()
}

fn load(name: &str) -> Module {
    parse(name, &text(name))
}
