//! The bridges, as tables of passes.

use crate::generic::{CANONICALIZE, CSE, INLINE, SYMBOL_DCE};
use crate::{
    Invocation, Pass, PassOption, Pipeline, PipelineError, device, executor, optimize, tf, tpu,
};
use atoll_dialect_tf::{Tf, keys};
use atoll_ir_core::{Body, Module};

/// How far [`bridge`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Ops are gathered into clusters, each with a function of its own.
    Clustering,
    /// Clusters have become the ops that compile and execute them.
    Runtime,
    /// Everything is a graph again, as TensorFlow's runtime takes it.
    Export,
}

/// The bridge that `module` needs, up to and including `last`: the replicated one if any op is
/// marked for a TPU, and else the one for XLA on a CPU or a GPU. The control flow of TensorFlow 1
/// is raised first.
pub fn bridge(module: &Module, last: Stage) -> Pipeline {
    let stages = if is_for_tpu(module) {
        [&REPLICATED_CLUSTERING, &TPU_RUNTIME, &EXPORT]
    } else {
        [&NON_REPLICATED_CLUSTERING, &NON_TPU_RUNTIME, &EXPORT]
    };
    let mut pipeline = Pipeline::new();
    if has_v1_control_flow(module) {
        pipeline.append(FUNCTIONALIZE.build());
    }
    for stage in &stages[..=last as usize] {
        pipeline.append(stage.build());
    }
    pipeline
}

/// Whether `module` has anything for [`FUNCTIONALIZE`] to raise.
pub fn has_v1_control_flow(module: &Module) -> bool {
    module.bodies().any(|(_, ir)| executor::has_v1_control_flow(ir))
}

/// Whether any op of `module` is marked for replication or for compilation on a TPU.
pub fn is_for_tpu(module: &Module) -> bool {
    let is_marked = |ir: &Body| {
        ir.any_attr(keys::TPU_REPLICATE, |_| true)
            || ir.any_attr(keys::REPLICATION_INFO, |_| true)
            || ir.any_attr(keys::COMPILE_DEVICE_TYPE, |kind| kind.as_str() == Some("TPU"))
    };
    module.contains(Tf::TPUReplicateMetadata) || module.bodies().any(|(_, ir)| is_marked(ir))
}

/// Every named pipeline.
pub static ALL: &[&NamedPipeline] = &[
    &FUNCTIONALIZE,
    &REPLICATED_CLUSTERING,
    &TPU_RUNTIME,
    &EXPORT,
    &NON_REPLICATED_CLUSTERING,
    &NON_TPU_RUNTIME,
    &REPLICATED_CLUSTERING_V1,
    &EXPORT_V1,
    &STANDARD,
    &LAYOUT,
];

const CURRENT_EXPORT: &str = "legacy-graph-export=false";
const LEGACY_EXPORT: &str = "legacy-graph-export=true";
const KEEP_CLUSTER_MARKERS: &str =
    "ops-to-preserve=tf.TPUReplicateMetadata,tf.TPUCompilationResult,tf.TPUReplicatedOutput";

/// What comes before either bridge for a graph of TensorFlow 1.
pub static FUNCTIONALIZE: NamedPipeline = NamedPipeline::new(
    "tf-functionalize-control-flow",
    "Turns the conditionals and loops of TensorFlow 1 that a graph's results need into `If`, `Case` and `While`.",
    &[
        step(&executor::GRAPH_PRUNING).with(KEEP_CLUSTER_MARKERS),
        step(&executor::RAISE_CONTROL_FLOW)
            .after(&executor::GRAPH_PRUNING, "all of a `While` runs, also what nothing needs"),
    ],
);

/// The first stage of the TPU bridge.
pub static REPLICATED_CLUSTERING: NamedPipeline = NamedPipeline::new(
    "tf-replicated-clustering-bridge-v2",
    "Gathers the ops marked for TPUs into replicated clusters.",
    CLUSTERING_STEPS,
);

