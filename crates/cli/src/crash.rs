//! Turns a panic into a short request for a bug report.

use crate::terminal::say;
use std::ffi::OsString;
use std::sync::Once;

/// Makes the first panic print its cause and the command that reproduces it.
pub(crate) fn report_panics(words: Vec<OsString>) {
    static REPORTED: Once = Once::new();
    let print_backtrace = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        REPORTED.call_once(|| {
            let cause = panic.payload_as_str().unwrap_or("no message");
            let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
            say(report(&format!("{cause}{place}"), words.iter().skip(1).cloned()));
        });
        if std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
            print_backtrace(panic);
        }
    }));
}

fn report(cause: &str, words: impl Iterator<Item = OsString>) -> String {
    let command: String =
        words.map(|word| format!(" {}", quoted(&word.to_string_lossy()))).collect();
    format!(
        "error: Atoll {} has hit a bug of its own: {cause}\n\
         Please report it, with the input and this command:\n    atoll{command}",
        env!("CARGO_PKG_VERSION")
    )
}

/// `word` as a POSIX shell reads it back.
fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=,:+@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    /// Runs itself again, to panic in a process of its own.
    #[test]
    fn panic_prints_the_command() {
        if std::env::var_os("IS_CHILD").is_some() {
            super::report_panics(std::env::args_os().collect());
            panic!("out of luck");
        }
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["panic_prints_the_command", "it's $HOME"]);
        let output =
            child.env("IS_CHILD", "1").env_remove("RUST_BACKTRACE").arg("--nocapture").output();
        let text = String::from_utf8(output.unwrap().stderr).unwrap();
        assert!(text.contains("has hit a bug of its own: out of luck at "), "{text}");
        assert!(
            text.contains(r"    atoll panic_prints_the_command 'it'\''s $HOME' --nocapture"),
            "{text}"
        );
        assert!(!text.contains("panicked"), "{text}");
    }
}
