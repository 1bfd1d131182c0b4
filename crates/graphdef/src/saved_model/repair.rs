//! Makes loading a model of TensorFlow 2 in a session fill what its signatures read, as loading it in
//! Python does. Python goes by the model's objects, and a session by these nodes.
//!
//! ```text
//! restore(Variable_1), serve(dense/kernel)    =>    restore(dense/kernel), serve(dense/kernel)
//! AnonymousHashTable                          =>    HashTableV2 {shared_name = its node's}
//! ```

use super::objects::Objects;
use crate::file::GraphFile;
use crate::freeze::variables::Variables;
use crate::library::callees;
use crate::value;
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;
use atoll_proto::{MetaGraphDef, NodeDef};

impl GraphFile {
    /// Gives each anonymous table a name, and makes one node of each variable that is two, as those of
    /// Keras 3 are after `tf.saved_model.save`. Returns whether there was such a variable.
    pub fn repair_loading(&mut self) -> bool {
        let mut has_twins = false;
        for meta in self.meta_graphs_mut() {
            if !meta.object_graph_def.is_set() || !meta.graph_def.is_set() {
                continue;
            }
            let twins = twins(meta);
            has_twins |= !twins.is_empty();
            for node in &mut meta.graph_def.get_or_insert_default().node {
                name_table(node);
                for input in &mut node.input {
                    if let Some(read) = twins.get(input) {
                        input.clone_from(read);
                    }
                }
            }
        }
        has_twins
    }
}

/// An anonymous table would be a new one in each run.
fn name_table(node: &mut NodeDef) {
    if let Some(op) = node.op.strip_prefix("Anonymous").filter(|op| op.contains("HashTable")) {
        node.op = format!("{op}V2");
        let name = value::write(&node.name.as_str().into()).unwrap_or_default();
        node.attr.insert(keys::SHARED_NAME.into(), name);
    }
}

/// The node that a signature reads, by the name of the one that is restored in its place.
fn twins(meta: &MetaGraphDef) -> HashMap<String, String> {
    let (unrestored, mut twins) = (unrestored_captures(meta), HashMap::new());
    // Damage is for the job that needs the variables to report.
    if !unrestored.is_empty()
        && let (Ok(objects), Ok(variables)) = (Objects::of(meta), Variables::of(meta))
    {
        let restored: HashMap<_, _> =
            variables.restored().map(|[key, _, node]| (key, node)).collect();
        for (node, id) in unrestored {
            if let Some(&twin) = restored.get(&*objects.checkpoint_key(id))
                && twin != node
            {
                twins.insert(twin.to_owned(), node.to_owned());
            }
        }
    }
    twins
}

/// Each variable that a traced function is given and the restore op is not, with its object.
fn unrestored_captures(meta: &MetaGraphDef) -> Vec<(&str, usize)> {
    let (nodes, traced) = (&meta.graph_def.node, &meta.object_graph_def.concrete_functions);
    let variables = nodes.iter().filter(|node| node.op == "VarHandleOp");
    let mut variables: HashSet<&str> = variables.map(|node| &*node.name).collect();
    let restores = |node: &&NodeDef| node.name == meta.saver_def.restore_op_name;
    for input in nodes.iter().filter(restores).flat_map(|node| &node.input) {
        variables.remove(input.as_str());
    }
    let mut found = Vec::new();
    for node in nodes.iter().filter(|node| node.op == "StatefulPartitionedCall") {
        for function in callees(node).filter_map(|name| traced.get(&name)) {
            let inputs = node.input.iter().rev().filter(|input| !input.starts_with('^'));
            let captures = inputs.zip(function.bound_inputs.iter().rev());
            let captures = captures.map(|(input, &id)| (input.as_str(), id as usize));
            found.extend(captures.filter(|(input, _)| variables.contains(input)));
        }
    }
    found
}