static CLUSTERING_STEPS: &[Step] = &[
    step(&VALIDATE_INPUTS),
    step(&tpu::CANONICALIZE_COMPILE_ATTRIBUTES),
    step(&executor::GRAPH_PRUNING).with(KEEP_CLUSTER_MARKERS),
    step(&executor::TO_FUNCTIONAL)
        .after(&executor::GRAPH_PRUNING, "pruning follows control edges, which this erases"),
    step(&tf::ONE_USE_PER_FUNCTION),
    step(&tf::SHAPE_INFERENCE)
        .after(&tf::ONE_USE_PER_FUNCTION, "a callee can then take its caller's shapes"),
    step(&tpu::PARTITIONED_OP_CONVERSION),
    step(&tpu::REORDER_PARTITIONED_INPUTS),
    step(&tf::DECOMPOSE_REDUCE_DATASET),
    step(&tpu::EMBEDDING_PIPELINING),
    step(&tpu::EMBEDDING_SEQUENCING),
    step(&tpu::CLUSTER_FORMATION)
        .after(&executor::TO_FUNCTIONAL, "a cluster's ops must share a block"),
    step(&tf::ONE_USE_PER_FUNCTION),
    step(&tpu::CLEANUP_CLUSTER_ATTRIBUTES),
    step(&device::ATTRIBUTE_TO_LAUNCH),
    SIMPLIFY
        .after(&device::ATTRIBUTE_TO_LAUNCH, "rewrites drop attributes, but stay in their launch"),
    step(&tf::DECOMPOSE_RESOURCE_OPS_IN_CLUSTER),
    step(&tpu::HOST_COMPUTATION_EXPANSION),
    step(&tpu::EMBEDDING_ENQUEUE_INPUTS),
    step(&device::LAUNCH_TO_ATTRIBUTE).with(LEGACY_EXPORT),
    step(&tf::CONTROL_FLOW_TO_REGIONS),
    step(&INLINE),
    step(&tf::DROP_SHAPE_INVARIANT_IN_CLUSTER),
    step(&tf::SHAPE_INFERENCE),
    SIMPLIFY,
    step(&tpu::CLEANUP_CLUSTER_ATTRIBUTES),
    step(&tf::RESOURCE_LIFTING)
        .after(&tf::DECOMPOSE_RESOURCE_OPS_IN_CLUSTER, "only plain reads and writes can be lifted"),
    SIMPLIFY,
    step(&CSE),
    step(&tf::MERGE_CONTROL_FLOW)
        .after(&CSE, "branches merge when their condition is the same value"),
    step(&tpu::MARK_OUTSIDE_COMPILATION),
    step(&tpu::EXTRACT_HEAD_TAIL),
    step(&tpu::EXTRACT_OUTSIDE_COMPILATION)
        .after(&tpu::EXTRACT_HEAD_TAIL, "ops at either end need no transfer"),
    step(&tpu::VERIFY_NO_OUTSIDE_COMPILATION),
    step(&device::CONSTANT_SINKING),
    step(&device::RESOURCE_DEVICE_INFERENCE),
    step(&device::HOIST_BROADCAST_READ),
    step(&device::XLA_BROADCAST),
    step(&device::CLUSTER_OUTLINING)
        .after(&device::CONSTANT_SINKING, "constants would otherwise become inputs"),
    step(&tpu::READ_FOR_WRITE),
    step(&device::MARK_INPUT_OUTPUT_ALIASES)
        .after(&tpu::READ_FOR_WRITE, "an output can only alias a variable that is read"),
    step(&tpu::SHARDING_IDENTIFICATION),
    step(&tpu::RESOURCE_PARTITIONING),
    step(&device::ANNOTATE_PARAMETER_REPLICATION),
    step(&tpu::EMBEDDING_REWRITE),
    step(&tpu::ANNOTATE_DYNAMIC_SHAPE_INPUTS),
    step(&device::HOIST_INVARIANT_WRITES),
    step(&device::VERIFY_CLUSTERING),
];

/// `--tf-tpu-validate-inputs`. To list all that XLA cannot compile, it tries the steps after it.
pub static VALIDATE_INPUTS: Pass = Pass::per_module(
    "tf-tpu-validate-inputs",
    "Checks that the inputs, outputs and shardings of each TPU cluster agree with its metadata.",
    |module, _| tpu::validate_inputs(module, steps_before_marking),
);

