//! Replaces each TPU cluster with the ops that compile its function and run it on each core.
//!
//! ```text
//! %y = cluster_func(%x) {func = @f}   =>   %status, %key = launch on the CPU {
//!                                            _TPUCompileMlir() {mlir_module = "...", metadata = "..."}
//!                                          }
//!                                          launch on the CPU { TPUCompileSucceededAssert(%status) }
//!                                          %y = launch on the TPU { TPUExecute(%x, %key) }
//! ```
//!
//! A replica of several cores gets a `parallel_execute` with a region for each. Tiled inputs are
//! split before it, and tiled outputs are joined after it.

mod execute;
mod inputs;
mod metadata;
mod outputs;
mod program;
mod tiling;

use super::compile_attributes::expect_paired_marks;
use super::host::devices;
use crate::prelude::*;
use atoll_dialect_device::{ClusterFunc, Launch, ParallelExecute, Replicate};
use atoll_dialect_tf::ops::{Identity, Shape};
use atoll_dialect_tpu::ops::{
    CompilationResult, Compile, CompileSucceededAssert, ProgramKeyPlaceholder,
};
use atoll_dialect_tpu::{Assignment, Devices, core_alias};
use metadata::Interface;
use program::Programs;

/// `--tf-tpu-rewrite`.
pub static REWRITE: Pass = Pass::per_module(
    "tf-tpu-rewrite",
    "Replaces each TPU cluster with the ops that compile it and run it.",
    run,
)
.with_options(&[METADATA_AS_TEXT]);

const METADATA_AS_TEXT: PassOption = PassOption::flag(
    "tpu-compile-metadata-debug",
    false,
    "Writes the compile metadata as text, which people can read and the runtime cannot.",
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let mut rewriter = Rewriter {
        devices: devices(module, cx.module_attrs())?,
        programs: Programs::default(),
        statuses: HashMap::new(),
        writes_text: cx.flag(&METADATA_AS_TEXT),
    };
    for (func, ir) in module.bodies() {
        for status in ir.snapshot::<CompilationResult>() {
            if let Some(cluster) = status.cluster(ir) {
                rewriter.statuses.entry(cluster.clone()).or_default().push((func, status));
            }
        }
    }
    for func in module.funcs() {
        for cluster in module[func].snapshot::<ClusterFunc>() {
            expect_paired_marks(&module[func], cluster.op())?;
            if module[func].bytes_attr(cluster, keys::REPLICATION_INFO).is_some() {
                rewriter.rewrite(module, func, cluster)?;
            }
        }
    }
    for ir in module.bodies_mut() {
        erase_statuses(ir)?;
    }
    Ok(())
}

struct Rewriter<'a> {
    devices: Devices<'a>,
    programs: Programs,
    /// The ops that stand for the status of each cluster's compilation.
    statuses: HashMap<Bytes, Vec<(Func, CompilationResult)>>,
    writes_text: bool,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, module: &mut Module, func: Func, cluster: ClusterFunc) -> Result {
        let ir = &module[func];
        let outer = outer_op(ir, cluster)?;
        execute::check_partitioned_ops(ir, cluster, outer)?;
        let assignment = self.devices.assign_cluster(ir, cluster.op())?;
        let name = cluster.callee(ir);
        let callee = module.lookup(name).ok_or_else(|| {
            ir.error(cluster, format!("runs `@{name}`, which is no function of this module"))
        })?;
        let interface = Interface::of(ir, cluster)?;
        let mut metadata = interface.metadata(ir, cluster, &module[callee], &assignment)?;
        let program = self.programs.of(module, callee)?;
        metadata.fingerprint = program.fingerprint;
        let metadata =
            if self.writes_text { metadata.to_text().into() } else { metadata.encode().into() };

        let ir = &mut module[func];
        let compile = add_compile(ir, cluster, outer, program.text, metadata, &assignment);
        self.check_status(module, func, cluster, outer, compile);

        let ir = &mut module[func];
        let keys = ir.results(compile)[1..].to_vec();
        for op in ir.nested(outer).collect::<Vec<_>>() {
            if ir.isa::<ProgramKeyPlaceholder>(op) {
                ir.replace_op(op, &keys[..1]);
            }
        }
        let tpus = place(ir, cluster, &assignment);
        execute::replace(ir, cluster, outer, &interface, &tpus, &keys)
    }

    /// Adds the check that `compile` succeeded, and gives its status to the users of each placeholder.
    fn check_status(
        &self,
        module: &mut Module,
        func: Func,
        cluster: ClusterFunc,
        outer: Op,
        compile: Launch,
    ) {
        let ir = &module[func];
        let (host, status) = (compile.device(ir).clone(), ir.result(compile, 0));
        let name = ir.bytes_attr(cluster, keys::REPLICATION_INFO);
        let mut checked = status;
        for &(home, placeholder) in
            name.and_then(|name| self.statuses.get(name)).into_iter().flatten()
        {
            // The graph keeps a node of the placeholder's name, which a session may fetch.
            let device =
                module[home].bytes_attr(placeholder, keys::DEVICE).filter(|it| !it.is_empty());
            let (device, loc) =
                (device.unwrap_or(&host).clone(), module[home].loc(placeholder).clone());
            let ir = &mut module[func];

            let attrs = dict! { keys::DEVICE => device };
            checked = Identity::build_with(&mut ir.before(outer).located(loc), checked, attrs);
            if home == func && !ir.is_unused(placeholder) {
                let status = outside_replicas(ir, cluster, status);
                ir.replace_results(placeholder, &[status]);
            }
        }
        let ir = &mut module[func];
        Launch::build(&mut ir.before(outer).located_as(cluster), host, |b| {
            CompileSucceededAssert::build(b, checked);
            []
        });
    }
}

