//! Union-find over the numbers from 0 on.

/// Each set is known by its smallest member. A number that was never united is alone.
#[derive(Clone, Default)]
pub(super) struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    pub(super) fn unite(&mut self, a: usize, b: usize) {
        self.parents.extend(self.parents.len()..=a.max(b));
        let (a, b) = (self.find(a), self.find(b));
        self.parents[a.max(b)] = a.min(b);
    }

    /// For each number up to the largest that was united, the smallest in its set.
    pub(super) fn into_leaders(mut self) -> Vec<usize> {
        (0..self.parents.len()).map(|member| self.find(member)).collect()
    }

    fn find(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }
}