/// The steps of clustering between validation and the marking of ops for the host.
fn steps_before_marking() -> Pipeline {
    let mut pipeline = Pipeline::new();
    for step in REPLICATED_CLUSTERING.build().steps() {
        if std::ptr::eq(step.pass(), &tpu::MARK_OUTSIDE_COMPILATION) {
            break;
        }
        if !std::ptr::eq(step.pass(), &VALIDATE_INPUTS) {
            pipeline.push(step.clone());
        }
    }
    pipeline
}

/// The second stage of the TPU bridge.
pub static TPU_RUNTIME: NamedPipeline = NamedPipeline::new(
    "tfrt-lower-cluster-to-runtime-ops-tpu",
    "Turns each TPU cluster into the ops that compile and execute it.",
    &[
        step(&tpu::REWRITE),
        step(&SYMBOL_DCE),
        step(&device::REPLICATE_INVARIANT_HOISTING)
            .after(&tpu::REWRITE, "all replicas share one compilation"),
        step(&tpu::EMBEDDING_PROGRAM_KEY),
        step(&tpu::MERGE_VARIABLES),
        step(&tpu::EXTRACT_DYNAMIC_COPY),
        step(&tpu::COLOCATE_COMPOSITE_RESOURCES),
        step(&tpu::VARIABLE_REFORMATTING)
            .after(&tpu::MERGE_VARIABLES, "it works on the merged execute op"),
    ],
);

/// The last stage of both bridges.
pub static EXPORT: NamedPipeline = NamedPipeline::new(
    "tf-dialect-to-executor-v2",
    "Turns functions back into graphs with one op for each node.",
    &[
        step(&tf::CONTROL_FLOW_TO_FUNCTIONAL),
        step(&executor::FROM_FUNCTIONAL),
        step(&executor::SPLIT_INTO_ISLAND_PER_OP),
        step(&device::REPLICATE_TO_ISLAND).with(CURRENT_EXPORT),
        step(&device::REPLICA_ID_TO_ORDINAL),
        step(&device::PARALLEL_EXECUTE_TO_ISLANDS).with(CURRENT_EXPORT),
        step(&device::LAUNCH_TO_ATTRIBUTE).with(CURRENT_EXPORT),
        step(&executor::UPDATE_CONTROL_DEPENDENCIES)
            .after(&device::LAUNCH_TO_ATTRIBUTE, "every island must hold one op"),
        step(&tpu::DEVICE_PROPAGATION),
        step(&tpu::COLOCATE_SPLITS),
        step(&SYMBOL_DCE),
        step(&executor::GRAPH_PRUNING)
            .after(&executor::UPDATE_CONTROL_DEPENDENCIES, "control edges keep side effects alive"),
        step(&executor::VERIFY_FOR_EXPORT),
    ],
);

/// The first stage of the bridge for XLA on a CPU or a GPU.
pub static NON_REPLICATED_CLUSTERING: NamedPipeline = NamedPipeline::new(
    "tf-non-replicated-clustering-bridge",
    "Makes a cluster of each call that XLA must compile for a CPU or a GPU.",
    &[
        step(&device::XLA_VALIDATE_INPUTS),
        step(&tpu::CANONICALIZE_COMPILE_ATTRIBUTES),
        step(&executor::GRAPH_PRUNING),
        step(&executor::TO_FUNCTIONAL),
        step(&tf::ONE_USE_PER_FUNCTION),
        step(&tf::SHAPE_INFERENCE),
        step(&device::XLA_CLUSTER_FORMATION),
        SIMPLIFY,
        step(&tf::DECOMPOSE_RESOURCE_OPS_IN_CLUSTER),
        step(&tf::SHAPE_INFERENCE),
        SIMPLIFY,
        // Canonicalizing would lift the inlined constants out of their cluster.
        step(&INLINE).with("default-pipeline="),
        step(&tf::RESOURCE_LIFTING),
        step(&device::CLUSTER_OUTLINING),
        step(&device::VERIFY_CLUSTERING),
    ],
);

