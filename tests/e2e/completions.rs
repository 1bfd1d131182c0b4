//! `atoll completions`.

use crate::harness::atoll;

#[test]
fn each_shell_learns_the_commands_and_the_passes() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = atoll(&["completions", shell], "").output();
        assert!(script.contains("explain") && script.contains("tf-tpu-rewrite"), "{shell}");
    }
    assert!(atoll(&["completions", "csh"], "").errors(2).contains("bash"));
}
