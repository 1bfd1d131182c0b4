//! Which ops of a block must stay in order because of what they read and write.
//!
//! ```text
//! %x = "tf.ReadVariableOp"(%a)         // no predecessor
//! "tf.AssignVariableOp"(%b, %x)        // none: %b is another resource
//! "tf.AssignVariableOp"(%a, %x)        // the read of %a
//! "tf.Mystery"()                       // both writes, as it may touch anything
//! ```
//!
//! Each block is ordered on its own, and an op with regions or callees has the effects of the ops
//! in them. Ops from different branches of one parallel construct, as `_parallel_execution_ids`
//! tells, are not ordered. As in TensorFlow, inside a replicate an op with unknown effects is not
//! ordered with one that only touches state without a handle. The work is linear in the ops, their accesses and the edges found.

mod accesses;
mod branches;
mod history;
mod resource;
mod summaries;

pub(crate) use resource::Resource;

use super::ResourceAliases;
use super::callees::callee_names;
use crate::prelude::*;
use accesses::Collector;
use atoll_dialect_executor::{Fetch, Island};
use branches::Branches;
use history::{Found, History};
use resource::ResourceAccess;
use std::ops::{Index, Range};
use std::sync::{Arc, OnceLock};
use summaries::{Summaries, has_effects_of_regions};

/// The [`FunctionEffects`] of each function of a module: `effects[func]`.
pub struct SideEffects {
    functions: HashMap<Func, FunctionEffects>,
    aliases: ResourceAliases,
    pure: HashSet<Func>,
}

impl SideEffects {
    /// The analysis of `module`, computed only if the module has changed since it last was.
    pub fn of(module: &Module, cx: &Context<'_>) -> Arc<Self> {
        cx.cached(module, || Self::new(module))
    }

    /// Analyses `module`.
    pub fn new(module: &Module) -> Self {
        Self::analyze(module, false)
    }

    /// [`SideEffects::new`], but [`FunctionEffects::accesses`] lists each resource that only one op
    /// accesses. With many replicas, those are nearly all.
    pub(crate) fn with_private_resources(module: &Module) -> Self {
        Self::analyze(module, true)
    }

    fn analyze(module: &Module, lists_private: bool) -> Self {
        let graph = CallGraph::of_call_sites(module);
        let order = graph.callees_first();
        let aliases = ResourceAliases::in_order(module, &order);
        let mut summaries = Summaries::new(module, &graph, &order);
        let mut functions = HashMap::new();
        for (func, ir) in module.bodies() {
            let mut collector = Collector::new(ir, &aliases[func], &mut summaries, lists_private);
            let entries = HandleMap::with_capacity(ir.op_count());
            let mut effects = FunctionEffects { entries, ..FunctionEffects::default() };
            for &block in ir.blocks(ir.func_region()) {
                effects.order_block(ir, block, &mut collector);
            }
            functions.insert(func, effects);
        }
        let pure = module.funcs().into_iter().filter(|&func| summaries.is_pure(func)).collect();
        SideEffects { functions, aliases, pure }
    }

    /// The alias analysis that it rests on.
    pub fn aliases(&self) -> &ResourceAliases {
        &self.aliases
    }

    /// Whether calling `func` has no side effect. Assertions do not count as one.
    pub fn is_pure(&self, func: Func) -> bool {
        self.pure.contains(&func)
    }
}

impl Index<Func> for SideEffects {
    type Output = FunctionEffects;

    fn index(&self, func: Func) -> &FunctionEffects {
        &self.functions[&func]
    }
}

/// The order that side effects impose on the ops of one function, at any depth.
#[derive(Default)]
pub struct FunctionEffects {
    entries: HandleMap<Op, Entry>,
    /// The keys of `entries`; those of one block are in its order.
    ops: Vec<Op>,
    predecessors: Vec<Op>,
    accesses: Vec<ResourceAccess>,
    spare_edges: Vec<(Op, Op)>,
    successors: OnceLock<HandleMap<Op, Vec<Op>>>,
}

/// One op's parts of the lists in [`FunctionEffects`].
struct Entry {
    predecessors: Range<u32>,
    accesses: Range<u32>,
}

fn part<'a, T>(list: &'a [T], range: &Range<u32>) -> &'a [T] {
    &list[range.start as usize..range.end as usize]
}

impl FunctionEffects {
    /// The ops of the same block that `op` must directly follow, in order.
    pub fn predecessors(&self, op: impl Into<Op>) -> &[Op] {
        self.entries.get(op.into()).map_or(&[], |e| part(&self.predecessors, &e.predecessors))
    }

    /// The ops of the same block that must directly follow `op`, in order.
    pub fn successors(&self, op: impl Into<Op>) -> &[Op] {
        let successors = self.successors.get_or_init(|| {
            let mut successors = HandleMap::<Op, Vec<Op>>::new();
            for &op in &self.ops {
                for &p in self.predecessors(op) {
                    successors.get_or_default(p).push(op);
                }
            }
            successors
        });
        successors.get(op.into()).map_or(&[], Vec::as_slice)
    }

    /// The ops with side effects that no op must follow. Those of one block come in its order.
    pub fn sinks(&self) -> impl Iterator<Item = Op> {
        self.ops.iter().copied().filter(|&op| self.successors(op).is_empty())
    }

