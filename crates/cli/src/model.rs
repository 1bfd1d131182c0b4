//! Loads a model in any format, and saves it in the one that the output's name asks for.

use crate::failure::{Failure, Outcome, say};
use crate::input::{Dump, Source, dumps};
use crate::{output, relay};
use atoll_dialect_device::DeviceName;
use atoll_dialect_tf::keys;
use atoll_graphdef::{Boundary, Encoding, ExportOptions, Feed, Format, ImportOptions};
use atoll_ir_core::{Attr, Item, Module, PrintOptions, Registry, Result};
use atoll_passes::{Pipeline, Runner, pipelines, tf};
use clap::builder::{ArgAction, BoolishValueParser};
use std::path::Path;

/// Below this many values, starting threads costs more than it saves.
const MIN_PARALLEL_VALUES: usize = 4000;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Reading a model")]
#[group(skip)]
pub struct Flags {
    /// The devices of the system, with commas between
    #[arg(long, visible_alias = "tf-devices", value_name = "A,B", value_parser = device, value_delimiter = ',')]
    devices: Vec<String>,
    /// The tags of the MetaGraph to read from a SavedModel
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    tags: Vec<String>,
    /// The signature to read from a SavedModel or a MetaGraph
    #[arg(long, value_name = "NAME")]
    signature: Option<String>,
    /// The module to read from a file of several dumps, counted from 1
    #[arg(long, value_name = "N")]
    dump: Option<std::num::NonZeroUsize>,
    /// The tensors that become arguments
    #[arg(long, value_name = "A,B:1", default_value = "", hide_default_value = true)]
    tf_input_arrays: String,
    /// Their types, such as DT_FLOAT,DT_RESOURCE(2,3:DT_INT32)
    #[arg(long, value_name = "TYPES", default_value = "", hide_default_value = true)]
    tf_input_data_types: String,
    /// Their shapes, such as 8,?:* for a matrix and a tensor of any rank
    #[arg(
        long,
        value_name = "SHAPES",
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    tf_input_shapes: String,
    /// The tensors that become results
    #[arg(long, value_name = "A,B:1", default_value = "", hide_default_value = true)]
    tf_output_arrays: String,
    /// The nodes that must run
    #[arg(long, value_name = "A,B", default_value = "", hide_default_value = true)]
    tf_control_output_arrays: String,
    /// Take the arguments and results from _Arg and _Retval nodes
    #[arg(long)]
    tf_graph_as_function: bool,
    /// Leave out the nodes that no output needs
    #[arg(long)]
    tf_prune_unused_nodes: bool,
    /// Infer shapes after reading
    #[arg(long)]
    tf_enable_shape_inference_on_import: bool,
    #[arg(long, hide = true)]
    tf_upgrade_legacy: bool,
}

/// Lets a switch also be written `--name=false`, as TensorFlow's tools do.
pub fn with_optional_value(arg: clap::Arg) -> clap::Arg {
    let is_tf_switch = arg.get_long().is_some_and(|name| name.starts_with("tf-"))
        && matches!(arg.get_action(), ArgAction::SetTrue);
    if !is_tf_switch {
        return arg;
    }
    let arg = arg.action(ArgAction::Set).num_args(0..=1).require_equals(true).value_name("BOOL");
    arg.value_parser(BoolishValueParser::new())
        .default_value("false")
        .default_missing_value("true")
        .hide_default_value(true)
        .hide_possible_values(true)
}

fn device(name: &str) -> std::result::Result<String, &'static str> {
    DeviceName::parse(name)
        .map(|_| name.to_owned())
        .ok_or("a device's name looks like /job:worker/replica:0/task:0/device:TPU:0")
}

/// A module, and what its file said of it that the module does not.
pub struct Model {
    pub module: Module,
    pub boundary: Boundary,
}

/// Reads modules as the flags say.
pub struct Loader<'a> {
    flags: &'a Flags,
    pub options: ImportOptions,
    pub registry: Registry,
    /// Whether the input is a graph, whatever it looks like.
    pub is_graph: bool,
    /// Whether a second thread may help.
    pub is_parallel: bool,
}

