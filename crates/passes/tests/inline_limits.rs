//! The inliner on call graphs that are too deep or grow too fast to keep as files.

use atoll_ir_core::{Module, Result, parse_module};
use atoll_passes::{Pipeline, Runner, generic::INLINE};

const TYPE: &str = "(tensor<i1>) -> tensor<i1>";

/// Inlines `@f0` to `@f{length}`, each of which defines `%y` from `%x` as `link` says, given the
/// name of the next. The last one calls nothing.
fn inline_chain(length: usize, link: impl Fn(&str) -> String) -> Result<Module> {
    let function = |index: usize| {
        let visibility = if index == 0 { "" } else { "private" };
        let body = if index == length {
            format!(r#"%y = "tf.Identity"(%x) : {TYPE}"#)
        } else {
            link(&format!("@f{}", index + 1))
        };
        format!(
            "func.func {visibility} @f{index}(%x: tensor<i1>) -> tensor<i1> {{
               {body}
               return %y : tensor<i1>
             }}\n"
        )
    };
    let text: String = (0..=length).map(function).collect();
    let mut module = parse_module(text.as_bytes(), "chain.mlir", &atoll_passes::registry())?;
    module.verify()?;
    Runner::new().verify_each(true).run(&Pipeline::of(&INLINE), &mut module)?;
    Ok(module)
}

#[test]
fn long_chain_becomes_one_function() {
    let link = |next: &str| {
        format!(r#"%a = "tf.Identity"(%x) : {TYPE}  %y = func.call {next}(%a) : {TYPE}"#)
    };
    let module = inline_chain(5000, link).unwrap();
    assert_eq!(module.funcs().len(), 1);
    assert_eq!(module.to_string().matches("tf.Identity").count(), 5001);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "copies two million ops, which is slow unless optimized")]
fn functions_that_double_are_refused() {
    // Wide ops count as many, and so reach the limit sooner.
    let (operands, types) = (["%x"; 800].join(", "), ["tensor<i1>"; 800].join(", "));
    let link = |next: &str| {
        format!(
            r#"%wide = "tf.Wide"({operands}) {{is_stateless = true}} : ({types}) -> tensor<i1>
               %a = func.call {next}(%wide) : {TYPE}
               %y = func.call {next}(%a) : {TYPE}"#
        )
    };
    let error = inline_chain(60, link).expect_err("2^60 ops are too many");
    assert!(error.message().contains("would add over 2000000 ops"), "{error}");
}

#[test]
fn regions_that_would_nest_too_deep_are_refused() {
    let link = |next: &str| {
        format!(
            r#"%y = "tf_device.cluster"() ({{
                 %a = func.call {next}(%x) : {TYPE}
                 tf_device.return %a : tensor<i1>
               }}) : () -> tensor<i1>"#
        )
    };
    let error = inline_chain(300, link).expect_err("300 regions are too deep");
    assert!(error.message().contains("would nest regions over 256 deep"), "{error}");
}
