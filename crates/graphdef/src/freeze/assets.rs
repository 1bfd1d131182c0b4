//! Puts the content of the files that a model reads into its graph.

use crate::graph::{Graph, Node, NodeId, Output};
use crate::meta::asset_tensors;
use atoll_dialect_tf::types;
use atoll_ir_core::Bytes;
use atoll_ir_core::prelude::*;
use atoll_proto::MetaGraphDef;
use std::io;
use std::path::Path;

/// The nodes that loading feeds with the path of an asset, and the file name of each.
pub(super) type Assets = IndexMap<NodeId, String>;

/// In place of a column's number, these stand for the whole line and for its number.
const WHOLE_LINE: i64 = -2;
const LINE_NUMBER: i64 = -1;

pub(super) fn mark(graph: &Graph, meta: &MetaGraphDef) -> Assets {
    let node = |(tensor, file): (String, String)| Some((graph.find_output(&tensor)?.node, file));
    asset_tensors(meta).into_iter().filter_map(node).collect()
}

pub(super) fn embed(
    graph: &mut Graph,
    assets: &Assets,
    read_asset: &dyn Fn(&str) -> io::Result<Vec<u8>>,
) -> Result {
    for id in graph.ids() {
        let node = &graph[id];
        let (table, name) = match (&*node.op, &node.inputs[..]) {
            ("InitializeTableFromTextFile" | "InitializeTableFromTextFileV2", &[table, path]) => {
                let path = source(graph, path);
                (Some(table), assets.get(&path).cloned().or_else(|| file_name(&graph[path])))
            }
            ("ReadFile", &[path]) => (None, assets.get(&source(graph, path)).cloned()),
            _ => continue,
        };
        let Some(name) = name else { continue };
        let content = read_asset(&name)
            .map_err(|error| node.error(format_args!("needs the file {error}")))?;
        let controls = node.controls.clone();
        let new = match table {
            Some(table) => import(graph, id, table, &name, &content)?,
            None => constant(Dense::from_strings(
                Type::tensor(&[], types::string()),
                [content[..].into()],
            )),
        };
        graph.replace(id, new.after(controls));
    }
    Ok(())
}

pub(super) fn expect_unused(graph: &Graph, assets: &Assets) -> Result {
    match assets.iter().find(|(id, _)| graph.contains(**id)) {
        Some((&id, name)) => Err(graph[id].error(format_args!(
            "is the path of the asset `{name}`, for an op that cannot take its content instead"
        ))),
        None => Ok(()),
    }
}

/// The node that fills `table` as the one at `id` does from a file with this `content`.
fn import(
    graph: &mut Graph,
    id: NodeId,
    table: Output,
    name: &str,
    content: &[u8],
) -> Result<Node> {
    let node = graph[id].clone();
    let mut lines = Vec::from_iter(content.split_inclusive(|&byte| byte == b'\n').map(|line| {
        Vec::from_iter(line.iter().copied().filter(|byte| !matches!(byte, b'\r' | b'\n')))
    }));
    if let Ok(size) = usize::try_from(node.int("vocab_size")?) {
        if lines.len() < size {
            return Err(
                node.error(format_args!("needs {size} lines, and {name} has {}", lines.len()))
            );
        }
        lines.truncate(size);
    }
    let op = if node.op.ends_with("V2") { "LookupTableImportV2" } else { "LookupTableImport" };
    let mut import = Node::new(op, [table]);
    for (part, key) in [("key", "Tin"), ("value", "Tout")] {
        let element = graph[source(graph, table)].ty(&format!("{part}_dtype"))?;
        let column = column(&node, &lines, node.int(&format!("{part}_index"))?, element, name)?;
        let column = graph.add_after(id, constant(column).named(format!("{}/{part}s", node.name)));
        import.inputs.push(column.into());
        import.set(key, element);
    }
    Ok(import)
}

fn column(node: &Node, lines: &[Vec<u8>], index: i64, element: Type, name: &str) -> Result<Dense> {
    let ty = Type::tensor(&[lines.len() as i64], element);
    let bad = |line: usize, problem: &str| {
        node.error(format_args!("cannot read line {} of {name}: {problem}", line + 1))
    };
    if let Some(line) = lines.iter().position(Vec::is_empty) {
        return Err(bad(line, "it is empty"));
    }
    if index == LINE_NUMBER {
        let offset = node.int("offset")?;
        return Ok(Dense::from_ints(
            ty,
            (0..lines.len() as i64).map(|line| line.wrapping_add(offset)),
        ));
    }
    let delimiter =
        node.expect("delimiter", "one character", |it| it.as_bytes()?.first().copied())?;
    let mut fields = Vec::with_capacity(lines.len());
    for (number, line) in lines.iter().enumerate() {
        let field = match index {
            WHOLE_LINE => Some(&line[..]),
            _ => line.split(|&byte| byte == delimiter).nth(index as usize),
        };
        fields.push(field.ok_or_else(|| bad(number, "it has too few columns"))?);
    }
    if types::is_string(element) {
        return Ok(Dense::from_strings(ty, fields.into_iter().map(Bytes::from)));
    }
    // Of the columns, TensorFlow shifts only those of this type.
    let offset = if element == Type::I32 { node.int("offset")? } else { 0 };
    let not_a_number = |line| bad(line, "that is not a number of the table's type");
    Ok(if element.is_float() {
        Dense::from_floats(ty, numbers::<f64>(&fields).map_err(not_a_number)?)
    } else {
        let values = numbers::<i64>(&fields).map_err(not_a_number)?;
        Dense::from_ints(ty, values.into_iter().map(|value| value.wrapping_add(offset)))
    })
}

/// The number in each field, or the index of one that has none.
fn numbers<T: std::str::FromStr>(fields: &[&[u8]]) -> std::result::Result<Vec<T>, usize> {
    let parse = |field: &[u8]| str::from_utf8(field).ok()?.trim().parse().ok();
    fields.iter().enumerate().map(|(index, field)| parse(field).ok_or(index)).collect()
}

/// The last part of the path that the constant `node` holds.
fn file_name(node: &Node) -> Option<String> {
    let value = node.attr("value")?;
    let path = value.as_dense()?.strings()?.first()?.as_str()?;
    Some(Path::new(path).file_name()?.to_str()?.to_owned())
}

fn source(graph: &Graph, mut tensor: Output) -> NodeId {
    while let node = &graph[tensor.node]
        && matches!(&*node.op, "Identity" | "IdentityN")
        && let Some(&input) = node.inputs.get(tensor.port)
    {
        tensor = input;
    }
    tensor.node
}

fn constant(value: Dense) -> Node {
    let none: [Output; 0] = [];
    Node::new("Const", none).with("dtype", value.ty().element()).with("value", value)
}
