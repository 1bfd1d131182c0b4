//! `atoll completions`.

use crate::{passes, words};
use atoll::{Catalog, Result};
use clap::{Arg, ArgAction};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "To try them in bash: source <(atoll completions bash)")]
pub(crate) struct Args {
    /// The shell to write a script for
    shell: clap_complete::Shell,
}

pub(crate) fn run(args: &Args, mut cli: clap::Command) -> Result<ExitCode> {
    // Flags that name passes never reach clap, so only the script learns of them.
    let flags = passes::flags(&Catalog::new()).into_iter();
    let flags = flags
        .map(|(name, summary, _)| Arg::new(name).long(name).help(summary).action(ArgAction::Count));
    for command in words::TAKE_PASSES {
        cli = cli.mut_subcommand(command, |command| command.args(flags.clone()));
    }
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "atoll", &mut script);
    atoll::write_text("-", &String::from_utf8_lossy(&script))?;
    Ok(ExitCode::SUCCESS)
}
