//! What is in a module of StableHLO: its signature, its ops, and the lines of JAX that they come from.

use super::boundary::bytes;
use super::json::{list, site};
use super::report::total;
use super::site::Site;
use super::table::section;
use crate::text::size;
use crate::text::{count, printable, short_type};
use atoll_dialect_stablehlo::{Code, Exported, Hlo};
use atoll_ir_core::prelude::*;
use serde_json::{Value as Json, json};
use std::cmp::Reverse;
use std::fmt;

/// How many rows of a section are shown, unless all are asked for.
const ROWS: usize = 8;

/// A report on a module of StableHLO. It displays its first rows, and with `{:#}` all.
pub struct HloSummary {
    name: Option<String>,
    functions: usize,
    inputs: Vec<Type>,
    outputs: Vec<Type>,
    /// Those with the largest results come first.
    ops: Vec<Row>,
}

struct Row {
    site: Site,
    results: Vec<Type>,
    /// What a custom call or a composite calls.
    target: Option<String>,
}

impl HloSummary {
    /// Whether `module` is a program of StableHLO, and not one of TensorFlow that has some.
    pub fn suits(module: &Module) -> bool {
        let kinds = || module.bodies().flat_map(|(_, ir)| ir.kinds());
        kinds().any(|def| Code::of(def).is_some())
            && !kinds().any(|def| def.dialect().starts_with("tf"))
    }

    /// The report on `module`, whose signature is that of `main` or else of its first function.
    pub fn of(module: &Module) -> HloSummary {
        let entry = module.lookup("main").or(module.funcs().first().copied()).map(|it| &module[it]);
        let mut ops = Vec::new();
        for (_, ir) in module.bodies() {
            let is_shown = |&op: &Op| op != ir.root() && !ir.has_trait(op, Traits::TERMINATOR);
            ops.extend(ir.all_ops().filter(is_shown).map(|op| Row::of(ir, op)));
        }
        ops.sort_by_cached_key(|row| Reverse(row.bytes()));
        HloSummary {
            name: module.attrs().get("sym_name").and_then(Attr::as_bytes).map(Bytes::to_string),
            functions: module.bodies().count(),
            inputs: entry.map_or(Vec::new(), |ir| ir.func_inputs().to_vec()),
            outputs: entry.map_or(Vec::new(), |ir| ir.func_results().to_vec()),
            ops,
        }
    }

    /// The report on a program that JAX has exported, with the signature that its caller sees.
    pub(super) fn of_exported(exported: &Exported) -> HloSummary {
        let (inputs, outputs) = (exported.operands(), exported.results());
        HloSummary { inputs, outputs, ..HloSummary::of(&exported.module) }
    }

    /// The report on the ops that `query` names, if there are any: a kind of op, the target of a
    /// call, a name, or a line (`12` or `FILE:12`).
    pub fn narrowed(mut self, query: &str) -> Option<HloSummary> {
        self.ops.retain(|row| row.is_named(query));
        (!self.ops.is_empty()).then_some(self)
    }

    /// The whole report as a JSON value.
    pub fn to_value(&self) -> Json {
        let types =
            |types: &[Type]| list(types, |&ty| json!({ "type": ty.text(), "bytes": bytes(ty) }));
        json!({
            "name": self.name,
            "functions": self.functions,
            "inputs": types(&self.inputs),
            "outputs": types(&self.outputs),
            "ops": list(&self.ops, |row| json!({
                "op": site(&row.site), "target": row.target, "results": types(&row.results),
            })),
        })
    }

    /// The whole report as a JSON object.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", json!({ "stablehlo": self.to_value() }))
    }

    /// A row for each value of `key`, with how many ops have it. The most common come first.
    fn tally(&self, key: impl Fn(&Row) -> Option<String>) -> Vec<Vec<String>> {
        let mut counts = IndexMap::<String, usize>::default();
        for key in self.ops.iter().filter_map(key) {
            *counts.entry(key).or_default() += 1;
        }
        counts.sort_by(|a, many, b, more| (more, a).cmp(&(many, b)));
        counts.into_iter().map(|(key, ops)| vec![printable(&key), count(ops, "op")]).collect()
    }
}

impl Row {
    fn of(ir: &Body, op: Op) -> Row {
        let target = Hlo::of(ir, op).and_then(|op| match op.code {
            Code::CustomCall => op.attr("call_target_name")?.as_bytes(),
            Code::Composite => op.attr("name")?.as_bytes(),
            _ => None,
        });
        let (site, results) = (Site::of_op(ir, op), ir.result_types(op).to_vec());
        Row { site, results, target: target.map(Bytes::to_string) }
    }

    fn bytes(&self) -> u64 {
        self.results.iter().filter_map(|&ty| bytes(ty)).fold(0, u64::saturating_add)
    }

    fn is_dynamic(&self) -> bool {
        self.results.iter().any(|ty| ty.is_tensor() && ty.static_shape().is_none())
    }

    fn line(&self) -> Option<String> {
        let (file, line) = self.site.position.as_ref()?;
        Some(format!("{}:{line}", file.rsplit('/').next().unwrap_or(file)))
    }

    fn is_named(&self, query: &str) -> bool {
        let ends_in = |text: &str, marks: &[char]| {
            text.strip_suffix(query).is_some_and(|rest| rest.is_empty() || rest.ends_with(marks))
        };
        let place = self.site.position.as_ref().map(|(file, line)| format!("{file}:{line}"));
        ends_in(&self.site.op, &['.'])
            || self.target.as_deref() == Some(query)
            || self.site.name.as_deref().is_some_and(|name| ends_in(name, &['/']))
            || place.is_some_and(|place| ends_in(&place, &['/', ':']))
    }

    fn cells(&self) -> Vec<String> {
        let types = Vec::from_iter(self.results.iter().map(|&ty| short_type(ty))).join(", ");
        let bytes = if self.is_dynamic() { None } else { Some(self.bytes()) };
        vec![types, size(bytes), self.site.to_string()]
    }
}

impl fmt::Display for HloSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name =
            self.name.as_deref().map_or(String::new(), |name| format!(" {}", printable(name)));
        let (ops, functions) = (count(self.ops.len(), "op"), count(self.functions, "function"));
        writeln!(f, "StableHLO module{name}: {ops} in {functions}")?;
        for (title, types) in [("Inputs", &self.inputs), ("Outputs", &self.outputs)] {
            let row = |(index, &ty)| vec![format!("#{index}"), short_type(ty), size(bytes(ty))];
            let summary = total(types.iter().copied(), "tensor");
            section(f, title, &summary, ROWS, types.iter().enumerate().map(row))?;
        }
        let tallies = [
            ("Ops", "kind", self.tally(|row| Some(row.site.op.clone()))),
            ("Custom calls and composites", "target", self.tally(|row| row.target.clone())),
            ("Source", "line", self.tally(Row::line)),
        ];
        for (title, noun, rows) in tallies {
            section(f, title, &count(rows.len(), noun), ROWS, rows.into_iter())?;
        }
        let (dynamic, sized): (Vec<&Row>, Vec<&Row>) =
            self.ops.iter().partition(|row| row.is_dynamic());
        let summary = format!("{}, largest first", count(sized.len(), "op"));
        section(f, "Static shapes", &summary, ROWS, sized.into_iter().map(Row::cells))?;
        section(
            f,
            "Dynamic shapes",
            &count(dynamic.len(), "op"),
            ROWS,
            dynamic.into_iter().map(Row::cells),
        )
    }
}
