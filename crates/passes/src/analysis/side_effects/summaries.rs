//! What calling each function does to the state that no handle names.

use super::resource::{Resource, ResourceAccess};
use crate::analysis::aliases::forwarding::is_wrapper;
use crate::analysis::callees::{callee_name, callee_names};
use crate::prelude::*;
use atoll_dialect_tf::effects::{MUST_EXECUTE, RANDOM_GENERATOR, RECV, SEND};
use atoll_dialect_tf::ops;
use atoll_ir_core::{Access, EffectList, Effects};
use smallvec::SmallVec;

pub(super) struct Summaries<'m> {
    module: &'m Module,
    impure: HashSet<Func>,
    /// Sorted, with each resource once. Only functions that something calls are here.
    accesses: HashMap<Func, Vec<ResourceAccess>>,
    numbers: HashMap<(&'static str, Instance<'m>), u32>,
    /// The numbers of the generators of random numbers.
    generators: HashSet<u32>,
}

/// What tells resources of one kind apart.
#[derive(PartialEq, Eq, Hash)]
enum Instance<'m> {
    Attrs(SmallVec<[Option<&'m Attr>; 4]>),
    /// An op, of the function with this name, that has one to itself.
    Own(&'m Bytes, Op),
}

impl<'m> Summaries<'m> {
    /// `order` has callees first, so that only functions on a cycle are looked at again.
    pub(super) fn new(module: &'m Module, graph: &CallGraph, order: &[Func]) -> Self {
        let mut all = Summaries {
            module,
            impure: HashSet::new(),
            accesses: HashMap::new(),
            numbers: HashMap::new(),
            generators: HashSet::new(),
        };
        let mut work: IndexSet<Func> = order.iter().rev().copied().collect();
        while let Some(func) = work.pop() {
            let ir = &module[func];
            let is_impure = ir.is_declaration() || ir.all_ops().any(|op| all.spoils_purity(ir, op));
            let mut has_changed = is_impure && all.impure.insert(func);
            let callers = graph.callers(func);
            if callers.is_empty() {
                continue;
            }
            let accesses = all.summarize(ir);
            has_changed |= all.accesses.get(&func).map_or(&[][..], Vec::as_slice) != accesses;
            all.accesses.insert(func, accesses);
            if has_changed {
                work.extend(callers.iter().map(|&(caller, _)| caller));
            }
        }
        all
    }

    pub(super) fn is_pure(&self, func: Func) -> bool {
        !self.impure.contains(&func)
    }

    pub(super) fn is_generator(&self, resource: Resource) -> bool {
        matches!(resource, Resource::State(number) if self.generators.contains(&number))
    }

    fn is_pure_name(&self, name: &Bytes) -> bool {
        self.module.lookup(name).is_some_and(|func| self.is_pure(func))
    }

    fn spoils_purity(&self, ir: &Body, op: Op) -> bool {
        match Tf::of(ir, op) {
            // Adding an assertion to a function must not change how its calls are ordered.
            Some(Tf::Assert) => false,
            Some(Tf::If) if callee_names(ir, op).iter().all(|name| self.is_pure_name(name)) => {
                false
            }
            _ => self.may_have_effects(ir, op) && !ir.has_trait(op, Traits::TERMINATOR),
        }
    }

    pub(super) fn may_have_effects(&self, ir: &Body, op: Op) -> bool {
        if matches!(ir.def(op).effects(), Effects::None) {
            return false;
        }
        if ops::is_tf_op(ir, op) && ir.bool_attr(op, keys::IS_STATELESS) == Some(true) {
            return false;
        }
        !callee_name(ir, op).is_some_and(|name| self.is_pure_name(name))
    }

    fn summarize(&mut self, ir: &'m Body) -> Vec<ResourceAccess> {
        let mut accesses = Vec::new();
        if ir.is_declaration() {
            accesses.push(ResourceAccess::ANYTHING);
        }
        let mut walk = ir.all_ops();
        while let Some(op) = walk.next() {
            if self.may_have_effects(ir, op) && !ir.has_trait(op, Traits::TERMINATOR) {
                if has_effects_of_regions(ir, op) {
                    continue;
                }
                self.push_unnamed(ir, op, &mut accesses);
            }
            walk.skip_regions();
        }
        accesses.sort_unstable_by_key(|access| (access.resource, access.is_read_only));
        accesses.dedup_by_key(|access| access.resource);
        accesses
    }

    /// Adds what `op` does to state that no handle names, and returns all that it declares.
    pub(super) fn push_unnamed(
        &mut self,
        ir: &'m Body,
        op: Op,
        out: &mut Vec<ResourceAccess>,
    ) -> EffectList {
        let callees = callee_names(ir, op);
        for (index, name) in callees.iter().enumerate() {
            // TensorFlow looks only at a loop's body. Of its condition, we keep what can conflict.
            let counts = |access: &&ResourceAccess| {
                index > 0
                    || !ir.is(op, Tf::While)
                    || !matches!(access.resource, Resource::Channel(_))
                        && !self.is_generator(access.resource)
            };
            match self.module.lookup(name) {
                Some(func) => {
                    out.extend(self.accesses.get(&func).into_iter().flatten().filter(counts))
                }
                None => out.push(ResourceAccess::ANYTHING),
            }
        }
        let effects = match ir.def(op).effects() {
            Effects::Computed(effects) => effects(ir, op),
            _ => None,
        };
        if effects.is_none() && callees.is_empty() {
            out.push(ResourceAccess::ANYTHING);
        }
        let effects = effects.unwrap_or_default();
        for effect in &effects {
            let is_named = effect.on.is_some_and(|on| types::is_resource(ir.ty(on)));
            // `MustExecute` only keeps an op alive.
            if is_named || effect.access == Access::Alloc || effect.resource == MUST_EXECUTE {
                continue;
            }
            let next = self.numbers.len() as u32;
            let number = *self.numbers.entry((effect.resource, instance(ir, op))).or_insert(next);
            self.generators.extend((effect.resource == RANDOM_GENERATOR).then_some(number));
            let resource = match effect.resource {
                SEND | RECV => Resource::Channel(number),
                _ => Resource::State(number),
            };
            out.push(ResourceAccess { resource, is_read_only: effect.access == Access::Read });
        }
        effects
    }
}

/// Whether `op` does nothing but run its regions.
pub(super) fn has_effects_of_regions(ir: &Body, op: Op) -> bool {
    matches!(Tf::of(ir, op), Some(Tf::IfRegion | Tf::CaseRegion | Tf::WhileRegion))
        || is_wrapper(ir, op)
}

/// Which instance of its resources `op` touches.
fn instance(ir: &Body, op: Op) -> Instance<'_> {
    let keys: &[&str] = match Tf::of(ir, op) {
        Some(Tf::Send | Tf::Recv | Tf::_Send | Tf::_Recv | Tf::_HostSend | Tf::_HostRecv) => {
            &["send_device", "send_device_incarnation", "recv_device", "tensor_name"]
        }
        Some(
            Tf::_XlaRecvAtHost
            | Tf::_XlaRecvAtHostV2
            | Tf::_XlaSendFromHost
            | Tf::_XlaSendFromHostV2,
        ) => &["key"],
        Some(
            Tf::EnqueueTPUEmbeddingArbitraryTensorBatch
            | Tf::EnqueueTPUEmbeddingBatch
            | Tf::EnqueueTPUEmbeddingIntegerBatch
            | Tf::EnqueueTPUEmbeddingRaggedTensorBatch
            | Tf::EnqueueTPUEmbeddingSparseBatch
            | Tf::EnqueueTPUEmbeddingSparseTensorBatch,
        ) => &[keys::DEVICE, keys::DEVICE_ORDINAL],
        Some(Tf::NcclAllReduce) => &[keys::DEVICE],
        // Ordering tokens take the place of the one order of all collectives.
        Some(
            Tf::CollectiveAllToAllV2
            | Tf::CollectiveGatherV2
            | Tf::CollectiveReduceScatterV2
            | Tf::CollectiveReduceV2,
        ) if ir.operands(op).iter().any(|&operand| types::is_resource(ir.ty(operand))) => {
            return Instance::Own(ir.func_name(), op);
        }
        Some(Tf::RandomUniform) => return Instance::Own(ir.func_name(), op),
        _ => &[],
    };
    let attr = |key: &&str| ir.attr(op, key).filter(|attr| attr.as_str() != Some(""));
    let mut instance: SmallVec<_> = keys.iter().map(attr).collect();
    while instance.last() == Some(&None) {
        instance.pop();
    }
    Instance::Attrs(instance)
}
