//! `atoll completions`.

use crate::failure::Outcome;
use crate::{output, words};
use atoll_passes::Catalog;
use clap::{Arg, ArgAction};
use std::path::Path;

#[derive(clap::Args)]
#[command(after_help = "To try them in bash: source <(atoll completions bash)")]
pub struct Args {
    /// The shell to write a script for
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, mut cli: clap::Command) -> Outcome {
    // Flags that name passes never reach clap, so only the script learns of them.
    let catalog = Catalog::new();
    let passes = catalog.passes().iter().map(|pass| (pass.name(), pass.summary()));
    let pipelines = catalog.pipelines().iter().map(|named| (named.name(), named.summary()));
    let flags = passes
        .chain(pipelines)
        .map(|(name, summary)| Arg::new(name).long(name).help(summary).action(ArgAction::Count));
    for command in words::TAKE_PASSES {
        cli = cli.mut_subcommand(command, |command| command.args(flags.clone()));
    }
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "atoll", &mut script);
    output::write_to(Path::new("-"), &mut |sink| sink.write_all(&script))
}
