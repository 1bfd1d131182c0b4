//! Calls, and control flow in its two forms: with functions, and with regions.

use crate::{Tf, keys, tf_op, tf_view};
use atoll_ir_core::ops::func;
use atoll_ir_core::{
    Attr, Block, Body, Builder, Bytes, Dict, Key, Op, SymbolRef, Type, Value, dict,
};

tf_op! {
    /// Calls one of two functions with its inputs.
    pub struct If = If(condition, inputs: List) -> (outputs: List);
    required then_branch: Attr;
    required else_branch: Attr;
    required is_stateless: bool;
}

tf_op! {
    /// Calls one of several functions with its inputs.
    pub struct Case = Case(branch_index, inputs: List) -> (outputs: List);
    required branches: Attr;
    required is_stateless: bool;
}

tf_op! {
    /// Calls its body function for as long as its condition function says so.
    pub struct While = While(inputs: List) -> (outputs: List);
    required cond: Attr;
    required body: Attr;
    required is_stateless: bool;
    optional parallel_iterations: i64 = DEFAULT_PARALLEL_ITERATIONS;
}

tf_view! {
    /// Runs one of two regions.
    pub struct IfRegion = IfRegion(condition) -> (outputs: List);
    required is_stateless: bool;
    optional then_func_name "_then_func_name": Bytes;
    optional else_func_name "_else_func_name": Bytes;
}

tf_view! {
    /// Runs one of several regions.
    pub struct CaseRegion = CaseRegion(branch_index) -> (outputs: List);
    required is_stateless: bool;
}

tf_view! {
    /// Runs its second region for as long as its first says so.
    pub struct WhileRegion = WhileRegion(inputs: List) -> (outputs: List);
    required is_stateless: bool;
    optional parallel_iterations: i64 = DEFAULT_PARALLEL_ITERATIONS;
}

tf_op! {
    /// Ends a region of `IfRegion`, `CaseRegion` or `WhileRegion`.
    pub struct Yield = Yield(values: List) -> ();
}

tf_view! {
    /// Calls a function that has no side effects.
    pub struct PartitionedCall = PartitionedCall(args: List) -> (outputs: List);
    required callee "f": Attr;
}

tf_view! {
    /// Calls a function that may have side effects.
    pub struct StatefulPartitionedCall = StatefulPartitionedCall(args: List) -> (outputs: List);
    required callee "f": Attr;
}

tf_op! {
    /// Calls a function that came from a graph without a call op of its own.
    pub struct LegacyCall = LegacyCall(args: List) -> (outputs: List);
    required callee "f": Attr;
}

tf_view! {
    /// A `GeneratorDataset` with a region for each of its three functions.
    pub struct GeneratorDatasetRegion = GeneratorDatasetRegion(init_args: List, next_args: List, finalize_args: List) -> (handle);
    required output_types: Attr;
    required output_shapes: Attr;
    optional metadata: Bytes;
}

/// How many iterations of a loop may run at once, unless it says otherwise.
pub const DEFAULT_PARALLEL_ITERATIONS: i64 = 10;

/// Whether `op` is an `IfRegion`, a `CaseRegion` or a `WhileRegion`.
#[inline]
pub fn is_region_control_flow(ir: &Body, op: impl Into<Op>) -> bool {
    matches!(Tf::of(ir, op), Some(Tf::IfRegion | Tf::CaseRegion | Tf::WhileRegion))
}

/// The attribute that names the callee, if `op` is a plain call: one that runs one function once.
pub(crate) fn callee_key(ir: &Body, op: impl Into<Op>) -> Option<Key> {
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

    /// The attributes that say what its branches are called as functions.
    pub fn func_names(self, ir: &Body) -> Dict {
        ir.attrs(self).filtered(|key, _| key == Self::THEN_FUNC_NAME || key == Self::ELSE_FUNC_NAME)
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

impl CaseRegion {
    /// Adds the op, with an empty block for each of `branches`.
    pub fn build(
        b: &mut Builder<'_>,
        branch_index: Value,
        branches: usize,
        results: &[Type],
        is_stateless: bool,
    ) -> Self {
        let attrs = dict! { keys::IS_STATELESS => is_stateless };
        let op = b.op(Tf::CaseRegion, &[branch_index], results, attrs);
        for _ in 0..branches {
            b.add_body(op, &[]);
        }
        CaseRegion(op)
    }
}

impl WhileRegion {
    /// Adds the op, with two empty blocks. Their arguments and its results have the types of `inputs`.
    pub fn build(
        b: &mut Builder<'_>,
        inputs: &[Value],
        is_stateless: bool,
        parallel_iterations: i64,
    ) -> Self {
        let attrs = dict! {
            keys::IS_STATELESS => is_stateless,
            keys::PARALLEL_ITERATIONS => parallel_iterations,
        };
        let types = b.types(inputs);
        let op = b.op(Tf::WhileRegion, inputs, &types, attrs);
        b.add_body(op, &types);
        b.add_body(op, &types);
        WhileRegion(op)
    }

    /// The block that decides whether to go on.
    pub fn cond_block(self, ir: &Body) -> Block {
        ir.region_block(self, 0)
    }

    /// The block that is repeated.
    pub fn body_block(self, ir: &Body) -> Block {
        ir.region_block(self, 1)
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
