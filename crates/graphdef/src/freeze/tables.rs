//! Makes the init op fill a model's tables from constants, so that loading it reads no file.

use super::boundary::Boundary;
use super::{assets, inline, setup, tidy, values, weights};
use crate::checkpoint::Checkpoint;
use crate::file::GraphFile;
use crate::graph::Output;
use crate::graph::origins::Origins;
use crate::graph::program::{MAIN, Program};
use crate::meta::set_init_ops;
use crate::saved_model::loading::replace_init;
use atoll_ir_core::prelude::*;
use atoll_proto::{MetaGraphDef, NodeDef};
use std::io;

impl GraphFile {
    /// Whether the MetaGraph with these `tags` has a table whose content is in its checkpoint or in an
    /// asset.
    pub fn has_stored_tables(&self, tags: &[String]) -> bool {
        let is_mutable =
            |node: &NodeDef| node.op.starts_with("Mutable") && node.op.contains("HashTable");
        self.meta_graph(tags).is_ok_and(|meta| {
            !meta.assets().is_empty() || meta.graph_def.node.iter().any(is_mutable)
        })
    }

    /// Gives the MetaGraph with these `tags` an init op that puts into each table what loading would. It
    /// is left as it is if its own also sets a variable to anything but the path of an asset.
    pub fn embed_tables(
        &mut self,
        tags: &[String],
        checkpoint: Option<&Checkpoint>,
        read_asset: &dyn Fn(&str) -> io::Result<Vec<u8>>,
    ) -> Result {
        let meta = self.meta_graph_mut(tags)?;
        if let Some(filling) = filling(meta.clone(), checkpoint, read_asset)? {
            replace_init(meta, &filling)?;
        }
        Ok(())
    }
}

/// A model that has only an init op, which fills the tables of `meta`.
fn filling(
    mut meta: MetaGraphDef,
    checkpoint: Option<&Checkpoint>,
    read_asset: &dyn Fn(&str) -> io::Result<Vec<u8>>,
) -> Result<Option<MetaGraphDef>> {
    let mut program = Program::take(&mut meta)?;
    let steps = setup::Steps::of(&program[MAIN].body, &meta)?;
    let assets = assets::mark(&program[MAIN].body, &meta);
    program[MAIN].body.prune(steps.nodes());
    let mut scaffolding = inline::inline_calls(&mut program)?;
    let origins = Origins::of(&program)?;
    let setup = setup::take_over(&mut program[MAIN].body, &origins, &steps, &Boundary::default())?;

    let restored: HashSet<String> =
        setup.weights.iter().filter_map(|it| it.owner.as_ref()).map(weights::shared_name).collect();
    let is_loaded = |(name, value): &(String, Option<Output>)| {
        restored.contains(name) || value.is_some_and(|value| assets.contains_key(&value.node))
    };
    if !setup.values.iter().all(is_loaded) {
        return Ok(None);
    }
    let mut fillers = Vec::from_iter(setup.resources.fillers.iter().copied());
    fillers.sort_unstable();
    program[MAIN].body.prune(fillers.iter().copied());
    scaffolding.extend(values::replace_handles(&mut program, &origins, &setup.resources)?);
    scaffolding.extend(setup.resources.handles.keys());

    let graph = &mut program[MAIN].body;
    tidy::simplify(graph, &scaffolding)?;
    assets::embed(graph, &assets, read_asset)?;
    graph.prune(fillers.iter().copied());
    weights::read(graph, &setup.weights, checkpoint)?;
    let names = fillers.iter().map(|&id| graph[id].name.clone()).collect();
    program.put_back(&mut meta)?;
    let mut filling = MetaGraphDef { graph_def: meta.graph_def, ..MetaGraphDef::default() };
    set_init_ops(&mut filling, names);
    Ok(Some(filling))
}
