//! The conditionals and loops of a graph, nested in one another.
//!
//! Each `Switch` starts as a conditional of its own. Two with one predicate become the same once a
//! node joins their outputs, so conditionals that only share a predicate stay apart.

use crate::prelude::*;
use std::ops::Index;

/// One branch of a conditional, all of a loop, or the graph itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Scope {
    pub(super) construct: usize,
    /// The output of the `Switch`. It is 0 in a loop.
    pub(super) branch: usize,
}

pub(super) const ROOT: Scope = Scope { construct: 0, branch: 0 };
/// Where a node is that can never run.
pub(super) const DEAD: Scope = Scope { construct: 1, branch: 0 };

/// A conditional or a loop.
#[derive(Clone, Copy)]
pub(super) struct Construct {
    pub(super) parent: Scope,
    /// What chooses the branch. A loop has none, nor has the graph.
    pub(super) predicate: Option<Predicate>,
    /// A `Switch` or an `Enter` of it.
    pub(super) node: usize,
    /// The innermost loop around it, itself included, or else the graph.
    pub(super) frame: usize,
    depth: usize,
    /// The construct that this one has become a part of, or itself.
    leader: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Predicate {
    /// The value before any node that only passes it on.
    pub(super) value: Value,
    pub(super) branches: usize,
}

pub(super) struct Tree {
    constructs: Vec<Construct>,
    /// For each predicate, the depth of the outermost conditional on it.
    least_depths: HashMap<Value, usize>,
}

impl Index<usize> for Tree {
    type Output = Construct;

