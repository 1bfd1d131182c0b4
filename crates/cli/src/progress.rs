//! A progress bar on the terminal, for the runs that last long enough to want one.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::IsTerminal;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(1);

/// There is one terminal, and whoever writes to it must take the bar away first.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn bar() -> MutexGuard<'static, Option<ProgressBar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts the clock. The bar appears after a second, if standard error is a terminal.
pub fn start() {
    if !std::io::stderr().is_terminal() {
        return;
    }
    let style = ProgressStyle::with_template("{elapsed:>4} {bar:30} {wide_msg}");
    let hidden = ProgressBar::hidden().with_style(style.expect("the template is valid"));
    hidden.set_length(1);
    *bar() = Some(hidden);
    // Without the thread there is no bar, and nothing else is lost.
    let _ = std::thread::Builder::new().spawn(|| {
        std::thread::sleep(PATIENCE);
        if let Some(bar) = &*bar() {
            bar.set_draw_target(ProgressDrawTarget::stderr());
            bar.enable_steady_tick(PATIENCE / 10);
        }
    });
}

/// Says that `count` more steps are to come.
pub fn expect(count: usize) {
    bar().iter().for_each(|bar| bar.inc_length(count as u64));
}

/// Names the work that starts now.
pub fn working_on(name: &'static str) {
    bar().iter().for_each(|bar| bar.set_message(name));
}

/// Says that one of the expected steps is done.
pub fn advance() {
    bar().iter().for_each(|bar| bar.inc(1));
}

/// Hides the bar while `write` writes to the terminal.
pub fn hidden_for<T>(write: impl FnOnce() -> T) -> T {
    let shown = bar().clone();
    match shown {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// Takes the bar away for good.
pub fn finish() {
    if let Some(bar) = bar().take() {
        bar.finish_and_clear();
    }
}
