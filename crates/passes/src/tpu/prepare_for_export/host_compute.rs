//! Replaces `_XlaHostComputeMlir`, which embeds its shape function as text, with `XlaHostCompute`,
//! which names one in the module.

use crate::prelude::*;
use atoll_dialect_tf::attrs;
use atoll_dialect_tpu::ops::{
    Channel, HostCompute, ProgramKeyPlaceholder, RecvAtHost, SendFromHost, XlaHostCompute,
};
use atoll_ir_core::parse_module;

/// What TensorFlow assumes that the host's work takes.
const COST_IN_NANOSECONDS: i64 = 1_000_000;

pub(super) fn convert_all(module: &mut Module) -> Result {
    // From the end, as that decides which shape function keeps its plain name.
    for func in module.funcs().into_iter().rev() {
        for op in module[func].snapshot::<HostCompute>().into_iter().rev() {
            let ir = &module[func];
            // Only the newer compiler transfers each core's own part.
            if op.manual_sharding(ir) {
                continue;
            }
            let shapes = shape_function(module, ir, op)?.map(|function| {
                let next = module.top().next_op(func.stub());
                let place = next.map_or(Position::End(module.block()), Position::Before);
                let added = module.insert(function, place);
                module[added].func_name().clone()
            });
            convert(&mut module[func], op, shapes);
        }
    }
    Ok(())
}

fn convert(ir: &mut Body, op: HostCompute, shape_function: Option<Bytes>) {
    let shapes = op.outputs(ir).iter().map(|&output| attrs::shape(ir.ty(output).shape()));
    // The op changes in place, as the order of its operands' uses reaches the output.
    let mut attrs = dict! {
        XlaHostCompute::ANCESTORS => Attr::array::<Attr>([]),
        XlaHostCompute::COST_ESTIMATE_NS => COST_IN_NANOSECONDS,
        XlaHostCompute::KEY => "",
        XlaHostCompute::RECV_KEY => op.recv_key(ir).cloned().unwrap_or_default(),
        XlaHostCompute::SEND_KEY => op.send_key(ir).cloned().unwrap_or_default(),
        XlaHostCompute::SHAPES => Attr::array(shapes),
        XlaHostCompute::TPU_CORE => 0_i64,
    };
    if let Some(name) = shape_function {
        attrs = attrs.with(XlaHostCompute::SHAPE_INFERENCE_GRAPH, Attr::symbol(name));
    }
    ir.set_kind(op, XlaHostCompute::DEF);
    ir.set_attrs(op, attrs);
}

/// The function that `op` embeds, made to take its inputs from the device and send back its results.
fn shape_function(module: &Module, ir: &Body, op: HostCompute) -> Result<Option<Body>> {
    let text = op.host_mlir_module(ir).filter(|text| !text.is_empty());
    let Some(text) = text else { return Ok(None) };
    let mut embedded = parse_module(text, HostCompute::HOST_MLIR_MODULE, module.registry())
        .and_then(|embedded| embedded.verify().map(|()| embedded))
        .map_err(|error| {
            ir.error(op, format_args!("has a bad host module: {}", error.message()))
        })?;
    let func =
        embedded.lookup(HostCompute::HOST_FUNC).filter(|&it| embedded[it].single_block().is_some());
    let func =
        func.ok_or_else(|| ir.error(op, "needs a `host_func` of one block in its host module"))?;
    let mut function = embedded.remove(func);
    // A line of the embedded text means nothing to the reader of an error.
    for inner in function.walk(function.root()).collect::<Vec<_>>() {
        if function.loc(inner).node_name().is_none() {
            function.set_loc(inner, ir.loc(op).clone());
        }
    }

    let (entry, args) = (function.body(function.root()), function.func_args().to_vec());
    let (types, end) = (ir.operand_types(op), function.block_terminator(entry));
    let mut b = function.at_start(entry).located(ir.loc(op).clone());
    let (program, tpu) = (ProgramKeyPlaceholder::build(&mut b), Bytes::from("TPU"));
    let channel = |key| Channel::new(ir.str_attr(op, key).unwrap_or_default(), program, Some(&tpu));
    let received = RecvAtHost::build(&mut b, channel(HostCompute::SEND_KEY), 0, &types);
    for (index, arg) in args.into_iter().take(types.len()).enumerate() {
        function.replace_uses(arg, received.outputs(&function)[index]);
    }
    let results = function.operands(end).to_vec();
    SendFromHost::build(&mut function.before(end), channel(HostCompute::RECV_KEY), 0, &results);
    Ok(Some(function))
}
