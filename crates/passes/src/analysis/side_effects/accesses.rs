//! Finds the resources that each op of a function reads and writes.

use super::resource::{Resource, ResourceAccess};
use super::summaries::{Summaries, has_effects_of_regions};
use crate::analysis::FunctionAliases;
use crate::analysis::aliases::{ResourceId, Role};
use crate::prelude::*;
use atoll_dialect_executor::Fetch;
use atoll_ir_core::{Access, Effect};

/// A stack of accesses. Those of the ops in a region stay on it for the op that owns the region.
pub(super) struct Collector<'a, 'm> {
    ir: &'m Body,
    aliases: &'a FunctionAliases,
    summaries: &'a mut Summaries<'m>,
    stack: Vec<Packed>,
    /// Room for the accesses of one op to state that no handle names.
    unnamed: Vec<ResourceAccess>,
    /// For each handle, the last op that declared an effect on it.
    declared: HandleMap<Value, Op>,
    roles: Vec<Role>,
    /// Whether a private resource stands for the current op's writes already, and for its reads.
    has_private: [bool; 2],
    /// Whether the other private resources are listed too.
    lists_private: bool,
    /// For each set of resources behind a replicated input, those that are no shadows.
    unshadowed: Option<HashMap<*const ResourceId, Vec<ResourceId>>>,
    /// Whether the current op is in a region where TensorFlow sees no state without a handle.
    pub hides_state: bool,
}

impl<'a, 'm> Collector<'a, 'm> {
    pub(super) fn new(
        ir: &'m Body,
        aliases: &'a FunctionAliases,
        summaries: &'a mut Summaries<'m>,
        lists_private: bool,
    ) -> Self {
        let effectful = ir.unordered_ops().filter(|&op| summaries.may_have_effects(ir, op));
        let roles = aliases.roles(effectful.flat_map(|op| [ir.operands(op), ir.results(op)]));
        let (stack, unnamed, has_private) = Default::default();
        let declared = HandleMap::with_capacity(ir.value_count());
        let unshadowed = ir.contains(Tf::TPUReplicatedInput).then(HashMap::new);
        Collector {
            ir,
            aliases,
            summaries,
            stack,
            unnamed,
            declared,
            roles,
            has_private,
            lists_private,
            unshadowed,
            hides_state: false,
        }
    }

    /// Whether `access` can order ops in a way that no other access of the same op does.
    pub(super) fn matters(&self, access: &ResourceAccess) -> bool {
        !matches!(access.resource, Resource::Handle(id) if self.roles[id.index()] != Role::Distinct)
    }

    pub(super) fn mark(&self) -> usize {
        self.stack.len()
    }

    pub(super) fn forget(&mut self, mark: usize) {
        self.stack.truncate(mark);
    }

    /// Adds the accesses of `op` to `out`, given that those of its regions are above `mark`.
    pub(super) fn finish(&mut self, op: Op, mark: usize, out: &mut Vec<ResourceAccess>) {
        if !self.summaries.may_have_effects(self.ir, op) {
            return self.forget(mark);
        }
        if !has_effects_of_regions(self.ir, op) {
            self.forget(mark);
            self.push_own(op);
        }
        // Writes sort before reads, and the unknown resource before all others.
        self.stack[mark..].sort_unstable();
        let mut end = mark;
        for index in mark..self.stack.len() {
            if end == mark || self.stack[end - 1].0 >> 1 != self.stack[index].0 >> 1 {
                self.stack[end] = self.stack[index];
                end += 1;
            }
        }
        self.stack.truncate(end);
        let accesses = self.stack[mark..].iter().map(|&packed| ResourceAccess::from(packed));
        let unknown = accesses.clone().next().filter(|first| first.resource == Resource::Unknown);
        let is_hidden = |access: &ResourceAccess| {
            access.resource != Resource::Unknown
                && unknown.is_some_and(|unknown| !unknown.is_read_only || access.is_read_only)
        };
        match unknown {
            None => out.extend(accesses),
            Some(_) => out.extend(accesses.filter(|access| !is_hidden(access))),
        }
    }

    fn push_own(&mut self, op: Op) {
        let ir = self.ir;
        if ir.isa::<Fetch>(op) {
            return self.stack.push(ResourceAccess::ANYTHING.into());
        }
        self.has_private = [false; 2];
        let effects = self.summaries.push_unnamed(ir, op, &mut self.unnamed);
        let mut is_described = !effects.is_empty() || !self.unnamed.is_empty() && !self.hides_state;
        if self.hides_state {
            self.hide_state();
        }
        self.stack.extend(self.unnamed.drain(..).map(Packed::from));
        for (index, effect) in effects.iter().enumerate() {
            // A write says all that a read of the same handle does.
            let is_write = |next: &Effect| next.on == effect.on && next.access == Access::Write;
            if effect.access == Access::Read && effects.get(index + 1).is_some_and(is_write) {
                continue;
            }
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
            self.stack.push(ResourceAccess::ANYTHING.into());
        }
    }

    /// Frees the accesses above `mark` from the order of unknown effects. Those to one state stay
    /// in order, unless it only makes random numbers.
    fn hide_state(&mut self) {
        self.unnamed.retain(|access| !self.summaries.is_generator(access.resource));
        for access in &mut self.unnamed {
            if let Resource::State(number) = access.resource {
                access.resource = Resource::Channel(number);
            }
        }
    }

    fn push_handle(&mut self, handle: Value, is_read_only: bool) {
        let access = |resource| Packed::from(ResourceAccess { resource, is_read_only });
        match self.aliases.ids(handle) {
            Some(mut ids) => {
                // Keras reads a variable once for each replica, which must not cost their square.
                if ids.len() > 1
                    && let Some(known) = &mut self.unshadowed
                {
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
                for &id in ids {
                    if self.lists_private || self.roles[id.index()] != Role::Private {
                        self.stack.push(access(Resource::Handle(id)));
                    }
                }
            }
            None => self.stack.push(access(Resource::Unknown)),
        }
    }
}

/// An access as a number that sorts as its resource and then `is_read_only` would, but faster.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Packed(u64);

impl From<ResourceAccess> for Packed {
    #[inline]
    fn from(access: ResourceAccess) -> Packed {
        let (kind, number) = match access.resource {
            Resource::Unknown => (0, 0),
            Resource::Handle(id) => (1, id.index() as u64),
            Resource::State(number) => (2, number.into()),
            Resource::Channel(number) => (3, number.into()),
        };
        Packed(kind << 33 | number << 1 | u64::from(access.is_read_only))
    }
}

impl From<Packed> for ResourceAccess {
    #[inline]
    fn from(Packed(bits): Packed) -> ResourceAccess {
        let number = (bits >> 1) as u32;
        let resource = match bits >> 33 {
            0 => Resource::Unknown,
            1 => Resource::Handle(ResourceId::at(number)),
            2 => Resource::State(number),
            _ => Resource::Channel(number),
        };
        ResourceAccess { resource, is_read_only: bits & 1 != 0 }
    }
}
