//! What a plan is made of.

use super::action::Action;
use crate::place::{Placement, Tpu};
use atoll_dialect_device::DeviceName;
use atoll_dialect_tf::attrs;
use atoll_ir_core::{Attr, Body, Module, Op};
use smallvec::SmallVec;
use std::rc::Rc;

/// A function, and the module in which its symbols are found.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'m> {
    pub(crate) module: &'m Module,
    pub(crate) ir: &'m Body,
}

impl<'m> Scope<'m> {
    /// The function that `attr` names.
    pub(crate) fn callee(self, attr: &Attr) -> Option<Scope<'m>> {
        let mut module = self.module;
        let name = match attr {
            Attr::Symbol(symbol) => {
                let outer = std::iter::once(symbol.root()).chain(symbol.nested());
                for name in outer.take(symbol.nested().len()) {
                    module = module.lookup_module(name)?.1;
                }
                symbol.leaf()
            }
            _ => attrs::as_func(attr)?.0,
        };
        Some(Scope { module, ir: &module[module.lookup(name)?] })
    }
}

pub(crate) struct Plan<'m> {
    pub(crate) scope: Scope<'m>,
    pub(crate) nodes: Vec<Node<'m>>,
    /// The first slots hold the arguments.
    pub(crate) args: usize,
    /// How often each slot is read. It is emptied the last time.
    pub(crate) reads: Vec<u32>,
    pub(crate) results: Vec<u32>,
    /// Further slots that the end of the block comes after.
    pub(crate) awaited: Vec<u32>,
    /// The device of each replica and logical core of the clusters here, and an op that says so.
    pub(crate) placements: Vec<(Placement, Op)>,
}

pub(crate) struct Node<'m> {
    /// For an island that wraps one op, that op.
    pub(crate) op: Op,
    pub(crate) work: Work<'m>,
    /// The slots of its operands, and then those of the values that its regions capture.
    pub(crate) inputs: SmallVec<[u32; 4]>,
    pub(crate) controls: SmallVec<[u32; 2]>,
    /// Its results have the slots from here on, and the slot after them is its control edge.
    pub(crate) first_output: u32,
    pub(crate) outputs: u32,
    /// The nodes that read its slots, once for each read.
    pub(crate) successors: SmallVec<[u32; 4]>,
    pub(crate) predecessors: u32,
    /// Which op of the block it is. All replicas of an op have the same.
    pub(crate) position: u32,
    /// Of the nodes that are ready, the least runs first.
    pub(crate) rank: (u32, u32),
    /// The replica that it works for, and how many its cluster has if it is in one.
    pub(crate) replica: Option<(u32, u32)>,
    /// The index of its cluster in the block, if that has several replicas.
    pub(crate) cluster: Option<u32>,
    /// The indices of the inputs that are one handle for all those replicas.
    pub(crate) broadcast: SmallVec<[u32; 2]>,
    /// Whether it runs on the host, even if it is in a cluster or beside one.
    pub(crate) is_outside: bool,
    pub(crate) device: Option<Device<'m>>,
}

#[derive(Clone)]
pub(crate) enum Work<'m> {
    Op(Action),
    /// All the nodes of one frame.
    Loop(Rc<Loop<'m>>),
}

/// A loop of TensorFlow 1, run one iteration after another.
pub(crate) struct Loop<'m> {
    /// One iteration. It takes the node's inputs, and then the value and the control edge of each
    /// `NextIteration`. It gives the value of each `Exit`, and then that of each `NextIteration`.
    pub(crate) iteration: Rc<Plan<'m>>,
    /// For each input, whether every iteration sees it, or only the first.
    pub(crate) is_constant: Vec<bool>,
    pub(crate) exits: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Device<'m> {
    Tpu(Tpu),
    /// The host of this task.
    Host(u32),
    /// A name that a `replicate` gives a meaning.
    Alias(&'m str),
}

impl<'m> Device<'m> {
    pub(crate) fn parse(text: &'m str) -> Option<Device<'m>> {
        if text.is_empty() {
            return None;
        }
        let Some(name) = DeviceName::parse(text) else { return Some(Device::Alias(text)) };
        Tpu::of(name).map(Device::Tpu).or(name.task.map(Device::Host))
    }
}
