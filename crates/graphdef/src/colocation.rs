//! Keeps `_class`, which ties a node to the device of others, true to the names in the graph.
//! TensorFlow refuses to import one that names a missing node.

use atoll_dialect_tf::keys::CLASS;
use atoll_ir_core::collections::{HashMap, HashSet};
use atoll_proto::attr_value::Value;
use atoll_proto::{AttrValue, Bytes, NodeDef};

const PREFIX: &str = "loc:@";

/// A new `_class` for a node.
pub(crate) struct Class(AttrValue);

impl Class {
    /// The `_class` of `node` with each name replaced or dropped by `rename`, if that changes it.
    pub(crate) fn renamed(
        node: &NodeDef,
        mut rename: impl FnMut(&str) -> Option<String>,
    ) -> Option<Class> {
        let mut class = node.attr.get(CLASS)?.decode().ok()?;
        let Some(Value::List(groups)) = &mut class.value else { return None };
        let mut new: Vec<Bytes> = Vec::new();
        for group in &groups.s {
            match String::from_utf8_lossy(group).strip_prefix(PREFIX) {
                Some(name) => new.extend(rename(name).map(|name| format!("{PREFIX}{name}").into())),
                None => new.push(group.clone()),
            }
        }
        if new == groups.s {
            return None;
        }
        new.sort();
        new.dedup();
        groups.s = new;
        Some(Class(class))
    }

    /// The `_class` of `node` without the names that do not exist, if it has any.
    pub(crate) fn without_missing(node: &NodeDef, exists: impl Fn(&str) -> bool) -> Option<Class> {
        Class::renamed(node, |name| exists(name).then(|| name.to_owned()))
    }

    pub(crate) fn put(self, node: &mut NodeDef) {
        if matches!(&self.0.value, Some(Value::List(groups)) if groups.s.is_empty()) {
            node.attr.remove(CLASS);
        } else {
            node.attr.insert(CLASS.to_owned(), self.0.into());
        }
    }
}

/// Renames each group whose node is not among `nodes` or `args` after its first member, so that the
/// members stay together.
pub(crate) fn repair(nodes: &mut [NodeDef], args: &[String]) {
    if !nodes.iter().any(|node| node.attr.contains_key(CLASS)) {
        return;
    }
    let names = nodes.iter().map(|node| &node.name).chain(args);
    let names: HashSet<&str> = names.map(String::as_str).collect();
    let (mut first_members, mut edits) = (HashMap::<String, &str>::default(), Vec::new());
    for (index, node) in nodes.iter().enumerate() {
        let rename = |name: &str| match names.get(name) {
            Some(&name) => Some(name.to_owned()),
            None => Some((*first_members.entry(name.to_owned()).or_insert(&node.name)).to_owned()),
        };
        edits.extend(Class::renamed(node, rename).map(|class| (index, class)));
    }
    drop((names, first_members));
    for (index, class) in edits {
        class.put(&mut nodes[index]);
    }
}
