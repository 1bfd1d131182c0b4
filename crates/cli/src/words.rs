//! Rewrites command lines in the style of TensorFlow's tools into ones that clap reads.

use clap::builder::{ArgAction, BoolishValueParser};
use std::ffi::OsString;

/// The commands that take a flag for each pass.
pub(crate) const TAKE_PASSES: [&str; 3] = ["opt", "reduce", "view"];

/// Gives the long flags of those commands and of `atoll translate` two dashes. Takes out the flags
/// that name passes, and returns them.
pub(crate) fn take_pass_flags(words: &mut Vec<OsString>, cli: &clap::Command) -> Vec<String> {
    let name = words
        .get(1)
        .filter(|name| TAKE_PASSES.iter().any(|taker| *name == taker) || *name == "translate");
    let Some(command) = name.and_then(|name| cli.find_subcommand(name)) else { return Vec::new() };
    let own = |name: &str| {
        command.get_arguments().find(|arg| {
            arg.get_long_and_visible_aliases().is_some_and(|names| names.contains(&name))
        })
    };
    let (mut passes, mut is_over, mut is_value) = (Vec::new(), false, false);
    words.retain_mut(|word| {
        if std::mem::replace(&mut is_value, word == "--error") {
            return true;
        }
        is_over |= word == "--";
        let Some(text) = word.to_str().filter(|text| text.starts_with('-') && !is_over) else {
            return true;
        };
        let flag = text.trim_start_matches('-');
        match flag.split('=').next().unwrap_or(flag) {
            "" | "h" => {}
            name if name.starts_with(|first: char| first.is_ascii_digit()) => {}
            "o" => *word = format!("-{flag}").into(),
            name if name == "help" || own(name).is_some() || command.get_name() == "translate" => {
                *word = format!("--{flag}").into()
            }
            _ => {
                passes.push(flag.to_owned());
                return false;
            }
        }
        true
    });
    passes
}

/// Lets a switch also be written `--name=false`, as TensorFlow's tools do.
pub(crate) fn with_optional_value(arg: clap::Arg) -> clap::Arg {
    let is_tf_flag = arg.get_long().is_some_and(|name| name.starts_with("tf-"));
    if !is_tf_flag || !matches!(arg.get_action(), ArgAction::SetTrue) {
        return arg;
    }
    let arg = arg.action(ArgAction::Set).num_args(0..=1).require_equals(true).value_name("BOOL");
    let arg = arg.value_parser(BoolishValueParser::new()).hide_possible_values(true);
    arg.default_value("false").default_missing_value("true").hide_default_value(true)
}
