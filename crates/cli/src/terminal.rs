//! Standard error: messages, and a line of progress for the runs that last long enough to want one.

use atoll::{Listener, Message};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{IsTerminal, Write};
use std::sync::LazyLock;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(1);

/// There is one terminal, and whoever writes to it must take the line away first.
static PROGRESS: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{elapsed:>4} {wide_msg}");
    ProgressBar::hidden().with_style(style.expect("the template is valid"))
});

pub(crate) fn listener() -> Listener {
    Listener::new(show)
}

pub(crate) fn show(message: &Message) {
    say(message.render(std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()));
}

/// Writes a line. If standard error is closed, there is nobody left to tell.
pub(crate) fn say(line: impl std::fmt::Display) {
    let _ = PROGRESS.suspend(|| writeln!(std::io::stderr(), "{line}"));
}

/// Names the work that is under way. It shows after a second, if standard error is a terminal.
pub(crate) fn progress(work: impl Into<std::borrow::Cow<'static, str>>) {
    if PROGRESS.elapsed() >= PATIENCE && !PROGRESS.is_finished() {
        if PROGRESS.is_hidden() {
            PROGRESS.set_draw_target(ProgressDrawTarget::stderr());
        }
        PROGRESS.set_message(work);
    }
}

/// Takes the line of progress away for good.
pub(crate) fn end_progress() {
    PROGRESS.finish_and_clear();
}
