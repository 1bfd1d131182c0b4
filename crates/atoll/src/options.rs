//! How a model is read.

use crate::error::{Error, Result};
use crate::message::Listener;
use atoll_dialect_device::DeviceName;
use atoll_graphdef::{Feed, Format, ImportOptions};
use atoll_ir_core::Registry;
use std::num::NonZeroUsize;

const OBJECT_GRAPH: &str = "--savedmodel-objectgraph-to-mlir";
const SIGNATURE_DEFS: &str = "--savedmodel-signaturedefs-to-mlir";

/// How a model is read. Whatever is left empty is worked out from the file. An option that cannot
/// have an effect on the file is an error.
#[derive(Clone)]
pub struct OpenOptions {
    /// The devices of the system, such as `/job:worker/replica:0/task:0/device:TPU:0`.
    pub devices: Vec<String>,
    /// The tags of the MetaGraph to read from a SavedModel.
    pub tags: Vec<String>,
    /// The signature or the exported function to read from a SavedModel or a MetaGraph.
    pub signature: Option<String>,
    /// The module to read from a file of several dumps, counted from 1.
    pub dump: Option<NonZeroUsize>,
    /// The tensors of a graph that become arguments.
    pub feeds: Vec<Feed>,
    /// The tensors of a graph that become results, each as `node` or `node:1`.
    pub fetches: Vec<String>,
    /// The nodes of a graph that must run.
    pub control_outputs: Vec<String>,
    /// Whether `_Arg` and `_Retval` nodes give the arguments and results.
    pub as_function: bool,
    /// Whether to leave out the nodes that no output needs.
    pub prune: bool,
    /// Whether to read as `tf-mlir-translate` does: the file is a graph, and has only the arguments,
    /// results and control outputs that are given here. Of a TFLite model, the module says no more
    /// than TensorFlow's does.
    pub literal: bool,
    /// Whether to turn TensorFlow 1's conditionals and loops into `If` and `While`.
    pub upgrade_legacy: bool,
    /// Whether to infer shapes after reading.
    pub infer_shapes: bool,
    /// Whether to read the objects of a SavedModel as TensorFlow does: its variables become global
    /// tensors, and its functions are exported.
    pub object_graph: bool,
    /// Whether to read the signatures of a SavedModel as TensorFlow does, with their variables as
    /// global tensors.
    pub signature_defs: bool,
    /// In either of those ways, what to export, if not all.
    pub exported_names: Vec<String>,
    /// With `signature_defs`, whether the session initializer gives the variables their values instead.
    pub variables_in_initializers: bool,
    /// The dialects that the model may use.
    pub registry: Registry,
    /// What takes the notes and warnings of every job on the model.
    pub listener: Listener,
}

impl Default for OpenOptions {
    fn default() -> OpenOptions {
        OpenOptions {
            devices: Vec::new(),
            tags: Vec::new(),
            signature: None,
            dump: None,
            feeds: Vec::new(),
            fetches: Vec::new(),
            control_outputs: Vec::new(),
            as_function: false,
            prune: false,
            literal: false,
            upgrade_legacy: false,
            infer_shapes: false,
            object_graph: false,
            signature_defs: false,
            exported_names: Vec::new(),
            variables_in_initializers: false,
            registry: atoll_passes::registry(),
            listener: Listener::default(),
        }
    }
}

impl OpenOptions {
    /// Refuses the options that mean nothing for the file called `name`. It holds a message in
    /// `format`, or else MLIR.
    pub(crate) fn check(&self, name: &str, format: Option<Format>) -> Result {
        self.check_as(name, format, "MLIR")
    }

    /// The same for a file that is `otherwise` if it has no `format`.
    pub(crate) fn check_as(&self, name: &str, format: Option<Format>, otherwise: &str) -> Result {
        if let Some(device) = self.devices.iter().find(|name| DeviceName::parse(name).is_none()) {
            return Err(Error::usage(format!(
                "`{device}` is no device; a name looks like /job:worker/replica:0/task:0/device:TPU:0"
            )));
        }
        let is_graph = format.is_some();
        let has_tags = matches!(format, Some(Format::MetaGraph | Format::SavedModel));
        let rules = [
            ("--tags", !self.tags.is_empty(), has_tags),
            ("--signature", self.signature.is_some(), has_tags),
            ("--dump", self.dump.is_some(), !is_graph),
            ("--tf-input-arrays", !self.feeds.is_empty(), is_graph),
            ("--tf-output-arrays", !self.fetches.is_empty(), is_graph),
            ("--tf-control-output-arrays", !self.control_outputs.is_empty(), is_graph),
            ("--tf-graph-as-function", self.as_function, is_graph),
            ("--tf-prune-unused-nodes", self.prune, is_graph),
            (OBJECT_GRAPH, self.object_graph, format == Some(Format::SavedModel)),
            (SIGNATURE_DEFS, self.signature_defs, format == Some(Format::SavedModel)),
        ];
        for (flag, is_given, applies) in rules {
            if is_given && !applies {
                let kind = format.map_or(otherwise.into(), |format| format!("a {}", format.name()));
                return Err(Error::usage(format!("{flag} has no effect: {name} is {kind}")));
            }
        }
        if self.signature.is_some() && self.gives_boundary() {
            return Err(Error::usage(
                "--signature has no effect where flags give the inputs or the outputs; give one or the other",
            ));
        }
        self.check_import()
    }

    /// Refuses what has no effect with or without TensorFlow's ways to read a SavedModel.
    fn check_import(&self) -> Result {
        let is_chosen = self.object_graph || self.signature_defs;
        let chooses_part =
            self.gives_boundary() || self.signature.is_some() || !self.control_outputs.is_empty();
        Err(Error::usage(if self.object_graph && self.signature_defs {
            format!("give {OBJECT_GRAPH} or {SIGNATURE_DEFS}, and not both")
        } else if is_chosen && (chooses_part || self.literal) {
            format!(
                "with {OBJECT_GRAPH} or {SIGNATURE_DEFS}, only --tf-savedmodel-exported-names chooses what to read"
            )
        } else if !is_chosen && !self.exported_names.is_empty() {
            format!(
                "--tf-savedmodel-exported-names has no effect without {OBJECT_GRAPH} or {SIGNATURE_DEFS}"
            )
        } else if !self.signature_defs && self.variables_in_initializers {
            format!("--tf-include-variables-in-initializers has no effect without {SIGNATURE_DEFS}")
        } else {
            return Ok(());
        }))
    }

    fn gives_boundary(&self) -> bool {
        self.as_function || !self.feeds.is_empty() || !self.fetches.is_empty()
    }

    /// Whether what is read is something else than the file's graph as it stands.
    pub(crate) fn changes_graph(&self) -> bool {
        self.gives_boundary()
            || self.signature.is_some()
            || !self.control_outputs.is_empty()
            || self.prune
            || self.upgrade_legacy
            || self.infer_shapes
    }

    pub(crate) fn for_import(&self) -> ImportOptions {
        let mut options = ImportOptions::default();
        options.feeds.clone_from(&self.feeds);
        options.fetches.clone_from(&self.fetches);
        options.control_outputs.clone_from(&self.control_outputs);
        options.as_function = self.as_function;
        options.prune = self.prune;
        options.infer = !self.literal;
        options.tags.clone_from(&self.tags);
        options.signature.clone_from(&self.signature);
        options
    }
}
