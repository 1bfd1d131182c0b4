//! The lines of Python that made a graph's nodes, from the graph's debug info or a SavedModel's `debug/` folder.

use atoll_graphdef::GraphFile;
use atoll_inspect::frames::{Frame, user_frame};
use atoll_ir_core::LocKind;
use atoll_ir_core::prelude::*;
use atoll_proto::graph_debug_info::{FileLineCol, StackTrace};
use atoll_proto::{GraphDebugInfo, Message};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// Nothing is read or decoded until a line is asked for. Debug info that is damaged gives none.
#[derive(Clone, Default)]
pub(crate) struct Stacks(Option<Arc<Sources>>);

struct Sources {
    embedded: Vec<bytes::Bytes>,
    file: Option<PathBuf>,
    functions: Vec<String>,
    /// By `node@function`, or by `node` outside functions.
    lines: OnceLock<HashMap<Vec<u8>, Loc>>,
}

impl Stacks {
    /// `folder` is that of the SavedModel, if `file` is one.
    pub(crate) fn of(file: &GraphFile, folder: Option<&Path>) -> Stacks {
        let graphs = || file.meta_graphs().iter().map(|meta| &meta.graph_def);
        let mut embedded = Vec::from_iter(graphs().map(|graph| graph.debug_info.0.clone()));
        embedded.retain(|bytes| !bytes.is_empty());
        let path = folder.map(|folder| folder.join("debug/saved_model_debug_info.pb"));
        let file = path.filter(|path| path.is_file());
        if embedded.is_empty() && file.is_none() {
            return Stacks(None);
        }
        let functions = graphs().flat_map(|graph| &graph.library.function);
        let functions = functions.map(|function| function.name().to_owned()).collect();
        Stacks(Some(Arc::new(Sources { embedded, file, functions, lines: OnceLock::new() })))
    }

    /// Gives each op of `module` its line.
    pub(crate) fn add_to_module(&self, module: &mut Module) {
        if self.0.is_none() {
            return;
        }
        for ir in module.bodies_mut() {
            for op in Vec::from_iter(ir.nested(ir.root())) {
                ir.set_loc(op, self.with_line(ir.loc(op)));
            }
        }
    }

    /// `diagnostic` with the line of each node that it names.
    pub(crate) fn add_to(&self, diagnostic: Diagnostic) -> Diagnostic {
        if self.0.is_none() {
            return diagnostic;
        }
        let locate = |old: &Diagnostic| {
            let mut new = Diagnostic::error(self.with_line(old.loc()), old.message());
            for (loc, note) in old.notes() {
                new = new.note(&self.with_line(loc), note.as_str());
            }
            if let Some(advice) = old.advice() {
                new = new.help(advice);
            }
            if old.severity() == new.severity() { new } else { new.into_warning() }
        };
        let located = diagnostic.all().map(locate).reduce(Diagnostic::and);
        located.unwrap_or(diagnostic)
    }

    fn with_line(&self, loc: &Loc) -> Loc {
        let (Some(sources), None) = (&self.0, loc.position()) else { return loc.clone() };
        let lines = sources.lines.get_or_init(|| sources.read());
        let line = loc.parts().find_map(|part| match part.kind() {
            Some(LocKind::Name(name, _)) => lines.get(&name[..]),
            _ => None,
        });
        line.map_or_else(|| loc.clone(), |line| Loc::fused([loc.clone(), line.clone()]))
    }
}

impl Sources {
    fn read(&self) -> HashMap<Vec<u8>, Loc> {
        let from_file = self.file.as_ref().and_then(|path| std::fs::read(path).ok());
        let encoded = self.embedded.iter().cloned().chain(from_file.map(bytes::Bytes::from));
        let functions = HashSet::<&str>::from_iter(self.functions.iter().map(String::as_str));
        let mut lines = HashMap::new();
        for info in encoded.filter_map(|bytes| GraphDebugInfo::decode(bytes).ok()) {
            let by_id = info.traces_by_id.iter().map(|(id, trace)| (id, user_line(&info, trace)));
            let by_id = HashMap::<_, _>::from_iter(by_id);
            let shared = info
                .name_to_trace_id
                .iter()
                .map(|(key, id)| (key, by_id.get(id).cloned().flatten()));
            let own = info.traces.iter().map(|(key, trace)| (key, user_line(&info, trace)));
            for (key, line) in own.chain(shared) {
                let Some(line) = line else { continue };
                match key.rsplit_once('@').unwrap_or((key, "")) {
                    (node, "") => _ = lines.insert(node.into(), line),
                    (_, function) if functions.contains(function) => {
                        _ = lines.insert(key.as_str().into(), line)
                    }
                    // The graph may be the body of a function that was traced.
                    (node, _) => _ = lines.entry(node.into()).or_insert(line),
                }
            }
        }
        lines
    }
}

fn user_line(info: &GraphDebugInfo, trace: &StackTrace) -> Option<Loc> {
    // TensorFlow lists numbered frames from the outermost, and the others from the innermost.
    let numbered = trace.frame_id.iter().rev().filter_map(|id| info.frames_by_id.get(id));
    let stack = trace.file_line_cols.iter().chain(numbered).filter_map(|place| frame(info, place));
    user_frame(stack.collect()).map(|frame| Loc::file(frame.file, frame.line, frame.column))
}

fn frame<'a>(info: &'a GraphDebugInfo, place: &'a FileLineCol) -> Option<Frame<'a>> {
    Some(Frame {
        file: info.files.get(usize::try_from(place.file_index.unwrap_or(0)).ok()?)?,
        line: place.line?.try_into().ok()?,
        column: place.col.unwrap_or(0).max(1).unsigned_abs(),
        function: place.func.as_deref().unwrap_or_default().as_bytes(),
    })
}
