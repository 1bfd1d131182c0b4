//! Runs the files under `tests/cases`, and compares each result with the snapshot beside it.
//!
//! A case is an MLIR file whose first line is `// RUN:` and the flags for `atoll opt`. Lines of
//! `// -----` divide it into independent modules. The snapshot holds the output of each, or its
//! error. Set `CASES` to run only the files whose path holds that text.

use atoll_ir_core::{PrintOptions, Result, parse_module_at};
use atoll_passes::{Catalog, Pipeline, Runner};
use std::path::{Path, PathBuf};
use std::{env, fs, panic};

const DIVIDER: &str = "// -----\n";

macro_rules! groups {
    ($($group:ident)*) => {$(
        #[test]
        fn $group() {
            run_group(stringify!($group));
        }
    )*};
}

groups!(syntax verify generic executor device tpu tf optimize serving stablehlo lite partition pipelines);

fn run_group(group: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(group);
    let filter = env::var("CASES").unwrap_or_default();
    let mut failed: Vec<PathBuf> =
        fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    failed.retain(|path| path.extension().is_some_and(|extension| extension == "mlir"));
    assert!(!failed.is_empty(), "no cases in {}", folder.display());
    failed.sort();
    failed.retain(|path| {
        path.to_string_lossy().contains(&filter) && panic::catch_unwind(|| run_case(path)).is_err()
    });
    assert!(failed.is_empty(), "failed: {failed:#?}");
}

fn run_case(path: &Path) {
    let text = fs::read_to_string(path).unwrap();
    let flags = text
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("// RUN:"))
        .expect("a `// RUN:` line");
    let file = path.file_name().unwrap().to_str().unwrap();
    let (mut line, mut outputs) = (1, Vec::new());
    for part in text.split(DIVIDER) {
        outputs
            .push(run_part(part, file, line, flags).unwrap_or_else(|error| format!("{error}\n")));
        line += part.lines().count() as u32 + 1;
    }
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(path.parent().unwrap());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings
        .bind(|| insta::assert_snapshot!(file.trim_end_matches(".mlir"), outputs.join(DIVIDER)));
}

fn run_part(text: &str, file: &str, line: u32, flags: &str) -> Result<String> {
    let (catalog, mut registry) = (Catalog::new(), atoll_passes::registry());
    let (mut pipeline, mut options) = (Pipeline::new(), PrintOptions::default());
    for flag in flags.split(" --").skip(1) {
        match flag.trim().split_once('=').unwrap_or((flag.trim(), "")) {
            ("allow-unregistered-dialect", _) => registry = registry.allow_unregistered(true),
            ("mlir-print-op-generic", _) => options.generic = true,
            ("mlir-print-debuginfo", _) => options.debug_info = true,
            ("mlir-print-local-scope", _) => options.local_scope = true,
            ("pass-pipeline", text) => pipeline.append(catalog.parse(text).unwrap()),
            (name, settings) => pipeline.append(catalog.lookup(name, settings).unwrap()),
        }
    }
    let mut module = parse_module_at(text.as_bytes(), file, line, &registry)?;
    module.self_check().unwrap();
    module.verify()?;
    Runner::new().verify_each(true).self_check_each(true).run(&pipeline, &mut module)?;
    let warnings: String =
        module.take_warnings().iter().map(|warning| format!("{warning}\n")).collect();
    Ok(warnings + &String::from_utf8(module.to_text(&options)).unwrap())
}
