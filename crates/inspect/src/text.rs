//! Short ways to write types, sizes and counts for people.

use atoll_ir_core::{DYNAMIC, Type};

/// A tensor's type as XLA writes it, such as `f32[8,?]`. Any other type is written as in MLIR.
pub(crate) fn short_type(ty: Type) -> String {
    if !ty.is_tensor() {
        return ty.text().to_owned();
    }
    let element = match ty.element().as_dialect() {
        Some(("tf_type.resource", [held])) => return format!("resource<{}>", short_type(*held)),
        Some((name, _)) => name.trim_start_matches("tf_type."),
        None => ty.element().text(),
    };
    let dim = |&size: &i64| if size == DYNAMIC { "?".into() } else { size.to_string() };
    let dims =
        ty.shape().map_or("*".into(), |shape| Vec::from_iter(shape.iter().map(dim)).join(","));
    format!("{element}[{dims}]")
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
