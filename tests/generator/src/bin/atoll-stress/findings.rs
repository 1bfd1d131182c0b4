//! Runs checks, survives their panics, notices their hangs, and keeps the inputs of those that fail.

use atoll_generator::checks::Fault;
use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

/// A check that takes longer than this has hung.
const PATIENCE: Duration = Duration::from_secs(60);

const MAX_ORIGINS: usize = 12;

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

pub(crate) struct Findings {
    folder: PathBuf,
    checks: usize,
    /// By flag and kind of fault.
    kinds: BTreeMap<(String, String), Finding>,
    running: Arc<Mutex<Option<(Instant, String)>>>,
}

/// The shortest input with a kind of fault is the one that is kept.
struct Finding {
    count: usize,
    file: PathBuf,
    len: usize,
    report: String,
    /// Where the first few came from.
    origins: Vec<String>,
}

impl Findings {
    pub(crate) fn new(folder: &Path) -> io::Result<Findings> {
        fs::create_dir_all(folder)?;
        panic::set_hook(Box::new(|panic| {
            *LAST_PANIC.lock().unwrap() = panic.to_string().replace('\n', " ")
        }));
        let running: Arc<Mutex<Option<(Instant, String)>>> = Arc::default();
        let watched = Arc::clone(&running);
        thread::spawn(move || {
            loop {
                thread::sleep(Duration::from_secs(1));
                if let Some((start, what)) = &*watched.lock().unwrap()
                    && start.elapsed() > PATIENCE
                {
                    println!("hangs: {what}");
                    std::process::exit(1);
                }
            }
        });
        Ok(Findings { folder: folder.to_owned(), checks: 0, kinds: BTreeMap::new(), running })
    }

    /// Saves `input` as the file `current`, which is left behind if the process dies on it.
    pub(crate) fn begin(&self, input: &[u8]) -> io::Result<()> {
        fs::write(self.folder.join("current"), input)
    }

    /// Runs `check`, which tries `flag` on `input`, from `origin`. Returns its result if it passes.
    pub(crate) fn check<T>(
        &mut self,
        (origin, flag, input): (&str, &str, &[u8]),
        check: impl FnOnce() -> Result<T, Fault>,
    ) -> io::Result<Option<T>> {
        self.checks += 1;
        *self.running.lock().unwrap() = Some((Instant::now(), format!("--{flag} on {origin}")));
        let result = panic::catch_unwind(AssertUnwindSafe(check));
        *self.running.lock().unwrap() = None;
        match result.unwrap_or_else(|_| Err(LAST_PANIC.lock().unwrap().clone())) {
            Ok(value) => Ok(Some(value)),
            Err(fault) => self.record((origin, flag, input), &fault).map(|()| None),
        }
    }

    pub(crate) fn record(
        &mut self,
        (origin, flag, input): (&str, &str, &[u8]),
        fault: &str,
    ) -> io::Result<()> {
        // A panic is one finding, whichever pass reached it.
        let owner = if fault.starts_with("panicked") { "" } else { flag };
        let file = self.folder.join(format!("{}.mlir", self.kinds.len()));
        let new =
            Finding { count: 0, file, len: usize::MAX, report: String::new(), origins: Vec::new() };
        let finding = self.kinds.entry((owner.to_owned(), kind(fault))).or_insert(new);
        finding.count += 1;
        if finding.origins.len() < MAX_ORIGINS {
            finding.origins.push(origin.to_owned());
        }
        if input.len() < finding.len {
            (finding.len, finding.report) = (input.len(), format!("--{flag} ({origin})\n{fault}"));
            fs::write(&finding.file, input)?;
            fs::write(finding.file.with_extension("txt"), &finding.report)?;
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> ExitCode {
        let _ = fs::remove_file(self.folder.join("current"));
        for finding in self.kinds.values() {
            let lines = finding
                .report
                .lines()
                .take(4)
                .map(|line| line.chars().take(240).collect::<String>());
            println!(
                "{} times: {} {}",
                finding.count,
                finding.file.display(),
                Vec::from_iter(lines).join("\n    ")
            );
            println!("    from {}", finding.origins.join(", "));
        }
        let failed: usize = self.kinds.values().map(|finding| finding.count).sum();
        println!("{} checks, {failed} failed, of {} kinds", self.checks, self.kinds.len());
        ExitCode::from(u8::from(failed > 0))
    }
}

/// The first line of `fault`, without what differs from one input to the next.
fn kind(fault: &str) -> String {
    let line = fault.lines().next().unwrap_or_default();
    if line.starts_with("panicked") {
        return line.split(": ").next().unwrap_or(line).to_owned();
    }
    line.split('`')
        .step_by(2)
        .flat_map(str::chars)
        .filter(|c| !c.is_ascii_digit())
        .take(120)
        .collect()
}
