//! `atoll-stress compare`: generated programs through Atoll and through TensorFlow.
//!
//! Each program goes through its whole bridge. A few single passes, taken in turn from the catalog,
//! also run on it as it stands partway through the bridge. A difference is traced to the steps that
//! make it, and is a finding unless each has one of the documented [`causes`].

use crate::batch::{Case, agreements};
use crate::causes::{self, Difference};
use crate::findings::Findings;
use crate::reference::{Answer, Reference};
use crate::trace::{Outcome, Run, flag};
use atoll_generator::checks::{generic, load};
use atoll_generator::{Dice, Target};
use atoll_passes::pipelines::{
    EXPORT, NON_REPLICATED_CLUSTERING, NON_TPU_RUNTIME, REPLICATED_CLUSTERING, TPU_RUNTIME,
    is_for_tpu,
};
use atoll_passes::{Catalog, Pass, Pipeline};
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

/// TensorFlow has no such passes to compare with.
const ONLY_IN_ATOLL: [&str; 2] = ["infer-shapes", "tf-executor-raise-control-flow"];

/// How many programs TensorFlow is given at once.
const BATCH: usize = 24;

const SAME: &str = "same result";
const UNEXPLAINED: &str = "UNEXPLAINED";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Take these MLIR files instead of generated programs
    files: Vec<PathBuf>,
    /// The first seed
    #[arg(long, default_value = "0")]
    from: u64,
    /// The number of programs
    #[arg(long, default_value = "100")]
    count: u64,
    /// Take these seeds instead
    #[arg(long, value_delimiter = ',')]
    seeds: Vec<u64>,
    /// The number of single passes to try on each
    #[arg(long, default_value = "2")]
    passes: usize,
    /// Compare only the passes with these names, and no bridge
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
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

pub(crate) fn run(args: &Args) -> io::Result<ExitCode> {
    let mut passes = Catalog::new().passes().to_vec();
    passes.retain(|pass| !ONLY_IN_ATOLL.contains(&pass.name()));
    if let Some(name) = args.only.iter().find(|&name| passes.iter().all(|it| it.name() != name)) {
        return Err(io::Error::other(format!("there is no pass `{name}`")));
    }
    passes.retain(|pass| args.only.is_empty() || args.only.iter().any(|name| name == pass.name()));
    let per_batch = if args.only.is_empty() { args.passes } else { passes.len() };
    let mut turns = passes.iter().cycle().skip(args.from as usize / BATCH * per_batch);
    let range = Vec::from_iter(args.from..args.from + args.count);
    let seeds = if args.seeds.is_empty() { &range } else { &args.seeds };

    let (reference, findings) = (Reference::new(&args.reference)?, Findings::new(&args.findings)?);
    let (names_each, start) = (!args.files.is_empty(), Instant::now());
    let mut judge = Judge { reference, findings, names_each, tally: BTreeMap::new() };
    let generated = seeds.iter().map(|&seed| Ok(Program::generate(seed)));
    let mut programs: Box<dyn Iterator<Item = io::Result<Program>>> = match &*args.files {
        [] => Box::new(generated),
        files => Box::new(files.iter().map(|path| Program::read(path))),
    };
    while args.seconds.is_none_or(|most| start.elapsed().as_secs() < most) {
        let size = if args.files.is_empty() { BATCH } else { 1 };
        let batch: Vec<_> = programs.by_ref().take(size).collect::<io::Result<_>>()?;
        if batch.is_empty() {
            break;
        }
        let mut runs = judge.bridges(&batch, Target::Tpu, args.only.is_empty())?;
        runs.extend(judge.bridges(&batch, Target::Cpu, args.only.is_empty())?);
        for pass in turns.by_ref().take(per_batch) {
            judge.passes(pass, &runs)?;
        }
    }
    for ((subject, verdict), count) in &judge.tally {
        println!("{count:7} {subject}: {verdict}");
    }
    Ok(judge.findings.finish())
}

