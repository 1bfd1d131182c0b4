//! Makes one self-contained graph of a model and its weights.
//!
//! A session that loads a model runs its restore op and then its init op. What these would put in
//! each variable takes the variable's place, and what they would do to a table is done before each
//! use of it.

mod assets;
mod boundary;
mod inline;
mod named_tables;
mod setup;
mod tables;
mod tidy;
mod values;
pub(crate) mod variables;
mod weights;

pub use variables::Variables;

use crate::checkpoint::Checkpoint;
use crate::file::GraphFile;
use crate::graph::origins::Origins;
use crate::graph::program::{MAIN, Program};
use crate::import::ImportOptions;
use crate::meta::DEFAULT_SIGNATURE;
use atoll_ir_core::Result;
use atoll_proto::GraphDef;
use std::borrow::Cow;
use std::io;

/// What is stored beside a graph.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    /// The values of the variables, if there is a checkpoint.
    pub checkpoint: Option<&'a Checkpoint>,
    /// Gives the content of the asset with this file name.
    pub read_asset: &'a dyn Fn(&str) -> io::Result<Vec<u8>>,
}

/// What [`GraphFile::freeze`] makes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frozen {
    /// The GraphDef. As a MetaGraph or as a module, it has the signature `serving_default`.
    pub file: GraphFile,
    /// Each input's key in the signature, and the tensor to feed.
    pub feeds: Vec<(String, String)>,
    /// Each output's key in the signature, and the tensor to fetch.
    pub fetches: Vec<(String, String)>,
}

impl GraphFile {
    /// The part of the graph that `part` chooses, by signature or by fetches, with constants for its
    /// variables and with tables that fill themselves. It must not write either.
    pub fn freeze(mut self, part: &ImportOptions, stored: Stored<'_>) -> Result<Frozen> {
        if let Cow::Owned(exported) = self.with_exports(part, false)? {
            self = exported;
        }
        let mut meta = std::mem::take(self.meta_graph_mut(&part.tags)?);
        crate::versions::check(&meta.graph_def.versions)?;
        crate::library::drop_unused(meta.graph_def.get_or_insert_default());
        let mut program = Program::take(&mut meta)?;

        let graph = &mut program[MAIN].body;
        let boundary = boundary::cut(graph, &meta, part)?;
        let steps = setup::Steps::of(graph, &meta)?;
        let assets = assets::mark(graph, &meta);
        graph.prune(boundary.nodes().chain(steps.nodes()));
        let mut scaffolding = inline::inline_calls(&mut program)?;
        scaffolding.extend(named_tables::merge(&mut program)?);

        let origins = Origins::of(&program)?;
        let graph = &mut program[MAIN].body;
        let setup = setup::take_over(graph, &origins, &steps, &boundary)?;
        graph.prune(boundary.nodes());
        scaffolding.extend(values::replace_handles(&mut program, &origins, &setup.resources)?);
        scaffolding.extend(setup.resources.handles.keys());

        let graph = &mut program[MAIN].body;
        tidy::simplify(graph, &scaffolding)?;
        assets::embed(graph, &assets, stored.read_asset)?;
        graph.prune(boundary.nodes());
        assets::expect_unused(graph, &assets)?;
        // The weights take the memory that the unused functions give back.
        tidy::prune_library(&mut program);
        let graph = &mut program[MAIN].body;
        weights::read(graph, &setup.weights, stored.checkpoint)?;
        let (feeds, fetches, signature) = boundary.name(graph);

        program.put_back(&mut meta)?;
        let old = meta.graph_def.take().unwrap_or_default();
        let mut graph = GraphDef { node: old.node, versions: old.versions, ..GraphDef::default() };
        graph.library.get_or_insert_default().function =
            old.library.into_option().unwrap_or_default().function;
        let mut file = GraphFile::from(graph);
        file.meta_graph_mut(&[])?.signature_def.insert(DEFAULT_SIGNATURE.into(), signature);
        Ok(Frozen { file, feeds, fetches })
    }
}
