//! Lookup tables.

use crate::call::{Builtin, Call, Outputs, one};
use crate::state::Content;
use crate::value::Value;
use atoll_ir_core::collections::IndexMap;
use atoll_kernels::{DType, Error, Result, Tensor, layout};

type Entries = IndexMap<Vec<u8>, [Tensor; 2]>;

pub(super) fn find(kind: &str) -> Option<Builtin> {
    Some(match kind {
        "HashTableV2"
        | "MutableHashTableV2"
        | "MutableHashTableOfTensorsV2"
        | "AnonymousHashTable"
        | "AnonymousMutableHashTable"
        | "AnonymousMutableHashTableOfTensors" => {
            |call| one(Value::Handle(call.named_resource(None)))
        }
        "InitializeTableV2" | "LookupTableImportV2" => |call| {
            entries(call, true)?.clear();
            insert(call)
        },
        "LookupTableInsertV2" => insert,
        "LookupTableFindV2" => look_up,
        "LookupTableRemoveV2" => |call| {
            let (keys, entries) = (key_bytes(&call.tensor(1)?)?, entries(call, true)?);
            for key in keys {
                entries.swap_remove(&key);
            }
            Ok(Vec::new())
        },
        "LookupTableSizeV2" => |call| one(Tensor::scalar(entries(call, false)?.len() as i64)),
        "LookupTableExportV2" => |call| {
            let dtypes = [call.result_dtype(0)?, call.result_dtype(1)?];
            let entries = entries(call, false)?;
            let column = |at: usize| {
                let rows = Vec::from_iter(entries.values().map(|entry| entry[at].clone()));
                if rows.is_empty() {
                    Tensor::zeros(dtypes[at], &[0])
                } else {
                    layout::stack(&rows, 0)
                }
            };
            Ok(vec![column(0)?.into(), column(1)?.into()])
        },
        _ => return None,
    })
}

/// The table that is the first operand. One that nothing has filled is empty.
fn entries<'c>(call: &'c mut Call<'_>, is_write: bool) -> Result<&'c mut Entries> {
    let id = call.touch(0, is_write)?;
    let content = &mut call.state.resources[id.0].content;
    if matches!(content, Content::Initial) {
        *content = Content::Table(Entries::default());
    }
    match content {
        Content::Table(entries) => Ok(entries),
        _ => Err(Error::new("needs a lookup table")),
    }
}

fn key_bytes(keys: &Tensor) -> Result<Vec<Vec<u8>>> {
    if keys.dtype() == DType::String {
        return Ok(keys.strings()?.iter().map(|key| key.to_vec()).collect());
    }
    Ok(keys.to_bytes()?.chunks(keys.dtype().width()).map(<[u8]>::to_vec).collect())
}

/// The part of `values` for each of `keys`, whose shape theirs starts with.
fn rows(values: &Tensor, keys: &Tensor) -> Result<Vec<Tensor>> {
    let shape = [&[keys.len()], values.shape().get(keys.rank()..).unwrap_or_default()].concat();
    layout::unstack(&values.reshape(&shape)?, 0)
}

fn insert(call: &mut Call<'_>) -> Outputs {
    let (keys, values) = (call.tensor(1)?, call.tensor(2)?);
    let pairs = rows(&keys, &keys)?.into_iter().zip(rows(&values, &keys)?).map(<[Tensor; 2]>::from);
    entries(call, true)?.extend(key_bytes(&keys)?.into_iter().zip(pairs));
    Ok(Vec::new())
}

fn look_up(call: &mut Call<'_>) -> Outputs {
    let (keys, default) = (call.tensor(1)?, call.tensor(2)?);
    let entries = entries(call, false)?;
    let find = |key: Vec<u8>| entries.get(&key).map_or(&default, |entry| &entry[1]).clone();
    let found = Vec::from_iter(key_bytes(&keys)?.into_iter().map(find));
    let shape = [keys.shape(), default.shape()].concat();
    if found.is_empty() {
        return one(Tensor::zeros(default.dtype(), &shape)?);
    }
    one(layout::stack(&found, 0)?.reshape(&shape)?)
}
