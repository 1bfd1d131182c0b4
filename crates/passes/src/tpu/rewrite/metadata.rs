//! Reads what a cluster's attributes say of its program.

use crate::prelude::*;
use atoll_dialect_device::ClusterFunc;
use atoll_dialect_tpu::{Argument, Assignment, CompileMetadata, Sharding};
use atoll_ir_core::Key;
use std::iter::zip;

const STEP_MARKER: Key = "step_marker_location";
const COMPILE_OPTIONS: Key = "tpu_compile_options_proto";
const USE_SHARDY: Key = "use_shardy_partitioner";

/// How each input and output of a cluster is divided among cores.
pub(super) struct Interface {
    pub inputs: Vec<Sharding>,
    pub outputs: Vec<Sharding>,
}

impl Interface {
    pub(super) fn of(ir: &Body, cluster: ClusterFunc) -> Result<Self> {
        Ok(Interface {
            inputs: shardings(ir, cluster, keys::INPUT_SHARDING, ir.operands(cluster).len())?,
            outputs: shardings(ir, cluster, keys::OUTPUT_SHARDING, ir.results(cluster).len())?,
        })
    }

    /// All the metadata but the fingerprint.
    pub(super) fn metadata(
        &self,
        ir: &Body,
        cluster: ClusterFunc,
        function: &Body,
        assignment: &Assignment<'_>,
    ) -> Result<CompileMetadata> {
        let mut metadata = CompileMetadata::default();
        metadata.step_marker = step_marker(ir, cluster)?;
        metadata.args = self.arguments(ir, cluster, function)?;
        metadata.results = self.outputs.iter().cloned().map(Some).collect();
        metadata.replicas = assignment.replicas();
        metadata.cores = assignment.cores();
        metadata.device_ids = assignment.device_ids();
        metadata.uses_spmd = ir.bool_attr(cluster, keys::USE_SPMD).ok_or_else(|| {
            ir.error(cluster, format!("needs the boolean attribute `{}`", keys::USE_SPMD))
        })?;
        metadata.uses_shardy = ir.bool_attr(cluster, USE_SHARDY) == Some(true);
        if let Some(options) = ir.bytes_attr(cluster, COMPILE_OPTIONS)
            && metadata.set_compile_options(options).is_err()
        {
            let message = format!("has a `{COMPILE_OPTIONS}` that is no protocol buffer");
            return Err(ir.error(cluster, message));
        }
        Ok(metadata)
    }

    fn arguments(&self, ir: &Body, cluster: ClusterFunc, function: &Body) -> Result<Vec<Argument>> {
        let bounded = ir.attr(cluster, keys::DYNAMIC_ARG_INDEX).and_then(Attr::to_ints);
        let bounded: HashSet<i64> = bounded.into_iter().flatten().collect();
        let describe = |(index, (&input, sharding)): (usize, (&Value, &Sharding))| {
            let ty = ir.ty(input);
            let mut arg = Argument::of_type(ty).ok_or_else(|| {
                ir.error(cluster, format!("cannot pass a `{ty}` to a TPU as input {index}"))
            })?;
            let is_same = function.arg_attr(index, keys::IS_SAME_ACROSS_REPLICAS);
            arg.sharding = Some(sharding.clone());
            arg.is_same_across_replicas = is_same.and_then(Attr::as_bool) == Some(true);
            arg.is_bounded_dynamic = vec![bounded.contains(&(index as i64))];
            Ok(arg)
        };
        zip(ir.operands(cluster), &self.inputs).enumerate().map(describe).collect()
    }
}

fn shardings(ir: &Body, cluster: ClusterFunc, key: Key, count: usize) -> Result<Vec<Sharding>> {
    let Some(items) = ir.array_attr(cluster, key) else {
        return Err(ir
            .error(cluster, format!("needs the array attribute `{key}`"))
            .help("run `--tf-tpu-sharding-identification` first"));
    };
    if items.len() != count {
        let message = format!("has {} item(s) in `{key}`, but needs {count}", items.len());
        return Err(ir.error(cluster, message));
    }
    let parse = |(index, item): (usize, &Attr)| {
        item.as_bytes().and_then(|text| Sharding::parse(text)).ok_or_else(|| {
            ir.error(cluster, format!("has an item {index} in `{key}` that is no sharding"))
                .help("a sharding is an encoded `OpSharding`, or text such as \"{replicated}\", within the \
                       limits of 1048576 devices, 64 dimensions and tuples 32 deep")
        })
    };
    let mut all: Vec<Sharding> = Vec::with_capacity(count);
    for (index, item) in items.iter().enumerate() {
        let is_repeat = index > 0 && items[index - 1] == *item;
        all.push(if is_repeat { all[index - 1].clone() } else { parse((index, item))? });
    }
    Ok(all)
}

fn step_marker(ir: &Body, cluster: ClusterFunc) -> Result<i64> {
    let Some(name) = ir.bytes_attr(cluster, STEP_MARKER) else {
        return Err(ir.error(cluster, format!("needs the string attribute `{STEP_MARKER}`")));
    };
    name.as_str().and_then(CompileMetadata::step_marker_named).ok_or_else(|| {
        ir.error(cluster, format!("has the unknown `{STEP_MARKER}` \"{name}\""))
            .help("leave it empty, or use a name such as `STEP_MARK_AT_ENTRY`")
    })
}
