//! The ops that pass tensors between a running program and its host.

use atoll_dialect_tf::{Tf, keys};
use atoll_ir_core::{Body, Builder, Bytes, Dict, Key, Type, Value, dict, view};

view! {
    /// In a program, sends its operands to the host and waits for its results.
    pub struct HostCompute = Tf::_XlaHostComputeMlir.def();
    /// On the host, receives what a [`HostCompute`] sends from a fixed core.
    pub struct RecvAtHost = Tf::_XlaRecvAtHost.def();
    /// A [`RecvAtHost`] whose core is an operand.
    pub struct RecvAtHostV2 = Tf::_XlaRecvAtHostV2.def();
    /// On the host, sends the results of a [`HostCompute`] to a fixed core.
    pub struct SendFromHost = Tf::_XlaSendFromHost.def();
    /// A [`SendFromHost`] whose core is an operand.
    pub struct SendFromHostV2 = Tf::_XlaSendFromHostV2.def();
    /// Stands for the ordinal of one of a replica's cores, until the replicas are written out.
    pub struct DeviceOrdinalPlaceholder = Tf::_TPUDeviceOrdinalPlaceholder.def();
}

/// On a transfer at the host, the name of the channel.
pub const CHANNEL_KEY: Key = "key";
/// On a transfer at the host, the kind of device at the other end.
pub const DEVICE_TYPE: Key = "device_type";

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
}

impl Channel<'_> {
    fn attrs(self) -> Dict {
        let attrs = dict! { CHANNEL_KEY => self.key };
        self.device_type.map_or_else(|| attrs.clone(), |name| attrs.with(DEVICE_TYPE, name))
    }
}

impl HostCompute {
    /// The channel that carries the operands.
    pub const SEND_KEY: Key = "send_key";
    /// The channel that carries the results.
    pub const RECV_KEY: Key = "recv_key";
    /// The text of a module that computes the shapes of the results, or else empty.
    pub const HOST_MLIR_MODULE: Key = "host_mlir_module";
    /// That each core transfers its own part of the tensors.
    pub const MANUAL_SHARDING: Key = "manual_sharding";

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
}

impl RecvAtHost {
    /// Adds a transfer from the host's core number `ordinal`.
    pub fn build(b: &mut Builder<'_>, channel: Channel<'_>, ordinal: i64, types: &[Type]) -> Self {
        let attrs = channel.attrs().with(keys::DEVICE_ORDINAL, ordinal);
        RecvAtHost(b.op(Tf::_XlaRecvAtHost, &[channel.program], types, attrs))
    }
}

impl RecvAtHostV2 {
    /// Adds a transfer from the host's core number `ordinal`.
    pub fn build(
        b: &mut Builder<'_>,
        channel: Channel<'_>,
        ordinal: Value,
        types: &[Type],
    ) -> Self {
        RecvAtHostV2(b.op(
            Tf::_XlaRecvAtHostV2,
            &[channel.program, ordinal],
            types,
            channel.attrs(),
        ))
    }
}

impl SendFromHost {
    /// Adds a transfer to the host's core number `ordinal`.
    pub fn build(
        b: &mut Builder<'_>,
        channel: Channel<'_>,
        ordinal: i64,
        values: &[Value],
    ) -> Self {
        let attrs = channel.attrs().with(keys::DEVICE_ORDINAL, ordinal);
        SendFromHost(b.op(Tf::_XlaSendFromHost, &[values, &[channel.program]].concat(), &[], attrs))
    }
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

impl DeviceOrdinalPlaceholder {
    /// Which of the replica's cores is meant.
    pub const LOGICAL_CORE: Key = "logical_core";

    /// Adds the op, and returns its result.
    pub fn build(b: &mut Builder<'_>, core: usize) -> Value {
        let attrs = dict! { Self::LOGICAL_CORE => core as i64 };
        b.value(Tf::_TPUDeviceOrdinalPlaceholder, &[], Type::scalar(Type::I64), attrs)
    }

    /// Which of the replica's cores is meant.
    pub fn logical_core(self, ir: &Body) -> i64 {
        ir.int_attr(self, Self::LOGICAL_CORE).unwrap_or(0)
    }
}
