//! The set of resources that each handle of one function may refer to.

use crate::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;

/// Names one resource within one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId(pub(super) u32);

/// What a resource adds to the order of ops. With many replicas, most add nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::analysis) enum Role {
    /// It may order ops as no other resource does.
    Distinct,
    /// It is only ever accessed together with a distinct one, as behind a replicated input.
    Shadow,
    /// One op alone accesses it, so one such resource can stand for all those of that op.
    Private,
}

impl ResourceId {
    pub(in crate::analysis) fn at(index: u32) -> Self {
        ResourceId(index)
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The resources that each handle of one function may refer to.
#[derive(Default)]
pub struct FunctionAliases {
    /// For each handle, its part of `pool`. A handle that is absent is not traced.
    pub(super) spans: HandleMap<Value, Range<u32>>,
    /// Sorted sets of ids, end to end. A handle that forwards another shares its set.
    pub(super) pool: Vec<ResourceId>,
    /// The keys of `spans`, in order of definition.
    pub(super) values: Vec<Value>,
    pub(super) by_id: OnceLock<HashMap<ResourceId, Vec<Value>>>,
}

/// In a set, says that the handle may also be anything else. It sorts first.
pub(super) const UNKNOWN: ResourceId = ResourceId(0);

impl FunctionAliases {
    /// The resources that `handle` may refer to, sorted; `None` if it may refer to any.
    pub fn ids(&self, handle: Value) -> Option<&[ResourceId]> {
        Some(self.set(handle)).filter(|set| set.first().is_some_and(|&first| first != UNKNOWN))
    }

    /// Whether `handle` may refer to any resource at all.
    pub fn is_unknown(&self, handle: Value) -> bool {
        self.ids(handle).is_none()
    }

    /// Whether `a` and `b` may refer to the same resource.
    pub fn may_alias(&self, a: Value, b: Value) -> bool {
        let (Some(a), Some(b)) = (self.ids(a), self.ids(b)) else { return true };
        let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
        few.iter().any(|id| many.binary_search(id).is_ok())
    }

    /// The handles that share an id with `handle`, itself included, and then the results of ops
    /// that are unknown.
    pub fn aliases(&self, handle: Value) -> IndexSet<Value> {
        let by_id = self.by_id.get_or_init(|| {
            let mut by_id = HashMap::<_, Vec<_>>::new();
            for &value in &self.values {
                for &id in self.set(value) {
                    by_id.entry(id).or_default().push(value);
                }
            }
            by_id
        });
        let ids = self.ids(handle).unwrap_or_default().iter().chain([&UNKNOWN]);
        ids.filter_map(|id| by_id.get(id)).flatten().copied().collect()
    }

    /// The [`Role`] of each resource, given the operands and the results of all ops with effects.
    pub(in crate::analysis) fn roles<'a>(
        &self,
        accessed: impl Iterator<Item = &'a [Value]>,
    ) -> Vec<Role> {
        const SEVERAL: u32 = u32::MAX;
        // For each resource, where the one set that holds it starts in the pool.
        let mut homes: Vec<Option<u32>> = vec![None; self.pool.len()];
        // For each set, how often it is accessed.
        let mut counts = vec![0_u8; self.pool.len()];
        for values in accessed {
            for &value in values {
                let Some(span) = self.spans.get(value) else { continue };
                let count = &mut counts[span.start as usize];
                if *count == 0 {
                    for id in &self.pool[span.start as usize..span.end as usize] {
                        homes[id.index()] = Some(homes[id.index()].map_or(span.start, |_| SEVERAL));
                    }
                }
                *count = count.saturating_add(1);
            }
        }
        let role = |home: Option<u32>| match home.filter(|&home| home != SEVERAL) {
            None => Role::Distinct,
            Some(home) => match &mut counts[home as usize] {
                1 => Role::Private,
                0 => Role::Shadow,
                count => {
                    *count = 0;
                    Role::Distinct
                }
            },
        };
        homes.into_iter().map(role).collect()
    }

    pub(super) fn set(&self, handle: Value) -> &[ResourceId] {
        self.spans
            .get(handle)
            .map_or(&[], |span| &self.pool[span.start as usize..span.end as usize])
    }
}

/// Whether each run of an op of this kind returns a resource that is like no other.
pub(crate) fn makes_new_resource(kind: Tf) -> bool {
    kind.traits().contains(atoll_dialect_tf::TfTraits::UNIQUE_RESOURCE_ALLOCATION)
}