impl Flags {
    /// A loader that works out whatever the flags leave open.
    pub fn loader(&self) -> Outcome<Loader<'_>> {
        if self.tf_upgrade_legacy {
            return Err(Failure::Usage(
                "--tf-upgrade-legacy is not supported: Switch and Merge nodes are read as they are, not turned into If and While\n\
                 leave the flag out, or trace the model again with tf.compat.v1.enable_control_flow_v2()".into(),
            ));
        }
        let list = |text: &str| {
            text.split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect()
        };
        let mut options = ImportOptions::default();
        options.feeds = Feed::parse_list(
            &self.tf_input_arrays,
            &self.tf_input_data_types,
            &self.tf_input_shapes,
        )
        .map_err(Failure::Usage)?;
        options.fetches = list(&self.tf_output_arrays);
        options.control_outputs = list(&self.tf_control_output_arrays);
        options.as_function = self.tf_graph_as_function;
        options.prune = self.tf_prune_unused_nodes;
        options.infer = true;
        options.tags.clone_from(&self.tags);
        options.signature.clone_from(&self.signature);
        Ok(Loader {
            flags: self,
            options,
            registry: atoll_passes::registry(),
            is_graph: false,
            is_parallel: false,
        })
    }
}

impl Loader<'_> {
    /// Lets ops of unknown dialects through.
    pub fn with_any_dialect(self) -> Self {
        Loader { registry: self.registry.allow_unregistered(true), ..self }
    }

    /// Reads and verifies the input. Of several dumps it takes the first, and says so.
    pub fn load(&self, source: &Source) -> Outcome<Model> {
        // Text that starts and reads as one module holds no other dump, which saves a search.
        if source.bytes.starts_with(b"module")
            && self.flags.dump.is_none()
            && let Ok(model) = self.load_part(source, &source.bytes, 1)
            && !model.module.items().any(|item| matches!(item, Item::Module(..)))
        {
            return Ok(model);
        }
        let dumps = self.dumps(source)?;
        if let [first, _, ..] = &dumps[..] {
            say(format_args!(
                "note: {} holds {} dumps; reading the first, {}\n      give --dump N to choose another",
                source.name,
                dumps.len(),
                first.title.escape_ascii()
            ));
        }
        let (text, line) =
            dumps.first().map_or((&source.bytes[..], 1), |dump| (dump.text, dump.first_line));
        self.load_part(source, text, line).map_err(|error| source.reject(&error))
    }

    /// The dumps in the input, or the one that `--dump` chooses. None if it has no headers.
    pub fn dumps<'s>(&self, source: &'s Source) -> Outcome<Vec<Dump<'s>>> {
        let is_graph = self.is_graph || atoll_graphdef::detect(&source.bytes).is_some();
        let mut dumps = if is_graph { Vec::new() } else { dumps(&source.bytes) };
        let count = dumps.len().max(1);
        match self.flags.dump.map(usize::from) {
            Some(n) if n > count => {
                Err(Failure::Usage(format!("there is no dump {n}: {} holds {count}", source.name)))
            }
            Some(n) if count > 1 => Ok(vec![dumps.swap_remove(n - 1)]),
            _ => Ok(dumps),
        }
    }

    /// Reads and verifies `bytes`, a part of the input that starts at `first_line`.
    pub fn load_part(&self, source: &Source, bytes: &[u8], first_line: u32) -> Result<Model> {
        let (mut module, boundary) = if self.is_graph || atoll_graphdef::detect(bytes).is_some() {
            let imported = atoll_graphdef::import(
                &atoll_graphdef::GraphFile::read(bytes.to_vec().into(), &source.name)?,
                &self.options,
                &self.registry,
            )?;
            (imported.module, imported.boundary)
        } else {
            let parse = atoll_ir_core::parse_module_at;
            (parse(bytes, &source.name, first_line, &self.registry)?, Boundary::Arguments)
        };
        if self.is_parallel {
            module.verify_in_parallel()?
        } else {
            module.verify()?
        }
        if self.flags.tf_enable_shape_inference_on_import {
            Runner::new().run(&Pipeline::of(&tf::SHAPE_INFERENCE), &mut module)?;
        }
        if !self.flags.devices.is_empty() {
            module.set_attr(
                keys::DEVICES,
                Attr::array(self.flags.devices.iter().map(String::as_str)),
            );
        }
        Ok(Model { module, boundary })
    }
}

