//! The programs that a module's `_TPUCompileMlir` ops hold as text, and those of JAX in either.

use crate::called_modules::CalledModules;
use atoll_dialect_tpu::CompileMetadata;
use atoll_dialect_tpu::ops::Compile;
use atoll_ir_core::collections::HashMap;
use atoll_ir_core::{Body, Bytes, Module, Op, Result, parse_module};

pub(crate) struct Embedded {
    pub(crate) module: Module,
    pub(crate) metadata: CompileMetadata,
}

/// Ops with the same text and metadata share a program, as they do in the runtime's cache.
#[derive(Default)]
pub(crate) struct Programs {
    pub(crate) all: Vec<Embedded>,
    pub(crate) called: CalledModules,
    by_source: HashMap<[Bytes; 2], usize>,
}

impl Programs {
    pub(crate) fn of(module: &Module) -> Result<Programs> {
        let mut programs = Programs::default();
        for (_, ir) in module.bodies() {
            for op in ir.snapshot::<Compile>().into_iter().map(Op::from) {
                let source = source(ir, op);
                if !programs.by_source.contains_key(&source) {
                    programs.all.push(read(module, ir, op, &source)?);
                    programs.by_source.insert(source, programs.all.len() - 1);
                }
            }
        }
        programs.called.add_all(module);
        for embedded in &programs.all {
            programs.called.add_all(&embedded.module);
        }
        Ok(programs)
    }

    /// The index of the program that `op` compiles.
    pub(crate) fn index_of(&self, ir: &Body, op: Op) -> Option<usize> {
        self.by_source.get(&source(ir, op)).copied()
    }
}

fn source(ir: &Body, op: Op) -> [Bytes; 2] {
    ["mlir_module", "metadata"].map(|key| ir.bytes_attr(op, key).cloned().unwrap_or_default())
}

fn read(outer: &Module, ir: &Body, op: Op, [text, metadata]: &[Bytes; 2]) -> Result<Embedded> {
    let module = parse_module(text, "mlir_module", outer.registry())
        .and_then(|module| module.verify().map(|()| module))
        .map_err(|error| ir.error(op, format_args!("has a bad program: {}", error.message())))?;
    let metadata = CompileMetadata::decode(metadata)
        .map_err(|error| ir.error(op, format_args!("has bad metadata: {error}")))?;
    Ok(Embedded { module, metadata })
}
