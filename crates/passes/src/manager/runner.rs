//! The loop that runs a pipeline, and gives every pass a span, timing, dumps and checks.

use super::context::{Context, ReadFile, Session, revisions};
use super::pass::{BodyFn, Pass, Run};
use super::pipeline::{Invocation, Pipeline};
use super::values::StoredValues;
use atoll_ir_core::collections::HashSet;
use atoll_ir_core::{Body, Diagnostic, Module, Result};
use rayon::prelude::*;
use std::sync::PoisonError;
use std::time::{Duration, Instant};

/// Below this many ops outside the largest function, threads cost more than they save.
const MIN_PARALLEL_OPS: usize = 4000;

/// Watches a pipeline run.
pub trait Observer {
    /// Called before each step.
    fn before(&mut self, _step: &Invocation, _module: &Module) {}

    /// Called after each step that succeeds, with the time it took and whether it edited anything.
    fn after(&mut self, _step: &Invocation, _module: &Module, _time: Duration, _changed: bool) {}

    /// Called with what a step that failed has left. The module may not verify.
    fn failed(&mut self, _step: &Invocation, _module: &Module) {}

    /// Called with the text of a pass that reports, such as `print-op-stats`.
    fn report(&mut self, _text: &str) {}
}

impl Observer for () {}

/// Runs pipelines on modules that verify. The result does not depend on the number of threads.
///
/// After an error the module is in no particular state. Warnings stay in the module, for
/// [`Module::take_warnings`].
#[derive(Clone, Debug)]
pub struct Runner {
    verifies_each: bool,
    checks_each: bool,
    is_parallel: bool,
    values: Option<StoredValues>,
    read_file: Option<ReadFile>,
}

impl Runner {
    /// A runner that uses rayon's threads and verifies nothing.
    pub fn new() -> Self {
        Runner {
            verifies_each: false,
            checks_each: false,
            is_parallel: true,
            values: None,
            read_file: None,
        }
    }

    /// Sets whether the module is verified after each pass.
    pub fn verify_each(self, verifies_each: bool) -> Self {
        Runner { verifies_each, ..self }
    }

    /// Sets whether [`Module::self_check`] runs after each pass.
    pub fn self_check_each(self, checks_each: bool) -> Self {
        Runner { checks_each, ..self }
    }

    /// Sets whether functions may be worked on by several threads.
    pub fn parallel(self, is_parallel: bool) -> Self {
        Runner { is_parallel, ..self }
    }

    /// Sets where the passes that need a checkpoint get the values of variables.
    pub fn with_values(self, values: Option<StoredValues>) -> Self {
        Runner { values, ..self }
    }

    /// Lets the passes that take in a program's files, such as its vocabularies, read them.
    pub fn with_files(self, read_file: ReadFile) -> Self {
        Runner { read_file: Some(read_file), ..self }
    }

    /// Runs `pipeline` on `module`.
    pub fn run(&self, pipeline: &Pipeline, module: &mut Module) -> Result {
        self.run_observed(pipeline, module, &mut ())
    }

    /// [`Runner::run`], telling `observer` of each step.
    pub fn run_observed(
        &self,
        pipeline: &Pipeline,
        module: &mut Module,
        observer: &mut dyn Observer,
    ) -> Result {
        let mut session = Session::default();
        session.is_parallel = self.is_parallel;
        session.values.clone_from(&self.values);
        session.read_file = self.read_file;
        let mut state = revisions(module);
        for step in pipeline.steps() {
            let _span = tracing::info_span!("pass", name = step.pass().name()).entered();
            observer.before(step, module);
            let start = Instant::now();
            invoke_at(step.depth, step, module, &session)
                .inspect_err(|_| observer.failed(step, module))?;
            let time = start.elapsed();
            let report = session.report.get_mut().unwrap_or_else(PoisonError::into_inner);
            if !report.is_empty() {
                observer.report(&std::mem::take(report));
            }
            let earlier = std::mem::replace(&mut state, revisions(module));
            if earlier != state {
                self.check(module, &earlier).map_err(|error| {
                    observer.failed(step, module);
                    error.help(format!("this is in the output of `--{}`", step.pass().name()))
                })?;
            }
            observer.after(step, module, time, earlier != state);
        }
        Ok(())
    }

    fn check(&self, module: &Module, checked: &[u64]) -> Result {
        if self.checks_each {
            module.self_check()?;
        }
        if self.verifies_each {
            let checked: HashSet<u64> = checked.iter().copied().collect();
            module.verify_where(&|ir| !checked.contains(&ir.revision()))?;
        }
        Ok(())
    }
}

impl Default for Runner {
    fn default() -> Self {
        Runner::new()
    }
}

impl Context<'_> {
    /// Runs another pass as part of this one, with `options` as a flag would give them.
    pub fn run(&self, pass: &'static Pass, options: &str, module: &mut Module) -> Result {
        let invocation =
            Invocation::new(pass, options).map_err(|error| module.error(error.to_string()))?;
        invoke(&invocation, module, self.session)
    }
}

fn invoke_at(depth: usize, step: &Invocation, module: &mut Module, session: &Session) -> Result {
    if depth == 0 {
        return invoke(step, module, session);
    }
    for inner in module.nested_modules_mut() {
        invoke_at(depth - 1, step, inner, session)?;
    }
    Ok(())
}

fn invoke(step: &Invocation, module: &mut Module, session: &Session) -> Result {
    let cx = Context {
        options: &step.options,
        session,
        registry: module.registry().clone(),
        module_attrs: module.attrs().clone(),
    };
    (step.pass().start)(module);
    match step.pass().run {
        Run::Module(run) => run(module, &cx),
        Run::Body(run) if !step.is_on_functions => {
            run(module.top_mut(), &cx)?;
            on_functions(run, module, &cx)?;
            (step.pass().finish)(module);
            invoke_at(1, step, module, session)
        }
        Run::Function(run) | Run::Body(run) => on_functions(run, module, &cx),
    }
}

/// Runs on every function, even after an error, so that the errors are the same in any order.
fn on_functions(run: BodyFn, module: &mut Module, cx: &Context<'_>) -> Result {
    let mut bodies: Vec<&mut Body> = module.bodies_mut();
    bodies.retain(|ir| !ir.is_declaration());
    let sizes = bodies.iter().map(|ir| ir.op_count());
    let shareable = sizes.clone().sum::<usize>() - sizes.max().unwrap_or(0);
    let errors: Vec<Diagnostic> = if cx.session.is_parallel && shareable >= MIN_PARALLEL_OPS {
        bodies.into_par_iter().filter_map(|ir| run(ir, cx).err()).collect()
    } else {
        bodies.into_iter().filter_map(|ir| run(ir, cx).err()).collect()
    };
    Diagnostic::fail_with_all(errors)
}
