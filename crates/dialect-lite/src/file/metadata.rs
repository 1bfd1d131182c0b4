//! What a file keeps beside its graphs, and Atoll reads: control edges, devices, and an archive.

use super::record::Outcome;
use atoll_proto::{put_varint, take_varint};
use serde_json::{Value, json};
use std::io::Cursor;

pub(super) const CONTROL_EDGES: &str = "model_control_dependencies";
pub(super) const PLACEMENT: &str = "atoll.placement";
/// `true` if constants are to be StableHLO's.
pub(super) const KEEP_HLO_CONSTANTS: &str = "keep_stablehlo_constant";
/// Where each operator came from, which TensorFlow's importer does not keep as metadata.
pub(super) const DEBUG_METADATA: &str = "debug_metadata";
/// For microcontrollers, an address for each tensor, by its number.
pub(super) const MEMORY_PLAN: &str = "OfflineMemoryAllocation";

const EDGES_VERSION: u64 = 1;

/// Pairs of operators, of which the first must run before the second.
pub(super) type Edges = Vec<(usize, usize)>;

/// After a version, each subgraph's edges, all as varints. Operators are in zigzag form.
pub(super) fn read_edges(mut bytes: &[u8]) -> Outcome<Vec<Edges>> {
    let mut next =
        || take_varint(&mut bytes).ok_or_else(|| format!("`{CONTROL_EDGES}` is cut short"));
    if next()? != EDGES_VERSION {
        return Err(format!("`{CONTROL_EDGES}` is of an unknown version"));
    }
    let mut all = Vec::new();
    for _ in 0..next()? {
        let mut edges = Edges::new();
        for _ in 0..next()? {
            edges.push((next()? as usize / 2, next()? as usize / 2));
        }
        all.push(edges);
    }
    Ok(all)
}

pub(super) fn write_edges(all: &[Edges]) -> Vec<u8> {
    let mut bytes = Vec::new();
    put_varint(EDGES_VERSION, &mut bytes);
    put_varint(all.len() as u64, &mut bytes);
    for edges in all {
        put_varint(edges.len() as u64, &mut bytes);
        for operator in edges.iter().flat_map(|&(from, to)| [from, to]) {
            put_varint(2 * operator as u64, &mut bytes);
        }
    }
    bytes
}

/// Operators that follow each other in a subgraph, and are on one device.
#[derive(Clone)]
pub(super) struct Stretch {
    pub(super) operators: std::ops::Range<usize>,
    pub(super) device: String,
    pub(super) inference_type: Option<String>,
}

/// JSON: for each subgraph, a list of its stretches.
pub(super) fn read_placement(bytes: &[u8]) -> Outcome<Vec<Vec<Stretch>>> {
    let stretch = |it: &Value| {
        let (first, count) = (it["first"].as_u64()? as usize, it["count"].as_u64()? as usize);
        Some(Stretch {
            operators: first..first.checked_add(count)?,
            device: it["device"].as_str()?.into(),
            inference_type: it["inference_type"].as_str().map(Into::into),
        })
    };
    let all = serde_json::from_slice::<Vec<Vec<Value>>>(bytes).ok();
    let all =
        all.and_then(|all| all.iter().map(|list| list.iter().map(stretch).collect()).collect());
    all.ok_or_else(|| format!("`{PLACEMENT}` is damaged"))
}

pub(super) fn write_placement(all: &[Vec<Stretch>]) -> Vec<u8> {
    let stretch = |it: &Stretch| {
        json!({
            "first": it.operators.start,
            "count": it.operators.len(),
            "device": it.device,
            "inference_type": it.inference_type,
        })
    };
    Value::from_iter(all.iter().map(|list| Value::from_iter(list.iter().map(stretch))))
        .to_string()
        .into()
}

/// The ZIP archive at the end of `file`, with offsets that count from its own start.
pub(super) fn read_archive(file: &[u8]) -> Outcome<Option<Vec<u8>>> {
    if !file.last_chunk::<22>().is_some_and(|end| end.starts_with(b"PK\x05\x06")) {
        return Ok(None);
    }
    let copy = || {
        let mut archive = zip::ZipArchive::new(Cursor::new(file))?;
        let mut copy = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for index in 0..archive.len() {
            copy.raw_copy_file(archive.by_index_raw(index)?)?;
        }
        copy.finish()
    };
    match copy() {
        Ok(copy) => Ok(Some(copy.into_inner())),
        Err(error) => Err(format!("the archive at the end of the file is damaged: {error}")),
    }
}
