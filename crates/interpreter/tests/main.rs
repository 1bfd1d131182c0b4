//! Runs and compares small programs, given as text.

mod checking;
mod running;
mod stablehlo;

use atoll_interpreter::{Options, Program, check, run};
use atoll_ir_core::{Module, parse_module};

/// Short names for what the programs below spell again and again.
const PRELUDE: &str = "!f = tensor<f32> !i = tensor<i32> !b = tensor<i1> !s = tensor<!tf_type.string> \
    !v = tensor<!tf_type.resource<tensor<f32>>> !c = !tf_executor.control\n";

fn parse(file: &str, text: &str) -> Module {
    let text = PRELUDE.to_owned() + &text.replace("island", "tf_executor.island");
    let registry = atoll_dialect_tpu::registry()
        .with(&[&atoll_dialect_executor::DIALECT])
        .with(atoll_dialect_stablehlo::DIALECTS);
    let module =
        parse_module(text.as_bytes(), file, &registry).unwrap_or_else(|error| panic!("{error}"));
    module.verify().unwrap_or_else(|error| panic!("{error}"));
    module
}

/// The table of a run on the scalars in `inputs`, or its error.
fn outcome(text: &str, inputs: &[(&str, f32)]) -> String {
    let mut options = Options::default();
    options.max_steps = 100_000;
    for &(name, value) in inputs {
        options.inputs.insert(name.into(), atoll_interpreter::Tensor::scalar(value));
    }
    let module = parse("in.mlir", text);
    match Program::new(&module).and_then(|program| run(&program, &options)) {
        Ok(outcome) => outcome.to_string(),
        Err(error) => error.to_string(),
    }
}

/// The findings and the report of a check of `text` against itself with `old` replaced by `new`.
fn verdict(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old));
    let (a, b) = (parse("a.mlir", text), parse("b.mlir", &text.replace(old, new)));
    let report =
        check(&Program::new(&a).unwrap(), &Program::new(&b).unwrap(), &Options::default()).unwrap();
    String::from_iter(report.findings().iter().map(|finding| format!("{finding}\n")))
        + &report.to_string()
}