    /// What `op` reads and writes, sorted by resource. Creating a resource is neither, and an
    /// access to [`Resource::Unknown`] hides those that it covers. Where a function still has
    /// replicated inputs, one resource is listed for those that are only ever accessed together.
    /// One read and one write stand for those of all the resources that no other op accesses.
    pub(crate) fn accesses(&self, op: impl Into<Op>) -> &[ResourceAccess] {
        self.entries.get(op.into()).map_or(&[], |e| part(&self.accesses, &e.accesses))
    }

    /// Whether `op`, or anything that it runs, reads or writes a resource.
    pub fn has_effects(&self, op: impl Into<Op>) -> bool {
        self.entries.contains(op.into())
    }

    /// Whether both ops access one resource, or either has unknown effects and both can reach a
    /// variable. Other pairs are ordered only out of caution.
    pub(crate) fn may_share_state(&self, ir: &Body, a: Op, b: Op) -> bool {
        let reaches_variable = |op: Op| {
            ir.walk(op).any(|op| {
                ir.operands(op).iter().any(|&value| types::is_resource(ir.ty(value)))
                    || !callee_names(ir, op).is_empty()
            })
        };
        let accesses = |op, resource| {
            self.accesses(op).binary_search_by_key(&resource, |access| access.resource).is_ok()
        };
        self.accesses(a).iter().any(|access| accesses(b, access.resource))
            || [a, b].iter().any(|&op| accesses(op, Resource::Unknown))
                && [a, b].into_iter().all(reaches_variable)
    }

    /// The edges, as a read and a later op, that cross a boundary between parallel branches and do
    /// not start at the last read of their resource. TensorFlow has none of them.
    pub(crate) fn spare_edges(&self) -> &[(Op, Op)] {
        &self.spare_edges
    }

    /// Orders the ops of `block`, and leaves the accesses of all but its terminator on `collector`.
    fn order_block(&mut self, ir: &Body, block: Block, collector: &mut Collector<'_, '_>) {
        let (mut history, mut branches) = (History::default(), Branches::default());
        let mut found = Found::default();
        // Most blocks are islands with one op, which needs no history to be ordered.
        let is_node = |op| ir.isa::<Fetch>(op) || ir.isa::<Island>(op);
        let is_pair = ir.ops(block).nth(2).is_none() && !ir.ops(block).any(is_node);
        let mut unrecorded: Option<Op> = None;
        for op in ir.ops(block) {
            let mark = collector.mark();
            for &region in ir.regions(op) {
                let was_hidden = collector.hides_state;
                collector.hides_state |= !has_effects_of_regions(ir, op);
                for &block in ir.blocks(region) {
                    self.order_block(ir, block, collector);
                }
                collector.hides_state = was_hidden;
            }
            let is_last = ir.next_op(op).is_none();
            if !is_pair {
                branches.step(ir, op, &mut history);
            }
            let start = self.accesses.len();
            collector.finish(op, mark, &mut self.accesses);
            if is_last {
                collector.forget(mark);
            }
            if self.accesses.len() == start {
                continue;
            }
            let accesses = &self.accesses[start..];
            if is_pair && !is_last {
                unrecorded = Some(op);
            } else if let Some(first) = unrecorded
                && accesses == [ResourceAccess::ANYTHING]
            {
                let is_ordered =
                    |access: &ResourceAccess| !matches!(access.resource, Resource::Channel(_));
                if self.accesses(first).iter().any(is_ordered) {
                    found.ops.push(first);
                }
            } else {
                for (op, accesses) in
                    unrecorded.map(|op| (op, self.accesses(op))).into_iter().chain([(op, accesses)])
                {
                    found.ops.clear();
                    found.spare.clear();
                    history.record(
                        ir,
                        op,
                        accesses.iter().filter(|it| collector.matters(it)),
                        &mut found,
                    );
                }
            }
            let Found { ops: found, spare } = &mut found;
            if !spare.is_empty() {
                let needed: HashSet<Op> = found.iter().copied().collect();
                spare.retain(|read| !needed.contains(read));
                self.spare_edges.extend(spare.iter().map(|&read| (read, op)));
                found.append(spare);
            }
            found.dedup();
            found.sort_unstable_by_key(|&op| ir.order_key(op));
            found.dedup();
            let first = self.predecessors.len();
            self.predecessors.extend(found.drain(..).filter(|&other| other != op));
            let predecessors = first as u32..self.predecessors.len() as u32;
            self.entries.insert(
                op,
                Entry { predecessors, accesses: start as u32..self.accesses.len() as u32 },
            );
            self.ops.push(op);
        }
    }
}

#[test]
fn one_resource_stands_for_the_copies_behind_a_replicated_input() {
    let text = br#"!t = tensor<f32>
      !r = tensor<!tf_type.resource<!t>>
      func.func @main(%v: !r, %w: !r, %x: !t) {
        %all = "tf.TPUReplicatedInput"(%v, %w) : (!r, !r) -> !r
        %0 = "tf.ReadVariableOp"(%all) : (!r) -> !t
        "tf.AssignVariableOp"(%all, %x) : (!r, !t) -> ()
        return
      }"#;
    let module = atoll_ir_core::parse_module(text, "test.mlir", &crate::registry()).unwrap();
    let (effects, main) = (SideEffects::new(&module), module.funcs()[0]);
    let read = module[main].snapshot_of(&[Tf::ReadVariableOp])[0];
    assert_eq!(effects[main].accesses(read).len(), 1);
}
