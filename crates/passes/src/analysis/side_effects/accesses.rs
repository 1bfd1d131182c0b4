//! Finds the resources that each op of a function reads and writes.

use super::summaries::{Summaries, has_effects_of_regions};
use super::{Resource, ResourceAccess};
use crate::analysis::FunctionAliases;
use crate::prelude::*;
use atoll_dialect_executor::Fetch;
use atoll_ir_core::Access;

/// A stack of accesses. Those of the ops in a region stay on it for the op that owns the region.
pub(super) struct Collector<'a, 'm> {
    ir: &'m Body,
    aliases: &'a FunctionAliases,
    summaries: &'a mut Summaries<'m>,
    stack: Vec<ResourceAccess>,
    /// The handles that the current op declares an effect on.
    declared: HashSet<Value>,
}

impl<'a, 'm> Collector<'a, 'm> {
    pub fn new(
        ir: &'m Body,
        aliases: &'a FunctionAliases,
        summaries: &'a mut Summaries<'m>,
    ) -> Self {
        Collector { ir, aliases, summaries, stack: Vec::new(), declared: HashSet::new() }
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
        let accesses = &mut self.stack[mark..];
        accesses.sort_unstable_by_key(|access| (access.resource, access.is_read_only));
        let unknown = accesses.first().copied().filter(|first| first.resource == Resource::Unknown);
        let is_hidden = |access: &ResourceAccess| {
            access.resource != Resource::Unknown
                && unknown.is_some_and(|unknown| !unknown.is_read_only || access.is_read_only)
        };
        let firsts = accesses.chunk_by(|a, b| a.resource == b.resource).map(|same| same[0]);
        out.extend(firsts.filter(|access| !is_hidden(access)));
    }

    fn push_own(&mut self, op: Op) {
        let ir = self.ir;
        if ir.isa::<Fetch>(op) {
            return self.stack.push(ResourceAccess::ANYTHING);
        }
        let mark = self.mark();
        let effects = self.summaries.push_unnamed(ir, op, &mut self.stack);
        let mut is_described = !effects.is_empty() || self.mark() > mark;
        self.declared.clear();
        for effect in effects {
            let Some(handle) = effect.on.filter(|&on| types::is_resource(ir.ty(on))) else {
                continue;
            };
            self.declared.insert(handle);
            // Whatever uses a new resource follows its creation through the handle.
            if effect.access != Access::Alloc {
                self.push_handle(handle, effect.access == Access::Read);
            }
        }
        for &value in ir.operands(op).iter().chain(ir.results(op)) {
            if types::is_resource(ir.ty(value)) && !self.declared.contains(&value) {
                self.push_handle(value, false);
                is_described = true;
            }
        }
        if !is_described {
            self.stack.push(ResourceAccess::ANYTHING);
        }
    }

    fn push_handle(&mut self, handle: Value, is_read_only: bool) {
        let access = |resource| ResourceAccess { resource, is_read_only };
        match self.aliases.ids(handle) {
            Some(ids) => self.stack.extend(ids.iter().map(|&id| access(Resource::Handle(id)))),
            None => self.stack.push(access(Resource::Unknown)),
        }
    }
}

impl ResourceAccess {
    pub(super) const ANYTHING: Self =
        ResourceAccess { resource: Resource::Unknown, is_read_only: false };
}
