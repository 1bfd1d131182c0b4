//! What is in a checkpoint: each tensor's type, size and key, and the variable that it is the value of.

use super::table::section;
use crate::text::{count, printable, short_type, size};
use atoll_ir_core::Type;
use serde_json::json;
use std::cmp::Reverse;
use std::fmt;

/// How many tensors are shown, unless all are asked for.
const ROWS: usize = 40;

/// A report on a checkpoint. It displays the largest tensors, and with `{:#}` all, in order of key.
pub struct CheckpointSummary {
    /// The tensors, in order of key.
    pub tensors: Vec<CheckpointTensor>,
}

/// One tensor of a checkpoint.
pub struct CheckpointTensor {
    /// What it is stored under.
    pub key: String,
    /// The name of its variable, if the checkpoint has one beside the key.
    pub variable: Option<String>,
    /// Its whole type, also if it is stored in slices.
    pub ty: Type,
    /// What it takes in the data files.
    pub bytes: u64,
}

impl CheckpointSummary {
    /// Every tensor, as JSON.
    pub fn to_json(&self) -> String {
        let item = |tensor: &CheckpointTensor| {
            let CheckpointTensor { key, variable, ty, bytes } = tensor;
            json!({ "key": key, "variable": variable, "type": ty.text(), "bytes": bytes })
        };
        let tensors = Vec::from_iter(self.tensors.iter().map(item));
        format!("{:#}\n", json!({ "checkpoint": { "tensors": tensors } }))
    }
}

impl fmt::Display for CheckpointSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = self.tensors.iter().map(|it| it.bytes).fold(0, u64::saturating_add);
        let mut summary =
            format!("{} ({})", count(self.tensors.len(), "tensor"), size(Some(bytes)));
        let mut tensors = Vec::from_iter(&self.tensors);
        if !f.alternate() && tensors.len() > ROWS {
            tensors.sort_by_key(|tensor| Reverse(tensor.bytes));
            summary.push_str(", largest first");
        }
        let row = |tensor: &CheckpointTensor| {
            let variable = printable(tensor.variable.as_deref().unwrap_or_default());
            vec![short_type(tensor.ty), size(Some(tensor.bytes)), variable, printable(&tensor.key)]
        };
        writeln!(f, "Checkpoint")?;
        section(f, "Stored", &summary, ROWS, tensors.into_iter().map(row))
    }
}
