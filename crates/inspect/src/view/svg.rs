//! One stage as a picture, laid out by dagre.

use super::build::scene_of;
use super::colour::Palette;
use super::scene::{EdgeKind, ROOT, Role, Scene};
use crate::text::{clip, count, printable, short_device};
use atoll_ir_core::Module;
use atoll_ir_core::collections::{IndexMap, IndexSet};
use dagre::graph::{Graph, GraphOptions};
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, Point};
use std::collections::VecDeque;
use std::fmt::Write;

/// Boxes are unfolded, outer ones first, while the picture has at most this many nodes.
const MAX_NODES: usize = 240;
/// Boxes nested deeper stay folded. Each level multiplies the layers that dagre must order.
const MAX_DEPTH: usize = 12;
/// Past this many edges, the longest do not shape the layout.
const MAX_ROUTED: usize = 400;
/// The most layers that long edges may cross in all. dagre orders a dummy node for each crossing.
const MAX_CROSSED: usize = 2000;
/// The width of a character in a title, of which one in a note takes less.
const CHARACTER: f64 = 7.3;

type Layout = Graph<NodeLabel, EdgeLabel>;

/// A picture of `module`. In a large module, the largest boxes stay folded.
pub fn svg(module: &Module) -> String {
    let picture = Picture::of(scene_of(module));
    let layout = picture.lay_out();
    let corner = |id: &String| {
        layout
            .node(id)
            .map(|node| (centre(node).x + node.width / 2.0, centre(node).y + node.height / 2.0))
    };
    let bends = layout
        .edges()
        .into_iter()
        .filter_map(|edge| layout.edge(&edge.v, &edge.w, None))
        .flat_map(|edge| &edge.points);
    let corners = Vec::from_iter(
        layout.nodes().iter().filter_map(corner).chain(bends.map(|point| (point.x, point.y))),
    );
    let (right, bottom) =
        corners.iter().fold((0.0, 0.0), |(x, y), corner| (corner.0.max(x), corner.1.max(y)));
    let devices =
        IndexSet::from_iter(picture.scene.nodes.iter().filter_map(|node| node.device.as_ref()));
    let (width, height) = ((right + 16.0).max(320.0), bottom + 24.0 + 18.0 * devices.len() as f64);

    let mut out = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" viewBox=\"0 0 {width:.0} {height:.0}\" \
         font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"12\" fill=\"#1c2430\">\n\
         <marker id=\"tip\" viewBox=\"0 0 8 8\" refX=\"7\" refY=\"4\" markerWidth=\"6\" markerHeight=\"6\" orient=\"auto\">\
         <path d=\"M0 0L8 4L0 8z\" fill=\"#7b8594\"/></marker>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n"
    );
    let (boxes, leaves): (Vec<usize>, _) = picture.shown().partition(|&node| picture.is_open[node]);
    let mut palette = Palette::default();
    for &node in &boxes {
        picture.draw_box(&layout, node, &mut palette, &mut out);
    }
    for (&(from, to), &kind) in &picture.edges {
        draw_edge(&layout, from, to, kind, &mut out);
    }
    for &node in leaves.iter().chain(&boxes) {
        picture.draw_node(&layout, node, &mut palette, &mut out);
    }
    for (row, device) in devices.iter().enumerate() {
        let (name, y) = (device.to_str_lossy(), bottom + 16.0 + 18.0 * row as f64);
        let _ = write!(
            out,
            "<rect x=\"16\" y=\"{y:.0}\" width=\"12\" height=\"12\" rx=\"3\" fill=\"{}\"/>",
            palette.hex(Some(device), 0.7)
        );
        let _ = writeln!(
            out,
            "<text x=\"34\" y=\"{:.0}\">{}</text>",
            y + 10.0,
            escape(&clip(&short_device(&name), 38))
        );
    }
    out + "</svg>\n"
}

struct Picture {
    scene: Scene,
    sizes: Vec<usize>,
    is_open: Vec<bool>,
    /// Between the nodes that are shown, with the strongest kind of all that each stands for.
    edges: IndexMap<(usize, usize), EdgeKind>,
}

impl Picture {
    fn of(scene: Scene) -> Picture {
        let (children, sizes) = (scene.children(), scene.sizes());
        let mut is_open = vec![false; scene.nodes.len()];
        let (mut pending, mut shown) = (VecDeque::from([(ROOT, 0)]), 0);
        while let Some((node, depth)) = pending.pop_front() {
            let is_detail = match scene.nodes[node].role {
                Role::Stack => sizes[ROOT] > MAX_NODES / 4,
                Role::Part | Role::Scope => sizes[ROOT] > MAX_NODES,
                _ => false,
            };
            let fits = depth <= MAX_DEPTH && shown + children[node].len() <= MAX_NODES;
            if !children[node].is_empty() && !is_detail && fits {
                is_open[node] = true;
                shown += children[node].len();
                pending.extend(children[node].iter().map(|&child| (child, depth + 1)));
            }
        }
        let mut stand_ins = vec![ROOT; scene.nodes.len()];
        for (index, node) in scene.nodes.iter().enumerate().skip(1) {
            stand_ins[index] = if is_open[node.parent] { index } else { stand_ins[node.parent] };
        }
        let mut edges = IndexMap::default();
        for edge in scene.edges.iter().filter(|edge| stand_ins[edge.from] != stand_ins[edge.to]) {
            let kind = edges.entry((stand_ins[edge.from], stand_ins[edge.to])).or_insert(edge.kind);
            *kind = edge.kind.min(*kind);
        }
        Picture { scene, sizes, is_open, edges }
    }

