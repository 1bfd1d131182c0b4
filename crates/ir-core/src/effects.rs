//! What running an op does beyond producing its results.

use crate::{Body, Op, Traits, Value};
use smallvec::SmallVec;

/// How the effects of a kind of op are found.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Effects {
    /// It has none.
    None,
    /// It may do anything.
    Unknown,
    /// It has those of the ops in its regions.
    OfBody,
    /// They depend on the op. `None` from the function means unknown.
    Computed(fn(&Body, Op) -> Option<EffectList>),
}

/// The effects of one op.
pub type EffectList = SmallVec<[Effect; 4]>;

/// One access to one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    /// What is done.
    pub access: Access,
    /// The kind of resource, by a name that the dialect chooses.
    pub resource: &'static str,
    /// The operand or result that identifies the resource, if one does.
    pub on: Option<Value>,
}

/// What an [`Effect`] does to its resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Creates it.
    Alloc,
    /// Destroys it.
    Free,
    /// Looks at it.
    Read,
    /// Changes it.
    Write,
}

impl Body {
    /// Whether neither `op` nor anything that it runs has an effect.
    #[inline]
    pub fn is_effect_free(&self, op: impl Into<Op>) -> bool {
        let op = op.into();
        matches!(self.def(op).effects(), Effects::None) || self.all_effects(op, &|_, _| false)
    }

    /// Whether `op` could be erased if nothing used its results: it only reads, or creates what
    /// it returns.
    pub fn is_removable(&self, op: impl Into<Op>) -> bool {
        let op = op.into();
        let harmless = |op: Op, effects: &[Effect]| {
            let is_own = |value| {
                self.defining_op(value) == Some(op)
                    && effects.iter().any(|e| e.access == Access::Alloc && e.on == Some(value))
            };
            effects.iter().all(|e| e.access == Access::Read || e.on.is_some_and(is_own))
        };
        // An op that no dialect defines may be a terminator.
        !self
            .def(op)
            .traits()
            .intersects(Traits::TERMINATOR | Traits::SYMBOL | Traits::UNREGISTERED)
            && self.all_effects(op, &harmless)
    }

    /// Whether `op` is unused and removable.
    #[inline]
    pub fn is_dead(&self, op: impl Into<Op>) -> bool {
        let op = op.into();
        !matches!(self.def(op).effects(), Effects::Unknown)
            && self.is_unused(op)
            && self.is_removable(op)
    }

    /// Whether the effects of `op` and of what it runs are known, and `accept` takes every list of
    /// them that is not empty.
    pub fn all_effects(&self, op: Op, accept: &dyn Fn(Op, &[Effect]) -> bool) -> bool {
        let mut walk = self.walk(op);
        while let Some(op) = walk.next() {
            match self.def(op).effects() {
                Effects::OfBody => continue,
                Effects::None => {}
                Effects::Unknown => return false,
                Effects::Computed(list) => {
                    if !list(self, op).is_some_and(|all| all.is_empty() || accept(op, &all)) {
                        return false;
                    }
                }
            }
            walk.skip_regions();
        }
        true
    }
}
