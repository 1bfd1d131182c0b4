//! The channels that each op sends on and receives from.

use atoll_dialect_tf::keys;
use atoll_dialect_tpu::ops::{CHANNEL_KEY, HostCompute};
use atoll_ir_core::{Body, Op};
use std::ops::Range;

/// The queues between a host and a TPU, which no attribute names.
pub(crate) const INFEED: &str = "infeed";
pub(crate) const OUTFEED: &str = "outfeed";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Send,
    Receive,
    Both,
}

/// Which TPU an op is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    /// The one that runs it.
    Device,
    /// The one whose ordinal is its attribute, or else the one that it is placed on.
    OrdinalAttribute,
    /// The one whose ordinal is its last operand.
    OrdinalOperand,
    /// The channel has nothing to do with TPUs.
    Anywhere,
}

/// What an op transfers.
pub(crate) struct Transfer<'m> {
    /// The channel that it sends on, and which operands.
    pub(crate) sends: Option<(&'m str, Range<usize>)>,
    /// The channel that its results come from.
    pub(crate) receives: Option<&'m str>,
    pub(crate) end: End,
}

pub(crate) fn is_transfer(name: &str) -> bool {
    kind(name).is_some()
}

/// For an op's name: its direction, its end, and how many of its last operands are no data.
fn kind(name: &str) -> Option<(Direction, End, usize)> {
    use Direction::{Both, Receive, Send};
    Some(match name.strip_prefix("tf.").unwrap_or(name) {
        "_XlaHostComputeMlir" | "XlaHostCompute" => (Both, End::Device, 0),
        "XlaSendToHost" | "OutfeedEnqueue" | "OutfeedEnqueueTuple" => (Send, End::Device, 0),
        "XlaRecvFromHost" | "InfeedDequeue" | "InfeedDequeueTuple" => (Receive, End::Device, 0),
        "_XlaSendFromHost" => (Send, End::OrdinalAttribute, 1),
        "_XlaSendFromHostV2" => (Send, End::OrdinalOperand, 2),
        "InfeedEnqueue" | "InfeedEnqueueTuple" | "InfeedEnqueuePrelinearizedBuffer" => {
            (Send, End::OrdinalAttribute, 0)
        }
        "_XlaRecvAtHost" | "OutfeedDequeue" | "OutfeedDequeueTuple" => {
            (Receive, End::OrdinalAttribute, 0)
        }
        "_XlaRecvAtHostV2" | "OutfeedDequeueV2" | "OutfeedDequeueTupleV2" => {
            (Receive, End::OrdinalOperand, 0)
        }
        "Send" | "_Send" | "_HostSend" | "XlaSend" | "tf_device.send" => (Send, End::Anywhere, 0),
        "Recv" | "_Recv" | "_HostRecv" | "XlaRecv" | "tf_device.receive" => {
            (Receive, End::Anywhere, 0)
        }
        _ => return None,
    })
}

impl<'m> Transfer<'m> {
    pub(crate) fn of(ir: &'m Body, op: Op) -> Option<Transfer<'m>> {
        let (direction, end, trailing) = kind(ir.name(op))?;
        let channel = |own_key| match ir.name(op) {
            name if name.starts_with("tf.Infeed") => INFEED,
            name if name.starts_with("tf.Outfeed") => OUTFEED,
            _ => {
                let mut names = [own_key, CHANNEL_KEY, "tensor_name"]
                    .into_iter()
                    .filter_map(|key| ir.str_attr(op, key));
                names.find(|name| !name.is_empty()).unwrap_or_default()
            }
        };
        let data = 0..ir.operands(op).len().saturating_sub(trailing);
        // A device that expects no results does not wait for its host.
        let receives = direction == Direction::Receive
            || direction == Direction::Both && !ir.results(op).is_empty();
        Some(Transfer {
            sends: (direction != Direction::Receive)
                .then(|| (channel(HostCompute::SEND_KEY), data)),
            receives: receives.then(|| channel(HostCompute::RECV_KEY)),
            end,
        })
    }
}

/// The attribute of an [`End::OrdinalAttribute`].
pub(crate) fn ordinal(ir: &Body, op: Op) -> Option<i64> {
    ir.int_attr(op, keys::DEVICE_ORDINAL)
}
