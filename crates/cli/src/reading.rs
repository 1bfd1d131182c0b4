//! The flags that say how a model is read.

use crate::terminal;
use atoll::{Error, Feed, OpenOptions, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading a model")]
#[group(skip)]
pub(crate) struct Flags {
    /// The devices of the system, with commas between
    #[arg(long, visible_alias = "tf-devices", value_name = "A,B", value_delimiter = ',')]
    devices: Vec<String>,
    /// The tags of the MetaGraph to read from a SavedModel
    #[arg(long, visible_alias = "tf-savedmodel-tags", value_name = "A,B", value_delimiter = ',')]
    tags: Vec<String>,
    /// The signature or the exported function to read from a SavedModel or a MetaGraph
    #[arg(long, value_name = "NAME")]
    signature: Option<String>,
    /// The module to read from a file of several dumps, counted from 1
    #[arg(long, value_name = "N")]
    dump: Option<std::num::NonZeroUsize>,
    /// The tensors that become arguments
    #[arg(long, value_name = "A,B:1")]
    tf_input_arrays: Option<String>,
    /// Their types, such as DT_FLOAT,DT_RESOURCE(2,3:DT_INT32)
    #[arg(long, value_name = "TYPES")]
    tf_input_data_types: Option<String>,
    /// Their shapes, such as 8,?:* for a matrix and a tensor of any rank
    #[arg(long, value_name = "SHAPES", allow_hyphen_values = true)]
    tf_input_shapes: Option<String>,
    /// The tensors that become results
    #[arg(long, value_name = "A,B:1", value_delimiter = ',')]
    tf_output_arrays: Vec<String>,
    /// The nodes that must run
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    tf_control_output_arrays: Vec<String>,
    /// Take the arguments and results from _Arg and _Retval nodes
    #[arg(long)]
    tf_graph_as_function: bool,
    /// Leave out the nodes that no output needs
    #[arg(long)]
    tf_prune_unused_nodes: bool,
    /// Turn TensorFlow 1's conditionals and loops into If and While
    #[arg(long)]
    tf_upgrade_legacy: bool,
    /// Infer shapes after reading
    #[arg(long)]
    tf_enable_shape_inference_on_import: bool,
    /// Read a SavedModel's variables and functions as TensorFlow does
    #[arg(long)]
    savedmodel_objectgraph_to_mlir: bool,
    /// Read a SavedModel's signatures and their variables as TensorFlow does
    #[arg(long)]
    savedmodel_signaturedefs_to_mlir: bool,
    /// With either of those two, what to export
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    tf_savedmodel_exported_names: Vec<String>,
    /// With the second, set the variables in the session initializer
    #[arg(long)]
    tf_include_variables_in_initializers: bool,
}

impl Flags {
    pub(crate) fn options(&self, allows_any_dialect: bool) -> Result<OpenOptions> {
        let [tensors, types, shapes] =
            [&self.tf_input_arrays, &self.tf_input_data_types, &self.tf_input_shapes]
                .map(|flag| flag.as_deref().unwrap_or_default());
        let names = |list: &[String]| list.iter().filter(|it| !it.is_empty()).cloned().collect();
        Ok(OpenOptions {
            devices: self.devices.clone(),
            tags: self.tags.clone(),
            signature: self.signature.clone(),
            dump: self.dump,
            feeds: Feed::parse_list(tensors, types, shapes).map_err(Error::usage)?,
            fetches: names(&self.tf_output_arrays),
            control_outputs: names(&self.tf_control_output_arrays),
            as_function: self.tf_graph_as_function,
            prune: self.tf_prune_unused_nodes,
            literal: false,
            upgrade_legacy: self.tf_upgrade_legacy,
            infer_shapes: self.tf_enable_shape_inference_on_import,
            object_graph: self.savedmodel_objectgraph_to_mlir,
            signature_defs: self.savedmodel_signaturedefs_to_mlir,
            exported_names: names(&self.tf_savedmodel_exported_names),
            variables_in_initializers: self.tf_include_variables_in_initializers,
            registry: atoll::passes::registry().allow_unregistered(allows_any_dialect),
            listener: terminal::listener(),
        })
    }
}
