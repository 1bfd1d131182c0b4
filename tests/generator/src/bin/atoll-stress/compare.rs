//! `atoll-stress compare`: generated programs through Atoll and through TensorFlow.
//!
//! Each program goes through its whole bridge. A few single passes, taken in turn from the catalog,
//! also run on it as it stands partway through the bridge.

use crate::batch::{Case, agreements};
use crate::findings::Findings;
use crate::reference::{Answer, Reference};
use atoll_generator::checks::{Fault, generic, load};
use atoll_generator::{Dice, Target};
use atoll_ir_core::Module;
use atoll_passes::pipelines::{
    EXPORT, NON_REPLICATED_CLUSTERING, NON_TPU_RUNTIME, REPLICATED_CLUSTERING, TPU_RUNTIME,
};
use atoll_passes::{Catalog, Invocation, Observer, Pass, Pipeline, Runner};
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// How many programs TensorFlow is given at once.
const BATCH: usize = 24;

const SAME: &str = "same result";

#[derive(clap::Args)]
pub struct Args {
    /// The first seed
    #[arg(long, default_value = "0")]
    from: u64,
    /// The number of programs
    #[arg(long, default_value = "100")]
    count: u64,
    /// The number of single passes to try on each
    #[arg(long, default_value = "2")]
    passes: usize,
    /// For how many differing bridges to find the step to blame, which is slow
    #[arg(long, default_value = "100")]
    blame: usize,
    /// Stop early after this long
    #[arg(long)]
    seconds: Option<u64>,
    /// The driver that tests/reference/build makes
    #[arg(long, default_value = "tf-ref")]
    reference: PathBuf,
    /// Where the failing inputs go
    #[arg(long, default_value = "target/findings")]
    findings: PathBuf,
}

pub fn run(args: &Args) -> io::Result<ExitCode> {
    let (reference, findings) = (Reference::new(&args.reference)?, Findings::new(&args.findings)?);
    let mut judge = Judge { reference, findings, tally: BTreeMap::new(), blame: args.blame };
    let (catalog, seeds) = (Catalog::new(), Vec::from_iter(args.from..args.from + args.count));
    let mut turns = catalog.passes().iter().cycle().skip(args.from as usize / BATCH * args.passes);
    let start = Instant::now();
    let has_time = |_: &&[u64]| args.seconds.is_none_or(|most| start.elapsed().as_secs() < most);
    for seeds in seeds.chunks(BATCH).take_while(has_time) {
        let mut traces = judge.bridges(seeds, Target::Tpu)?;
        traces.extend(judge.bridges(seeds, Target::Cpu)?);
        for pass in turns.by_ref().take(args.passes) {
            judge.passes(pass, &traces)?;
        }
    }
    judge
        .tally
        .iter()
        .for_each(|((subject, verdict), count)| println!("{count:7} {subject}: {verdict}"));
    Ok(judge.findings.finish())
}

/// Atoll's result in generic form, or its error.
type Outcome = atoll_ir_core::Result<Vec<u8>>;

/// What Atoll made of one input.
struct Run {
    seed: u64,
    input: Vec<u8>,
    result: Outcome,
    trace: Trace,
}

struct Judge {
    reference: Reference,
    findings: Findings,
    blame: usize,
    tally: BTreeMap<(&'static str, &'static str), usize>,
}

/// Each step that began, and its input.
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

impl Judge {
    /// Compares the whole bridge on those of `seeds` that are for `target`.
    fn bridges(&mut self, seeds: &[u64], target: Target) -> io::Result<Vec<(u64, Trace)>> {
        let (subject, stages) = match target {
            Target::Tpu => ("TPU bridge", [&REPLICATED_CLUSTERING, &TPU_RUNTIME, &EXPORT]),
            Target::Cpu => ("CPU bridge", [&NON_REPLICATED_CLUSTERING, &NON_TPU_RUNTIME, &EXPORT]),
        };
        let mut pipeline = Pipeline::new();
        stages.iter().for_each(|stage| pipeline.append(stage.build()));
        let (flags, mut runs) = (stages.map(|stage| stage.name().to_owned()), Vec::new());
        for &seed in seeds.iter().filter(|&&seed| Target::of(seed) == target) {
            runs.extend(self.ours(
                seed,
                atoll_generator::program(seed).into(),
                (&pipeline, &flags),
            )?);
        }
        for run in self.unsettled(subject, &flags, &runs)? {
            let Some(fault) = self.judge(Some(subject), &run.input, &flags, &run.result)? else {
                continue;
            };
            let Some(left) = self.blame.checked_sub(1) else {
                self.record(run, &flags.join(" --"), &fault)?;
                continue;
            };
            self.blame = left;
            let steps = Vec::from_iter(pipeline.steps().iter().map(flag));
            let (step, input) = &run.trace.steps[self.culprit(&run.trace, &steps, &run.result)?];
            let Some(alone) = self.one_step(run.seed, step, input)? else { continue };
            if self.agrees(None, &flag(step), &alone)? {
                self.record(run, &flag(step), &format!("only in the whole bridge: {fault}"))?;
            }
        }
        Ok(runs.into_iter().map(|run| (run.seed, run.trace)).collect())
    }

