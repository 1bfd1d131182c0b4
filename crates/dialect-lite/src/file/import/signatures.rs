//! Marks the functions that a user calls, with the names of their inputs and outputs.

use super::source::Source;
use crate::file::record::{Outcome, Record, lookup};
use crate::keys;
use atoll_dialect_tf::keys::ENTRY_FUNCTION;
use atoll_dialect_tf::saved_model::{EXPORTED_NAMES, INDEX_PATH, SEMANTICS};
use atoll_ir_core::prelude::*;

const SIDES: [&str; 2] = ["inputs", "outputs"];

struct Signature {
    key: Bytes,
    subgraph: usize,
    /// For the inputs and the outputs: each name, and its place among those of the subgraph.
    sides: [Vec<(Bytes, usize)>; 2],
}

/// `functions` are by subgraph. One that only became regions is `None`.
pub(super) fn read(
    source: &Source<'_>,
    functions: &mut [Option<Body>],
    module: &mut Module,
) -> Outcome {
    let mut signatures = Vec::new();
    for record in source.model.many("signature_defs") {
        let key = record.text("signature_key");
        signatures.push(
            signature(source, record).map_err(|fault| format!("signature {key:?}: {fault}"))?,
        );
    }
    let entries: IndexSet<usize> =
        [0].into_iter().chain(signatures.iter().map(|it| it.subgraph)).collect();
    for &index in &entries {
        if let Some(Some(ir)) = functions.get_mut(index) {
            mark_entry(ir, &source.subgraphs()[index], source.is_literal)?;
        }
    }
    let mut called = HashSet::new();
    for ir in functions.iter().flatten() {
        for op in ir.symbol_users() {
            ir.attrs(op).for_each_symbol(&mut |symbol| called.extend([symbol.root().clone()]));
        }
    }
    let is_plain = |it: &Signature| {
        let covers = |side: usize| {
            let places: HashSet<usize> = it.sides[side].iter().map(|&(_, place)| place).collect();
            let count = source.subgraphs()[it.subgraph].ints(SIDES[side]).len();
            places.len() == count && it.sides[side].len() == count
        };
        covers(0) && covers(1) && !called.contains(&source.names[it.subgraph])
    };
    if entries.len() == signatures.len() && signatures.iter().all(is_plain) {
        module.set_attr(SEMANTICS, Attr::Unit);
        for signature in signatures {
            export(
                functions[signature.subgraph].as_mut().expect("an entry stays a function"),
                signature,
            );
        }
    } else if !signatures.is_empty() {
        module.set_attr(
            keys::SIGNATURES,
            Attr::array(signatures.iter().map(|it| spelled_out(source, it))),
        );
    }
    Ok(())
}

fn signature(source: &Source<'_>, record: &Record) -> Outcome<Signature> {
    let subgraph = source.subgraph_index(record.int("subgraph_index"))?;
    let mut sides = [Vec::new(), Vec::new()];
    for (side, names) in SIDES.into_iter().zip(&mut sides) {
        // A tensor can be returned several times, under several names.
        let mut places: HashMap<i64, Vec<usize>> = HashMap::new();
        for (place, tensor) in source.subgraphs()[subgraph].ints(side).into_iter().enumerate().rev()
        {
            places.entry(tensor).or_default().push(place);
        }
        for entry in record.many(side) {
            let tensor = entry.int("tensor_index");
            let free = places
                .get_mut(&tensor)
                .ok_or_else(|| format!("tensor {tensor} is none of its subgraph's {side}"))?;
            names.push((entry.text("name"), free[free.len() - 1]));
            free.truncate((free.len() - 1).max(1));
        }
    }
    Ok(Signature { key: record.text("signature_key"), subgraph, sides })
}

fn mark_entry(ir: &mut Body, subgraph: &Record, is_literal: bool) -> Outcome {
    ir.set_visibility(Visibility::Public);
    let mut lists = Dict::EMPTY;
    for side in SIDES {
        let name =
            |index| lookup(subgraph.many("tensors"), index, "tensor").map(|it| it.text("name"));
        let names = subgraph.ints(side).into_iter().map(name).collect::<Outcome<Vec<_>>>()?;
        if names.iter().any(|name| !name.is_empty()) {
            lists = lists.with(side, Attr::string(names.join(&b","[..])));
        }
        if !is_literal && names.iter().any(|name| name.contains(&b',')) {
            set_each(ir, side, keys::NAME, names.into_iter().map(Attr::from).enumerate());
        }
    }
    if !lists.is_empty() {
        ir.set_attr(ir.root(), ENTRY_FUNCTION, lists);
    }
    Ok(())
}

fn export(ir: &mut Body, signature: Signature) {
    ir.set_attr(ir.root(), EXPORTED_NAMES, Attr::array([signature.key]));
    for (side, names) in SIDES.into_iter().zip(signature.sides) {
        set_each(
            ir,
            side,
            INDEX_PATH,
            names.into_iter().map(|(name, place)| (place, Attr::array([name]))),
        );
    }
}

/// Sets the attribute `key` of arguments or of results.
fn set_each(
    ir: &mut Body,
    side: &str,
    key: &'static str,
    values: impl Iterator<Item = (usize, Attr)>,
) {
    let is_input = side == SIDES[0];
    let mut attrs = if is_input { ir.all_arg_attrs() } else { ir.all_result_attrs() };
    for (place, value) in values {
        attrs[place] = attrs[place].with(key, value);
    }
    if is_input { ir.set_all_arg_attrs(attrs) } else { ir.set_all_result_attrs(attrs) }
}

/// `{key = "k", function = @f, inputs = [["x", 0]], outputs = [["y", 0]]}`.
fn spelled_out(source: &Source<'_>, signature: &Signature) -> Dict {
    let pair =
        |(name, place): &(Bytes, usize)| Attr::array([Attr::from(name), Attr::from(*place as i64)]);
    let [inputs, outputs] =
        signature.sides.each_ref().map(|names| Attr::array(names.iter().map(pair)));
    let function = Attr::symbol(&source.names[signature.subgraph]);
    dict! { "key" => &signature.key, "function" => function, SIDES[0] => inputs, SIDES[1] => outputs }
}
