//! The flags that control printing and watch a pipeline run: dumps and timing.

use crate::terminal::{self, say};
use atoll::ir::Module;
use atoll::passes::Invocation;
use atoll::{Error, Form, Observer, PrintOptions, Result, SaveOptions};
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
#[command(next_help_heading = "Printing and watching")]
pub(crate) struct Flags {
    /// Print every op in generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Write MLIR as bytecode, as a name that ends in .mlirbc also does
    #[arg(long)]
    emit_bytecode: bool,
    /// Print locations
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print locations in place, not through aliases
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Leave out the elements of tensors that have more than N
    #[arg(long, value_name = "N")]
    mlir_elide_elementsattrs_if_larger: Option<usize>,
    /// Dump the module to stderr before each of these passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    mlir_print_ir_before: Vec<String>,
    /// Dump the module to stderr after each of these passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    mlir_print_ir_after: Vec<String>,
    /// Dump the module before every pass
    #[arg(long)]
    mlir_print_ir_before_all: bool,
    /// Dump the module after every pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Dump after a pass only if it changed something
    #[arg(long)]
    mlir_print_ir_after_change: bool,
    /// Dump the module, in generic form, after a pass that fails
    #[arg(long)]
    mlir_print_ir_after_failure: bool,
    /// Report the time of each pass on stderr
    #[arg(long)]
    mlir_timing: bool,
    /// Use one thread
    #[arg(long)]
    mlir_disable_threading: bool,
}

impl Flags {
    /// Starts the threads and the clock.
    pub(crate) fn start(&self) -> Watcher<'_> {
        atoll::start_threads(self.mlir_disable_threading.then_some(NonZeroUsize::MIN));
        terminal::progress("Reading");
        Watcher { flags: self, start: Instant::now(), times: Vec::new() }
    }

    pub(crate) fn save_options(&self, output: &Path, form: Option<Form>) -> Result<SaveOptions> {
        let form = if self.emit_bytecode { Some(Form::Bytecode) } else { form };
        let dumps_after = self.mlir_print_ir_after_all || !self.mlir_print_ir_after.is_empty();
        if self.mlir_print_ir_after_change && !dumps_after {
            return Err(Error::usage(
                "--mlir-print-ir-after-change has no effect without --mlir-print-ir-after or its -all",
            ));
        }
        let dumps =
            dumps_after || self.mlir_print_ir_before_all || !self.mlir_print_ir_before.is_empty();
        let shapes_mlir = self.mlir_print_op_generic
            || self.mlir_print_debuginfo
            || self.mlir_print_local_scope
            || self.mlir_elide_elementsattrs_if_larger.is_some();
        if shapes_mlir
            && !dumps
            && form.or(Form::named_by(output)).is_some_and(|it| it != Form::Mlir)
        {
            return Err(Error::usage(
                "flags for printing MLIR have no effect: the output is not MLIR text",
            ));
        }
        Ok(SaveOptions { form, print: self.print_options() })
    }

    fn print_options(&self) -> PrintOptions {
        let mut options = PrintOptions::default();
        options.generic = self.mlir_print_op_generic;
        options.debug_info = self.mlir_print_debuginfo;
        options.local_scope = self.mlir_print_local_scope;
        options.elide_elements_above = self.mlir_elide_elementsattrs_if_larger;
        options
    }
}

/// Dumps and times the passes of one command.
pub(crate) struct Watcher<'a> {
    flags: &'a Flags,
    start: Instant,
    times: Vec<(&'static str, Duration)>,
}

impl Watcher<'_> {
    /// Calls `write` unless a dump was asked for in vain, and reports the times.
    pub(crate) fn finish(mut self, write: impl FnOnce() -> Result) -> Result {
        let flags = self.flags;
        for name in flags.mlir_print_ir_before.iter().chain(&flags.mlir_print_ir_after) {
            if !self.times.iter().any(|(pass, _)| pass == name) {
                return Err(Error::usage(format!(
                    "there is nothing to dump: no pass `{name}` runs"
                )));
            }
        }
        if self.times.is_empty()
            && (flags.mlir_print_ir_before_all || flags.mlir_print_ir_after_all)
        {
            return Err(Error::usage("there is nothing to dump: no pass runs"));
        }
        terminal::end_progress();
        let (before, passes) = (self.start.elapsed(), self.times.iter().map(|step| step.1).sum());
        write()?;
        if flags.mlir_timing {
            let total = self.start.elapsed();
            self.times.insert(0, ("Reading and verifying", before.saturating_sub(passes)));
            self.times.extend([("Writing", total - before), ("Total", total)]);
            for (name, time) in &self.times {
                let share = 100.0 * time.div_duration_f64(total);
                say(format_args!("{:10.3} ms {share:5.1}%  {name}", 1e3 * time.as_secs_f64()));
            }
        }
        Ok(())
    }

    fn dump(&self, when: &str, step: &Invocation, module: &Module, has_failed: bool) {
        terminal::end_progress();
        let (name, outcome) = (step.pass().name(), if has_failed { " Failed" } else { "" });
        say(format_args!("// -----// IR Dump {when} {name}{outcome} ({name}) //----- //"));
        let mut options = self.flags.print_options();
        options.generic |= has_failed;
        // A dump that cannot be written is no reason to stop compiling.
        let _ = module.write_to(&mut std::io::stderr().lock(), &options);
        say("");
    }
}

impl Observer for Watcher<'_> {
    fn before(&mut self, step: &Invocation, module: &Module) {
        terminal::progress(step.pass().name());
        if self.flags.mlir_print_ir_before_all || names(&self.flags.mlir_print_ir_before, step) {
            self.dump("Before", step, module, false);
        }
    }

    fn after(&mut self, step: &Invocation, module: &Module, time: Duration, changed: bool) {
        self.times.push((step.pass().name(), time));
        let is_wanted =
            self.flags.mlir_print_ir_after_all || names(&self.flags.mlir_print_ir_after, step);
        if is_wanted && (changed || !self.flags.mlir_print_ir_after_change) {
            self.dump("After", step, module, false);
        }
    }

    fn failed(&mut self, step: &Invocation, module: &Module) {
        if self.flags.mlir_print_ir_after_failure {
            self.dump("After", step, module, true);
        }
    }

    fn report(&mut self, text: &str) {
        terminal::end_progress();
        say(text.trim_end());
    }
}

fn names(list: &[String], step: &Invocation) -> bool {
    list.iter().any(|name| name == step.pass().name())
}