struct Program {
    origin: String,
    text: String,
    target: Target,
}

impl Program {
    fn generate(seed: u64) -> Program {
        let (origin, text) = (format!("seed {seed}"), atoll_generator::program(seed));
        Program { origin, text, target: Target::of(seed) }
    }

    fn read(path: &Path) -> io::Result<Program> {
        let text = std::fs::read_to_string(path)?;
        let is_for_tpu = load(text.as_bytes()).is_ok_and(|module| is_for_tpu(&module));
        let target = if is_for_tpu { Target::Tpu } else { Target::Cpu };
        Ok(Program { origin: path.display().to_string(), text, target })
    }
}

struct Judge {
    reference: Reference,
    findings: Findings,
    /// Whether to print the verdict on each program.
    names_each: bool,
    tally: BTreeMap<(&'static str, String), usize>,
}

/// How TensorFlow's answer compares with ours.
enum Verdict {
    Agrees(&'static str),
    /// With the difference in words.
    Differs(Answer, String),
}

impl Judge {
    /// Runs the whole bridge on those of `programs` that are for `target`.
    fn bridges(
        &mut self,
        programs: &[Program],
        target: Target,
        compares: bool,
    ) -> io::Result<Vec<Run>> {
        let (subject, stages) = match target {
            Target::Tpu => ("TPU bridge", [&REPLICATED_CLUSTERING, &TPU_RUNTIME, &EXPORT]),
            Target::Cpu => ("CPU bridge", [&NON_REPLICATED_CLUSTERING, &NON_TPU_RUNTIME, &EXPORT]),
        };
        let mut pipeline = Pipeline::new();
        for stage in &stages {
            pipeline.append(stage.build());
        }
        let (flags, mut runs) = (stages.map(|stage| stage.name().to_owned()), Vec::new());
        let label = flags.join(" --");
        for Program { origin, text, .. } in programs.iter().filter(|it| it.target == target) {
            let input = text.clone().into();
            runs.extend(Run::new(&mut self.findings, origin, input, (&pipeline, &label))?);
        }
        if compares {
            let steps = Vec::from_iter(pipeline.steps().iter().map(flag));
            for run in self.unsettled(subject, &flags, &runs)? {
                let verdict = match self.judge(&run.input, &flags, &run.result)? {
                    Verdict::Agrees(verdict) => verdict.to_owned(),
                    Verdict::Differs(_, fault) => self.explain_bridge(run, &steps, &fault)?,
                };
                if self.names_each {
                    println!("{}: {verdict}", run.origin);
                }
                *self.tally.entry((subject, verdict)).or_default() += 1;
            }
        }
        Ok(runs)
    }

