//! The words on nodes and boxes.

use super::scene::Role;
use crate::text::{clip, count, short_device, short_type};
use atoll_dialect_device::Replicate;
use atoll_dialect_lite::Tfl;
use atoll_dialect_lite::ops::{self as lite, Custom};
use atoll_dialect_tf::{Tf, keys};
use atoll_ir_core::ops::{SYM_NAME, VALUE};
use atoll_ir_core::prelude::*;

/// A tensor with more elements is shown by its type alone.
const MAX_ELEMENTS: usize = 64;

const ELIDED: &str = "dense<…>";

/// An attribute's text is cut after this many characters.
const MAX_ATTRIBUTE: usize = 4000;

/// The two lines of an op's label.
pub(super) fn of_op(ir: &Body, op: Op, role: Role) -> (String, String) {
    let name = ir.cast::<Custom>(op).and_then(|it| it.code(ir).as_str()).unwrap_or(ir.name(op));
    let known = ["tf.", "tfl.", "tf_executor.", "tf_device.", "func.", "builtin."];
    let title =
        known.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name).to_owned();
    let symbol = ir.bytes_attr(op, SYM_NAME).map(|name| format!("@{name}"));
    let note = match role {
        Role::Function => return (symbol.unwrap_or(title), String::new()),
        Role::Constant => return (constant(ir, op), String::new()),
        Role::Cluster => cluster_name(ir.attrs(op)).map(Bytes::to_string),
        Role::Launch => ir.str_attr(op, keys::DEVICE).map(short_device),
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

/// The cluster that an op with `attrs` is marked for.
pub(super) fn cluster_name(attrs: &Dict) -> Option<&Bytes> {
    attrs.get(keys::TPU_REPLICATE).or(attrs.get(keys::REPLICATION_INFO))?.as_bytes()
}

/// A constant's value if it is short, and else its type.
fn constant(ir: &Body, op: Op) -> String {
    if ir.is(op, Tfl::NoValue) {
        return "none".into();
    }
    // The stored integers, or the zeros that stand for sparse elements, would mislead.
    if Tfl::of(ir.def(op)).is_some_and(|kind| kind != Tfl::PseudoConst) {
        return format!("const {}", short_type(ir.ty(ir.result(op, 0))));
    }
    let Some(value) = ir.attr(op, VALUE) else { return ir.name(op).to_owned() };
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

pub(super) fn of_region(ir: &Body, op: Op, index: usize) -> String {
    match (Tf::of(ir, op), index) {
        (Some(Tf::IfRegion), 0) => "then".into(),
        (Some(Tf::IfRegion), _) => "else".into(),
        (Some(Tf::WhileRegion), 0) => "condition".into(),
        (Some(Tf::WhileRegion), _) => "body".into(),
        (Some(Tf::CaseRegion), _) => format!("branch {index}"),
        (_, 0 | 1) if ir.isa::<lite::If>(op) => ["then", "else"][index].into(),
        (_, 0 | 1) if ir.isa::<lite::While>(op) => ["condition", "body"][index].into(),
        _ => format!("region {index}"),
    }
}

pub(super) fn of_argument(ir: &Body, arg: Value, index: usize, attrs: &Dict) -> String {
    let is_lite = || ir.kinds().any(|def| def.dialect() == "tfl");
    let tensor = || ir.value_loc(arg).node_name().filter(|_| is_lite());
    match attrs.get("tf._user_specified_name").and_then(Attr::as_bytes).or_else(tensor) {
        Some(name) => format!("arg {index} · {name}"),
        None => format!("arg {index}"),
    }
}

/// `attrs` with no more of each large tensor or long string than [`of_attribute`] shows.
pub(super) fn shortened(attrs: &Dict) -> Dict {
    let mut short = attrs.clone();
    for (key, attr) in attrs.iter() {
        if let Some(shorter) = shorten(attr) {
            short = short.with(key, shorter);
        }
    }
    short
}

fn shorten(attr: &Attr) -> Option<Attr> {
    // A character takes up to four bytes.
    const MAX_BYTES: usize = 4 * (MAX_ATTRIBUTE + 1);
    match attr {
        Attr::Dense(dense) if dense.len() > MAX_ELEMENTS && !dense.is_splat() => {
            Some(Attr::string(format!("{ELIDED} : {}", dense.ty())))
        }
        Attr::Str(text) if text.len() > MAX_BYTES => Some(Bytes::from(&text[..MAX_BYTES]).into()),
        _ => None,
    }
}

pub(super) fn of_attribute(attr: &Attr) -> String {
    // An embedded module reads better with its lines.
    let is_verbatim = |text: &Bytes| {
        ["module", "\"builtin.module", ELIDED]
            .iter()
            .any(|start| text.starts_with(start.as_bytes()))
    };
    match shorten(attr).as_ref().unwrap_or(attr) {
        Attr::Str(text) if is_verbatim(text) => clip(&text.to_str_lossy(), MAX_ATTRIBUTE),
        attr => clip(&attr.to_string(), MAX_ATTRIBUTE),
    }
}
