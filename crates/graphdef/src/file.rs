//! One of TensorFlow's files, decoded.

use atoll_ir_core::{Diagnostic, Loc, Result};
use atoll_proto::{
    Bytes, Encoding, Error, Format, FunctionDef, GraphDef, Message, MetaGraphDef, SavedModel,
    detect,
};
use std::io::{self, Write};

/// What a `saved_model.cpb` is, which cannot be read, and what to do instead.
pub const CHUNKED: [&str; 2] = [
    "a chunked SavedModel, which TensorFlow writes for a graph of over 2 GB",
    "save it again without experimental_image_format, with its large constants as variables",
];

/// A GraphDef, a MetaGraph, a SavedModel or a FunctionDef, with all that the file held: debug info
/// and unknown fields too. Its tensors share the bytes that it was read from.
#[derive(Clone, Debug, PartialEq)]
pub struct GraphFile {
    format: Format,
    encoding: Encoding,
    /// The smaller formats are its only MetaGraph, and a function is all of that one's library.
    model: SavedModel,
}

impl GraphFile {
    /// Reads `bytes`, the content of the file called `file`. The content tells the format and the
    /// encoding. What [`detect`] does not know is read as a GraphDef, for the sake of the error.
    pub fn read(bytes: Bytes, file: &str) -> Result<GraphFile> {
        if atoll_proto::is_chunked(&bytes) {
            let [what, advice] = CHUNKED;
            return Err(Diagnostic::error(Loc::Unknown, format!("this is {what}")).help(advice));
        }
        let (format, encoding) =
            detect(&bytes).unwrap_or_else(|| (Format::GraphDef, Encoding::of(&bytes)));
        let read = match format {
            Format::MetaGraph => read_as::<MetaGraphDef>(bytes, encoding),
            Format::SavedModel => read_as::<SavedModel>(bytes, encoding),
            Format::Function => read_as::<FunctionDef>(bytes, encoding),
            _ => read_as::<GraphDef>(bytes, encoding),
        };
        Ok(GraphFile { encoding, ..read.map_err(|error| unreadable(error, format, file))? })
    }

    /// The message that it holds.
    pub fn format(&self) -> Format {
        self.format
    }

    /// How it was written. That is binary for one that was not read.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The MetaGraphs of a SavedModel. Any other format counts as one.
    pub fn meta_graphs(&self) -> &[MetaGraphDef] {
        &self.model.meta_graphs
    }

    /// See [`GraphFile::meta_graphs`].
    pub fn meta_graphs_mut(&mut self) -> &mut [MetaGraphDef] {
        &mut self.model.meta_graphs
    }

    /// The MetaGraph with exactly these `tags`, or with none given, the only one.
    pub fn meta_graph(&self, tags: &[String]) -> Result<&MetaGraphDef> {
        Ok(&self.model.meta_graphs[self.position(tags)?])
    }

    /// See [`GraphFile::meta_graph`].
    pub fn meta_graph_mut(&mut self, tags: &[String]) -> Result<&mut MetaGraphDef> {
        let index = self.position(tags)?;
        Ok(&mut self.model.meta_graphs[index])
    }

    /// The graph of [`GraphFile::meta_graph`].
    pub fn graph(&self, tags: &[String]) -> Result<&GraphDef> {
        Ok(&self.meta_graph(tags)?.graph_def)
    }

    /// The same content in another message. A smaller one keeps only its part of the MetaGraph that
    /// `tags` choose. A SavedModel keeps all of its MetaGraphs if there are no `tags`.
    pub fn into_format(mut self, format: Format, tags: &[String]) -> Result<GraphFile> {
        if format == self.format && tags.is_empty() {
            return Ok(self);
        }
        let mut meta = self.model.meta_graphs.swap_remove(self.position(tags)?);
        let converted = match format {
            Format::SavedModel if self.format == format => {
                SavedModel { meta_graphs: vec![meta], ..self.model }.into()
            }
            Format::SavedModel => {
                let (saved_model_schema_version, meta_graphs) = (1, vec![meta]);
                SavedModel { saved_model_schema_version, meta_graphs, ..Default::default() }.into()
            }
            Format::MetaGraph => meta.into(),
            Format::Function => only_function(meta.graph_def.take().unwrap_or_default())?.into(),
            _ => meta.graph_def.take().unwrap_or_default().into(),
        };
        Ok(GraphFile { encoding: self.encoding, ..converted })
    }

