//! Makes types as precise as the program allows.
//!
//! ```text
//! %s = tf.Shape(%x) : (tensor<?x4xf32>) -> tensor<*xi32>       -> tensor<2xi32>
//! %y = tf.Fill(%s, %one) : ... -> tensor<*xf32>                -> tensor<?x4xf32>
//! ```
//!
//! Each op is visited once, in order, and again only when something that it depends on changes.
//! Ops of any dialect take part through their interfaces: calls, region branches, shape functions
//! and evaluation. `tf_ops` and `tf_functions` add what TensorFlow knows beyond those.

mod call_modules;
mod calls;
mod constants;
mod datasets;
mod host;
mod lookahead;
mod old_placeholders;
mod program;
mod regions;
mod scope;
mod solver;
mod tf_functions;
mod tf_ops;
mod visit;
mod worklist;

use crate::prelude::*;
use atoll_ir_core::Caster;
use atoll_ir_core::ops::tensor;
use program::Inference;

/// `--tf-shape-inference`.
pub static SHAPE_INFERENCE: Pass = Pass::per_module(
    "tf-shape-inference",
    "Works out the shapes of tensors, across calls and control flow. Leaves a module without \
     `tf.versions` as it is.",
    run,
)
.with_options(&[STABLEHLO, INPUT_SHAPES, MAX_ITERATIONS]);

/// `--infer-shapes`.
pub static INFER_SHAPES: Pass = Pass::per_module(
    "infer-shapes",
    "Works out the shapes of tensors in a module of any dialects, with or without `tf.versions`.",
    |module, cx| infer(module, tensor::Cast::CASTER, false, cx),
)
.with_options(&[INPUT_SHAPES, MAX_ITERATIONS]);

const STABLEHLO: PassOption = PassOption::flag(
    "enable-stablehlo-propagation",
    false,
    "Also writes the sizes that are found into the StableHLO of each `tf.XlaCallModule`.",
);

const INPUT_SHAPES: PassOption = PassOption::text(
    "input-arg-shapes",
    "",
    "A shape for each argument of `@main`, with colons between shapes, as in `8,?:8`.",
);

const MAX_ITERATIONS: PassOption = PassOption::int(
    "max-iterations",
    "10",
    "How many rounds a function may take, counting a last one that changes nothing.",
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let versions = module.attrs().get(keys::VERSIONS).and_then(Attr::as_dict);
    let Some(producer) = versions.and_then(|versions| versions.get("producer")?.as_int()) else {
        return Ok(());
    };
    old_placeholders::respelled(module, producer, |it| {
        infer(it, atoll_dialect_tf::CASTER, cx.flag(&STABLEHLO), cx)
    })
}

fn infer(
    module: &mut Module,
    caster: Caster,
    rewrites_stablehlo: bool,
    cx: &Context<'_>,
) -> Result {
    host::check_nesting(module)?;
    let mut inference = Inference::new(module, caster, cx.int(&MAX_ITERATIONS));
    inference.rewrites_stablehlo = rewrites_stablehlo;
    if !cx.text(&INPUT_SHAPES).is_empty() {
        let (main, types) = main_inputs(inference.module, cx.text(&INPUT_SHAPES))?;
        inference.scope(main).set_inputs(&types);
    }
    inference.run()?;
    for (_, ir) in module.bodies() {
        tf_ops::check_loops(ir)?;
    }
    Ok(())
}

/// `@main`, and the types that its arguments have with these shapes.
fn main_inputs(module: &Module, shapes: &str) -> Result<(Func, Vec<Type>)> {
    let option = INPUT_SHAPES.name();
    let Some(main) = module.lookup("main").filter(|&main| !module[main].is_declaration()) else {
        return Err(module.error(format!("`{option}` needs a function `@main`")));
    };
    let ir = &module[main];
    let size = |text: &str| match text.trim() {
        "?" => Some(DYNAMIC),
        text => text.parse().ok().filter(|&size| size >= 0),
    };
    let (mut shapes, mut types) = (shapes.split(':'), Vec::new());
    for (index, ty) in ir.func_inputs().iter().enumerate() {
        let sizes = shapes.next().map(|shape| shape.split_terminator(',').map(size));
        let Some(shape) = sizes.and_then(Iterator::collect::<Option<Vec<i64>>>) else {
            let error = module.error(format!("`{option}` has no shape for argument {index}"));
            return Err(error.help("a shape is sizes or `?` with commas between, as in `8,?`"));
        };
        types.push(if ty.is_tensor() { ty.with_shape(&shape) } else { *ty });
    }
    Ok((main, types))
}
