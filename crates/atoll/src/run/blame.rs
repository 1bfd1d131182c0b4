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

#[cfg(test)]
mod tests {
    use super::*;
    use atoll_dialect_tf::Tf;
    use atoll_ir_core::{Body, parse_module};
    use atoll_passes::{Context, Pass, Pipeline, Runner, tf};

    static SWAP: Pass = Pass::per_function("swap", "", swap_operands);
    static SWAP_AGAIN: Pass = Pass::per_function("swap-again", "", swap_operands);

    fn swap_operands(ir: &mut Body, _: &Context<'_>) -> Result {
        for op in ir.snapshot_of(&[Tf::Sub]) {
            ir.set_operands(op, &[ir.operand(op, 1), ir.operand(op, 0)]);
        }
        Ok(())
    }

    fn blamed(passes: &[&'static Pass]) -> Option<&'static str> {
        let text = br#"func.func @main(%x: tensor<f32>, %y: tensor<f32>) -> tensor<*xf32> {
          %z = "tf.Sub"(%x, %y) : (tensor<f32>, tensor<f32>) -> tensor<*xf32>
          return %z : tensor<*xf32>
        }"#;
        let text = [b"module attributes {tf.versions = {producer = 9 : i32}} {", &text[..], b"}"];
        let mut module =
            parse_module(&text.concat(), "in.mlir", &atoll_passes::registry()).unwrap();
        let mut pipeline = Pipeline::new();
        for &pass in passes {
            pipeline.append(Pipeline::of(pass));
        }
        let options = Options::default();
        let mut blame = Blame::new(&options);
        Runner::new().run_observed(&pipeline, &mut module, &mut blame).unwrap();
        blame.pass()
    }

    #[test]
    fn the_first_pass_whose_output_stays_wrong_is_named() {
        assert_eq!(blamed(&[&tf::SHAPE_INFERENCE, &SWAP]), Some("swap"));
        assert_eq!(blamed(&[&SWAP, &tf::SHAPE_INFERENCE]), Some("swap"));
        assert_eq!(blamed(&[&SWAP, &SWAP]), None);
        assert_eq!(blamed(&[&SWAP, &SWAP, &SWAP_AGAIN]), Some("swap-again"));
    }
}
