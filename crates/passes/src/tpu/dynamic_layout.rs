//! Lets the compiler choose the layout of inputs that come straight from an iterator on the host.
//!
//! ```text
//! %x = IteratorGetNext(%it)            %x = IteratorGetNext(%it)
//! %key = _TPUCompileMlir()        =>   %key = _TPUCompileMlir()     // Any layout for argument 0.
//! TPUExecute(%x, %key)                 %layout = TPUGetLayoutOp(%key) {index = 0}
//!                                      TPUExecute(TPUCopyWithLayout(%x, %layout), %key)
//! ```
//!
//! The copy to the TPU has to happen anyway, and can change the layout on its way.

use crate::analysis::{FunctionAliases, ResourceAliases};
use crate::prelude::*;
use atoll_dialect_device::{DeviceName, Launch, Replicate};
use atoll_dialect_tf::ops::{IteratorGetNext, WithAttrs, is_identity};
use atoll_dialect_tpu::ops::{Compile, CopyWithLayout, Execute, GetLayout};
use atoll_dialect_tpu::{CompileMetadata, ShardingKind};

/// `--tf-tpu-dynamic-layout-pass`.
pub static DYNAMIC_LAYOUT: Pass = Pass::per_module(
    "tf-tpu-dynamic-layout-pass",
    "Copies inputs from host iterators to the TPU in the layout that the compiler chooses.",
    run,
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let mut funcs = module.funcs();
    funcs.retain(|&func| {
        module[func].contains(Compile::DEF) && module[func].contains(IteratorGetNext::DEF)
    });
    if funcs.is_empty() {
        return Ok(());
    }
    let aliases = ResourceAliases::of(module, cx);
    for func in funcs {
        let ir = &mut module[func];
        let sources = host_iterator_reads(ir, &aliases[func]);
        for compile in ir.snapshot::<Compile>() {
            relax_layouts(ir, compile, &sources)?;
        }
    }
    Ok(())
}

/// The `IteratorGetNext` ops whose iterator is sure to be on a CPU.
fn host_iterator_reads(ir: &Body, aliases: &FunctionAliases) -> HashSet<Op> {
    let is_cpu = |device: Option<&Attr>| {
        let name = device.and_then(Attr::as_str).and_then(DeviceName::parse);
        name.is_some_and(|name| name.kind == Some("CPU"))
    };
    let is_made_on_cpu = |handle: Value| match ir.defining_op(handle) {
        Some(op) if is_identity(ir, op) => true,
        Some(op) => is_cpu(ir.attr(op, keys::DEVICE)),
        None => {
            is_cpu(ir.func_arg_index(handle).and_then(|arg| ir.arg_attr(arg, keys::ARG_DEVICE)))
        }
    };
    let mut known: HashMap<Value, bool> = HashMap::new();
    let mut is_on_cpu = |iterator| {
        *known.entry(iterator).or_insert_with(|| {
            !aliases.is_unknown(iterator)
                && aliases.aliases(iterator).into_iter().all(is_made_on_cpu)
        })
    };
    let reads = ir.snapshot::<IteratorGetNext>().into_iter();
    reads.filter(|read| is_on_cpu(read.iterator(ir))).map(View::op).collect()
}

