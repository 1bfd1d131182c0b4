//! The flags that control printing and watch a pipeline run: dumps and timing.

use crate::failure::say;
use crate::progress;
use atoll_ir_core::{Module, PrintOptions};
use atoll_passes::{Invocation, Observer, Runner};
use std::time::Duration;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Printing and watching")]
pub struct Flags {
    /// Print every op in generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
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
    /// Report the time of each pass on stderr
    #[arg(long)]
    mlir_timing: bool,
    /// Use one thread
    #[arg(long)]
    mlir_disable_threading: bool,
}

impl Flags {
    pub fn print_options(&self) -> PrintOptions {
        let mut options = PrintOptions::default();
        options.generic = self.mlir_print_op_generic;
        options.debug_info = self.mlir_print_debuginfo;
        options.local_scope = self.mlir_print_local_scope;
        options.elide_elements_above = self.mlir_elide_elementsattrs_if_larger;
        options
    }

    pub fn is_parallel(&self) -> bool {
        !self.mlir_disable_threading
    }

    /// Debug builds also check the IR's own bookkeeping after each pass.
    pub fn runner(&self) -> Runner {
        Runner::new().parallel(self.is_parallel()).self_check_each(cfg!(debug_assertions))
    }
}

/// Dumps and times the passes of one command.
pub struct Watcher<'a> {
    flags: &'a Flags,
    times: Vec<(&'static str, Duration)>,
}

impl<'a> Watcher<'a> {
    pub fn new(flags: &'a Flags) -> Self {
        progress::start();
        Watcher { flags, times: Vec::new() }
    }

    /// Runs `work`, and counts its time under `name`.
    pub fn timed<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        progress::working_on(name);
        let start = std::time::Instant::now();
        let result = work();
        self.times.push((name, start.elapsed()));
        result
    }

    pub fn report_times(&self) {
        if !self.flags.mlir_timing {
            return;
        }
        let total: Duration = self.times.iter().map(|(_, time)| *time).sum();
        for (name, time) in self.times.iter().chain([&("Total", total)]) {
            let share = 100.0 * time.as_secs_f64() / total.as_secs_f64().max(f64::MIN_POSITIVE);
            say(format_args!("{:10.3} ms {share:5.1}%  {name}", 1e3 * time.as_secs_f64()));
        }
    }

    fn dump(&self, when: &str, step: &Invocation, module: &Module) {
        progress::finish();
        let name = step.pass().name();
        say(format_args!("// -----// IR Dump {when} {name} ({name}) //----- //"));
        // A dump that cannot be written is no reason to stop compiling.
        let _ = module.write_to(&mut std::io::stderr().lock(), &self.flags.print_options());
        say("");
    }
}

impl Observer for Watcher<'_> {
    fn before(&mut self, step: &Invocation, module: &Module) {
        progress::working_on(step.pass().name());
        if self.flags.mlir_print_ir_before_all || names(&self.flags.mlir_print_ir_before, step) {
            self.dump("Before", step, module);
        }
    }

    fn after(&mut self, step: &Invocation, module: &Module, time: Duration, changed: bool) {
        progress::advance();
        self.times.push((step.pass().name(), time));
        let is_wanted =
            self.flags.mlir_print_ir_after_all || names(&self.flags.mlir_print_ir_after, step);
        if is_wanted && (changed || !self.flags.mlir_print_ir_after_change) {
            self.dump("After", step, module);
        }
    }
}

fn names(list: &[String], step: &Invocation) -> bool {
    list.iter().any(|name| name == step.pass().name())
}
