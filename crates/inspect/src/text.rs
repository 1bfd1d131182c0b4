//! Short ways to write types, sizes and counts for people.

use atoll_dialect_lite::quant::storage_type;
use atoll_ir_core::{DYNAMIC, Type};

/// A tensor's type as XLA writes it, such as `f32[8,?]`. Any other type is written as in MLIR.
pub(crate) fn short_type(ty: Type) -> String {
    if !ty.is_tensor() {
        return ty.text().to_owned();
    }
    if let Some(("tf_type.resource", [held])) = ty.element().as_dialect() {
        return format!("resource<{}>", short_type(*held));
    }
    let dim = |&size: &i64| if size == DYNAMIC { "?".into() } else { size.to_string() };
    let dims =
        ty.shape().map_or("*".into(), |shape| Vec::from_iter(shape.iter().map(dim)).join(","));
    match storage_type(ty) {
        Some(storage) => format!("q{storage}[{dims}]"),
        None => format!("{}[{dims}]", short_element(ty)),
    }
}

/// The type of the elements of `ty`, such as `f32` or `string`.
pub(crate) fn short_element(ty: Type) -> &'static str {
    let element = ty.element();
    element.as_dialect().map_or(element.text(), |(name, _)| name.trim_start_matches("tf_type."))
}

/// A number of bytes, such as `1.5 KiB`.
pub(crate) fn size(bytes: Option<u64>) -> String {
    let Some(bytes) = bytes else { return "? B".into() };
    match bytes.checked_ilog(1024).unwrap_or(0).min(4) {
        0 => format!("{bytes} B"),
        power => format!(
            "{:.1} {}iB",
            bytes as f64 / 1024f64.powi(power as i32),
            ["K", "M", "G", "T"][power as usize - 1]
        ),
    }
}

/// `1 op`, `2 ops`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// At most `limit` characters of `text`, the last an ellipsis if any are missing.
pub(crate) fn clip(text: &str, limit: usize) -> String {
    let mut starts = text.char_indices().map(|(start, _)| start).skip(limit.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some(end), Some(_)) => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}

/// `text` with its control characters escaped, so that it stays on its line and commands no terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for next in text.chars() {
        if next.is_control() || matches!(next, '\u{fffe}' | '\u{ffff}') {
            out.extend(next.escape_default());
        } else {
            out.push(next);
        }
    }
    out
}

/// A node's name without the `@function` that importing adds.
pub(crate) fn without_function(name: &str) -> &str {
    name.rsplit_once('@').map_or(name, |(node, _)| node)
}

/// A device's name without its labels, such as `worker/0/TPU:1` for task 0 of the job `worker`.
pub(crate) fn short_device(name: &str) -> String {
    let parts = name.split('/').filter(|part| !part.is_empty() && *part != "replica:0");
    let bare = |part: &'_ str| {
        ["job:", "task:", "device:"]
            .iter()
            .find_map(|label| part.strip_prefix(label))
            .unwrap_or(part)
            .to_owned()
    };
    Vec::from_iter(parts.map(bare)).join("/")
}
