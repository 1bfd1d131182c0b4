//! Reads a SavedModel with its weights, in either of TensorFlow's two ways.

use crate::error::Result;
use crate::origin::Origin;
use crate::program::Program;
use crate::weights::{self, Computed};
use atoll_dialect_tf::Tf;
use atoll_graphdef::{GraphFile, import_object_graph, import_signatures};
use atoll_ir_core::Module;
use atoll_passes::{Pipeline, Runner, executor, pipelines, serving};

/// The tags of the MetaGraph that is read if there are several, and none is chosen.
const SERVE: &str = "serve";

/// The module of `file`, if the options ask for one of those ways.
pub(crate) fn as_tensorflow(file: &GraphFile, origin: &mut Origin) -> Result<Option<Program>> {
    if !origin.options.object_graph && !origin.options.signature_defs {
        return Ok(None);
    }
    if origin.options.tags.is_empty() && file.meta_graph(&[SERVE.into()]).is_ok() {
        origin.options.tags.push(SERVE.into());
    }
    let mut program = if origin.options.object_graph {
        objects(file, origin)?
    } else {
        signatures(file, origin)?
    };
    origin.report_warnings(&mut program.module);
    Ok(Some(program))
}

fn objects(file: &GraphFile, origin: &mut Origin) -> Result<Program> {
    let checkpoint = weights::open_checkpoint(file, origin, None)?;
    let options = &origin.options;
    let module = file.meta_graph(&options.tags).and_then(|meta| {
        import_object_graph(meta, checkpoint.as_ref(), &options.exported_names, &options.registry)
    });
    module
        .and_then(|module| Program::of_module(module, options))
        .map_err(|error| origin.reject(error))
}

fn signatures(file: &GraphFile, origin: &mut Origin) -> Result<Program> {
    let in_initializers = origin.options.variables_in_initializers;
    let computed = if in_initializers { Computed::Skip } else { Computed::Refuse };
    let values = weights::stored_values(file, origin, computed)?;
    let options = &origin.options;
    let import = || {
        let meta = file.meta_graph(&options.tags)?;
        let mut module = import_signatures(meta, &options.exported_names, &options.registry)?;
        module.verify_in_parallel()?;
        let pipeline = steps(pipelines::has_v1_control_flow(&module), in_initializers);
        let fills_tables = has_table_from_file(&module);
        Runner::new().with_values(Some(values)).run(&pipeline, &mut module)?;
        if fills_tables && !has_table_from_file(&module) {
            let warning = module
                .error("as in TensorFlow, the initializer no longer fills the tables from their assets")
                .help("give --tf-include-variables-in-initializers");
            module.top_mut().warn(warning.into_warning());
        }
        Program::of_module(module, options)
    };
    import().map_err(|error| origin.reject(error))
}

fn has_table_from_file(module: &Module) -> bool {
    module.contains(Tf::InitializeTableFromTextFileV2)
}

/// What TensorFlow does to the graphs of the signatures.
fn steps(has_v1_control_flow: bool, in_initializers: bool) -> Pipeline {
    let mut pipeline =
        if has_v1_control_flow { pipelines::FUNCTIONALIZE.build() } else { Pipeline::new() };
    let variables: &[_] = if in_initializers {
        &[&serving::READONLY_REFERENCES, &serving::INITIALIZE_VARIABLES]
    } else {
        &[
            &serving::REMOVE_INITIALIZER_VARS,
            &serving::READONLY_REFERENCES,
            &serving::LIFT_VARIABLES,
        ]
    };
    for &pass in [&executor::GRAPH_PRUNING, &executor::TO_FUNCTIONAL].iter().chain(variables) {
        pipeline.append(Pipeline::of(pass));
    }
    pipeline.append(pipelines::STANDARD.build());
    pipeline
}
