//! Gives each node a name of its own, from its location where it can.

use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Key, LocKind};

/// The names that one graph has given out.
#[derive(Default)]
pub(super) struct Names {
    /// For each, the next number to try when it is asked for again.
    taken: HashMap<String, usize>,
}

impl Names {
    /// `name`, or if that is taken, `name`, `separator` and a number.
    pub(super) fn unique(&mut self, name: &str, separator: &str) -> String {
        let Some(&first) = self.taken.get(name) else {
            self.taken.insert(name.to_owned(), 1);
            return name.to_owned();
        };
        let mut numbered = (first..).map(|number| (number, format!("{name}{separator}{number}")));
        let (number, free) =
            numbered.find(|(_, name)| !self.taken.contains_key(name)).expect("some number is free");
        self.taken.extend([(name.to_owned(), number + 1), (free.clone(), 1)]);
        free
    }

    /// Takes `name` itself, and returns whether it was free.
    pub(super) fn reserve(&mut self, name: &str) -> bool {
        let is_free = !self.taken.contains_key(name);
        if is_free {
            self.taken.insert(name.to_owned(), 1);
        }
        is_free
    }
}

/// The names under `key` in the function's `tf.entry_function`.
pub(super) fn entry_names(ir: &Body, key: Key) -> Vec<&str> {
    let list = ir
        .attr(ir.root(), keys::ENTRY_FUNCTION)
        .and_then(|names| names.as_dict()?.get(key)?.as_str());
    list.unwrap_or("").split(',').filter(|name| !name.is_empty()).collect()
}

/// The name that `op` asks for: that in its location, or else that of its kind.
pub(super) fn wanted(ir: &Body, op: Op) -> String {
    let (mut parts, mut pending, mut is_imported) = (Vec::new(), vec![ir.loc(op)], false);
    while let Some(loc) = pending.pop() {
        match loc.kind() {
            Some(LocKind::Name(label, _)) if label.ends_with(b":") => is_imported = true,
            Some(LocKind::Name(name, _)) => {
                parts.push(name.split(|&byte| byte == b'@').next().unwrap_or_default())
            }
            Some(LocKind::CallSite(callee, _)) => pending.push(callee),
            Some(LocKind::Fused(all, _)) => pending.extend(all.iter().rev()),
            _ => {}
        }
    }
    parts.retain(|part| !part.is_empty());
    match parts.last() {
        // An imported node's own name comes after those that it was made from.
        Some(name) if is_imported => {
            String::from_utf8_lossy(name).replace([':', '^', ',', ' '], ".")
        }
        Some(_) => legal(&parts.join(&b'.')),
        None => legal(ir.name(op).as_bytes()),
    }
}

/// `name` with a dot for each character that TensorFlow does not take.
pub(super) fn legal(name: &[u8]) -> String {
    let is_legal = |index, byte: u8| {
        byte.is_ascii_alphanumeric()
            || b"._".contains(&byte)
            || (index > 0 && b"/-".contains(&byte))
    };
    name.iter()
        .enumerate()
        .map(|(index, &byte)| if is_legal(index, byte) { char::from(byte) } else { '.' })
        .collect()
}

/// `name` as the signature of a function takes it: lower case, with a letter first.
pub(super) fn for_signature(name: &str) -> String {
    let plain =
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' });
    let plain: String = plain.skip_while(|c| !c.is_ascii_alphabetic()).collect();
    if plain.is_empty() { "unknown".into() } else { plain }
}