/// What stands for `value`, which is beside `cluster`, where its replicas have ended: that of the first.
fn outside_replicas(ir: &mut Body, cluster: ClusterFunc, value: Value) -> Value {
    let Some(replicate) = ir.enclosing::<Replicate>(cluster) else { return value };
    let (first, ty) = (ir.results(replicate).len(), ir.ty(value));
    ir.push_operand(ir.terminator(replicate), value);
    for _ in 0..replicate.n(ir) {
        ir.push_result(replicate, ty);
    }
    ir.result(replicate, first)
}

/// The `parallel_execute` that runs `cluster` beside its host's ops, or else the cluster itself.
fn outer_op(ir: &Body, cluster: ClusterFunc) -> Result<Op> {
    let Some(outer) = ir.enclosing::<ParallelExecute>(cluster) else { return Ok(cluster.op()) };
    let own_region = |region| outer.wrapped_op(ir, ir.region_index(region)) == Some(cluster.op());
    if ir.parent_op(cluster) != Some(outer.op())
        || !ir.parent_region(cluster).is_some_and(own_region)
    {
        return Err(ir
            .error(cluster, "must have a region of its `parallel_execute` to itself")
            .help("the region may hold only the cluster, and must return its results"));
    }
    Ok(outer.op())
}

/// Adds the launch that compiles `text`. It returns the status, then a key for each core.
fn add_compile(
    ir: &mut Body,
    cluster: ClusterFunc,
    outer: Op,
    text: Bytes,
    metadata: Bytes,
    assignment: &Assignment<'_>,
) -> Launch {
    let mut dynamic = ir.operands(cluster).to_vec();
    dynamic.retain(|&input| ir.ty(input).static_shape().is_none());
    let mut b = ir.before(outer).located_as(cluster);
    let ty = Type::tensor(&[DYNAMIC], Type::I64);
    let shapes: Vec<Value> =
        dynamic.iter().map(|&input| Shape::build(&mut b, input, ty).output(&b)).collect();
    Launch::build(&mut b, assignment.compilation_device().to_string(), |b| {
        let compile = Compile::build(b, &shapes, text, metadata, assignment.cores());
        b.results(compile).to_vec()
    })
}

/// The device of each core. In a `replicate` those are aliases, which this defines.
fn place(ir: &mut Body, cluster: ClusterFunc, assignment: &Assignment<'_>) -> Vec<String> {
    let cores = 0..assignment.cores();
    match ir.enclosing::<Replicate>(cluster) {
        Some(replicate) => {
            ir.set_attr(replicate, Replicate::DEVICES, assignment.aliases());
            cores.map(core_alias).collect()
        }
        None => cores.map(|core| assignment.tpu(0, core).to_string()).collect(),
    }
}

fn erase_statuses(ir: &mut Body) -> Result {
    for status in ir.snapshot::<CompilationResult>() {
        if !ir.is_unused(status) {
            return Err(ir
                .error(status, "is used, but its function compiles no such cluster")
                .help("`_tpu_compilation_status` must be a cluster's `_replication_info`"));
        }
        ir.erase(status);
    }
    Ok(())
}
