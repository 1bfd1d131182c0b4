//! From attribute to `AttrValue`.

use super::*;
use crate::text;
use atoll_dialect_tf::attrs;
use atoll_dialect_tf::wire::{Field, Payload, Writer};
use atoll_ir_core::Attr;

/// The encoded `AttrValue` for an attribute.
pub(crate) fn write(attr: &Attr) -> Converted<Vec<u8>> {
    let mut w = Writer::new();
    write_value(&mut w, attr).map(|()| w.finish())
}

fn write_value(w: &mut Writer, attr: &Attr) -> Converted {
    match attr {
        Attr::Unit => Ok(()),
        Attr::Array(items) => {
            w.message(LIST, |w| items.iter().try_for_each(|item| write_item(w, item, LISTED_FUNC)))
        }
        Attr::DenseArray(array) => {
            let ints = array.to_ints().ok_or_else(|| unfit(attr))?;
            w.message(LIST, |w| w.packed_ints(INT, ints));
            Ok(())
        }
        _ => match attrs::as_placeholder(attr) {
            Some(name) => {
                w.bytes(PLACEHOLDER, name);
                Ok(())
            }
            None => write_item(w, attr, FUNC),
        },
    }
}

/// Writes a lone value or an item of a list, which differ in the number for a function.
fn write_item(w: &mut Writer, attr: &Attr, func_number: u32) -> Converted {
    match attr {
        Attr::Bool(value) => w.int(BOOL, (*value).into()),
        Attr::Int(value, _) => w.int(INT, *value),
        Attr::Float(..) => {
            let bits = (attr.as_float().unwrap_or_default() as f32).to_bits();
            w.field(Field { number: FLOAT, value: Payload::Fixed32(bits) });
        }
        Attr::Str(string) => write_string(w, string)?,
        Attr::Type(ty) => w.int(TYPE, data_type(*ty)?.into()),
        Attr::Symbol(symbol) => w.message(func_number, |w| w.nonempty(1, symbol.leaf())),
        Attr::Dense(dense) => w.message(TENSOR, |w| tensor::write(w, dense))?,
        Attr::Opaque(opaque) => {
            w.bytes(TENSOR, tensor::from_opaque(&opaque.text).ok_or_else(|| unfit(attr))?)
        }
        _ => match (attrs::as_shape(attr), attrs::as_func(attr)) {
            (Some(shape), _) => w.message(SHAPE, |w| write_shape(w, shape.as_deref())),
            (_, Some((name, dict))) => w.message(func_number, |w| {
                w.nonempty(1, name);
                dict.iter().try_for_each(|(key, value)| {
                    w.message(2, |w| {
                        w.bytes(1, key);
                        w.message(2, |w| write_value(w, value))
                    })
                })
            })?,
            _ => return Err(unfit(attr)),
        },
    }
    Ok(())
}

/// Older modules spell types, shapes and tensors as strings with a prefix.
fn write_string(w: &mut Writer, string: &[u8]) -> Converted {
    let parse = |text, message| {
        text::parse(text, message, "").map_err(|error| Problem(error.message().to_owned()))
    };
    if let Some(name) = string.strip_prefix(b"tfdtype$") {
        let number = str::from_utf8(name).ok().and_then(|name| text::enum_number("DataType", name));
        w.int(
            TYPE,
            number
                .ok_or_else(|| Problem(format!("there is no data type `{}`", name.escape_ascii())))?
                .into(),
        );
    } else if let Some(shape) = string.strip_prefix(b"tfshape$") {
        w.bytes(SHAPE, parse(shape, "TensorShapeProto")?);
    } else if let Some(tensor) = string.strip_prefix(tensor::PREFIX) {
        w.bytes(TENSOR, parse(tensor, "TensorProto")?);
    } else {
        w.bytes(STRING, string);
    }
    Ok(())
}

/// Writes the fields of a `TensorShapeProto`.
pub(crate) fn write_shape(w: &mut Writer, shape: Option<&[i64]>) {
    match shape {
        Some(dims) => dims.iter().for_each(|&size| w.message(2, |w| w.nonzero(1, size))),
        None => w.int(3, 1),
    }
}

fn unfit(attr: &Attr) -> Problem {
    let text: String = attr.to_string().chars().take(80).collect();
    Problem(format!("a GraphDef has no form for `{text}`"))
}
