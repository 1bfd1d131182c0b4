//! The options of a pass, and their text.

use super::error::{PipelineError, closest};

/// A setting of a pass. The pass reads it from its [`Context`](crate::Context).
#[derive(Clone, Copy, Debug)]
pub struct PassOption {
    name: &'static str,
    default: &'static str,
    summary: &'static str,
    kind: OptionKind,
}

#[derive(Clone, Copy, Debug)]
enum OptionKind {
    Flag,
    Int,
    Text,
}

impl PassOption {
    /// An option that is on or off. Naming it with no value turns it on.
    pub const fn flag(name: &'static str, default: bool, summary: &'static str) -> Self {
        PassOption {
            name,
            default: if default { "true" } else { "false" },
            summary,
            kind: OptionKind::Flag,
        }
    }

    /// An option whose value is an integer.
    pub const fn int(name: &'static str, default: &'static str, summary: &'static str) -> Self {
        PassOption { name, default, summary, kind: OptionKind::Int }
    }

    /// An option whose value is any text, such as a list with commas between.
    pub const fn text(name: &'static str, default: &'static str, summary: &'static str) -> Self {
        PassOption { name, default, summary, kind: OptionKind::Text }
    }

    /// The option's name.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Its value when it is not given.
    pub const fn default(&self) -> &'static str {
        self.default
    }

    /// What it does, in one sentence.
    pub const fn summary(&self) -> &'static str {
        self.summary
    }

    /// The usual spelling of `value`, or what the value should have been.
    fn normalize<'a>(&self, value: &'a str) -> Result<&'a str, &'static str> {
        match (self.kind, value) {
            (OptionKind::Flag, "" | "true" | "True" | "TRUE" | "1") => Ok("true"),
            (OptionKind::Flag, "false" | "False" | "FALSE" | "0") => Ok("false"),
            (OptionKind::Flag, _) => Err("`true` or `false`"),
            (OptionKind::Int, _) if value.parse::<i64>().is_err() => Err("an integer"),
            _ => Ok(value),
        }
    }
}

/// Reads `name=value` with spaces between, as options of the pass or pipeline `owner`.
pub(crate) fn parse_options(
    owner: &str,
    known: &[PassOption],
    text: &str,
) -> Result<Vec<(&'static str, String)>, PipelineError> {
    let parse = |setting: &str| {
        let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
        let Some(option) = known.iter().find(|option| option.name() == name) else {
            let error = PipelineError::new(format!("`{owner}` has no option `{name}`"));
            return Err(error.suggesting(closest(name, known.iter().map(PassOption::name))));
        };
        let unwrap = |(open, close)| value.strip_prefix(open)?.strip_suffix(close);
        let value =
            [('{', '}'), ('"', '"'), ('\'', '\'')].into_iter().find_map(unwrap).unwrap_or(value);
        let error = |wanted| {
            PipelineError::new(format!(
                "the option `{name}` of `{owner}` takes {wanted}, not `{value}`"
            ))
        };
        Ok((option.name(), option.normalize(value).map_err(error)?.to_owned()))
    };
    split_outside_brackets(text, char::is_whitespace)?.into_iter().map(parse).collect()
}

/// Splits at the separators that are in no brackets or quotes, and drops empty pieces.
pub(crate) fn split_outside_brackets(
    text: &str,
    is_separator: fn(char) -> bool,
) -> Result<Vec<&str>, PipelineError> {
    let (mut pieces, mut start, mut open) = (Vec::new(), 0, Vec::new());
    let unbalanced =
        || PipelineError::new(format!("the brackets or quotes of `{text}` do not match"));
    for (at, c) in text.char_indices() {
        match (c, open.last().copied()) {
            (_, Some(close)) if c == close => drop(open.pop()),
            (_, Some('"' | '\'')) => {}
            ('"' | '\'', _) => open.push(c),
            ('(', _) => open.push(')'),
            ('{', _) => open.push('}'),
            (')' | '}', _) => return Err(unbalanced()),
            (_, None) if is_separator(c) => {
                pieces.push(text[start..at].trim());
                start = at + c.len_utf8();
            }
            _ => {}
        }
    }
    pieces.push(text[start..].trim());
    pieces.retain(|piece| !piece.is_empty());
    if open.is_empty() { Ok(pieces) } else { Err(unbalanced()) }
}
