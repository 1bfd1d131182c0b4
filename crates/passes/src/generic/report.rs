//! Passes that only report: the module as it is, or how many ops of each kind it has.
//!
//! ```text
//!   func.return , 1
//!     tf.AddV2  , 2
//! ```

use crate::prelude::*;
use atoll_ir_core::Item;
use std::collections::BTreeMap;

/// `--tf-print`.
pub static PRINT: Pass =
    Pass::per_module("tf-print", "Prints the module on stderr.", |module, cx| {
        cx.report(&module.to_string());
        Ok(())
    });

/// `--print-op-stats`.
pub static PRINT_OP_STATS: Pass = Pass::per_module(
    "print-op-stats",
    "Prints on stderr how many ops of each kind there are.",
    print_stats,
)
.with_options(&[JSON]);

const JSON: PassOption = PassOption::flag("json", false, "As a JSON object.");

type Counts = BTreeMap<&'static str, usize>;

fn print_stats(module: &mut Module, cx: &Context<'_>) -> Result {
    let mut counts = Counts::new();
    count(module, &mut counts);
    cx.report(&if cx.flag(&JSON) { json(&counts) } else { table(&counts) });
    Ok(())
}

fn count(module: &Module, counts: &mut Counts) {
    let top = module.top();
    *counts.entry(top.name(top.root())).or_default() += 1;
    for item in module.items() {
        let (ir, outer) = match item {
            Item::Func(func) => (&module[func], module[func].root()),
            Item::Op(op) => (top, op),
            Item::Module(_, nested) => {
                count(nested, counts);
                continue;
            }
        };
        for op in ir.walk(outer) {
            *counts.entry(ir.name(op)).or_default() += 1;
        }
    }
}

fn json(counts: &Counts) -> String {
    let entry = |(&name, count)| format!("  {} : {count}", serde_json::Value::from(name));
    format!("{{\n{}\n}}\n", Vec::from_iter(counts.iter().map(entry)).join(",\n"))
}

/// In the layout of `mlir-opt`, which scripts read.
fn table(counts: &Counts) -> String {
    let split = |name: &'static str| name.split_at(name.find('.').map_or(0, |dot| dot + 1));
    let rows = Vec::from_iter(counts.iter().map(|(&name, count)| (split(name), count)));
    let left = rows.iter().map(|((dialect, _), _)| dialect.len() + 2).max().unwrap_or(0);
    let right = rows.iter().map(|((_, name), _)| name.len()).max().unwrap_or(0);
    let mut text = String::from("Operations encountered:\n-----------------------\n");
    for ((dialect, name), count) in rows {
        text += &format!("{dialect:>left$}{name:right$} , {count}\n");
    }
    text
}
