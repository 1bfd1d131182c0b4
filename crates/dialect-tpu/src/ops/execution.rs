//! The ops that compile a TPU program and run it.

use atoll_dialect_tf::{Tf, keys, types};
use atoll_ir_core::{Attr, Body, Builder, Bytes, Dict, Key, Type, Value, dict, view};

view! {
    /// Stands for the status of a cluster's compilation, until there is a [`Compile`].
    pub struct CompilationResult = Tf::TPUCompilationResult.def();
    /// Compiles an embedded module. Returns a status, and a program key for each core.
    pub struct Compile = Tf::_TPUCompileMlir.def();
    /// Fails if a compilation has.
    pub struct CompileSucceededAssert = Tf::TPUCompileSucceededAssert.def();
    /// Stands for the program key of a cluster, until there is a [`Compile`].
    pub struct ProgramKeyPlaceholder = Tf::_XlaCompileMlirPlaceholderProgramKey.def();
    /// Runs a program on one core. The last operand is the program's key.
    pub struct Execute = Tf::TPUExecute.def();
    /// An [`Execute`] that also reads and writes variables in place.
    pub struct ExecuteAndUpdate = Tf::TPUExecuteAndUpdateVariables.def();
}

/// The type of the key that names a compiled program.
pub fn program_key_type() -> Type {
    Type::tensor(&[3], types::string())
}

impl CompilationResult {
    /// Adds the op for the cluster called `cluster`.
    pub fn build(b: &mut Builder<'_>, cluster: &Bytes) -> Self {
        let attrs = dict! { keys::TPU_COMPILATION_STATUS => cluster };
        let status = Type::scalar(types::string());
        CompilationResult(b.op(Tf::TPUCompilationResult, &[], &[status], attrs))
    }

    /// The name of the cluster.
    pub fn cluster(self, ir: &Body) -> Option<&Bytes> {
        ir.bytes_attr(self, keys::TPU_COMPILATION_STATUS)
    }
}

impl Compile {
    /// The text of the module to compile.
    pub const MLIR_MODULE: Key = "mlir_module";
    /// The encoded [`CompileMetadata`](crate::CompileMetadata).
    pub const METADATA: Key = "metadata";

    /// Adds the op. `shapes` are those of the arguments whose shapes are not static.
    pub fn build(
        b: &mut Builder<'_>,
        shapes: &[Value],
        module: Bytes,
        metadata: Bytes,
        cores: usize,
    ) -> Self {
        let mut results = vec![program_key_type(); 1 + cores];
        results[0] = Type::scalar(types::string());
        let attrs = dict! { Self::METADATA => metadata, Self::MLIR_MODULE => module };
        Compile(b.op(Tf::_TPUCompileMlir, shapes, &results, attrs))
    }

    /// Says whether the compilation succeeded.
    pub fn status(self, ir: &Body) -> Value {
        ir.result(self, 0)
    }

    /// The program key of each core.
    pub fn programs(self, ir: &Body) -> &[Value] {
        ir.results(self).get(1..).unwrap_or_default()
    }
}

impl CompileSucceededAssert {
    /// Adds a check of `status`.
    pub fn build(b: &mut Builder<'_>, status: Value) -> Self {
        CompileSucceededAssert(b.op(Tf::TPUCompileSucceededAssert, &[status], &[], Dict::EMPTY))
    }
}

impl ProgramKeyPlaceholder {
    /// Adds the op, and returns its result.
    pub fn build(b: &mut Builder<'_>) -> Value {
        b.value(Tf::_XlaCompileMlirPlaceholderProgramKey, &[], program_key_type(), Dict::EMPTY)
    }
}

impl Execute {
    /// Adds a run of the program that `key` names.
    pub fn build(b: &mut Builder<'_>, args: &[Value], key: Value, results: &[Type]) -> Self {
        Execute(b.op(Tf::TPUExecute, &[args, &[key]].concat(), results, Dict::EMPTY))
    }

    /// The program's arguments.
    pub fn args(self, ir: &Body) -> &[Value] {
        ir.operands(self).split_last().map_or(&[], |(_key, args)| args)
    }

    /// The program's key.
    pub fn key(self, ir: &Body) -> Value {
        ir.operand(self, self.args(ir).len())
    }
}

impl ExecuteAndUpdate {
    /// The indices of the arguments that are variables.
    pub const READS: Key = "device_var_reads_indices";
    /// For each variable, the index of the program's output that is written to it, or -1.
    pub const UPDATES: Key = "device_var_updates_indices";

    /// Adds a run of the program that `key` names. Each of `variables` is the index of an
    /// argument, and that of the output which is written to it.
    pub fn build(
        b: &mut Builder<'_>,
        args: &[Value],
        key: Value,
        variables: &[(usize, Option<usize>)],
        results: &[Type],
    ) -> Self {
        let reads = variables.iter().map(|&(arg, _)| arg as i64);
        let updates = variables.iter().map(|&(_, output)| output.map_or(-1, |index| index as i64));
        let attrs =
            dict! { Self::READS => Attr::array(reads), Self::UPDATES => Attr::array(updates) };
        let operands = [args, &[key]].concat();
        ExecuteAndUpdate(b.op(Tf::TPUExecuteAndUpdateVariables, &operands, results, attrs))
    }

    /// The program's arguments.
    pub fn args(self, ir: &Body) -> &[Value] {
        ir.operands(self).split_last().map_or(&[], |(_key, args)| args)
    }

    /// The program's key.
    pub fn key(self, ir: &Body) -> Value {
        ir.operand(self, self.args(ir).len())
    }
}
