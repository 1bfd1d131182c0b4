//! A model as a module: how it gets there from text or from a graph, and back to a graph.

use crate::options::OpenOptions;
use crate::origin::Origin;
use atoll_dialect_stablehlo::portable;
use atoll_dialect_tf::keys;
use atoll_dialect_tf::saved_model::{INITIALIZER_TYPE, SEMANTICS, is_exported};
use atoll_graphdef::{Boundary, ExportOptions, Format, GraphFile, ImportOptions, Session, graph};
use atoll_ir_core::{Attr, Body, Func, Item, Module, Result, bytecode};
use atoll_passes::{Pipeline, Runner, StoredValues, executor, pipelines, tf};

/// A module, and what its file said of it that the module does not.
#[derive(Clone)]
pub(crate) struct Program {
    pub(crate) module: Module,
    /// How to write it as the kind of graph that it was.
    pub(crate) export: ExportOptions,
    /// The MetaGraph that it was read from, whose saver and collections are written back with it.
    pub(crate) meta_graph: Option<GraphFile>,
    /// False after passes that nothing has checked. Saving then verifies while it writes.
    pub(crate) is_verified: bool,
    /// The values of its variables, for the passes that are about to run.
    pub(crate) values: Option<StoredValues>,
}

impl Program {
    /// Reads `text`, the part of the file called `name` that starts at `first_line`. It may
    /// also be bytecode.
    pub(crate) fn parse(
        text: &bytes::Bytes,
        name: &str,
        first_line: u32,
        options: &OpenOptions,
    ) -> Result<Program> {
        let module = if portable::version_of(text).is_some() {
            portable::read(text, name, &options.registry)?
        } else if bytecode::is_bytecode(text) {
            bytecode::read(text, name, &options.registry)?
        } else {
            atoll_ir_core::parse_module_at(text, name, first_line, &options.registry)?
        };
        let mut export = ExportOptions::default();
        export.boundary = Boundary::Arguments;
        Program::prepare(module, export, options)
    }

    /// Reads the part of `file` that `part` chooses.
    pub(crate) fn import(
        file: &GraphFile,
        part: &ImportOptions,
        options: &OpenOptions,
    ) -> Result<Program> {
        let imported =
            atoll_graphdef::import(&*file.with_exports(part, false)?, part, &options.registry)?;
        if imported.module.attrs().contains(SEMANTICS) && imported.module.bodies().all(is_internal)
        {
            options.listener.note("the model has no signature and no traced function");
        }
        let mut export = ExportOptions::default();
        let is_session =
            !imported.module.attrs().contains(SEMANTICS) && Session::is_meant(file, part);
        export.boundary = if is_session { Boundary::Session } else { imported.boundary };
        export.op_defs = imported.op_defs;
        let mut program = Program::prepare(imported.module, export, options)?;
        if file.format() == Format::MetaGraph {
            program.meta_graph = Some(file.clone());
        }
        Ok(program)
    }

    /// Reads what `options` choose of `file`, and else all that it exports.
    pub(crate) fn import_all(file: &GraphFile, options: &OpenOptions) -> Result<Program> {
        let part = options.for_import();
        Program::import(&*file.with_exports(&part, true)?, &part, options)
    }

    /// Reads the graph of a session, so that a call runs nothing that its outputs do not need.
    pub(crate) fn import_session(file: &GraphFile, options: &OpenOptions) -> Result<Program> {
        let mut part = options.for_import();
        let has_signatures = file.meta_graphs().iter().any(|meta| !meta.signature_def.is_empty());
        if is_open(file, options) && !(has_signatures && part.feeds.is_empty()) {
            // Its loops stay as they are too: all of a `While` would run, whatever is fetched of it.
            return Program::import_nodes(file, options);
        }
        part.prune = !part.fetches.is_empty() || !part.control_outputs.is_empty();
        let mut program = Program::import(file, &part, options)?;
        if pipelines::has_v1_control_flow(&program.module) {
            Runner::new().run(&pipelines::FUNCTIONALIZE.build(), &mut program.module)?;
            program.is_verified = false;
        }
        Ok(program)
    }

    /// Reads every node of `file` as it stands, with no arguments or results.
    pub(crate) fn import_nodes(file: &GraphFile, options: &OpenOptions) -> Result<Program> {
        let mut bare = file.clone();
        for meta in bare.meta_graphs_mut() {
            meta.signature_def.clear();
            meta.object_graph_def.take();
        }
        let mut program = Program::import(&bare, &ImportOptions::default(), options)?;
        if let Some(meta_graph) = &mut program.meta_graph {
            meta_graph.clone_from(file);
        }
        Ok(program)
    }