/// The second stage of the bridge for XLA on a CPU or a GPU.
pub static NON_TPU_RUNTIME: NamedPipeline = NamedPipeline::new(
    "tfrt-lower-cluster-to-runtime-ops-non-tpu",
    "Turns each cluster into an `XlaLaunch`.",
    &[step(&device::XLA_REWRITE), SIMPLIFY, step(&CSE), step(&SYMBOL_DCE)],
);

/// The first stage of the TPU bridge for TensorFlow 1 sessions.
pub static REPLICATED_CLUSTERING_V1: NamedPipeline = NamedPipeline::new(
    "tf-replicated-clustering-bridge-v1",
    "Moves the TPU ops of a TensorFlow 1 graph into a nested module.",
    &[
        step(&tpu::VALIDATE_SESSION_INPUTS),
        step(&tpu::CANONICALIZE_COMPILE_ATTRIBUTES),
        step(&tf::ONE_USE_PER_FUNCTION),
        step(&tf::SHAPE_INFERENCE),
        step(&executor::V1_ISLAND_COARSENING),
        step(&executor::V1_ISLAND_OUTLINING),
    ],
);

/// The last stage of the TPU bridge for TensorFlow 1 sessions.
pub static EXPORT_V1: NamedPipeline = NamedPipeline::new(
    "tf-dialect-to-executor-v1",
    "Brings the nested module back, and turns functions into graphs as TensorFlow 1 sessions take them.",
    &[
        step(&executor::V1_ISLAND_INLINING),
        step(&tpu::LEGACY_COMPILE_ATTRIBUTES),
        step(&tf::CONTROL_FLOW_TO_FUNCTIONAL),
        step(&executor::FROM_FUNCTIONAL),
        step(&executor::BREAK_UP_ISLANDS),
        step(&device::REPLICATE_TO_ISLAND).with(LEGACY_EXPORT),
        step(&executor::BREAK_UP_ISLANDS),
        step(&device::REPLICA_ID_TO_ORDINAL),
        step(&executor::BREAK_UP_ISLANDS),
        step(&device::PARALLEL_EXECUTE_TO_ISLANDS).with(LEGACY_EXPORT),
        step(&executor::BREAK_UP_ISLANDS),
        step(&device::LAUNCH_TO_ATTRIBUTE).with(LEGACY_EXPORT),
        step(&executor::BREAK_UP_ISLANDS),
        step(&tpu::DEVICE_PROPAGATION),
        step(&tpu::COLOCATE_SPLITS),
        step(&SYMBOL_DCE),
        step(&executor::VERIFY_FOR_EXPORT),
    ],
);

const ENABLE_INLINER: PassOption = PassOption::flag("enable-inliner", false, "Also inlines calls.");
const PROPAGATE_TO_STABLEHLO: PassOption = PassOption::flag(
    "enable-stablehlo-shape-propagation",
    false,
    "Also writes the sizes that are found into the StableHLO of each `tf.XlaCallModule`.",
);

/// The usual clean-up of an imported graph.
pub static STANDARD: NamedPipeline = NamedPipeline {
    options: &[ENABLE_INLINER, PROPAGATE_TO_STABLEHLO],
    ..NamedPipeline::new(
        "tf-standard-pipeline",
        "Cleans up an imported graph: prunes, merges islands, infers shapes and simplifies.",
        &[
            step(&executor::GRAPH_PRUNING),
            step(&executor::ISLAND_COARSENING),
            step(&tf::MATERIALIZE_PASSTHROUGH),
            SIMPLIFY,
            Step {
                with_if: Some((PROPAGATE_TO_STABLEHLO.name(), "enable-stablehlo-propagation=true")),
                ..step(&tf::SHAPE_INFERENCE)
            },
            Step { only_if: Some(ENABLE_INLINER.name()), ..step(&INLINE) },
            step(&SYMBOL_DCE),
            // Imports run this pipeline, and a model must go on computing what it did.
            step(&tf::OPTIMIZE).with("real-fft=false"),
            step(&CSE),
        ],
    )
};

const KEEP_OPS: PassOption = PassOption::flag(
    "skip-fold-transpose-in-ops",
    false,
    "Stops transposes at pads, means, pools and batch norms.",
);

