//! Rewrites a model for TPUs so that it runs on a CPU.
//!
//! The work is done on the file's own messages, with no import, so all that is not about TPUs
//! stays as it was. No node is removed or renamed: each TPU op becomes an ordinary one with the
//! same name and outputs, and new nodes are named after the one that they serve.

mod bf16;
mod call_modules;
mod layout;
mod loops;
mod lower;
mod marks;
mod placement;
mod refuse;
mod replicas;
mod report;
mod switched_inputs;
mod transfers;
mod variables;

use crate::file::GraphFile;
use crate::graph::program::Program;
use atoll_ir_core::prelude::*;
use atoll_proto::{Format, MetaGraphDef};
pub use report::{CpuReport, Transfer};

/// How [`GraphFile::to_cpu`] converts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CpuOptions {
    /// Whether to compute in `f32` what was computed in `bf16`. Variables and signatures keep
    /// their types.
    pub bf16_to_f32: bool,
}

impl GraphFile {
    /// The same kind of file, with ordinary ops that compute what the TPU ops did.
    pub fn to_cpu(mut self, options: &CpuOptions) -> Result<(GraphFile, CpuReport)> {
        if self.format() == Format::Function {
            let problem = "this is a FunctionDef, and no GraphDef, MetaGraph or SavedModel";
            return Err(Diagnostic::error(Loc::Unknown, problem)
                .help("give the graph or the model that holds the function"));
        }
        let mut report = CpuReport::default();
        for meta in self.meta_graphs_mut() {
            convert(meta, options, &mut report)?;
        }
        report.drop_duplicates();
        Ok((self, report))
    }
}

fn convert(meta: &mut MetaGraphDef, options: &CpuOptions, report: &mut CpuReport) -> Result {
    let mut program = Program::take(meta)?;
    refuse::ops_without_cpu_form(&program)?;
    call_modules::retarget(&mut program)?;
    if options.bf16_to_f32 {
        bf16::widen_everything(&mut program, meta);
    }
    bf16::widen_sums(&mut program)?;
    loops::serialize_on_tpu(&mut program);
    replicas::expand(&mut program, report)?;
    replicas::core_copies::keep_equal(&mut program)?;
    transfers::expose(&mut program, report)?;
    lower::tpu_ops(&mut program)?;
    switched_inputs::shield(&mut program);
    marks::remove(&mut program);
    program.put_back(meta)
}
