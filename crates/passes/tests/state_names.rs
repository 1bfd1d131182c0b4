//! The variables that hold a loop's layout are named after the module, not at random.

use atoll_passes::{Pipeline, Runner, tpu};
use std::collections::BTreeSet;

const CASES: &str = include_str!("cases/tpu/variable_reformatting.mlir");

fn state_names(text: &str, file: &str) -> BTreeSet<String> {
    let registry = atoll_passes::registry();
    let mut module = atoll_ir_core::parse_module(text.as_bytes(), file, &registry).unwrap();
    Runner::new().run(&Pipeline::of(&tpu::VARIABLE_REFORMATTING), &mut module).unwrap();
    let text = module.to_string();
    text.split('"').filter(|it| it.starts_with("VariablesFormatState_")).map(String::from).collect()
}

#[test]
fn names_depend_on_the_program_alone() {
    let program = CASES.split("// -----").next().unwrap();
    let names = state_names(program, "a.mlir");
    assert_eq!(names.len(), 2, "one for each replica");
    assert_eq!(names, state_names(program, "b.mlir"));

    let other = state_names(&format!("{program} func.func @other() {{ return }}"), "a.mlir");
    assert_eq!(other.len(), 2);
    assert!(names.is_disjoint(&other));
}
