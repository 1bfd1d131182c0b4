//! Atoll's side of a comparison: its result, and the input of each step on the way.

use crate::findings::Findings;
use atoll_generator::checks::{generic, load};
use atoll_ir_core::Module;
use atoll_passes::{Invocation, Observer, Pipeline, Runner};
use std::io;
use std::rc::Rc;
use std::time::Duration;

/// Atoll's result in generic form, or its error.
pub(crate) type Outcome = atoll_ir_core::Result<Vec<u8>>;

/// What Atoll made of one input.
pub(crate) struct Run {
    /// The seed or the file that the program came from.
    pub origin: String,
    pub input: Vec<u8>,
    pub result: Outcome,
    /// Each step that began, and its input.
    pub steps: Vec<(Invocation, Rc<Module>)>,
}

impl Run {
    /// Runs `pipeline`, whose flags are `label`. A panic is a finding, and gives no run.
    pub(crate) fn new(
        findings: &mut Findings,
        origin: &str,
        input: Vec<u8>,
        (pipeline, label): (&Pipeline, &str),
    ) -> io::Result<Option<Run>> {
        findings.begin(&input)?;
        let mut trace = Trace::default();
        let result = findings.check((origin, label, &input), || {
            let mut module =
                load(&input).map_err(|error| format!("the input is invalid: {error}"))?;
            let result = Runner::new().run_observed(pipeline, &mut module, &mut trace);
            Ok(result.and_then(|()| module.verify()).map(|()| generic(&module)))
        })?;
        Ok(result.map(|result| Run { origin: origin.into(), input, result, steps: trace.steps }))
    }

    /// Runs only `step`, on the text of `input`.
    pub(crate) fn of_step(
        findings: &mut Findings,
        origin: &str,
        step: &Invocation,
        input: &Module,
    ) -> io::Result<Option<Run>> {
        let mut pipeline = Pipeline::new();
        pipeline.push(step.clone());
        Run::new(findings, origin, generic(input), (&pipeline, &flag(step)))
    }
}

/// The flag that asks TensorFlow for `step`, without its dashes.
pub(crate) fn flag(step: &Invocation) -> String {
    let options = step.pass().options().iter().filter(|option| option.name() != "ignore-nan");
    let options = options
        .filter_map(|option| Some(format!("{}={}", option.name(), step.option(option.name())?)));
    match Vec::from_iter(options).join(" ") {
        none if none.is_empty() => step.pass().name().to_owned(),
        options => format!("{}={options}", step.pass().name()),
    }
}

#[derive(Default)]
struct Trace {
    steps: Vec<(Invocation, Rc<Module>)>,
    /// The last input, while no step has changed it.
    current: Option<Rc<Module>>,
}

impl Observer for Trace {
    fn before(&mut self, step: &Invocation, module: &Module) {
        let input = self.current.get_or_insert_with(|| Rc::new(module.clone()));
        self.steps.push((step.clone(), Rc::clone(input)));
    }

    fn after(&mut self, _: &Invocation, _: &Module, _: Duration, changed: bool) {
        self.current.take_if(|_| changed);
    }
}
