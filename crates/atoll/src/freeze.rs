//! Makes one self-contained graph of a model and its weights.

use crate::error::{Error, Result};
use crate::model::{Content, Model};
use crate::options::OpenOptions;
use crate::origin::Origin;
use crate::weights;
use atoll_graphdef::Stored;
use std::cell::Cell;
use std::path::PathBuf;

/// How [`Model::freeze`] works.
#[derive(Clone, Debug, Default)]
pub struct FreezeOptions {
    /// The checkpoint to take the weights from, if not the model's own: its prefix or its `.index`.
    pub checkpoint: Option<PathBuf>,
}

impl Model {
    /// The GraphDef of one signature, or of the outputs that the model was opened with. Its weights
    /// are constants, and its tables fill themselves. A note names what to feed and to fetch.
    pub fn freeze(self, options: &FreezeOptions) -> Result<Model> {
        expect_effect(&self.origin.options)?;
        let (file, mut origin) = self.into_graph_file()?;
        let checkpoint =
            weights::open_checkpoint(&file, &mut origin, options.checkpoint.as_deref())?;
        let (assets, mode) = (weights::assets_folder(&file, &origin), Cell::new(origin.mode));
        let read_asset = |name: &str| weights::read_asset(assets.as_deref(), name, &mode);
        let stored = Stored { checkpoint: checkpoint.as_ref(), read_asset: &read_asset };
        let frozen = file.freeze(&origin.options.for_import(), stored);
        let frozen = frozen.map_err(|error| origin.reject(error))?;
        origin.note(format!("feed {}; fetch {}", list(&frozen.feeds), list(&frozen.fetches)));

        // What chose the part of the graph has done its work.
        let OpenOptions { devices, registry, listener, .. } = origin.options;
        let options = OpenOptions { devices, registry, listener, ..OpenOptions::default() };
        let origin = Origin { options, mode: mode.get(), saved_model: None, ..origin };
        Ok(Model { content: Content::Converted(frozen.file), origin })
    }
}

fn expect_effect(options: &OpenOptions) -> Result {
    let flags = [
        ("--tf-graph-as-function", options.as_function),
        ("--tf-upgrade-legacy", options.upgrade_legacy),
        ("--tf-enable-shape-inference-on-import", options.infer_shapes),
        ("--savedmodel-objectgraph-to-mlir", options.object_graph),
        ("--savedmodel-signaturedefs-to-mlir", options.signature_defs),
    ];
    match flags.into_iter().find(|&(_, is_given)| is_given) {
        Some((flag, _)) => Err(Error::usage(format!("{flag} has no effect on freezing"))),
        None => Ok(()),
    }
}

fn list(tensors: &[(String, String)]) -> String {
    let item = |(key, tensor): &(String, String)| match tensor.strip_suffix(":0") {
        Some(node) if node != key => format!("{tensor} for `{}`", key.escape_debug()),
        _ => tensor.clone(),
    };
    if tensors.is_empty() {
        "nothing".into()
    } else {
        Vec::from_iter(tensors.iter().map(item)).join(", ")
    }
}
