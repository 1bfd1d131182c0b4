//! One stage in Graphviz's language.

use super::build::scene_of;
use super::colour::Palette;
use super::scene::{EdgeKind, ROOT, Role};
use crate::text::{clip, printable, without_function};
use atoll_ir_core::Module;
use atoll_ir_core::collections::IndexSet;
use std::fmt::Write;

/// Every op of `module` as a DOT graph, with a subgraph for each box.
pub fn dot(module: &Module) -> String {
    let scene = scene_of(module);
    let children = scene.children();
    let edges = IndexSet::from_iter(scene.edges.iter().map(|edge| (edge.from, edge.to, edge.kind)));
    let mut has_edge = vec![false; scene.nodes.len()];
    for &(from, to, _) in &edges {
        (has_edge[from], has_edge[to]) = (true, true);
    }
    let mut out = String::from(
        "digraph module {\n  graph [compound=true fontname=Helvetica fontsize=11 labeljust=l ranksep=0.35]\n  \
         node [shape=box style=\"rounded,filled\" fontname=Helvetica fontsize=11 height=0.3]\n  \
         edge [color=\"#7b8594\" arrowsize=0.6]\n",
    );
    let (mut open, mut palette) = (vec![ROOT], Palette::default());
    let close_to = |parent: usize, open: &mut Vec<usize>, out: &mut String| {
        while open.pop_if(|last| *last != parent).is_some() {
            let _ = writeln!(out, "{}}}", "  ".repeat(open.len()));
        }
    };
    for (index, node) in scene.nodes.iter().enumerate().skip(1) {
        close_to(node.parent, &mut open, &mut out);
        let indent = "  ".repeat(open.len());
        let mut colour = |lightness| palette.hex(node.device.as_ref(), lightness);
        let (title, note, line) = (escape(&node.title), escape(&node.note), colour(0.55));
        if children[index].is_empty() {
            let name =
                node.loc.node_name().map(|name| escape(without_function(&name.to_str_lossy())));
            let lines = [title, name.unwrap_or_default(), note];
            let label =
                Vec::from_iter(lines.into_iter().filter(|line| !line.is_empty())).join("\\n");
            let shape = if node.role == Role::Constant { " fontsize=9 height=0.2" } else { "" };
            let _ = writeln!(
                out,
                "{indent}n{index} [label=\"{label}\" color=\"{line}\" fillcolor=\"{}\"{shape}]",
                colour(0.91)
            );
            continue;
        }
        let label = format!("{title} {note}");
        let _ = writeln!(out, "{indent}subgraph cluster_{index} {{");
        let _ = writeln!(
            out,
            "{indent}  graph [label=\"{}\" style=\"rounded,filled\" color=\"{line}\" fillcolor=\"{}\"]",
            label.trim_end(),
            colour(0.98)
        );
        if has_edge[index] {
            // An edge can only end at a node.
            let _ = writeln!(
                out,
                "{indent}  n{index} [label=\"{title}\" color=\"{line}\" fillcolor=white]"
            );
        }
        open.push(index);
    }
    close_to(ROOT, &mut open, &mut out);
    for (from, to, kind) in edges {
        let style = match kind {
            EdgeKind::Data => "",
            EdgeKind::Control => " [style=dashed]",
            EdgeKind::Call => " [style=dotted]",
        };
        let _ = writeln!(out, "  n{from} -> n{to}{style}");
    }
    out + "}\n"
}

/// `text` as it must stand between quotes. Graphviz gives a meaning to `\N` and to `&amp;` too.
fn escape(text: &str) -> String {
    printable(&clip(text, 120)).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
