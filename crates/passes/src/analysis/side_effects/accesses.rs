//! Finds the resources that each op of a function reads and writes.

use super::summaries::{Summaries, has_effects_of_regions};
use super::{Resource, ResourceAccess};
use crate::analysis::FunctionAliases;
use crate::analysis::aliases::{ResourceId, Role};
use crate::prelude::*;
use atoll_dialect_executor::Fetch;
use atoll_ir_core::Access;

/// A stack of accesses. Those of the ops in a region stay on it for the op that owns the region.
pub(super) struct Collector<'a, 'm> {
    ir: &'m Body,
    aliases: &'a FunctionAliases,
    summaries: &'a mut Summaries<'m>,
    stack: Vec<ResourceAccess>,
    /// For each handle, the last op that declared an effect on it.
    declared: HandleMap<Value, Op>,
    roles: Vec<Role>,
    /// Whether a private resource stands for the current op's writes already, and for its reads.
    has_private: [bool; 2],
    /// For each set of resources behind a replicated input, those that are no shadows.
    unshadowed: Option<HashMap<*const ResourceId, Vec<ResourceId>>>,
    /// Whether the current op is in a region where TensorFlow sees no state without a handle.
    pub hides_state: bool,
}

impl<'a, 'm> Collector<'a, 'm> {
    pub fn new(
        ir: &'m Body,
        aliases: &'a FunctionAliases,
        summaries: &'a mut Summaries<'m>,
    ) -> Self {
        let roles = aliases.roles(|handle| {
            let ops = ir.users(handle).chain(ir.defining_op(handle));
            ops.filter(|&op| summaries.may_have_effects(ir, op)).take(2).count()
        });
        let (stack, declared, has_private) = Default::default();
        let unshadowed = ir.contains(Tf::TPUReplicatedInput).then(HashMap::new);
        Collector {
            ir,
            aliases,
            summaries,
            stack,
            declared,
            roles,
            has_private,
            unshadowed,
            hides_state: false,
        }
    }

    /// Whether `access` can order ops in a way that no other access of the same op does.
    pub fn matters(&self, access: &ResourceAccess) -> bool {
        !matches!(access.resource, Resource::Handle(id) if self.roles[id.index()] != Role::Distinct)
    }

    pub fn mark(&self) -> usize {
        self.stack.len()
    }

    pub fn forget(&mut self, mark: usize) {
        self.stack.truncate(mark);
    }

    /// Adds the accesses of `op` to `out`, given that those of its regions are above `mark`.
    pub fn finish(&mut self, op: Op, mark: usize, out: &mut Vec<ResourceAccess>) {
        if !self.summaries.may_have_effects(self.ir, op) {
            return self.forget(mark);
        }
        if !has_effects_of_regions(self.ir, op) {
            self.forget(mark);
            self.push_own(op);
        }
        // Writes sort before reads, and the unknown resource before all others.
        self.stack[mark..].sort_by_key(ResourceAccess::rank);
        let mut end = mark;
        for index in mark..self.stack.len() {
            if end == mark || self.stack[end - 1].resource != self.stack[index].resource {
                self.stack[end] = self.stack[index];
                end += 1;
            }
        }
        self.stack.truncate(end);
        let accesses = &self.stack[mark..];
        let unknown = accesses.first().copied().filter(|first| first.resource == Resource::Unknown);
        let is_hidden = |access: &ResourceAccess| {
            access.resource != Resource::Unknown
                && unknown.is_some_and(|unknown| !unknown.is_read_only || access.is_read_only)
        };
        out.extend(accesses.iter().filter(|access| !is_hidden(access)));
    }

    fn push_own(&mut self, op: Op) {
        let ir = self.ir;
        if ir.isa::<Fetch>(op) {
            return self.stack.push(ResourceAccess::ANYTHING);
        }
        self.has_private = [false; 2];
        let mark = self.mark();
        let effects = self.summaries.push_unnamed(ir, op, &mut self.stack);
        let mut is_described = !effects.is_empty() || self.mark() > mark && !self.hides_state;
        if self.hides_state {
            self.hide_state(mark);
        }
        for effect in effects {
            let Some(handle) = effect.on.filter(|&on| types::is_resource(ir.ty(on))) else {
                continue;
            };
            self.declared.insert(handle, op);
            // Whatever uses a new resource follows its creation through the handle.
            if effect.access != Access::Alloc {
                self.push_handle(handle, effect.access == Access::Read);
            }
        }
        for &value in ir.operands(op).iter().chain(ir.results(op)) {
            if types::is_resource(ir.ty(value)) && self.declared.get(value) != Some(&op) {
                self.push_handle(value, false);
                is_described = true;
            }
        }
        if !is_described {
            self.stack.push(ResourceAccess::ANYTHING);
        }
    }

    /// Frees the accesses above `mark` from the order of unknown effects. Those to one state stay
    /// in order, unless it only makes random numbers.
    fn hide_state(&mut self, mark: usize) {
        let is_random = |access: &mut ResourceAccess| self.summaries.is_generator(access.resource);
        self.stack.extract_if(mark.., is_random).for_each(drop);
        for access in &mut self.stack[mark..] {
            if let Resource::State(number) = access.resource {
                access.resource = Resource::Channel(number);
            }
        }
    }

    fn push_handle(&mut self, handle: Value, is_read_only: bool) {
        let access = |resource| ResourceAccess { resource, is_read_only };
        match self.aliases.ids(handle) {
            Some(mut ids) => {
                // Keras reads a variable once for each replica, which must not cost their square.
                if let Some(known) = self.unshadowed.as_mut().filter(|_| ids.len() > 1) {
                    let is_own = |id: &ResourceId| self.roles[id.index()] != Role::Shadow;
                    ids = known
                        .entry(ids.as_ptr())
                        .or_insert_with(|| ids.iter().copied().filter(is_own).collect());
                }
                let has_private = &mut self.has_private[usize::from(is_read_only)];
                let private =
                    ids.iter().find(|id| !*has_private && self.roles[id.index()] == Role::Private);
                if let Some(id) = private {
                    (self.roles[id.index()], *has_private) = (Role::Distinct, true);
                }
                self.stack.extend(ids.iter().map(|&id| access(Resource::Handle(id))));
            }
            None => self.stack.push(access(Resource::Unknown)),
        }
    }
}

impl ResourceAccess {
    /// Sorts as the resource and then `is_read_only` would, but faster.
    fn rank(&self) -> u64 {
        let (kind, number) = match self.resource {
            Resource::Unknown => (0, 0),
            Resource::Handle(id) => (1, id.index() as u64),
            Resource::State(number) => (2, number.into()),
            Resource::Channel(number) => (3, number.into()),
        };
        kind << 33 | number << 1 | u64::from(self.is_read_only)
    }

    pub(super) const ANYTHING: Self =
        ResourceAccess { resource: Resource::Unknown, is_read_only: false };
}
