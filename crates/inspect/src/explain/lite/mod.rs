//! Reports on TFLite models: what is in one, and how it is split across devices.

mod plan;
mod summary;

pub use plan::PlanReport;
pub use summary::Summary;

use std::fmt;

/// How many rows of one table a brief report shows.
const BRIEF_ROWS: usize = 24;

/// A table under its `title`. Only the alternate form, `{:#}`, has every row.
fn section(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    header: &[&str],
    mut rows: Vec<Vec<String>>,
) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    let hidden = if f.alternate() { 0 } else { rows.len().saturating_sub(BRIEF_ROWS) };
    rows.truncate(rows.len() - hidden);
    if !header.is_empty() {
        rows.insert(0, header.iter().map(|&cell| cell.to_owned()).collect());
    }
    writeln!(f, "\n{title}")?;
    super::table::write(f, "  ", &rows)?;
    if hidden > 0 { writeln!(f, "  and {hidden} more; --json lists them all") } else { Ok(()) }
}

/// `950`, `1.25k`, `38.4M`.
fn amount(number: f64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    match units.into_iter().find(|&(size, _)| number.abs() >= size * 0.9995) {
        Some((size, unit)) => {
            let decimals =
                [9.995, 99.95].into_iter().filter(|&bound| (number / size).abs() < bound).count();
            format!("{:.decimals$}{unit}", number / size)
        }
        None => format!("{number:.0}"),
    }
}

/// A name from the model, on one line and not too long for a table.
fn label(name: &[u8]) -> String {
    crate::text::clip(&crate::text::printable(&String::from_utf8_lossy(name)), 48)
}
