//! Finds the pass that changes what a module does, by checking after each.

use atoll_interpreter::{Options, Program, Verdict, check};
use atoll_ir_core::{Module, Result};
use atoll_passes::executor::{SPLIT_INTO_ISLAND_PER_OP, UPDATE_CONTROL_DEPENDENCIES};
use atoll_passes::{Invocation, Observer};
use std::time::Duration;

pub(super) struct Blame<'a> {
    options: &'a Options,
    /// The module before the first pass.
    original: Option<Module>,
    lacks_control_edges: bool,
    /// The pass after the last one whose output was right. A later pass may finish what an earlier
    /// one began, so an output that is only wrong for a while blames nobody.
    suspect: Option<&'static str>,
}

impl<'a> Blame<'a> {
    pub(super) fn new(options: &'a Options) -> Blame<'a> {
        Blame { options, original: None, lacks_control_edges: false, suspect: None }
    }

    pub(super) fn pass(&self) -> Option<&'static str> {
        self.suspect
    }

    fn verdict(&self, original: &Module, module: &Module) -> Result<Verdict> {
        module.verify()?;
        let program = Program::new(module)?.without_control_edges(self.lacks_control_edges);
        Ok(check(&Program::new(original)?, &program, self.options)?.verdict())
    }
}

impl Observer for Blame<'_> {
    fn before(&mut self, _: &Invocation, module: &Module) {
        self.original.get_or_insert_with(|| module.clone());
    }

    fn after(&mut self, step: &Invocation, module: &Module, _: Duration, changed: bool) {
        let name = step.pass().name();
        let gets_control_edges = name == UPDATE_CONTROL_DEPENDENCIES.name();
        self.lacks_control_edges = !gets_control_edges
            && (self.lacks_control_edges || name == SPLIT_INTO_ISLAND_PER_OP.name());
        let Some(original) = &self.original else { return };
        if changed || gets_control_edges {
            match self.verdict(original, module) {
                Ok(Verdict::Different) => drop(self.suspect.get_or_insert(name)),
                Ok(_) => self.suspect = None,
                Err(_) => {}
            }
        }
    }
}
