//! Rewrites a model for TPUs so that it runs on a CPU.
//!
//! The work is done on the file's own messages, with no import, so all that is not about TPUs
//! stays as it was. No node is removed or renamed: each TPU op becomes an ordinary one with the
//! same name and outputs, and new nodes are named after the one that they serve.

mod bf16;
mod frames;
mod layout;
mod net;
mod node;
mod plain;
mod program;
mod replicas;
mod transfers;
mod variables;

use crate::legacy::proto::{MetaGraph, SavedModel, encoded};
use crate::{Encoding, Format, detect};
use atoll_ir_core::prelude::*;
use program::Program;

/// How [`to_cpu`] converts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CpuOptions {
    /// Whether to compute in `f32` what was computed in `bf16`. Variables and signatures keep
    /// their types.
    pub bf16_to_f32: bool,
    /// How to write the result, if not as the input was.
    pub encoding: Option<Encoding>,
}

/// What [`to_cpu`] makes.
#[derive(Debug)]
#[non_exhaustive]
pub struct CpuModel {
    /// The content of the new file.
    pub bytes: Vec<u8>,
    /// The message that it holds, which is the one that the input held.
    pub format: Format,
    /// The placeholders that take the place of infeed.
    pub inputs: Vec<Transfer>,
    /// The tensors that take the place of outfeed.
    pub outputs: Vec<Transfer>,
}

/// A tensor that stands for one that went through infeed or outfeed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Transfer {
    /// The name to feed or fetch, such as `dequeue/infeed_0:0`.
    pub tensor: String,
    /// Its type, with the steps if it has them.
    pub ty: Type,
    /// Whether its op runs many times, so that the first dimension counts the steps.
    pub is_per_step: bool,
}

/// Converts `bytes`, the content of the file called `file`, in any format that [`detect`] knows.
pub fn to_cpu(bytes: &[u8], file: &str, options: &CpuOptions) -> Result<CpuModel> {
    let Some((format, encoding)) = detect(bytes).filter(|it| it.0 != Format::Function) else {
        return Err(Diagnostic::error(
            Loc::Unknown,
            "this is no GraphDef, MetaGraph or SavedModel",
        )
        .help("give a SavedModel's folder, the .meta file of a checkpoint, a .pb or a .pbtxt"));
    };
    let bytes = crate::GraphFile::read(bytes.to_vec().into(), file)?.to_bytes(Encoding::Binary)?;
    let mut model = SavedModel::decode(&bytes, format).map_err(damaged)?;
    let mut result =
        CpuModel { bytes: Vec::new(), format, inputs: Vec::new(), outputs: Vec::new() };
    for meta in &mut model.meta_graphs {
        convert(meta, options, &mut result)?;
    }
    // The MetaGraphs of one model mostly share their names.
    for listed in [&mut result.inputs, &mut result.outputs] {
        *listed = listed.drain(..).collect::<IndexSet<_>>().into_iter().collect();
    }
    let message = encoded(|w| model.encode(w, format));
    result.bytes = crate::GraphFile::read(message.into(), file)?
        .to_bytes(options.encoding.unwrap_or(encoding))?;
    Ok(result)
}

fn convert(meta: &mut MetaGraph<'_>, options: &CpuOptions, result: &mut CpuModel) -> Result {
    let mut program = Program::take(meta).map_err(damaged)?;
    plain::refuse_unconvertible(&program)?;
    if options.bf16_to_f32 {
        bf16::widen(&mut program, &meta.signatures().map_err(damaged)?);
    }
    replicas::expand(&mut program)?;
    transfers::expose(&mut program, result)?;
    plain::lower(&mut program)?;
    program.put_back(meta).map_err(damaged)
}

fn damaged(error: crate::legacy::wire::Malformed) -> Diagnostic {
    Diagnostic::error(Loc::Unknown, error.to_string())
}
