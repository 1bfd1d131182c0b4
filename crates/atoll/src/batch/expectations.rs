//! `--verify-diagnostics`: compares diagnostics with comments such as `// expected-error@+1 {{text}}`.

use atoll_ir_core::{Diagnostic, Loc, Severity};

struct Expectation<'a> {
    severity: Severity,
    line: u32,
    text: &'a str,
    comment: Loc,
    is_met: bool,
}

/// An error for each diagnostic that no comment announces, and for each comment that none meets.
pub(super) fn check(
    text: &[u8],
    file: &str,
    first_line: u32,
    diagnostics: &[Diagnostic],
) -> Vec<Diagnostic> {
    let text = String::from_utf8_lossy(text);
    let mut expectations = read(&text, file, first_line);
    let mut faults = Vec::new();
    for diagnostic in diagnostics.iter().flat_map(Diagnostic::all) {
        let line = diagnostic.loc().position().map(|(_, line, _)| line);
        let mut is_announced = false;
        for expectation in &mut expectations {
            if Some(expectation.line) == line
                && expectation.severity == diagnostic.severity()
                && diagnostic.message().contains(expectation.text)
            {
                expectation.is_met = true;
                is_announced = true;
            }
        }
        if !is_announced {
            faults.push(Diagnostic::error(
                diagnostic.loc().clone(),
                format!("no comment announces this: {}", diagnostic.message()),
            ));
        }
    }
    let unmet = expectations.into_iter().filter(|e| !e.is_met);
    faults.extend(unmet.map(|e| {
        Diagnostic::error(e.comment, format!("nothing on line {} reported \"{}\"", e.line, e.text))
    }));
    faults
}

fn read<'a>(text: &'a str, file: &str, first_line: u32) -> Vec<Expectation<'a>> {
    let lines: Vec<&str> = text.lines().collect();
    let is_code = |&index: &usize| !lines[index].contains("expected-");
    let parse = |(index, line): (usize, &&'a str)| {
        let (before, rest) = line.split_once("expected-")?;
        let (severity, rest) = match rest.strip_prefix("error") {
            Some(rest) => (Severity::Error, rest),
            None => (Severity::Warning, rest.strip_prefix("warning")?),
        };
        let (place, rest) = rest.split_once("{{")?;
        let target = match place.trim().trim_start_matches('@').trim() {
            "" => index,
            "above" => (0..index).rev().find(is_code)?,
            "below" => (index..lines.len()).find(is_code)?,
            offset => index.checked_add_signed(offset.parse().ok()?)?,
        };
        let comment = Loc::file(file, first_line + index as u32, before.len() as u32 + 1);
        let line = first_line.saturating_add(target.try_into().ok()?);
        Some(Expectation {
            severity,
            line,
            text: rest.rsplit_once("}}")?.0,
            comment,
            is_met: false,
        })
    };
    lines.iter().enumerate().filter_map(parse).collect()
}
