//! Makes each `XlaCallModule` that was exported for other platforms one for a CPU.
//!
//! StableHLO means the same everywhere, so only the list of platforms changes. But a custom call
//! goes to a library of the platform, and some ops need other devices: those are refused.

use crate::graph::Node;
use crate::graph::program::Program;
use atoll_dialect_stablehlo::ops::CustomCall;
use atoll_dialect_stablehlo::{Code, Exported, portable, sdy};
use atoll_dialect_tf::call_module::runs_on;
use atoll_dialect_tf::ops::XlaCallModule;
use atoll_ir_core::prelude::*;

const CPU: &str = "CPU";
const TARGET: &str = "call_target_name";

/// The targets that TensorFlow expands, or drops, before it compiles a module for a CPU.
const PORTABLE_TARGETS: [&str; 16] = [
    APPROXIMATE_TOP_K,
    "Eigh",
    "LayoutConstraint",
    "ProductOfElementaryHouseholderReflectors",
    "Qr",
    "Sharding",
    "TopK",
    "mhlo.erf",
    "mhlo.tan",
    "mhlo.topk",
    "shape_assertion",
    "stablehlo.dynamic_approx_top_k",
    "stablehlo.dynamic_reduce_window",
    "stablehlo.dynamic_rng_bit_generator",
    "stablehlo.dynamic_top_k",
    "tf.call_tf_function",
];

/// Runs on a CPU once it is told to fall back to sorting.
const APPROXIMATE_TOP_K: &str = "ApproxTopK";

pub(super) fn retarget(program: &mut Program) -> Result {
    let calls = program.nodes().filter(|it| it.2.op == "XlaCallModule");
    let mut errors = Vec::new();
    for (function, id) in Vec::from_iter(calls.map(|it| (it.0, it.1))) {
        let node = &mut program[function].body[id];
        let [platforms, disabled] =
            [XlaCallModule::PLATFORMS, XlaCallModule::DISABLED_CHECKS].map(|key| node.attr(key));
        if !runs_on(CPU, platforms.as_ref(), disabled.as_ref()) {
            errors.extend(add_cpu(node).err());
        } else if platforms.is_some_and(|list| list.as_array().is_some_and(|it| it.len() > 1)) {
            errors.extend(avoid_lapack(node).err());
        }
    }
    Diagnostic::fail_with_all(errors)
}

/// The CPU takes the place of the first platform whose ops it has.
fn add_cpu(node: &mut Node) -> Result {
    let mut exported = read(node)?;
    let mut refusals = Vec::new();
    for (index, platform) in exported.platforms.iter().enumerate() {
        let Some((what, loc)) = obstacle(&exported, index) else {
            exported.platforms[index] = CPU.to_owned();
            return store(node, exported);
        };
        let error = node
            .error(format_args!("was exported for {platform}, and a CPU cannot run its {what}"));
        refusals.push(error.note(&loc, "JAX made that from this line"));
    }
    let advice = "do that step in TensorFlow, or give it code for a CPU with `jax.lax.platform_dependent` \
                  and `native_serialization_platforms=[\"cpu\", \"tpu\"]`";
    Diagnostic::fail_with_all(refusals.into_iter().map(|error| error.help(advice)))
}

/// JAX's code for a CPU calls LAPACK, which TensorFlow lacks. That of another platform may do without.
fn avoid_lapack(node: &mut Node) -> Result {
    let Ok(mut exported) = read(node) else { return Ok(()) };
    let Some(own) = exported.platforms.iter().position(|name| name == CPU) else { return Ok(()) };
    let mut calls_lapack = false;
    exported.visit_ops_on(own, &mut |ir, op| {
        calls_lapack |= ir.str_attr(op, TARGET).is_some_and(|it| it.starts_with("lapack_"));
    });
    let is_better = |&index: &usize| calls_lapack && obstacle(&exported, index).is_none();
    let Some(better) = (0..exported.platforms.len()).find(is_better) else { return Ok(()) };
    exported.platforms.swap(own, better);
    store(node, exported)
}

fn read(node: &Node) -> Result<Exported> {
    let artifact =
        node.attr(XlaCallModule::MODULE).and_then(|it| it.as_bytes().cloned()).unwrap_or_default();
    // Quantized types are of another dialect.
    let registry = atoll_dialect_stablehlo::registry().allow_unregistered(true);
    let platforms = node.attr(XlaCallModule::PLATFORMS);
    Exported::read(&artifact, platforms.as_ref(), &registry).map_err(|error| {
        node.error(format_args!("has a module that cannot be used: {}", error.message()))
    })
}

fn store(node: &mut Node, mut exported: Exported) -> Result {
    node.set(XlaCallModule::PLATFORMS, Attr::array(exported.platforms.iter().map(String::as_str)));
    if fall_back_to_sorting(&mut exported.module) {
        let artifact = portable::write(&exported.module, exported.version)?;
        node.set(XlaCallModule::MODULE, Attr::string(artifact));
    }
    Ok(())
}

/// The first op that runs on the platform with this index and cannot on a CPU, in words, and its place.
fn obstacle(exported: &Exported, platform: usize) -> Option<(String, Loc)> {
    use Code::*;
    let mut first = None;
    exported.visit_ops_on(platform, &mut |ir, op| {
        let what = match Code::of(ir.def(op)) {
            Some(CustomCall) => match ir.str_attr(op, TARGET).unwrap_or_default() {
                target if PORTABLE_TARGETS.contains(&target) => return,
                target => format!("custom call `{}`", target.escape_debug()),
            },
            Some(
                AllGather | AllReduce | AllToAll | CollectiveBroadcast | CollectivePermute
                | CrossReplicaSum | Infeed | Outfeed | PartitionId | Recv | ReduceScatter
                | ReplicaId | Send,
            ) => format!("`{}`, which involves other devices", ir.name(op)),
            _ if sdy::is_per_device(ir.def(op)) => {
                "`shard_map`, which involves other devices".to_owned()
            }
            _ => return,
        };
        first.get_or_insert((what, ir.loc(op).clone()));
    });
    first
}

/// Says whether there was anything to change.
fn fall_back_to_sorting(module: &mut Module) -> bool {
    const CONFIG: &str = "mhlo.backend_config";
    let mut has_changed = false;
    for ir in module.bodies_mut() {
        for op in ir.snapshot::<CustomCall>() {
            let target = ir.str_attr(op, TARGET).unwrap_or_default();
            if [APPROXIMATE_TOP_K, "stablehlo.dynamic_approx_top_k"].contains(&target)
                && let Some(config) = ir.attr(op, CONFIG).and_then(Attr::as_dict)
            {
                ir.set_attr(op, CONFIG, config.with("is_fallback", true));
                has_changed = true;
            }
        }
    }
    has_changed
}