    /// Writes the whole file. The binary form is never held in memory.
    pub fn write(&self, encoding: Encoding, out: &mut dyn Write) -> io::Result<()> {
        let meta = || &self.model.meta_graphs[0];
        match self.format {
            Format::SavedModel => write_as(&self.model, encoding, out),
            Format::MetaGraph => write_as(meta(), encoding, out),
            Format::Function if let [function] = &meta().graph_def.library.function[..] => {
                write_as(function, encoding, out)
            }
            Format::Function => Err(io::Error::other(ONE_FUNCTION)),
            _ => write_as(&*meta().graph_def, encoding, out),
        }
    }

    /// What [`GraphFile::write`] writes.
    pub fn to_bytes(&self, encoding: Encoding) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match self.write(encoding, &mut bytes) {
            Ok(()) => Ok(bytes),
            Err(error) => Err(Diagnostic::error(Loc::Unknown, error.to_string())),
        }
    }

    fn position(&self, tags: &[String]) -> Result<usize> {
        let joined = |tags: &[String]| {
            let mut tags = tags.to_vec();
            tags.sort();
            tags.join(",")
        };
        let all = self.model.meta_graphs.iter().map(|meta| joined(&meta.meta_info_def.tags));
        let wanted = if tags.is_empty() { None } else { Some(joined(tags)) };
        choose("MetaGraph", "--tags", &Vec::from_iter(all), wanted.as_deref())
    }
}

impl From<SavedModel> for GraphFile {
    fn from(model: SavedModel) -> Self {
        GraphFile { format: Format::SavedModel, encoding: Encoding::Binary, model }
    }
}

impl From<MetaGraphDef> for GraphFile {
    fn from(meta: MetaGraphDef) -> Self {
        let model = SavedModel { meta_graphs: vec![meta], ..Default::default() };
        GraphFile { format: Format::MetaGraph, ..model.into() }
    }
}

impl From<GraphDef> for GraphFile {
    fn from(graph: GraphDef) -> Self {
        let meta = MetaGraphDef { graph_def: graph.into(), ..Default::default() };
        GraphFile { format: Format::GraphDef, ..meta.into() }
    }
}

impl From<FunctionDef> for GraphFile {
    fn from(function: FunctionDef) -> Self {
        let mut graph = GraphDef::default();
        graph.library.get_or_insert_default().function.push(function);
        // A function has no version, and must not be taken for one of the first graphs.
        graph.versions.get_or_insert_default().producer = crate::versions::CURRENT;
        GraphFile { format: Format::Function, ..graph.into() }
    }
}

/// The index of `wanted` among the `choices`, or of the only one.
pub(crate) fn choose(
    what: &str,
    flag: &str,
    choices: &[String],
    wanted: Option<&str>,
) -> Result<usize> {
    let found = choices.iter().position(|choice| wanted.is_none_or(|wanted| choice == wanted));
    let problem = match (wanted, found) {
        (Some(_), Some(index)) => return Ok(index),
        (None, Some(index)) if choices.len() == 1 => return Ok(index),
        (None, Some(_)) => format!("the model has {} {what}s", choices.len()),
        (Some(wanted), None) => format!("the model has no {what} for `{wanted}`"),
        (None, None) => format!("the model has no {what}"),
    };
    let error = Diagnostic::error(Loc::Unknown, problem);
    let listed: String = choices.iter().map(|choice| format!("\n{flag} {choice}")).collect();
    Err(if choices.is_empty() { error } else { error.help(format!("choose one:{listed}")) })
}

const ONE_FUNCTION: &str = "a FunctionDef holds one function and nothing else";

fn only_function(mut graph: GraphDef) -> Result<FunctionDef> {
    match <[_; 1]>::try_from(graph.library.take().unwrap_or_default().function) {
        Ok([function]) if graph.node.is_empty() => Ok(function),
        _ => Err(Diagnostic::error(Loc::Unknown, ONE_FUNCTION).help("write a GraphDef")),
    }
}

fn read_as<M>(bytes: Bytes, encoding: Encoding) -> std::result::Result<GraphFile, Error>
where
    M: Message + Into<GraphFile>,
{
    match encoding {
        Encoding::Binary => M::decode(bytes).map(M::into),
        Encoding::Text => M::parse(&bytes).map(M::into),
    }
}

fn write_as(message: &impl Message, encoding: Encoding, out: &mut dyn Write) -> io::Result<()> {
    match encoding {
        Encoding::Binary => message.write(out),
        Encoding::Text => message.write_text(out),
    }
}

fn unreadable(error: Error, format: Format, file: &str) -> Diagnostic {
    match error {
        Error::Syntax { line, column, problem } => {
            Diagnostic::error(Loc::file(file, line, column), problem)
        }
        Error::Damaged => {
            let problem = format!("this {} is damaged or cut short", format.name());
            Diagnostic::error(Loc::Unknown, problem)
                .help("copy or export it again, as binary data with no conversion of line ends")
        }
        error => Diagnostic::error(Loc::Unknown, error.to_string()),
    }
}
