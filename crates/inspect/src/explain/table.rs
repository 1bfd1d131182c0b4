//! Lines up text in columns.

use std::fmt;

/// A wider cell sticks out of its column, rather than pad every other row.
const MAX_WIDTH: usize = 400;

/// Writes `rows` with their cells lined up. A column that is empty throughout takes no room.
pub(super) fn write(f: &mut fmt::Formatter<'_>, indent: &str, rows: &[Vec<String>]) -> fmt::Result {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count().min(MAX_WIDTH))
            .max()
    };
    let widths = Vec::from_iter((0..columns).filter_map(width));
    for row in rows {
        let cells = row.iter().zip(&widths).filter(|&(_, &width)| width > 0);
        let line = String::from_iter(cells.map(|(cell, &width)| format!("{cell:width$}  ")));
        writeln!(f, "{indent}{}", line.trim_end())?;
    }
    Ok(())
}

/// A heading, and up to `limit` rows.
pub(super) fn section(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    summary: &str,
    limit: usize,
    rows: impl ExactSizeIterator<Item = Vec<String>>,
) -> fmt::Result {
    let all = rows.len();
    // One more row takes no more room than the line that would count it.
    let shown = if f.alternate() || all == limit + 1 { all } else { limit.min(all) };
    writeln!(f, "  {title}: {}", if all == 0 { "none" } else { summary })?;
    write(f, "    ", &Vec::from_iter(rows.take(shown)))?;
    if shown < all { writeln!(f, "    and {} more", all - shown) } else { Ok(()) }
}
