//! Reads the inputs and attributes of a node, with an error that names it.

use super::node::{Node, Output, Role};
use crate::value;
use atoll_dialect_device::Replicate;
use atoll_dialect_tf::keys;
use atoll_dialect_tf::signature::{AttrKind, Signature};
use atoll_ir_core::prelude::*;

impl Node {
    /// The data inputs, which must be exactly `N`.
    pub(crate) fn operands<const N: usize>(&self) -> Result<[Output; N]> {
        self.inputs[..].try_into().map_err(|_| self.error(format_args!("needs {N} inputs")))
    }

    pub(crate) fn first_input(&self) -> Result<Output> {
        self.inputs.first().copied().ok_or_else(|| self.error("has no inputs"))
    }

    /// A string that the node itself has.
    pub(crate) fn text(&self, key: &str) -> Option<String> {
        Some(value::read(self.attr.get(key)?).ok()?.as_str()?.to_owned())
    }

    pub(crate) fn is_set(&self, key: &str) -> bool {
        self.attr(key) == Some(Attr::Bool(true))
    }

    pub(crate) fn int(&self, key: &str) -> Result<i64> {
        self.expect(key, "an integer", Attr::as_int)
    }

    pub(crate) fn ints(&self, key: &str) -> Result<Vec<i64>> {
        self.expect(key, "a list of integers", Attr::to_ints)
    }

    /// An attribute that says how many replicas or cores there are.
    pub(crate) fn core_count(&self, key: &str) -> Result<usize> {
        const MAX: usize = Replicate::MAX_REPLICAS;
        let count = self.int(key)?;
        match usize::try_from(count) {
            Ok(count @ 1..=MAX) => Ok(count),
            _ => Err(self.error(format_args!("has `{key}` of {count}, outside 1 to {MAX}"))),
        }
    }

    pub(crate) fn ty(&self, key: &str) -> Result<Type> {
        self.expect(key, "a type", Attr::as_type)
    }

    pub(crate) fn types(&self, key: &str) -> Result<Vec<Type>> {
        self.expect(key, "a list of types", |attr| {
            attr.as_array()?.iter().map(Attr::as_type).collect()
        })
    }

    pub(crate) fn expect<T>(
        &self,
        key: &str,
        kind: &str,
        read: impl Fn(&Attr) -> Option<T>,
    ) -> Result<T> {
        let value = self.attr(key).and_then(|attr| read(&attr));
        value.ok_or_else(|| self.error(format_args!("needs the attribute `{key}`, {kind}")))
    }

    /// The attributes that may name functions. Any of a custom op's may.
    pub(crate) fn function_keys(&self) -> Vec<&str> {
        let Some(signature) = Signature::find(&self.op) else {
            return self.attr.keys().map(String::as_str).collect();
        };
        let functions = signature.attrs().filter(|attr| attr.kind() == AttrKind::Func);
        functions.map(|attr| attr.name()).filter(|key| self.has(key)).collect()
    }

    /// Whether it may touch state, as any op outside TensorFlow's registry may.
    pub(crate) fn is_stateful(&self) -> bool {
        self.role() == Role::Op && Signature::find(&self.op).is_none_or(Signature::is_stateful)
    }

    /// Whether it may matter that it runs, when nothing reads its results.
    pub(crate) fn has_effect(&self) -> bool {
        self.is_stateful()
            && !matches!(
                &*self.op,
                "VarHandleOp"
                    | "ReadVariableOp"
                    | "ResourceGather"
                    | "VariableShape"
                    | "VarIsInitializedOp"
            )
    }

    /// Whether it is an argument or a result of a graph that stands for a function.
    pub(crate) fn is_function_end(&self) -> bool {
        matches!(&*self.op, "_Arg" | "_Retval" | "_DeviceArg" | "_DeviceRetval")
    }

    /// Whether all its outputs but one are dead. A control edge from it does not say which.
    pub(crate) fn is_switch(&self) -> bool {
        matches!(&*self.op, "Switch" | "RefSwitch" | "_SwitchN")
    }

    pub(crate) fn is_merge(&self) -> bool {
        matches!(&*self.op, "Merge" | "RefMerge")
    }

    pub(crate) fn is_while(&self) -> bool {
        matches!(&*self.op, "While" | "StatelessWhile" | "XlaWhile")
    }

    /// Whether its first input chooses one of its functions.
    pub(crate) fn is_branch(&self) -> bool {
        matches!(&*self.op, "If" | "StatelessIf" | "XlaIf" | "Case" | "StatelessCase")
    }

    /// Whether it is marked to run on the host, in the middle of a cluster.
    pub(crate) fn is_outside_compiled(&self) -> bool {
        self.has(keys::OUTSIDE_COMPILATION)
    }

    /// The name of the cluster that it is marked with.
    pub(crate) fn cluster_name(&self) -> Option<String> {
        self.text(keys::TPU_REPLICATE).or_else(|| self.text(keys::REPLICATION_INFO))
    }

    /// Whether it makes a new variable each time it runs.
    pub(crate) fn is_anonymous(&self) -> bool {
        self.text(keys::SHARED_NAME).as_deref() == Some(keys::ANONYMOUS)
    }
}
