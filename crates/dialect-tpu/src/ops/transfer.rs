//! The ops that pass tensors between a running program and its host.

use atoll_dialect_tf::{Tf, tf_op, tf_view};
use atoll_ir_core::{
    Body, Builder, Bytes, Dict, Key, Registry, Result, Type, Value, dict, parse_module,
};

/// On a transfer, the name of its channel.
pub const CHANNEL_KEY: Key = "key";
/// On a transfer at the host, the kind of device at the other end.
const DEVICE_TYPE: Key = "device_type";

tf_view! {
    /// In a program, sends its operands to the host on the channel `send_key`, and waits for its
    /// results on `recv_key`. `host_mlir_module` is empty, or the text of a module that computes their
    /// shapes. With `manual_sharding`, each core transfers its own part of the tensors.
    pub struct HostCompute = _XlaHostComputeMlir(inputs: List) -> (outputs: List);
    required send_key: Bytes;
    required recv_key: Bytes;
    optional host_mlir_module: Bytes;
    optional manual_sharding: bool = false;
}

impl HostCompute {
    /// The name of the function in its host module.
    pub const HOST_FUNC: &str = "host_func";

    /// Adds the op, with no host module and no manual sharding.
    pub fn build(
        b: &mut Builder<'_>,
        send_key: &str,
        inputs: &[Value],
        recv_key: &str,
        results: &[Type],
    ) -> Self {
        let attrs = dict! {
            Self::HOST_MLIR_MODULE => Bytes::default(),
            Self::RECV_KEY => recv_key,
            Self::SEND_KEY => send_key,
        };
        HostCompute(b.op(Tf::_XlaHostComputeMlir, inputs, results, attrs))
    }

    pub(super) fn verify(self, ir: &Body, registry: &Registry) -> Result {
        let (key, name) = (Self::HOST_MLIR_MODULE, Self::HOST_FUNC);
        let Some(text) = self.host_mlir_module(ir).filter(|text| !text.is_empty()) else {
            return Ok(());
        };
        let host = parse_module(text, key, registry).map_err(|error| {
            ir.error(self, format!("has no readable module in `{key}`: {}", error.message()))
        })?;
        let function = host.lookup(name).map(|func| &host[func]);
        let ty =
            function.and_then(|it| it.attr(it.root(), atoll_ir_core::ops::func::FUNCTION_TYPE));
        let Some((inputs, results)) =
            ty.and_then(|ty| ty.as_function_type()).map(|ty| (ty.inputs(), ty.results()))
        else {
            return Err(ir.error(self, format!("has no function `@{name}` in `{key}`")));
        };
        for (what, own, hosts) in [
            ("operand", self.inputs(ir).len(), inputs.len()),
            ("result", self.outputs(ir).len(), results.len()),
        ] {
            if own != hosts {
                return Err(
                    ir.error(self, format!("has {own} {what}(s), but `@{name}` has {hosts}"))
                );
            }
        }
        Ok(())
    }
}

tf_op! {
    /// The form of [`HostCompute`] that a GraphDef can hold: it names its shape function.
    pub struct XlaHostCompute = XlaHostCompute(inputs: List) -> (outputs: List);
    required ancestors: Attr;
    required shapes: Attr;
    required key: Bytes;
    optional shape_inference_graph: Attr;
    optional send_key: Bytes;
    optional recv_key: Bytes;
    optional cost_estimate_ns: i64 = 1_000_000;
    optional tpu_core: i64 = 0;
}

tf_op! {
    /// In a program, sends one tensor to the host.
    pub struct SendToHost = XlaSendToHost(input) -> ();
    required key: Bytes;
}

tf_op! {
    /// In a program, waits for one tensor from the host.
    pub struct RecvFromHost = XlaRecvFromHost() -> (output);
    required shape: Attr;
    required key: Bytes;
}

tf_op! {
    /// In a program, takes the next tensors that the host has queued.
    pub struct InfeedDequeueTuple = InfeedDequeueTuple() -> (outputs: List);
}

tf_op! {
    /// In a program, queues tensors for the host.
    pub struct OutfeedEnqueueTuple = OutfeedEnqueueTuple(inputs: List) -> ();
}

