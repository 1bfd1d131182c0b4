//! The page that shows a run of passes. Its scripts and its style lie beside this file.
//!
//! The page holds an index as JSON, and the graph and the diff of each stage deflated, so that
//! opening it unpacks one stage however many there are.

use super::build::scene_of;
use super::colour::Palette;
use super::lineage::Lineage;
use super::scene::{Role, Scene};
use super::{diff, labels};
use crate::text::{clip, printable, short_device, short_type};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{LocKind, PrintOptions};
use atoll_passes::{Invocation, Observer};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};
use std::time::Duration;

const SCRIPT: &str = concat!(
    include_str!("stage.js"),
    include_str!("layers.js"),
    include_str!("layout.js"),
    include_str!("draw.js"),
    include_str!("camera.js"),
    include_str!("follow.js"),
    include_str!("search.js"),
    include_str!("steps.js"),
    include_str!("details.js"),
    include_str!("diff.js"),
    include_str!("main.js"),
);

/// A change in a string shows in the diff if it is within this many bytes of the start.
const MAX_STRING: usize = 100_000;
const MAX_ERRORS: usize = 1000;
/// How much of a location a search sees.
const MAX_PARTS: usize = 400;

/// One self-contained HTML page that shows a module after each pass that changed it.
///
/// Make it from the input, and let it observe the passes.
pub struct Page {
    name: String,
    /// The input first, and then each pass.
    steps: Vec<Json>,
    /// The packed source, and then the packed graph and diff of each stage.
    blobs: Vec<String>,
    /// The pass that has begun and not ended.
    running: Option<Json>,
    last_text: String,
    lineage: Lineage,
    palette: Palette,
}

impl Page {
    /// A page for `module`, which was read from `source`, the content of the file called `name`.
    pub fn new(name: &str, source: &[u8], module: &Module) -> Page {
        let lines = std::str::from_utf8(source).unwrap_or_default().lines();
        let source = Vec::from_iter(lines.map(|line| clip(line.trim(), diff::MAX_LINE)));
        let (steps, last_text, palette) = Default::default();
        let mut page = Page {
            name: name.into(),
            steps,
            blobs: vec![pack(&json!(source))],
            running: None,
            last_text,
            lineage: Lineage::new(),
            palette,
        };
        page.add_step(
            json!({ "name": "input", "summary": "The module as it was read." }),
            Some(module),
        );
        page
    }

    /// Shows `error` as the outcome of the pass that was running.
    pub fn fail(&mut self, error: &Diagnostic) {
        let mut step =
            self.running.take().unwrap_or_else(|| json!({ "name": "verifier", "summary": "" }));
        let errors = Vec::from_iter(error.all().take(MAX_ERRORS));
        let row = |(error, culprit): (&&Diagnostic, usize)| json!({ "text": clip(&describe(error), 4000), "culprit": culprit });
        step["errors"] = errors.iter().zip(self.lineage.culprits(&errors)).map(row).collect();
        self.steps.push(step);
    }

    /// The page.
    pub fn to_html(&self) -> String {
        // No `<` is left in the JSON, so no name can end the element that holds it.
        let index = json!({ "name": self.name, "steps": self.steps, "lives": self.blobs.len() });
        let index = index.to_string().replace('<', "\\u003c");
        let lives = self.lineage.lives.iter().map(|life| [life.source, life.made, life.removed]);
        let lives = pack(&json!(Vec::from_iter(lives.flatten())));
        let (head, body) =
            include_str!("page.html").split_once("</head>").expect("the page has a head");
        let mut html =
            format!("{head}<style>\n{}</style>\n</head>{body}", include_str!("page.css"));
        html += &format!("<script type=\"application/json\" id=\"index\">{index}</script>\n");
        for (number, blob) in self.blobs.iter().chain([&lives]).enumerate() {
            html += &format!("<script type=\"text/plain\" id=\"blob{number}\">{blob}</script>\n");
        }
        html + &format!("<script>\n\"use strict\";\n{SCRIPT}</script>\n")
    }

    fn add_step(&mut self, mut step: Json, module: Option<&Module>) {
        let mut options = PrintOptions::default();
        options.elide_elements_above = Some(64);
        options.clip_strings_above = Some(MAX_STRING);
        let text =
            module.map(|module| String::from_utf8_lossy(&module.to_text(&options)).into_owned());
        if let Some((module, text)) = module.zip(text).filter(|(_, text)| *text != self.last_text) {
            let is_input = self.steps.is_empty();
            let ((graph, ops), (changes, lines)) = rayon::join(
                || {
                    let scene = scene_of(module);
                    let numbers = self.lineage.advance(&scene, self.steps.len());
                    let ops = scene
                        .nodes
                        .iter()
                        .filter(|node| !node.op_name.is_empty() && node.role != Role::Function);
                    (pack(&encode(&scene, &numbers, &mut self.palette)), ops.count())
                },
                || {
                    let changes = if is_input {
                        diff::whole(&text)
                    } else {
                        diff::changes(&self.last_text, &text)
                    };
                    (pack(&json!(changes.lines)), [changes.added, changes.removed])
                },
            );
            step["stage"] = json!({ "graph": self.blobs.len(), "diff": self.blobs.len() + 1, "ops": ops, "lines": lines });
            self.blobs.extend([graph, changes]);
            self.last_text = text;
        }
        self.steps.push(step);
    }
}