    fn index(&self, construct: usize) -> &Construct {
        &self.constructs[construct]
    }
}

impl Tree {
    /// The constructs of [`ROOT`] and [`DEAD`].
    pub(super) fn new() -> Tree {
        let top = |leader| Construct {
            parent: ROOT,
            predicate: None,
            node: 0,
            frame: leader,
            depth: 0,
            leader,
        };
        Tree {
            constructs: vec![top(ROOT.construct), top(DEAD.construct)],
            least_depths: HashMap::default(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.constructs.len()
    }

    /// Makes each parent the scope that it has become a part of.
    pub(super) fn settle(&mut self) {
        for index in 0..self.len() {
            self.constructs[index].parent = self.find(self[index].parent);
        }
    }

    /// The scope that `scope` has become a part of.
    pub(super) fn find(&mut self, mut scope: Scope) -> Scope {
        while self.constructs[scope.construct].leader != scope.construct {
            let next = self.constructs[self.constructs[scope.construct].leader].leader;
            self.constructs[scope.construct].leader = next;
            scope.construct = next;
        }
        scope
    }

    pub(super) fn add(
        &mut self,
        parent: Scope,
        predicate: Option<Predicate>,
        node: usize,
    ) -> usize {
        let (leader, depth) = (self.constructs.len(), self.depth(parent) + 1);
        let frame = if predicate.is_some() { self[parent.construct].frame } else { leader };
        self.constructs.push(Construct { parent, predicate, node, frame, depth, leader });
        if let Some(predicate) = predicate {
            let least = self.least_depths.entry(predicate.value).or_insert(depth);
            *least = depth.min(*least);
        }
        leader
    }

    pub(super) fn depth(&self, scope: Scope) -> usize {
        self.constructs[scope.construct].depth
    }

    pub(super) fn parent(&self, scope: Scope) -> Scope {
        self.constructs[scope.construct].parent
    }

    /// The scope that is live just when both are, if there is one.
    pub(super) fn join(&mut self, a: Scope, b: Scope) -> Option<Scope> {
        if a == b || a == DEAD || b == ROOT {
            return Some(a);
        }
        if b == DEAD || a == ROOT {
            return Some(b);
        }
        let (deep, shallow) = if self.depth(a) >= self.depth(b) { (a, b) } else { (b, a) };
        let mut ancestor = deep;
        while self.depth(ancestor) > self.depth(shallow) {
            ancestor = self.parent(ancestor);
        }
        if self.unify(ancestor, shallow) { Some(deep) } else { self.nest(deep, shallow) }
    }

    /// Makes one scope of two equally deep ones, if they have the same conditions in the same order.
    pub(super) fn unify(&mut self, mut a: Scope, mut b: Scope) -> bool {
        let mut pairs = Vec::new();
        loop {
            (a, b) = (self.find(a), self.find(b));
            if a == b {
                break;
            }
            let predicate = self.constructs[a.construct].predicate;
            let is_same =
                predicate.is_some() && predicate == self.constructs[b.construct].predicate;
            if !is_same || a.branch != b.branch {
                return false;
            }
            pairs.push((a.construct.min(b.construct), a.construct.max(b.construct)));
            (a, b) = (self.parent(a), self.parent(b));
        }
        for (older, newer) in pairs {
            self.constructs[newer].leader = older;
        }
        true
    }

    /// `scope`, with those conditions of `other` that it lacks nested inside it. This is how a
    /// gradient that is taken inside one conditional reads the branches of another.
    fn nest(&mut self, mut scope: Scope, other: Scope) -> Option<Scope> {
        if self[scope.construct].frame != self[other.construct].frame {
            return None;
        }
        let known = self.conditions(scope).into_iter();
        let known: HashMap<Value, usize> =
            known.map(|(predicate, at)| (predicate.value, at.branch)).collect();
        for (predicate, at) in self.conditions(other).into_iter().rev() {
            match known.get(&predicate.value) {
                Some(&branch) if branch == at.branch => {}
                Some(_) => return None,
                None => {
                    let construct =
                        self.add(scope, Some(predicate), self.constructs[at.construct].node);
                    scope = Scope { construct, branch: at.branch };
                }
            }
        }
        Some(scope)
    }

    /// The branch that `predicate` has chosen wherever `scope` runs.
    pub(super) fn known_branch(&self, mut scope: Scope, predicate: Value) -> Option<usize> {
        let least = *self.least_depths.get(&predicate)?;
        while self.depth(scope) >= least {
            if self[scope.construct].predicate.is_some_and(|it| it.value == predicate) {
                return Some(scope.branch);
            }
            scope = self.parent(scope);
        }
        None
    }

    /// A conditional of which `a` and `b` are in different branches.
    pub(super) fn divider(&self, a: Scope, b: Scope) -> Option<Construct> {
        let innermost = self[a.construct];
        if innermost.predicate == self[b.construct].predicate && a.branch != b.branch {
            return Some(innermost);
        }
        let of_b = self.conditions(b).into_iter();
        let of_b: HashMap<Value, usize> = of_b.map(|(it, at)| (it.value, at.branch)).collect();
        let differs = |(predicate, at): &(Predicate, Scope)| {
            of_b.get(&predicate.value).is_some_and(|&branch| branch != at.branch)
        };
        self.conditions(a).into_iter().find(differs).map(|(_, at)| self[at.construct])
    }

    /// The branch of `predicate` that `scope` is in, and the scope of its other conditions.
    pub(super) fn without(
        &mut self,
        mut scope: Scope,
        predicate: Predicate,
    ) -> Option<(usize, Scope)> {
        let mut inner = Vec::new();
        while self[scope.construct].predicate? != predicate {
            inner.push(scope);
            scope = self.parent(scope);
        }
        let mut rest = self.parent(scope);
        for at in inner.into_iter().rev() {
            let Construct { predicate, node, .. } = self[at.construct];
            rest = Scope { construct: self.add(rest, predicate, node), ..at };
        }
        Some((scope.branch, rest))
    }

    /// The branches around `scope` up to the nearest loop, innermost first.
    fn conditions(&self, mut scope: Scope) -> Vec<(Predicate, Scope)> {
        let mut all = Vec::new();
        while let Some(predicate) = self.constructs[scope.construct].predicate {
            all.push((predicate, scope));
            scope = self.parent(scope);
        }
        all
    }
}
