//! The functions that an attribute names, found without converting the rest of it.

use atoll_proto::attr_value::Value;
use atoll_proto::{AttrValue, EncodedAttr, NameAttrList};

/// The functions that `value` is or lists.
pub(crate) fn function_names(value: &EncodedAttr) -> Vec<String> {
    let mut value = value.decode().unwrap_or_default();
    functions(&mut value).iter_mut().map(|function| std::mem::take(&mut function.name)).collect()
}

/// `value` with the names that `rename` gives, if it names any function.
pub(crate) fn rename_functions(
    value: &EncodedAttr,
    rename: &mut dyn FnMut(&str) -> Option<String>,
) -> Option<EncodedAttr> {
    let mut value = value.decode().ok()?;
    let functions = functions(&mut value);
    if functions.is_empty() {
        return None;
    }
    for function in functions {
        if let Some(name) = rename(&function.name) {
            function.name = name;
        }
    }
    Some(value.into())
}

fn functions(value: &mut AttrValue) -> &mut [NameAttrList] {
    match &mut value.value {
        Some(Value::Func(function)) => std::slice::from_mut(function),
        Some(Value::List(list)) => &mut list.func,
        _ => &mut [],
    }
}
