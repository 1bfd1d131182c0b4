//! What the nodes with one `op` share.

use crate::op_type::OpType;
use atoll_dialect_executor::{
    ControlTrigger, Enter, Exit, LoopCond, Merge, NextIterationSink, Switch, SwitchN,
};
use atoll_dialect_tf::Tf;
use atoll_ir_core::OpDef;
use atoll_ir_core::prelude::*;

pub(super) struct NodeKind {
    pub source: Source,
    /// `None` for an op that nothing declares.
    pub ty: Option<OpType>,
    /// The name of the op and a colon, which is the first part of each node's location.
    pub label: Loc,
    /// The op that such a node becomes.
    pub def: &'static OpDef,
}

/// Where a kind of node comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// TensorFlow's registry.
    Registry,
    /// The file's library of functions.
    Function,
    /// The file's list of ops, or nowhere.
    Custom,
}

impl NodeKind {
    pub(super) fn new(op: &str, source: Source, ty: Option<OpType>) -> NodeKind {
        let def = if source == Source::Function { Tf::LegacyCall.def() } else { op_for(op) };
        NodeKind { source, ty, label: Loc::named(format!("{op}:"), Loc::Unknown), def }
    }
}

fn op_for(op: &str) -> &'static OpDef {
    match op {
        "Switch" | "RefSwitch" => Switch::DEF,
        "_SwitchN" => SwitchN::DEF,
        "Merge" | "RefMerge" => Merge::DEF,
        "Enter" | "RefEnter" => Enter::DEF,
        "Exit" | "RefExit" => Exit::DEF,
        "NextIteration" | "RefNextIteration" => NextIterationSink::DEF,
        "LoopCond" => LoopCond::DEF,
        "ControlTrigger" => ControlTrigger::DEF,
        "StatelessIf" => Tf::If.def(),
        "StatelessCase" => Tf::Case.def(),
        "StatelessWhile" => Tf::While.def(),
        _ => atoll_dialect_tf::op_def(&format!("tf.{op}")),
    }
}