    fn shown(&self) -> impl Iterator<Item = usize> {
        (1..self.scene.nodes.len()).filter(|&node| self.is_open[self.scene.nodes[node].parent])
    }

    fn lines(&self, index: usize) -> (String, String) {
        let node = &self.scene.nodes[index];
        let is_folded = !self.is_open[index]
            && self.scene.nodes.get(index + 1).is_some_and(|next| next.parent == index);
        let note = if is_folded {
            let kinds = Vec::from_iter(node.contents.iter().take(2).map(|(kind, _)| kind.as_str()));
            let size = count(self.sizes[index], "node");
            format!("{} {size}: {}", node.note, kinds.join(", "))
        } else {
            node.note.clone()
        };
        (printable(&clip(&node.title, 36)), printable(&clip(note.trim(), 40)))
    }

    /// Node 3 is `n3`. If it is open it is `b3`, with an `n3` inside if an edge needs one to end at.
    fn lay_out(&self) -> Layout {
        let mut graph =
            Layout::with_options(GraphOptions { directed: true, multigraph: true, compound: true });
        for index in self.shown() {
            let (title, note) = self.lines(index);
            let width = (title.chars().count() as f64).max(0.85 * note.chars().count() as f64)
                * CHARACTER
                + 16.0;
            let height = if note.is_empty() { 22.0 } else { 36.0 };
            let mut id = format!("n{index}");
            let has_node = !self.is_open[index]
                || self.edges.keys().any(|&(from, to)| from == index || to == index);
            if has_node {
                graph.set_node(
                    id.clone(),
                    Some(NodeLabel { width, height, ..NodeLabel::default() }),
                );
            }
            if self.is_open[index] {
                let inner = std::mem::replace(&mut id, format!("b{index}"));
                graph.set_node(id.clone(), Some(NodeLabel::default()));
                if has_node {
                    graph.set_parent(&inner, Some(&id));
                }
            }
            if self.scene.nodes[index].parent != ROOT {
                graph.set_parent(&id, Some(&format!("b{}", self.scene.nodes[index].parent)));
            }
        }
        for (from, to, kind) in self.routed_edges() {
            let label = EdgeLabel {
                weight: if kind == EdgeKind::Data { 3 } else { 1 },
                ..EdgeLabel::default()
            };
            graph.set_edge(format!("n{from}"), format!("n{to}"), Some(label), None);
        }
        let options = LayoutOptions {
            nodesep: 16.0,
            edgesep: 8.0,
            ranksep: 36.0,
            marginx: 16.0,
            marginy: 16.0,
            ..LayoutOptions::default()
        };
        if self.shown().next().is_some() {
            dagre::layout(&mut graph, Some(options));
        }
        graph
    }

    /// The edges that shape the layout, shortest first. The others are drawn as straight lines.
    fn routed_edges(&self) -> Vec<(usize, usize, EdgeKind)> {
        let rows = self.rows();
        let mut depths = vec![0; self.scene.nodes.len()];
        for node in self.shown() {
            depths[node] = depths[self.scene.nodes[node].parent] + 1;
        }
        // Between two rows, dagre keeps a layer for the top and the bottom of each level of boxes.
        let layers = 2 * depths.into_iter().max().unwrap_or(0);
        let skipped = |from: usize, to: usize| rows[from].abs_diff(rows[to]).saturating_sub(1);
        let mut edges =
            Vec::from_iter(self.edges.iter().map(|(&(from, to), &kind)| (from, to, kind)));
        edges.sort_by_key(|&(from, to, kind)| {
            (skipped(from, to), kind == EdgeKind::Control, from.abs_diff(to))
        });
        let (mut routed, mut crossed) = (0, 0);
        for &(from, to, _) in edges.iter().take(MAX_ROUTED) {
            crossed += layers * skipped(from, to);
            if crossed > MAX_CROSSED {
                break;
            }
            routed += 1;
        }
        edges.truncate(routed);
        edges
    }

