//! Makes a GraphDef of a SavedModel one that a session can load, and says how.

use super::folder::folder;
use crate::error::Result;
use crate::origin::Origin;
use atoll_graphdef::{Format, GraphFile, Loading};
use std::path::Path;

/// Gives `graph` the restore op, the init op and the assets of the SavedModel that it was made of, if it
/// was. It `is_whole` if it has kept every node of that. Returns a note on what to run.
pub(crate) fn complete(
    graph: &mut GraphFile,
    is_whole: bool,
    origin: &Origin,
) -> Result<Option<String>> {
    if graph.format() != Format::GraphDef {
        return Ok(None);
    }
    let Some((model, tags)) = origin.saved_model() else { return Ok(None) };
    let mut add = || {
        let folder = folder(&model, origin).and_then(|folder| std::path::absolute(folder).ok());
        let assets = folder.as_ref().map(|folder| folder.join("assets"));
        let loading = graph.add_loading(model.meta_graph(tags)?, is_whole, assets.as_deref())?;
        Ok(describe(&loading, folder.as_deref()))
    };
    add().map_err(|error| origin.reject(error))
}

fn describe(loading: &Loading, folder: Option<&Path>) -> Option<String> {
    let in_model = |name: &str| folder.unwrap_or("MODEL".as_ref()).join(name);
    let mut lines = Vec::new();
    if let Some((op, prefix)) = &loading.restore {
        let path = in_model("variables/variables");
        lines.push(format!(
            "restore op: run `{}`, and feed `{}` with {}",
            op.escape_debug(),
            prefix.escape_debug(),
            path.display()
        ));
    }
    lines.extend(loading.init.iter().map(|op| format!("init op: run `{}`", op.escape_debug())));
    for (tensor, file) in &loading.assets {
        let verb = if folder.is_some() { "holds" } else { "must be fed with" };
        let path = in_model(&format!("assets/{}", file.escape_debug()));
        lines.push(format!("asset: `{}` {verb} {}", tensor.escape_debug(), path.display()));
    }
    (!lines.is_empty())
        .then(|| format!("a session loads the model in this order:\n  {}", lines.join("\n  ")))
}
