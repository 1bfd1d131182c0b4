//! The kind of file that a name promises.

use atoll_graphdef::{Encoding, Format};
use std::fmt;
use std::path::{Path, is_separator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Mlir,
    Bytecode,
    Graph(Format, Encoding),
    Folder,
    Lite,
    Json,
    Html,
    Svg,
    Dot,
    Arrays,
    /// One that Atoll never writes.
    Other(&'static str),
}

impl Kind {
    /// The kind that `path` stands for, if it stands for any.
    pub(crate) fn named_by(path: &Path) -> Option<Kind> {
        use {Encoding::*, Format::*};
        if path.to_string_lossy().ends_with(is_separator) || path.is_dir() {
            return Some(Kind::Folder);
        }
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let (stem, extension) = name.rsplit_once('.')?;
        let format = match stem {
            "saved_model" => SavedModel,
            _ if stem.ends_with(".meta") => MetaGraph,
            _ => GraphDef,
        };
        Some(match extension {
            "pb" if matches!(stem, "fingerprint" | "keras_metadata") => {
                Kind::Other("a part of a SavedModel")
            }
            "mlir" => Kind::Mlir,
            "pb" | "graphdef" => Kind::Graph(format, Binary),
            "pbtxt" | "textproto" | "txtpb" => Kind::Graph(format, Text),
            "meta" => Kind::Graph(MetaGraph, Binary),
            "json" => Kind::Json,
            "html" | "htm" => Kind::Html,
            "svg" => Kind::Svg,
            "dot" | "gv" => Kind::Dot,
            "npz" => Kind::Arrays,
            "mlirbc" => Kind::Bytecode,
            "tflite" | "lite" => Kind::Lite,
            "onnx" => Kind::Other("an ONNX model"),
            "hlo" => Kind::Other("XLA's HLO"),
            "h5" | "hdf5" | "keras" => Kind::Other("a Keras model"),
            "cpb" => Kind::Other("a chunked SavedModel"),
            "index" | "ckpt" | "safetensors" => Kind::Other("a checkpoint"),
            _ if extension.starts_with("data-") => Kind::Other("a checkpoint"),
            "npy" => Kind::Other("one NumPy array"),
            "png" | "jpg" | "jpeg" | "pdf" => Kind::Other("a picture"),
            "gz" | "tgz" | "zst" | "xz" | "bz2" | "zip" | "tar" => Kind::Other("an archive"),
            _ => return None,
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Graph(format, _) => return write!(f, "a {}", format.name()),
            Kind::Mlir => "MLIR",
            Kind::Bytecode => "MLIR bytecode",
            Kind::Folder => "a folder",
            Kind::Lite => "a TFLite model",
            Kind::Json => "JSON",
            Kind::Html => "a web page",
            Kind::Svg => "an SVG picture",
            Kind::Dot => "a Graphviz file",
            Kind::Arrays => "NumPy arrays",
            Kind::Other(what) => what,
        })
    }
}
