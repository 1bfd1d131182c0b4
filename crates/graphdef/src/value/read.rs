//! From `AttrValue` to attribute.

use super::*;
use crate::proto::{entry, text};
use crate::text::MAX_DEPTH;
use atoll_dialect_tf::attrs;
use atoll_dialect_tf::types::Dims;
use atoll_dialect_tf::wire::{Field, fields};
use atoll_ir_core::{Attr, DYNAMIC, Dict, intern};

/// The attribute for an encoded `AttrValue`. Functions keep the names that they have in the file.
pub(crate) fn read(value: &[u8]) -> Converted<Attr> {
    read_at(value, 0)
}

fn read_at(value: &[u8], depth: usize) -> Converted<Attr> {
    let mut items = Vec::new();
    let Some(field) = fields(value).try_fold(None, |_, field| field.map(Some))? else {
        return Ok(Attr::Unit);
    };
    match field.number {
        LIST => {
            fields(field.bytes()?).try_for_each(|field| read_items(field?, depth, &mut items))?;
            Ok(Attr::array(items))
        }
        PLACEHOLDER => Ok(attrs::placeholder(field.bytes()?.into())),
        FUNC => read_func(field.bytes()?, depth),
        _ => read_items(field, depth, &mut items).map(|()| items.pop().unwrap_or(Attr::Unit)),
    }
}

/// Adds the values in one field of a list.
fn read_items(field: Field<'_>, depth: usize, items: &mut Vec<Attr>) -> Converted {
    match field.number {
        STRING => items.push(Attr::string(field.bytes()?)),
        INT | BOOL | TYPE => {
            for number in field.ints() {
                items.push(match (field.number, number?) {
                    (INT, number) => number.into(),
                    (BOOL, number) => (number != 0).into(),
                    // `DT_INVALID` is how a few ops say that an optional type is not set.
                    (_, 0) => continue,
                    (_, number) => element_type(number)?.into(),
                });
            }
        }
        FLOAT => {
            let mut raw = Vec::new();
            field.extend_fixed(4, &mut raw)?;
            items.extend(
                raw.as_chunks()
                    .0
                    .iter()
                    .map(|&bits| Attr::Float(u32::from_le_bytes(bits).into(), Type::F32)),
            );
        }
        SHAPE => items.push(attrs::shape(read_shape(field.bytes()?)?.as_deref())),
        TENSOR => items.push(tensor::read(field.bytes()?)?),
        LISTED_FUNC => items.push(read_func(field.bytes()?, depth)?),
        _ => {}
    }
    Ok(())
}

fn read_func(func: &[u8], depth: usize) -> Converted<Attr> {
    if depth >= MAX_DEPTH / 3 {
        return Err(Problem(format!("messages nest deeper than the limit of {MAX_DEPTH}")));
    }
    let (mut name, mut entries) = ("".into(), Vec::new());
    for field in fields(func) {
        match field? {
            field @ Field { number: 1, .. } => name = text(field)?,
            field @ Field { number: 2, .. } => {
                let (key, value) = entry(field)?;
                if key.is_empty() {
                    return Err(Problem("a function's attribute has no name".into()));
                }
                entries.push((intern(&key), read_at(value, depth + 1)?));
            }
            _ => {}
        }
    }
    Ok(match entries.is_empty() && !name.is_empty() {
        true => Attr::symbol(&*name),
        false => attrs::func(&(&*name).into(), Dict::from_entries(entries)),
    })
}

/// The sizes in a `TensorShapeProto`, or `None` if its rank is unknown.
pub(crate) fn read_shape(shape: &[u8]) -> Converted<Option<Dims>> {
    let mut dims = Dims::new();
    for field in fields(shape) {
        match field? {
            field @ Field { number: 2, .. } => {
                let size = fields(field.bytes()?).try_fold(0, |size, field| match field? {
                    field @ Field { number: 1, .. } => field.int(),
                    _ => Ok(size),
                })?;
                dims.push(size.max(DYNAMIC));
            }
            field @ Field { number: 3, .. } if field.int()? != 0 => return Ok(None),
            _ => {}
        }
    }
    Ok(Some(dims))
}