/// Gives ops on images their fastest formats, with few transposes between them.
pub static LAYOUT: NamedPipeline = NamedPipeline {
    options: &[optimize::FORCED_FORMAT, KEEP_OPS],
    ..NamedPipeline::new(
        "tf-layout-optimization",
        "Gives the ops on images the formats that suit the GPUs, and cancels the transposes between them.",
        &[
            Step {
                inherits: Some(optimize::FORCED_FORMAT.name()),
                ..step(&optimize::ASSIGN_LAYOUTS)
            },
            step(&optimize::MOVE_TRANSPOSES).with("direction=begin"),
            Step {
                with_if: Some((KEEP_OPS.name(), "direction=end fold-transpose-in-ops=false")),
                ..step(&optimize::MOVE_TRANSPOSES).with("direction=end")
            },
        ],
    )
};

/// A pipeline that has a flag of its own.
pub struct NamedPipeline {
    name: &'static str,
    summary: &'static str,
    options: &'static [PassOption],
    steps: &'static [Step],
}

#[derive(Clone, Copy)]
struct Step {
    pass: &'static Pass,
    options: &'static str,
    /// The pipeline's flag that turns the step on.
    only_if: Option<&'static str>,
    /// A flag of the pipeline, and the options that the step has if that is on.
    with_if: Option<(&'static str, &'static str)>,
    /// An option of the pipeline that the pass takes too.
    inherits: Option<&'static str>,
    /// Whether the pass leaves alone all but the module's functions.
    is_on_functions: bool,
    /// A pass that must have run earlier, and why.
    after: Option<(&'static Pass, &'static str)>,
}

/// A model must go on computing what it did, also where it meets a NaN.
const SIMPLIFY: Step = on_functions(&CANONICALIZE).with("ignore-nan=false");

const fn step(pass: &'static Pass) -> Step {
    Step {
        pass,
        options: "",
        only_if: None,
        with_if: None,
        inherits: None,
        after: None,
        is_on_functions: false,
    }
}

const fn on_functions(pass: &'static Pass) -> Step {
    Step { is_on_functions: true, ..step(pass) }
}

impl Step {
    const fn with(self, options: &'static str) -> Step {
        Step { options, ..self }
    }

    const fn after(self, pass: &'static Pass, reason: &'static str) -> Step {
        Step { after: Some((pass, reason)), ..self }
    }
}

impl NamedPipeline {
    const fn new(name: &'static str, summary: &'static str, steps: &'static [Step]) -> Self {
        NamedPipeline { name, summary, options: &[], steps }
    }

    /// The pipeline's flag, without dashes.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in one sentence.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// The options that it takes.
    pub fn options(&self) -> &'static [PassOption] {
        self.options
    }

    /// Its steps, with default options.
    pub fn build(&self) -> Pipeline {
        self.build_with(&[]).expect("the table's options are valid")
    }

    pub(crate) fn build_with(&self, given: &[(&str, String)]) -> Result<Pipeline, PipelineError> {
        let value = |name: &str| given.iter().rev().find(|it| it.0 == name).map(|it| it.1.as_str());
        let is_on = |flag: &str| value(flag) == Some("true");
        let mut pipeline = Pipeline::new();
        for step in self.steps.iter().filter(|step| step.only_if.is_none_or(is_on)) {
            if let Some((earlier, reason)) = step.after {
                let has_run =
                    pipeline.steps().iter().any(|done| std::ptr::eq(done.pass(), earlier));
                assert!(has_run, "{:?} must follow {earlier:?}: {reason}", step.pass);
            }
            let options = match step.with_if {
                Some((flag, options)) if is_on(flag) => options,
                _ => step.options,
            };
            let inherited =
                step.inherits.and_then(|name| Some(format!(" {name}={{{}}}", value(name)?)));
            let mut invocation =
                Invocation::new(step.pass, &(options.to_owned() + &inherited.unwrap_or_default()))?;
            invocation.is_on_functions = step.is_on_functions;
            pipeline.push(invocation);
        }
        Ok(pipeline)
    }
}
