//! Keeps `_class` from naming a node that is gone, which TensorFlow refuses to import.

use atoll_dialect_tf::keys;
use atoll_ir_core::collections::{HashMap, HashSet};
use atoll_proto::attr_value::Value;
use atoll_proto::{Bytes, NodeDef};

const PREFIX: &[u8] = b"loc:@";

/// Renames each group whose node is not among `nodes` or `args` after its first member, so that the
/// members stay together.
pub(super) fn repair(nodes: &mut [NodeDef], args: &[String]) {
    if !nodes.iter().any(|node| node.attr.contains_key(keys::CLASS)) {
        return;
    }
    let names = nodes.iter().map(|node| &node.name).chain(args);
    let names: HashSet<&[u8]> = names.map(String::as_bytes).collect();
    let mut renamed: HashMap<Bytes, Bytes> = HashMap::default();
    let mut edits = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let Some(Ok(mut class)) = node.attr.get(keys::CLASS).map(|it| it.decode()) else {
            continue;
        };
        let Some(Value::List(groups)) = &mut class.value else { continue };
        let mut is_edited = false;
        for group in &mut groups.s {
            if group.strip_prefix(PREFIX).is_some_and(|name| !names.contains(name)) {
                let own = || [PREFIX, node.name.as_bytes()].concat().into();
                *group = renamed.entry(group.clone()).or_insert_with(own).clone();
                is_edited = true;
            }
        }
        if is_edited {
            groups.s.sort();
            groups.s.dedup();
            edits.push((index, class));
        }
    }
    drop(names);
    for (index, class) in edits {
        nodes[index].attr.insert(keys::CLASS.to_owned(), class.into());
    }
}
