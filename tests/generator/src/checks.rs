//! What must hold on any input, for the `atoll-stress` command and the fuzz targets.

use atoll_graphdef::{Encoding, ExportOptions, GraphFile, ImportOptions};
use atoll_ir_core::{Diagnostic, Loc, Module, PrintOptions, parse_module};
use atoll_passes::{Catalog, Pipeline, Runner};

/// A broken promise, in words.
pub type Fault = String;

/// Every pass and every named pipeline, with its flag.
pub fn all_pipelines() -> Vec<(String, Pipeline)> {
    let catalog = Catalog::new();
    let passes = catalog.passes().iter().map(|&pass| (pass.name().to_owned(), Pipeline::of(pass)));
    passes
        .chain(catalog.pipelines().iter().map(|named| (named.name().to_owned(), named.build())))
        .collect()
}

/// The module in `bytes`, be it MLIR or a graph, if it verifies.
pub fn load(bytes: &[u8]) -> Result<Module, Diagnostic> {
    let registry = atoll_passes::registry().allow_unregistered(true);
    let mut options = ImportOptions::default();
    options.infer = true;
    let module = match atoll_graphdef::detect(bytes) {
        Some(_) => {
            atoll_graphdef::import(
                &GraphFile::read(bytes.to_vec().into(), "input")?,
                &options,
                &registry,
            )?
            .module
        }
        None => parse_module(bytes, "input", &registry)?,
    };
    module.verify().map(|()| module)
}

/// Runs `pipeline` as `atoll opt` does. It must give a module that verifies and reads back, or a
/// located error. The IR's own bookkeeping must hold either way.
pub fn check_run(pipeline: &Pipeline, input: &Module) -> Result<(), Fault> {
    let (mut module, mut changes) = (input.clone(), Changes(false));
    let runner = Runner::new().verify_each(true).self_check_each(true);
    match runner.run_observed(pipeline, &mut module, &mut changes) {
        Ok(()) if changes.0 => check_text(&module),
        Ok(()) => Ok(()),
        Err(error) if error.message().contains("internal error") => Err(error.to_string()),
        Err(error) if error.to_string().contains("this is in the output of") => {
            Err(format!("the output does not verify: {}\n{error}", error.message()))
        }
        Err(error) if is_located(error.loc()) || lacks_locations(input) => Ok(()),
        Err(error) => Err(format!("no location: {error}")),
    }
}

/// Checks that `module` prints as text that is read back as the same module.
pub fn check_text(module: &Module) -> Result<(), Fault> {
    let read = |text: &[u8]| {
        parse_module(text, "output", module.registry())
            .and_then(|again| again.verify().map(|()| again))
    };
    let mut print: fn(&Module) -> Vec<u8> = |module| module.to_text(&PrintOptions::default());
    let mut again = read(&print(module));
    // As in TensorFlow, the short forms of a few ops give one type for values whose types differ.
    if again.as_ref().is_err_and(|error| error.message().contains("but has the type")) {
        print = generic;
        again = read(&print(module));
    }
    let again = again.map_err(|error| format!("the output cannot be read: {error}"))?;
    if print(&again) == print(module) {
        Ok(())
    } else {
        Err("the output changes when it is read and written again".into())
    }
}

/// Checks that the parser's templates change nothing in `text`. A comment at the end of each line
/// keeps it from making any.
pub fn check_templates(text: &[u8]) -> Result<(), Fault> {
    const END: &str = " // no template\n";
    let Ok(text) = str::from_utf8(text) else { return Ok(()) };
    let registry = atoll_passes::registry().allow_unregistered(true);
    let read = |text: &str| {
        let module = parse_module(text.as_bytes(), "input", &registry).ok()?;
        let mut options = PrintOptions::default();
        (options.generic, options.debug_info) = (true, true);
        // What is carried through as text keeps its comments.
        let printed = String::from_utf8_lossy(&module.to_text(&options)).replace(END, "\n");
        Some((printed, module.verify().is_ok()))
    };
    if read(text) == read(&text.replace('\n', END)) {
        Ok(())
    } else {
        Err("lines that repeat are not read as they would be alone".into())
    }
}

/// The text of `module` in generic form.
pub fn generic(module: &Module) -> Vec<u8> {
    let mut options = PrintOptions::default();
    options.generic = true;
    module.to_text(&options)
}

/// Imports `bytes` in each way. A module that verifies must read back, and may be exported.
pub fn check_import(bytes: &[u8]) -> Result<(), Fault> {
    let Ok(file) = GraphFile::read(bytes.to_vec().into(), "input") else { return Ok(()) };
    // An attribute is checked only when it is read, so a damaged one has no text.
    let _ = file.to_bytes(Encoding::Text);
    for (infer, as_function) in [(true, false), (false, false), (false, true)] {
        let mut options = ImportOptions::default();
        (options.infer, options.as_function) = (infer, as_function);
        let Ok(imported) = atoll_graphdef::import(&file, &options, &atoll_passes::registry())
        else {
            continue;
        };
        imported.module.self_check().map_err(|error| error.to_string())?;
        if infer && imported.module.verify().is_ok() {
            check_text(&imported.module)?;
            try_export(&imported.module);
        }
    }
    Ok(())
}

/// Exports `module` in both encodings. Only a panic is a fault.
pub fn try_export(module: &Module) {
    if let Ok(file) = atoll_graphdef::export(module, &ExportOptions::default()) {
        let _ = (file.to_bytes(Encoding::Binary), file.to_bytes(Encoding::Text));
    }
}

/// Whether `module` has an op that no error could point at.
fn lacks_locations(module: &Module) -> bool {
    let mut bodies = module.bodies().map(|(_, ir)| ir).chain([module.top()]);
    bodies.any(|ir| ir.walk(ir.root()).any(|op| !is_located(ir.loc(op))))
}

fn is_located(loc: &Loc) -> bool {
    loc.position().is_some() || loc.node_name().is_some()
}

struct Changes(bool);

impl atoll_passes::Observer for Changes {
    fn after(
        &mut self,
        _: &atoll_passes::Invocation,
        _: &Module,
        _: std::time::Duration,
        changed: bool,
    ) {
        self.0 |= changed;
    }
}
