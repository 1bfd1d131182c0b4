//! Tells how far a reduction has come: one line that changes on a terminal, and else a line now and then.

use crate::failure::say;
use atoll_inspect::reduce::Size;
use atoll_ir_core::Module;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

pub struct Progress {
    first: Size,
    best: Size,
    tests: usize,
    targets: &'static str,
    start: Instant,
    last_shown: Instant,
    is_terminal: bool,
}

impl Progress {
    pub fn start(module: &Module) -> Progress {
        let (size, now) = (Size::of(module), Instant::now());
        say(format_args!("reducing {}", describe(size)));
        let is_terminal = std::io::stderr().is_terminal();
        Progress {
            first: size,
            best: size,
            tests: 0,
            targets: "",
            start: now,
            last_shown: now,
            is_terminal,
        }
    }

    pub fn turn_to(&mut self, targets: &'static str) {
        self.targets = targets;
    }

    /// Counts one test, with the module if it passed.
    pub fn tested(&mut self, passed: Option<&Module>) {
        self.tests += 1;
        self.best = passed.map_or(self.best, Size::of);
        if self.last_shown.elapsed()
            < Duration::from_millis(if self.is_terminal { 80 } else { 2000 })
        {
            return;
        }
        self.last_shown = Instant::now();
        let line = format!(
            "{} after {}; dropping {}",
            describe(self.best),
            count(self.tests, "test"),
            self.targets
        );
        if self.is_terminal { redraw(&line) } else { say(line) }
    }

    pub fn finish(&self) {
        if self.is_terminal {
            redraw("");
        }
        let (from, to) = (count(self.first.ops, "op"), describe(self.best));
        let (tests, seconds) = (count(self.tests, "test"), self.start.elapsed().as_secs_f64());
        say(format_args!("reduced {from} to {to}, with {tests} in {seconds:.1} s"));
    }
}

fn redraw(line: &str) {
    let _ = write!(std::io::stderr(), "\r\x1b[K{line}");
}

fn describe(size: Size) -> String {
    format!("{} in {}", count(size.ops, "op"), count(size.functions, "function"))
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
