//! What the machine does for each kind of op.

use crate::ops::Leaf;
use atoll_dialect_tf::keys;
use atoll_ir_core::{Body, Key, Op, Value};
use std::rc::Rc;

#[derive(Clone)]
pub(crate) enum Action {
    Leaf(Leaf),
    /// Gives its first input, a variable that starts out equal to its second.
    Mirror,
    Switch,
    Merge,
    /// Fires even if its inputs are dead.
    Trigger,
    /// Runs its regions, which capture these values.
    Regions(Regions, Rc<[Value]>),
    /// Runs the function that this attribute names.
    Call(Key),
    If,
    Case,
    While,
    Compile,
    Execute,
    Collective,
    /// Sends or receives, or does both.
    Transfer,
}

/// How an op runs its regions.
#[derive(Clone, Copy)]
pub(crate) enum Regions {
    Once,
    /// Once, as a program of its own.
    Cluster,
    If,
    Case,
    While,
    Parallel,
    Replicate,
}

impl Action {
    pub(super) fn of(ir: &Body, op: Op) -> Action {
        let regions =
            |kind| Action::Regions(kind, ir.captured_values(ir.regions(op)).into_iter().collect());
        match ir.name(op) {
            "tf_executor.graph" | "tf_executor.island" | "tf_device.launch" => {
                regions(Regions::Once)
            }
            "tf_device.cluster" => regions(Regions::Cluster),
            "tf.IfRegion" => regions(Regions::If),
            "tf.CaseRegion" => regions(Regions::Case),
            "tf.WhileRegion" => regions(Regions::While),
            "tf_device.parallel_execute" => regions(Regions::Parallel),
            "tf_device.replicate" => regions(Regions::Replicate),
            "tf_executor.Switch" | "tf_executor._SwitchN" | "tf.RefSwitch" => Action::Switch,
            "tf_executor.Merge" | "tf.RefMerge" => Action::Merge,
            "tf_executor.ControlTrigger" => Action::Trigger,
            "tf_executor.Enter"
            | "tf_executor.Exit"
            | "tf_executor.LoopCond"
            | "tf_executor.NextIteration.Sink"
            | "tf.TPUReplicatedInput"
            | "tf.TPUReplicatedOutput" => Action::Leaf(Leaf::Forward),
            "func.call" => Action::Call(atoll_ir_core::ops::func::CALLEE),
            "tf.PartitionedCall"
            | "tf.StatefulPartitionedCall"
            | "tf.LegacyCall"
            | "tf.RemoteCall"
            | "tf.TPUPartitionedCall"
            | "tf.BatchFunction" => Action::Call(keys::F),
            "tf.XlaLaunch" | "tf.XlaLaunchV2" => Action::Call("function"),
            "tf_device.cluster_func" | "tf_device.launch_func" => {
                Action::Call(atoll_dialect_device::FUNC)
            }
            "tf_device.remote_run" => Action::Call("callee"),
            "tf.If" | "tf.StatelessIf" | "tf.XlaIf" => Action::If,
            "tf.Case" | "tf.StatelessCase" => Action::Case,
            "tf.While" | "tf.StatelessWhile" | "tf.XlaWhile" => Action::While,
            "tf._TPUCompileMlir" => Action::Compile,
            "tf.TPUExecute" | "tf.TPUExecuteAndUpdateVariables" => Action::Execute,
            "tf.CrossReplicaSum"
            | "tf.XlaAllReduce"
            | "tf.XlaReduceScatter"
            | "tf.AllToAll"
            | "tf.CollectivePermute"
            | "tf.CollectiveReduceV2"
            | "tf.CollectiveGatherV2" => Action::Collective,
            name if crate::channel::is_transfer(name) => Action::Transfer,
            name => Action::Leaf(Leaf::find(name)),
        }
    }

    /// The values that its regions use from outside.
    pub(super) fn captured(&self) -> &[Value] {
        match self {
            Action::Regions(_, captured) => captured,
            _ => &[],
        }
    }
}
