//! Tensors that become arguments, and how `tf-mlir-translate`'s flags spell them.

use crate::value::element_type_named;
use atoll_dialect_tf::types;
use atoll_ir_core::{DYNAMIC, Type};

/// A tensor that becomes an argument.
#[derive(Clone, Debug)]
pub struct Feed {
    /// `node` or `node:1`.
    pub tensor: String,
    /// Its element type, if not the one that the node gives.
    pub element: Option<Type>,
    /// Its sizes, or `None` for any rank.
    pub shape: Option<Vec<i64>>,
    /// Whether it is a scalar only because the flags gave no shapes.
    pub(super) is_scalar_by_default: bool,
}

impl Feed {
    /// A feed of any shape, with the element type that the node gives.
    pub fn new(tensor: impl Into<String>) -> Feed {
        Feed { tensor: tensor.into(), element: None, shape: None, is_scalar_by_default: false }
    }

    /// The feeds that `tf-mlir-translate`'s three flags describe, such as `a,b`, `DT_INT32,DT_FLOAT`
    /// and `8,?:*`. Types may be left out. So may all the shapes: the feeds are then scalars, or
    /// with [`infer`](crate::ImportOptions::infer) have the shapes of their placeholders.
    pub fn parse_list(tensors: &str, types: &str, shapes: &str) -> Result<Vec<Feed>, String> {
        let names = Vec::from_iter(tensors.split(',').filter(|name| !name.is_empty()));
        let is_scalar_by_default = shapes.is_empty();
        let none = || vec![""; names.len()];
        let types = if types.is_empty() { none() } else { split_types(types) };
        let shapes = if shapes.is_empty() { none() } else { shapes.split(':').collect() };
        for (what, count) in [("data types", types.len()), ("shapes", shapes.len())] {
            if count != names.len() {
                return Err(format!("there are {} input arrays, but {count} {what}", names.len()));
            }
        }
        let mut feeds = Vec::new();
        for ((name, ty), shape) in names.into_iter().zip(types).zip(shapes) {
            let element = if ty.is_empty() { None } else { Some(parse_type(ty)?) };
            let shape = parse_shape(shape)?;
            feeds.push(Feed { tensor: name.into(), element, shape, is_scalar_by_default });
        }
        Ok(feeds)
    }
}

/// Splits at the commas that are outside parentheses.
fn split_types(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    text.split(is_separator).collect()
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
    let outer = named(outer)?;
    if !types::is_resource(outer) && !types::is_variant(outer) {
        return Err(format!("in `{text}`, only a resource or a variant can hold a tensor"));
    }
    let (shape, element) = held.split_once(':').unwrap_or(("", held));
    let held = Type::shaped(parse_shape(shape)?.as_deref(), named(element)?);
    Ok(types::with_subtypes(outer, &[held]))
}

fn parse_shape(text: &str) -> Result<Option<Vec<i64>>, String> {
    if text == "*" {
        return Ok(None);
    }
    let mut sizes = Vec::new();
    for size in text.split(',').filter(|size| !size.is_empty()) {
        sizes.push(match size.parse() {
            Ok(size @ DYNAMIC..) => size,
            _ if size == "?" => DYNAMIC,
            _ => return Err(format!("`{size}` is no size; use a number or `?`")),
        });
    }
    Ok(Some(sizes))
}
