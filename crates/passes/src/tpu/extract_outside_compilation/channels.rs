//! The host's ends of the channels to a device.

use crate::prelude::*;
use atoll_dialect_device::Launch;
use atoll_dialect_tpu::ops::{
    Channel, DeviceOrdinalPlaceholder, ProgramKeyPlaceholder, RecvAtHost, RecvAtHostV2,
    SendFromHost, SendFromHostV2,
};
use atoll_ir_core::Key;

/// Tells the runtime that an op talks to a device.
const HAS_HOST_TRANSFER: Key = "_xla_has_host_transfer";

/// What runs on the host of one logical core.
pub(super) struct Host {
    pub launch: Launch,
    program: Value,
    ordinal: Ordinal,
    device_type: Option<Bytes>,
}

/// Which of its devices a host talks to.
#[derive(Clone, Copy)]
enum Ordinal {
    Fixed(i64),
    /// Each replica has its own.
    Replicated(Value),
}

impl Host {
    pub(super) fn new(
        ir: &mut Body,
        launch: Launch,
        cluster: Op,
        core: usize,
        is_replicated: bool,
    ) -> Self {
        let device_type = ir.bytes_attr(cluster, keys::COMPILE_DEVICE_TYPE).cloned();
        let mut b = ir.before(ir.terminator(launch));
        let program = ProgramKeyPlaceholder::build(&mut b);
        let ordinal = if is_replicated {
            Ordinal::Replicated(DeviceOrdinalPlaceholder::build(&mut b, core))
        } else {
            Ordinal::Fixed(core as i64)
        };
        Host { launch, program, ordinal, device_type }
    }

    pub(super) fn receive(&self, b: &mut Builder<'_>, key: &str, types: &[Type]) -> Op {
        let op: Op = match self.ordinal {
            Ordinal::Fixed(ordinal) => {
                RecvAtHost::build(b, self.channel(key), ordinal, types).into()
            }
            Ordinal::Replicated(ordinal) => {
                RecvAtHostV2::build(b, self.channel(key), ordinal, types).into()
            }
        };
        b.set_attr(op, HAS_HOST_TRANSFER, true);
        op
    }

    pub(super) fn send(&self, b: &mut Builder<'_>, key: &str, values: &[Value]) {
        let op: Op = match self.ordinal {
            Ordinal::Fixed(ordinal) => {
                SendFromHost::build(b, self.channel(key), ordinal, values).into()
            }
            Ordinal::Replicated(ordinal) => {
                SendFromHostV2::build(b, self.channel(key), ordinal, values).into()
            }
        };
        b.set_attr(op, HAS_HOST_TRANSFER, true);
    }

    pub(super) fn has_transfers(&self, ir: &Body) -> bool {
        ir.has_uses(self.program)
    }

    /// Erases the placeholders that no transfer uses.
    pub(super) fn drop_placeholders(&self, ir: &mut Body) {
        let ordinal = match self.ordinal {
            Ordinal::Fixed(_) => None,
            Ordinal::Replicated(ordinal) => Some(ordinal),
        };
        for value in ordinal.into_iter().chain([self.program]) {
            if let Some(op) = ir.defining_op(value)
                && !ir.has_uses(value)
            {
                ir.erase(op);
            }
        }
    }

    fn channel<'a>(&'a self, key: &'a str) -> Channel<'a> {
        Channel::new(key, self.program, self.device_type.as_ref())
    }
}
