//! Reads feeds as `tf-mlir-translate`'s flags spell them.

use crate::Feed;
use crate::value::element_type_named;
use atoll_dialect_tf::types;
use atoll_ir_core::{DYNAMIC, Type};

pub(crate) fn parse_feeds(tensors: &str, types: &str, shapes: &str) -> Result<Vec<Feed>, String> {
    let mut feeds =
        Vec::from_iter(tensors.split(',').filter(|name| !name.is_empty()).map(Feed::new));
    let mut depth = 0i32;
    let is_separator = |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    let types =
        if types.is_empty() { vec![""; feeds.len()] } else { types.split(is_separator).collect() };
    let shapes =
        if shapes.is_empty() { vec![""; feeds.len()] } else { shapes.split(':').collect() };
    for (what, count) in [("data types", types.len()), ("shapes", shapes.len())] {
        if count != feeds.len() {
            return Err(format!("there are {} input arrays, but {count} {what}", feeds.len()));
        }
    }
    for ((feed, ty), shape) in feeds.iter_mut().zip(types).zip(shapes) {
        feed.element = (!ty.is_empty()).then(|| parse_type(ty)).transpose()?;
        feed.shape = parse_shape(shape)?;
    }
    Ok(feeds)
}

/// `DT_INT32`, or what a resource holds as well: `DT_RESOURCE(2,3:DT_INT32)`.
fn parse_type(text: &str) -> Result<Type, String> {
    let named = |name| {
        element_type_named(name)
            .ok_or_else(|| format!("`{name}` is no data type; they have names such as DT_FLOAT"))
    };
    let Some((outer, held)) = text.strip_suffix(')').and_then(|text| text.split_once('(')) else {
        return named(text);
    };
    let (shape, element) = held.split_once(':').unwrap_or(("", held));
    let (outer, held) =
        (named(outer)?, Type::shaped(parse_shape(shape)?.as_deref(), named(element)?));
    if types::is_resource(outer) || types::is_variant(outer) {
        Ok(types::with_subtypes(outer, &[held]))
    } else {
        Err(format!("in `{text}`, only a resource or a variant can hold a tensor"))
    }
}

fn parse_shape(text: &str) -> Result<Option<Vec<i64>>, String> {
    let size = |size: &str| match size {
        "?" => Ok(DYNAMIC),
        _ => size
            .parse()
            .ok()
            .filter(|&size| size >= DYNAMIC)
            .ok_or_else(|| format!("`{size}` is no size; use a number or `?`")),
    };
    (text != "*")
        .then(|| text.split(',').filter(|size| !size.is_empty()).map(size).collect())
        .transpose()
}