    /// About the row of each node: one below its lowest input, or else one above its highest user.
    fn rows(&self) -> Vec<usize> {
        let mut edges = Vec::from_iter(self.edges.keys().copied().filter(|(from, to)| from < to));
        edges.sort_unstable();
        let mut rows = vec![0; self.scene.nodes.len()];
        for &(from, to) in &edges {
            rows[to] = rows[to].max(rows[from] + 1);
        }
        for users in edges.chunk_by(|a, b| a.0 == b.0) {
            let source = users[0].0;
            if rows[source] == 0 {
                rows[source] = users.iter().map(|&(_, to)| rows[to] - 1).min().unwrap_or(0);
            }
        }
        rows
    }

    fn draw_box(&self, layout: &Layout, node: usize, palette: &mut Palette, out: &mut String) {
        let mut colour = |lightness| palette.hex(self.scene.nodes[node].device.as_ref(), lightness);
        if let Some(place) = layout.node(&format!("b{node}")) {
            rectangle(place, 8, &colour(0.975), &colour(0.7), out);
            let (title, note) = self.lines(node);
            let heading =
                clip(format!("{title} {note}").trim_end(), (place.width / CHARACTER) as usize);
            let (x, y) = (
                centre(place).x - place.width / 2.0 + 7.0,
                centre(place).y - place.height / 2.0 + 13.0,
            );
            let _ = writeln!(
                out,
                "<text x=\"{x:.0}\" y=\"{y:.0}\" font-size=\"11\" font-weight=\"bold\">{}</text>",
                escape(&heading)
            );
        }
    }

    fn draw_node(&self, layout: &Layout, node: usize, palette: &mut Palette, out: &mut String) {
        let mut colour = |lightness| palette.hex(self.scene.nodes[node].device.as_ref(), lightness);
        let Some(place) = layout.node(&format!("n{node}")) else { return };
        let (Point { x, y }, (title, note)) = (centre(place), self.lines(node));
        let is_source = matches!(self.scene.nodes[node].role, Role::Constant | Role::Argument);
        let fill = if self.is_open[node] { 1.0 } else { 0.91 };
        out.push_str("<g text-anchor=\"middle\">");
        if let Some(name) = self.scene.nodes[node].loc.node_name() {
            let _ = write!(out, "<title>{}</title>", escape(&name.to_str_lossy()));
        }
        rectangle(place, if is_source { 11 } else { 4 }, &colour(fill), &colour(0.55), out);
        let baseline = y + if note.is_empty() { 4.0 } else { -2.0 };
        let _ = write!(out, "<text x=\"{x:.0}\" y=\"{baseline:.0}\">{}</text>", escape(&title));
        if !note.is_empty() {
            let _ = write!(
                out,
                "<text x=\"{x:.0}\" y=\"{:.0}\" font-size=\"10\" opacity=\".75\">{}</text>",
                y + 11.0,
                escape(&note)
            );
        }
        out.push_str("</g>\n");
    }
}

fn rectangle(place: &NodeLabel, radius: u32, fill: &str, stroke: &str, out: &mut String) {
    let (width, height) = (place.width, place.height);
    let (x, y) = (centre(place).x - width / 2.0, centre(place).y - height / 2.0);
    let _ = write!(
        out,
        "<rect x=\"{x:.0}\" y=\"{y:.0}\" width=\"{width:.0}\" height=\"{height:.0}\" rx=\"{radius}\" fill=\"{fill}\" stroke=\"{stroke}\"/>"
    );
}

fn draw_edge(layout: &Layout, from: usize, to: usize, kind: EdgeKind, out: &mut String) {
    let (from, to) = (format!("n{from}"), format!("n{to}"));
    let side = |id: &str, sign: f64| {
        layout
            .node(id)
            .map(|node| Point::new(centre(node).x, centre(node).y + sign * node.height / 2.0))
    };
    let points = match layout.edge(&from, &to, None) {
        Some(routed) => routed.points.clone(),
        None => Vec::from_iter(side(&from, 1.0).into_iter().chain(side(&to, -1.0))),
    };
    let [first, .., last] = &points[..] else { return };
    let _ = write!(out, "<path d=\"M{:.0} {:.0}", first.x, first.y);
    for pair in points[1..].windows(2) {
        let (bend, next) = (&pair[0], &pair[1]);
        let _ = write!(
            out,
            "Q{:.0} {:.0} {:.0} {:.0}",
            bend.x,
            bend.y,
            bend.x.midpoint(next.x),
            bend.y.midpoint(next.y)
        );
    }
    let dashes = match kind {
        EdgeKind::Data => "",
        EdgeKind::Control => " stroke-dasharray=\"5 4\" opacity=\".6\"",
        EdgeKind::Call => " stroke-dasharray=\"1 3\"",
    };
    let _ = writeln!(
        out,
        "L{:.0} {:.0}\" fill=\"none\" stroke=\"#7b8594\" marker-end=\"url(#tip)\"{dashes}/>",
        last.x, last.y
    );
}

fn centre(node: &NodeLabel) -> Point {
    Point::new(node.x.unwrap_or(0.0), node.y.unwrap_or(0.0))
}

fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