    /// A program that is no file's whole graph.
    pub(crate) fn of_module(module: Module, options: &OpenOptions) -> Result<Program> {
        Program::prepare(module, ExportOptions::default(), options)
    }

    fn prepare(
        mut module: Module,
        export: ExportOptions,
        options: &OpenOptions,
    ) -> Result<Program> {
        module.verify_in_parallel()?;
        if options.upgrade_legacy {
            Runner::new().run(&Pipeline::of(&executor::RAISE_CONTROL_FLOW), &mut module)?;
        }
        if options.infer_shapes {
            Runner::new().run(&Pipeline::of(&tf::SHAPE_INFERENCE), &mut module)?;
        }
        if !options.devices.is_empty() {
            module.set_attr(keys::DEVICES, Attr::array(options.devices.iter().map(String::as_str)));
        }
        Ok(Program { module, export, meta_graph: None, is_verified: true, values: None })
    }

    pub(crate) fn verify(&self) -> Result {
        if self.is_verified { Ok(()) } else { self.module.verify_in_parallel() }
    }

    /// This as a message in `format`, with what was around its graph if that has room for it.
    pub(crate) fn to_file(&self, format: Format) -> Result<GraphFile> {
        self.verify()?;
        let file = Program::to_graph(&self.module, &self.export, format)?;
        graph::check(file.graph(&[])?)?;
        match &self.meta_graph {
            Some(original) if format == Format::MetaGraph => original.with_graph_of(file),
            _ => Ok(file),
        }
    }

    /// `module`, which is this one or is made of it, as a message in `format`.
    pub(crate) fn to_graph(
        module: &Module,
        options: &ExportOptions,
        format: Format,
    ) -> Result<GraphFile> {
        let mut options = options.clone();
        options.format = format;
        atoll_graphdef::export(module, &options)
    }

    /// Gives the bridge what it needs: one module and, for TPUs, a list of devices.
    pub(crate) fn prepare_for_bridge(&mut self, origin: &Origin) -> Result {
        if atoll_dialect_lite::is_lite(&self.module) {
            let error =
                self.module.error("this is a TFLite model, and the job is one for TensorFlow's");
            return Err(error.help("give the model that it was made from; `partition`, `explain`, `view`, `opt` and `translate` take this one"));
        }
        self.expect_one_module()?;
        self.assume_devices(origin);
        Ok(())
    }

    /// Refuses modules that were joined into one file, on which the passes would do nothing.
    fn expect_one_module(&self) -> Result {
        let mut items = self.module.items();
        if let (Some(Item::Module(..)), Some(Item::Module(_, second))) =
            (items.next(), items.next())
            && self.module.funcs().is_empty()
        {
            return Err(second.error("a second module starts here, and only one can be compiled").help(
                "put the line `// -----// IR Dump NAME` above each, and choose one with `--dump N`",
            ));
        }
        Ok(())
    }

    /// Gives a model for TPUs that lists no devices those that it seems to need, and says so.
    fn assume_devices(&mut self, origin: &Origin) {
        if self.module.attrs().contains(keys::DEVICES) || !pipelines::is_for_tpu(&self.module) {
            return;
        }
        let devices = atoll_dialect_tpu::assumed_devices(&self.module);
        let tpus = Vec::from_iter(devices.iter().filter(|name| name.contains("/device:TPU:")));
        let assumed = match tpus[..] {
            [first, .., last] => format!("{} TPU cores, {first} to {last}", tpus.len()),
            _ => format!("one TPU core, {}", tpus.first().map_or("", |name| name)),
        };
        origin.note(format!(
            "the model lists no devices; from its topology or replica count, assuming {assumed}\n      give --devices A,B,... to choose others"
        ));
        self.module.set_attr(keys::DEVICES, Attr::array(devices));
    }
}

/// Whether no user of a saved model can call the function.
fn is_internal((_, ir): (Func, &Body)) -> bool {
    !is_exported(ir, ir.root()) || ir.has_attr(ir.root(), INITIALIZER_TYPE)
}

/// Whether no one function can stand for the graph of `file`, as nothing says what to run of it.
pub(crate) fn is_open(file: &GraphFile, options: &OpenOptions) -> bool {
    options.fetches.is_empty()
        && options.control_outputs.is_empty()
        && file.meta_graph(&options.tags).is_ok_and(Session::has_several_programs)
}
