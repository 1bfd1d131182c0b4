//! The words on nodes and boxes.

use super::groups::cluster_name;
use super::scene::Role;
use crate::text::{clip, count, short_device, short_type};
use atoll_dialect_device::Replicate;
use atoll_dialect_tf::Tf;
use atoll_ir_core::prelude::*;

/// A tensor with more elements is shown by its type alone.
const MAX_ELEMENTS: usize = 64;

/// An attribute's text is cut after this many characters.
const MAX_ATTRIBUTE: usize = 4000;

/// The two lines of an op's label.
pub fn of_op(ir: &Body, op: Op, role: Role) -> (String, String) {
    let name = ir.name(op);
    let known = ["tf.", "tf_executor.", "tf_device.", "func.", "builtin."];
    let title =
        known.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name).to_owned();
    let symbol = ir.bytes_attr(op, "sym_name").map(|name| format!("@{name}"));
    let note = match role {
        Role::Function => return (symbol.unwrap_or(title), String::new()),
        Role::Constant => return (constant(ir, op), String::new()),
        Role::Cluster => cluster_name(ir.attrs(op)).map(Bytes::to_string),
        Role::Launch => ir.str_attr(op, "device").map(short_device),
        Role::Replicate => {
            ir.cast::<Replicate>(op).map(|replicate| format!("×{}", replicate.n(ir)))
        }
        Role::Region => symbol,
        _ => symbol.or_else(|| match ir.results(op) {
            [] => None,
            [only] => Some(short_type(ir.ty(*only))),
            results => Some(count(results.len(), "result")),
        }),
    };
    (title, note.unwrap_or_default())
}

/// A constant's value if it is short, and else its type.
fn constant(ir: &Body, op: Op) -> String {
    let Some(value) = ir.attr(op, "value") else { return ir.name(op).to_owned() };
    let Some(dense) = value.as_dense() else { return clip(&of_attribute(value), 24) };
    let element = |index| match (dense.strings(), dense.int(index), dense.float(index)) {
        (Some(strings), ..) => {
            strings.get(index).map(|text| format!("{:?}", clip(&text.to_str_lossy(), 20)))
        }
        (_, Some(int), _) => Some(int.to_string()),
        (_, _, float) => float.map(|float| format!("{:?}", float as f32)),
    };
    let elements =
        || Option::<Vec<_>>::from_iter((0..dense.len()).map(element)).map(|all| all.join(", "));
    let text = match dense.shape() {
        [] => elements(),
        [..=4] => elements().map(|all| format!("[{all}]")),
        _ => None,
    };
    text.unwrap_or_else(|| format!("const {}", short_type(dense.ty())))
}

pub fn of_region(ir: &Body, op: Op, index: usize) -> String {
    match (Tf::of(ir, op), index) {
        (Some(Tf::IfRegion), 0) => "then".into(),
        (Some(Tf::IfRegion), _) => "else".into(),
        (Some(Tf::WhileRegion), 0) => "condition".into(),
        (Some(Tf::WhileRegion), _) => "body".into(),
        (Some(Tf::CaseRegion), _) => format!("branch {index}"),
        _ => format!("region {index}"),
    }
}

pub fn of_argument(index: usize, attrs: &Dict) -> String {
    match attrs.get("tf._user_specified_name").and_then(Attr::as_bytes) {
        Some(name) => format!("arg {index} · {name}"),
        None => format!("arg {index}"),
    }
}

pub fn of_attribute(attr: &Attr) -> String {
    match attr {
        Attr::Dense(dense) if dense.len() > MAX_ELEMENTS && !dense.is_splat() => {
            format!("dense<…> : {}", dense.ty())
        }
        // An embedded module reads better with its lines.
        Attr::Str(text) if text.starts_with(b"module") || text.starts_with(b"\"builtin.module") => {
            clip(&text.to_str_lossy(), MAX_ATTRIBUTE)
        }
        _ => clip(&attr.to_string(), MAX_ATTRIBUTE),
    }
}