impl Observer for Page {
    fn before(&mut self, step: &Invocation, _: &Module) {
        self.running =
            Some(json!({ "name": step.pass().name(), "summary": step.pass().summary() }));
    }

    fn after(&mut self, _: &Invocation, module: &Module, time: Duration, changed: bool) {
        if let Some(mut step) = self.running.take() {
            step["ms"] = json!(1e3 * time.as_secs_f64());
            self.add_step(step, changed.then_some(module));
        }
    }
}

/// A scene as columns of numbers, which index one table of texts. `stage.js` reads it.
fn encode(scene: &Scene, numbers: &[usize], palette: &mut Palette) -> Json {
    let mut texts = IndexSet::from_iter([String::new()]);
    let mut text = |text: &str| {
        texts.get_index_of(text).unwrap_or_else(|| texts.insert_full(text.to_owned()).0)
    };
    let (mut devices, mut dicts, mut types) =
        (IndexSet::default(), IndexSet::default(), IndexSet::default());
    let mut columns: [Vec<usize>; 12] = Default::default();
    for (index, node) in scene.nodes.iter().enumerate() {
        let row = [
            node.parent,
            node.role as usize,
            text(&node.title),
            text(&node.note),
            text(node.op_name),
            text(&node_name(&node.loc)),
            text(&positions(&node.loc)),
            node.device.as_ref().map_or(0, |device| devices.insert_full(device).0 + 1),
            dicts.insert_full(labels::shortened(&node.attrs)).0,
            text(&Vec::from_iter(node.types.iter().take(32).map(|ty| ty.text())).join("\n")),
            numbers[index],
            text(&contents(&node.contents)),
        ];
        for (column, cell) in columns.iter_mut().zip(row) {
            column.push(cell);
        }
    }
    let mut edges: [Vec<usize>; 4] = Default::default();
    for edge in &scene.edges {
        let row = [edge.from, edge.to, edge.kind as usize, types.insert_full(edge.ty).0];
        for (column, cell) in edges.iter_mut().zip(row) {
            column.push(cell);
        }
    }
    let mut entries = |dict: &Dict| {
        Vec::from_iter(
            dict.iter().map(|(key, value)| [text(key), text(&labels::of_attribute(value))]),
        )
    };
    let dicts = Vec::from_iter(dicts.iter().map(&mut entries));
    let types = Vec::from_iter(types.into_iter().map(|ty| ty.map(short_type)));
    let devices = Vec::from_iter(devices.into_iter().map(|device| {
        let (name, colour) = (device.to_str_lossy(), palette.colour(device));
        json!({ "name": name, "label": short_device(&name), "hue": colour.hue, "shade": colour.shade })
    }));
    json!({ "texts": Vec::from_iter(texts), "nodes": columns, "edges": edges, "dicts": dicts, "types": types, "devices": devices })
}

/// The text of `error` without the errors that were reported with it.
fn describe(error: &Diagnostic) -> String {
    let mut text = Diagnostic::error(error.loc().clone(), error.message()).to_string();
    for (_, note) in error.notes() {
        text += &format!("\nnote: {note}");
    }
    text.extend(error.advice().map(|advice| format!("\nhelp: {advice}")));
    text
}

fn node_name(loc: &Loc) -> String {
    loc.node_name().map(Bytes::to_string).unwrap_or_default()
}

/// The places in files that `loc` names, one to a line. A call stack has many.
fn positions(loc: &Loc) -> String {
    let is_place = |part: &&Loc| matches!(part.kind(), None | Some(LocKind::Range(..)));
    let places = loc.parts().take(MAX_PARTS).filter(is_place).filter_map(Loc::position);
    let lines = places.map(|(file, line, column)| format!("{}:{line}:{column}", printable(file)));
    Vec::from_iter(lines).join("\n")
}

/// Each kind of op after its count, one to a line.
fn contents(kinds: &[(String, usize)]) -> String {
    String::from_iter(kinds.iter().map(|(kind, count)| format!("{count} {}\n", printable(kind))))
}

fn pack(json: &Json) -> String {
    BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(
        &serde_json::to_vec(json).unwrap_or_default(),
        3,
    ))
}
