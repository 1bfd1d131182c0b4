//! Makes each call of a raised subgraph call the function with its interface that is best for the
//! whole: the least cost of computing, of transfers, and of quantizing between subgraphs.
//!
//! ```text
//! %a = call @func_0_GPU_FLOAT(%x)        %a = call @func_0_GPU_FLOAT(%x)
//! %b = call @func_1_CPU_FLOAT(%a)   =>   %b = call @func_1_GPU_FLOAT(%a)   // slower, but %a stays
//! ```

use super::hardware::{HARDWARE, Hardware, Target};
use super::solver::Problem;
use crate::prelude::*;
use atoll_dialect_lite::InferenceType;
use atoll_dialect_lite::keys::{COST, DEVICE, INFERENCE_TYPE, INTERFACE_NAME};
use atoll_ir_core::ops::func::{CALLEE, Call};

/// `--tfl-pick-subgraphs`.
pub static PICK_SUBGRAPHS: Pass = Pass::per_module(
    "tfl-pick-subgraphs",
    "Picks a device for each raised subgraph, by the cost of computing, transfers and quantizing.",
    run,
)
.with_options(&[HARDWARE]);

/// A function that a call may run.
struct Candidate<'a> {
    name: Bytes,
    ty: FunctionType,
    target: Target<'a>,
    cost: f64,
}

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let hardware = Hardware::of_pass(cx, module)?;
    let mut interfaces: HashMap<Bytes, Vec<Candidate<'_>>> = HashMap::new();
    for (_, ir) in module.bodies() {
        if let Some(interface) = ir.bytes_attr(ir.root(), INTERFACE_NAME) {
            interfaces.entry(interface.clone()).or_default().push(candidate(ir, &hardware)?);
        }
    }
    for ir in module.bodies_mut() {
        pick(ir, &interfaces)?;
    }
    Ok(())
}

fn candidate<'a>(ir: &Body, hardware: &'a Hardware) -> Result<Candidate<'a>> {
    let root = ir.root();
    let device = hardware
        .device_of(ir, root)?
        .ok_or_else(|| ir.error(root, format_args!("needs a `{DEVICE}`")))?;
    let inference_type = ir.expect_attr(root, INFERENCE_TYPE, "an inference type", |it| {
        InferenceType::named(it.as_str()?)
    })?;
    let cost = ir.expect_attr(root, COST, "a finite float", |it| {
        it.as_float().filter(|cost| cost.is_finite())
    });
    let cost = cost.map_err(|error| error.help("`--tfl-compute-cost` gives it one"))?;
    Ok(Candidate {
        name: ir.func_name().clone(),
        ty: ir.func_type(),
        target: Target { device, inference_type },
        cost,
    })
}

/// The function's own arguments and results may be on any device, so they cost nothing.
fn pick(ir: &mut Body, interfaces: &HashMap<Bytes, Vec<Candidate<'_>>>) -> Result {
    let (mut problem, mut nodes) = (Problem::default(), IndexMap::default());
    for call in ir.snapshot::<Call>() {
        let Some(interface) = ir.bytes_attr(call, INTERFACE_NAME) else { continue };
        let ty = FunctionType::new(&ir.operand_types(call), &ir.result_types(call));
        let mut options = Vec::from_iter(
            interfaces.get(interface).into_iter().flatten().filter(|it| it.ty == ty),
        );
        if options.is_empty() {
            return Err(ir.error(
                call,
                format_args!("has the interface {interface:?}, which no function of its type has"),
            ));
        }
        // Its callee stays unless another is better.
        options.sort_by_key(|it| it.name != *call.callee(ir));
        problem.add_node(options.iter().map(|it| it.cost).collect());
        nodes.insert(call.op(), options);
    }
    for (user, (&call, theirs)) in nodes.iter().enumerate() {
        for value in IndexSet::<Value>::from_iter(ir.operands(call).iter().copied()) {
            if let Some((source, _, own)) = ir.defining_op(value).and_then(|op| nodes.get_full(&op))
            {
                problem.add_edge(source, user, |a, b| {
                    own[a].target.crossing(theirs[b].target, ir.ty(value)).total()
                });
            }
        }
    }
    for ((call, options), choice) in nodes.into_iter().zip(problem.solve()) {
        let Candidate { name, target, .. } = options[choice];
        ir.set_attr(call, CALLEE, Attr::symbol(name));
        ir.set_attr(call, DEVICE, target.device.name());
        ir.set_attr(call, INFERENCE_TYPE, target.inference_type.name());
    }
    Ok(())
}