    /// Compares `pass` on each program: at its own place in the bridge, or else at any place.
    fn passes(&mut self, pass: &'static Pass, traces: &[(u64, Trace)]) -> io::Result<()> {
        let (plain, mut by_flag) = (Pipeline::of(pass), BTreeMap::<_, Vec<_>>::new());
        for (seed, Trace { steps, .. }) in traces {
            let mut dice = Dice::new(*seed);
            let own =
                Vec::from_iter(steps.iter().filter(|(step, _)| std::ptr::eq(step.pass(), pass)));
            let (step, input) = match own.is_empty() {
                true => (&plain.steps()[0], &steps[dice.below(steps.len())].1),
                false => {
                    let (step, input) = dice.pick(&own);
                    (step, input)
                }
            };
            by_flag.entry(flag(step)).or_default().extend(self.one_step(*seed, step, input)?);
        }
        for (flag, runs) in by_flag {
            for run in self.unsettled("single passes", std::slice::from_ref(&flag), &runs)? {
                self.agrees(Some("single passes"), &flag, run)?;
            }
        }
        Ok(())
    }

    /// Counts the runs that agree when asked about together, and returns the others.
    fn unsettled<'r>(
        &mut self,
        subject: &'static str,
        flags: &[String],
        runs: &'r [Run],
    ) -> io::Result<Vec<&'r Run>> {
        let (accepted, mut others): (Vec<_>, Vec<_>) =
            runs.iter().partition(|run| run.result.is_ok());
        let case =
            |run: &&'r Run| Some(Case { input: &run.input, ours: run.result.as_ref().ok()? });
        let cases = Vec::from_iter(accepted.iter().filter_map(case));
        for (run, agrees) in accepted.iter().zip(agreements(&mut self.reference, flags, &cases)?) {
            match agrees {
                true => *self.tally.entry((subject, SAME)).or_default() += 1,
                false => others.push(run),
            }
        }
        Ok(others)
    }

    /// Finds a step such that TensorFlow reaches our result from its output, but not from its input.
    fn culprit(&mut self, trace: &Trace, flags: &[String], ours: &Outcome) -> io::Result<usize> {
        let (mut differs, mut agrees) = (0, trace.steps.len());
        while agrees - differs > 1 {
            let middle = differs.midpoint(agrees);
            match self.judge(None, &generic(&trace.steps[middle].1), &flags[middle..], ours)? {
                Some(_) => differs = middle,
                None => agrees = middle,
            }
        }
        Ok(differs)
    }

    fn agrees(&mut self, subject: Option<&'static str>, flag: &str, run: &Run) -> io::Result<bool> {
        let Some(fault) = self.judge(subject, &run.input, &[flag.to_owned()], &run.result)? else {
            return Ok(true);
        };
        self.record(run, flag, &fault).map(|()| false)
    }

    fn record(&mut self, run: &Run, flag: &str, fault: &str) -> io::Result<()> {
        self.findings.record((&format!("seed {}", run.seed), flag, &run.input), fault)
    }

    fn one_step(
        &mut self,
        seed: u64,
        step: &Invocation,
        input: &Module,
    ) -> io::Result<Option<Run>> {
        let mut pipeline = Pipeline::new();
        pipeline.push(step.clone());
        self.ours(seed, generic(input), (&pipeline, &[flag(step)]))
    }

    /// What Atoll makes of `input`, unless it panics.
    fn ours(
        &mut self,
        seed: u64,
        input: Vec<u8>,
        (pipeline, flags): (&Pipeline, &[String]),
    ) -> io::Result<Option<Run>> {
        self.findings.begin(&input)?;
        let mut trace = Trace::default();
        let result =
            self.findings.check((&format!("seed {seed}"), &flags.join(" --"), &input), || {
                let mut module =
                    load(&input).map_err(|error| format!("the input is invalid: {error}"))?;
                let result = Runner::new().run_observed(pipeline, &mut module, &mut trace);
                let result = result.and_then(|()| module.verify());
                Ok(result.map(|()| generic(&module)))
            })?;
        Ok(result.map(|result| Run { seed, input, result, trace }))
    }

    /// Asks TensorFlow, and counts the verdict under `subject`.
    fn judge(
        &mut self,
        subject: Option<&'static str>,
        text: &[u8],
        flags: &[String],
        ours: &Outcome,
    ) -> io::Result<Option<Fault>> {
        let (verdict, details) = match (ours, self.reference.run(text, flags)?) {
            (_, Answer::Unknown) => ("TensorFlow has no such flag", None),
            (_, Answer::Crashed) => ("TensorFlow crashes or hangs", None),
            (Err(_), Answer::Rejected(_)) => ("both reject", None),
            (Err(error), Answer::Done) => ("only Atoll rejects", Some(error.message().to_owned())),
            (Ok(_), Answer::Rejected(errors)) => {
                let error = errors.split_once("error: ").map_or(&*errors, |(_, error)| error);
                ("only TensorFlow rejects", Some(error.to_owned()))
            }
            (Ok(ours), Answer::Done) => {
                match self.reference.difference(&self.reference.output()?, ours)? {
                    Some(report) => ("different results", Some(format!("\n{report}"))),
                    None => (SAME, None),
                }
            }
        };
        if let Some(subject) = subject {
            *self.tally.entry((subject, verdict)).or_default() += 1;
        }
        Ok(details.map(|details| format!("{verdict}: {details}")))
    }
}

/// The flag that asks for `step`, without its dashes.
fn flag(step: &Invocation) -> String {
    let options = step.pass().options().iter();
    let options = options
        .filter_map(|option| Some(format!("{}={}", option.name(), step.option(option.name())?)));
    let flag = format!("{}={}", step.pass().name(), Vec::from_iter(options).join(" "));
    flag.trim_end_matches('=').to_owned()
}
