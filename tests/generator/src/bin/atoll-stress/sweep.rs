//! `atoll-stress sweep`: every pass on every input, and on damaged copies of each.

use crate::findings::Findings;
use crate::mutate::mutate;
use atoll_generator::Dice;
use atoll_generator::checks::{
    all_pipelines, check_run, check_templates, check_text, load, try_export,
};
use atoll_passes::{Catalog, Pipeline};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Searched at any depth for .mlir, .pb and .pbtxt files
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Also try this many damaged copies of each input, with the passes in its .flags file or RUN line
    #[arg(long, default_value = "0")]
    mutants: usize,
    /// Try only the damaged copies
    #[arg(long)]
    only_mutants: bool,
    /// Try only these passes and pipelines
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Chooses the damage
    #[arg(long, default_value = "0")]
    seed: u64,
    /// Where the failing inputs go
    #[arg(long, default_value = "target/findings")]
    findings: PathBuf,
}

pub(crate) fn run(args: &Args) -> io::Result<ExitCode> {
    let mut files = Vec::new();
    for folder in &args.folders {
        collect(folder, &mut files)?;
    }
    if files.is_empty() {
        return Err(io::Error::other("the folders hold no input"));
    }
    files.sort();
    let mut all = all_pipelines();
    all.retain(|(name, _)| args.only.is_empty() || args.only.contains(name));
    if all.len() < args.only.len() {
        return Err(io::Error::other("`--only` names a pass that does not exist"));
    }
    let (mut findings, mut dice) = (Findings::new(&args.findings)?, Dice::new(args.seed));
    for file in &files {
        let (bytes, origin) = (fs::read(file)?, file.display().to_string());
        let Ok(text) = str::from_utf8(&bytes) else {
            try_input(&mut findings, &origin, &bytes, &all)?;
            continue;
        };
        let own = own_pipeline(file, text);
        for part in text.split("// -----\n") {
            if !args.only_mutants {
                try_input(&mut findings, &origin, part.as_bytes(), &all)?;
            }
            for _ in 0..args.mutants {
                let pipelines = [own.clone(), dice.pick(&all)];
                try_input(&mut findings, &origin, mutate(part, &mut dice).as_bytes(), &pipelines)?;
            }
        }
    }
    println!("{} files, {} passes and pipelines", files.len(), all.len());
    Ok(findings.finish())
}

fn try_input(
    findings: &mut Findings,
    origin: &str,
    bytes: &[u8],
    pipelines: &[(String, Pipeline)],
) -> io::Result<()> {
    findings.begin(bytes)?;
    let read = || match load(bytes) {
        Ok(module) => {
            try_export(&module);
            check_templates(bytes)?;
            check_text(&module).map(|()| Some(module))
        }
        Err(_) => Ok(None),
    };
    let Some(Some(module)) = findings.check((origin, "verify-each", bytes), read)? else {
        return Ok(());
    };
    for (flag, pipeline) in pipelines {
        findings.check((origin, flag, bytes), || check_run(pipeline, &module))?;
    }
    Ok(())
}

/// The passes that `file` is meant for, and their flags.
pub(crate) fn own_pipeline(file: &Path, text: &str) -> (String, Pipeline) {
    let run_line =
        || text.lines().next()?.strip_prefix("// RUN:").map(|line| line.replace(" --", "\n--"));
    let flags =
        fs::read_to_string(file.with_extension("flags")).ok().or_else(run_line).unwrap_or_default();
    let (catalog, mut names, mut pipeline) = (Catalog::new(), Vec::new(), Pipeline::new());
    for flag in flags.lines().map(|flag| flag.trim().trim_start_matches('-')) {
        let passes = match flag.split_once('=').unwrap_or((flag, "")) {
            ("pass-pipeline", text) => catalog.parse(text),
            (name, options) => catalog.lookup(name, options),
        };
        if let Ok(passes) = passes {
            pipeline.append(passes);
            names.push(flag);
        }
    }
    (names.join(" --"), pipeline)
}

pub(crate) fn collect(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            collect(&entry?.path(), files)?;
        }
        return Ok(());
    }
    if path
        .extension()
        .is_some_and(|extension| ["mlir", "pb", "pbtxt"].iter().any(|known| extension == *known))
    {
        files.push(path.to_owned());
    }
    Ok(())
}
