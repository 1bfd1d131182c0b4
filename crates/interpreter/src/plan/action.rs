//! What the machine does for each kind of op.

use crate::ops::Leaf;
use atoll_dialect_stablehlo::{Code, Hlo, sdy};
use atoll_dialect_tf::call_module::tf_function_call;
use atoll_dialect_tf::keys;
use atoll_ir_core::{Body, Key, Op, Value};
use std::rc::Rc;

#[derive(Clone)]
pub(crate) enum Action {
    Leaf(Leaf),
    /// Gives its first input, a variable that starts out equal to its second.
    Mirror,
    /// Gives its input, a packed variable.
    Unpack,
    /// Waits until it holds a mutex.
    Lock,
    Switch,
    Merge,
    /// Fires even if its inputs are dead.
    Trigger,
    /// Runs its regions, which capture these values.
    Regions(Regions, Rc<[Value]>),
    /// A leaf that applies its regions to elements. They capture these values.
    Apply(Leaf, Rc<[Value]>),
    /// Runs the function that this attribute names.
    Call(Key),
    /// Runs the JAX program that it holds.
    CallModule,
    /// In such a program, runs a function of TensorFlow.
    CallBack,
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
            "tf.XlaCallModule" => Action::CallModule,
            "tf.If" | "tf.StatelessIf" | "tf.XlaIf" => Action::If,
            "tf.Case" | "tf.StatelessCase" => Action::Case,
            "tf.While" | "tf.StatelessWhile" | "tf.XlaWhile" => Action::While,
            "tf.MutexLock" => Action::Lock,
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
            _ if sdy::is_hint(ir.def(op)) => Action::Leaf(Leaf::Forward),
            name => Hlo::of(ir, op).map_or_else(|| Action::Leaf(Leaf::find(name)), Action::of_hlo),
        }
    }

    fn of_hlo(op: Hlo<'_>) -> Action {
        let regions = op.ir.regions(op.op);
        let captured = || op.ir.captured_values(regions).into_iter().collect();
        match op.code {
            Code::If => Action::Regions(Regions::If, captured()),
            Code::Case => Action::Regions(Regions::Case, captured()),
            Code::While => Action::Regions(Regions::While, captured()),
            Code::CustomCall if tf_function_call(op.ir, op.op).is_some() => Action::CallBack,
            Code::Composite => Action::Call("decomposition"),
            _ if regions.is_empty() => Action::Leaf(Leaf::of_hlo(op)),
            _ => Action::Apply(Leaf::of_hlo(op), captured()),
        }
    }

    /// The values that its regions use from outside.
    pub(super) fn captured(&self) -> &[Value] {
        match self {
            Action::Regions(_, captured) | Action::Apply(_, captured) => captured,
            _ => &[],
        }
    }
}
