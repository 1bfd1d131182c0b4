//! From attribute to `AttrValue`.

use super::problem::{Converted, Problem, data_type};
use super::shape::write_shape;
use super::{opaque, tensor};
use atoll_dialect_tf::attrs;
use atoll_ir_core::Attr;
use atoll_proto::attr_value::{ListValue, Value};
use atoll_proto::{
    AttrValue, Bytes, DataType, EncodedAttr, Enumeration, Message, NameAttrList, TensorProto,
    TensorShapeProto,
};

/// The value for an attribute. It shares the attribute's tensors.
pub(crate) fn write(attr: &Attr) -> Converted<EncodedAttr> {
    let value = match attr {
        Attr::Unit => None,
        Attr::Array(items) => Some(list(items)?.into()),
        Attr::DenseArray(array) => {
            let i = array.to_ints().ok_or_else(|| unfit(attr))?;
            Some(ListValue { i, ..Default::default() }.into())
        }
        _ => Some(single(attr)?),
    };
    Ok(AttrValue { value, ..Default::default() }.into())
}

fn list(items: &[Attr]) -> Converted<ListValue> {
    let mut list = ListValue::default();
    for item in items {
        match single(item)? {
            Value::S(string) => list.s.push(string),
            Value::I(number) => list.i.push(number),
            Value::F(number) => list.f.push(number),
            Value::B(value) => list.b.push(value),
            Value::Type(ty) => list.r#type.push(ty),
            Value::Shape(shape) => list.shape.push(*shape),
            Value::Tensor(tensor) => list.tensor.push(*tensor),
            Value::Func(function) => list.func.push(*function),
            Value::List(_) | Value::Placeholder(_) => return Err(unfit(item)),
        }
    }
    Ok(list)
}

fn single(attr: &Attr) -> Converted<Value> {
    Ok(match attr {
        Attr::Bool(value) => Value::B(*value),
        Attr::Int(value, _) => Value::I(*value),
        Attr::Float(..) => Value::F(attr.as_float().unwrap_or_default() as f32),
        Attr::Str(string) => string_value(string)?,
        Attr::Type(ty) => Value::Type(data_type(*ty)?.into()),
        Attr::Symbol(symbol) => {
            NameAttrList { name: symbol.leaf().to_string(), ..Default::default() }.into()
        }
        Attr::Dense(dense) => tensor::write(dense)?.into(),
        Attr::Opaque(held) => opaque::write(&held.text).ok_or_else(|| unfit(attr))?.into(),
        _ if let Some(name) = attrs::as_placeholder(attr) => Value::Placeholder(name.to_string()),
        _ if let Some(shape) = attrs::as_shape(attr) => write_shape(shape.as_deref()).into(),
        _ if let Some((name, dict)) = attrs::as_func(attr) => {
            let mut function = NameAttrList { name: name.to_string(), ..Default::default() };
            for (key, value) in dict.iter() {
                function.attr.insert(key.to_owned(), write(value)?);
            }
            function.into()
        }
        _ => return Err(unfit(attr)),
    })
}

/// Older modules spell types, shapes and tensors as strings with a prefix.
fn string_value(string: &atoll_ir_core::Bytes) -> Converted<Value> {
    Ok(if let Some(name) = string.strip_prefix(b"tfdtype$") {
        let ty = str::from_utf8(name).ok().and_then(DataType::from_proto_name);
        let unknown = || Problem(format!("there is no data type `{}`", name.escape_ascii()));
        Value::Type(ty.ok_or_else(unknown)?.into())
    } else if let Some(shape) = string.strip_prefix(b"tfshape$") {
        TensorShapeProto::parse(shape)?.into()
    } else if let Some(tensor) = string.strip_prefix(opaque::PREFIX) {
        TensorProto::parse(tensor)?.into()
    } else {
        Value::S(Bytes::from_owner(string.clone()))
    })
}

fn unfit(attr: &Attr) -> Problem {
    let text: String = attr.to_string().chars().take(80).collect();
    Problem(format!("a GraphDef has no form for `{text}`"))
}