/// What the host's end of a transfer connects to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Channel<'a> {
    /// The name that both ends use.
    pub key: &'a str,
    /// The key of the running program.
    pub program: Value,
    /// The kind of device that runs it, such as `TPU`.
    pub device_type: Option<&'a Bytes>,
}

impl<'a> Channel<'a> {
    /// The channel `key` of `program`, which runs on a `device_type`.
    pub fn new(key: &'a str, program: Value, device_type: Option<&'a Bytes>) -> Self {
        Channel { key, program, device_type }
    }

    fn attrs(self) -> Dict {
        match self.device_type {
            Some(device_type) => dict! { DEVICE_TYPE => device_type, CHANNEL_KEY => self.key },
            None => dict! { CHANNEL_KEY => self.key },
        }
    }
}

tf_view! {
    /// On the host, receives what a [`HostCompute`] sends from a fixed core.
    pub struct RecvAtHost = _XlaRecvAtHost(program) -> (outputs: List);
    required key: Bytes;
    required device_ordinal: i64;
}

impl RecvAtHost {
    /// Adds a transfer from the host's core number `ordinal`.
    pub fn build(b: &mut Builder<'_>, channel: Channel<'_>, ordinal: i64, types: &[Type]) -> Self {
        let attrs = channel.attrs().with(Self::DEVICE_ORDINAL, ordinal);
        RecvAtHost(b.op(Tf::_XlaRecvAtHost, &[channel.program], types, attrs))
    }
}

tf_view! {
    /// A [`RecvAtHost`] whose core is an operand.
    pub struct RecvAtHostV2 = _XlaRecvAtHostV2(program, device_ordinal) -> (outputs: List);
    required key: Bytes;
}

impl RecvAtHostV2 {
    /// Adds a transfer from the host's core number `ordinal`.
    pub fn build(
        b: &mut Builder<'_>,
        channel: Channel<'_>,
        ordinal: Value,
        types: &[Type],
    ) -> Self {
        let operands = [channel.program, ordinal];
        RecvAtHostV2(b.op(Tf::_XlaRecvAtHostV2, &operands, types, channel.attrs()))
    }
}

tf_view! {
    /// On the host, sends the results of a [`HostCompute`] to a fixed core.
    pub struct SendFromHost = _XlaSendFromHost(inputs: List, program) -> ();
    required key: Bytes;
    required device_ordinal: i64;
}

impl SendFromHost {
    /// Adds a transfer to the host's core number `ordinal`.
    pub fn build(
        b: &mut Builder<'_>,
        channel: Channel<'_>,
        ordinal: i64,
        values: &[Value],
    ) -> Self {
        let attrs = channel.attrs().with(Self::DEVICE_ORDINAL, ordinal);
        SendFromHost(b.op(Tf::_XlaSendFromHost, &[values, &[channel.program]].concat(), &[], attrs))
    }
}

tf_view! {
    /// A [`SendFromHost`] whose core is an operand.
    pub struct SendFromHostV2 = _XlaSendFromHostV2(inputs: List, program, device_ordinal) -> ();
    required key: Bytes;
}

impl SendFromHostV2 {
    /// Adds a transfer to the host's core number `ordinal`.
    pub fn build(
        b: &mut Builder<'_>,
        channel: Channel<'_>,
        ordinal: Value,
        values: &[Value],
    ) -> Self {
        let operands = [values, &[channel.program, ordinal]].concat();
        SendFromHostV2(b.op(Tf::_XlaSendFromHostV2, &operands, &[], channel.attrs()))
    }
}

tf_view! {
    /// Stands for the ordinal of one of a replica's cores, until the replicas are written out.
    pub struct DeviceOrdinalPlaceholder = _TPUDeviceOrdinalPlaceholder() -> (device_ordinal);
    required logical_core: i64;
}

impl DeviceOrdinalPlaceholder {
    /// Adds the op, and returns its result.
    pub fn build(b: &mut Builder<'_>, core: usize) -> Value {
        let attrs = dict! { Self::LOGICAL_CORE => core as i64 };
        b.value(Tf::_TPUDeviceOrdinalPlaceholder, &[], Type::scalar(Type::I64), attrs)
    }
}
