//! From `AttrValue` to attribute.

use super::problem::{Converted, Problem, element_type};
use super::shape::read_shape;
use super::tensor;
use atoll_dialect_tf::attrs;
use atoll_ir_core::{Attr, Dict, Type, intern};
use atoll_proto::attr_value::{ListValue, Value};
use atoll_proto::{AttrValue, EncodedAttr, Error, MAX_DEPTH, NameAttrList, TensorShapeProto};

/// The attribute for a value. Functions keep the names that they have in the file.
pub(crate) fn read(value: &EncodedAttr) -> Converted<Attr> {
    convert(&value.decode()?)
}

/// [`read`] for a value that has been decoded.
pub(crate) fn convert(value: &AttrValue) -> Converted<Attr> {
    convert_at(value, 0)
}

/// How deep the attributes of functions may nest. Each level takes three messages.
pub(super) const MAX_FUNCTION_DEPTH: usize = MAX_DEPTH / 3;

fn convert_at(value: &AttrValue, depth: usize) -> Converted<Attr> {
    Ok(match &value.value {
        None => Attr::Unit,
        Some(Value::S(string)) => Attr::string(&string[..]),
        Some(Value::I(number)) => (*number).into(),
        Some(Value::F(number)) => float(*number),
        Some(Value::B(value)) => (*value).into(),
        // `DT_INVALID` is how a few ops say that an optional type is not set.
        Some(Value::Type(ty)) if ty.to_i32() == 0 => Attr::Unit,
        Some(Value::Type(ty)) => element_type(ty.to_i32())?.into(),
        Some(Value::Shape(sizes)) => shape(sizes),
        Some(Value::Tensor(value)) => tensor::read(value)?,
        Some(Value::Placeholder(name)) => attrs::placeholder(name.as_str().into()),
        Some(Value::Func(function)) => convert_function(function, depth)?,
        Some(Value::List(list)) => convert_list(list, depth)?,
    })
}

fn convert_list(list: &ListValue, depth: usize) -> Converted<Attr> {
    let mut items = Vec::from_iter(list.s.iter().map(|string| Attr::string(&string[..])));
    items.extend(list.i.iter().map(|&number| Attr::from(number)));
    items.extend(list.f.iter().map(|&number| float(number)));
    items.extend(list.b.iter().map(|&value| Attr::from(value)));
    for ty in &list.r#type {
        if ty.to_i32() != 0 {
            items.push(element_type(ty.to_i32())?.into());
        }
    }
    items.extend(list.shape.iter().map(shape));
    for value in &list.tensor {
        items.push(tensor::read(value)?);
    }
    for function in &list.func {
        items.push(convert_function(function, depth)?);
    }
    Ok(Attr::array(items))
}

fn convert_function(function: &NameAttrList, depth: usize) -> Converted<Attr> {
    if depth >= MAX_FUNCTION_DEPTH {
        return Err(Error::TooDeep.into());
    }
    if function.attr.is_empty() && !function.name.is_empty() {
        return Ok(Attr::symbol(function.name.as_str()));
    }
    let mut entries = Vec::new();
    for (key, value) in &function.attr {
        if key.is_empty() {
            return Err(Problem("a function's attribute has no name".into()));
        }
        entries.push((intern(key), convert_at(&value.decode()?, depth + 1)?));
    }
    Ok(attrs::func(&function.name.as_str().into(), Dict::from_entries(entries)))
}

fn float(number: f32) -> Attr {
    Attr::Float(number.to_bits().into(), Type::F32)
}

fn shape(shape: &TensorShapeProto) -> Attr {
    attrs::shape(read_shape(shape).as_deref())
}
