//! Remembers what ops have given for constant operands. Each layer of a model builds the same masks
//! and tables, so they are computed once, and held once.

use super::{Body, Op};
use crate::collections::HashMap;
use crate::intern::lock;
use crate::{Attr, Dense, Dict, OpDef, Types};
use smallvec::SmallVec;
use std::sync::Mutex;

/// How many bytes of tensors one body holds on to.
const MAX_BYTES: usize = 4 << 20;
/// About what a tensor takes beside its elements.
const TENSOR_BYTES: usize = 128;

/// A copy of a body starts with nothing.
#[derive(Default)]
pub(super) struct Computed(Mutex<Option<Box<Table>>>);

#[derive(Default)]
struct Table {
    results: HashMap<Call, Vec<Dense>>,
    bytes: usize,
}

#[derive(PartialEq, Eq, Hash)]
struct Call {
    def: &'static OpDef,
    attrs: Dict,
    /// Those of the operands, and then those of the results.
    types: Types,
    inputs: SmallVec<[Dense; 2]>,
}

impl Clone for Computed {
    fn clone(&self) -> Self {
        Computed::default()
    }
}

impl Body {
    /// The results of `op` for `inputs`. `compute` may look only at those, and at the op's kind,
    /// attributes and types: it is not called if it has lately answered for the same.
    pub fn compute_once(
        &self,
        op: Op,
        inputs: &[&Dense],
        compute: impl FnOnce() -> Option<Vec<Dense>>,
    ) -> Option<Vec<Dense>> {
        let input_bytes = bytes(inputs.iter().copied());
        if input_bytes > MAX_BYTES {
            return compute();
        }
        let values = self.operands(op).iter().chain(self.results(op));
        let call = Call {
            def: self.def(op),
            attrs: self.attrs(op).clone(),
            types: values.map(|&value| self.ty(value)).collect(),
            inputs: inputs.iter().copied().cloned().collect(),
        };
        if let Some(known) = lock(&self.computed.0).as_ref().and_then(|it| it.results.get(&call)) {
            return Some(known.clone());
        }
        let results = compute()?;
        let size = input_bytes + bytes(&results);
        if size <= MAX_BYTES {
            let mut table = lock(&self.computed.0);
            let table = table.get_or_insert_default();
            if table.bytes + size > MAX_BYTES {
                **table = Table::default();
            }
            table.bytes += size;
            table.results.insert(call, results.clone());
        }
        Some(results)
    }
}

fn bytes<'a>(tensors: impl IntoIterator<Item = &'a Dense>) -> usize {
    tensors.into_iter().map(|it| TENSOR_BYTES + Attr::Dense(it.clone()).heap_size()).sum()
}
