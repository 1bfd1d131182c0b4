//! Spells the edges as names again.

use super::node::{NodeId, Output, Role};
use super::ports::Ports;
use super::store::Graph;
use atoll_ir_core::prelude::*;
use atoll_proto::{FunctionDef, NodeDef};
use std::mem::take;

impl Graph {
    /// The nodes of a `GraphDef`, if they pass [`Graph::check`].
    pub fn into_nodes(mut self) -> Result<Vec<NodeDef>> {
        self.check()?;
        let ids = self.ids();
        for &id in &ids {
            let node = &self[id];
            let spell = |(slot, &input): (usize, &Output)| {
                if input.port == 0 && node.explicit_zeros.binary_search(&slot).is_err() {
                    self[input.node].name.clone()
                } else {
                    self.output_name(input)
                }
            };
            let data = node.inputs.iter().enumerate().map(spell);
            self[id].def.input = data.chain(self.control_names(id)).collect();
        }
        Ok(ids.into_iter().map(|id| take(&mut self[id].def)).collect())
    }

    /// Makes this the body of `function`, if it passes [`Graph::check`]. The signature must already
    /// have the names of the graph's arguments and results.
    pub fn put_body(mut self, function: &mut FunctionDef) -> Result {
        self.spell_in_function().map_err(|error| in_function(error, function))?;
        for id in self.ids() {
            let mut def = take(&mut self[id].def);
            match (self[id].role, def.input.as_mut_slice()) {
                (Role::Op, _) => function.node_def.push(def),
                (Role::Return, [tensor]) => {
                    function.ret.insert(def.name, take(tensor));
                }
                (Role::ControlReturn, [node]) => {
                    function.control_ret.insert(def.name, node.split_off(1));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// [`Graph::check`], with an error that names `function`.
    pub(crate) fn check_as_body_of(&self, function: &FunctionDef) -> Result {
        self.check().map_err(|error| in_function(error, function))
    }

    fn spell_in_function(&mut self) -> Result {
        self.check()?;
        let mut ports = HashMap::new();
        for id in self.ids() {
            let mut names = Vec::new();
            for input in &self[id].inputs {
                let source = &self[input.node];
                names.push(if let Some(port) = source.port_names.get(&input.port) {
                    format!("{}:{port}", source.name)
                } else if source.role == Role::Argument {
                    source.name.clone()
                } else {
                    let ports = ports.entry(input.node).or_insert_with(|| Ports::of(source));
                    let Some((output, index)) = ports.as_ref().and_then(|all| all.name(input.port))
                    else {
                        return Err(
                            source.error(format_args!("has no name for output {}", input.port))
                        );
                    };
                    format!("{}:{output}:{index}", source.name)
                });
            }
            names.extend(self.control_names(id));
            self[id].def.input = names;
        }
        Ok(())
    }

    fn control_names(&self, id: NodeId) -> impl Iterator<Item = String> {
        self[id].controls.iter().map(|&source| format!("^{}", self[source].name))
    }
}

pub(super) fn in_function(error: Diagnostic, function: &FunctionDef) -> Diagnostic {
    error.note(&Loc::Unknown, format!("in the function `{}`", function.name()))
}