impl Model {
    /// Refuses modules that were joined into one file, on which the passes would do nothing.
    pub fn expect_one_module(&self) -> Result {
        let items: Vec<_> = self.module.items().collect();
        match &items[..] {
            [Item::Module(..), Item::Module(_, second), ..] if self.module.funcs().is_empty() => {
                Err(second.error("a second module starts here, and only one can be compiled").help(
                    "put the line `// -----// IR Dump NAME` above each, and choose one with `--dump N`",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Gives a model for TPUs that lists no devices those that it seems to need, and says so.
    pub fn assume_devices(&mut self) {
        if self.module.attrs().contains(keys::DEVICES) || !pipelines::is_for_tpu(&self.module) {
            return;
        }
        let devices = atoll_dialect_tpu::assumed_devices(&self.module);
        let tpus = Vec::from_iter(devices.iter().filter(|name| name.contains("/device:TPU:")));
        let assumed = match tpus[..] {
            [first, .., last] => format!("{} TPU cores, {first} to {last}", tpus.len()),
            _ => format!("one TPU core, {}", tpus.first().map_or("", |name| name)),
        };
        say(format_args!(
            "note: the model lists no devices; from its topology or replica count, assuming {assumed}\n      give --devices A,B,... to choose others"
        ));
        self.module.set_attr(keys::DEVICES, Attr::array(devices));
    }

    /// Writes the model to `path`, in the format that the extension stands for.
    pub fn save(&self, path: &Path, options: &PrintOptions, source: &Source) -> Outcome {
        match graph_format(path) {
            Some(format) => self.save_graph(path, format, source),
            None => output::write_to(path, &mut |sink| self.module.write_to(sink, options)),
        }
    }

    /// Whether a second thread pays, and text written to `path` can still be taken back.
    pub fn can_verify_while_saving(&self, path: &Path) -> bool {
        let values: usize = self.module.bodies().map(|(_, ir)| ir.value_count()).sum();
        values >= MIN_PARALLEL_VALUES && graph_format(path).is_none() && output::is_replaced(path)
    }

    /// Writes the module's text while another thread verifies it, and keeps the file only then.
    pub fn verify_and_save(&self, path: &Path, options: &PrintOptions, source: &Source) -> Outcome {
        let mut verdict = Ok(());
        let saved = output::write_to(path, &mut |sink| {
            let written;
            (written, verdict) = std::thread::scope(|scope| {
                let verdict = relay::beside(scope, || self.module.verify());
                let written =
                    relay::write_on_thread(sink, &|sink| self.module.write_to(sink, options));
                (written, verdict())
            });
            if verdict.is_ok() { written } else { Err(std::io::ErrorKind::InvalidData.into()) }
        });
        verdict.map_err(|error| source.reject(&error)).and(saved)
    }

    pub fn save_graph(
        &self,
        path: &Path,
        (format, encoding): (Format, Encoding),
        source: &Source,
    ) -> Outcome {
        let mut options = ExportOptions::default();
        (options.format, options.boundary) = (format, self.boundary);
        let file = atoll_graphdef::export(&self.module, &options)
            .map_err(|error| source.reject(&error))?;
        output::write_to(path, &mut |sink| file.write(encoding, sink))
    }
}

/// The format that the extension of `path` stands for, unless that is MLIR.
pub fn graph_format(path: &Path) -> Option<(Format, Encoding)> {
    Some(match path.extension()?.to_ascii_lowercase().to_str()? {
        "pb" | "graphdef" => (Format::GraphDef, Encoding::Binary),
        "pbtxt" | "textproto" | "txtpb" => (Format::GraphDef, Encoding::Text),
        "meta" => (Format::MetaGraph, Encoding::Binary),
        _ => return None,
    })
}