    /// Compares `pass` on each program: at its own place in the bridge, or else at any place.
    fn passes(&mut self, pass: &'static Pass, bridges: &[Run]) -> io::Result<()> {
        const SUBJECT: &str = "single passes";
        let (plain, mut by_flag) = (Pipeline::of(pass), BTreeMap::<_, Vec<_>>::new());
        for Run { origin, input, steps, .. } in bridges {
            let mut dice = Dice::new(input.len() as u64);
            let own =
                Vec::from_iter(steps.iter().filter(|(step, _)| std::ptr::eq(step.pass(), pass)));
            let (step, input) = if own.is_empty() {
                (&plain.steps()[0], &steps[dice.below(steps.len())].1)
            } else {
                let (step, input) = dice.pick(&own);
                (step, input)
            };
            let run = Run::of_step(&mut self.findings, origin, step, input)?;
            by_flag.entry(flag(step)).or_default().extend(run);
        }
        for (flag, runs) in by_flag {
            let flags = std::slice::from_ref(&flag);
            for run in self.unsettled(SUBJECT, flags, &runs)? {
                let verdict = match self.judge(&run.input, flags, &run.result)? {
                    Verdict::Agrees(verdict) => verdict.to_owned(),
                    Verdict::Differs(theirs, fault) => self.explain_step(run, &theirs, &fault)?,
                };
                *self.tally.entry((SUBJECT, verdict)).or_default() += 1;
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
            if agrees {
                *self.tally.entry((subject, SAME.into())).or_default() += 1
            } else {
                others.push(run)
            }
        }
        Ok(others)
    }

    /// Names the cause at each step where the bridges part, from the last such step to the first.
    fn explain_bridge(
        &mut self,
        run: &Run,
        mut flags: &[String],
        fault: &str,
    ) -> io::Result<String> {
        let (mut ours, mut causes) = (run.result.clone(), Vec::new());
        loop {
            let culprit = self.culprit(run, flags, &ours)?;
            let (step, input) = &run.steps[culprit];
            let Some(alone) = Run::of_step(&mut self.findings, &run.origin, step, input)? else {
                return Ok(UNEXPLAINED.into());
            };
            causes.push(match self.judge(&alone.input, &[flag(step)], &alone.result)? {
                Verdict::Differs(theirs, fault) => self.explain_step(&alone, &theirs, &fault)?,
                Verdict::Agrees(_) => {
                    self.record(run, &flag(step), &format!("only in the whole bridge: {fault}"))?
                }
            });
            (flags, ours) = (&flags[..culprit], Ok(alone.input));
            if flags.is_empty()
                || matches!(self.judge(&run.input, flags, &ours)?, Verdict::Agrees(_))
            {
                causes.dedup();
                causes.reverse();
                return Ok(causes.join("; and "));
            }
        }
    }

    /// Finds a step such that TensorFlow reaches our result from its output, but not from its input.
    fn culprit(&mut self, run: &Run, flags: &[String], ours: &Outcome) -> io::Result<usize> {
        let (mut differs, mut agrees) = (0, run.steps.len().min(flags.len()));
        while agrees - differs > 1 {
            let middle = differs.midpoint(agrees);
            match self.judge(&generic(&run.steps[middle].1), &flags[middle..], ours)? {
                Verdict::Differs(..) => differs = middle,
                Verdict::Agrees(_) => agrees = middle,
            }
        }
        Ok(differs)
    }

    /// Names the cause of a difference in a run of one step.
    fn explain_step(&mut self, run: &Run, theirs: &Answer, fault: &str) -> io::Result<String> {
        let step = &run.steps[0].0;
        let difference = Difference { step, input: &run.input, ours: &run.result, theirs };
        match causes::find(&mut self.reference, &difference)? {
            Some(cause) => Ok(format!("{}: {cause}", step.pass().name())),
            None => self.record(run, &flag(step), fault),
        }
    }

    fn record(&mut self, run: &Run, flag: &str, fault: &str) -> io::Result<String> {
        self.findings.record((&run.origin, flag, &run.input), fault)?;
        Ok(UNEXPLAINED.into())
    }

    fn judge(&mut self, input: &[u8], flags: &[String], ours: &Outcome) -> io::Result<Verdict> {
        let theirs = self.reference.run(input, flags)?;
        let fault = match (ours, &theirs) {
            (_, Answer::Unknown) => "TensorFlow has no such flag".into(),
            (_, Answer::Crashed) => "TensorFlow crashes or hangs".into(),
            (Err(_), Answer::Rejected(_)) => return Ok(Verdict::Agrees("both reject")),
            (Err(error), Answer::Done(_)) => format!("only Atoll rejects: {}", error.message()),
            (Ok(_), Answer::Rejected(errors)) => {
                let error = errors.split_once("error: ").map_or(&**errors, |(_, error)| error);
                format!("only TensorFlow rejects: {error}")
            }
            (Ok(ours), Answer::Done(theirs)) => match self.reference.difference(theirs, ours)? {
                Some(report) => format!("different results:\n{report}"),
                None => return Ok(Verdict::Agrees(SAME)),
            },
        };
        Ok(Verdict::Differs(theirs, fault))
    }
}
