//! Adds up the memory that the tensors of a sampled run would take if they were computed.

use crate::array::Array;
use atoll_ir_core::collections::HashMap;
use atoll_kernels::{Error, Result};
use std::rc::{Rc, Weak};

pub(crate) struct Memory {
    limit: u64,
    /// The bytes that each sample stands for. Its copies share its shape, which dies with the last.
    samples: HashMap<*const usize, (Weak<[usize]>, u64)>,
    /// The sum of those, of which some may be dead.
    total: u64,
}

impl Memory {
    pub(crate) fn new(limit: u64) -> Memory {
        Memory { limit, samples: HashMap::new(), total: 0 }
    }

    /// Counts `array` for as long as it lives, and fails if it does not fit beside the others.
    pub(crate) fn add(&mut self, array: &Array) -> Result<()> {
        let Array::Sample { shape, .. } = array else { return Ok(()) };
        let bytes = (array.len() as u64).saturating_mul(array.dtype().width() as u64);
        if self.samples.insert(shape.as_ptr(), (Rc::downgrade(shape), bytes)).is_none() {
            self.total = self.total.saturating_add(bytes);
        }
        if self.is_full() {
            self.samples.retain(|_, (shape, _)| shape.strong_count() > 0);
            self.total =
                self.samples.values().fold(0, |sum, &(_, bytes)| sum.saturating_add(bytes));
        }
        if self.is_full() {
            let [needed, limit] = [self.total, self.limit].map(|bytes| bytes as f64 / 1e9);
            return Err(Error::new(format!(
                "does not fit in memory: by then the run holds {needed:.1} GB of tensors, and there is room for {limit:.1} GB"
            )));
        }
        Ok(())
    }

    pub(crate) fn is_full(&self) -> bool {
        self.total > self.limit
    }
}
