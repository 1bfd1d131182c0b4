//! Replaces the arguments that are bound to assets with the paths of their files.
//!
//! ```text
//! asset @a {filename = "assets/words.txt"}
//! func @init(%path {bound @a}) { use(%path) }   =>   func @init() { use("model/assets/words.txt") }
//! ```

use super::bound_inputs::{bound_inputs, replace_bound_inputs};
use crate::prelude::*;
use atoll_dialect_tf::ops::{Const, InitializeTableFromTextFileV2 as InitializeTable};
use atoll_dialect_tf::saved_model::{self, Asset, SessionInitializer};

/// `--tf-saved-model-asset-sinking`.
pub static SINK_ASSETS: Pass = Pass::per_module(
    "tf-saved-model-asset-sinking",
    "Gives the initializers the paths of their assets as constants, and erases the assets that are then unused.",
    sink,
)
.with_options(&[FOLDER]);

/// `--tf-saved-model-freeze-assets`.
pub static FREEZE_ASSETS: Pass = Pass::per_module(
    "tf-saved-model-freeze-assets",
    "Gives each table that is filled from an asset the asset's path as a constant.",
    freeze,
);

const FOLDER: PassOption =
    PassOption::text("saved-model-dir", "", "The model's folder, which starts each path.");

fn sink(module: &mut Module, cx: &Context<'_>) -> Result {
    let Some(list) = SessionInitializer::of(module) else { return Ok(()) };
    let assets = assets(module);
    let initializers =
        Vec::from_iter(list.functions(module.top()).filter_map(|name| module.lookup(name)));
    for func in initializers {
        let ir = &mut module[func];
        let Some(first) = ir.entry_block().and_then(|entry| ir.first_op(entry)) else { continue };
        replace_bound_inputs(ir, |ir, arg, name| {
            let (path, loc) =
                (join(cx.text(&FOLDER), &assets.get(name)?.1), ir.value_loc(arg).clone());
            let path = Dense::from_strings(Type::scalar(types::string()), [path]);
            Some(Const::build(&mut ir.before(first).located(loc), path))
        });
    }
    let bound: HashSet<Bytes> =
        module.bodies().flat_map(|(_, ir)| bound_inputs(ir)).map(|(_, name)| name).collect();
    for (name, (asset, _)) in assets {
        if !bound.contains(&name) {
            module.top_mut().erase(asset);
        }
    }
    Ok(())
}

fn join(folder: &str, file: &Bytes) -> Bytes {
    if folder.is_empty() {
        return file.clone();
    }
    let file = file.strip_prefix(b"/").unwrap_or(file);
    [folder.trim_end_matches('/').as_bytes(), b"/", file].concat().into()
}

fn freeze(module: &mut Module, _: &Context<'_>) -> Result {
    let assets = assets(module);
    for ir in module.bodies_mut() {
        replace_bound_inputs(ir, |ir, arg, name| {
            let (_, file) = assets.get(name)?;
            let path = Dense::from_strings(Type::tensor(&[1], types::string()), [file.clone()]);
            let entry = ir.entry_block()?;
            let path = Const::build(&mut ir.at_start(entry), path);
            for table in
                Vec::from_iter(ir.users(arg).filter_map(|user| ir.cast::<InitializeTable>(user)))
            {
                read_from(ir, table, path);
            }
            // Other ops may need a scalar.
            (!ir.has_uses(arg)).then_some(path)
        });
    }
    Ok(())
}

fn read_from(ir: &mut Body, old: InitializeTable, path: Value) {
    let (table, key, value) = (old.table_handle(ir), old.key_index(ir), old.value_index(ir));
    let (size, offset) = (old.vocab_size(ir), old.offset(ir));
    let delimiter = old.delimiter(ir).cloned().unwrap_or_else(|| "\t".into());
    let b = &mut ir.before(old);
    InitializeTable::build(b, table, path, key, value)
        .set_vocab_size(b, size)
        .set_offset(b, offset)
        .set_delimiter(b, delimiter);
    ir.erase(old);
}

/// By name, each asset and its file.
fn assets(module: &Module) -> HashMap<Bytes, (Asset, Bytes)> {
    let top = module.top();
    let entry =
        |(name, op)| top.cast::<Asset>(op).map(|asset| (name, (asset, asset.filename(top).into())));
    saved_model::globals(module).into_iter().filter_map(entry).collect()
}