fn relax_layouts(ir: &mut Body, compile: Compile, sources: &HashSet<Op>) -> Result {
    let Some(compilation) = own_launch(ir, compile.op()) else { return Ok(()) };
    let run_of = |&key: &Value| {
        let execute = ir.cast::<Execute>(ir.only_use(key)?.op)?;
        Some((execute, own_launch(ir, execute.op())?))
    };
    let runs: Option<Vec<_>> = ir.results(compilation).iter().skip(1).map(run_of).collect();
    let encoded = compile.metadata(ir).cloned().unwrap_or_default();
    let mut changed = Vec::new();
    for (core, (execute, launch)) in runs.into_iter().flatten().enumerate() {
        for index in 0..execute.args(ir).len() {
            let Some(inputs) = Inputs::of(ir, execute, launch, index, compilation) else {
                continue;
            };
            let is_read = |&value| ir.defining_op(value).is_some_and(|op| sources.contains(&op));
            if inputs.values.iter().all(is_read) {
                inputs.copy_with_layout(ir, execute, launch, index, compilation);
                changed.push((core, index));
            }
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    let mut metadata = CompileMetadata::decode(&encoded)
        .map_err(|_| ir.error(compile, "has a `metadata` that is no `TPUCompileMetadataProto`"))?;
    let mut args_of: HashMap<usize, Vec<usize>> = HashMap::new();
    for (core, index) in changed {
        let args = args_of.entry(core).or_insert_with(|| args_on_core(&metadata, core));
        let Some(&arg) = args.get(index) else {
            return Err(
                ir.error(compile, format!("has no metadata for input {index} of core {core}"))
            );
        };
        metadata.args[arg].has_unrestricted_layout = true;
    }
    compile.set_metadata(ir, metadata.encode());
    Ok(())
}

/// The launch that holds `op` and nothing else.
fn own_launch(ir: &Body, op: Op) -> Option<Launch> {
    ir.cast::<Launch>(ir.parent_op(op)?).filter(|launch| launch.wrapped_op(ir) == Some(op))
}

/// The indices of the program's arguments that `core` takes.
fn args_on_core(metadata: &CompileMetadata, core: usize) -> Vec<usize> {
    let is_taken = |&index: &usize| match &metadata.args[index].sharding {
        Some(sharding) if metadata.cores > 1 && sharding.kind() == ShardingKind::Maximal => {
            sharding.only_core() == Some(core as i64)
        }
        _ => true,
    };
    (0..metadata.args.len()).filter(is_taken).collect()
}

/// What one argument of an execute op is in each replica.
struct Inputs {
    values: Vec<Value>,
    devices: Vec<Attr>,
    /// The op that passes `values` in, and the index of the first among its operands.
    replicate: Option<(Replicate, usize)>,
}

impl Inputs {
    fn of(
        ir: &Body,
        execute: Execute,
        launch: Launch,
        index: usize,
        compilation: Launch,
    ) -> Option<Self> {
        let (value, device) = (execute.args(ir)[index], launch.device(ir));
        let replicate = ir.enclosing::<Replicate>(launch);
        let Some(replicate) = replicate.filter(|&outer| ir.is_defined_inside(value, outer)) else {
            return Some(Inputs {
                values: vec![value],
                devices: vec![device.into()],
                replicate: None,
            });
        };
        if ir.owner(value) != Owner::Block(ir.body(replicate))
            || ir.is_inside(compilation, replicate)
        {
            return None;
        }
        let arg = ir.index_of(value);
        Some(Inputs {
            values: replicate.arg_operands(ir, arg).to_vec(),
            devices: replicate.devices(ir)?.get(device.as_str()?)?.as_array()?.to_vec(),
            replicate: Some((replicate, replicate.first_operand_index(ir, arg))),
        })
    }

    fn copy_with_layout(
        self,
        ir: &mut Body,
        execute: Execute,
        launch: Launch,
        index: usize,
        compilation: Launch,
    ) {
        let (key, ty) = (execute.key(ir), Type::tensor(&[DYNAMIC], Type::I64));
        let is_output = false;
        let layout = GetLayout::build(&mut ir.after(compilation), key, ty, index as i64, is_output)
            .layout(ir);
        let (anchor, user, first) = match self.replicate {
            Some((replicate, first)) => (replicate.op(), replicate.op(), first),
            None => (launch.op(), execute.op(), index),
        };
        for (replica, (value, device)) in self.values.into_iter().zip(self.devices).enumerate() {
            let ty = ir.ty(value);
            let b = &mut ir.before(anchor).located_as(launch);
            let copy =
                CopyWithLayout::build(b, value, layout, ty).with_attr(b, keys::DEVICE, device);
            ir.set_operand(user, first + replica, copy.output(ir));
        }
    }
}
