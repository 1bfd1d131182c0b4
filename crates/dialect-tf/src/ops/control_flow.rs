//! Calls, and control flow in its two forms: with functions, and with regions.

use crate::{Tf, keys};
use atoll_ir_core::ops::func;
use atoll_ir_core::{
    Attr, Block, Body, Builder, Bytes, Dict, Key, Op, SymbolRef, Type, Value, dict, view,
};

view! {
    /// Calls one of two functions with all its operands but the first, which chooses.
    pub struct If = Tf::If.def();
    /// Calls one of several functions with all its operands but the first, which chooses.
    pub struct Case = Tf::Case.def();
    /// Calls its body function for as long as its condition function says so.
    pub struct While = Tf::While.def();
    /// Runs one of two regions.
    pub struct IfRegion = Tf::IfRegion.def();
    /// Runs one of several regions.
    pub struct CaseRegion = Tf::CaseRegion.def();
    /// Runs its second region for as long as its first says so.
    pub struct WhileRegion = Tf::WhileRegion.def();
    /// Ends a region of `IfRegion`, `CaseRegion` or `WhileRegion`.
    pub struct Yield = Tf::Yield.def();
    /// Calls a function that has no side effects.
    pub struct PartitionedCall = Tf::PartitionedCall.def();
    /// Calls a function that may have side effects.
    pub struct StatefulPartitionedCall = Tf::StatefulPartitionedCall.def();
}

/// The attribute that names the callee, if `op` is a plain call: one that runs one function once.
pub fn callee_key(ir: &Body, op: impl Into<Op>) -> Option<Key> {
    let op = op.into();
    match Tf::of(ir, op) {
        Some(
            Tf::PartitionedCall
            | Tf::StatefulPartitionedCall
            | Tf::LegacyCall
            | Tf::TPUPartitionedCall
            | Tf::RemoteCall,
        ) => Some(keys::F),
        Some(_) => None,
        None => ir.isa::<func::Call>(op).then_some(func::CALLEE),
    }
}

/// The function that `op` runs, if it is a plain call.
pub fn callee(ir: &Body, op: impl Into<Op>) -> Option<&SymbolRef> {
    let op = op.into();
    if let Attr::Symbol(symbol) = ir.attr(op, callee_key(ir, op)?)? { Some(symbol) } else { None }
}

/// The operands that a plain call passes to its callee.
pub fn call_args(ir: &Body, op: impl Into<Op>) -> &[Value] {
    let op = op.into();
    match (Tf::of(ir, op), ir.operands(op)) {
        (Some(Tf::RemoteCall), [_, args @ ..]) | (Some(Tf::TPUPartitionedCall), [args @ .., _]) => {
            args
        }
        (_, args) => args,
    }
}

/// The names of the functions of an `If` (then, else), a `Case`, or a `While` (condition, body).
pub fn branch_names(ir: &Body, op: impl Into<Op>) -> Vec<&Bytes> {
    let op = op.into();
    let named =
        |keys: [Key; 2]| keys.into_iter().filter_map(|key| ir.symbol_attr(op, key)).collect();
    match Tf::of(ir, op) {
        Some(Tf::If) => named([keys::THEN_BRANCH, keys::ELSE_BRANCH]),
        Some(Tf::While) => named([keys::COND, keys::BODY]),
        Some(Tf::Case) => ir
            .array_attr(op, keys::BRANCHES)
            .into_iter()
            .flatten()
            .filter_map(Attr::as_symbol)
            .collect(),
        _ => Vec::new(),
    }
}

impl IfRegion {
    /// Adds the op, with two empty blocks.
    pub fn build(
        b: &mut Builder<'_>,
        condition: Value,
        results: &[Type],
        is_stateless: bool,
    ) -> Self {
        let op =
            b.op(Tf::IfRegion, &[condition], results, dict! { keys::IS_STATELESS => is_stateless });
        b.add_body(op, &[]);
        b.add_body(op, &[]);
        IfRegion(op)
    }

    /// The value that chooses the branch.
    pub fn condition(self, ir: &Body) -> Value {
        ir.operand(self, 0)
    }

    /// The block that runs when the condition holds.
    pub fn then_block(self, ir: &Body) -> Block {
        ir.region_block(self, 0)
    }

    /// The block that runs otherwise.
    pub fn else_block(self, ir: &Body) -> Block {
        ir.region_block(self, 1)
    }
}

impl WhileRegion {
    /// The block that decides whether to go on.
    pub fn cond_block(self, ir: &Body) -> Block {
        ir.region_block(self, 0)
    }

    /// The block that is repeated.
    pub fn body_block(self, ir: &Body) -> Block {
        ir.region_block(self, 1)
    }
}

impl Yield {
    /// Adds a yield of `values`.
    pub fn build(b: &mut Builder<'_>, values: &[Value]) -> Self {
        Yield(b.op(Tf::Yield, values, &[], Dict::EMPTY))
    }
}

fn call_attrs(callee: Attr) -> Dict {
    dict! { keys::F => callee, "config" => "", "config_proto" => "", "executor_type" => "" }
}

impl PartitionedCall {
    /// Adds a call of the symbol `callee`.
    pub fn build(b: &mut Builder<'_>, callee: Attr, args: &[Value], results: &[Type]) -> Self {
        PartitionedCall(b.op(Tf::PartitionedCall, args, results, call_attrs(callee)))
    }
}

impl StatefulPartitionedCall {
    /// Adds a call of the symbol `callee`.
    pub fn build(b: &mut Builder<'_>, callee: Attr, args: &[Value], results: &[Type]) -> Self {
        StatefulPartitionedCall(b.op(
            Tf::StatefulPartitionedCall,
            args,
            results,
            call_attrs(callee),
        ))
    }
}
