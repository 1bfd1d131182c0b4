//! The ops that compile a TPU program and run it.

use atoll_dialect_tf::{Tf, keys, tf_op, tf_view, types};
use atoll_ir_core::{Attr, Body, Builder, Bytes, Dict, Result, Type, Value, dict};

/// The type of the key that names a compiled program.
pub fn program_key_type() -> Type {
    Type::tensor(&[3], types::string())
}

tf_view! {
    /// Stands for the status of a cluster's compilation, until there is a [`Compile`].
    pub struct CompilationResult = TPUCompilationResult() -> (status);
    optional cluster "_tpu_compilation_status": Bytes;
}

impl CompilationResult {
    /// Adds the op for the cluster called `cluster`.
    pub fn build(b: &mut Builder<'_>, cluster: &Bytes) -> Self {
        let attrs = dict! { keys::TPU_COMPILATION_STATUS => cluster };
        let status = Type::scalar(types::string());
        CompilationResult(b.op(Tf::TPUCompilationResult, &[], &[status], attrs))
    }
}

tf_view! {
    /// Compiles the text in `mlir_module`, as the encoded [`CompileMetadata`](crate::CompileMetadata)
    /// says. Returns a status, and a program key for each core.
    pub struct Compile = _TPUCompileMlir(dynamic_shapes: List) -> (status, programs: List);
    required metadata: Bytes;
    optional mlir_module: Bytes;
}

impl Compile {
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
}

tf_op! {
    /// Fails if a compilation has.
    pub struct CompileSucceededAssert = TPUCompileSucceededAssert(status) -> ();
}

tf_view! {
    /// Stands for the program key of a cluster, until there is a [`Compile`].
    pub struct ProgramKeyPlaceholder = _XlaCompileMlirPlaceholderProgramKey() -> (program);
}

impl ProgramKeyPlaceholder {
    /// Adds the op, and returns its result.
    pub fn build(b: &mut Builder<'_>) -> Value {
        b.value(Tf::_XlaCompileMlirPlaceholderProgramKey, &[], program_key_type(), Dict::EMPTY)
    }
}

tf_op! {
    /// Runs the program that `key` names on one core.
    pub struct Execute = TPUExecute(args: List, key) -> (outputs: List);
}

tf_view! {
    /// An [`Execute`] that also reads and writes variables in place. `reads` has the index of each
    /// argument that is a variable, and `updates` that of the output which is written to it, or -1.
    pub struct ExecuteAndUpdate = TPUExecuteAndUpdateVariables(args: List, key) -> (outputs: List);
    required reads "device_var_reads_indices": Ints;
    required updates "device_var_updates_indices": Ints;
}

impl ExecuteAndUpdate {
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

    pub(super) fn verify(self, ir: &Body) -> Result {
        let variables = self.args(ir).iter().filter(|&&arg| types::is_resource(ir.ty(arg))).count();
        for (key, least) in [(Self::READS, 0), (Self::UPDATES, -1)] {
            let indices = ir.array_attr(self, key).unwrap_or_default();
            if indices.len() != variables {
                let message =
                    format!("has {} item(s) in `{key}` for {variables} variable(s)", indices.len());
                return Err(ir.error(self, message));
            }
            if indices.iter().filter_map(Attr::as_int).any(|index| index < least) {
                return Err(ir.error(self, format!("has an index below {least} in `{key}`")));
            }
        }
        Ok(())
    }
}

tf_op! {
    /// Runs a function that holds a TPU computation, on the core that `device_ordinal` picks.
    pub struct PartitionedCall = TPUPartitionedCall(args: List, device_ordinal) -> (outputs: List);
    required callee "f": Attr;
}

tf_op! {
    /// Picks the cores for a [`PartitionedCall`].
    pub struct OrdinalSelector = TPUOrdinalSelector() -> (device_ordinals);
}
