//! What each variable holds once the model has been loaded.

use super::boundary::Boundary;
use super::weights::{self, Weight};
use super::{assets, inline, setup};
use crate::checkpoint::Checkpoint;
use crate::file::GraphFile;
use crate::graph::origins::Origins;
use crate::graph::program::{MAIN, Program};
use crate::graph::{Graph, Node, Output};
use crate::value;
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;
use atoll_proto::MetaGraphDef;
use rayon::prelude::*;
use std::path::Path;

/// Where the value of each variable comes from, by the name under which it is shared. No value is
/// read before it is asked for.
pub struct Variables(IndexMap<String, Source>);

enum Source {
    /// A tensor of the checkpoint, and the node of the variable.
    Stored(Box<Weight>, Box<Node>),
    Constant(Attr),
    /// The path of the asset with this file name.
    Asset(String),
    /// Only running the init op would tell.
    Computed,
}

impl Variables {
    /// Follows what the restore op and the init op of `meta` do.
    pub fn of(meta: &MetaGraphDef) -> Result<Variables> {
        let mut meta = meta.clone();
        crate::library::drop_unused(meta.graph_def.get_or_insert_default());
        let mut program = Program::take(&mut meta)?;
        let steps = setup::Steps::of(&program[MAIN].body, &meta)?;
        let assets = assets::mark(&program[MAIN].body, &meta);
        program[MAIN].body.prune(steps.nodes());
        inline::inline_calls(&mut program)?;
        let origins = Origins::of(&program)?;
        let graph = &mut program[MAIN].body;
        let setup = setup::take_over(graph, &origins, &steps, &Boundary::default())?;

        let source = |value: Output| match assets.get(&value.node) {
            Some(file) => Some(Source::Asset(file.clone())),
            None => constant(graph, &origins, value).map(Source::Constant),
        };
        let mut sources = IndexMap::default();
        for (name, value) in setup.values {
            sources.insert(name, value.and_then(source).unwrap_or(Source::Computed));
        }
        for mut weight in setup.weights {
            if let Some(owner) = weight.owner.take() {
                sources.insert(
                    weights::shared_name(&owner),
                    Source::Stored(weight.into(), owner.into()),
                );
            }
        }
        Ok(Variables(sources))
    }

    /// Whether loading gives the variable a value that only running the model would tell.
    pub fn is_computed(&self, name: &str) -> bool {
        matches!(self.0.get(name), Some(Source::Computed))
    }

    /// The value of the variable, if loading gives it one that is not computed. Its elements share the
    /// bytes that are read. `assets` is the folder of the model's assets.
    pub fn value(
        &self,
        name: &str,
        checkpoint: Option<&Checkpoint>,
        assets: &Path,
    ) -> Result<Option<Attr>> {
        Ok(match self.0.get(name) {
            Some(Source::Stored(weight, node)) => {
                let stored = weights::read_one(weight, node, checkpoint)?;
                Some(value::convert(&stored).map_err(|problem| node.error(problem))?)
            }
            Some(Source::Constant(value)) => Some(value.clone()),
            Some(Source::Asset(file)) => {
                let path = assets.join(file).as_os_str().as_encoded_bytes().into();
                Some(Dense::from_strings(Type::scalar(types::string()), [path]).into())
            }
            Some(Source::Computed) | None => None,
        })
    }

    /// Each variable that is restored: its key in the checkpoint, its shared name and its node's name.
    pub(crate) fn restored(&self) -> impl Iterator<Item = [&str; 3]> {
        self.0.iter().filter_map(|(name, source)| match source {
            Source::Stored(weight, node) => Some([&*weight.key, &**name, &*node.name]),
            _ => None,
        })
    }
}

impl GraphFile {
    /// The value that `checkpoint` holds for each variable of numbers or strings of the MetaGraph with
    /// these `tags`, by the variable's shared name.
    pub fn stored_variables(
        &self,
        tags: &[String],
        checkpoint: &Checkpoint,
    ) -> Result<Vec<(String, Dense)>> {
        let variables = Variables::of(self.meta_graph(tags)?)?;
        let names = Vec::from_iter(variables.restored().map(|[_, name, _]| name));
        // A few tensors are most of the bytes, so each is a task of its own.
        let tasks = names.par_iter().with_max_len(1);
        let read = tasks.map(|name| variables.value(name, Some(checkpoint), "".as_ref()));
        let mut values = Vec::new();
        for (&name, value) in names.iter().zip(read.collect::<Vec<_>>()) {
            if let Some(Attr::Dense(value)) = value? {
                values.push((name.to_owned(), value));
            }
        }
        Ok(values)
    }
}

/// The value of a constant, or of the `Fill` that TensorFlow writes for a large one.
fn constant(graph: &Graph, origins: &Origins, tensor: Output) -> Option<Attr> {
    let literal = |tensor: Output| {
        let node = &graph[origins.get(MAIN, tensor).node];
        if node.op == "Const" { node.attr("value") } else { None }
    };
    let ("Fill", &[sizes, filler]) = (&*graph[tensor.node].op, &graph[tensor.node].inputs[..])
    else {
        return literal(tensor);
    };
    let (sizes, filler) = (literal(sizes)?.as_dense()?.to_ints()?, literal(filler)?);
    let filler = filler.as_dense().filter(|filler| filler.shape().is_empty())?;
    if sizes.iter().any(|&size| size < 0) {
        return None;
    }
    let ty = Type::tensor(&sizes, filler.ty().element());
    ty.element_count().map(|_| Dense::filled(ty, filler).into())
}
