//! The order that a program demands of its ops, as opposed to the order in which they happened to run.

use smallvec::SmallVec;

/// An event. One that happens before another has a smaller number, but not the other way round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Time(u32);

/// The happens-before relation of one run, as a graph in which each event lists those that it waits for.
pub(crate) struct History {
    is_kept: bool,
    /// The predecessors of event `n` are `predecessors[ends[n - 1]..ends[n]]`. Event 0 is the start.
    ends: Vec<usize>,
    predecessors: Vec<Time>,
}

impl History {
    /// Unless `is_kept`, everything happens at the start, and takes no memory.
    pub(crate) fn new(is_kept: bool) -> History {
        History { is_kept, ends: vec![0], predecessors: Vec::new() }
    }

    /// A time that is no earlier than any of `times`.
    pub(crate) fn join(&mut self, times: impl IntoIterator<Item = Time>) -> Time {
        if !self.is_kept {
            return Time(0);
        }
        let mut times = SmallVec::<[Time; 8]>::from_iter(times);
        times.retain(|time| time.0 != 0);
        times.sort_unstable();
        times.dedup();
        match times[..] {
            [] => Time(0),
            [only] => only,
            _ => self.add(&times),
        }
    }

    /// A new event, which `time` precedes.
    pub(crate) fn after(&mut self, time: Time) -> Time {
        if self.is_kept { self.add(&[time]) } else { Time(0) }
    }

    fn add(&mut self, predecessors: &[Time]) -> Time {
        self.predecessors.extend_from_slice(predecessors);
        self.ends.push(self.predecessors.len());
        Time(self.ends.len() as u32 - 1)
    }

    /// For each pair, whether one of its events happens before the other.
    pub(crate) fn are_ordered(&self, pairs: &[[Time; 2]]) -> Vec<bool> {
        let sorted = |index: usize| {
            let [a, b] = pairs[index];
            (a.min(b), a.max(b))
        };
        let mut order = Vec::from_iter(0..pairs.len());
        order.sort_by_key(|&index| sorted(index));
        let mut answers = vec![false; pairs.len()];
        // Neighbours in time share a sweep, which then covers little of a long run.
        for batch in order.chunks(Sweep::WIDTH) {
            let sources = batch.iter().enumerate().map(|(bit, &index)| (sorted(index).0, bit));
            let last = batch.iter().map(|&index| sorted(index).1).max().unwrap_or_default();
            let sweep = self.sweep(&Vec::from_iter(sources), last);
            for (bit, &index) in batch.iter().enumerate() {
                answers[index] = sweep.at(sorted(index).1) >> bit & 1 == 1;
            }
        }
        answers
    }

    /// Spreads the bit of each of `sources` to the events that it precedes, up to `last`.
    pub(crate) fn sweep(&self, sources: &[(Time, usize)], last: Time) -> Sweep {
        let first = sources.iter().map(|(time, _)| time.0 as usize).min().unwrap_or(usize::MAX);
        let mut bits = vec![0; (last.0 as usize + 1).saturating_sub(first)];
        for &(time, bit) in sources {
            if let Some(own) = bits.get_mut(time.0 as usize - first) {
                *own |= 1 << bit;
            }
        }
        for offset in 1..bits.len() {
            let event = first + offset;
            for earlier in &self.predecessors[self.ends[event - 1]..self.ends[event]] {
                if let Some(earlier) = (earlier.0 as usize).checked_sub(first) {
                    bits[offset] |= bits[earlier];
                }
            }
        }
        Sweep { first, bits }
    }
}

/// Which of some events precede each other event.
pub(crate) struct Sweep {
    first: usize,
    bits: Vec<u128>,
}

impl Sweep {
    /// How many sources a sweep tells apart.
    pub(crate) const WIDTH: usize = 128;

    /// The bits of the sources that are `time` or happen before it.
    pub(crate) fn at(&self, time: Time) -> u128 {
        let offset = (time.0 as usize).checked_sub(self.first);
        offset.and_then(|offset| self.bits.get(offset)).copied().unwrap_or(0)
    }
}
