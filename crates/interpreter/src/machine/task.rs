//! The data that the parts of the machine pass to each other.

use crate::history::Time;
use crate::key::Key;
use crate::place::{Place, Site};
use crate::plan::{Device, Node, Plan, Scope};
use crate::trace::{Event, Origin};
use crate::value::Value;
use atoll_ir_core::{Body, Diagnostic, Dict, Op};
use std::rc::Rc;

slotmap::new_key_type! {
    /// One run of one plan.
    pub(super) struct FrameId;
}

/// A value, when it came to be, and what made it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Token {
    pub(crate) value: Value,
    pub(crate) time: Time,
    pub(crate) origin: Origin,
}

/// What the ops of a block inherit from the op that runs it.
#[derive(Clone, Copy, Default)]
pub(super) struct Context<'m> {
    pub(super) place: Place,
    /// The number of replicas of the enclosing `replicate`, or 0, and its device aliases.
    pub(super) replicate: (u32, Option<&'m Dict>),
    /// A hash of the calls and the iterations that lead here. All replicas of an op have the same.
    pub(super) path: Key,
    pub(super) depth: usize,
    /// The index of the compiled program that it is in.
    pub(super) program: Option<usize>,
    /// Whether it is in a cluster that is formed for a TPU, and has no device yet.
    pub(super) is_in_tpu_cluster: bool,
    /// The `tf.XlaCallModule` that it is in.
    pub(super) caller: Option<(Scope<'m>, Op)>,
}

impl<'m> Context<'m> {
    /// The context of `node`, which is in a block that has this one.
    pub(super) fn of(mut self, node: &Node<'m>) -> Context<'m> {
        if node.is_outside {
            self.place.cluster = None;
        } else if self.place.replicas == 0
            && let Some(cluster) = node.cluster
        {
            self.place.cluster = Some(self.path.with(cluster.into()));
        }
        // A program runs where it was launched, whatever its ops say.
        if self.place.replicas > 0 {
            return self;
        }
        if let Some((replica, replicas)) = node.replica {
            (self.place.replica, self.place.replicas) = (Some(replica), replicas);
        }
        let device = match node.device {
            Some(Device::Alias(alias)) => self.resolve(alias),
            device => device,
        };
        match device {
            Some(Device::Tpu(tpu)) => (self.place.task, self.place.tpu) = (tpu.task, Some(tpu)),
            Some(Device::Host(task)) => (self.place.task, self.place.tpu) = (task, None),
            _ => {}
        }
        self
    }

    fn resolve(&self, alias: &str) -> Option<Device<'m>> {
        let devices = self.replicate.1?.get(alias)?.as_array()?;
        Device::parse(devices.get(self.place.replica? as usize)?.as_str()?)
    }
}

/// A node that has started and not finished.
#[derive(Clone)]
pub(super) struct Task<'m> {
    pub(super) frame: FrameId,
    pub(super) plan: Rc<Plan<'m>>,
    pub(super) index: u32,
    pub(super) context: Context<'m>,
    /// When all its inputs were there.
    pub(super) time: Time,
}

impl<'m> Task<'m> {
    pub(super) fn node(&self) -> &Node<'m> {
        &self.plan.nodes[self.index as usize]
    }

    pub(super) fn ir(&self) -> &'m Body {
        self.plan.scope.ir
    }

    pub(super) fn op(&self) -> Op {
        self.node().op
    }

    pub(super) fn replica(&self) -> i64 {
        self.context.place.replica.unwrap_or(0).into()
    }

    pub(super) fn site(&self) -> Site {
        Site::of(self.ir(), self.op(), self.context.place)
    }

    pub(super) fn event(&self, time: Time, origin: Origin) -> Event {
        Event { site: self.site(), time, origin }
    }

    pub(super) fn error(&self, text: impl std::fmt::Display) -> Diagnostic {
        self.site().error(text)
    }

    pub(super) fn failure(&self, error: atoll_kernels::Error) -> Diagnostic {
        let site = self.site();
        Diagnostic::error(site.loc.clone(), format!("{site}: {error}"))
    }

    /// What tells this run of the op from all others but its twins in the other replicas.
    pub(super) fn path(&self) -> Key {
        self.context.path.with(self.node().position.into())
    }

    /// The context of the block that it runs as its branch or its iteration `number`.
    pub(super) fn inner(&self, number: u64) -> Context<'m> {
        Context { path: self.path().with(number), depth: self.context.depth + 1, ..self.context }
    }
}
